"""Small proof graphs, and their costs by enumeration."""

import numpy as np

from rbig_ilp.certificate.checker.graph import Graph
from rbig_ilp.certificate.checker.inequalities import ODD_WHEEL
from tests.brute_force import enumerate_partitions


def generate_graph(rng, scale=1):
    n = int(rng.integers(3, 7))
    u, v = np.triu_indices(n, 1)
    keys = u * n + v
    kinds = rng.choice(["edge", "non-edge", "forbidden"], len(u), p=[0.65, 0.2, 0.15])
    edge_keys = keys[kinds == "edge"]
    return Graph(n, edge_keys, scale * rng.integers(-3, 6, len(edge_keys)), keys[kinds == "forbidden"])


def enumerate_pair_values(n, keys):
    """Return x for each partition of n nodes (inequalities) and each pair key (columns)."""
    labels = enumerate_partitions(n)
    return labels[:, keys // n] == labels[:, keys % n]


def enumerate_costs(graph):
    costs = (enumerate_pair_values(graph.n, graph.keys) != (graph.weights > 0)) @ np.abs(graph.weights)
    return np.where(enumerate_pair_values(graph.n, graph.forbidden).any(axis=1), np.inf, costs)


def generate_inequalities(rng, n, count):
    """Return inequalities of every kind as (kind, split, nodes); nodes may repeat."""
    inequalities = []
    for kind in rng.integers(0, 3, count).tolist():
        size = int(rng.choice([4, 6]) if kind == ODD_WHEEL else rng.integers(3, 6))
        inequalities.append(
            (kind, int(rng.integers(1, size)), rng.choice(n, size, replace=size > n or rng.random() < 0.2))
        )
    return inequalities
