"""The branch-and-cut tree."""
