"""Formulas from the pattern counts of equations (21)-(23).

The pattern of a path i-k-j is how many of its two edges lie within a true cluster. A 2-step marginal depends only on
the pattern counts of its pair, so a formula has one term per two distinct cluster sizes, whatever the number of nodes.
"""

import math
from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.theory.validation import check_range


class PairClass(NamedTuple):
    """An orbit of pairs under the symmetries of the true partition.

    Attributes
    ----------
    pair_count
        The size of the orbit.
    representative
        One pair ij of the orbit.
    is_intra
        Whether the pairs lie within a true cluster.
    pattern_counts
        The numbers of nodes k for which two, one and none of ik and kj lie within a true cluster.
    """

    pair_count: int
    representative: tuple[int, int]
    is_intra: bool
    pattern_counts: tuple[int, int, int]


def iterate_pair_classes(truth: ArrayLike) -> Iterator[PairClass]:
    """Yield one class of intra-cluster pairs per cluster size, and one of inter-cluster pairs per two sizes."""
    labels = canonicalize_labels(truth)
    node_count = len(labels)
    sizes = np.bincount(labels)
    nodes_by_cluster = np.argsort(labels, kind="stable")
    cluster_offsets = np.cumsum(sizes) - sizes
    offsets_by_size = {int(size): cluster_offsets[sizes == size] for size in np.unique(sizes)}
    for size, other_size in combinations_with_replacement(offsets_by_size, 2):
        offsets = offsets_by_size[size]
        other_offsets = offsets_by_size[other_size]
        first_node = int(nodes_by_cluster[offsets[0]])
        if size == other_size and size > 1:
            yield PairClass(
                pair_count=len(offsets) * math.comb(size, 2),
                representative=(first_node, int(nodes_by_cluster[offsets[0] + 1])),
                is_intra=True,
                pattern_counts=(size - 2, 0, node_count - size),
            )
        cluster_pair_count = math.comb(len(offsets), 2) if size == other_size else len(offsets) * len(other_offsets)
        if cluster_pair_count:
            yield PairClass(
                pair_count=cluster_pair_count * size * other_size,
                representative=(first_node, int(nodes_by_cluster[other_offsets[-1]])),
                is_intra=False,
                pattern_counts=(0, size + other_size - 2, node_count - size - other_size),
            )


def count_patterns(truth: ArrayLike) -> tuple[int, int, int]:
    """Count the paths i-k-j by pattern, over all pairs ij and third nodes k.

    Parameters
    ----------
    truth
        The true cluster of each node.

    Returns
    -------
    tuple of int
        N1, N2 and N3: the numbers of paths with two, one and no edges within a true cluster.
    """
    pair_classes = list(iterate_pair_classes(truth))
    n1, n2, n3 = (
        sum(pair_class.pair_count * pair_class.pattern_counts[pattern] for pair_class in pair_classes)
        for pattern in range(3)
    )
    return n1, n2, n3


def approximate_by_patterns(truth: ArrayLike, inside: float, between: float) -> float:
    """Evaluate the exchange approximation of formula (10) at the true partition, from pattern counts.

    Parameters
    ----------
    truth
        The true cluster of each node.
    inside, between
        The mean edge probability within and between true clusters.

    Returns
    -------
    float
        The approximate recovery probability.
    """
    probability = 1.0
    for pair_class, log_no_path in _iterate_log_no_path_probabilities(truth, inside, between):
        correct_probability = -math.expm1(log_no_path) if pair_class.is_intra else math.exp(log_no_path)
        probability *= correct_probability**pair_class.pair_count
    return probability


def compute_two_step_error(truth: ArrayLike, inside: float, between: float) -> float:
    """Compute the exact expected error of the 2-step partitioner, from pattern counts.

    Parameters
    ----------
    truth
        The true cluster of each node.
    inside, between
        The mean edge probability within and between true clusters.

    Returns
    -------
    float
        E d, where d is twice the number of wrong pairs.
    """
    return 2.0 * sum(
        pair_class.pair_count * (math.exp(log_no_path) if pair_class.is_intra else -math.expm1(log_no_path))
        for pair_class, log_no_path in _iterate_log_no_path_probabilities(truth, inside, between)
    )


def _iterate_log_no_path_probabilities(
    truth: ArrayLike, inside: float, between: float
) -> Iterator[tuple[PairClass, float]]:
    """Yield each class with the log probability that no path of at most two edges connects one of its pairs."""
    check_range("a mean", [inside, between])
    for pair_class in iterate_pair_classes(truth):
        path_counts = (1, *pair_class.pattern_counts)
        path_probabilities = (inside if pair_class.is_intra else between, inside**2, inside * between, between**2)
        log_no_path = sum(
            count * math.log1p(-probability) if probability < 1 else -math.inf
            for count, probability in zip(path_counts, path_probabilities, strict=True)
            if count
        )
        yield pair_class, log_no_path
