"""Maximum-weight matching in a sparse bipartite graph, by shortest augmenting paths (Kuhn's Hungarian method).

Invariant: each processed row is assigned a column that maximizes weight minus column dual, or none if that is not
positive. Each row takes one run of Dijkstra's algorithm, O(m log m) in the worst case.
"""

import heapq

import numpy as np

from rbig_ilp.arrays import BoolArray, Int64Array
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.jit import compile_kernel

WORK_PER_CALL = 2_000_000  # edges


@compile_kernel
def _assign_rows(
    first_row: int,
    work_limit: int,
    indptr: Int64Array,
    rows: Int64Array,
    columns: Int64Array,
    weights: Int64Array,
    is_exclusive: BoolArray,
    assigned_edges: Int64Array,
    column_owners: Int64Array,
    duals: Int64Array,
    distances: Int64Array,
    predecessor_edges: Int64Array,
) -> int:
    """Augment from each row from `first_row` on, until `work_limit` is exceeded; return the next row.

    Path lengths of interest are negative, so a distance of 0 marks an unreached column.
    """
    zero = np.int64(0)
    work = 0
    for root in range(first_row, len(assigned_edges)):
        if work > work_limit:
            return root
        if indptr[root] == indptr[root + 1]:
            continue
        heap = [(zero, zero, zero)]  # numba infers the type of a list from its first element
        heap.pop()
        reached = [zero]
        reached.pop()
        row = np.int64(root)
        row_distance = zero
        # The best path ends at `free_column` or, if that is -1, by leaving `unassigned_row` without a column.
        best_length = zero
        unassigned_row = row
        free_column = np.int64(-1)
        while True:
            for edge in range(indptr[row], indptr[row + 1]):
                column = columns[edge]
                length = row_distance + duals[column] - weights[edge]
                if length < best_length and length < distances[column]:
                    if distances[column] == 0:
                        reached.append(column)
                    distances[column] = length
                    predecessor_edges[column] = edge
                    if column_owners[column] < 0:
                        best_length = length
                        free_column = column
                    else:
                        heapq.heappush(heap, (length, np.int64(len(reached)), column))
            work += indptr[row + 1] - indptr[row]
            while heap and heap[0][0] != distances[heap[0][2]]:  # stale entries
                heapq.heappop(heap)
            if not heap or heap[0][0] >= best_length:
                break
            length, _, column = heapq.heappop(heap)
            row = column_owners[column]
            row_distance = length + weights[assigned_edges[row]] - duals[column]
            if row_distance < best_length:
                best_length = row_distance
                unassigned_row = row
                free_column = np.int64(-1)

        for column in reached:
            duals[column] += max(zero, best_length - distances[column])
            distances[column] = 0
        if free_column < 0 and unassigned_row != root:
            free_column = columns[assigned_edges[unassigned_row]]
            assigned_edges[unassigned_row] = -1
        while free_column >= 0:  # augment
            row = rows[predecessor_edges[free_column]]
            old_edge = assigned_edges[row]
            assigned_edges[row] = predecessor_edges[free_column]
            if is_exclusive[row]:
                column_owners[free_column] = row
            free_column = columns[old_edge] if old_edge >= 0 else np.int64(-1)
    return len(assigned_edges)


def find_max_weight_matching(
    rows: Int64Array, columns: Int64Array, weights: Int64Array, is_exclusive: BoolArray, token: CancellationToken
) -> tuple[Int64Array, Int64Array]:
    """Return the matched edges, and node duals such that no weight exceeds the sum of the duals of its endpoints.

    Edges are sorted by row. A row takes at most one column, and blocks it for others only if it `is_exclusive`.
    Unless the token expires, the duals sum to the weight of the matching, which proves it optimal.
    """
    n = len(is_exclusive)
    indptr = np.searchsorted(rows, np.arange(n + 1))
    assigned_edges = np.full(n, -1)
    column_owners = np.full(n, -1)
    column_duals = np.zeros(n, np.int64)
    state = assigned_edges, column_owners, column_duals, np.zeros(n, np.int64), np.zeros(n, np.int64)
    next_row = 0
    while next_row < n:
        next_row = _assign_rows(next_row, WORK_PER_CALL, indptr, rows, columns, weights, is_exclusive, *state)
        if next_row < n and token.poll_should_stop():
            break
    duals = column_duals.copy()
    np.maximum.at(duals, rows, weights - column_duals[columns])
    if next_row < n:  # match the remaining rows greedily
        begin = indptr[next_row]
        edges = begin + np.flatnonzero(column_owners[columns[begin:]] < 0)
        edges = edges[np.argsort(-weights[edges], kind="stable")]
        for edge, row, column in np.column_stack((edges, rows[edges], columns[edges])).tolist():
            if assigned_edges[row] < 0 and column_owners[column] < 0:
                assigned_edges[row] = edge
                if is_exclusive[row]:
                    column_owners[column] = row
    return assigned_edges[assigned_edges >= 0], duals
