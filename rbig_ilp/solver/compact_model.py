"""The integer program of Kanani, McCallum and Sitaraman (2009), written out in PuLP as they state it.

Minimise (31), the sum over ordered pairs of (1 - Y_ij) max(w_ij, 0) - Y_ij min(w_ij, 0), which is twice the cost,
subject to Y_ii = 1 (32), Y_ij = Y_ji (33), Y_ij + Y_jk - Y_ik <= 1 (34) and binary Y (35). It has O(n^3) rows.
"""

import math
import shutil
import tempfile
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import highspy
import numpy as np
import pulp

from rbig_ilp.arrays import Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.text import open_output
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.highs import run_highs
from rbig_ilp.runtime.paths import StrPath

MAX_NODES = 150  # 1.7 million rows
SCALE_BITS = 20  # HiGHS's tolerances are absolute, so the largest weight is scaled to about 2^20
BOUND_TOLERANCE = 1e-5  # the error that those tolerances allow in a bound, on that scale
RELATIVE_GAP_TOLERANCE = 1e-9  # for fractional weights


class CompactModelResult(NamedTuple):
    """The best labels, or None if the time ran out before any, whether they are optimal, and a lower bound."""

    labels: Int64Array | None
    is_optimal: bool
    lower_bound: float


class _BuildCancelledError(Exception):
    """The token expired while the model was being built."""


def _check_size(instance: Instance) -> None:
    if instance.n > MAX_NODES:
        cause = (
            f"the compact model of {instance.n:,} nodes has {3 * math.comb(instance.n, 3):,} transitivity rows;"
            f" its limit is {MAX_NODES} nodes"
        )
        raise InputError(cause, "The default engine of solve adds only the rows that it needs.")


def _build_model(instance: Instance, token: CancellationToken) -> tuple[Any, list[list[Any]]]:
    """Return the PuLP problem and the matrix Y. Variables are named by index, because ids may be invalid names."""
    _check_size(instance)
    nodes = range(instance.n)
    problem = pulp.LpProblem("correlation_clustering", pulp.LpMinimize)
    y = [[problem.add_variable(f"Y_{i + 1}_{j + 1}", 0, 1, "Integer") for j in nodes] for i in nodes]

    # PuLP's writers drop the objective's constant, so it is the coefficient of Y_1_1, which (32) fixes to 1.
    terms = [(y[0][0], 2 * math.fsum(instance.w[instance.w > 0]))]
    for i, j, w in zip(instance.u.tolist(), instance.v.tolist(), instance.w.tolist(), strict=True):
        if w:
            terms += [(y[i][j], -w), (y[j][i], -w)]
    problem += pulp.lpSum(variable * weight for variable, weight in terms)

    for i in nodes:
        problem += y[i][i] == 1, f"reflexive_{i + 1}"
    for i, k in combinations(nodes, 2):  # by (33), the rows with i > k are redundant
        if token.poll_should_stop():
            raise _BuildCancelledError
        problem += y[i][k] - y[k][i] == 0, f"symmetric_{i + 1}_{k + 1}"
        for j in nodes:
            if i != j != k:
                problem += y[i][j] + y[j][k] - y[i][k] <= 1, f"transitive_{i + 1}_{j + 1}_{k + 1}"
    for name, pairs, value in (("must", instance.must_link, 1), ("cannot", instance.cannot_link, 0)):
        for i, j in np.unique(pairs, axis=0).tolist():
            problem += y[i][j] == value, f"{name}_link_{i + 1}_{j + 1}"
    return problem, y


