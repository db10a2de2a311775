import numpy as np
import pytest

from rbig_ilp.graph.graph import INFINITE, Graph
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.heuristics import improve_by_kernighan_lin, run_greedy_contraction
from rbig_ilp.solver.heuristics.annealing import Annealer
from rbig_ilp.solver.heuristics.kernighan_lin import KernighanLinParameters, run_kernighan_lin
from rbig_ilp.solver.heuristics.local_search import round_fractional_solution, run_local_search
from tests.solver.graphs import enumerate_graph_costs, generate_frustrated_instance, generate_graph


def test_greedy_contraction_merges_the_heaviest_pair_of_clusters():
    for seed in range(20):
        instance = generate_frustrated_instance(seed, 30, density=0.1 + seed / 20, integral=False)
        labels = np.arange(30)
        weights = np.zeros((30, 30))
        weights[instance.u, instance.v] = weights[instance.v, instance.u] = instance.w
        while (between := np.triu(np.eye(30)[labels].T @ weights @ np.eye(30)[labels], 1)).max() > 0:
            kept, absorbed = np.unravel_index(between.argmax(), between.shape)
            labels[labels == absorbed] = kept
        assert run_greedy_contraction(instance).tolist() == canonicalize_labels(labels).tolist()


@pytest.mark.parametrize("improve", [run_local_search, run_kernighan_lin])
def test_local_search_ends_feasible_and_no_worse(improve):
    for seed in range(60):
        graph = generate_graph(seed, n=20)
        start = np.random.default_rng(seed).integers(3, size=20, dtype=np.int32)
        assert graph.compute_cost(improve(graph, start, CancellationToken())) <= min(
            graph.compute_cost(start), INFINITE - 1
        )


def test_rounding_separates_forbidden_pairs():
    for seed in range(1, 60, 2):
        graph = generate_graph(seed, n=12)
        assert (
            graph.compute_cost(
                round_fractional_solution(
                    graph, np.random.default_rng(seed).random(graph.m) ** 0.3, CancellationToken()
                )
            )
            < INFINITE
        )


def test_kernighan_lin_splits_a_cluster_that_no_single_move_would():
    u, v = np.triu_indices(100, 1)
    instance = Instance.from_pairs([str(i) for i in range(100)], u, v, np.where(u // 50 == v // 50, 5, -1))
    assert instance.cost(improve_by_kernighan_lin(instance, np.zeros(100, np.int64))) == 0


def test_annealing_reaches_the_optimum_of_small_graphs():
    for seed in range(20):
        graph = generate_graph(seed, n=8, density=1.0)
        runs = Annealer(graph, np.random.default_rng(0), CancellationToken()).iterate_runs(
            np.arange(8, dtype=np.int32), 1e4
        )
        assert min(map(graph.compute_cost, runs)) == enumerate_graph_costs(graph).min()


@pytest.mark.parametrize("improve", [run_local_search, run_kernighan_lin])
def test_an_expired_token_still_gives_a_feasible_solution(improve):
    for seed in range(1, 40, 2):
        graph = generate_graph(seed, n=20)
        assert graph.compute_cost(improve(graph, np.zeros(20, np.int32), CancellationToken(0))) < INFINITE


def test_kernighan_lin_limits_its_work_on_a_hub():
    """The hub attracts every leaf, and the leaves repel each other in pairs: one trial per pair scans the hub."""
    pair_count = 20_000
    leaves = np.arange(1, 2 * pair_count + 1, dtype=np.int32)
    u = np.append(np.zeros_like(leaves), leaves[::2])
    v = np.append(leaves, leaves[1::2])
    graph = Graph(len(leaves) + 1, u, v, np.where(u == 0, 1, -2).astype(np.int64))
    token = CancellationToken()
    polls = []
    token.on_check = lambda: polls.append(None)
    parameters = KernighanLinParameters(min_pass_work=1, pass_work_factor=0)
    labels = run_kernighan_lin(graph, np.arange(graph.n, dtype=np.int32), token, parameters)
    assert graph.compute_cost(labels) == pair_count
    assert len(polls) < 20  # one poll per kernel call
