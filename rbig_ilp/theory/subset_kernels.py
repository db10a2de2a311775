"""The dynamic programs over node subsets behind `PartitionLaw`. O(3^n) time.

A subset is a bit mask, and every table is indexed by it. `(submask - 1) & mask` steps through the subsets of `mask`.
No recurrence subtracts probabilities, so tiny values keep their relative accuracy.
"""

from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.runtime.jit import compile_kernel


class NoEdgeTables(NamedTuple):
    """Tables that give, in O(1), the probability that no edge between two subsets is sampled.

    Attributes
    ----------
    certain_edge_counts
        Per subset, the number of edges with p = 1.
    log_probabilities
        Per subset, the sum of log(1 - p) over its other edges.
    """

    certain_edge_counts: Float64Array
    log_probabilities: Float64Array


@compile_kernel
def sum_over_subsets(values: Float64Array) -> Float64Array:
    """Return, per subset, the sum of the symmetric matrix `values` over its unordered pairs."""
    sums = np.zeros(1 << len(values))
    sums_to_last_node = np.zeros(1 << len(values))
    for last_node in range(len(values)):
        for node in range(last_node):
            for subset in range(1 << node):
                sums_to_last_node[subset | 1 << node] = sums_to_last_node[subset] + values[last_node, node]
        for subset in range(1 << last_node):
            sums[subset | 1 << last_node] = sums[subset] + sums_to_last_node[subset]
    return sums


@compile_kernel
def _compute_no_edge_probability(tables: NoEdgeTables, subset: int, other: int) -> float:
    """Return the probability that no edge between two disjoint subsets is sampled."""
    counts = tables.certain_edge_counts
    if counts[subset | other] > counts[subset] + counts[other]:
        return 0.0
    logs = tables.log_probabilities
    return np.exp(logs[subset | other] - logs[subset] - logs[other])


@compile_kernel
def compute_connectivity(p: Float64Array, tables: NoEdgeTables) -> Float64Array:
    """Return, per subset, the probability that its sampled edges connect it.

    Removing the last node of a connected subset leaves components that are each adjacent to that node. The recurrence
    sums over the component of the first node; the remainder, with the last node, is connected again.
    """
    connectivity = np.ones(1 << len(p))
    adjacency = np.zeros(1 << len(p))  # the probability of an edge between the subset and the last node
    for last_node in range(len(p)):
        for node in range(last_node):
            for subset in range(1 << node):
                adjacency[subset | 1 << node] = adjacency[subset] + (1 - adjacency[subset]) * p[last_node, node]
        for subset in range(1, 1 << last_node):
            without_first_node = subset & (subset - 1)
            total = 0.0
            remainder = without_first_node
            while True:
                component = subset ^ remainder
                total += (
                    connectivity[component]
                    * adjacency[component]
                    * _compute_no_edge_probability(tables, component, remainder)
                    * connectivity[remainder | 1 << last_node]
                )
                if remainder == 0:
                    break
                remainder = (remainder - 1) & without_first_node
            connectivity[subset | 1 << last_node] = total
    return connectivity


@compile_kernel
def enumerate_clusters_of_last_node(
    subset: int, connectivity: Float64Array, tables: NoEdgeTables
) -> tuple[Int64Array, Float64Array]:
    """Return every cluster that the last node of `subset` can have within it, and the probability of each."""
    last_node_bit = subset
    cluster_count = 1
    while last_node_bit & (last_node_bit - 1):
        last_node_bit &= last_node_bit - 1
        cluster_count *= 2
    without_last_node = subset ^ last_node_bit
    clusters = np.empty(cluster_count, np.int64)
    probabilities = np.empty(cluster_count)
    remainder = without_last_node
    for index in range(cluster_count):
        cluster = subset ^ remainder
        clusters[index] = cluster
        probabilities[index] = connectivity[cluster] * _compute_no_edge_probability(tables, cluster, remainder)
        remainder = (remainder - 1) & without_last_node
    return clusters, probabilities


@compile_kernel
def compute_marginals(node_count: int, connectivity: Float64Array, tables: NoEdgeTables) -> Float64Array:
    """Return, in the strict lower triangle, the probability that each pair is in one cluster."""
    marginals = np.zeros((node_count, node_count))
    all_nodes = len(connectivity) - 1
    for cluster in range(1, 1 << node_count):
        probability = connectivity[cluster] * _compute_no_edge_probability(tables, cluster, all_nodes - cluster)
        for i in range(node_count):
            if cluster >> i & 1:
                for j in range(i):
                    marginals[i, j] += probability * (cluster >> j & 1)
    return marginals


@compile_kernel
def compute_mode_probabilities(connectivity: Float64Array, tables: NoEdgeTables) -> Float64Array:
    """Return, per subset without the last node of the graph, the probability of its most probable partition."""
    mode_probabilities = np.ones(len(connectivity) // 2)
    for subset in range(1, len(mode_probabilities)):
        clusters, probabilities = enumerate_clusters_of_last_node(subset, connectivity, tables)
        mode_probabilities[subset] = (probabilities * mode_probabilities[subset ^ clusters]).max()
    return mode_probabilities


@compile_kernel
def compute_wrong_pair_distribution(
    connectivity: Float64Array, tables: NoEdgeTables, pair_counts: Int64Array, intra_pair_counts: Int64Array
) -> Float64Array:
    """Return the probability of each number of wrong pairs.

    `pair_counts` and `intra_pair_counts` hold, per subset, its number of pairs and of pairs within a true cluster.
    """
    # One row per subset without the last node of the graph, and a final row for the set of all nodes.
    last_row = len(connectivity) // 2
    distributions = np.zeros((last_row + 1, pair_counts[-1] + 1))
    distributions[0, 0] = 1
    for row in range(1, last_row + 1):
        subset = row if row < last_row else len(connectivity) - 1
        clusters, probabilities = enumerate_clusters_of_last_node(subset, connectivity, tables)
        for index in range(len(clusters)):
            cluster = clusters[index]
            remainder = subset ^ cluster
            wrongly_joined = pair_counts[cluster] - intra_pair_counts[cluster]
            wrongly_cut = intra_pair_counts[subset] - intra_pair_counts[cluster] - intra_pair_counts[remainder]
            shift = wrongly_joined + wrongly_cut
            for count in range(pair_counts[remainder] + 1):
                distributions[row, shift + count] += probabilities[index] * distributions[remainder, count]
    return distributions[last_row].copy()
