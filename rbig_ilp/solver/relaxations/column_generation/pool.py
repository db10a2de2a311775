"""Sets of columns (clusters) in compressed sparse column form, and the warm start of column generation."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array, Int64Array, Int64Matrix
from rbig_ilp.graph.graph import FORBIDDEN
from rbig_ilp.runtime.jit import as_int64, compile_kernel


class ColumnSet(NamedTuple):
    """Column k has the nodes `members[indptr[k]:indptr[k + 1]]`, at least two, and the internal weight `values[k]`."""

    indptr: Int32Array = np.zeros(1, np.int32)
    members: Int32Array = np.empty(0, np.int32)
    values: Int64Array = np.empty(0, np.int64)

    @classmethod
    def concatenate(cls, column_sets: Sequence["ColumnSet"]) -> "ColumnSet":
        indptrs, members, values = zip(cls(), *column_sets, strict=True)
        sizes = np.concatenate([indptrs[0], *map(np.diff, indptrs)])
        return cls(sizes.cumsum(dtype=np.int32), np.concatenate(members), np.concatenate(values))

    def select(self, indices: Int64Array) -> "ColumnSet":
        return ColumnSet(*_select_columns(*self, indices))

    def compute_reduced_costs(self, duals: Int64Array) -> Int64Array:
        return _compute_reduced_costs(*self, duals)

    def make_dual_feasible(self, duals: Int64Array) -> Int64Array:
        """Return the duals, increased so that none of these columns has a positive reduced cost."""
        return _increase_duals(self.indptr, self.members, self.compute_reduced_costs(duals), duals)

    def remap_nodes(self, node_map: Int32Array, weights: Int64Matrix) -> "ColumnSet":
        """Apply a contraction, given the new weights.

        A column is dropped if it splits a contracted node, contains a forbidden pair or has no positive value.
        """
        return ColumnSet(*_remap_columns(self.indptr, self.members, node_map, weights))

    def to_fractional_solution(self, primal_values: Float64Array, n: int) -> Float64Array:
        """Return, for each edge of the complete graph, the total value of the columns that contain both endpoints."""
        count = len(primal_values)
        incidence = np.zeros((count, n))
        incidence[np.repeat(np.arange(count), np.diff(self.indptr)), self.members] = 1
        x = np.einsum("ki,kj->ij", incidence * primal_values[:, None], incidence)
        return np.minimum(x[np.triu_indices(n, 1)], 1)


class ColumnWarmStart(NamedTuple):
    """The state of column generation that a tree node passes to its children."""

    node_map: Int32Array  # from the nodes of the columns to those of the current graph
    initial_columns: ColumnSet = ColumnSet()
    pool: ColumnSet | None = None  # contains all clusters of some optimal clustering, if that is below the cutoff
    gap_at_pool_overflow: float = math.inf  # the gap at the last attempt to enumerate a pool

    def contract(self, groups: Int32Array) -> "ColumnWarmStart":
        return self._replace(node_map=groups[self.node_map])


@compile_kernel
def _select_columns(
    indptr: Int32Array, members: Int32Array, values: Int64Array, indices: Int64Array
) -> tuple[Int32Array, Int32Array, Int64Array]:
    new_indptr = np.zeros(len(indices) + 1, np.int32)
    new_values = np.empty(len(indices), np.int64)
    for k in range(len(indices)):
        new_indptr[k + 1] = new_indptr[k] + indptr[indices[k] + 1] - indptr[indices[k]]
        new_values[k] = values[indices[k]]
    new_members = np.empty(new_indptr[-1], np.int32)
    for k in range(len(indices)):
        for offset in range(new_indptr[k + 1] - new_indptr[k]):
            new_members[new_indptr[k] + offset] = members[indptr[indices[k]] + offset]
    return new_indptr, new_members, new_values


@compile_kernel
def _compute_reduced_costs(
    indptr: Int32Array, members: Int32Array, values: Int64Array, duals: Int64Array
) -> Int64Array:
    reduced_costs = np.empty(len(values), np.int64)
    for column in range(len(values)):
        reduced_cost = values[column]
        for slot in range(indptr[column], indptr[column + 1]):
            reduced_cost -= duals[np.uint32(members[np.uint64(slot)])]  # unsigned: no check for negative indices
        reduced_costs[column] = reduced_cost
    return reduced_costs


@compile_kernel
def _increase_duals(
    indptr: Int32Array, members: Int32Array, reduced_costs: Int64Array, duals: Int64Array
) -> Int64Array:
    new_duals = duals.copy()
    for column in range(len(reduced_costs)):
        if reduced_costs[column] > 0:
            size = indptr[column + 1] - indptr[column]
            increase = -(-reduced_costs[column] // size)  # rounded up
            for node in members[indptr[column] : indptr[column + 1]]:
                new_duals[node] = max(new_duals[node], duals[node] + increase)
    return new_duals


@compile_kernel
def _remap_columns(
    indptr: Int32Array, members: Int32Array, node_map: Int32Array, weights: Int64Matrix
) -> tuple[Int32Array, Int32Array, Int64Array]:
    group_sizes = np.zeros(len(weights), np.int64)
    for group in node_map:
        group_sizes[group] += 1
    stamps = np.zeros(len(weights), np.int64)  # 1 + the last column that contained each new node
    new_indptr = np.zeros(len(indptr), np.int32)
    new_members = np.empty(len(members), np.int32)
    values = np.empty(len(indptr), np.int64)
    count = 0
    for column in range(len(indptr) - 1):
        begin = end = as_int64(new_indptr[count])
        covered_count = 0
        for slot in range(indptr[column], indptr[column + 1]):
            group = node_map[members[slot]]
            if stamps[group] <= column:
                stamps[group] = column + 1
                new_members[end] = group
                end += 1
                covered_count += group_sizes[group]
        if covered_count != indptr[column + 1] - indptr[column]:
            continue
        value = 0
        is_feasible = True
        for i in range(begin, end):
            for j in range(begin, i):  # unsigned: no check for negative indices
                weight = weights[np.uint32(new_members[np.uint64(i)]), np.uint32(new_members[np.uint64(j)])]
                value += weight
                is_feasible &= weight != FORBIDDEN
        if is_feasible and value > 0:
            values[count] = value
            new_indptr[count + 1] = end
            count += 1
    return new_indptr[: count + 1], new_members[: new_indptr[count]], values[:count]
