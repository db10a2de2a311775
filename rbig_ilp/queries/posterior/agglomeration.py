"""Greedy agglomerative clustering under a logistic model of whether two clusters match.

Every edge belongs to exactly one *decision*: the merge that joined its endpoints, or the two final clusters that it
lies between. A decision is identified by one of its edges, which carries the statistics of all of them. A merge
takes time linear in the degrees of its two clusters, plus one heap operation.
"""

import heapq
import math

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Float64Matrix, Int32Array, Int32Matrix, Int64Array
from rbig_ilp.runtime.jit import as_int64, compile_fastmath_kernel

# The features of two clusters. Agreement is 1 for an edge within a cluster of the initial solution, and else -1.
FEATURE_NAMES = (
    "intercept",
    "mean_weight",
    "max_weight",
    "log_larger_size",
    "log_smaller_size",
    "log_edge_density",
    "mean_agreement",
)
INTERCEPT, MEAN_WEIGHT, MAX_WEIGHT, LOG_LARGER_SIZE, LOG_SMALLER_SIZE, LOG_EDGE_DENSITY, MEAN_AGREEMENT = range(7)

# The columns of the statistics of the edges between two clusters.
_STATISTIC_COUNT = 5
_EDGE_COUNT, _WEIGHT_SUM, _WEIGHT_MAX, _AGREEMENT_SUM, _EVIDENCE_SUM = range(_STATISTIC_COUNT)

# The highest priority, in log odds, that answers can give a merge. Merges that the weights support more strongly come
# first, so that an answer applies to whole clusters and not to two nodes.
_MAX_EVIDENCE_PRIORITY = 2.0


@compile_fastmath_kernel
def _compute_features(out: Float64Array, statistics: Float64Array, log_size: float, other_log_size: float) -> None:
    out[INTERCEPT] = 1.0
    out[MEAN_WEIGHT] = statistics[_WEIGHT_SUM] / statistics[_EDGE_COUNT]
    out[MAX_WEIGHT] = statistics[_WEIGHT_MAX]
    out[LOG_LARGER_SIZE] = max(log_size, other_log_size)
    out[LOG_SMALLER_SIZE] = min(log_size, other_log_size)
    out[LOG_EDGE_DENSITY] = math.log(statistics[_EDGE_COUNT]) - log_size - other_log_size
    out[MEAN_AGREEMENT] = statistics[_AGREEMENT_SUM] / statistics[_EDGE_COUNT]


@compile_fastmath_kernel
def _compute_merge_priority(log_odds: float, evidence: float) -> float:
    return min(log_odds + evidence, max(log_odds, _MAX_EVIDENCE_PRIORITY))


