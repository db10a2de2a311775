"""Solving the dirty components: the easy ones in bulk, then the others, smallest first, each with a time slice.

A component that exhausts its slice is tried again with the time that the others leave, so it cannot starve them.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rbig_ilp.arrays import BoolArray, Int32Array, Int64Array
from rbig_ilp.graph.components import find_representatives
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.pairs import deduplicate_pairs
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.constraints.base import COMPONENT_PRESOLVER, ConstraintHandler
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.decomposition.cache import ComponentCache, WarmCuts
from rbig_ilp.solver.decomposition.component_solver import ComponentSolver
from rbig_ilp.solver.decomposition.components import ComponentDecomposition
from rbig_ilp.solver.decomposition.configuration import SearchConfiguration
from rbig_ilp.solver.presolve.plugins import EnumerationPresolver
from rbig_ilp.solver.progress import ProgressTracker
from rbig_ilp.solver.separators.cuts import CutPool

logger = logging.getLogger("rbig_ilp")


@dataclass
class ComponentScheduler:
    """Stores a feasible clustering and a valid bound for every dirty component of `cache`, whenever it is stopped."""

    cache: ComponentCache
    handlers: Sequence[ConstraintHandler]
    configuration: SearchConfiguration
    context: SolveContext
    tracker: ProgressTracker
    start: Int32Array | None = None

    def run(self, instance: Instance) -> None:
        cached_cuts = WarmCuts(self.cache)
        decomposition = self._decompose(instance)
        pending = np.flatnonzero(self._solve_easy_components(decomposition))
        pending = pending[np.argsort(decomposition.edge_counts[pending], kind="stable")]
        logger.debug("%d of %d dirty components need the tree", len(pending), decomposition.count)
        self.tracker.cost = float(self.cache.costs.sum()) + decomposition.compute_singleton_cost(pending)
        self.tracker.lower_bound = float(self.cache.lower_bounds.sum())
        batches = self._create_batches(pending, decomposition.edge_counts[pending])
        unfinished = self._run_pass(self._iterate_solvers(decomposition, batches, cached_cuts), len(batches))
        while unfinished and not self.context.token.poll_should_stop():
            unfinished = self._run_pass(unfinished, len(unfinished))

    def _decompose(self, instance: Instance) -> ComponentDecomposition:
        """Let the handlers solve the components that they can, and propagate their constraints on the rest."""
        node_mask = self.cache.dirty_node_mask
        if not self.handlers:
            return ComponentDecomposition(instance, node_mask)
        instance = _isolate_other_nodes(instance, node_mask)
        # One handler's own algorithm would ignore the constraint of another.
        may_solve = len(self.handlers) == 1 and COMPONENT_PRESOLVER not in self.configuration.disabled_presolvers
        if may_solve and (solved := self.handlers[0].solve_components(instance, self.context)) is not None:
            self.cache.store_clustering(solved.nodes, solved.components, solved.labels)
            is_dirty = solved.unproven_mask & (solved.components == solved.nodes)
            self.cache.store_result(solved.nodes, solved.costs, solved.lower_bounds, ~is_dirty)
            self.context.statistics.stopped_component_count += int(is_dirty.sum())
            node_mask[solved.nodes] = False
            instance = _isolate_other_nodes(instance, node_mask)
        links, incomplete_masks = zip(*(handler.propagate(instance) for handler in self.handlers), strict=True)
        cannot_link = deduplicate_pairs(instance.n, instance.cannot_link, *links)
        self.context.certificate.assume_cannot_links(cannot_link)
        lazy_mask = np.logical_or.reduce(incomplete_masks)
        return ComponentDecomposition(replace(instance, cannot_link=cannot_link), node_mask, lazy_mask)

    def _solve_easy_components(self, decomposition: ComponentDecomposition) -> BoolArray:
        """Store the components that are one cluster or that enumeration solves; return the mask of the others."""
        context = self.context
        pending_mask = decomposition.needs_search.copy()
        labels = decomposition.representatives[decomposition.components]
        costs = np.zeros(decomposition.count)
        if pending_mask.any() and any(presolver.name == EnumerationPresolver.name for presolver in context.presolvers):
            parameters = context.parameters.enumeration
            pending_mask &= ~decomposition.enumerate_small_components(labels, costs, parameters, context.token)
            costs[pending_mask] = 0
        nodes = decomposition.nodes
        representatives = nodes[decomposition.representatives]
        self.cache.store_clustering(nodes, representatives[decomposition.components], nodes[labels])
        self.cache.store_result(representatives, costs, costs, ~pending_mask)
        return pending_mask

    def _create_batches(self, components: Int64Array, edge_counts: Int32Array) -> list[Int64Array]:
        """Group the small `components`, which come first, so that presolve handles many of them in a few calls."""
        parameters = self.context.parameters.scheduler
        small_count = (
            0 if self.configuration.direct_solver else int(edge_counts.searchsorted(parameters.max_batched_edges))
        )
        small_batch_ids = np.cumsum(edge_counts[:small_count]) // parameters.edges_per_batch
        batch_ids = np.append(small_batch_ids, -1 - np.arange(len(components) - small_count))
        return np.split(components, np.flatnonzero(np.diff(batch_ids)) + 1) if len(components) else []

    def _iterate_solvers(
        self, decomposition: ComponentDecomposition, batches: list[Int64Array], cached_cuts: WarmCuts
    ) -> Iterator[ComponentSolver]:
        for index, batch in enumerate(batches):
            if self.context.token.poll_should_stop():  # all that remain get one heuristic clustering together
                yield self._create_solver(decomposition, np.concatenate(batches[index:]), cached_cuts)
                return
            yield self._create_solver(decomposition, batch, cached_cuts)

    def _create_solver(
        self, decomposition: ComponentDecomposition, components: Int64Array, cached_cuts: WarmCuts
    ) -> ComponentSolver:
        local_nodes, instance = decomposition.extract_components(components)
        nodes = decomposition.nodes[local_nodes]
        warm_cuts = cached_cuts.extract(nodes) if self._should_cache_cuts(instance) else CutPool()
        handlers = []
        if decomposition.has_lazy_constraints[components].any():
            handlers = [handler.restrict(nodes) for handler in self.handlers]
        start = None if self.start is None else self.start[nodes]
        listener = self.tracker.create_listener(float(np.maximum(instance.w, 0).sum()))
        return ComponentSolver(nodes, instance, handlers, self.configuration, start, warm_cuts, listener)

    def _should_cache_cuts(self, instance: Instance) -> bool:
        return len(instance.w) >= self.context.parameters.scheduler.max_batched_edges

    def _run_pass(self, solvers: Iterable[ComponentSolver], solver_count: int) -> list[ComponentSolver]:
        """Give each solver one time slice, and return those that exhausted it."""
        context = self.context
        unfinished = []
        parallel_attempts = {}
        for index, solver in enumerate(solvers):
            attempt = partial(self._run_solver, solver, solver_count - index)
            is_large = len(solver.instance.w) >= context.parameters.scheduler.min_parallel_edges
            if solver_count > 1 and is_large and context.is_parallel:
                parallel_attempts[solver] = attempt
            elif not attempt():
                unfinished.append(solver)
        results = context.pool.run_all(parallel_attempts.values(), context.token.poll_should_stop)
        return unfinished + [solver for solver, is_done in zip(parallel_attempts, results, strict=True) if not is_done]

    def _run_solver(self, solver: ComponentSolver, remaining_count: int) -> bool:
        token, parameters = self.context.token, self.context.parameters.scheduler
        min_seconds = min(parameters.min_time_slice, parameters.min_time_slice_fraction * token.remaining)
        time_slice = CancellationToken(max(token.remaining / remaining_count, min_seconds), token)
        is_done = solver.solve(replace(self.context, token=time_slice))
        nodes = solver.nodes
        logger.debug("component of %d nodes: cost %g, bound %g", len(nodes), solver.cost, solver.lower_bound)
        self.cache.store_clustering(nodes, nodes[0], nodes[find_representatives(solver.labels)[solver.labels]])
        self.cache.store_result(nodes[0], solver.cost, solver.lower_bound, solver.is_proven)
        if self._should_cache_cuts(solver.instance):
            self.cache.cuts[int(nodes[0])] = solver.root_cuts.remap_nodes(nodes)
        return is_done


def _isolate_other_nodes(instance: Instance, node_mask: BoolArray) -> Instance:
    """Return `instance` without the edges and constraints at the nodes outside `node_mask`."""
    if node_mask.all():
        return instance
    edge_mask = node_mask[instance.u] & node_mask[instance.v]
    return replace(
        instance,
        u=instance.u[edge_mask],
        v=instance.v[edge_mask],
        w=instance.w[edge_mask],
        must_link=instance.must_link[node_mask[instance.must_link].all(axis=1)],
        cannot_link=instance.cannot_link[node_mask[instance.cannot_link].all(axis=1)],
    )
