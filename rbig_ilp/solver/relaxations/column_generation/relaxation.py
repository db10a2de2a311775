"""The column-generation relaxation of one node (branch-and-price).

Tabu search generates columns, and exact pricing then shows that none is missing; only then does a bound count. Once the
gap is small, exact pricing enumerates every column whose reduced cost fits into the gap, and all descendants price from
that pool alone. Exact pricing takes exponential time, so it runs under a step limit.
"""

import math
from dataclasses import replace

import numpy as np

from rbig_ilp.arrays import Int64Array
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.heuristics.base import HeuristicTiming
from rbig_ilp.solver.relaxations.base import NodeResult, Relaxation
from rbig_ilp.solver.relaxations.column_generation.pool import ColumnSet, ColumnWarmStart
from rbig_ilp.solver.relaxations.column_generation.pricing import ExactPricer, clip_negative_weights
from rbig_ilp.solver.relaxations.column_generation.tabu import price_by_tabu_search
from rbig_ilp.solver.relaxations.cutting_planes import CuttingPlaneRelaxation
from rbig_ilp.solver.separators.cuts import CutPool
from rbig_ilp.solver.tree.node import TreeNode


class ColumnGenerationRelaxation(Relaxation):
    """Prices columns where that succeeds, and uses `cutting_planes` everywhere else.

    If it `prices_first`, it is tried without a step limit before any cuts. Otherwise it is tried when cuts leave a
    large gap, for about as long as their tree is expected to take.
    """

    is_certifiable = False

    def __init__(self, cutting_planes: CuttingPlaneRelaxation, prices_first: bool) -> None:
        self._cutting_planes = cutting_planes
        self._prices_first = prices_first

    def solve(self, node: TreeNode, context: SolveContext) -> NodeResult:
        result = NodeResult(node, context)
        if self._prices_first and _can_start_pricing(result, context):
            result.subproblem = result.subproblem.densify()
            _try_column_generation(result, context, math.inf)
        warm_start = result.subproblem.warm_start
        if not isinstance(warm_start, ColumnWarmStart):
            return self._cutting_planes.run_cut_loop(result, context)
        generator = _ColumnGenerator(result, warm_start, context)
        if generator.pool is None:
            generator.generate_columns(math.inf, may_skip_exact_pricing=True)
        if generator.pool is not None and result.should_continue():
            generator.solve_over_pool(generator.pool)
        generator.export_warm_start()
        return result

    def strengthen(self, result: NodeResult, context: SolveContext) -> bool:
        if self._cutting_planes.strengthen(result, context):
            return True
        if not (result.graph.is_complete and _can_start_pricing(result, context) and result.is_large_tree_expected()):
            return False
        parameters = context.parameters.column_generation
        step_limit = parameters.tree_work_factor * result.estimate_tree_work() / parameters.work_per_step
        return _try_column_generation(result, context, min(step_limit, parameters.max_steps))


def _can_start_pricing(result: NodeResult, context: SolveContext) -> bool:
    is_small = result.graph.n <= context.parameters.column_generation.max_nodes
    return is_small and not result.subproblem.history.column_generation_tried


def _try_column_generation(result: NodeResult, context: SolveContext, step_limit: float) -> bool:
    """Give the subproblem a column warm start if exact pricing succeeds within `step_limit`."""
    result.subproblem = result.subproblem.update_history(column_generation_tried=True)
    generator = _ColumnGenerator(result, ColumnWarmStart(np.arange(result.graph.n, dtype=np.int32)), context)
    succeeded = generator.generate_columns(step_limit, may_skip_exact_pricing=False)
    if succeeded:
        generator.export_warm_start()
    return succeeded


