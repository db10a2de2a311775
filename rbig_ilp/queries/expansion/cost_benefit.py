"""The cost-benefit table of a simulation."""

import math
from typing import NamedTuple

import numpy as np

from rbig_ilp.queries.simulation_results import Curve, Simulation

BASELINE_STRATEGY = "everything"


class CostBenefit(NamedTuple):
    """The means of one strategy over the repeats. The fields are those of the last `Step`, except as follows.

    `seconds` excludes the initial solve. `share_of_reduction` and `share_of_cost` are the error reduction and the
    amount spent relative to the strategy "everything"; they are nan unless that ran to completion.
    """

    strategy: str
    questions: float
    searches: float
    nodes: float
    weights: float
    seconds: float
    spent: float
    frobenius_before: float
    frobenius: float
    share_of_reduction: float = math.nan
    share_of_cost: float = math.nan


def _collect_totals(curve: Curve) -> list[float]:
    first = curve.steps[0]
    last = curve.steps[-1]
    counts = [last.questions, last.searches, last.nodes, last.weights]
    return [*counts, last.seconds - first.seconds, last.spent, first.frobenius, last.frobenius]


def is_baseline_truncated(simulation: Simulation) -> bool:
    """Return whether the budget stopped a run of the baseline strategy."""
    return any(curve.stop == "budget" for curve in simulation.get_curves(BASELINE_STRATEGY))


def compute_cost_benefit(simulation: Simulation) -> list[CostBenefit]:
    """Compare the cost and the error reduction of each strategy.

    Parameters
    ----------
    simulation
        The result of `simulate`.

    Returns
    -------
    list of CostBenefit
        One row per strategy.
    """
    rows = {}
    for name in simulation.strategies:
        totals = [_collect_totals(curve) for curve in simulation.get_curves(name)]
        rows[name] = CostBenefit(name, *np.mean(totals, axis=0).tolist())
    baseline = rows.get(BASELINE_STRATEGY)
    if baseline is None or simulation.interrupted or is_baseline_truncated(simulation):
        return list(rows.values())
    reduction = baseline.frobenius_before - baseline.frobenius
    return [
        row._replace(
            share_of_reduction=(row.frobenius_before - row.frobenius) / reduction if reduction > 0 else math.nan,
            share_of_cost=row.spent / baseline.spent if baseline.spent else math.nan,
        )
        for row in rows.values()
    ]
