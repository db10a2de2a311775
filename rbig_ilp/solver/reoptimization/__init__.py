"""Solving again after changes to the instance."""
