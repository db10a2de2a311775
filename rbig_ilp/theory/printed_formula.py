"""The paper's formula (10) for P(S | S*), which treats the 2-step marginals of all pairs as independent.

The product of the marginals is expanded into monomials, and each is integrated with the Beta moments (13)-(15). The
expansion has (2n - 2)^(n (n - 1) / 2) coefficients, which limits it to four nodes.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations, product

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.theory.beta import compute_beta_moment
from rbig_ilp.theory.validation import check_node_count, validate_labels, validate_probability_matrix

MAX_EXPANSION_NODES = 4


def evaluate_printed_formula(
    means: ArrayLike, labels: ArrayLike, compute_moment: Callable[[float, int], float] = compute_beta_moment
) -> float:
    """Evaluate formula (10) for one partition.

    Parameters
    ----------
    means
        Symmetric matrix of the means of the Beta edge probabilities, for at most four nodes.
    labels
        The partition to evaluate.
    compute_moment
        A function of `(mean, power)` that returns E p^power.

    Returns
    -------
    float
        The value of the formula.
    """
    matrix = validate_probability_matrix(means)
    partition = tuple(validate_labels(labels, len(matrix)).tolist())
    coefficients: Float64Array = expand_printed_formula(partition).astype(np.float64)
    for mean in matrix[np.triu_indices(len(matrix), 1)][::-1]:  # each product integrates out the last axis
        moments = np.array([compute_moment(mean, power) for power in range(coefficients.shape[-1])])
        coefficients = coefficients @ moments
    return float(coefficients)


def rank_by_printed_formula(means: ArrayLike) -> list[tuple[Int64Array, float]]:
    """Evaluate formula (10) for every partition. The values sum to less than 1, so they are not a distribution.

    Parameters
    ----------
    means
        Symmetric matrix of the means of the Beta edge probabilities, for at most four nodes.

    Returns
    -------
    list of (ndarray, float)
        The labels and the value of each partition, largest value first.
    """
    matrix = validate_probability_matrix(means)
    entries = [
        (np.array(labels), max(evaluate_printed_formula(matrix, labels), 0.0))
        for labels in iterate_small_partitions(len(matrix))
    ]
    return sorted(entries, key=lambda entry: -entry[1])


def iterate_small_partitions(node_count: int) -> Iterator[tuple[int, ...]]:
    """Yield the canonical labels of every partition of at most `MAX_EXPANSION_NODES` nodes."""
    _check_expansion_size(node_count)
    for labels in product(*(range(node + 1) for node in range(node_count))):
        if all(label <= max(labels[:node], default=-1) + 1 for node, label in enumerate(labels)):
            yield labels


@cache
def expand_printed_formula(labels: tuple[int, ...]) -> Int64Array:
    """Return the coefficients of Π_together P_ij Π_cut (1 - P_ij): one axis per pair, indexed by the power of its p."""
    node_count = len(labels)
    _check_expansion_size(node_count)
    pairs = list(combinations(range(node_count), 2))
    axes = {frozenset(pair): axis for axis, pair in enumerate(pairs)}
    # Rolling an axis multiplies by its p. Each p occurs in 2n - 3 marginals, so no roll wraps around.
    coefficients = np.zeros((2 * node_count - 2,) * len(pairs), np.int64)
    coefficients.flat[0] = 1
    for i, j in pairs:
        times_no_path = coefficients - np.roll(coefficients, 1, axes[frozenset((i, j))])
        for k in set(range(node_count)) - {i, j}:
            path_axes = (axes[frozenset((i, k))], axes[frozenset((k, j))])
            times_no_path = times_no_path - np.roll(times_no_path, (1, 1), path_axes)
        coefficients = coefficients - times_no_path if labels[i] == labels[j] else times_no_path
    return coefficients


def _check_expansion_size(node_count: int) -> None:
    hint = "Use the exact distribution, or the exchange or pattern approximation."
    check_node_count("the expansion of formula (10)", node_count, MAX_EXPANSION_NODES, hint)
