"""Greedy additive edge contraction (Keuper et al. 2015): contract the heaviest edge while its weight is positive.

Invariant: a hash table holds one edge per pair of adjacent clusters, with their total weight, and a max-heap holds
every such edge of positive weight. Edge e has the half-edges 2e and 2e + 1, and each cluster has a linked list of its
half-edges. A contraction moves the shorter list into the longer one, for O(m log^2 m) expected time in total.
"""

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.graph.components import label_components
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.jit import as_int64, compile_kernel

WORK_PER_CALL = 200_000  # edges
HASH_MULTIPLIER = 2654435761
HASH_SHIFT = 12


def contract_greedily(graph: Graph, token: CancellationToken) -> Int32Array:
    """Return the cluster labels. If the token expires, they reflect the contractions made so far."""
    n, m = graph.n, graph.m
    bucket_heads = np.full(1 << m.bit_length(), -1, np.int32)
    next_in_bucket = np.empty(m, np.int32)
    keys = np.full(m, -1, np.int64)  # a * n + b for the clusters a < b of an edge in the table
    heap = np.empty(m, np.int32)
    heap_positions = np.full(m, -1, np.int32)
    weights = graph.float_weights.copy()
    owners = np.empty(2 * m, np.int32)  # the cluster of each half-edge
    next_half_edges = np.empty(2 * m, np.int32)
    list_heads = np.full(n, -1, np.int32)
    degrees = np.zeros(n, np.int32)
    table_state = bucket_heads, next_in_bucket, keys
    heap_state = heap, heap_positions, weights
    list_state = owners, next_half_edges, list_heads, degrees

    is_contracted = np.zeros(m, np.bool_)
    heap_size = 0
    for begin in range(0, m, WORK_PER_CALL):
        if token.poll_should_stop():
            return np.arange(n, dtype=np.int32)
        heap_size = _insert_edges(graph.u, graph.v, begin, *table_state, *heap_state, *list_state, heap_size)
    while heap_size and not token.poll_should_stop():
        heap_size = _contract_edges(is_contracted, *table_state, *heap_state, *list_state, heap_size)
    return label_components(n, graph.u, graph.v, is_contracted)


@compile_kernel
def _restore_heap(
    heap: Int32Array, heap_positions: Int32Array, weights: Float64Array, heap_size: int, position: int
) -> None:
    """Sift the edge at `position` up or down after its weight has changed."""
    edge = heap[position]
    while position and weights[heap[(position - 1) >> 1]] < weights[edge]:
        parent = (position - 1) >> 1
        heap[position] = heap[parent]
        heap_positions[heap[position]] = position
        position = parent
    while 2 * position + 1 < heap_size:
        child = 2 * position + 1
        child += child + 1 < heap_size and weights[heap[child + 1]] > weights[heap[child]]  # the heavier child
        if weights[heap[child]] <= weights[edge]:
            break
        heap[position] = heap[child]
        heap_positions[heap[position]] = position
        position = child
    heap[position] = edge
    heap_positions[edge] = position


@compile_kernel
def _rehash_edge(bucket_heads: Int32Array, next_in_bucket: Int32Array, keys: Int64Array, edge: int, key: int) -> int:
    """Remove `edge` from the table. Return the edge that has `key`, or insert `edge` under it and return -1."""
    if keys[edge] >= 0:
        old_bucket = (keys[edge] * HASH_MULTIPLIER >> HASH_SHIFT) & (len(bucket_heads) - 1)
        if bucket_heads[old_bucket] == edge:
            bucket_heads[old_bucket] = next_in_bucket[edge]
        else:
            previous = bucket_heads[old_bucket]
            while next_in_bucket[previous] != edge:
                previous = next_in_bucket[previous]
            next_in_bucket[previous] = next_in_bucket[edge]
        keys[edge] = -1
    bucket = (key * HASH_MULTIPLIER >> HASH_SHIFT) & (len(bucket_heads) - 1)
    parallel_edge = bucket_heads[bucket]
    while parallel_edge >= 0 and keys[parallel_edge] != key:
        parallel_edge = next_in_bucket[parallel_edge]
    if parallel_edge < 0:
        keys[edge] = key
        next_in_bucket[edge] = bucket_heads[bucket]
        bucket_heads[bucket] = edge
    return parallel_edge


