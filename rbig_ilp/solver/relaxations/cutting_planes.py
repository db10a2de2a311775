"""The cutting-plane relaxation of one node: the cut loop, its termination, and what is tried when it tails off."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np

from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.heuristics.base import HeuristicTiming
from rbig_ilp.solver.relaxations.base import NodeResult, Relaxation
from rbig_ilp.solver.relaxations.cut_rounds import CutRounds, DualSolver
from rbig_ilp.solver.relaxations.dual_ascent import DualAscent
from rbig_ilp.solver.relaxations.lagrangian import compute_fixing_threshold
from rbig_ilp.solver.relaxations.simplex import SimplexSolver
from rbig_ilp.solver.search_parameters import CutLoopParameters
from rbig_ilp.solver.separators.cuts import HEADER_SIZE, CutPool
from rbig_ilp.solver.separators.cycles import pack_cycles
from rbig_ilp.solver.separators.shrunk_wheels import separate_shrunk_wheels
from rbig_ilp.solver.tree.node import TreeNode
from rbig_ilp.solver.tree.subproblem import Subproblem


class CuttingPlaneRelaxation(Relaxation):
    """The cut loop, for any dual solver.

    Attributes
    ----------
    starts_from_cycle_packing
        Whether the dual solver benefits from initial duals on sparse graphs.
    may_densify
        Whether it is fast enough for the complete graph of a hard sparse one.
    """

    is_certifiable = True
    starts_from_cycle_packing: ClassVar[bool] = False
    may_densify: ClassVar[bool] = False

    @abstractmethod
    def create_dual_solver(self, subproblem: Subproblem, context: SolveContext) -> DualSolver:
        """Return a dual solver for the graph of `subproblem`."""

    def solve(self, node: TreeNode, context: SolveContext) -> NodeResult:
        return self.run_cut_loop(NodeResult(node, context), context)

    def run_cut_loop(self, result: NodeResult, context: SolveContext) -> NodeResult:
        """Continue `result` until its node is pruned, the bound tails off, or enough edges can be fixed to restart."""
        graph, node = result.graph, result.node
        parameters = context.parameters.cut_loop
        if self.starts_from_cycle_packing and not result.subproblem.round_count and not graph.is_complete:
            cuts = pack_cycles(graph, context.token, context.parameters.cycles)
            result.subproblem = replace(
                result.subproblem, cuts=cuts, x=graph.to_incidence_vector(result.get_incumbent())
            )
        rounds = CutRounds(result.subproblem, self.create_dual_solver(result.subproblem, context), node.rng, context)
        while True:
            result.update_lower_bound(rounds.best_bound.value)
            if not result.should_continue():
                break
            round_count = len(rounds.bound_history)
            is_tailing_off = _is_tailing_off(result, rounds, parameters)
            if is_tailing_off or (node.is_root and (round_count + 1) % parameters.rounding_interval == 0):
                result.run_heuristics(HeuristicTiming.AFTER_RELAXATION, rounds.x)
            if is_tailing_off and node.is_root and not result.subproblem.history.improvement_heuristics_ran:
                result.subproblem = result.subproblem.update_history(improvement_heuristics_ran=True)
                work_limit = (
                    min(result.compute_normalized_gap(), 1) * parameters.improvement_work_fraction * rounds.work
                )
                result.run_heuristics(HeuristicTiming.ROOT_TAILING_OFF, rounds.x, work_limit)
                continue
            if round_count and (is_tailing_off or round_count % parameters.fixing_interval == 0):
                result.needs_restart = _can_fix_enough_edges(result, rounds, parameters)
            if is_tailing_off or result.needs_restart or not result.should_continue():
                break
            rounds.run_round()
        result.subproblem = rounds.export_warm_start(result.subproblem)
        result.lagrangian_bound = rounds.best_bound
        return result

    def strengthen(self, result: NodeResult, context: SolveContext) -> bool:
        subproblem = result.subproblem
        if subproblem.graph.is_complete:
            return False
        parameters = context.parameters.strengthening
        gap = result.cutoff - result.lower_bound
        if gap < parameters.wheel_retry_gap_fraction * subproblem.history.gap_at_last_wheel_separation:
            wheels = separate_shrunk_wheels(
                subproblem.graph, subproblem.x, result.node.rng, context.parameters.shrunk_wheels
            )
            if len(wheels.packed_cuts):
                # A wheel has two pairs per rim node, and a header and a hub. Any positive dual keeps it in the pool.
                wheel_count = (len(wheels.packed_cuts) - len(wheels.u) // 2) // (HEADER_SIZE + 1)
                cuts = CutPool(wheels.packed_cuts, np.ones(wheel_count))
                subproblem = subproblem.add_cuts_with_edges(cuts, wheels.u, wheels.v, wheels.x)
                result.subproblem = subproblem.update_history(gap_at_last_wheel_separation=gap)
                return True
        should_densify = (
            self.may_densify
            and subproblem.graph.n <= parameters.max_densify_nodes
            and not subproblem.history.has_branched
            and result.compute_normalized_gap() >= parameters.min_densify_normalized_gap
        )
        if should_densify:
            result.subproblem = subproblem.densify().update_history(improvement_heuristics_ran=False)
        return should_densify


class DualAscentRelaxation(CuttingPlaneRelaxation):
    starts_from_cycle_packing = True
    may_densify = True

    def create_dual_solver(self, subproblem: Subproblem, context: SolveContext) -> DualSolver:
        parameters = context.parameters.dual_ascent
        step_scale = subproblem.step_scale or parameters.initial_step_scale
        return DualAscent(subproblem.graph, subproblem.weight_scale, step_scale, parameters)


class SimplexRelaxation(CuttingPlaneRelaxation):
    def create_dual_solver(self, subproblem: Subproblem, context: SolveContext) -> DualSolver:
        return SimplexSolver(subproblem.graph, subproblem.weight_scale, context.token, context.parameters.simplex)


def _is_tailing_off(result: NodeResult, rounds: CutRounds, parameters: CutLoopParameters) -> bool:
    """Return whether the last rounds closed too little of the gap."""
    history = rounds.bound_history
    if rounds.dual_solver.is_exact and history and not rounds.new_cut_count:
        return True
    node, graph = result.node, result.graph
    is_unbranched_root = node.is_root and not result.subproblem.history.has_branched
    window = parameters.root_tailing_off_rounds if is_unbranched_root else parameters.tailing_off_rounds
    if len(history) <= window + 1:
        return False
    gap = result.max_improving_cost - history[-1] + parameters.gap_margin * graph.granularity
    if is_unbranched_root:
        gap_cap = parameters.dense_root_gap_cap if graph.is_complete else parameters.sparse_root_gap_cap
        gap = min(gap, gap_cap * (node.external_cost + node.offset + history[-1]))
    return history[-1] - history[-1 - window] <= parameters.tailing_off_threshold * max(gap, 0)


def _can_fix_enough_edges(result: NodeResult, rounds: CutRounds, parameters: CutLoopParameters) -> bool:
    graph = result.graph
    threshold = compute_fixing_threshold(graph, rounds.best_bound, result.cutoff)
    fixable_count = np.count_nonzero(np.abs(rounds.best_bound.reduced_costs) > threshold)
    return bool(fixable_count > parameters.restart_fixed_fraction * (graph.m - np.count_nonzero(graph.forbidden)))