@compile_fastmath_kernel
def agglomerate(
    n: int,
    u: Int32Array,
    v: Int32Array,
    w: Float64Array,
    agreement: Float64Array,
    evidence: Float64Array,
    theta: Float64Array,
) -> tuple[Int64Array, Int32Array, Int32Matrix, Float64Matrix, Float64Array]:
    """Merge the two clusters of highest priority while their log odds, features · `theta` + evidence, are positive.

    A cluster is identified by a node; a merged cluster keeps the node of the larger part. Returns the decisions that
    are merges, in order; the decision of each edge; and, indexed by decision, its two clusters, features and evidence.
    """
    m = len(u)
    statistics = np.empty((m, _STATISTIC_COUNT))
    features = np.empty((m, len(theta)))
    priorities = np.empty(m)
    # Each cluster has a linked list of half-edges. Half-edge h belongs to edge h // 2 and starts at endpoints[h].
    endpoints = np.empty(2 * m, np.int32)
    next_half_edges = np.empty(2 * m, np.int32)
    list_heads = np.full(n, -1, np.int32)
    decisions = np.arange(m).astype(np.int32)
    is_active = np.ones(m, np.bool_)
    cluster_priorities = np.zeros(n)  # the highest priority of a cluster's edges when it was last examined
    weight_slope = theta[MEAN_WEIGHT] + theta[MAX_WEIGHT]
    for edge in range(m):
        statistics[edge, _EDGE_COUNT] = 1.0
        statistics[edge, _WEIGHT_SUM] = w[edge]
        statistics[edge, _WEIGHT_MAX] = w[edge]
        statistics[edge, _AGREEMENT_SUM] = agreement[edge]
        statistics[edge, _EVIDENCE_SUM] = evidence[edge]
        log_odds = theta[INTERCEPT] + weight_slope * w[edge] + theta[MEAN_AGREEMENT] * agreement[edge]
        priorities[edge] = _compute_merge_priority(log_odds, evidence[edge])
        for half_edge, node in ((2 * edge, u[edge]), (2 * edge + 1, v[edge])):
            endpoints[half_edge] = node
            next_half_edges[half_edge] = list_heads[node]
            list_heads[node] = half_edge
            cluster_priorities[node] = max(cluster_priorities[node], priorities[edge])
    heap = [(-cluster_priorities[node], as_int64(node)) for node in range(n) if cluster_priorities[node] > 0]
    heapq.heapify(heap)
    sizes = np.ones(n)
    log_sizes = np.zeros(n)
    edge_to_neighbor = np.full(n, -1, np.int32)  # workspace of `_merge_edge_lists`
    merges = np.empty(n, np.int64)
    merge_count = 0
    feature_row = np.empty(len(theta))

    while heap:
        heap_key, survivor = heapq.heappop(heap)
        if sizes[survivor] == 0 or cluster_priorities[survivor] != -heap_key:
            continue
        best_half_edge = -1
        cluster_priorities[survivor] = 0.0
        half_edge = list_heads[survivor]
        while half_edge >= 0:
            if is_active[half_edge >> 1] and priorities[half_edge >> 1] > cluster_priorities[survivor]:
                best_half_edge = half_edge
                cluster_priorities[survivor] = priorities[half_edge >> 1]
            half_edge = next_half_edges[half_edge]
        if cluster_priorities[survivor] >= -heap_key:  # else the key was stale, and the cluster is queued again
            merge = best_half_edge >> 1
            absorbed = as_int64(endpoints[best_half_edge ^ 1])
            if sizes[absorbed] > sizes[survivor]:
                survivor, absorbed = absorbed, survivor
            _compute_features(features[merge], statistics[merge], log_sizes[survivor], log_sizes[absorbed])
            endpoints[2 * merge] = survivor
            endpoints[2 * merge + 1] = absorbed
            is_active[merge] = False
            merges[merge_count] = merge
            merge_count += 1
            sizes[survivor] += sizes[absorbed]
            sizes[absorbed] = 0
            log_sizes[survivor] = math.log(sizes[survivor])
            cluster_priorities[survivor] = 0.0
            half_edge = _merge_edge_lists(
                survivor,
                absorbed,
                list_heads,
                next_half_edges,
                endpoints,
                is_active,
                edge_to_neighbor,
                statistics,
                decisions,
            )
            list_heads[survivor] = half_edge
            while half_edge >= 0:
                edge = half_edge >> 1
                neighbor = endpoints[half_edge ^ 1]
                _compute_features(feature_row, statistics[edge], log_sizes[survivor], log_sizes[neighbor])
                log_odds = 0.0
                for k in range(len(feature_row)):
                    log_odds += feature_row[k] * theta[k]
                priorities[edge] = _compute_merge_priority(log_odds, statistics[edge, _EVIDENCE_SUM])
                edge_to_neighbor[neighbor] = -1
                cluster_priorities[survivor] = max(cluster_priorities[survivor], priorities[edge])
                half_edge = next_half_edges[half_edge]
        if cluster_priorities[survivor] > 0:
            heapq.heappush(heap, (-cluster_priorities[survivor], survivor))

    for edge in range(m):
        if is_active[edge]:
            left, right = endpoints[2 * edge], endpoints[2 * edge + 1]
            _compute_features(features[edge], statistics[edge], log_sizes[left], log_sizes[right])
    _compress_paths(decisions)
    return merges[:merge_count], decisions, endpoints.reshape(m, 2), features, statistics[:, _EVIDENCE_SUM].copy()


@compile_fastmath_kernel
def _compress_paths(parents: Int32Array) -> None:
    """Point every element of a union-find forest at its root."""
    for start in range(len(parents)):
        root = parents[start]
        while parents[root] != root:
            root = parents[root]
        element = np.int32(start)
        while element != root:
            parent = parents[element]
            parents[element] = root
            element = parent


