"""Argument validation shared by the formulas."""

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.model.partition import canonicalize_labels

SYMMETRY_TOLERANCE = 1e-12


def check_range(description: str, value: ArrayLike, minimum: float = 0, maximum: float = 1) -> None:
    """Raise unless every element of `value` is finite and lies in [minimum, maximum]."""
    values = np.asarray(value, np.float64)
    is_valid = (values >= minimum) & (values <= maximum) & np.isfinite(values)
    if not is_valid.all():
        limits = f"of at least {minimum:,}" if maximum == np.inf else f"from {minimum:,} to {maximum:,}"
        raise InputError(f"{description} is {values[~is_valid].flat[0]:g}", f"Choose a number {limits}.")


def check_node_count(method: str, node_count: int, max_nodes: int, hint: str) -> None:
    """Raise if `node_count` exceeds the limit of `method`."""
    if node_count > max_nodes:
        raise InputError(f"{method} supports at most {max_nodes:,} nodes, got {node_count:,}", hint)


def validate_probability_matrix(p: ArrayLike) -> Float64Array:
    """Return a copy of the symmetric matrix of probabilities `p`, with its diagonal set to 0."""
    matrix = np.array(p, np.float64, order="C")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise InputError(f"the probabilities have shape {matrix.shape}", "Pass a square matrix with one row per node.")
    np.fill_diagonal(matrix, 0)
    check_range("an edge probability", matrix)
    if np.abs(matrix - matrix.T).max() > SYMMETRY_TOLERANCE:
        raise InputError("the matrix of probabilities is not symmetric", "Give p[i, j] and p[j, i] the same value.")
    return matrix


def validate_labels(labels: ArrayLike, node_count: int) -> Int64Array:
    """Return the canonical form of `labels`, which must have one element per node."""
    if np.shape(labels) != (node_count,):
        raise InputError(
            f"there are {node_count} nodes and {np.size(labels)} labels", "Pass one cluster label per node."
        )
    return canonicalize_labels(labels)
