"""Column generation: a set-packing LP with one column per cluster, far tighter than cuts on some dense graphs.

Give each node a dual p >= 0. The reduced cost of a cluster S is f(S) = w(S) - p(S), where w(S) is its internal weight;
the LP maximizes, so a positive reduced cost improves it. If no cluster has f(S) > 0, every clustering costs at least
sum max(w, 0) - sum p, plus -f(S) for each of its clusters. Like the Lagrangian bound, this is evaluated in integers.
"""
