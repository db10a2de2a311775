"""Relaxations, which bound one node of the tree, and the dual solvers behind them."""