class _ColumnGenerator:
    """The master and the pool of one node. The master maximises the within-cluster weight."""

    def __init__(self, result: NodeResult, warm_start: ColumnWarmStart, context: SolveContext) -> None:
        from rbig_ilp.solver.relaxations.column_generation.master import RestrictedMaster  # imports HiGHS

        graph = result.graph
        self._result = result
        self._context = context
        self._parameters = context.parameters.column_generation
        self._n = graph.n
        self._x = result.subproblem.x
        self._gap_at_pool_overflow = warm_start.gap_at_pool_overflow
        self._positive_weight = int(np.maximum(graph.w, 0).sum())
        weights = np.zeros((graph.n, graph.n), np.int64)
        weights[graph.u, graph.v] = weights[graph.v, graph.u] = graph.w
        self._weights = clip_negative_weights(weights)
        self.pool = None if warm_start.pool is None else warm_start.pool.remap_nodes(warm_start.node_map, weights)
        min_weight_scale = self._parameters.min_weight_scale_fraction * self._positive_weight
        weight_scale = max(result.subproblem.weight_scale, min_weight_scale)
        self._master = RestrictedMaster(graph.n, weight_scale, context.token)
        self._master.add_columns(warm_start.initial_columns.remap_nodes(warm_start.node_map, weights))

    def generate_columns(self, step_limit: float, may_skip_exact_pricing: bool) -> bool:
        """Bound the node by exact pricing; return False if that failed or exceeded `step_limit`."""
        parameters, context = self._parameters, self._context
        center = np.maximum(self._weights, 0).sum(axis=1) // 2 + 1
        while self._result.should_continue():
            duals, step_limit = self._price_heuristically(center, step_limit)
            if self._master.failed:
                return False
            gap = self._compute_gap(int(duals.sum()))
            if may_skip_exact_pricing and gap > parameters.pool_retry_gap_fraction * self._gap_at_pool_overflow:
                return True
            if gap < 0:
                duals = duals + int(-gap * parameters.surplus_fraction) // self._n
            pricer = ExactPricer(self._weights, duals, context.token, context.pool, context.parameters.pricing)
            if step_limit <= 0 or (improving_columns := pricer.find_improving_columns(step_limit)) is None:
                return False
            step_limit -= pricer.step_count
            max_reduced_cost = int(pricer.suffix_bounds[0])
            correction = max_reduced_cost * (self._n // 2)  # a clustering has at most n / 2 columns
            dual_bound = int(duals.sum()) + correction
            self._record_bound(dual_bound)
            if not self._result.should_continue():
                break
            new_columns = self._select_improving_columns(improving_columns)
            if correction <= parameters.enumeration_gap_fraction * gap or not len(new_columns.values):
                self._gap_at_pool_overflow = self._compute_gap(dual_bound)
                self.pool = pricer.enumerate_columns(
                    max_reduced_cost - int(self._gap_at_pool_overflow),
                    parameters.max_pool_size,
                    parameters.enumeration_step_factor * pricer.step_count + parameters.enumeration_base_steps,
                )
                break
            self._master.add_columns(new_columns)
            center = improving_columns.make_dual_feasible(duals)
        return True

    def solve_over_pool(self, pool: ColumnSet) -> None:
        """Solve the master over `pool`, and drop the columns whose reduced cost no longer fits into the gap."""
        batch_size = self._parameters.pool_columns_per_node * self._n
        while True:
            reduced_costs = pool.compute_reduced_costs(self._master.duals)
            improving = np.flatnonzero(reduced_costs > self._master.reduced_cost_tolerance)
            if len(improving) > batch_size:
                improving = improving[np.argpartition(-reduced_costs[improving], batch_size)[:batch_size]]
            if not len(improving) or not self._master.add_columns(pool.select(improving)):
                break
        duals = pool.make_dual_feasible(self._master.duals)
        dual_bound = int(duals.sum())
        self._record_bound(dual_bound)
        self._round_master_solution()
        self.pool = pool.select(np.flatnonzero(pool.compute_reduced_costs(duals) >= -self._compute_gap(dual_bound)))

    def export_warm_start(self) -> None:
        """Store the columns in the subproblem. If HiGHS has failed, the node returns to cutting planes."""
        warm_start = None
        if not self._master.failed:
            columns = self._master.select_best_columns(self._parameters.inherited_columns_per_node * self._n)
            node_map = np.arange(self._n, dtype=np.int32)
            warm_start = ColumnWarmStart(node_map, columns, self.pool, self._gap_at_pool_overflow)
        self._result.subproblem = replace(self._result.subproblem, x=self._x, warm_start=warm_start, cuts=CutPool())

    def _compute_gap(self, dual_bound: float) -> float:
        """Return by how much `dual_bound` exceeds the least within-cluster weight of an improving clustering."""
        return dual_bound - (self._positive_weight - self._result.max_improving_cost)

    def _record_bound(self, dual_bound: int) -> None:
        result = self._result
        if self.pool is not None:  # it holds only the columns of clusterings below the cutoff
            result.pruned_lower_bound = min(result.pruned_lower_bound, max(result.lower_bound, result.cutoff))
        result.update_lower_bound(self._positive_weight - dual_bound)

    def _round_master_solution(self) -> None:
        if self._result.should_continue():
            support, column_values = self._master.get_support()
            self._x = support.to_fractional_solution(column_values, self._n)
            self._result.run_heuristics(HeuristicTiming.AFTER_RELAXATION, self._x)

    def _select_improving_columns(self, columns: ColumnSet) -> ColumnSet:
        reduced_costs = columns.compute_reduced_costs(self._master.duals)
        return columns.select(np.flatnonzero(reduced_costs > self._master.reduced_cost_tolerance))

    def _price_heuristically(self, center: Int64Array, step_limit: float) -> tuple[Int64Array, float]:
        """Generate columns until tabu search finds none at duals that are about as low as the master's.

        The stability `center` holds the last duals at which it found none. Staying near them damps the oscillation of
        the master's duals, and evenly spread duals make exact pricing far shorter. Returns the new centre and limit.
        """
        n, master, parameters = self._n, self._master, self._parameters
        mispricing_count = 0
        while step_limit > 0 and not self._context.token.poll_should_stop():
            center_weight = max(1 - (1 + mispricing_count) * (1 - parameters.smoothing), 0)
            duals = master.duals + ((center - master.duals) * center_weight).astype(np.int64)
            start_count = n * (1 + mispricing_count) if mispricing_count else n // 2 + 1
            start_nodes = self._result.node.rng.integers(n, size=start_count)
            columns = price_by_tabu_search(
                self._weights, duals, master.get_support()[0], start_nodes, self._context.parameters.tabu
            )
            new_columns = self._select_improving_columns(columns)
            step_limit -= n * (parameters.tabu_steps_per_pair * n + parameters.tabu_steps_per_node)
            if len(new_columns.values):
                mispricing_count = 0
                if not master.add_columns(new_columns):
                    break
                continue
            center = duals
            mispricing_count += 1
            dual_sum = int(duals.sum())
            excess = dual_sum - master.objective_value
            if center_weight == 0 or excess <= parameters.convergence_gap_fraction * abs(self._compute_gap(dual_sum)):
                self._round_master_solution()  # it may lower the cutoff, and with it the gap
            gap = self._compute_gap(dual_sum)
            if gap < 0 or center_weight == 0 or excess <= parameters.convergence_gap_fraction * gap:
                break
        return center, step_limit
