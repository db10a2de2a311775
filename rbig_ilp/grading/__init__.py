"""Evaluating clusterings, programs and heuristics against the proven optimum, on one instance or a batch."""
