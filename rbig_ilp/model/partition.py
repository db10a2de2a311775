"""Clusterings as label arrays, and the distance d(S, S*) between two of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Int32Array, Int64Array


def _compress_labels(labels: ArrayLike) -> Int64Array:
    """Return equivalent labels in [0, 2n). Most are already in that range, which saves a sort."""
    values = np.asarray(labels)
    if values.dtype.kind in "iu" and values.size and values.min() >= 0 and values.max() < 2 * values.size:
        return values.astype(np.int64, copy=False)
    return np.unique(values, return_inverse=True)[1]


def _number_by_first_member(first_member: Int64Array) -> Int64Array:
    return ((first_member == np.arange(len(first_member))).cumsum() - 1)[first_member]


def canonicalize_labels(labels: ArrayLike) -> Int64Array:
    """Number the clusters 0, 1, ... in the order of their first members."""
    clusters = _compress_labels(labels)
    first_members = np.full(2 * clusters.size, clusters.size)
    np.minimum.at(first_members, clusters.ravel(), np.arange(clusters.size))
    return _number_by_first_member(first_members[clusters.ravel()]).reshape(clusters.shape)


def find_connected_components(n: int, u: Int64Array | Int32Array, v: Int64Array | Int32Array) -> Int64Array:
    """Number the connected components 0, 1, ... in the order of their first members.

    It hooks roots and jumps pointers with NumPy alone, because the certificate checker must not depend on numba.
    """
    roots = np.arange(n)
    u, v = u.astype(np.int64), v.astype(np.int64)
    while (is_crossing := u != v).any():
        u, v = u[is_crossing], v[is_crossing]
        np.minimum.at(roots, np.maximum(u, v), np.minimum(u, v))
        while ((grandparents := roots[roots]) != roots).any():
            roots = grandparents
        u, v = roots[u], roots[v]
    return _number_by_first_member(roots)


def join_partitions(labels: Int64Array, other_labels: Int64Array) -> Int64Array:
    """Return the finest partition whose blocks are unions of clusters in both clusterings, whose labels are below n.

    Both cut all edges between blocks, so their difference in cost is a sum over the blocks.
    """
    return find_connected_components(2 * len(labels), labels, other_labels + len(labels))[labels]


@dataclass(frozen=True)
class PairConfusion:
    """The confusion matrix of the unordered pairs of `n` nodes, for a clustering against the ground truth.

    Attributes
    ----------
    true_positives
        The pairs that are together in both.
    missed, false
        The false negatives and the false positives, under their names in the JSON output.
    """

    n: int
    true_positives: int
    missed: int
    false: int

    @property
    def wrong_pairs(self) -> int:
        return self.missed + self.false

    @property
    def frobenius(self) -> int:
        """d(S, S*), the squared Frobenius distance between the two co-membership matrices."""
        return 2 * self.wrong_pairs

    @property
    def error(self) -> float:
        """The fraction of all pairs that are wrong."""
        return self.frobenius / (self.n * (self.n - 1)) if self.n > 1 else 0.0

    @property
    def precision(self) -> float:
        """1 if no pair is together in the clustering."""
        return self.true_positives / (self.true_positives + self.false) if self.false else 1.0

    @property
    def recall(self) -> float:
        """1 if no pair is together in the ground truth."""
        return self.true_positives / (self.true_positives + self.missed) if self.missed else 1.0

    @property
    def f1(self) -> float:
        return 2 * self.true_positives / (2 * self.true_positives + self.wrong_pairs) if self.wrong_pairs else 1.0

    @property
    def adjusted_rand(self) -> float:
        """Hubert and Arabie's (1985) index: 1 for equal clusterings, and 0 on average for unrelated ones."""
        if not self.wrong_pairs:
            return 1.0
        pair_count = self.n * (self.n - 1) // 2
        predicted_count = self.true_positives + self.false
        true_count = self.true_positives + self.missed
        numerator = 2 * (self.true_positives * pair_count - predicted_count * true_count)
        return numerator / ((predicted_count + true_count) * pair_count - 2 * predicted_count * true_count)


def _count_pairs(sizes: Int64Array) -> int:
    return int(sizes @ (sizes - 1)) // 2


def compare_partitions(labels: ArrayLike, truth: ArrayLike) -> PairConfusion:
    """Compare two clusterings of the same nodes through their contingency table, in O(n log n)."""
    predicted, true = _compress_labels(labels), _compress_labels(truth)
    n = len(predicted)
    if len(true) != n:
        raise ValueError(f"the clusterings have {n} and {len(true)} nodes")
    true_positives = _count_pairs(np.unique(predicted * 2 * n + true, return_counts=True)[1])
    false_negatives = _count_pairs(np.bincount(true)) - true_positives
    false_positives = _count_pairs(np.bincount(predicted)) - true_positives
    return PairConfusion(n, true_positives, false_negatives, false_positives)


def compare_to_truth(labels: Int64Array, truth: Int64Array) -> PairConfusion:
    """Like `compare_partitions`, but `truth` may end with further nodes, which count as singletons of `labels`."""
    singleton_labels = labels.max(initial=0) + 1 + np.arange(len(truth) - len(labels))
    return compare_partitions(np.append(labels, singleton_labels), truth)
