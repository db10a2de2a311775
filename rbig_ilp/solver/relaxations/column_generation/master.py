"""The restricted master problem: maximize the internal weight of fractional clusters that cover each node at most once.

Invariant: the columns of the HiGHS model are `columns`, in order. The duals are rounded up to integers and need not be
feasible, because pricing derives the bound.
"""

import numpy as np

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.graph.graph import WEIGHT_BITS
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.highs import DUAL_FEASIBILITY_TOLERANCE, LinearProgram
from rbig_ilp.solver.relaxations.column_generation.pool import ColumnSet

RELATIVE_REDUCED_COST_TOLERANCE = 10 * DUAL_FEASIBILITY_TOLERANCE
PRIMAL_TOLERANCE = 1e-6
MAX_DUAL = 2.0**WEIGHT_BITS
PRIMAL_SIMPLEX_STRATEGY = 4  # the value of the HiGHS option; new columns keep the basis primal feasible


class RestrictedMaster:
    """The LP over the columns generated so far, for n nodes. HiGHS sees the weights divided by `weight_scale`."""

    def __init__(self, n: int, weight_scale: float, token: CancellationToken) -> None:
        self.program = LinearProgram(token)
        self.weight_scale = weight_scale
        self.columns = ColumnSet()
        self.primal_values = np.empty(0)
        self.duals = np.zeros(n, np.int64)
        self.objective_value = 0.0
        self.reduced_cost_tolerance = int(RELATIVE_REDUCED_COST_TOLERANCE * weight_scale)
        self.failed = False
        model = self.program.model
        model.addRows(n, np.full(n, -np.inf), np.ones(n), 0, np.zeros(n, np.int32), np.empty(0, np.int32), np.empty(0))
        model.setOptionValue("simplex_strategy", PRIMAL_SIMPLEX_STRATEGY)

    def add_columns(self, columns: ColumnSet) -> bool:
        """Add columns and re-solve; return False and set `failed` if HiGHS failed or the token expired."""
        count = len(columns.values)
        if not count:
            return True
        nonzero_count = len(columns.members)
        costs = -columns.values / self.weight_scale
        bounds = np.zeros(count), np.full(count, np.inf)
        self.program.model.addCols(
            count, costs, *bounds, nonzero_count, columns.indptr[:-1], columns.members, np.ones(nonzero_count)
        )
        self.columns = ColumnSet.concatenate([self.columns, columns])
        self.primal_values = np.append(self.primal_values, np.zeros(count))
        solution = self.program.run()
        if solution is None:
            self.failed = True
            return False
        self.primal_values = np.array(solution.col_value)
        self.duals = np.ceil(np.clip(-np.array(solution.row_dual) * self.weight_scale, 0, MAX_DUAL)).astype(np.int64)
        self.objective_value = float(self.primal_values @ self.columns.values)
        return True

    def get_support(self) -> tuple[ColumnSet, Float64Array]:
        """Return the columns with a positive primal value, and those values."""
        indices = np.flatnonzero(self.primal_values > PRIMAL_TOLERANCE)
        return self.columns.select(indices), self.primal_values[indices]

    def select_best_columns(self, count: int) -> ColumnSet:
        """Return the `count` columns with the largest reduced costs."""
        order: Int64Array = np.argsort(-self.columns.compute_reduced_costs(self.duals), kind="stable")
        return self.columns.select(order[:count])
