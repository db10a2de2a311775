"""Sizes beyond enumeration: the engines, the compact model and the checker must agree."""

import inspect
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import highspy
import numpy as np
import pytest

from rbig_ilp.certificate.checker.verifier import verify
from rbig_ilp.graph.components import label_components
from rbig_ilp.model.instance import Instance
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.compilation import find_kernels, get_kernel_signature
from rbig_ilp.runtime.highs import LinearProgram
from rbig_ilp.solver.api import solve
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.heuristics.base import HeuristicTiming, PrimalHeuristic
from rbig_ilp.solver.parameters import SolverParameters
from rbig_ilp.solver.plugins import DEFAULT_PLUGINS
from rbig_ilp.solver.relaxations.cutting_planes import DualAscentRelaxation
from rbig_ilp.solver.scaling import ScaledInstance
from rbig_ilp.solver.search_parameters import ColumnGenerationParameters
from rbig_ilp.solver.tree.branch_and_cut import BranchAndCut
from rbig_ilp.solver.tree.branching import BranchingRule
from rbig_ilp.solver.tree.node import TreeNode
from rbig_ilp.solver.tree.subproblem import Subproblem
from tests.brute_force import compute_optimum, generate_instance
from tests.solver.graphs import generate_chain, generate_frustrated_instance
from tests.solver.test_solve import ENGINES, assert_optimal

SHAPES = [(22, 1.0), (45, 0.2), (90, 0.06)]


class IntegralPointHeuristic(PrimalHeuristic):
    timings = frozenset({HeuristicTiming.AFTER_RELAXATION})

    def run(self, call):
        if (call.x * (1 - call.x) < 1e-3).all():
            yield label_components(call.graph.n, call.graph.u, call.graph.v, call.x > 0.5)


# Good heuristics hide a wrong bound, since they find the optimum first.
WEAK_PLUGINS = replace(DEFAULT_PLUGINS, heuristics=(IntegralPointHeuristic(),))
solve_without_heuristics = partial(solve, plugins=WEAK_PLUGINS)


@pytest.mark.parametrize("seed", range(6))
def test_every_engine_agrees_with_the_compact_model(seed):
    instance = generate_frustrated_instance(seed, 13, density=[1.0, 0.5][seed % 2], integral=seed < 3)
    best = solve(instance, engine="reference").cost
    for engine in ENGINES:
        assert_optimal(solve(instance, engine=engine), instance, best)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_tree_alone_finds_the_enumerated_optimum(engine):
    for seed in range(100):
        instance = generate_instance(seed, n=9, constraints=seed % 3)
        assert_optimal(solve_without_heuristics(instance, engine=engine), instance, compute_optimum(instance))


@pytest.mark.parametrize("integral", [True, False])
@pytest.mark.parametrize(("n", "density"), SHAPES)
def test_every_engine_reaches_the_certified_optimum_without_heuristics(n, density, integral, tmp_path):
    instance = generate_frustrated_instance(n, n, density, integral)
    certified = solve_without_heuristics(instance, certificate=tmp_path / "proof")
    verify(instance, tmp_path / "proof")
    for engine in ENGINES:
        assert_optimal(solve_without_heuristics(instance, engine=engine, threads=2), instance, certified.cost)


def test_columns_branch_correctly_when_no_pool_fits():
    parameters = SolverParameters(column_generation=ColumnGenerationParameters(max_pool_size=3))
    for seed in range(6):
        instance = generate_frustrated_instance(seed, 20, integral=seed % 2)
        assert_optimal(
            solve_without_heuristics(instance, engine="columns", parameters=parameters),
            instance,
            solve_without_heuristics(instance, engine="ascent").cost,
        )


@pytest.mark.parametrize("engine", ["ascent", "columns"])
def test_the_labels_do_not_depend_on_the_number_of_threads(engine):
    for seed in range(4):
        instance = generate_frustrated_instance(seed, 28)
        instance = replace(instance, w=np.sign(instance.w))  # many tied optima
        sequential, parallel = (
            solve_without_heuristics(instance, engine=engine, threads=threads) for threads in (1, 3)
        )
        assert sequential.labels.tolist() == parallel.labels.tolist()


