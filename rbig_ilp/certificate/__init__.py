"""Certificates of optimality: their format, their writer, and a checker that never imports the solver."""
