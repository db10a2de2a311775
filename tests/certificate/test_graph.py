import numpy as np
import pytest

from rbig_ilp.certificate.checker.graph import Graph
from rbig_ilp.certificate.format import Rejected
from tests.certificate.graphs import enumerate_costs, enumerate_pair_values, generate_graph


def sort_finite_values(values):
    return sorted(values[np.isfinite(values)])


def build_matrix(graph):
    """Return an upper-triangular matrix that is nonzero at each edge and forbidden pair."""
    matrix = np.zeros((graph.n, graph.n))
    matrix.flat[graph.keys] = graph.weights + 0.5
    matrix.flat[graph.forbidden] = -99
    return matrix


def test_contracting_and_forbidding_keep_the_cost_of_every_remaining_clustering():
    rng = np.random.default_rng(0)
    for _ in range(300):
        graph = generate_graph(rng)
        u, v = np.sort([rng.choice(graph.n, 2, replace=False) for _ in range(rng.integers(1, 4))]).T
        joined = enumerate_pair_values(graph.n, u * graph.n + v)
        reduced_graph, offset = graph.contract_pairs(u, v)
        assert sort_finite_values(enumerate_costs(reduced_graph) + offset) == sort_finite_values(
            enumerate_costs(graph)[joined.all(axis=1)]
        )
        reduced_graph, offset = graph.forbid_pairs(u * graph.n + v)
        assert sort_finite_values(enumerate_costs(reduced_graph) + offset) == sort_finite_values(
            enumerate_costs(graph)[~joined.any(axis=1)]
        )


def test_parts_are_the_induced_subgraphs_and_share_no_pair():
    rng = np.random.default_rng(1)
    rejection_count = 0
    for _ in range(300):
        graph = generate_graph(rng)
        parts = [np.sort(rng.choice(graph.n, rng.integers(0, 4), replace=False)) for _ in range(3)]
        matrix = build_matrix(graph)
        part_counts = sum(np.outer(*[np.isin(np.arange(graph.n), part)] * 2) for part in parts)
        arguments = np.array([len(part) for part in parts]), np.concatenate(parts)
        if (part_counts[matrix != 0] > 1).any():
            rejection_count += 1
            with pytest.raises(Rejected, match="share a pair"):
                graph.split_into_parts(*arguments)
            continue
        for part, subgraph in zip(parts, graph.split_into_parts(*arguments), strict=True):
            assert (build_matrix(subgraph) == matrix[np.ix_(part, part)]).all()
            assert (np.diff(subgraph.keys) > 0).all()
    assert 20 < rejection_count < 200


def test_a_hub_in_very_many_parts_is_split_without_quadratic_work():
    leaves = np.arange(1, 200_001)
    star = Graph(len(leaves) + 1, leaves, leaves, leaves[:0])
    parts = star.split_into_parts(np.full(len(leaves), 2), np.column_stack([np.zeros_like(leaves), leaves]).ravel())
    assert [part.weights[0] for part in parts] == leaves.tolist()
