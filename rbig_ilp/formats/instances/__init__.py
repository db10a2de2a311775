"""One module per instance format."""
