import numpy as np
import pytest

from rbig_ilp.certificate.checker import inequalities
from rbig_ilp.certificate.checker.graph import Graph
from rbig_ilp.certificate.checker.inequalities import build_inequality, compute_lagrangian_bound
from rbig_ilp.certificate.format import Rejected
from tests.brute_force import enumerate_partitions
from tests.certificate.graphs import enumerate_costs, enumerate_pair_values, generate_graph, generate_inequalities


def encode_inequalities(inequalities):
    headers = np.array([(kind, len(nodes), split) for kind, split, nodes in inequalities]).T.ravel()
    return headers, np.concatenate([nodes for _, _, nodes in inequalities])


@pytest.mark.parametrize("size", range(2, 9))
def test_every_inequality_is_valid_and_tight(size):
    labels = enumerate_partitions(size)
    variants = [(inequalities.CYCLE, 0), *((inequalities.TWO_PARTITION, split) for split in range(size + 1))]
    if size % 2 == 0:
        variants.append((inequalities.ODD_WHEEL, 0))
    for kind, split in variants:
        first, second, coefficients, rhs = build_inequality(kind, size, split)
        assert ((labels[:, first] == labels[:, second]) @ coefficients).max() == rhs


def test_every_clustering_costs_at_least_the_bound_plus_its_reduced_costs():
    rng = np.random.default_rng(0)
    for _ in range(300):
        graph = generate_graph(rng)
        bound = compute_lagrangian_bound(
            graph, *encode_inequalities(generate_inequalities(rng, graph.n, 3)), rng.integers(0, 3, 3), graph.n
        )
        penalties = (enumerate_pair_values(graph.n, bound.keys) != (bound.reduced_costs > 0)) @ np.abs(
            bound.reduced_costs
        )
        assert (enumerate_costs(graph) >= bound.value + penalties).all()


def test_sparse_accumulation_in_batches_equals_dense_accumulation(monkeypatch):
    rng = np.random.default_rng(1)
    for _ in range(20):
        graph = generate_graph(rng)
        arguments = *encode_inequalities(generate_inequalities(rng, graph.n, 40)), rng.integers(0, 3, 40), graph.n
        padded = Graph(999, graph.keys // graph.n * 999 + graph.keys % graph.n, graph.weights, np.empty(0, np.int64))
        expected = compute_lagrangian_bound(
            Graph(graph.n, graph.keys, graph.weights, padded.forbidden), *arguments
        ).value
        with monkeypatch.context() as patch:
            patch.setattr(inequalities, "BATCH_SIZE", 2)
            assert compute_lagrangian_bound(padded, *arguments).value == expected


@pytest.mark.parametrize(
    ("inequality", "multiplier", "message"),
    [
        ((0, 0, [0, 1, 2]), -1, "negative"),
        ((0, 0, [0, 1, 2]), 2**60, "too large"),
        ((0, 0, [0, 1, 9]), 1, "out of range"),
        ((0, 0, [0, 1, -1]), 1, "out of range"),
        ((1, 4, [0, 1, 2]), 1, "invalid sizes"),
        ((1, -1, [0, 1, 2]), 1, "invalid sizes"),
        ((1, 1, [0] * 65), 1, "invalid sizes"),
        ((2, 0, [0, 1, 2]), 1, "not odd"),
        ((3, 0, [0, 1, 2]), 1, "no known kind"),
    ],
)
def test_invalid_inequalities_are_rejected(inequality, multiplier, message):
    with pytest.raises(Rejected, match=message):
        compute_lagrangian_bound(
            generate_graph(np.random.default_rng(0)), *encode_inequalities([inequality]), np.array([multiplier]), 6
        )
