"""Constraint handlers."""
