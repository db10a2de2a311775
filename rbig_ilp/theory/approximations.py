"""The paper's approximations of formula (10), and their relative errors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.theory.beta import compute_asymptotic_moment, compute_beta_moment
from rbig_ilp.theory.distribution import MAX_DISTRIBUTION_NODES
from rbig_ilp.theory.expectations import MAX_MATRIX_NODES, planted_means, recovery
from rbig_ilp.theory.marginals import two_step
from rbig_ilp.theory.patterns import approximate_by_patterns
from rbig_ilp.theory.printed_formula import MAX_EXPANSION_NODES, evaluate_printed_formula
from rbig_ilp.theory.validation import validate_labels


@dataclass(frozen=True)
class Approximation:
    """The recovery probability according to one method.

    Attributes
    ----------
    name
        The method.
    value
        The recovery probability.
    against_printed, against_exact
        The relative error against formula (10) and against the exact distribution. None if that reference is 0 or
        cannot be computed at this size.
    """

    name: str
    value: float
    against_printed: float | None
    against_exact: float | None


def approximate_by_high_powers(means: ArrayLike, labels: ArrayLike, min_power: int = 3) -> float:
    """Evaluate formula (10) with the high moments replaced by their asymptotic form.

    Parameters
    ----------
    means
        Symmetric matrix of mean edge probabilities, for at most four nodes.
    labels
        The partition to evaluate.
    min_power
        The lowest moment that is replaced.

    Returns
    -------
    float
        The approximate probability of the partition.
    """

    def compute_moment(mean: float, power: int) -> float:
        return compute_asymptotic_moment(mean, power) if power >= min_power else compute_beta_moment(mean, power)

    return evaluate_printed_formula(means, labels, compute_moment)


def approximate_by_exchange(means: ArrayLike, labels: ArrayLike) -> float:
    """Evaluate formula (10) with product and integral exchanged, that is, at p = `means`. O(n³).

    Parameters
    ----------
    means
        Symmetric matrix of mean edge probabilities.
    labels
        The partition to evaluate.

    Returns
    -------
    float
        The approximate probability of the partition.
    """
    marginals = two_step(means)
    labels = validate_labels(labels, len(marginals))
    factors = np.where(labels[:, None] == labels, marginals, 1 - marginals)
    return float(factors[np.triu_indices(len(marginals), 1)].prod())


def compare_approximations(truth: ArrayLike, inside: float, between: float) -> list[Approximation]:
    """Compute the recovery probability by every method that supports this number of nodes.

    Parameters
    ----------
    truth
        The true cluster of each node.
    inside, between
        The mean edge probability within and between true clusters.

    Returns
    -------
    list of Approximation
        One entry per method.
    """
    labels = canonicalize_labels(truth)
    values = {}
    if len(labels) <= MAX_MATRIX_NODES:
        means = planted_means(labels, inside, between)
        if len(labels) <= MAX_DISTRIBUTION_NODES:
            values["exact"] = recovery(means, labels)
        if len(labels) <= MAX_EXPANSION_NODES:
            values["as printed"] = recovery(means, labels, as_printed=True)
            values["high powers"] = approximate_by_high_powers(means, labels)
        values["exchange"] = approximate_by_exchange(means, labels)
    values["patterns"] = approximate_by_patterns(labels, inside, between)
    return [
        Approximation(
            name,
            value,
            against_printed=_compute_relative_error(value, values.get("as printed")),
            against_exact=_compute_relative_error(value, values.get("exact")),
        )
        for name, value in values.items()
    ]


def _compute_relative_error(value: float, reference: float | None) -> float | None:
    return value / reference - 1 if reference else None