def write_model(instance: Instance, path: StrPath, format: str) -> None:
    """Write the integer program, whose optimum is twice the minimum cost.

    Parameters
    ----------
    instance
        An instance of at most MAX_NODES nodes.
    path
        The output file, or "-" for standard output.
    format
        "lp" or "mps".
    """
    problem, _ = _build_model(instance, CancellationToken())
    write = {"lp": problem.writeLP, "mps": problem.writeMPS}[format]
    with tempfile.TemporaryDirectory(prefix="rbig-ilp-") as directory:  # PuLP writes only to a path
        model_path = Path(directory, f"model.{format}")
        try:
            write(str(model_path))
        except pulp.PulpError as error:  # PuLP 4 raises this for a full disk
            raise InputError(str(error), "Check the free space, or set TMPDIR.", Path(directory).parent) from error
        with model_path.open("rb") as source, open_output(path) as stream:
            shutil.copyfileobj(source, stream)


def _solve_scaled_model(instance: Instance, token: CancellationToken) -> CompactModelResult:
    """Run HiGHS once. The result is optimal only up to HiGHS's tolerances."""
    exponent = SCALE_BITS - math.frexp(np.abs(instance.w).max(initial=0))[1]
    # PuLP cannot be interrupted while it passes the model to HiGHS, which takes less time than building it.
    build_token = CancellationToken(token.remaining / 2, token)
    problem, y = _build_model(replace(instance, w=np.ldexp(instance.w, exponent)), build_token)

    class CancellableHiGHS(pulp.HiGHS):
        def callSolver(self, lp: Any, **_: Any) -> None:
            highs = lp.solverModel
            highs.setOptionValue("time_limit", max(token.remaining, 0.0))
            for callback in (highs.cbSimplexInterrupt, highs.cbIpmInterrupt, highs.cbMipInterrupt):
                callback.subscribe(lambda event: event.interrupt(token.poll_should_stop()))
            run_highs(highs)

    problem.solve(CancellableHiGHS(msg=False, gapRel=0, gapAbs=0))
    # PuLP 3 reports a run that hit its time limit as optimal, so the status is read from HiGHS.
    status = problem.solverModel.getModelStatus()
    info = problem.solverModel.getInfo()
    if status == highspy.HighsModelStatus.kInfeasible:
        raise InputError("the must-link and cannot-link pairs contradict each other", "Remove one of them.")
    labels = None
    if info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible:
        labels = canonicalize_labels(
            [next(j for j, variable in enumerate(row) if pulp.value(variable) > 0.5) for row in y]
        )
    bound = info.mip_dual_bound / 2 - BOUND_TOLERANCE if info.valid and math.isfinite(info.mip_dual_bound) else 0.0
    is_optimal = status == highspy.HighsModelStatus.kOptimal
    return CompactModelResult(labels, is_optimal, math.ldexp(max(bound, 0.0), -exponent))


def solve_compact_model(instance: Instance, token: CancellationToken) -> CompactModelResult:
    """Solve the integer program with HiGHS, until optimality or until the token expires."""
    is_integral = bool((instance.w == np.round(instance.w)).all())
    best_labels = None
    best_cost = math.inf
    bound = 0.0
    clipped = instance
    while True:
        try:
            result = _solve_scaled_model(clipped, token)
        except _BuildCancelledError:
            return CompactModelResult(best_labels, False, min(bound, best_cost))
        if result.labels is not None and instance.cost(result.labels) < best_cost:
            best_labels = result.labels
            best_cost = instance.cost(best_labels)
        bound = max(bound, math.ceil(result.lower_bound) if is_integral else result.lower_bound)
        gap_tolerance = 0 if is_integral else RELATIVE_GAP_TOLERANCE * best_cost
        is_optimal = best_labels is not None and best_cost - bound <= gap_tolerance
        if is_optimal or not result.is_optimal or np.abs(clipped.w).max() <= 2 * best_cost:
            return CompactModelResult(best_labels, is_optimal, float(min(bound, best_cost)))
        # Large weights pushed the others below HiGHS's tolerances. No better clustering disagrees with a weight above
        # the incumbent's cost, so clipping them preserves the optimum.
        clipped = replace(instance, w=np.clip(instance.w, -2 * best_cost, 2 * best_cost))
