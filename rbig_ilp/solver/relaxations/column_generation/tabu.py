"""Heuristic pricing by tabu search: each step adds or removes the non-tabu node that gains the most reduced cost.

Invariant: `gains[i]` is the weight of node i to the cluster, minus its dual. A step takes O(n). Only cohesive clusters
(see `pricing.py`) with a positive reduced cost are returned.
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import Int32Array, Int64Array, Int64Matrix
from rbig_ilp.graph.graph import FORBIDDEN
from rbig_ilp.runtime.jit import as_int64, compile_kernel
from rbig_ilp.solver.relaxations.column_generation.pool import ColumnSet

NODE_MASK = (1 << 12) - 1
HASH_MULTIPLIER = 1000003
OUTSIDE = 1  # the sign of a node is the direction of its next move
INSIDE = -1


@dataclass(frozen=True)
class TabuParameters:
    """Parameters of tabu search.

    Attributes
    ----------
    step_count
        Steps per run, after the initial cluster is built.
    min_tenure, tenure_range
        A moved node is tabu for `min_tenure` steps, plus a varying number below `tenure_range`.
    seed_extra_tenure
        Additional tenure of the seed node of a run.
    """

    step_count: int = 40
    min_tenure: int = 4
    tenure_range: int = 4
    seed_extra_tenure: int = 8


DEFAULT_PARAMETERS = TabuParameters()


def price_by_tabu_search(
    weights: Int64Matrix,
    duals: Int64Array,
    initial_columns: ColumnSet,
    seed_nodes: Int64Array,
    parameters: TabuParameters = DEFAULT_PARAMETERS,
) -> ColumnSet:
    """Return the distinct best clusters of one run from each initial column and one from each seed node."""
    indptr, members, values = _run_tabu_searches(
        weights,
        duals,
        initial_columns.indptr,
        initial_columns.members,
        seed_nodes,
        parameters.step_count,
        parameters.min_tenure,
        parameters.tenure_range,
        parameters.seed_extra_tenure,
    )
    return ColumnSet(indptr, members, values)


@compile_kernel
def _run_tabu_searches(
    weights: Int64Matrix,
    duals: Int64Array,
    initial_indptr: Int32Array,
    initial_members: Int32Array,
    seed_nodes: Int64Array,
    step_count: int,
    min_tenure: int,
    tenure_range: int,
    seed_extra_tenure: int,
) -> tuple[Int32Array, Int32Array, Int64Array]:
    n = len(duals)
    initial_count = len(initial_indptr) - 1
    run_count = initial_count + len(seed_nodes)
    indptr = np.zeros(run_count + 1, np.int32)
    members = np.empty(run_count * n, np.int32)
    values = np.empty(run_count, np.int64)
    hashes = np.empty(run_count, np.int64)
    gains = np.empty(n, np.int64)
    signs = np.empty(n, np.int64)
    best_signs = np.empty(n, np.int64)
    tabu_until = np.empty(n, np.int64)
    count = 0
    for run in range(run_count):
        is_seeded = run >= initial_count
        initial_size = 1 if is_seeded else initial_indptr[run + 1] - initial_indptr[run]
        for node in range(n):
            gains[node] = -duals[node]
            signs[node] = OUTSIDE
            tabu_until[node] = 0
        reduced_cost = best_reduced_cost = 0
        for step in range(initial_size + step_count):
            tenure_end = step + min_tenure + (run + step) % tenure_range
            if step >= initial_size:
                best_key = FORBIDDEN
                for node in range(n):  # the low bits of a key hold the node, so that the argmax vectorizes
                    key = ((signs[node] * gains[node]) & ~NODE_MASK) | node
                    best_key = max(best_key, key if tabu_until[node] <= step else FORBIDDEN)
                moved = best_key & NODE_MASK
                tabu_until[moved] = tenure_end
            elif is_seeded:
                moved = seed_nodes[run - initial_count]
                tabu_until[moved] = tenure_end + seed_extra_tenure
            else:
                moved = initial_members[initial_indptr[run] + step]
            direction = signs[moved]
            reduced_cost += direction * gains[moved]
            signs[moved] = -direction
            row = weights[moved]
            for node in range(n):
                gains[node] += direction * row[node]
            if reduced_cost > best_reduced_cost:
                best_reduced_cost = reduced_cost
                is_cohesive = True
                for node in range(n):  # branch-free, so that it vectorizes
                    is_cohesive &= (signs[node] == OUTSIDE) | (gains[node] + duals[node] > 0)
                for node in range(n):
                    best_signs[node] = signs[node] if is_cohesive else OUTSIDE
        if not best_reduced_cost:
            continue

        end = as_int64(indptr[count])
        cluster_hash = 0
        value = best_reduced_cost
        for node in range(n):
            if best_signs[node] == INSIDE:
                members[end] = node
                end += 1
                cluster_hash = as_int64(cluster_hash) * HASH_MULTIPLIER + node + 1
                value += duals[node]
        is_new = end > indptr[count]
        for earlier in range(count):
            is_new &= hashes[earlier] != cluster_hash
        if is_new:
            values[count] = value
            hashes[count] = cluster_hash
            indptr[count + 1] = end
            count += 1
    return indptr[: count + 1], members[: indptr[count]], values[:count]
