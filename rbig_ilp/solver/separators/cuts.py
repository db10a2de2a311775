"""Cuts in two packed formats: by nodes, for certificates and contraction, and by edges, for the dual solvers.

A *cut* is the record [kind, size, split, nodes...] of `size` distinct nodes. With x = 1 for a joined pair:

- CYCLE: the sum of x along the path, minus x(first, last), is at most size - 2.
- TWO_PARTITION: with S the first `split` nodes and T the rest, x(S, T) - x(S) - x(T) <= min(|S|, |T|).
- ODD_WHEEL: the spokes from the first node, minus the rim, sum to at most (size - 2) / 2.

A *row* is the same inequality on one graph: [positive_count, negative_count, rhs, edges...], with the edges of
coefficient 1 before those of coefficient -1. Forbidden edges are fixed to 0 and omitted.

Invariant: every record is valid for all partitions. Each operation is linear in the length of the records, apart from
one binary search per edge lookup.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.graph.graph import FORBIDDEN, Graph
from rbig_ilp.runtime.jit import as_int64, compile_kernel

CYCLE, TWO_PARTITION, ODD_WHEEL = range(3)
HEADER_SIZE = 3
NO_CUTS = np.empty(0, np.int32)
EDGE_HASH_MULTIPLIER = 6364136223846793005
ROW_HASH_MULTIPLIER = 2862933555777941757


class CutPool(NamedTuple):
    """Cuts with their duals. They refer to nodes only, so they carry over from one graph to the next."""

    packed_cuts: Int32Array = NO_CUTS
    duals: Float64Array = np.empty(0)

    @classmethod
    def concatenate(cls, pools: Sequence["CutPool"]) -> "CutPool":
        return cls(*map(np.concatenate, zip(cls(), *pools, strict=True)))

    def rescale(self, exponent: int) -> "CutPool":
        """Multiply the duals by 2^exponent."""
        return CutPool(self.packed_cuts, np.ldexp(self.duals, exponent))

    def remap_nodes(self, node_map: Int32Array) -> "CutPool":
        """Apply a contraction or renumbering. Cuts with a zero dual or with a node mapped to -1 are dropped."""
        return CutPool(*_remap_cuts(self.packed_cuts, self.duals, node_map))

    def partition_by_owner(self, graph: Graph, edge_owners: Int32Array, part_count: int) -> list["CutPool"]:
        """Assign each cut to the part that owns the edge between its first two nodes."""
        cuts, duals, cut_indptr, dual_indptr = _partition_cuts(
            self.packed_cuts, self.duals, graph.edge_indptr, graph.v, edge_owners, part_count
        )
        return [
            CutPool(cuts[cut_indptr[part] : cut_indptr[part + 1]], duals[dual_indptr[part] : dual_indptr[part + 1]])
            for part in range(part_count)
        ]


class CutMatrix(NamedTuple):
    """Cuts with their sparse rows on one graph."""

    packed_cuts: Int32Array
    packed_rows: Int32Array
    duals: Float64Array
    keys: Int64Array  # a hash of each row

    @classmethod
    def from_pool(cls, graph: Graph, pool: CutPool) -> "CutMatrix":
        empty = cls(NO_CUTS, NO_CUTS, np.empty(0), np.empty(0, np.int64))
        return empty.filter_and_append(graph, np.empty(0, bool), *pool)

    def filter_and_append(
        self, graph: Graph, keep_mask: BoolArray, new_cuts: Int32Array, new_duals: Float64Array
    ) -> "CutMatrix":
        """Keep the rows in `keep_mask`, then append those of `new_cuts` that can be violated.

        If `new_duals` is empty, the new rows start at 0 and duplicates are skipped.
        """
        return CutMatrix(
            *_filter_and_append(*self, keep_mask, new_cuts, new_duals, graph.edge_indptr, graph.v, graph.w)
        )


@compile_kernel
def _find_edge(edge_indptr: Int32Array, v: Int32Array, a: int, b: int) -> int:
    """Return the index of the edge between nodes a and b, or -1."""
    low, high = min(a, b), max(a, b)
    begin, end = as_int64(edge_indptr[low]), as_int64(edge_indptr[low + 1])
    if end - begin == len(edge_indptr) - 2 - low:  # all later nodes are neighbors
        return begin + high - low - 1
    while begin < end:
        middle = (begin + end) >> 1
        if v[middle] < high:
            begin = middle + 1
        else:
            end = middle
    return begin if begin < edge_indptr[low + 1] and v[begin] == high else -1


@compile_kernel
def _expand_cut(cuts: Int32Array, offset: int, pairs: Int32Array) -> tuple[int, int, int]:
    """Write the node pairs of the cut at `offset`, positive ones first; return (positive_count, pair_count, rhs)."""
    kind, size, split = cuts[offset], cuts[offset + 1], cuts[offset + 2]
    begin = offset + HEADER_SIZE
    count = 0
    if kind == TWO_PARTITION:
        for i in range(split):
            for j in range(split, size):
                pairs[2 * count], pairs[2 * count + 1] = cuts[begin + i], cuts[begin + j]
                count += 1
        for i in range(size):
            side_end = split if i < split else size
            for j in range(i + 1, side_end):
                pairs[2 * count], pairs[2 * count + 1] = cuts[begin + i], cuts[begin + j]
                count += 1
        return split * (size - split), count, min(split, size - split)
    cycle_begin = 0
    rhs = size - 2
    if kind == ODD_WHEEL:
        cycle_begin = 1
        rhs //= 2
        for i in range(1, size):
            pairs[2 * count], pairs[2 * count + 1] = cuts[begin], cuts[begin + i]
            count += 1
    for i in range(cycle_begin, size):
        successor = i + 1 if i + 1 < size else cycle_begin
        pairs[2 * count], pairs[2 * count + 1] = cuts[begin + i], cuts[begin + successor]
        count += 1
    return size - 1, count, rhs


@compile_kernel
def _insert_hash_key(table: Int64Array, key: int) -> bool:
    """Insert a nonzero key by linear probing; return False if it was already present."""
    slot = (key >> 20) & (len(table) - 1)
    while table[slot] and table[slot] != key:
        slot = (slot + 1) & (len(table) - 1)
    is_new = table[slot] == 0
    table[slot] = key
    return is_new


@compile_kernel
def _filter_and_append(
    cuts: Int32Array,
    rows: Int32Array,
    duals: Float64Array,
    keys: Int64Array,
    keep_mask: BoolArray,
    new_cuts: Int32Array,
    new_duals: Float64Array,
    edge_indptr: Int32Array,
    v: Int32Array,
    w: Int64Array,
) -> tuple[Int32Array, Int32Array, Float64Array, Int64Array]:
    # Size the output.
    new_count = offset = max_pair_count = 0
    row_capacity = len(rows)
    while offset < len(new_cuts):
        size = as_int64(new_cuts[offset + 1])
        pair_count = size
        if new_cuts[offset] == TWO_PARTITION:
            pair_count = size * (size - 1) // 2
        elif new_cuts[offset] == ODD_WHEEL:
            pair_count = 2 * size
        row_capacity += HEADER_SIZE + pair_count
        max_pair_count = max(max_pair_count, pair_count)
        new_count += 1
        offset += HEADER_SIZE + size
    max_count = len(duals) + new_count
    out_cuts = np.empty(len(cuts) + len(new_cuts), np.int32)
    out_rows = np.empty(row_capacity, np.int32)
    out_duals = np.empty(max_count, np.float64)
    out_keys = np.empty(max_count, np.int64)
    pairs = np.empty(2 * max_pair_count, np.int32)
    table_size = 4
    while table_size < 2 * max_count:
        table_size *= 2
    table = np.zeros(table_size, np.int64)

    # Copy the kept rows. Unsigned indices omit numba's check for negative indices, so the copies vectorize.
    count = cuts_end = rows_end = cut_offset = row_offset = 0
    for row in range(len(duals)):
        cut_length = HEADER_SIZE + cuts[cut_offset + 1]
        row_length = HEADER_SIZE + rows[row_offset] + rows[row_offset + 1]
        if keep_mask[row]:
            for k in range(cut_length):
                out_cuts[np.uint64(cuts_end + k)] = cuts[np.uint64(cut_offset + k)]
            for k in range(row_length):
                out_rows[np.uint64(rows_end + k)] = rows[np.uint64(row_offset + k)]
            out_duals[count] = duals[row]
            out_keys[count] = keys[row]
            count += 1
            cuts_end += cut_length
            rows_end += row_length
        cut_offset += cut_length
        row_offset += row_length
    for row in range(count):  # in a loop of its own, the cache misses overlap
        _insert_hash_key(table, out_keys[row])

    # Append the new rows.
    has_duals = len(new_duals) > 0
    offset = as_int64(0)
    for row in range(new_count):
        positive_pair_count, pair_count, rhs = _expand_cut(new_cuts, offset, pairs)
        cut_length = HEADER_SIZE + new_cuts[offset + 1]
        positive_count = edge_count = 0
        key = rhs
        all_edges_exist = True
        for k in range(pair_count):
            edge = _find_edge(edge_indptr, v, as_int64(pairs[2 * k]), as_int64(pairs[2 * k + 1]))
            all_edges_exist &= edge >= 0
            if edge >= 0 and w[edge] != FORBIDDEN:
                is_positive = k < positive_pair_count
                out_rows[rows_end + HEADER_SIZE + edge_count] = edge
                positive_count += is_positive
                edge_count += 1
                edge_hash = as_int64(2 * edge + 1 + is_positive) * EDGE_HASH_MULTIPLIER
                key += (edge_hash ^ (edge_hash >> 29)) * ROW_HASH_MULTIPLIER
        key |= 1  # 0 marks an empty slot
        # A duplicate that has a dual is kept, because the dual contributes to the bound.
        if all_edges_exist and positive_count > rhs and (_insert_hash_key(table, key) or has_duals):
            out_rows[rows_end] = positive_count
            out_rows[rows_end + 1] = edge_count - positive_count
            out_rows[rows_end + 2] = rhs
            for k in range(cut_length):
                out_cuts[np.uint64(cuts_end + k)] = new_cuts[np.uint64(offset + k)]
            out_duals[count] = new_duals[row] if has_duals else 0.0
            out_keys[count] = key
            count += 1
            cuts_end += cut_length
            rows_end += HEADER_SIZE + edge_count
        offset += cut_length
    return out_cuts[:cuts_end], out_rows[:rows_end], out_duals[:count], out_keys[:count]


@compile_kernel
def _remap_cuts(cuts: Int32Array, duals: Float64Array, node_map: Int32Array) -> tuple[Int32Array, Float64Array]:
    out_cuts = np.empty(len(cuts), np.int32)
    out_duals = np.empty(len(duals), np.float64)
    max_node = offset = 0
    while offset < len(cuts):
        for k in range(cuts[offset + 1]):
            max_node = max(max_node, node_map[cuts[offset + HEADER_SIZE + k]])
        offset += HEADER_SIZE + cuts[offset + 1]
    # A sparse set: an entry counts only if the current cut has the node at that position, so it is never cleared.
    positions = np.zeros(max_node + 1, np.int32)

    offset = end = count = 0
    for row in range(len(duals)):
        kind, old_size, old_split = cuts[offset], cuts[offset + 1], cuts[offset + 2]
        old_begin = offset + HEADER_SIZE
        offset = old_begin + old_size
        is_valid = duals[row] > 0
        if not is_valid:
            continue
        begin = end + HEADER_SIZE
        size = split = 0
        for k in range(old_size):
            node = node_map[cuts[old_begin + k]]
            if node < 0:
                is_valid = False
                break
            position = positions[node]
            if position >= size or out_cuts[begin + position] != node:
                out_cuts[begin + size] = node
                positions[node] = size
                size += 1
                split += k < old_split
            elif kind == ODD_WHEEL:
                is_valid = False
            elif kind == CYCLE:  # remove the closed subwalk
                size = position + 1
            elif position < split and k >= old_split:  # a node in both S and T cancels
                for later in range(position + 1, size):
                    out_cuts[begin + later - 1] = out_cuts[begin + later]
                    positions[out_cuts[begin + later]] = later - 1
                size -= 1
                split -= 1
        if is_valid and size >= 3 and (kind != TWO_PARTITION or 0 < split < size):
            out_cuts[end], out_cuts[end + 1], out_cuts[end + 2] = kind, size, split
            out_duals[count] = duals[row]
            end = begin + size
            count += 1
    return out_cuts[:end], out_duals[:count]


@compile_kernel
def _partition_cuts(
    cuts: Int32Array,
    duals: Float64Array,
    edge_indptr: Int32Array,
    v: Int32Array,
    edge_owners: Int32Array,
    part_count: int,
) -> tuple[Int32Array, Float64Array, Int64Array, Int64Array]:
    """Counting sort by part. Counts are stored at part + 2, so that filling at part + 1 leaves the index pointers."""
    cut_indptr = np.zeros(part_count + 2, np.int64)
    dual_indptr = np.zeros(part_count + 2, np.int64)
    parts = np.empty(len(duals), np.int32)
    offset = 0
    for row in range(len(duals)):
        begin = offset + HEADER_SIZE
        edge = _find_edge(edge_indptr, v, as_int64(cuts[begin]), as_int64(cuts[begin + 1]))
        parts[row] = edge_owners[edge] if edge >= 0 else -1
        if parts[row] >= 0:
            cut_indptr[parts[row] + 2] += HEADER_SIZE + cuts[offset + 1]
            dual_indptr[parts[row] + 2] += 1
        offset = begin + cuts[offset + 1]
    for part in range(part_count):
        cut_indptr[part + 2] += cut_indptr[part + 1]
        dual_indptr[part + 2] += dual_indptr[part + 1]

    out_cuts = np.empty(len(cuts), np.int32)
    out_duals = np.empty(len(duals), np.float64)
    offset = 0
    for row in range(len(duals)):
        cut_length = HEADER_SIZE + cuts[offset + 1]
        if parts[row] >= 0:
            slot = parts[row] + 1
            for k in range(cut_length):
                out_cuts[cut_indptr[slot] + k] = cuts[offset + k]
            out_duals[dual_indptr[slot]] = duals[row]
            cut_indptr[slot] += cut_length
            dual_indptr[slot] += 1
        offset += cut_length
    return out_cuts, out_duals, cut_indptr, dual_indptr
