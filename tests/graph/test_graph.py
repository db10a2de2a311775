import numpy as np

from rbig_ilp.graph.graph import INFINITE
from tests.brute_force import enumerate_partitions
from tests.solver.graphs import enumerate_graph_costs, generate_graph


def test_cost_is_the_disagreement_or_infinite():
    for seed in range(10):
        graph = generate_graph(seed, n=5)
        assert [
            graph.compute_cost(labels.astype(np.int32)) for labels in enumerate_partitions(5)
        ] == enumerate_graph_costs(graph).tolist()


def test_contraction_keeps_every_cost_up_to_its_offset():
    for seed in range(60):
        graph, groups = generate_graph(seed), enumerate_partitions(7)[seed * 13].astype(np.int32)
        smaller, offset, _ = graph.contract(groups)
        for labels, cost in zip(enumerate_partitions(smaller.n), enumerate_graph_costs(smaller).tolist(), strict=True):
            assert min(cost + offset, INFINITE) == graph.compute_cost(labels[groups].astype(np.int32))


def test_densifying_changes_no_cost():
    for seed in range(10):
        graph = generate_graph(seed)
        assert (enumerate_graph_costs(graph.densify()[0]) == enumerate_graph_costs(graph)).all()


def test_every_cost_is_a_multiple_of_the_granularity():
    graph = generate_graph(1)
    graph.w[~graph.forbidden] *= 6
    assert graph.granularity == 6
    assert graph.round_up(7) == 12