@compile_fastmath_kernel
def _merge_edge_lists(
    survivor: int,
    absorbed: int,
    list_heads: Int32Array,
    next_half_edges: Int32Array,
    endpoints: Int32Array,
    is_active: BoolArray,
    edge_to_neighbor: Int32Array,
    statistics: Float64Matrix,
    decisions: Int32Array,
) -> int:
    """Return the head of one list for both clusters, in which parallel edges are combined.

    `edge_to_neighbor` must be -1 everywhere, and the caller resets it.
    """
    head = -1
    for cluster in (survivor, absorbed):
        half_edge = list_heads[cluster]
        while half_edge >= 0:
            successor = next_half_edges[half_edge]
            edge = half_edge >> 1
            if is_active[edge]:
                neighbor = endpoints[half_edge ^ 1]
                parallel_edge = edge_to_neighbor[neighbor]
                if parallel_edge < 0:
                    edge_to_neighbor[neighbor] = edge
                    endpoints[half_edge] = survivor
                    next_half_edges[half_edge] = head
                    head = half_edge
                else:
                    is_active[edge] = False
                    decisions[edge] = parallel_edge
                    max_weight = max(statistics[parallel_edge, _WEIGHT_MAX], statistics[edge, _WEIGHT_MAX])
                    statistics[parallel_edge, _WEIGHT_MAX] = max_weight
                    for column in (_EDGE_COUNT, _WEIGHT_SUM, _AGREEMENT_SUM, _EVIDENCE_SUM):
                        statistics[parallel_edge, column] += statistics[edge, column]
            half_edge = successor
    return head


@compile_fastmath_kernel
def count_affected_pairs(
    merges: Int64Array,
    endpoints: Int32Matrix,
    probabilities: Float64Array,
    node_weights: Float64Array,
    yes_counts: Float64Array,
) -> tuple[Float64Array, Float64Array]:
    """Return the number of pairs that are wrong if a decision is, and each node's probability of being in its cluster.

    If a merge is wrong, its child with fewer `yes_counts`, or else the smaller, detaches from the final cluster.
    The other child is the core. A node counts as `node_weights[node]` nodes.
    """
    n = len(node_weights)
    # The dendrogram has the leaves 0 to n - 1, and the vertex n + i for merge i.
    roots = np.arange(n)
    children = np.empty((len(merges), 2), np.int64)
    sizes = np.zeros(n + len(merges))
    sizes[:n] = node_weights
    yes_totals = np.zeros(n + len(merges))
    yes_totals[:n] = yes_counts
    for step, merge in enumerate(merges):
        core, detachable = roots[endpoints[merge, 0]], roots[endpoints[merge, 1]]
        if yes_totals[detachable] > yes_totals[core]:
            core, detachable = detachable, core
        children[step, 0] = core
        children[step, 1] = detachable
        roots[endpoints[merge, 0]] = n + step
        sizes[n + step] = sizes[core] + sizes[detachable]
        yes_totals[n + step] = yes_totals[core] + yes_totals[detachable]
    affected_pairs = np.empty(len(endpoints))
    for edge in range(len(endpoints)):
        affected_pairs[edge] = sizes[roots[endpoints[edge, 0]]] * sizes[roots[endpoints[edge, 1]]]
    final_sizes = sizes.copy()
    membership_probabilities = np.ones(len(sizes))
    for step in range(len(merges) - 1, -1, -1):
        core, detachable = children[step, 0], children[step, 1]
        merge = merges[step]
        final_sizes[core] = final_sizes[n + step]
        final_sizes[detachable] = final_sizes[n + step]
        membership_probabilities[core] = membership_probabilities[n + step]
        membership_probabilities[detachable] = membership_probabilities[n + step] * probabilities[merge]
        affected_pairs[merge] = sizes[detachable] * (final_sizes[detachable] - sizes[detachable])
    return affected_pairs, membership_probabilities[:n]


@compile_fastmath_kernel
def select_representative_edges(decisions: Int32Array, scores: Float64Array) -> Int64Array:
    """Return the edge of highest positive score of each decision that has one."""
    representatives = np.full(len(decisions), -1)
    for edge in range(len(decisions)):
        best_edge = representatives[decisions[edge]]
        if scores[edge] > (scores[best_edge] if best_edge >= 0 else 0.0):
            representatives[decisions[edge]] = edge
    return representatives[representatives >= 0]
