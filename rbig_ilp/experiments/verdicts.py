"""Evaluating claims from exact values and from estimates, and formatting the evidence."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Float64Array
from rbig_ilp.model.estimate import Estimate

Verdict = Literal["holds", "holds in part", "does not hold", "undecided"]
# In standard errors. The report makes dozens of comparisons, so a threshold of 2 would give false positives.
SIGNIFICANCE_Z = 3
ZERO_TOLERANCE = 1e-7  # smaller differences between curves are quadrature error


def evaluate_conditions(conditions: ArrayLike) -> Verdict:
    """Evaluate the claim that all `conditions` are true. They have no sampling error."""
    if np.all(conditions):
        return "holds"
    return "holds in part" if np.any(conditions) else "does not hold"


def get_significant_sign(estimate: Estimate) -> int:
    """Return 1 or -1 if the mean is significantly above or below zero, else 0."""
    return int(np.sign(estimate.mean)) if abs(estimate.mean) > SIGNIFICANCE_Z * estimate.standard_error else 0


def evaluate_positive(*estimates: Estimate) -> Verdict:
    """Evaluate the claim that all estimated means are positive."""
    signs = {get_significant_sign(estimate) for estimate in estimates}
    if 1 in signs:
        return "holds" if signs == {1} else "holds in part"
    is_exactly_zero = all(estimate.mean == 0 and estimate.standard_error == 0 for estimate in estimates)
    return "does not hold" if -1 in signs or is_exactly_zero else "undecided"


def find_zero_crossing(x: Float64Array, y: Float64Array) -> float | None:
    """Interpolate the `x` of the last change of `y` from negative to positive. None if `y` does not end that way."""
    nonzero_indices = np.flatnonzero(np.abs(y) > ZERO_TOLERANCE)
    negative_indices = nonzero_indices[y[nonzero_indices] < 0]
    if not len(negative_indices) or negative_indices[-1] == nonzero_indices[-1]:
        return None
    last_negative = negative_indices[-1]
    bracket = [last_negative, nonzero_indices[nonzero_indices > last_negative][0]]
    return float(np.interp(0, y[bracket], x[bracket]))


def format_estimate(estimate: Estimate) -> str:
    """Format the mean and its standard error, to the second significant digit of the error."""
    if not estimate.standard_error > 0:
        return f"{estimate.mean:.3g}"
    decimals = max(0, 1 - int(np.floor(np.log10(estimate.standard_error))))
    return f"{estimate.mean:.{decimals}f} ± {estimate.standard_error:.{decimals}f}"


def format_estimates(x_name: str, x: ArrayLike, estimates: Sequence[Estimate]) -> str:
    """Format one estimate per element of `x`."""
    points = zip(np.ravel(x), estimates, strict=True)
    return ", ".join(f"{format_estimate(estimate)} at {x_name} = {value:g}" for value, estimate in points)
