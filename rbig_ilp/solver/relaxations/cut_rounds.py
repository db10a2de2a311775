"""Rounds of separation and re-optimisation on one graph.

Invariant: every reported bound is the exact Lagrangian bound of the current duals, whatever the dual solver claims.
"""

from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.relaxations.lagrangian import compute_lagrangian_bound
from rbig_ilp.solver.separators.base import SeparationRound
from rbig_ilp.solver.separators.cuts import NO_CUTS, CutMatrix, CutPool
from rbig_ilp.solver.separators.triangles import MAX_NODES, to_symmetric_matrix
from rbig_ilp.solver.tree.subproblem import Subproblem

SEED_LIMIT = 1 << 30  # kernels multiply the seed by 32-bit constants


class DualSolver(Protocol):
    """Proposes duals for a changing set of cuts. It can make a bound weak, but never invalid.

    Attributes
    ----------
    min_violation
        A smaller violation is not worth a cut.
    step_scale
        The factor on step sizes that the next subproblem starts from.
    is_exact
        Whether one call solves the LP of the cuts that it is given.
    """

    min_violation: float
    step_scale: float
    is_exact: bool

    def update_duals(
        self, matrix: CutMatrix, x: Float64Array, reduced_costs: Int64Array
    ) -> tuple[Float64Array, BoolArray]:
        """Update `matrix.duals` in place; return the new fractional solution and the mask of the cuts to keep."""


class CutRounds:
    """The state of a cutting-plane loop, whose termination is up to the caller.

    Attributes
    ----------
    latest_bound, best_bound
        The Lagrangian bounds of the last round and of the best one.
    bound_history
        The best value after each round.
    new_cut_count
        The number of cuts that the last round added.
    """

    def __init__(
        self, subproblem: Subproblem, dual_solver: DualSolver, rng: np.random.Generator, context: SolveContext
    ) -> None:
        self.graph = subproblem.graph
        self.x = subproblem.x
        self.work = subproblem.history.work
        self.dual_solver = dual_solver
        self.cuts = CutMatrix.from_pool(self.graph, subproblem.cuts)
        self.latest_bound = self.best_bound = compute_lagrangian_bound(self.graph, self.cuts)
        self.bound_history: list[int] = []
        self.new_cut_count = 0
        self._round_count = subproblem.round_count
        self._is_below_branching = subproblem.history.has_branched
        self._keep_mask = np.ones(len(self.cuts.duals), np.bool_)
        self._min_violation = dual_solver.min_violation
        self._rng = rng
        self._context = context

    def run_round(self) -> None:
        """Separate, drop inactive cuts, and let the dual solver update the duals."""
        parameters = self._context.parameters.separation
        new_cuts = self._separate()
        if self._context.token.poll_should_stop():
            return
        kept_count = int(np.count_nonzero(self._keep_mask))
        self.cuts = self.cuts.filter_and_append(self.graph, self._keep_mask, new_cuts, np.empty(0))
        self.new_cut_count = len(self.cuts.duals) - kept_count
        if self.new_cut_count <= parameters.few_cuts_fraction * kept_count:
            self._min_violation = max(self._min_violation / parameters.violation_divisor, parameters.violation_floor)
        self.x, self._keep_mask = self.dual_solver.update_duals(self.cuts, self.x, self.latest_bound.reduced_costs)
        self.latest_bound = compute_lagrangian_bound(self.graph, self.cuts)
        if self.latest_bound.value >= self.best_bound.value:
            self.best_bound = self.latest_bound
        self.bound_history.append(max([*self.bound_history[-1:], self.latest_bound.value]))
        self._round_count += 1
        self.work += len(self.cuts.packed_rows) + self.graph.m
        self._context.statistics.cut_round_count += 1

    def export_warm_start(self, subproblem: Subproblem) -> Subproblem:
        """Return `subproblem` with the current fractional solution, cuts and duals."""
        return replace(
            subproblem,
            x=self.x,
            cuts=CutPool(self.cuts.packed_cuts, self.cuts.duals),
            step_scale=self.dual_solver.step_scale,
            round_count=self._round_count,
            history=replace(subproblem.history, work=self.work),
        )

    def _separate(self) -> Int32Array:
        context, graph = self._context, self.graph
        is_dense = graph.is_complete and graph.n <= MAX_NODES
        separation_round = SeparationRound(
            graph,
            self.x,
            to_symmetric_matrix(graph.n, self.x) if is_dense else None,
            self._round_count,
            self._min_violation,
            self.dual_solver.is_exact,
            self._is_below_branching,
            int(self._rng.integers(SEED_LIMIT)),
            self._rng,
            context.parameters,
            context.token,
        )
        tasks = {}
        if is_dense and graph.n >= context.parameters.separation.min_parallel_nodes:
            for index, separator in enumerate(context.separators):
                if separator.runs_concurrently:  # with a generator of its own, so that the thread does not matter
                    private_round = separation_round._replace(rng=np.random.default_rng(separation_round.seed))
                    tasks[index] = context.pool.submit(partial(separator.separate, private_round))
        cuts = [
            NO_CUTS if index in tasks else separator.separate(separation_round)
            for index, separator in enumerate(context.separators)
        ]
        for index, task in tasks.items():
            cuts[index] = context.pool.wait_for_result(task)
        cuts = [packed_cuts for packed_cuts in cuts if len(packed_cuts)] or [NO_CUTS]
        return np.ascontiguousarray(cuts[0] if len(cuts) == 1 else np.concatenate(cuts), np.int32)
