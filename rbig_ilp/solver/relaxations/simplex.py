"""The LP relaxation in HiGHS, re-solved by the dual simplex method from its last basis as cuts are added and removed.

Invariant: the rows of the HiGHS model are the kept rows of the cut matrix, in order. An edge gets a column when a row
first uses it; any other edge is at the bound that its weight prefers.
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.jit import compile_kernel
from rbig_ilp.solver.separators.cuts import HEADER_SIZE, CutMatrix


@dataclass(frozen=True)
class SimplexParameters:
    """Parameters of the simplex dual solver.

    Attributes
    ----------
    min_violation
        Initial minimum violation of the cuts to separate.
    max_cut_age
        A cut is removed after this many consecutive rounds with slack.
    slack_tolerance
        A cut with less slack counts as tight.
    min_relative_weight_scale
        Weights are divided by at least this fraction of the largest one, which limits the objective coefficients.
    """

    min_violation: float = 1e-4
    max_cut_age: int = 2
    slack_tolerance: float = 1e-6
    min_relative_weight_scale: float = 1e-6


DEFAULT_PARAMETERS = SimplexParameters()


class SimplexSolver:
    """An exact dual solver. `weight_scale` is a typical absolute weight."""

    is_exact = True
    step_scale = 1.0

    def __init__(
        self,
        graph: Graph,
        weight_scale: float,
        token: CancellationToken,
        parameters: SimplexParameters = DEFAULT_PARAMETERS,
    ) -> None:
        from rbig_ilp.runtime.highs import LinearProgram  # HiGHS is slow to import, and most solves do without

        self.parameters = parameters
        self.min_violation = parameters.min_violation
        self.program = LinearProgram(token)
        # Clipping negative weights at the total positive weight changes no optimum and improves the scaling.
        min_weight = -np.maximum(graph.float_weights, 0).sum() - 1
        weights = np.where(graph.forbidden, 0.0, np.maximum(graph.float_weights, min_weight))
        self.weight_scale = max(weight_scale, parameters.min_relative_weight_scale * np.abs(weights).max(initial=0))
        self.weights = weights / self.weight_scale
        self.edge_to_column = np.full(graph.m, -1, np.int32)
        self.column_to_edge = np.empty(0, np.int32)
        self.cut_ages = np.empty(0, np.int64)

    def update_duals(
        self, matrix: CutMatrix, x: Float64Array, reduced_costs: Int64Array
    ) -> tuple[Float64Array, BoolArray]:
        """Update `matrix.duals` in place; return the new primal point and the mask of the rows to keep."""
        rhs = self._add_new_rows(matrix)
        new_x = (self.weights > 0).astype(np.float64)
        if not len(rhs):
            return new_x, np.ones(0, np.bool_)
        solution = self.program.run()
        if solution is None:
            return x, np.ones(len(rhs), np.bool_)
        new_x[self.column_to_edge] = np.clip(solution.col_value, 0, 1)
        matrix.duals[:] = np.maximum(-np.array(solution.row_dual), 0) * self.weight_scale
        has_slack = np.array(solution.row_value) < rhs - self.parameters.slack_tolerance
        return new_x, self._remove_aged_rows(has_slack)

    def _add_new_rows(self, matrix: CutMatrix) -> Float64Array:
        """Add the rows that the model lacks; return the right-hand sides of all rows."""
        indptr, edges, coefficients, rhs = _convert_to_csr(matrix.packed_rows, len(matrix.duals))
        old_count = len(self.cut_ages)
        new_count = len(rhs) - old_count
        begin = indptr[old_count]
        self._add_columns(edges[begin:])
        columns = self.edge_to_column[edges[begin:]]
        lhs = np.full(new_count, -np.inf)
        self.program.model.addRows(
            new_count, lhs, rhs[old_count:], len(columns), indptr[old_count:-1] - begin, columns, coefficients[begin:]
        )
        self.cut_ages = np.append(self.cut_ages, np.zeros(new_count, np.int64))
        return rhs

    def _add_columns(self, edges: Int32Array) -> None:
        new_edges = np.unique(edges[self.edge_to_column[edges] < 0])
        count = len(new_edges)
        self.edge_to_column[new_edges] = len(self.column_to_edge) + np.arange(count)
        self.column_to_edge = np.append(self.column_to_edge, new_edges)
        self.program.model.addVars(count, np.zeros(count), np.ones(count))
        self.program.model.changeColsCost(count, self.edge_to_column[new_edges], -self.weights[new_edges])

    def _remove_aged_rows(self, has_slack: BoolArray) -> BoolArray:
        """Return the mask of the kept rows. Rows with slack are basic, so deleting them preserves the basis."""
        ages = np.where(has_slack, self.cut_ages + 1, 0)
        keep_mask = ages < self.parameters.max_cut_age
        removed_rows = np.flatnonzero(~keep_mask).astype(np.int32)
        self.program.model.deleteRows(len(removed_rows), removed_rows)
        self.cut_ages = ages[keep_mask]
        return keep_mask


@compile_kernel
def _convert_to_csr(rows: Int32Array, row_count: int) -> tuple[Int32Array, Int32Array, Float64Array, Float64Array]:
    nonzero_count = len(rows) - HEADER_SIZE * row_count
    indptr = np.zeros(row_count + 1, np.int32)
    edges = np.empty(nonzero_count, np.int32)
    coefficients = np.empty(nonzero_count, np.float64)
    rhs = np.empty(row_count, np.float64)
    offset = 0
    for row in range(row_count):
        positive_count = rows[offset]
        edge_count = positive_count + rows[offset + 1]
        rhs[row] = rows[offset + 2]
        for k in range(edge_count):
            edges[indptr[row] + k] = rows[offset + HEADER_SIZE + k]
            coefficients[indptr[row] + k] = 1.0 if k < positive_count else -1.0
        indptr[row + 1] = indptr[row] + edge_count
        offset += HEADER_SIZE + edge_count
    return indptr, edges, coefficients, rhs
