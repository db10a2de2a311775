"""A Markov chain over partitions, with Gibbs moves and split-merge moves by sequential allocation (Dahl 2003).

The chain partitions supernodes: supernode i is a must-link component of `sizes[i]` nodes. Its stationary log
probability is the sum of `size_prior[s]` over the clusters' sizes s, plus the sum of `log_ratios[i, j]` over the pairs
of supernodes in one cluster. A sweep over k supernodes takes O(k²) time.
"""

import math

import numpy as np

from rbig_ilp.arrays import Float64Array, Float64Matrix, Int32Array, Int32Matrix, Int64Array
from rbig_ilp.runtime.jit import compile_fastmath_kernel

_MAX_SPLIT_MERGE_PROPOSALS = 4  # per sweep
_SPLIT_MERGE_WORK_LIMIT = 80_000  # per sweep; a proposal counts as k²
_NEGLIGIBLE_LOG_RATIO = 20  # a Gibbs move skips clusters whose log probability is this far below the highest


@compile_fastmath_kernel
def _move_supernode(
    supernode: int, cluster: int, log_ratios: Float64Matrix, labels: Int32Array, affinities: Float64Matrix
) -> None:
    old_cluster = labels[supernode]
    labels[supernode] = cluster
    if old_cluster != cluster:
        for other in range(len(labels)):
            affinities[old_cluster, other] -= log_ratios[supernode, other]
            affinities[cluster, other] += log_ratios[supernode, other]


@compile_fastmath_kernel
def _find_empty_cluster(cluster_sizes: Int64Array) -> int:
    cluster = 0
    while cluster_sizes[cluster]:
        cluster += 1
    return cluster


@compile_fastmath_kernel
def _propose_split_merge(
    log_ratios: Float64Matrix, sizes: Int64Array, labels: Int32Array, size_prior: Float64Array, rng: np.random.Generator
) -> Int64Array:
    """Draw two supernodes, and propose to split their common cluster or to merge their two clusters.

    Returns an empty array on rejection; else the first supernode, followed by all supernodes on the second one's side.
    """
    first = int(rng.random() * len(labels))
    second = int(rng.random() * len(labels))
    if first == second:
        return np.empty(0, np.int64)
    is_split = labels[first] == labels[second]
    order = np.empty(len(labels), np.int64)  # the two supernodes, then the rest of their clusters, shuffled
    order[0] = first
    order[1] = second
    count = 2
    for supernode in range(len(labels)):
        if supernode != first and supernode != second and labels[supernode] in (labels[first], labels[second]):
            index = 2 + int(rng.random() * (count - 1))
            order[count] = order[index]
            order[index] = supernode
            count += 1
    affinities = np.zeros((2, count))
    side_sizes = np.zeros(2, np.int64)
    proposal = order[:count].copy()
    proposal_length = 1
    log_split_ratio = 0.0  # the log odds of split against merged, minus the log probability of proposing this split
    for index in range(count):
        supernode = order[index]
        side = index
        if index > 1:
            size = sizes[supernode]
            log_odds = affinities[1, index] + size_prior[side_sizes[1] + size] - size_prior[side_sizes[1]]
            log_odds -= affinities[0, index] + size_prior[side_sizes[0] + size] - size_prior[side_sizes[0]]
            if is_split:
                joins_second = rng.random() < (1 + math.tanh(log_odds / 2)) / 2
            else:
                joins_second = labels[supernode] == labels[second]
            side = 1 if joins_second else 0
            log_split_ratio += max(-log_odds if joins_second else log_odds, 0) + math.log1p(math.exp(-abs(log_odds)))
        log_split_ratio -= affinities[1 - side, index]
        side_sizes[side] += sizes[supernode]
        if side:
            proposal[proposal_length] = supernode
            proposal_length += 1
        for later in range(index + 1, count):
            affinities[side, later] += log_ratios[supernode, order[later]]
    log_split_ratio += size_prior[side_sizes[0]] + size_prior[side_sizes[1]] - size_prior[side_sizes[0] + side_sizes[1]]
    if math.log(1 - rng.random()) < (log_split_ratio if is_split else -log_split_ratio):
        return proposal[:proposal_length]
    return np.empty(0, np.int64)


@compile_fastmath_kernel
def run_chain(
    log_ratios: Float64Matrix,
    sizes: Int64Array,
    labels: Int32Array,
    size_prior: Float64Array,
    sweep_count: int,
    rng: np.random.Generator,
) -> Int32Matrix:
    """Advance `labels`, whose values are below k, in place. Return one row with a copy of them per sweep."""
    k = len(labels)
    samples = np.empty((sweep_count, k), np.int32)
    affinities = np.zeros((k, k))  # [cluster, supernode]: the sum of `log_ratios` to the cluster's members
    cluster_sizes = np.zeros(k, np.int64)
    scores = np.empty(k)  # per cluster: first log probabilities, then their cumulative exponentials
    for supernode in range(k):
        cluster_sizes[labels[supernode]] += sizes[supernode]
        for other in range(k):
            affinities[labels[supernode], other] += log_ratios[supernode, other]
    for sweep in range(sweep_count):
        proposal_count = int(min(_MAX_SPLIT_MERGE_PROPOSALS, _SPLIT_MERGE_WORK_LIMIT / k**2) + rng.random())
        for _ in range(proposal_count):
            proposal = _propose_split_merge(log_ratios, sizes, labels, size_prior, rng)
            if len(proposal):
                is_merge = labels[proposal[0]] != labels[proposal[1]]
                destination = labels[proposal[0]] if is_merge else _find_empty_cluster(cluster_sizes)
                for supernode in proposal[1:]:
                    cluster_sizes[labels[supernode]] -= sizes[supernode]
                    cluster_sizes[destination] += sizes[supernode]
                    _move_supernode(supernode, destination, log_ratios, labels, affinities)
        for supernode in range(k):
            size = sizes[supernode]
            cluster_sizes[labels[supernode]] -= size
            empty_cluster = _find_empty_cluster(cluster_sizes)
            max_score = size_prior[size]
            scores[empty_cluster] = max_score
            for cluster in range(k):
                if cluster_sizes[cluster]:
                    prior_change = size_prior[cluster_sizes[cluster] + size] - size_prior[cluster_sizes[cluster]]
                    scores[cluster] = affinities[cluster, supernode] + prior_change
                    max_score = max(max_score, scores[cluster])
            min_score = max_score - _NEGLIGIBLE_LOG_RATIO
            total = 0.0
            for cluster in range(k):
                if (cluster_sizes[cluster] or cluster == empty_cluster) and scores[cluster] > min_score:
                    total += math.exp(scores[cluster] - max_score)
                scores[cluster] = total
            threshold = rng.random() * total
            destination = 0
            while scores[destination] <= threshold and destination < k - 1:
                destination += 1
            cluster_sizes[destination] += size
            _move_supernode(supernode, destination, log_ratios, labels, affinities)
        for supernode in range(k):
            samples[sweep, supernode] = labels[supernode]
    return samples


@compile_fastmath_kernel
def compute_match_frequencies(node_samples: Int32Matrix, u: Int32Array, v: Int32Array) -> Float64Array:
    """Return, per edge, the fraction of the samples (one column each) in which its endpoints share a cluster."""
    frequencies = np.empty(len(u))
    for edge in range(len(u)):
        left, right = node_samples[u[edge]], node_samples[v[edge]]
        count = 0
        for sample in range(len(left)):
            count += left[sample] == right[sample]
        frequencies[edge] = count / len(left)
    return frequencies
