"""Moments and tails of Beta(1, (1 - m) / m), the distribution of a planted edge probability with mean m."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.theory.validation import check_range

MAX_POWER = 1_000_000
MIN_POSITIVE = 1e-300  # keeps quotients and logarithms finite
# The bisection runs on log(-log s), from s = 1/2 to this value, and ends at the resolution of float64.
MAX_LOG_LOG_WIDTH = 50.0
BISECTION_ITERATIONS = 60


class TailStatistics(NamedTuple):
    """Statistics of the event that p lies within a tail width s <= 1/2 of 0 or of 1.

    Attributes
    ----------
    probability
        The probability of the event.
    elasticity
        d log(probability) / d log s.
    mean
        The mean of p, given the event.
    """

    probability: Float64Array
    elasticity: Float64Array
    mean: Float64Array


def compute_beta_moment(mean: float, power: int, *, as_printed: bool = False) -> float:
    """Evaluate equation (15): E p^k = k! m^k / Π_{l<k} (1 + l m).

    Parameters
    ----------
    mean
        The mean m, in [0, 1].
    power
        The order k of the moment.
    as_printed
        Use the paper's form, in which every factor has k instead of l.

    Returns
    -------
    float
        The moment.
    """
    _check_moment_arguments(mean, power)
    if power == 0:
        return 1.0
    indices = np.arange(1, power)
    factors = (indices + 1) * mean / (1 + (power if as_printed else indices) * mean)
    return float(mean * factors.prod())


def compute_asymptotic_moment(mean: float, power: int) -> float:
    """Evaluate Γ(1 + β) (k + (1 + β) / 2)^-β with β = (1 - m) / m, the form of E p^k for large k.

    Parameters
    ----------
    mean
        The mean m, in [0, 1].
    power
        The order k of the moment.

    Returns
    -------
    float
        The approximate moment.
    """
    _check_moment_arguments(mean, power)
    if power == 0:
        return 1.0
    if mean < MIN_POSITIVE:
        return 0.0
    beta = (1 - mean) / mean
    return float(np.exp(math.lgamma(1 + beta) - beta * np.log(power + (1 + beta) / 2)))


def compute_tail_statistics(mean: float, log_width: Float64Array) -> TailStatistics:
    """Compute the statistics of both tails together, for each tail width s = exp(`log_width`).

    The width is a logarithm because a mean near 1 puts most of the mass closer to 1 than float64 resolves.
    """
    if mean in (0, 1):
        return TailStatistics(np.ones_like(log_width), np.zeros_like(log_width), np.full_like(log_width, mean))
    beta = (1 - mean) / mean
    width = np.exp(log_width)
    log_complement = np.log1p(-width)
    upper_tail_probability = np.exp(beta * log_width)
    probability = np.maximum(upper_tail_probability - np.expm1(beta * log_complement), MIN_POSITIVE)
    derivative = beta * (upper_tail_probability + width * np.exp((beta - 1) * log_complement))
    # The integral of 1 - p over both tails.
    complement_integral = (1 - mean) * (upper_tail_probability * width - np.expm1((beta + 1) * log_complement))
    return TailStatistics(probability, derivative / probability, np.clip(1 - complement_integral / probability, 0, 1))


def find_log_width(increasing_function: Callable[[Float64Array], Float64Array], targets: ArrayLike) -> Float64Array:
    """Solve `increasing_function(log s) = target` for each target, by bisection on log(-log s). Return log s."""
    lower = np.full(np.shape(targets), np.log(np.log(2)))
    upper = np.full(np.shape(targets), MAX_LOG_LOG_WIDTH)
    for _ in range(BISECTION_ITERATIONS):
        middle = (lower + upper) / 2
        exceeds_target = increasing_function(-np.exp(middle)) > np.asarray(targets)
        lower = np.where(exceeds_target, middle, lower)
        upper = np.where(exceeds_target, upper, middle)
    return -np.exp(lower)


def _check_moment_arguments(mean: float, power: int) -> None:
    check_range("the mean", mean)
    check_range("the power", power, 0, MAX_POWER)
    if power % 1:
        raise InputError(f"the power is {power}", "Choose an integer.")
