"""Edges that some optimal clustering keeps together.

The rules are those of Böcker, Briesemeister and Klau (2011), with the heavy-edge and twin rules as one:

- Multipliers a, b >= 0. If u and v are apart, move u to v's cluster or v to u's. Averaged a : b, the two moves
  gain at least (a + b) w_uv - sum_k |a w_uk - b w_vk|. If that is not negative, one of them costs nothing.
- a = b = 0. If w_uv outweighs all other positive weight at u and v, then {u, v} does better as its own cluster.

A rule that holds strictly holds in every optimum. One that holds with equality moves only u and v, so any
number of those can be applied together as long as they share no node. A pass takes O(n + m).
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import Int32Array, Int64Array, Int64Matrix
from rbig_ilp.graph.graph import FORBIDDEN, INFINITE, Graph
from rbig_ilp.runtime.jit import as_int64, compile_kernel

RELATIVE_SAFETY_MARGIN = 1e-9  # far above the rounding error of comparing two neighbourhoods in floats


@dataclass(frozen=True)
class MergeParameters:
    """The work limit of the twin rule.

    Attributes
    ----------
    comparisons_per_edge, base_comparisons
        A pass compares at most `comparisons_per_edge` * m + `base_comparisons` adjacency entries.
    """

    comparisons_per_edge: int = 40
    base_comparisons: int = 100_000


def find_safe_merges(graph: Graph, parameters: MergeParameters) -> Int64Matrix:
    """Return rows (u, v, a, b) whose edges can all be contracted at once."""
    work_limit = parameters.comparisons_per_edge * graph.m + parameters.base_comparisons
    return _find_safe_merges(graph.u, graph.v, graph.w, *graph.adjacency, work_limit)


@compile_kernel
def _compare_neighborhoods(
    indptr: Int32Array,
    neighbors: Int32Array,
    edges: Int32Array,
    w: Int64Array,
    u: int,
    v: int,
    a: float,
    b: float,
    slack: float,
) -> tuple[float, int]:
    """Return slack - sum_k |a w_uk - b w_vk|, or any negative value once it is negative, and the entries visited."""
    u_slot, v_slot = indptr[u], indptr[v]
    while slack >= 0 and (u_slot < indptr[u + 1] or v_slot < indptr[v + 1]):
        u_neighbor = neighbors[np.uint32(u_slot)] if u_slot < indptr[u + 1] else len(indptr)
        v_neighbor = neighbors[np.uint32(v_slot)] if v_slot < indptr[v + 1] else len(indptr)
        u_weight = w[np.uint32(edges[np.uint32(u_slot)])] if u_neighbor <= v_neighbor else 0
        v_weight = w[np.uint32(edges[np.uint32(v_slot)])] if v_neighbor <= u_neighbor else 0
        u_slot += u_neighbor <= v_neighbor
        v_slot += v_neighbor <= u_neighbor
        neighbor = min(u_neighbor, v_neighbor)
        if (u_weight == FORBIDDEN) != (v_weight == FORBIDDEN):
            slack = -1.0
        elif u_weight != FORBIDDEN and neighbor != u and neighbor != v:
            slack -= abs(a * u_weight - b * v_weight)
    return slack, u_slot - indptr[u] + v_slot - indptr[v]


@compile_kernel
def _find_safe_merges(
    u: Int32Array,
    v: Int32Array,
    w: Int64Array,
    indptr: Int32Array,
    neighbors: Int32Array,
    edges: Int32Array,
    work_limit: int,
) -> Int64Matrix:
    n = len(indptr) - 1
    positive_weight = np.zeros(n, np.int64)
    negative_weight = np.zeros(n, np.int64)
    forbidden_count = np.zeros(n, np.int64)
    for node in range(n):
        positive_sum = negative_sum = count = 0
        for slot in range(indptr[node], indptr[node + 1]):
            weight = w[np.uint32(edges[np.uint64(slot)])]  # an unsigned index needs no wraparound check
            count += weight == FORBIDDEN
            positive_sum += max(weight, 0)
            negative_sum += 0 if weight == FORBIDDEN else max(-weight, 0)
        positive_weight[node] = positive_sum
        negative_weight[node] = negative_sum
        forbidden_count[node] = count
    rows = np.empty((n, 4), np.int64)
    row_count = 0
    is_absorbed = np.zeros(n, np.int64)  # one merge per node bounds the output; the next pass continues
    is_in_tie = np.zeros(n, np.int64)
    for edge in range(len(w)):
        i, j = as_int64(u[edge]), as_int64(v[edge])
        weight = w[edge]
        if weight <= 0 or (is_absorbed[i] and is_absorbed[j]):
            continue
        other_weight_i = positive_weight[i] + negative_weight[i] - weight
        other_weight_j = positive_weight[j] + negative_weight[j] - weight
        margin = 3 * weight - positive_weight[i] - positive_weight[j]
        a, b = 0, 0
        if not forbidden_count[i] and weight - other_weight_i > margin:
            margin = weight - other_weight_i
            a, b = 1, 0
        if not forbidden_count[j] and weight - other_weight_j > margin:
            margin = weight - other_weight_j
            a, b = 0, 1
        may_be_twins = forbidden_count[i] == forbidden_count[j] and other_weight_i > 0 and other_weight_j > 0
        if margin <= 0 and may_be_twins and work_limit > 0:
            # These multipliers make twins of any two sizes cancel. Their negative weights must then nearly cancel too.
            twin_a, twin_b = float(other_weight_j), float(other_weight_i)
            gain = float(other_weight_i + other_weight_j) * weight
            if 2 * abs(twin_a * negative_weight[i] - twin_b * negative_weight[j]) <= gain:
                slack, work = _compare_neighborhoods(indptr, neighbors, edges, w, i, j, twin_a, twin_b, gain)
                work_limit -= work
                if slack > RELATIVE_SAFETY_MARGIN * (gain + twin_a * twin_b):
                    margin = INFINITE
                    a, b = other_weight_j, other_weight_i
        if margin > 0 or (margin == 0 and not is_in_tie[i] and not is_in_tie[j]):
            rows[row_count, 0], rows[row_count, 1], rows[row_count, 2], rows[row_count, 3] = i, j, a, b
            row_count += 1
            is_absorbed[i if is_absorbed[j] else j] = 1
            if margin == 0:
                is_in_tie[i] = is_in_tie[j] = 1
    return rows[:row_count]
