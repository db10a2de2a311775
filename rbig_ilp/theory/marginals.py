"""The probability that the stochastic partitioner connects two nodes by a path of bounded length."""

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.theory.validation import check_range, validate_probability_matrix


def n_step(p: ArrayLike, steps: int) -> Float64Array:
    """Compute the probability that a path of at most `steps` sampled edges connects each pair. O(n³) per step.

    The result is exact for one and two steps. Longer paths share edges, so beyond that it is an upper bound.

    Parameters
    ----------
    p
        Symmetric matrix of edge probabilities.
    steps
        The maximum path length.

    Returns
    -------
    ndarray of shape (n, n)
        A symmetric matrix with a unit diagonal.
    """
    from rbig_ilp.theory.path_kernels import compute_no_path_probabilities  # loads numba

    check_range("the number of steps", steps, 1, np.inf)
    edge_probabilities = validate_probability_matrix(p)
    marginals = edge_probabilities
    for step in range(1, steps):
        is_symmetric = step == 1
        extended = 1 - compute_no_path_probabilities(marginals, edge_probabilities, is_symmetric)
        if not is_symmetric:
            extended = np.minimum(extended, extended.T)  # both entries are upper bounds
        upper_triangle = np.triu(extended, 1)
        previous_marginals = marginals
        marginals = upper_triangle + upper_triangle.T
        if np.array_equal(marginals, previous_marginals):
            break
    np.fill_diagonal(marginals, 1)
    return marginals


def two_step(p: ArrayLike) -> Float64Array:
    """Evaluate equation (8): P_ij = 1 - (1 - p_ij) Π_k (1 - p_ik p_kj).

    Parameters
    ----------
    p
        Symmetric matrix of edge probabilities.

    Returns
    -------
    ndarray of shape (n, n)
        The 2-step marginals, with a unit diagonal.
    """
    return n_step(p, 2)


def two_step_after_query(p: ArrayLike, query_probabilities: ArrayLike, answer_probabilities: ArrayLike) -> Float64Array:
    """Compute the expected 2-step marginals after one query.

    Every marginal is linear in each edge probability, so the change is one directional derivative, which takes O(n³)
    for all pairs together.

    Parameters
    ----------
    p
        Symmetric matrix of edge probabilities.
    query_probabilities
        Symmetric matrix of the probability that each pair is the one queried. It sums to 1 over the pairs i < j.
    answer_probabilities
        Symmetric matrix of the probability that the answer is "same cluster".

    Returns
    -------
    ndarray of shape (n, n)
        The expected marginals, with a unit diagonal.
    """
    p = validate_probability_matrix(p)
    query_probabilities = validate_probability_matrix(query_probabilities)
    answer_probabilities = validate_probability_matrix(answer_probabilities)
    if not p.shape == query_probabilities.shape == answer_probabilities.shape:
        raise InputError("the three matrices differ in shape", "Give each matrix one row per node.")
    if not np.isclose(query_probabilities.sum(), 2):
        raise InputError(
            f"the query probabilities sum to {query_probabilities.sum() / 2:g}", "Make them sum to 1 over all pairs."
        )
    direction = query_probabilities * (answer_probabilities - p)
    no_path = 1 - p
    no_path_derivative = -direction
    for row, row_direction in zip(p, direction, strict=True):
        factor = 1 - np.outer(row, row)
        path_derivative = np.outer(row, row_direction) + np.outer(row_direction, row)
        no_path_derivative = no_path_derivative * factor - no_path * path_derivative
        no_path = no_path * factor
    marginals = 1 - no_path - no_path_derivative
    np.fill_diagonal(marginals, 1)
    return marginals
