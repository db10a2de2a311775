"""The exact branch-and-cut solver."""
