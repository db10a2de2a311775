"""Exact pricing by Russian doll search (Verfaillie, Lemaître and Schiex 1996).

Only *cohesive* clusters are enumerated: each member has a positive total weight to the others. An optimal clustering
with as many clusters as possible has no other non-singletons, and a smallest cluster of maximum reduced cost is
cohesive too. The search is exponential in the worst case; one step, which adds a node to a cluster, takes O(n).
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import Int32Array, Int64Array, Int64Matrix
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.jit import compile_kernel
from rbig_ilp.runtime.thread_pool import WorkStealingPool
from rbig_ilp.solver.relaxations.column_generation.pool import ColumnSet

STEPS_PER_CALL = 1_000_000
COLUMNS_PER_CALL = 4096
MEMBERS_PER_CALL = 8 * COLUMNS_PER_CALL
DEPTH, THRESHOLD, STEP_COUNT = range(3)  # entries of `state`
NOT_STARTED = -1  # a depth


@dataclass(frozen=True)
class PricingParameters:
    """Parameters of exact pricing.

    Attributes
    ----------
    min_parallel_steps, task_count
        The search from a root node is split into `task_count` tasks if the previous one took `min_parallel_steps`.
    order_negative_weight, order_dual_weight
        Coefficients of the negative weights and of the dual in the score that orders the nodes.
    prediction_budget_divisor, max_steps_before_prediction
        The total step count is predicted once the steps reach the budget divided by the first, or else the second.
    prediction_growth_factor
        The growth rate is measured over the last root nodes that multiplied the step count by this factor.
    budget_overrun_factor
        The search is abandoned if the prediction exceeds the budget by this factor.
    """

    min_parallel_steps: float = 100_000
    task_count: int = 16
    order_negative_weight: float = 0.2
    order_dual_weight: float = 2.5
    prediction_budget_divisor: float = 20.0
    max_steps_before_prediction: int = 5_000_000
    prediction_growth_factor: float = 16.0
    budget_overrun_factor: float = 2.0


DEFAULT_PARAMETERS = PricingParameters()


def clip_negative_weights(weights: Int64Matrix) -> Int64Matrix:
    """Clip each weight at minus the positive degree of its endpoints, so that sums cannot overflow.

    No cohesive cluster contains a clipped pair, before or after.
    """
    positive_degrees = np.maximum(weights, 0).sum(axis=1)
    return np.maximum(weights, -np.minimum.outer(positive_degrees, positive_degrees))


class _RootSearch(NamedTuple):
    """The search for the clusters whose first node is `root`, with a reduced cost of at least `threshold`."""

    member_bounds: Int64Matrix
    root: int
    threshold: int
    is_maximizing: bool  # each cluster found raises the threshold
    max_columns: float
    max_steps: float
    task_count: int


class ExactPricer:
    """Prices the nodes in a fixed order; `suffix_bounds[k]` is the maximum reduced cost among those from k on.

    Extending a cluster by such nodes gains at most that, plus their positive weights to the cluster.
    """

    def __init__(
        self,
        weights: Int64Matrix,
        duals: Int64Array,
        token: CancellationToken,
        workers: WorkStealingPool,
        parameters: PricingParameters = DEFAULT_PARAMETERS,
    ) -> None:
        self.token = token
        self.workers = workers
        self.parameters = parameters
        self.order = _order_nodes(weights, duals, parameters)
        self.weights = np.ascontiguousarray(weights[np.ix_(self.order, self.order)])
        self.duals = duals[self.order]
        self.suffix_bounds = np.zeros(len(duals) + 1, np.int64)
        self.step_count = 0

    def find_improving_columns(self, max_steps: float) -> ColumnSet | None:
        """Compute `suffix_bounds` and return the columns that raised them; None if over budget or cancelled."""
        return self._search_all_roots(None, self.duals, math.inf, max_steps)

    def enumerate_columns(self, min_reduced_cost: int, max_columns: int, max_steps: float) -> ColumnSet | None:
        """Return every cohesive cluster with at least `min_reduced_cost`; None if over a limit or cancelled.

        Requires a successful `find_improving_columns`.
        """
        # With less weight to the cluster, removing the member would give a reduced cost above the maximum.
        member_thresholds = np.maximum(self.duals + min_reduced_cost - self.suffix_bounds[0] - 1, 0)
        return self._search_all_roots(min_reduced_cost, member_thresholds, max_columns, max_steps)

    def _search_all_roots(
        self, min_reduced_cost: int | None, member_thresholds: Int64Array, max_columns: float, max_steps: float
    ) -> ColumnSet | None:
        """Search the clusters in which the weight of each member to the others exceeds its threshold."""
        suffix_degrees = np.cumsum(np.maximum(self.weights, 0)[::-1], axis=0)[::-1]
        member_bounds = np.ascontiguousarray(suffix_degrees - member_thresholds)
        is_maximizing = min_reduced_cost is None
        column_sets: list[ColumnSet] = []
        cumulative_steps = [0, 0]
        for root in reversed(range(len(self.duals))):
            is_parallel = cumulative_steps[-1] - cumulative_steps[-2] >= self.parameters.min_parallel_steps
            task_count = self.parameters.task_count if is_parallel else 1
            threshold = int(self.suffix_bounds[root + 1]) + 1 if min_reduced_cost is None else min_reduced_cost
            remaining_steps = max_steps - cumulative_steps[-1]
            search = _RootSearch(
                member_bounds, root, threshold, is_maximizing, max_columns, remaining_steps, task_count
            )
            if is_parallel:
                results = self.workers.run_all(partial(self._run_task, search, task) for task in range(task_count))
            else:
                results = [self._run_task(search, 0)]
            for task_columns, _ in results:
                column_sets += task_columns
                max_columns -= sum(len(columns.values) for columns in task_columns)
            states = [state for _, state in results]
            self.step_count = cumulative_steps[-1] + sum(int(state[STEP_COUNT]) for state in states)
            cumulative_steps.append(self.step_count)
            if max_columns < 0 or any(state[DEPTH] for state in states):
                return None
            if _is_predicted_over_budget(cumulative_steps, root, max_steps, self.parameters):
                return None
            if is_maximizing:
                self.suffix_bounds[root] = max(state[THRESHOLD] for state in states) - 1
        columns = ColumnSet.concatenate(column_sets)
        return columns._replace(members=self.order[columns.members])

    def _run_task(self, search: _RootSearch, task: int) -> tuple[list[ColumnSet], Int64Array]:
        """Return the columns of one task and its final state, whose depth is 0 if the task completed."""
        n = len(self.duals)
        state = np.array([NOT_STARTED, search.threshold, 0])
        affinities = np.empty((n - search.root + 1, n), np.int64)
        stack = np.empty((4, n + 1), np.int64)
        column_sets: list[ColumnSet] = []
        column_count = 0
        while state[DEPTH] and column_count <= search.max_columns and state[STEP_COUNT] <= search.max_steps:
            if self.token.poll_should_stop():
                break
            indptr, members, values = _continue_search(
                self.weights,
                search.member_bounds,
                self.duals,
                self.suffix_bounds,
                search.is_maximizing,
                search.root,
                search.task_count,
                task,
                state,
                affinities,
                stack,
            )
            if len(values):
                column_sets.append(ColumnSet(indptr, members, values))
                column_count += len(values)
        return column_sets, state


def _is_predicted_over_budget(
    cumulative_steps: list[int], remaining_roots: int, max_steps: float, parameters: PricingParameters
) -> bool:
    """Extrapolate the step count, assuming that each remaining root multiplies it as the last ones did."""
    steps = cumulative_steps[-1]
    min_steps = min(max_steps / parameters.prediction_budget_divisor, parameters.max_steps_before_prediction)
    if not remaining_roots or steps < max(min_steps, 1):
        return False
    if steps > max_steps:
        return True
    growth = parameters.prediction_growth_factor
    recent_roots = sum(earlier > steps / growth for earlier in cumulative_steps)
    predicted_log_growth = math.log(growth) * remaining_roots / (recent_roots + 1)
    return predicted_log_growth > math.log(parameters.budget_overrun_factor * max_steps / steps)


def _order_nodes(weights: Int64Matrix, duals: Int64Array, parameters: PricingParameters) -> Int32Array:
    """Repeatedly select the node that can gain least from the remaining ones, because its weights weaken the bound."""
    pair_scores = np.maximum(weights, 0) + parameters.order_negative_weight * weights.clip(-weights.max(), 0)
    scores = pair_scores.sum(axis=1) - parameters.order_dual_weight * duals
    order = np.empty(len(duals), np.int32)
    for position in range(len(duals)):
        node = scores.argmin()
        order[position] = node
        scores -= pair_scores[node]
        scores[node] = np.inf
    return order


@compile_kernel
def _continue_search(
    weights: Int64Matrix,
    member_bounds: Int64Matrix,
    duals: Int64Array,
    suffix_bounds: Int64Array,
    is_maximizing: bool,
    root: int,
    task_count: int,
    task: int,
    state: Int64Array,
    affinities: Int64Matrix,
    stack: Int64Matrix,
) -> tuple[Int32Array, Int32Array, Int64Array]:
    """Resume the depth-first search from `state` for at most STEPS_PER_CALL steps; return the columns found.

    At depth d the cluster is `cluster[:d]`, and `affinities[d]` holds its weight to each member and each later node.
    `remaining_positive_weight[d]` sums the positive affinities from `next_node[d]` on. `member_bounds[k, i]` is the
    positive weight of node i to the nodes from k on, minus its member threshold. The second node selects the task.
    """
    n = len(duals)
    depth = state[DEPTH]
    threshold = state[THRESHOLD]
    cluster = stack[0]
    reduced_costs = stack[1]
    next_node = stack[2]
    remaining_positive_weight = stack[3]
    indptr = np.empty(COLUMNS_PER_CALL + 1, np.int32)
    indptr[0] = 0
    members = np.empty(MEMBERS_PER_CALL + n, np.int32)
    values = np.empty(COLUMNS_PER_CALL, np.int64)
    step_count = count = 0
    if depth == NOT_STARTED:
        depth = 1
        cluster[0] = root
        reduced_costs[1] = -duals[root]
        next_node[1] = root + 1
        remaining_positive_weight[1] = 0
        for node in range(root, n):
            affinities[1, node] = weights[root, node]
            remaining_positive_weight[1] += max(weights[root, node], 0)

    while depth and step_count < STEPS_PER_CALL and count < len(values) and indptr[count] + n <= len(members):
        # Unsigned indices omit numba's check for negative indices, and `&=` saves a branch.
        parent, child = np.uint64(depth), np.uint64(depth + 1)
        node = next_node[parent]
        positive_weight = remaining_positive_weight[parent]
        while node < n:  # skip the nodes that cannot reach their member threshold or belong to another task
            row = np.uint64(node)
            if affinities[parent, row] + member_bounds[row, row] > 0 and (depth > 1 or node % task_count == task):
                break
            positive_weight -= max(affinities[parent, row], 0)
            node += 1
        row = np.uint64(node)
        can_extend = node < n and reduced_costs[parent] + positive_weight + suffix_bounds[row] >= threshold
        if can_extend:
            for k in range(depth):
                member = np.uint64(cluster[k])
                can_extend &= affinities[parent, member] + member_bounds[row, member] > 0
        if not can_extend:
            depth -= 1
            continue

        # Add the node.
        step_count += 1
        cluster[parent] = node
        next_node[parent] = node + 1
        remaining_positive_weight[parent] = positive_weight - max(affinities[parent, row], 0)
        reduced_cost = reduced_costs[parent] + affinities[parent, row] - duals[row]
        child_positive_weight = 0
        for later in range(row + np.uint64(1), np.uint64(n)):
            affinity = affinities[parent, later] + weights[row, later]
            affinities[child, later] = affinity
            child_positive_weight += max(affinity, 0)
        depth += 1
        for k in range(depth):
            member = np.uint64(cluster[k])
            affinities[child, member] = affinities[parent, member] + weights[row, member]
        reduced_costs[child] = reduced_cost
        next_node[child] = node + 1
        remaining_positive_weight[child] = child_positive_weight

        if reduced_cost >= threshold:
            if is_maximizing:
                threshold = reduced_cost + 1
            affinity_sum = 0
            is_cohesive = True
            for k in range(depth):
                members[indptr[count] + k] = cluster[k]
                affinity_sum += affinities[depth, cluster[k]]
                is_cohesive &= affinities[depth, cluster[k]] > 0
            if is_cohesive:
                values[count] = affinity_sum // 2
                indptr[count + 1] = indptr[count] + depth
                count += 1
    state[DEPTH] = depth
    state[THRESHOLD] = threshold
    state[STEP_COUNT] += step_count
    return indptr[: count + 1].copy(), members[: indptr[count]].copy(), values[:count].copy()
