import numpy as np
import pytest

from rbig_ilp.model.instance import Instance
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.thread_pool import WorkStealingPool
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.decomposition.cache import ComponentCache
from rbig_ilp.solver.decomposition.component_solver import ComponentSolver
from rbig_ilp.solver.decomposition.configuration import SearchConfiguration
from rbig_ilp.solver.decomposition.scheduler import ComponentScheduler
from rbig_ilp.solver.parameters import SolverParameters
from rbig_ilp.solver.plugins import DEFAULT_PLUGINS
from rbig_ilp.solver.progress import ProgressTracker
from rbig_ilp.solver.relaxations.cutting_planes import DualAscentRelaxation
from rbig_ilp.solver.search_parameters import SchedulerParameters
from tests.solver.graphs import generate_chain

SIZES = [41, 11, 31, 21]
UNBATCHED = SchedulerParameters(max_batched_edges=0)


def build_chains():
    chains = [generate_chain(n) for n in SIZES]
    offsets = np.cumsum([0, *SIZES])
    arrays = [(chain.u + offset, chain.v + offset, chain.w) for chain, offset in zip(chains, offsets, strict=False)]
    return Instance.from_pairs([str(i) for i in range(offsets[-1])], *map(np.concatenate, zip(*arrays, strict=True)))


def run_scheduler(parameters, token=None, cache=None, threads=1):
    instance = build_chains()
    cache = cache or ComponentCache(instance.n)
    context = SolveContext(
        SolverParameters(scheduler=parameters),
        token or CancellationToken(),
        DEFAULT_PLUGINS.separators,
        DEFAULT_PLUGINS.heuristics,
        DEFAULT_PLUGINS.presolvers[-1:],
        DEFAULT_PLUGINS.branching_rules,
        WorkStealingPool(threads),
    )
    tracker = ProgressTracker(context.token, context.statistics, None)
    ComponentScheduler(cache, [], SearchConfiguration(DualAscentRelaxation()), context, tracker).run(instance)
    context.pool.close()
    assert cache.costs.sum() == instance.cost(cache.labels)
    return cache


@pytest.fixture
def attempts(monkeypatch):
    """The node count and the time slice of each call of a component solver."""
    attempts = []
    solve = ComponentSolver.solve

    def record_attempt(solver, context):
        attempts.append((solver.instance.n, context.token.remaining))
        return solve(solver, context)

    monkeypatch.setattr(ComponentSolver, "solve", record_attempt)
    return attempts


def test_components_are_solved_smallest_first_with_equal_parts_of_the_remaining_time(attempts):
    cache = run_scheduler(UNBATCHED, CancellationToken(12_000))
    assert [n for n, _ in attempts] == sorted(SIZES)
    assert [seconds for _, seconds in attempts] == pytest.approx([3000, 4000, 6000, 12_000], rel=0.01)
    assert (cache.costs.sum(), cache.lower_bounds.sum(), cache.dirty.any()) == (50, 50, False)


def test_small_components_are_searched_as_one_batch(attempts):
    assert run_scheduler(SchedulerParameters()).costs.sum() == 50
    assert [n for n, _ in attempts] == [sum(SIZES)]


def test_clean_components_are_not_solved_again(attempts):
    cache = run_scheduler(UNBATCHED)
    cache.invalidate_components(SIZES[0])
    attempts.clear()
    assert run_scheduler(UNBATCHED, cache=cache).costs.sum() == 50
    assert [n for n, _ in attempts] == [SIZES[1]]


def test_after_the_deadline_all_components_get_one_heuristic_clustering(attempts):
    cache = run_scheduler(UNBATCHED, CancellationToken(0))
    assert [n for n, _ in attempts] == [sum(SIZES)]
    assert cache.dirty_node_mask.all()


def test_a_component_that_exhausts_its_slice_is_retried_after_the_others(monkeypatch):
    sizes = []
    solve = ComponentSolver.solve

    def expire_first_slice(solver, context):
        sizes.append(solver.instance.n)
        context.token.cancelled = len(sizes) == 1
        return solve(solver, context)

    monkeypatch.setattr(ComponentSolver, "solve", expire_first_slice)
    assert not run_scheduler(UNBATCHED).dirty.any()
    assert sizes == [11, 21, 31, 41, 11]


def test_parallel_components_give_the_labels_of_one_thread():
    parameters = SchedulerParameters(max_batched_edges=0, min_parallel_edges=0)
    assert run_scheduler(parameters, threads=3).labels.tolist() == run_scheduler(parameters).labels.tolist()
