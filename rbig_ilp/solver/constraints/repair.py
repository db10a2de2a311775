"""Repair of a clustering that violates the one-per-source constraint, by greedy merges.

Invariant: no merge puts two nodes of one source, or a cannot-link pair, into one cluster, and each merge reduces the
cost. Testing a merge scans the edges of the cluster with the smaller volume (nodes plus degrees), so a hub is
not scanned once per neighbour.
"""

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array, Int64Matrix
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import find_connected_components
from rbig_ilp.runtime.jit import compile_kernel

MAX_UNCACHED_VOLUME = 32  # a rejected merge of so small a cluster is faster to test again than to cache


@compile_kernel
def _merge_greedily(
    labels: Int64Array,
    source_ids: Int64Array,
    candidates: Int64Matrix,
    indptr: Int64Array,
    neighbors: Int64Array,
    weights: Float64Array,
    blocking_pairs: Int64Matrix,
) -> int:
    """Merge the clusters of each candidate pair in `labels`, if feasible and improving.

    Writes the same-source pairs that prevented a merge to `blocking_pairs`, and returns their number.
    """
    n = len(labels)
    source_count = source_ids.max() + 1
    list_heads = np.full(n, -1)  # the members of each cluster, as linked lists
    next_members = np.full(n, -1)
    volumes = np.zeros(n, np.int64)
    # A key cluster * source_count + source maps to that node; keys below -1 mark rejected merges.
    table = {-1: -1}  # numba infers the type from this entry
    for node in range(n):
        cluster = labels[node]
        next_members[node] = list_heads[cluster]
        list_heads[cluster] = node
        volumes[cluster] += 1 + indptr[node + 1] - indptr[node]
        if source_ids[node] >= 0:
            table[cluster * source_count + source_ids[node]] = node

    blocking_count = 0
    for index in range(len(candidates)):
        small, large = labels[candidates[index, 0]], labels[candidates[index, 1]]
        if volumes[small] > volumes[large]:
            small, large = large, small
        rejection_key = -2 - (small * n + large)
        if small == large or rejection_key in table:
            continue
        gain = 0.0
        node = list_heads[small]
        while node >= 0:
            source_key = large * source_count + source_ids[node]
            if source_ids[node] >= 0 and source_key in table:
                blocking_pairs[blocking_count, 0], blocking_pairs[blocking_count, 1] = node, table[source_key]
                blocking_count += 1
                gain = 0.0
                break
            for slot in range(indptr[node], indptr[node + 1]):
                if labels[neighbors[slot]] == large:
                    gain += weights[slot]
            node = next_members[node]
        if gain <= 0:
            if volumes[small] > MAX_UNCACHED_VOLUME:
                table[rejection_key] = 0
            continue
        node = list_heads[small]
        while node >= 0:
            next_node = next_members[node]
            labels[node] = large
            next_members[node] = list_heads[large]
            list_heads[large] = node
            if source_ids[node] >= 0:
                table[large * source_count + source_ids[node]] = node
            node = next_node
        volumes[large] += volumes[small]
    return blocking_count


class Repairer:
    """Repairs clusterings of one instance. In its adjacency lists, a cannot-link has the weight minus infinity."""

    def __init__(self, instance: Instance, source_ids: Int64Array) -> None:
        from scipy.sparse import coo_array

        u, v = np.concatenate((np.column_stack((instance.u, instance.v)), instance.cannot_link)).T
        w = np.concatenate((instance.w, np.full(len(instance.cannot_link), -np.inf)))
        coordinates = np.concatenate((u, v)), np.concatenate((v, u))
        matrix = coo_array((np.tile(w, 2), coordinates), (instance.n, instance.n)).tocsr()
        self._adjacency = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data
        positive = np.flatnonzero(instance.w > 0)
        order = positive[np.argsort(-instance.w[positive], kind="stable")]
        self._pairs_by_weight = np.column_stack((instance.u[order], instance.v[order])).astype(np.int64)
        self._must_link_groups = find_connected_components(instance.n, *instance.must_link.T)
        self._source_ids = source_ids

    def repair(self, labels: Int64Array, violating_nodes: BoolArray) -> tuple[Int64Array, Int32Array]:
        """Split the clusters with a violating node into must-link groups, and merge again by decreasing weight.

        Returns the new labels and the same-source pairs that prevented a merge.
        """
        is_split = np.isin(labels, labels[violating_nodes])
        split_labels = np.where(is_split, self._must_link_groups - len(labels), labels)
        new_labels = np.unique(split_labels, return_inverse=True)[1].astype(np.int64)
        candidates = self._pairs_by_weight[is_split[self._pairs_by_weight].any(axis=1)]
        blocking_pairs = np.empty_like(candidates)
        count = _merge_greedily(new_labels, self._source_ids, candidates, *self._adjacency, blocking_pairs)
        return new_labels, blocking_pairs[:count].astype(np.int32)