@compile_kernel
def _insert_edges(
    u: Int32Array,
    v: Int32Array,
    begin: int,
    bucket_heads: Int32Array,
    next_in_bucket: Int32Array,
    keys: Int64Array,
    heap: Int32Array,
    heap_positions: Int32Array,
    weights: Float64Array,
    owners: Int32Array,
    next_half_edges: Int32Array,
    list_heads: Int32Array,
    degrees: Int32Array,
    heap_size: int,
) -> int:
    """Insert WORK_PER_CALL edges from `begin` into the table, the lists and the heap; return the heap size."""
    n = len(list_heads)
    for edge in range(begin, min(begin + WORK_PER_CALL, len(u))):
        _rehash_edge(bucket_heads, next_in_bucket, keys, edge, as_int64(u[edge]) * n + v[edge])
        for half_edge in range(2 * edge, 2 * edge + 2):
            node = v[edge] if half_edge & 1 else u[edge]
            owners[half_edge] = node
            next_half_edges[half_edge] = list_heads[node]
            list_heads[node] = half_edge
            degrees[node] += 1
        if weights[edge] > 0:
            heap[heap_size] = edge
            heap_size += 1
            _restore_heap(heap, heap_positions, weights, heap_size, heap_size - 1)
    return heap_size


@compile_kernel
def _contract_edges(
    is_contracted: BoolArray,
    bucket_heads: Int32Array,
    next_in_bucket: Int32Array,
    keys: Int64Array,
    heap: Int32Array,
    heap_positions: Int32Array,
    weights: Float64Array,
    owners: Int32Array,
    next_half_edges: Int32Array,
    list_heads: Int32Array,
    degrees: Int32Array,
    heap_size: int,
) -> int:
    """Contract edges for about WORK_PER_CALL steps; return the heap size, or 0 if no positive edge remains."""
    n = len(list_heads)
    work = 0
    while heap_size and weights[heap[0]] > 0:
        if work > WORK_PER_CALL:
            return heap_size
        max_edge = heap[0]
        heap_size -= 1
        heap[0] = heap[heap_size]
        _restore_heap(heap, heap_positions, weights, heap_size, as_int64(0))
        is_contracted[max_edge] = True
        kept, absorbed = owners[2 * max_edge], owners[2 * max_edge + 1]
        if degrees[kept] < degrees[absorbed]:
            kept, absorbed = absorbed, kept
        work += degrees[absorbed]
        next_half_edge = list_heads[absorbed]
        while next_half_edge >= 0:
            half_edge = next_half_edge
            next_half_edge = next_half_edges[half_edge]
            edge = as_int64(half_edge >> 1)
            if keys[edge] < 0 or is_contracted[edge]:
                continue
            neighbor = owners[half_edge ^ 1]
            key = as_int64(min(kept, neighbor)) * n + max(kept, neighbor)
            parallel_edge = _rehash_edge(bucket_heads, next_in_bucket, keys, edge, key)
            if parallel_edge < 0:
                owners[half_edge] = kept
                next_half_edges[half_edge] = list_heads[kept]
                list_heads[kept] = half_edge
                degrees[kept] += 1
                continue
            weight = weights[edge]
            weights[edge] = -1.0  # lazy deletion from the heap
            if heap_positions[edge] >= 0:
                _restore_heap(heap, heap_positions, weights, heap_size, as_int64(heap_positions[edge]))
            weights[parallel_edge] += weight
            if heap_positions[parallel_edge] < 0 and weights[parallel_edge] > 0:
                heap[heap_size] = parallel_edge
                heap_positions[parallel_edge] = heap_size
                heap_size += 1
            if heap_positions[parallel_edge] >= 0:
                _restore_heap(heap, heap_positions, weights, heap_size, as_int64(heap_positions[parallel_edge]))
    return 0