@pytest.mark.parametrize("engine", ENGINES)
def test_components_are_kept_apart_by_the_repulsion_between_them(engine):
    for seed in range(10):
        parts = [
            generate_frustrated_instance(10 * seed + k, 26 if k else 8, density=0.12, integral=False) for k in range(4)
        ]
        starts = np.cumsum([0] + [part.n for part in parts])
        u, v = np.triu_indices(starts[-1], 1)
        across = starts.searchsorted(u, "right") != starts.searchsorted(v, "right")
        edge_arrays = [(part.u + start, part.v + start, part.w) for part, start in zip(parts, starts, strict=False)]
        pairs = map(np.concatenate, zip(*edge_arrays, (u[across], v[across], -np.ones(across.sum())), strict=True))
        instance = Instance.from_pairs([str(i) for i in range(starts[-1])], *pairs)
        assert_optimal(solve(instance, engine=engine), instance, sum(solve(part).cost for part in parts))


@pytest.mark.parametrize("engine", ENGINES)
def test_ctrl_c_returns_the_best_clustering_and_a_valid_bound(engine):
    instance = generate_frustrated_instance(0, 120)
    result = solve(instance, engine=engine, threads=2, progress=lambda _: signal.raise_signal(signal.SIGINT))
    assert result.status == "interrupted"
    assert 0 <= result.lower_bound < result.cost == instance.cost(result.labels)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("engine", ENGINES)
def test_a_bound_is_valid_whenever_the_time_runs_out(engine):
    instance = generate_frustrated_instance(1, 30)
    finished = solve_without_heuristics(instance, engine="columns")
    for limit in (0.002, 0.01, 0.03, 0.1):
        result = solve_without_heuristics(instance, engine=engine, time_limit=limit, threads=2)
        assert max(step.lower_bound for step in result.history) <= finished.cost <= result.cost
        assert result.status == ("optimal" if result.lower_bound == result.cost else "time_limit")


def test_an_error_in_the_progress_callback_ends_the_solve():
    def raise_error(_):
        raise KeyError

    with pytest.raises(KeyError):
        solve(generate_frustrated_instance(0, 120), threads=2, progress=raise_error)


def test_no_kernel_is_compiled_for_types_that_the_precompilation_misses():
    for engine in ENGINES:
        for n, density in SHAPES:
            solve(generate_frustrated_instance(0, n, density), engine=engine)
    assert [
        kernel.__name__ for kernel in find_kernels() if set(kernel.signatures) - {get_kernel_signature(kernel)}
    ] == []


@pytest.mark.parametrize("engine", ["ascent", "highs"])
def test_a_gap_between_two_integer_costs_still_ends(engine):
    for seed in range(8):
        instance = generate_frustrated_instance(seed, 28)
        assert solve(replace(instance, w=np.sign(instance.w)), engine=engine, gap=0.03).gap <= 0.03


@pytest.mark.parametrize("engine", ENGINES)
def test_a_few_huge_negative_weights_act_as_cannot_links(engine):
    instance, huge = generate_frustrated_instance(0, 24), slice(None, None, 40)
    links = np.stack([instance.u[huge], instance.v[huge]], axis=1)
    instance.w[huge] = -1e14
    assert_optimal(solve(instance, engine=engine), instance, solve(replace(instance, cannot_link=links)).cost)


def test_ctrl_c_is_reported_even_if_the_proof_was_finished():
    result = solve(generate_frustrated_instance(0, 6), progress=lambda _: signal.raise_signal(signal.SIGINT))
    assert (result.status, result.gap) == ("interrupted", 0)


@pytest.mark.parametrize("engine", ["highs", "columns", "reference"])
def test_highs_works_after_the_program_has_started_it_with_more_threads(engine, monkeypatch):
    def solve_after_another_model():
        other = highspy.Highs()
        other.setOptionValue("output_flag", False)
        other.setOptionValue("threads", 3)
        other.addVar(0, 1)
        other.run()
        return solve(instance, engine=engine, threads=1)

    instance, solutions, run = generate_frustrated_instance(0, 10), [], LinearProgram.run
    monkeypatch.setattr(LinearProgram, "run", lambda self: solutions.append(run(self)) or solutions[-1])
    with ThreadPoolExecutor(1) as fresh_thread:  # HiGHS fixes the number for each calling thread
        assert_optimal(fresh_thread.submit(solve_after_another_model).result(), instance, solve(instance).cost)
    assert None not in solutions


