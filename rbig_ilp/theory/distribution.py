"""The exact distribution of the stochastic partitioner with full closure.

A partition occurs if each of its clusters is connected and no edge between clusters is sampled. These events are
independent, and dynamic programming over node subsets gives all their probabilities in O(3^n) time and O(2^n) space.

The kernels are imported inside the methods, so that the closed formulas of this package do not load numba.
"""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.theory.validation import check_node_count, check_range, validate_labels, validate_probability_matrix

MAX_DISTRIBUTION_NODES = 18
MAX_LISTED_PARTITIONS = 1_000_000


class _PartialPartition(NamedTuple):
    """An entry of the best-first search. Subsets are bit masks.

    The heap orders entries by the probability of their best completion. Ties go to the smallest `remaining_nodes`,
    which makes the search depth-first among equally likely partitions.
    """

    negated_best_probability: float
    remaining_nodes: int
    probability: float
    clusters: tuple[int, ...]


class PartitionLaw:
    """The distribution of the connected components when each edge ij is sampled with probability `p[i, j]`.

    Parameters
    ----------
    p
        Symmetric matrix of edge probabilities, for at most 18 nodes. If the probabilities are independent random
        variables themselves, pass their means: the distribution depends on nothing else.
    """

    def __init__(self, p: ArrayLike) -> None:
        from rbig_ilp.theory import subset_kernels

        self.p = validate_probability_matrix(p)
        self.n = len(self.p)
        hint = "Use the 2-step form (`steps=2`), the pattern approximation, or simulation (`samples`)."
        check_node_count("the exact distribution", self.n, MAX_DISTRIBUTION_NODES, hint)
        is_certain = self.p == 1
        self._no_edge_tables = subset_kernels.NoEdgeTables(
            certain_edge_counts=subset_kernels.sum_over_subsets(is_certain.astype(np.float64)),
            log_probabilities=subset_kernels.sum_over_subsets(np.log1p(-np.where(is_certain, 0, self.p))),
        )
        self._connectivity = subset_kernels.compute_connectivity(self.p, self._no_edge_tables)

    def probability(self, labels: ArrayLike) -> float:
        """Compute the probability of one partition.

        Parameters
        ----------
        labels
            The cluster of each node.

        Returns
        -------
        float
            P(S).
        """
        labels = validate_labels(labels, self.n)
        clusters = np.bincount(labels, 1 << np.arange(self.n)).astype(np.int64)
        return float(self._connectivity[clusters].prod() * (1 - self.p[labels[:, None] < labels]).prod())

    def marginals(self) -> Float64Array:
        """Compute the probability that each pair is in one cluster.

        Returns
        -------
        ndarray of shape (n, n)
            A symmetric matrix with a unit diagonal.
        """
        from rbig_ilp.theory import subset_kernels

        lower_triangle = subset_kernels.compute_marginals(self.n, self._connectivity, self._no_edge_tables)
        lower_triangle = np.minimum(lower_triangle, 1)
        return lower_triangle + lower_triangle.T + np.eye(self.n)

    def wrong_pairs(self, truth: ArrayLike) -> Float64Array:
        """Compute the distribution of the number of wrong pairs. The error d is twice that number.

        Parameters
        ----------
        truth
            The true cluster of each node.

        Returns
        -------
        ndarray of shape (n (n - 1) / 2 + 1,)
            Element k is the probability of exactly k wrong pairs.
        """
        from rbig_ilp.theory import subset_kernels

        labels = validate_labels(truth, self.n)
        is_intra = labels[:, None] == labels
        pair_counts = subset_kernels.sum_over_subsets(np.ones_like(self.p)).astype(np.int64)
        intra_pair_counts = subset_kernels.sum_over_subsets(is_intra.astype(np.float64)).astype(np.int64)
        return subset_kernels.compute_wrong_pair_distribution(
            self._connectivity, self._no_edge_tables, pair_counts, intra_pair_counts
        )

    def most_likely(self, count: int = 10) -> list[tuple[Int64Array, float]]:
        """List the most probable partitions, by best-first search with exact completion probabilities.

        Parameters
        ----------
        count
            The maximum number of partitions. Partitions of probability 0 are never listed.

        Returns
        -------
        list of (ndarray, float)
            The labels and the probability of each partition, most probable first.
        """
        from rbig_ilp.theory import subset_kernels

        check_range("the number of partitions", count, 1, MAX_LISTED_PARTITIONS)
        mode_probabilities = subset_kernels.compute_mode_probabilities(self._connectivity, self._no_edge_tables)
        partitions: list[tuple[Int64Array, float]] = []
        heap = [_PartialPartition(-1.0, (1 << self.n) - 1, 1.0, ())]
        while heap and len(partitions) < count:
            _, remaining_nodes, probability, prefix = heapq.heappop(heap)
            if not remaining_nodes:
                membership = np.array(prefix)[:, None] >> np.arange(self.n) & 1
                partitions.append((validate_labels(membership.argmax(axis=0), self.n), probability))
                continue
            clusters, cluster_probabilities = subset_kernels.enumerate_clusters_of_last_node(
                remaining_nodes, self._connectivity, self._no_edge_tables
            )
            prefix_probabilities = probability * cluster_probabilities
            best_probabilities = prefix_probabilities * mode_probabilities[remaining_nodes ^ clusters]
            child_count = min(count - len(partitions), int((best_probabilities > 0).sum()))
            for index in np.argsort(-best_probabilities, kind="stable")[:child_count]:
                cluster = int(clusters[index])
                child = _PartialPartition(
                    -best_probabilities[index],
                    remaining_nodes ^ cluster,
                    float(prefix_probabilities[index]),
                    (*prefix, cluster),
                )
                heapq.heappush(heap, child)
        return partitions
