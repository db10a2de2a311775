"""Rebuilding inequalities from their kind and nodes, and evaluating the Lagrangian bound of their multipliers.

Invariant: every inequality built here holds for all clusterings, so non-negative multipliers give a valid bound. The
work is O(t log t) for t nonzero coefficients. docs/certificates.md states the inequalities and the bound.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import Int32Array, Int64Array
from rbig_ilp.certificate.checker.array_operations import (
    BATCH_SIZE,
    contains_keys,
    group_by_key,
    look_up_values,
    sum_by_key,
    sum_integers_exactly,
)
from rbig_ilp.certificate.checker.graph import Graph, check_nodes, compute_pair_keys, sum_positive_weights
from rbig_ilp.certificate.format import require_valid

CYCLE, TWO_PARTITION, ODD_WHEEL = range(3)
_KIND_COUNT = 3

# Limits on untrusted input.
MAX_INEQUALITY_NODES = 2**24
MAX_TWO_PARTITION_NODES = 2**12
MAX_PAIRS = 2**26
# Inequalities on up to this many nodes are cached, and are accepted in a component of any size.
_SMALL_INEQUALITY_NODES = 64
# Coefficients are summed in a dense array if it has at most this many entries per expected term.
_MAX_DENSE_ENTRIES_PER_TERM = 16
# Otherwise, buffered terms are combined once there are this many batches of them.
_BUFFERED_BATCHES = 16


class Inequality(NamedTuple):
    """The sum over t of coefficients[t] * x(nodes[first[t]], nodes[second[t]]) is at most `rhs`."""

    first: Int64Array
    second: Int64Array
    coefficients: Int64Array
    rhs: int


def build_inequality(kind: int, size: int, split: int) -> Inequality:
    """Return the inequality on `size` nodes. `split` is the size of the first side of a two-partition inequality."""
    if kind == CYCLE:
        require_valid(size >= 2, "a cycle has fewer than two nodes")
        first = np.arange(size)
        return Inequality(first, (first + 1) % size, np.where(first < size - 1, 1, -1), size - 2)
    if kind == TWO_PARTITION:
        require_valid(split <= size, "a two-partition inequality has invalid sizes")
        first, second = np.triu_indices(size, 1)
        is_crossing = (first < split) != (second < split)
        return Inequality(first, second, np.where(is_crossing, 1, -1), min(split, size - split))
    require_valid(size >= 2 and size % 2 == 0, "the rim of a wheel is not odd")
    rim = np.arange(1, size)
    first = np.concatenate([np.zeros_like(rim), rim])
    second = np.concatenate([rim, np.roll(rim, 1)])
    return Inequality(first, second, np.where(first == 0, 1, -1), (size - 2) // 2)


_build_cached_inequality = lru_cache(maxsize=2048)(build_inequality)


class _PairAccumulator:
    """Sums values per pair key: in a dense array if that is small relative to the work, else by sorting."""

    def __init__(self, n: int, expected_term_count: int) -> None:
        use_dense = n * n <= min(_MAX_DENSE_ENTRIES_PER_TERM * expected_term_count, MAX_PAIRS)
        self._dense_sums = np.zeros(n * n, np.int64) if use_dense else None
        self._buffer: list[tuple[Int64Array, Int64Array]] = []
        self._free_capacity = _BUFFERED_BATCHES * BATCH_SIZE

    def add_terms(self, keys: Int64Array, values: Int64Array) -> None:
        if self._dense_sums is not None:
            np.add.at(self._dense_sums, keys, values)
            return
        self._buffer.append((keys, values))
        self._free_capacity -= len(keys)
        if self._free_capacity < 0:
            keys, values = self.compute_sums()
            require_valid(len(keys) <= MAX_PAIRS, "the inequalities of one bound contain over 2^26 pairs")
            self._buffer = [(keys, values)]
            self._free_capacity = _BUFFERED_BATCHES * BATCH_SIZE + len(keys)

    def compute_sums(self) -> tuple[Int64Array, Int64Array]:
        """Return ascending keys and their sums."""
        if self._dense_sums is None:
            key_arrays, value_arrays = zip(*self._buffer, strict=True)
            return sum_by_key(np.concatenate(key_arrays), np.concatenate(value_arrays))
        keys = (self._dense_sums != 0).nonzero()[0]
        return keys, self._dense_sums[keys]


@dataclass(frozen=True, eq=False)
class LagrangianBound:
    """Every clustering costs at least `value`, plus |r| for each pair where it disagrees with the reduced cost r.

    Reduced costs have the sign convention of weights: r > 0 favours x = 1.
    """

    value: int
    keys: Int64Array
    reduced_costs: Int64Array

    def get_reduced_costs(self, keys: Int64Array) -> Int64Array:
        return look_up_values(self.keys, self.reduced_costs, keys)


def _parse_headers(
    headers: Int32Array, inequality_count: int, component_node_count: int
) -> tuple[Int64Array, Int64Array, Int64Array]:
    require_valid(len(headers) == 3 * inequality_count, "inequalities and multipliers differ in number")
    kinds, sizes, splits = headers.astype(np.int64).reshape(3, -1)
    require_valid(((kinds >= 0) & (kinds < _KIND_COUNT)).all(), "an inequality is of no known kind")
    splits = splits * (kinds == TWO_PARTITION)
    in_range = (np.minimum(sizes, splits) >= 0) & (np.maximum(sizes, splits) < MAX_INEQUALITY_NODES)
    require_valid(in_range.all(), "an inequality has invalid sizes")
    max_size = min(max(component_node_count, _SMALL_INEQUALITY_NODES), MAX_TWO_PARTITION_NODES)
    require_valid((sizes[kinds == TWO_PARTITION] <= max_size).all(), "a two-partition inequality has invalid sizes")
    return kinds, sizes, splits


def compute_lagrangian_bound(
    graph: Graph, headers: Int32Array, inequality_nodes: Int32Array, multipliers: Int64Array, component_node_count: int
) -> LagrangianBound:
    """Validate the inequalities of a bound record, and return their bound on `graph`.

    With Ax <= b, multipliers y >= 0 and r = w - A'y: cost = sum max(w, 0) - w.x, and w.x <= b.y + r.x.
    Nodes may repeat in an inequality, so its size is limited by `component_node_count`, the number of nodes before
    any contraction.
    """
    kinds, sizes, splits = _parse_headers(headers, len(multipliers), component_node_count)
    require_valid(sizes.sum() == len(inequality_nodes), "the sizes of the inequalities do not match their nodes")
    require_valid((multipliers >= 0).all(), "a multiplier is negative")
    nodes = inequality_nodes.astype(np.int64)
    check_nodes(nodes, graph.n)
    starts = sizes.cumsum() - sizes

    accumulator = _PairAccumulator(graph.n, len(graph.keys) + len(nodes))
    accumulator.add_terms(graph.keys, graph.weights)
    weighted_rhs = 0
    total_magnitude = 0
    for _, indices in group_by_key((splits * MAX_INEQUALITY_NODES + sizes) * _KIND_COUNT + kinds):
        kind, size, split = (int(column[indices[0]]) for column in (kinds, sizes, splits))
        build = _build_cached_inequality if size <= _SMALL_INEQUALITY_NODES else build_inequality
        first, second, coefficients, rhs = build(kind, size, split)
        multiplier_sum = sum_integers_exactly(multipliers[indices])
        weighted_rhs += multiplier_sum * rhs
        total_magnitude += multiplier_sum * (len(coefficients) + rhs)
        require_valid(total_magnitude < 2**62, "the multipliers are too large for 64-bit sums")
        batch_length = 1 + BATCH_SIZE // (1 + len(coefficients))
        for start in range(0, len(indices), batch_length):
            batch = indices[start : start + batch_length]
            batch_nodes = nodes[np.arange(size)[:, None] + starts[batch]]
            term_keys = compute_pair_keys(graph.n, batch_nodes[first], batch_nodes[second])
            accumulator.add_terms(term_keys.ravel(), (-coefficients[:, None] * multipliers[batch]).ravel())

    keys, reduced_costs = accumulator.compute_sums()
    # Two kinds of variable are constant: x = 1 on loops, and x = 0 on forbidden pairs.
    is_loop = keys % (graph.n + 1) == 0
    constant = weighted_rhs + int(reduced_costs[is_loop].sum())
    reduced_costs[is_loop | contains_keys(graph.forbidden, keys)] = 0
    value = sum_positive_weights(graph.weights) - constant - sum_positive_weights(reduced_costs)
    return LagrangianBound(value, keys, reduced_costs)
