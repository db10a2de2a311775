"""Bell numbers, from Bell's triangle in O(n²) additions of exact integers."""

import math
from fractions import Fraction
from itertools import accumulate

from rbig_ilp.theory.validation import check_node_count, check_range

MAX_BELL_NODES = 1_500


def compute_bell_number(n: int) -> int:
    """Count the partitions of a set.

    Parameters
    ----------
    n
        The number of nodes.

    Returns
    -------
    int
        The Bell number B(n).
    """
    check_range("the number of nodes", n, 0, math.inf)
    return _compute_triangle_row(n)[-1]


def compute_bell_ratio(n: int) -> Fraction:
    """Compute the probability that a uniformly random partition joins a given pair.

    Parameters
    ----------
    n
        The number of nodes, at least 2.

    Returns
    -------
    Fraction
        B(n - 1) / B(n).
    """
    check_range("the number of nodes", n, 2, math.inf)
    row = _compute_triangle_row(n)
    return Fraction(row[0], row[-1])


def _compute_triangle_row(n: int) -> list[int]:
    """Return the row of Bell's triangle that starts with B(n - 1) and ends with B(n)."""
    hint = "The ratio is close to W(n) / n, with Lambert's function W."
    check_node_count("the exact Bell number", n, MAX_BELL_NODES, hint)
    row = [1]
    for _ in range(n - 1):
        row = list(accumulate(row, initial=row[-1]))
    return row
