"""The Lagrangian lower bound.

For rows Ax <= b and any duals y >= 0, with reduced costs r = w - A'y, every clustering costs at least

    sum max(w, 0) - b.y - sum max(r, 0),

and |r_e| more if x_e disagrees with the sign of r_e. This is weak duality. It is evaluated in integers, in time linear
in the nonzeros, so the bound is valid for arbitrary duals and no dual solver needs to be trusted.
"""

from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array, Int64Array
from rbig_ilp.graph.graph import FORBIDDEN, Graph
from rbig_ilp.runtime.jit import compile_kernel
from rbig_ilp.solver.separators.cuts import CYCLE, HEADER_SIZE, CutMatrix

MAX_TOTAL_MAGNITUDE = 2.0**61  # limit on sum y (nonzeros + |b|), which keeps every sum within int64


class LagrangianBound(NamedTuple):
    """A lower bound, with the cuts and the integer duals that prove it."""

    value: int
    reduced_costs: Int64Array  # 0 on forbidden edges
    packed_cuts: Int32Array
    duals: Int64Array


def compute_lagrangian_bound(graph: Graph, matrix: CutMatrix) -> LagrangianBound:
    """Evaluate the bound for the duals of `matrix`, rounded down. Invalid or overflowing duals count as 0."""
    value, reduced_costs, duals = _evaluate_bound(graph.w, matrix.packed_rows, matrix.packed_cuts, matrix.duals)
    return LagrangianBound(value, reduced_costs, matrix.packed_cuts, duals)


def reweight_bound(bound: LagrangianBound, old_graph: Graph, new_graph: Graph) -> LagrangianBound:
    """Return the bound of the same duals for other weights on the same edges."""
    changed = np.flatnonzero(old_graph.w != new_graph.w)
    reduced_costs = bound.reduced_costs.copy()
    reduced_costs[changed] += new_graph.w[changed] - old_graph.w[changed]
    weight_change = np.maximum(new_graph.w[changed], 0) - np.maximum(old_graph.w[changed], 0)
    cost_change = np.maximum(reduced_costs[changed], 0) - np.maximum(bound.reduced_costs[changed], 0)
    return bound._replace(value=bound.value + int((weight_change - cost_change).sum()), reduced_costs=reduced_costs)


def add_cuts_to_bound(bound: LagrangianBound, matrix: CutMatrix) -> LagrangianBound:
    """Update the value and the reduced costs for further rows, by treating the reduced costs as weights."""
    value, reduced_costs, _ = _evaluate_bound(bound.reduced_costs, matrix.packed_rows, matrix.packed_cuts, matrix.duals)
    return bound._replace(value=bound.value + value, reduced_costs=reduced_costs)


def compute_fixing_threshold(graph: Graph, bound: LagrangianBound, cutoff: int) -> int:
    """Return t such that a clustering that disagrees with a reduced cost of |r| > t costs at least `cutoff`."""
    return graph.round_up(cutoff) - graph.granularity - bound.value


@compile_kernel
def _evaluate_bound(
    w: Int64Array, rows: Int32Array, cuts: Int32Array, float_duals: Float64Array
) -> tuple[int, Int64Array, Int64Array]:
    reduced_costs = np.empty(len(w), np.int64)
    duals = np.zeros(len(float_duals), np.int64)
    for edge in range(len(w)):
        reduced_costs[edge] = 0 if w[edge] == FORBIDDEN else w[edge]
    value = row_offset = cut_offset = 0
    total_magnitude = 0.0
    for row in range(len(duals)):
        negative_begin = row_offset + HEADER_SIZE + rows[row_offset]
        end = negative_begin + rows[row_offset + 1]
        size = cuts[cut_offset + 1]
        # Forbidden pairs count too, as they do in the certificate checker.
        magnitude = float_duals[row] * (size * (2.0 if cuts[cut_offset] == CYCLE else size))
        if float_duals[row] >= 1 and total_magnitude + magnitude < MAX_TOTAL_MAGNITUDE:  # also false for NaN
            total_magnitude += magnitude
            dual = np.int64(float_duals[row])
            duals[row] = dual
            value -= dual * rows[row_offset + 2]
            # Unsigned indices omit numba's check for negative indices.
            for k in range(row_offset + HEADER_SIZE, negative_begin):
                reduced_costs[np.uint32(rows[np.uint64(k)])] -= dual
            for k in range(negative_begin, end):
                reduced_costs[np.uint32(rows[np.uint64(k)])] += dual
        row_offset = end
        cut_offset += HEADER_SIZE + size
    for edge in range(len(w)):
        value += max(w[edge], 0) - max(reduced_costs[edge], 0)
    return value, reduced_costs, duals
