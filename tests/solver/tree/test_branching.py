import numpy as np

from rbig_ilp.graph.graph import Graph
from rbig_ilp.solver.tree.branching import find_orbit
from tests.solver.graphs import enumerate_graph_costs, enumerate_incidence_vectors


def test_every_pair_of_an_orbit_costs_the_same_to_join():
    sizes = set()
    for seed in range(20):
        rng, (u, v) = np.random.default_rng(seed), np.triu_indices(7, 1)
        kind, weights = rng.integers(4, size=7), rng.integers(-3, 4, (4, 4))
        graph = Graph(7, u.astype(np.int32), v.astype(np.int32), (weights + weights.T)[kind[u], kind[v]])
        joining = [
            sorted(enumerate_graph_costs(graph)[together == 1]) for together in enumerate_incidence_vectors(graph).T
        ]
        for e in range(graph.m):
            edges = find_orbit(graph, e)
            assert e in edges
            assert all(joining[other] == joining[e] for other in edges)
            sizes.add(len(edges))
    assert max(sizes) >= 6
