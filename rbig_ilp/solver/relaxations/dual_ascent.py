"""Proximal coordinate ascent on the duals y of the rows Ax <= b.

Invariant: y >= 0, and the primal point is x = clip(z) with z = center + step * (w - A'y), one step size per edge. Each
row in turn moves its dual by its violation at that point, and every few sweeps the proximal center moves to x. A sweep
is linear in the number of nonzeros. The duals need not be optimal: `lagrangian.py` derives a valid bound from any.
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.jit import compile_fastmath_kernel
from rbig_ilp.solver.separators.cuts import HEADER_SIZE, CutMatrix

MIN_DIVISOR = 1e-300  # forbidden edges have a step size of 0


@dataclass(frozen=True)
class DualAscentParameters:
    """Parameters of dual ascent.

    Attributes
    ----------
    min_violation
        Initial minimum violation of the cuts to separate.
    dense_proximal_iterations, sparse_proximal_iterations
        Updates of the proximal center per round, on complete and on other graphs, where separation costs more.
    sweeps_per_iteration
        Sweeps over all rows per update of the center.
    target_gap_ratio
        The step scale is adapted towards this ratio of the bound complementarity gap to the row complementarity gap.
    adaptation_exponent
        The step scale is multiplied by (ratio / target_gap_ratio) to this power after each round.
    min_step_factor, max_step_factor
        Range of that factor.
    initial_step_scale
        The factor on step sizes at a subproblem without a warm start.
    min_step_scale, max_step_scale
        Range of the step scale.
    """

    min_violation: float = 0.06
    dense_proximal_iterations: int = 4
    sparse_proximal_iterations: int = 8
    sweeps_per_iteration: int = 2
    target_gap_ratio: float = 0.35
    adaptation_exponent: float = 0.3
    min_step_factor: float = 0.7
    max_step_factor: float = 1.6
    initial_step_scale: float = 3.0
    min_step_scale: float = 0.2
    max_step_scale: float = 1000.0


DEFAULT_PARAMETERS = DualAscentParameters()


class DualAscent:
    """An inexact dual solver. `weight_scale` is a typical absolute weight, `step_scale` the initial step factor."""

    is_exact = False

    def __init__(
        self,
        graph: Graph,
        weight_scale: float,
        step_scale: float,
        parameters: DualAscentParameters = DEFAULT_PARAMETERS,
    ) -> None:
        self.parameters = parameters
        self.min_violation = parameters.min_violation
        self.step_scale = step_scale
        self.proximal_iterations = (
            parameters.dense_proximal_iterations if graph.is_complete else parameters.sparse_proximal_iterations
        )
        self.step_sizes = np.where(graph.forbidden, 0.0, 1 / (weight_scale + np.abs(graph.float_weights)))

    def update_duals(
        self, matrix: CutMatrix, x: Float64Array, reduced_costs: Int64Array
    ) -> tuple[Float64Array, BoolArray]:
        """Update `matrix.duals` in place; return the new primal point and the mask of the rows to keep."""
        parameters = self.parameters
        x, bound_gap, row_gap = _run_proximal_iterations(
            matrix.packed_rows,
            matrix.duals,
            x,
            reduced_costs,
            self.step_sizes,
            self.step_scale,
            self.proximal_iterations,
            parameters.sweeps_per_iteration,
        )
        factor = ((bound_gap + 1) / (row_gap + 1) / parameters.target_gap_ratio) ** parameters.adaptation_exponent
        factor = min(max(factor, parameters.min_step_factor), parameters.max_step_factor)
        self.step_scale = min(max(self.step_scale * factor, parameters.min_step_scale), parameters.max_step_scale)
        return x, matrix.duals > 0


# For cache locality, `edge_state` interleaves z and the step size of each edge, and `row_state` the dual and the step
# size of each row. Unsigned indices omit numba's check for negative indices.


@compile_fastmath_kernel
def _clip(z: float) -> float:
    return min(max(z, 0.0), 1.0)


@compile_fastmath_kernel
def _sweep_triangles(slots: Int32Array, row_state: Float64Array, edge_state: Float64Array) -> None:
    """Update the rows x_a + x_b - x_c <= 1 without a branch. `slots` has three indices into `edge_state` per row."""
    one = np.uint64(1)
    for row in range(len(row_state) // 2):
        a, b, c = np.uint32(slots[3 * row]), np.uint32(slots[3 * row + 1]), np.uint32(slots[3 * row + 2])
        z_a, z_b, z_c = edge_state[a], edge_state[b], edge_state[c]
        change = max(-row_state[2 * row], (_clip(z_a) + _clip(z_b) - _clip(z_c) - 1.0) * row_state[2 * row + 1])
        row_state[2 * row] += change
        edge_state[a] = z_a - change * edge_state[a + one]
        edge_state[b] = z_b - change * edge_state[b + one]
        edge_state[c] = z_c + change * edge_state[c + one]


@compile_fastmath_kernel
def _sweep_general_rows(
    rows: Int32Array, offsets: Int32Array, row_state: Float64Array, edge_state: Float64Array
) -> None:
    one = np.uint64(1)
    two = np.uint64(2)
    for row in range(len(offsets)):
        offset = np.uint64(np.uint32(offsets[row]))
        begin = offset + np.uint64(HEADER_SIZE)
        negative_begin = begin + np.uint64(rows[offset])
        end = negative_begin + np.uint64(rows[offset + one])
        lhs = 0.0
        rhs = float(rows[offset + two])  # the negative terms are moved to this side
        for k in range(begin, negative_begin):
            lhs += _clip(edge_state[np.uint32(rows[k]) * two])
        for k in range(negative_begin, end):
            rhs += _clip(edge_state[np.uint32(rows[k]) * two])
        change = max(-row_state[2 * row], (lhs - rhs) * row_state[2 * row + 1])
        if change != 0:
            row_state[2 * row] += change
            for k in range(begin, negative_begin):
                slot = np.uint32(rows[k]) * two
                edge_state[slot] -= change * edge_state[slot + one]
            for k in range(negative_begin, end):
                slot = np.uint32(rows[k]) * two
                edge_state[slot] += change * edge_state[slot + one]


@compile_fastmath_kernel
def _run_proximal_iterations(
    rows: Int32Array,
    duals: Float64Array,
    center: Float64Array,
    reduced_costs: Int64Array,
    step_sizes: Float64Array,
    step_scale: float,
    iteration_count: int,
    sweeps_per_iteration: int,
) -> tuple[Float64Array, float, float]:
    """Update `duals`; return the new point and the complementarity gaps of the variable bounds and of the rows.

    The first gap, sum max(r, 0) - r.x, is large when steps are too short. The second, sum y |slack|, is large when
    they are too long.
    """
    m = len(center)
    x = np.empty(m, np.float64)
    edge_state = np.zeros(2 * m + 2, np.float64)  # the dummy edge m stays 0 and stands in for a forbidden edge
    for edge in range(m):
        x[edge] = center[edge]
        z = center[edge] + step_scale * step_sizes[edge] * reduced_costs[edge]
        step = step_scale * step_sizes[edge]
        edge_state[2 * edge], edge_state[2 * edge + 1] = z, step

    # Separate the triangles, which have a faster sweep, from the general rows.
    row_count = len(duals)
    triangle_slots = np.empty(3 * row_count, np.int32)
    general_offsets = np.empty(row_count, np.int32)
    state_indices = np.empty(row_count, np.int32)  # k for triangle k, and ~k for general row k
    triangle_state = np.empty(2 * row_count, np.float64)
    general_state = np.empty(2 * row_count, np.float64)
    offset = triangle_count = general_count = 0
    for row in range(row_count):
        positive_count, negative_count, rhs = rows[offset], rows[offset + 1], rows[offset + 2]
        begin = offset + HEADER_SIZE
        end = begin + positive_count + negative_count
        if positive_count == 2 and negative_count <= 1 and rhs == 1:
            a = 2 * rows[begin]
            b = 2 * rows[begin + 1]
            c = 2 * (rows[begin + 2] if negative_count else m)
            triangle_slots[3 * triangle_count] = a
            triangle_slots[3 * triangle_count + 1] = b
            triangle_slots[3 * triangle_count + 2] = c
            triangle_state[2 * triangle_count] = duals[row]
            triangle_state[2 * triangle_count + 1] = 1 / (edge_state[a + 1] + edge_state[b + 1] + edge_state[c + 1])
            state_indices[row] = triangle_count
            triangle_count += 1
        else:
            step_sum = 0.0
            for k in range(begin, end):
                step_sum += step_sizes[np.uint32(rows[np.uint64(k)])]
            general_offsets[general_count] = offset
            general_state[2 * general_count] = duals[row]
            general_state[2 * general_count + 1] = 1 / (step_scale * step_sum)
            state_indices[row] = ~general_count
            general_count += 1
        offset = end

    for _ in range(iteration_count):
        for _ in range(sweeps_per_iteration):
            _sweep_triangles(triangle_slots, triangle_state[: 2 * triangle_count], edge_state)
            _sweep_general_rows(rows, general_offsets[:general_count], general_state, edge_state)
        for edge in range(m):  # move the center
            value = _clip(edge_state[2 * edge])
            edge_state[2 * edge] += value - x[edge]
            x[edge] = value

    bound_gap = row_gap = 0.0
    for edge in range(m):
        scaled_cost = edge_state[2 * edge] - x[edge]  # step size times reduced cost
        bound_gap += (max(scaled_cost, 0.0) - scaled_cost * x[edge]) / max(edge_state[2 * edge + 1], MIN_DIVISOR)
    offset = 0
    for row in range(row_count):
        index = state_indices[row]
        duals[row] = triangle_state[2 * index] if index >= 0 else general_state[2 * ~index]
        slack = float(rows[offset + 2])
        negative_begin = offset + HEADER_SIZE + rows[offset]
        end = negative_begin + rows[offset + 1]
        for k in range(offset + HEADER_SIZE, end):
            slack += x[np.uint32(rows[np.uint64(k)])] * (-1.0 if k < negative_begin else 1.0)
        row_gap += duals[row] * abs(slack)
        offset = end
    return x, bound_gap, row_gap
