from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.solver.api import solve
from rbig_ilp.solver.relaxations.cut_rounds import CutRounds
from rbig_ilp.solver.reoptimization.sensitivity import SensitivityAnalysis
from rbig_ilp.solver.solver import Solver
from tests.brute_force import compute_optimum, generate_instance
from tests.solver.constraints.test_one_per_source import add_source_links
from tests.solver.graphs import generate_frustrated_instance
from tests.solver.test_solve import assert_optimal


def apply_random_change(solver, rng, integral, max_nodes, source=None):
    nodes = solver.instance.nodes
    a, b = (nodes[i] for i in rng.choice(len(nodes), 2, replace=False))
    draw = (lambda k: rng.integers(-4, 5, k)) if integral else (lambda k: rng.normal(size=k) * 2)
    action = rng.integers(12)
    try:
        if action == 0:
            solver.must_link(a, b)
        elif action == 1:
            solver.cannot_link(a, b)
        elif action == 2 and len(links := np.vstack([solver.instance.must_link, solver.instance.cannot_link])):
            solver.unlink(*(nodes[i] for i in rng.choice(links)))
        elif action == 3 and len(nodes) < max_nodes:
            solver.add_node(f"new {len(nodes)}", dict(zip((a, b), draw(2), strict=True)), source)
        elif action == 4:
            pairs = np.array([rng.choice(len(nodes), 2, replace=False) for _ in range(rng.choice([3, 20]))])
            solver.set_weights(*pairs.T, draw(len(pairs)))
        else:
            solver.set_weight(a, b, weight := draw(1)[0])
            assert solver.weight(b, a) == weight
    except InputError as error:
        assert "contradict" in str(error) or "same source" in str(error)


@pytest.mark.parametrize("engine", ["auto", "ascent", "highs"])
def test_any_sequence_of_updates_gives_the_enumerated_optimum(engine):
    for seed in range(30):
        rng, solver = np.random.default_rng(seed), Solver(generate_instance(seed, n=7), engine=engine)
        for _ in range(25):
            apply_random_change(solver, rng, seed % 3 != 2, max_nodes=8)
            if rng.random() < 0.7:
                assert_optimal(solver.solve(), solver.instance, compute_optimum(solver.instance))


@pytest.mark.parametrize("seed", range(6))
def test_any_sequence_of_updates_gives_the_cost_of_a_cold_solve(seed):
    rng, n = np.random.default_rng(seed), 40
    u, v = np.triu_indices(n, 1)
    u, v = (ends[:: 1 + 6 * (seed > 3)] for ends in (u, v))
    w = np.where(u % 4 == v % 4, 2, -2) + 2 * rng.normal(size=len(u))
    solver = Solver(Instance.from_pairs([str(i) for i in range(n)], u, v, w.round() if seed % 2 else w))
    for _ in range(60):
        apply_random_change(solver, rng, seed % 2, max_nodes=43)
        assert_optimal(solver.solve(), solver.instance, solve(solver.instance).cost)


def test_a_change_that_agrees_with_the_optimum_needs_no_search():
    solver = Solver(generate_instance(5, n=9), engine="ascent")
    labels = solver.solve().labels
    for i, j in zip(*np.triu_indices(9, 1), strict=True):
        solver.set_weight(i, j, solver.weight(i, j) + (0.01 if labels[i] == labels[j] else -0.01))
    result = solver.solve()
    assert_optimal(result, solver.instance, compute_optimum(solver.instance))
    assert result.tree_nodes == 0


def test_a_contradiction_names_its_pairs_and_changes_nothing():
    solver = Solver(Instance.from_pairs(list("abcd"), [0], [1], [-1e15]))
    solver.must_link("a", "b")
    solver.must_link("b", "c")
    with pytest.raises(InputError, match=r"cannot-link \(a, c\), but must-link \(a, b\), \(b, c\)"):
        solver.cannot_link("c", "a")
    assert solver.solve().labels.tolist() == [0, 0, 0, 1]


def test_changes_reach_neither_the_input_nor_earlier_results_nor_copies():
    instance = generate_instance(1, n=8)
    weights, solver = instance.w.copy(), Solver(instance)
    before, clone = solver.solve(), solver.copy()
    solver.set_weight(instance.u[0], instance.v[0], 99)
    for unchanged in (instance, before.instance, clone.instance):
        assert (unchanged.w == weights).all()
    assert clone.solve().cost == before.cost


def generate_three_clusters(n, integral, every=1):
    rng, (u, v) = np.random.default_rng(0), (ends[::every] for ends in np.triu_indices(n, 1))
    w = np.where(u % 3 == v % 3, 1, -1) + rng.normal(size=len(u)) * 0.7
    return Instance.from_pairs([str(i) for i in range(n)], u, v, np.sign(w) if integral else w)


def test_an_outweighed_change_is_confirmed_without_a_search():
    solver = Solver(generate_three_clusters(60, integral=False))
    solver.solve()
    for other, weight in ((3, -3.0), (4, 3.0), (6, -3.0)):
        solver.set_weight("0", str(other), weight)
        result = solver.solve()
        assert_optimal(result, solver.instance, solve(solver.instance).cost)
        assert result.tree_nodes == 0


