"""Presolvers: reductions that preserve the optimum, and exact algorithms for easy graphs."""