@pytest.mark.parametrize("engine", ["highs", "columns"])
def test_the_optimum_is_still_proven_if_highs_fails(engine, monkeypatch):
    monkeypatch.setattr(LinearProgram, "run", lambda self: None)
    for seed in range(5):
        instance = generate_instance(seed, n=7)
        assert_optimal(solve(instance, engine=engine), instance, compute_optimum(instance))


class StackDepthProbe(BranchingRule):
    def __init__(self):
        self.stack_depths = []

    def select(self, graph, x):
        self.stack_depths.append(len(inspect.stack(0)))


def test_the_call_stack_does_not_grow_with_the_depth_of_the_tree():
    probe = StackDepthProbe()
    solve(generate_frustrated_instance(0, 28), engine="ascent", threads=1, plugins=WEAK_PLUGINS.with_plugins(probe))
    assert len(probe.stack_depths) > 5
    assert len(set(probe.stack_depths)) == 1


@pytest.mark.parametrize("engine", ["auto", "ascent", "highs"])
def test_a_chain_that_presolve_peels_slowly_is_proven(engine):
    result = solve(generate_chain(3001), engine=engine)
    assert (result.status, result.cost) == ("optimal", 1500)


def test_presolve_passes_do_not_grow_with_the_length_of_a_chain(tmp_path):
    record_counts = []
    for n in (1001, 8001):
        assert solve(generate_chain(n), certificate=tmp_path / "proof").cost == n // 2
        record_counts.append(verify(generate_chain(n), tmp_path / "proof").record_count)
    assert record_counts[1] <= record_counts[0] < 200


def test_the_remaining_blocks_of_a_stopped_search_are_clustered_together_and_certified(tmp_path):
    leaves = np.arange(1, 20_001)
    u, v = np.r_[0 * leaves, leaves[::2]], np.r_[leaves, leaves[1::2]]
    star = Instance.from_pairs([str(i) for i in range(len(leaves) + 1)], u, v, np.where(u == 0, 2, -3))

    def interrupt_after_first_bound(progress):
        if progress.lower_bound:
            signal.raise_signal(signal.SIGINT)

    plugins = replace(DEFAULT_PLUGINS, presolvers=DEFAULT_PLUGINS.presolvers[-1:])
    result = solve(star, certificate=tmp_path / "proof", progress=interrupt_after_first_bound, plugins=plugins)
    assert (result.status, result.cost) == ("interrupted", 20_000)
    assert 0 < verify(star, tmp_path / "proof").lower_bound == result.lower_bound < result.cost


def test_a_pickled_queue_continues_to_the_same_optimum():
    graph = ScaledInstance.from_instance(generate_frustrated_instance(0, 28)).graph
    snapshots = []

    class SnapshotRule(BranchingRule):
        def select(self, graph, x):
            snapshots.append(pickle.dumps(tree.queue))

    def create_tree(root, *rules):
        plugins = WEAK_PLUGINS.with_plugins(*rules)
        components = plugins.separators, plugins.heuristics, plugins.presolvers, plugins.branching_rules
        return BranchAndCut(
            root, DualAscentRelaxation(), SolveContext(SolverParameters(), CancellationToken(), *components)
        )

    root = TreeNode(Subproblem.from_graph(graph), np.random.default_rng(0))
    tree = create_tree(root, SnapshotRule())
    tree.solve()
    queue = max(map(pickle.loads, snapshots), key=len)
    assert len(queue) > 1
    resumed = create_tree(queue.root)
    resumed.queue = queue
    resumed.solve()
    assert queue.root.best_cost == queue.root.lower_bound == root.best_cost


def test_sentinel_weights_do_not_enlarge_the_tree():
    instance = generate_frustrated_instance(3, 30)
    node_counts = set()
    for sentinel in (-1e12, -1e15, -1e16):
        instance.w[::30] = sentinel
        node_counts.add(solve(instance, threads=1).tree_nodes)
    assert len(node_counts) == 1
