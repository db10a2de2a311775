import networkx as nx
import numpy as np
import pytest

import rbig_ilp
from rbig_ilp.formats.problem_loader import load_problem
from tests.brute_force import enumerate_partitions


def generate_network(seed):
    """Often disconnected; with unit, integral, decimal or real weights, and sometimes loops."""
    rng = np.random.default_rng(seed)
    graph = nx.gnm_random_graph(7, int(rng.integers(2, 12)), seed)
    graph.add_edges_from([(0, 0), (5, 5)] * (seed % 3 == 0))
    for edge in graph.edges:
        graph.edges[edge]["weight"] = [1, rng.integers(1, 9), rng.integers(1, 99) / 100, rng.random() * 1e-9][seed % 4]
    return graph


def enumerate_modularities(graph, resolution):
    matrix = nx.to_numpy_array(graph)
    matrix += np.diag(np.diag(matrix))
    degree = matrix.sum(axis=1)
    gains = (matrix - resolution * np.outer(degree, degree) / degree.sum()) / degree.sum()
    labels = enumerate_partitions(len(graph))
    return ((labels[:, :, None] == labels[:, None, :]) * gains).sum(axis=(1, 2))


@pytest.mark.parametrize("seed", range(40))
def test_q_is_the_best_of_all_partitions_and_agrees_with_networkx(seed):
    graph, resolution = generate_network(seed), [1, 0.5, 2.3, np.pi, 0][seed % 5]
    result = rbig_ilp.solve(graph, modularity=True, resolution=resolution)
    qs = enumerate_modularities(graph, resolution)
    assert (result.status, result.modularity) == ("optimal", pytest.approx(qs.max()))
    assert result.modularity == pytest.approx(nx.community.modularity(graph, result.clusters(), resolution=resolution))
    assert result.modularity <= result.modularity_bound == pytest.approx(qs.max(), abs=1e-8)
    modularity = load_problem(graph, modularity=True, resolution=resolution).modularity
    assert [modularity.compute_modularity(labels) for labels in enumerate_partitions(7)[::50]] == pytest.approx(
        qs[::50]
    )


def test_the_karate_club():
    graph = nx.Graph(nx.karate_club_graph().edges)
    assert round(rbig_ilp.solve(graph, modularity=True).modularity, 5) == 0.41979


def test_a_must_link_across_components_pays_for_all_pairs_it_joins():
    graph = nx.Graph([(0, 1), (1, 2), (3, 4), (4, 5), (5, 6)])
    result = rbig_ilp.solve(graph, modularity=True, must_link=[(0, 6)])
    allowed = enumerate_partitions(7)[:, 0] == enumerate_partitions(7)[:, 6]
    assert result.modularity == pytest.approx(enumerate_modularities(graph, 1)[allowed].max())


def test_short_decimals_become_integral_weights():
    graph = nx.Graph([(0, 1, {"weight": 0.3}), (1, 2, {"weight": 0.45})])
    assert list(load_problem(graph, modularity=True, resolution=0.5).instance.w) == [30, -6, 45]


def test_small_components_need_no_pairs_between_them():
    graph = nx.Graph((2 * i, 2 * i + 1) for i in range(10_000))
    assert len(load_problem(graph, modularity=True).instance.w) == 10_000


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (nx.Graph([(0, 1, {"weight": -1})]), "negative"),
        (nx.empty_graph(3), "without edges"),
        (nx.path_graph(10_001), "limit"),
    ],
)
def test_unsuitable_graphs_are_rejected(graph, words):
    with pytest.raises(rbig_ilp.InputError, match=words):
        rbig_ilp.solve(graph, modularity=True)