def record_calls(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(name) or method(*arguments))
    return calls


@pytest.mark.parametrize("integral", [False, True])
def test_excess_reduced_cost_confirms_later_changes_without_ascent(monkeypatch, integral):
    solver = Solver(generate_three_clusters(90, integral))
    solver.solve()
    solver.set_weight("0", "3", -2)
    solver.solve()
    rounds = record_calls(monkeypatch, CutRounds, "run_round")
    for node in range(10, 40, 5):
        solver.set_weight(node, node + 3, -1)
        solver.set_weight(node, node + 1, 1)
        result = solver.solve()
    assert not rounds
    assert_optimal(result, solver.instance, solve(solver.instance).cost)


def test_a_changed_sparse_graph_is_not_densified(monkeypatch):
    solver, tests = (
        Solver(generate_three_clusters(90, integral=False, every=5)),
        record_calls(monkeypatch, SensitivityAnalysis, "confirm_optimality"),
    )
    solver.solve()
    solver.set_weight("0", "6", -2)
    assert_optimal(solver.solve(), solver.instance, solve(solver.instance).cost)
    assert not tests


def test_splitting_a_cluster_takes_fewer_rounds_than_a_cold_solve(monkeypatch):
    instance, rounds = generate_three_clusters(60, integral=False), record_calls(monkeypatch, CutRounds, "run_round")
    warm = cold = 0
    for node in range(8):
        solver = Solver(instance, threads=1)
        solver.solve()
        solver.cannot_link(node, node + 3)
        rounds.clear()
        result, warm = solver.solve(), warm + len(rounds)
        rounds.clear()
        assert_optimal(result, solver.instance, solve(solver.instance, threads=1).cost)
        cold += len(rounds)
    assert warm <= cold / 2


@pytest.mark.parametrize("factors", [(1e20, 1), (1e9, 1e-9), (1e15, 0.1, 1), (1, 0.1), (1, 1e-200)])
def test_weights_of_other_scales_may_come_and_go(factors):
    for seed in range(12):
        rng, solver = np.random.default_rng(seed), Solver(generate_instance(3 * seed + 1, n=7))
        pairs = [rng.choice(7, 2, replace=False) for _ in range(5)]
        for _ in range(25):
            solver.set_weight(*pairs[rng.integers(5)], rng.integers(-3, 4) * rng.choice(factors))
            assert_optimal(solver.solve(), solver.instance, compute_optimum(solver.instance))


@pytest.mark.parametrize("factor", [1e-6, 1e-300, 1e100])
def test_all_weights_may_change_their_scale(factor):
    instance = generate_frustrated_instance(0, 32, integral=False)
    solver = Solver(instance)
    cost = solver.solve().cost
    solver.set_weights(instance.u, instance.v, instance.w * factor)
    assert_optimal(solver.solve(), solver.instance, cost * factor)


def test_updates_keep_one_record_per_source():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        sources = list(rng.choice(list("abc"[: 2 + seed % 2]), 7))
        solver = Solver(replace(generate_instance(seed, n=7), sources=sources), one_per_source=True)
        for _ in range(15):
            apply_random_change(solver, rng, seed % 3 != 2, max_nodes=8, source="ad"[seed % 4 == 0])
            expected = add_source_links(solver.instance, np.unique(solver.instance.sources, return_inverse=True)[1])
            assert_optimal(solver.solve(), expected, compute_optimum(expected))


def test_a_new_record_needs_a_source():
    solver = Solver(np.ones((2, 2)), one_per_source=True, sources="ab")
    with pytest.raises(InputError, match="no source"):
        solver.add_node("new", {0: 1.0})
    assert solver.instance.n == 2


def test_updates_under_modularity_change_the_network():
    network = nx.Graph(nx.ring_of_cliques(3, 3))
    solver = Solver(network, modularity=True)
    solver.solve()
    solver.set_weight(0, 4, 9)
    solver.add_node(9, {8: 1})
    solver.must_link(1, 7)
    network.add_weighted_edges_from([(0, 4, 9), (8, 9, 1)])
    assert solver.solve().modularity == pytest.approx(solve(network, modularity=True, must_link=[(1, 7)]).modularity)


def test_the_source_of_a_new_record_is_compared_as_text():
    solver = Solver(np.zeros((2, 2)), one_per_source=True, sources=[0, 1])
    solver.add_node("new", {0: 5.0, 1: 1.0}, source=0)
    assert solver.solve().clusters() == [{1, "new"}, {0}]


def test_a_record_without_a_source_cannot_be_attracted_later():
    solver = Solver(np.zeros((3, 3)), one_per_source=True, sources={0: "a", 1: "b"})
    solver.set_weight(0, 2, -1)
    for change in (
        lambda: solver.set_weight(0, 2, 1),
        lambda: solver.set_weights([0], [2], [1]),
        lambda: solver.must_link(0, 2),
        lambda: solver.add_node(3, {2: 1}, "a"),
    ):
        with pytest.raises(InputError, match="'2' has no source"):
            change()
    assert (solver.instance.n, solver.weight(0, 2), len(solver.instance.must_link)) == (3, -1, 0)
