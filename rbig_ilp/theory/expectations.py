"""Expectations under the stochastic partitioner: recovery, error, and the gain from one correct answer."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.model.partition import canonicalize_labels, compare_partitions
from rbig_ilp.theory.beta import compute_tail_statistics, find_log_width
from rbig_ilp.theory.distribution import PartitionLaw
from rbig_ilp.theory.marginals import n_step
from rbig_ilp.theory.patterns import iterate_pair_classes
from rbig_ilp.theory.printed_formula import evaluate_printed_formula, rank_by_printed_formula
from rbig_ilp.theory.validation import check_node_count, check_range, validate_labels, validate_probability_matrix

MAX_MATRIX_NODES = 5_000
# The tanh-sinh rule has this many equally spaced abscissae in [-QUADRATURE_RADIUS, QUADRATURE_RADIUS].
QUADRATURE_POINTS = 27
QUADRATURE_RADIUS = 2.6


def planted_means(truth: ArrayLike, inside: float, between: float) -> Float64Array:
    """Build the matrix M of mean edge probabilities of a planted partition.

    Parameters
    ----------
    truth
        The true cluster of each node.
    inside, between
        The mean within and between true clusters.

    Returns
    -------
    ndarray of shape (n, n)
        The symmetric matrix of means, with a zero diagonal.
    """
    check_range("a mean", [inside, between])
    labels = canonicalize_labels(truth)
    hint = "Use the 2-step form (`steps=2`) without a query."
    check_node_count("a matrix of means", len(labels), MAX_MATRIX_NODES, hint)
    return validate_probability_matrix(np.where(labels[:, None] == labels, inside, between))


def recovery(means: ArrayLike, truth: ArrayLike, *, as_printed: bool = False) -> float:
    """Compute the probability that the partitioner returns the true partition.

    Parameters
    ----------
    means
        Symmetric matrix of mean edge probabilities.
    truth
        The true cluster of each node.
    as_printed
        Use formula (10) instead of the exact distribution.

    Returns
    -------
    float
        P(S = S*).
    """
    return evaluate_printed_formula(means, truth) if as_printed else PartitionLaw(means).probability(truth)


def expected_error(means: ArrayLike, truth: ArrayLike, *, steps: int | None = None, as_printed: bool = False) -> float:
    """Compute the expected error of the partitioner: equation (5).

    Parameters
    ----------
    means
        Symmetric matrix of mean edge probabilities.
    truth
        The true cluster of each node.
    steps
        Join only pairs that are at most this many edges apart; None means full closure. Beyond two steps the result
        is an approximation from the upper bounds of `n_step`.
    as_printed
        Weight the partitions by formula (10) instead of the exact distribution.

    Returns
    -------
    float
        E d(S, S*), where d is twice the number of wrong pairs.
    """
    matrix = validate_probability_matrix(means)
    labels = validate_labels(truth, len(matrix))
    if as_printed:
        if steps not in (None, 2):
            raise InputError(f"the printed formula has no form with {steps} steps", "Omit `steps`.")
        return sum(
            value * compare_partitions(partition, labels).frobenius
            for partition, value in rank_by_printed_formula(matrix)
        )
    marginals = PartitionLaw(matrix).marginals() if steps is None else n_step(matrix, steps)
    return float(np.abs(marginals - (labels[:, None] == labels)).sum())


def condition_on_answer(means: ArrayLike, truth: ArrayLike, pair: tuple[int, int]) -> Float64Array:
    """Set the edge probability of a queried pair to its true value, 0 or 1.

    Parameters
    ----------
    means
        Symmetric matrix of mean edge probabilities.
    truth
        The true cluster of each node.
    pair
        The indices of the two queried nodes.

    Returns
    -------
    ndarray of shape (n, n)
        An updated copy of `means`.
    """
    matrix = validate_probability_matrix(means)
    node_count = len(matrix)
    labels = validate_labels(truth, node_count)
    i, j = pair
    if i == j or not (0 <= i < node_count and 0 <= j < node_count):
        raise InputError(f"({i}, {j}) is not a valid pair", f"Choose two different nodes from 0 to {node_count - 1}.")
    matrix[i, j] = matrix[j, i] = labels[i] == labels[j]
    return matrix


def query_gain(
    means: ArrayLike, truth: ArrayLike, pair: tuple[int, int], *, steps: int | None = None, as_printed: bool = False
) -> float:
    """Compute how much a correct answer on one pair reduces the expected error: equations (19) and (20).

    Parameters
    ----------
    means, truth, steps, as_printed
        As for `expected_error`.
    pair
        The indices of the two queried nodes.

    Returns
    -------
    float
        E d before the answer minus E d after it.
    """
    error_after = expected_error(condition_on_answer(means, truth, pair), truth, steps=steps, as_printed=as_printed)
    return expected_error(means, truth, steps=steps, as_printed=as_printed) - error_after


def after_query(
    measure: Callable[[Float64Array, Int64Array], float],
    truth: ArrayLike,
    inside: float,
    between: float,
    rule: Literal["random", "uncertainty"] = "random",
) -> float:
    """Compute an expectation in the Beta model after one correct answer on the pair that a rule selects.

    Parameters
    ----------
    measure
        A function of `(means, truth)` that is an expectation under the partitioner, such as `recovery` or
        `expected_error`.
    truth
        The true cluster of each node.
    inside, between
        The mean edge probability within and between true clusters.
    rule
        "random" selects a pair uniformly. "uncertainty" selects the pair whose p is nearest 1/2.

    Returns
    -------
    float
        The expected value of `measure` after the answer.

    Notes
    -----
    Given the distance of the selected p from 1/2, the other edges are still independent and have the means of their
    tails. So uncertainty sampling needs one integral, over the quantiles of that distance.
    """
    labels = canonicalize_labels(truth)
    prior_means = planted_means(truth, inside, between)
    pair_classes = list(iterate_pair_classes(labels))
    if rule not in ("random", "uncertainty"):
        raise InputError(f"there is no formula for the rule {rule!r}", "Choose random or uncertainty.")
    if not pair_classes:
        raise InputError("a single node has no pair to query", "Use at least two nodes.")
    pair_counts = np.array([pair_class.pair_count for pair_class in pair_classes], np.float64)
    is_intra = np.array([pair_class.is_intra for pair_class in pair_classes])

    def compute_mean_over_queries(means: Float64Array, selection_weights: Float64Array) -> float:
        total = sum(
            weight * measure(condition_on_answer(means, labels, pair_class.representative), labels)
            for weight, pair_class in zip(selection_weights, pair_classes, strict=True)
            if weight > 0
        )
        return float(total / selection_weights.sum())

    is_deterministic = np.isin(np.where(is_intra, inside, between), (0, 1)).all()
    if rule == "random" or is_deterministic:
        return compute_mean_over_queries(prior_means, pair_counts)

    def compute_log_probability_all_in_tails(log_width: Float64Array) -> Float64Array:
        intra_log = np.log(compute_tail_statistics(inside, log_width).probability)
        inter_log = np.log(compute_tail_statistics(between, log_width).probability)
        return pair_counts[is_intra].sum() * intra_log + pair_counts[~is_intra].sum() * inter_log

    quantiles, quadrature_weights = _build_tanh_sinh_rule()
    log_widths = find_log_width(compute_log_probability_all_in_tails, np.log(quantiles))
    intra_tails = compute_tail_statistics(inside, log_widths)
    inter_tails = compute_tail_statistics(between, log_widths)
    integrand = [
        compute_mean_over_queries(
            planted_means(labels, intra_tails.mean[index], inter_tails.mean[index]),
            pair_counts * np.where(is_intra, intra_tails.elasticity[index], inter_tails.elasticity[index]),
        )
        for index in range(len(quantiles))
    ]
    return float(quadrature_weights @ integrand)


def _build_tanh_sinh_rule() -> tuple[Float64Array, Float64Array]:
    """Return quadrature points and weights on (0, 1). This rule tolerates the integrand's cusps at both ends."""
    abscissae = np.linspace(-QUADRATURE_RADIUS, QUADRATURE_RADIUS, QUADRATURE_POINTS)
    points = 1 / (1 + np.exp(-np.pi * np.sinh(abscissae)))
    weights = np.cosh(abscissae) * points * (1 - points)
    return points, weights / weights.sum()
