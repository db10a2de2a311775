"""Text, JSON and progress output."""
