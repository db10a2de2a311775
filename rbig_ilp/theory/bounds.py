"""Hoeffding bounds in the generalized planted partition model: equation (37) and section 3.2 of the paper.

Weights are independent and lie in [low, high]. Their means are at least the margin μ > 0 within true clusters and at
most -μ between them. Every bound is computed as an exponent, so that it does not underflow.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.generators import BetaModel
from rbig_ilp.theory.beta import compute_tail_statistics, find_log_width
from rbig_ilp.theory.validation import check_range

# These limits keep the exponents finite.
MAX_BOUND_NODES = 10**15
MAX_BOUND_PAIRS = 10**30


@dataclass(frozen=True)
class Bound:
    """An upper bound exp(`exponent`) on a probability.

    Attributes
    ----------
    exponent
        The natural logarithm of the formula, or None if it is inapplicable.
    status
        "valid": proven and below 1. "vacuous": proven, but at least 1. "inapplicable": a precondition fails.
        "unproven": the printed form, whose proof is wrong.
    note
        The explanation of any status but "valid".
    """

    exponent: float | None
    status: Literal["valid", "vacuous", "inapplicable", "unproven"]
    note: str = ""

    @property
    def probability(self) -> float:
        """The proven upper bound on the probability. It is 1 unless the status is "valid"."""
        return self.formula if self.status == "valid" else 1.0

    @property
    def formula(self) -> float:
        """The value of the formula, capped at 1, whether proven or not. It is NaN if inapplicable."""
        return math.nan if self.exponent is None else math.exp(min(self.exponent, 0))


def compute_error_bound(
    n: int, epsilon: float, mean: float, *, low: float = -1, high: float = 1, as_printed: bool = False
) -> Bound:
    """Bound the probability that an optimal clustering has an error rate of at least `epsilon`: equation (37).

    Parameters
    ----------
    n
        The number of nodes.
    epsilon
        The fraction of all pairs that are wrong.
    mean
        The margin μ.
    low, high
        The range of the weights.
    as_printed
        Use the paper's form, which is not proven for symmetric weights.

    Returns
    -------
    Bound
        exp(n ln n - ε n (n - 1) μ² / (high - low)²).
    """
    check_range("the number of nodes", n, 2, MAX_BOUND_NODES)
    check_range("the fraction of wrong pairs ε", epsilon)
    _check_margin(mean, low, high)
    rate = epsilon * n * (n - 1) * (mean / (high - low)) ** 2
    if as_printed:
        note = "As printed, this bound is not proven: it counts each symmetric weight as two independent ones."
        return Bound(n * math.log(n) - 2 * rate, "unproven", note)
    return _create_proven_bound(n * math.log(n) - rate)


def partition_bound(
    wrong_pairs: int, mean: float, *, low: float = -1, high: float = 1, as_printed: bool = False
) -> Bound:
    """Bound the probability that one fixed clustering costs no more than the truth: the lemma behind (37).

    Parameters
    ----------
    wrong_pairs
        The number δ of pairs on which the clustering differs from the truth.
    mean
        The margin μ.
    low, high
        The range of the weights.
    as_printed
        Use the paper's form, which does not hold for symmetric weights.

    Returns
    -------
    Bound
        exp(-2 δ μ² / (high - low)²).
    """
    check_range("the number of wrong pairs", wrong_pairs, 0, MAX_BOUND_PAIRS)
    _check_margin(mean, low, high)
    exponent = -2 * wrong_pairs * (mean / (high - low)) ** 2
    if as_printed:
        return Bound(2 * exponent, "unproven", "As printed, this is not a bound: it counts each weight twice.")
    return _create_proven_bound(exponent)


def compute_gain_bound(
    before: int,
    after: int,
    mean: float,
    gap: float,
    epsilon: float = 0,
    *,
    low: float = -1,
    high: float = 1,
    as_printed: bool = False,
) -> Bound:
    """Bound P(X <= `epsilon`) for the gain X = G(S0; W0) - G(S1; W1): section 3.2 of the paper.

    G is the cost of a clustering minus that of the truth. The clusterings S0 and S1 are fixed before the weights are
    drawn, and the weights W0 and W1 are independent.

    Parameters
    ----------
    before, after
        The numbers of wrong pairs of S0 and of S1.
    mean
        W0 has the means ±`mean`.
    gap
        W1 has the means ±(`mean` + `gap`).
    epsilon
        The threshold on the gain.
    low, high
        The range of the weights.
    as_printed
        Use the paper's form, which the true probability can exceed.

    Returns
    -------
    Bound
        exp(-2 (E X - ε)² / ((before + after) (high - low)²)), which applies if ε < E X.
    """
    check_range("a number of wrong pairs", [float(before), float(after)], 0, MAX_BOUND_PAIRS)
    check_range("the gap g", gap, 0, math.inf)
    check_range("the gain ε", epsilon, -MAX_BOUND_PAIRS, MAX_BOUND_PAIRS)
    _check_margin(mean, low, high)
    _check_margin(mean + gap, low, high)
    width = high - low
    if as_printed:
        if before <= after:
            return Bound(None, "inapplicable", "The printed form needs more wrong pairs before than after.")
        exponent = -2 * ((epsilon - mean * (before - after) - gap * after) / width) ** 2 / (before - after)
        return Bound(exponent, "unproven", "As printed, this is not a bound: the true probability can exceed it.")
    expected_gain = mean * (before - after) - gap * after
    if epsilon >= expected_gain or before + after == 0:
        return Bound(None, "inapplicable", f"The bound needs a wrong pair and ε below E X = {expected_gain:g}.")
    return _create_proven_bound(-2 * ((expected_gain - epsilon) / width) ** 2 / (before + after))


def compute_fraction_bound(n: int, epsilon: float, mean: float, fraction: float, *, as_printed: bool = False) -> Bound:
    """Evaluate bound (37) for weights on [-1, 1] after correct answers on a random fraction of the pairs.

    Parameters
    ----------
    n
        The number of nodes.
    epsilon
        The fraction of all pairs that are wrong.
    mean
        The margin μ before the queries.
    fraction
        The probability γ that a pair is queried.
    as_printed
        Use the paper's form of (37).

    Returns
    -------
    Bound
        Bound (37) at the margin (1 - γ) μ + γ.
    """
    return compute_error_bound(n, epsilon, compute_margin_after_random(mean, fraction), as_printed=as_printed)


def compute_margin_after_random(mean: float, fraction: float) -> float:
    """Compute the margin of weights on [-1, 1] after random queries that set a weight to its true ±1.

    Parameters
    ----------
    mean
        The margin μ before the queries.
    fraction
        The probability γ that a pair is queried.

    Returns
    -------
    float
        (1 - γ) μ + γ.
    """
    check_range("the margin μ", mean, -1, 1)
    check_range("the fraction of pairs queried", fraction)
    return (1 - fraction) * mean + fraction


def compute_margin_after_uncertainty(model: BetaModel, fraction: float, intra_fraction: float) -> float:
    """Compute the margin of the weights w = 2p - 1 after all pairs with |w| <= τ are set to their true ±1.

    Parameters
    ----------
    model
        The distribution of p. Its `signing` must be "linear".
    fraction
        The expected fraction of the pairs that are queried, which determines τ.
    intra_fraction
        The fraction of all pairs that lie within true clusters.

    Returns
    -------
    float
        The smaller of the margins within and between true clusters.
    """
    check_range("the fraction of pairs queried", fraction)
    check_range("the fraction of pairs within clusters", intra_fraction)
    if model.signing != "linear":
        raise InputError("the bound needs weights on [-1, 1]", 'Use a model with `signing="linear"`.')

    def compute_unqueried_fraction(log_width: Float64Array) -> Float64Array:
        intra_probability = compute_tail_statistics(model.inside, log_width).probability
        inter_probability = compute_tail_statistics(model.between, log_width).probability
        return intra_fraction * intra_probability + (1 - intra_fraction) * inter_probability

    log_width = find_log_width(compute_unqueried_fraction, np.array(1 - fraction))
    intra_tails = compute_tail_statistics(model.inside, log_width)
    inter_tails = compute_tail_statistics(model.between, log_width)
    # The mean distance of p from its true value, to which only unqueried pairs contribute.
    intra_error = float(intra_tails.probability * (1 - intra_tails.mean)) if intra_fraction > 0 else 0.0
    inter_error = float(inter_tails.probability * inter_tails.mean) if intra_fraction < 1 else 0.0
    return 1 - 2 * max(intra_error, inter_error)


def _create_proven_bound(exponent: float) -> Bound:
    if exponent < 0:
        return Bound(exponent, "valid")
    return Bound(exponent, "vacuous", "The formula is at least 1 for these parameters.")


def _check_margin(margin: float, low: float, high: float) -> None:
    if not margin > 0:
        raise InputError(
            f"the bound needs a positive margin μ, got {margin:g}",
            "Weights must have means of at least μ > 0 within clusters and at most -μ between them.",
        )
    if not (low <= -margin and margin <= high and math.isfinite(high - low)):
        raise InputError(
            f"weights from {low:g} to {high:g} cannot have the means ±{margin:g}, or their range is not finite",
            "Choose finite `low` and `high` that enclose both means.",
        )
