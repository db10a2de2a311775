"""The graph of a proof, and its three operations: forbidding pairs, contracting pairs and splitting into parts.

Invariant: a clustering that remains feasible after forbidding or contracting costs the returned offset plus its cost
in the new graph. Both operations take O(m log m) time for m edges and forbidden pairs.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from rbig_ilp.arrays import Int64Array
from rbig_ilp.certificate.checker.array_operations import (
    concatenate_ranges,
    contains_keys,
    look_up_values,
    sort_unique,
    split_into_batches,
    sum_by_key,
)
from rbig_ilp.certificate.format import require_valid
from rbig_ilp.model.partition import find_connected_components

Cost = int | float  # an exact integer or infinity, never another float

# The limit on the sum of a graph's absolute weights, which leaves headroom for exact sums in int64.
MAX_TOTAL_WEIGHT = 2**57


def compute_pair_keys(n: int, u: Int64Array, v: Int64Array) -> Int64Array:
    """Return min(u, v) * n + max(u, v), which identifies an unordered pair of nodes."""
    return np.minimum(u, v) * n + np.maximum(u, v)


def check_nodes(nodes: Int64Array, n: int) -> None:
    require_valid(not nodes.size or (nodes.min() >= 0 and nodes.max() < n), "a node is out of range")


def parse_pairs(values: np.ndarray, n: int) -> tuple[Int64Array, Int64Array]:
    """Validate an untrusted array of node pairs, and return their first and second endpoints."""
    require_valid(values.size % 2 == 0, "a pair is incomplete")
    nodes = values.astype(np.int64).ravel()
    check_nodes(nodes, n)
    return nodes[::2], nodes[1::2]


def sum_positive_weights(weights: Int64Array) -> int:
    return int(np.maximum(weights, 0).sum())


@dataclass(frozen=True, eq=False)
class Graph:
    """A graph with integer weights and forbidden pairs.

    Attributes
    ----------
    n
        The number of nodes.
    keys, weights
        The edges, as ascending and distinct pair keys. The absolute weights sum to at most `MAX_TOTAL_WEIGHT`.
    forbidden
        The ascending and distinct keys of the pairs that must be in different clusters. None of them is an edge.
    """

    n: int
    keys: Int64Array
    weights: Int64Array
    forbidden: Int64Array

    @cached_property
    def granularity(self) -> int:
        """The greatest common divisor of the weights, which divides every cost."""
        return int(np.gcd.reduce(self.weights)) or 1

    @property
    def pair_count(self) -> int:
        return len(self.keys) + len(self.forbidden)

    def round_up_bound(self, bound: int) -> int:
        """Return the least multiple of `granularity` that is at least `bound`."""
        return bound + (-bound) % self.granularity

    def get_weights(self, keys: Int64Array) -> Int64Array:
        return look_up_values(self.keys, self.weights, keys)

    def forbid_pairs(self, keys: Int64Array) -> tuple["Graph", int]:
        """Return the graph in which these pairs are separated, and the cost that this fixes."""
        if not len(keys):
            return self, 0
        forbidden = sort_unique(np.concatenate([self.forbidden, keys]))
        removed = contains_keys(forbidden, self.keys)
        graph = Graph(self.n, self.keys[~removed], self.weights[~removed], forbidden)
        return graph, sum_positive_weights(self.weights[removed])

    def contract_pairs(self, u: Int64Array, v: Int64Array) -> tuple["Graph", Cost]:
        """Return the graph in which these pairs are contracted, and the cost that this fixes.

        The cost is infinite if a forbidden pair is contracted.
        """
        if not len(u):
            return self, 0
        node_map = find_connected_components(self.n, u, v)
        n = int(node_map.max()) + 1
        edge_u, edge_v = node_map[self.keys // self.n], node_map[self.keys % self.n]
        is_loop = edge_u == edge_v
        keys, weights = sum_by_key(compute_pair_keys(n, edge_u, edge_v)[~is_loop], self.weights[~is_loop])
        forbidden_u, forbidden_v = node_map[self.forbidden // self.n], node_map[self.forbidden % self.n]
        is_violated = forbidden_u == forbidden_v
        forbidden = sort_unique(compute_pair_keys(n, forbidden_u, forbidden_v)[~is_violated])
        retained = ~contains_keys(forbidden, keys) & (weights != 0)
        graph = Graph(n, keys[retained], weights[retained], forbidden)
        if is_violated.any():
            return graph, math.inf
        # The cost of a clustering is the total positive weight minus its within-cluster weight.
        loop_weight = int(self.weights[is_loop].sum())
        return graph, sum_positive_weights(self.weights) - loop_weight - sum_positive_weights(graph.weights)

    def split_into_parts(self, sizes: Int64Array, nodes: Int64Array) -> Iterator["Graph"]:
        """Return the subgraphs induced by consecutive runs of `nodes`. They share no pair, so their costs add up."""
        require_valid(
            (sizes >= 0).all() and sizes.sum() == len(nodes), "the sizes of the parts do not match their nodes"
        )
        check_nodes(nodes, self.n)
        member_keys = np.arange(len(sizes)).repeat(sizes) * self.n + nodes
        require_valid((member_keys[1:] > member_keys[:-1]).all(), "the nodes of a part are not ascending")
        edge_indices, keys, edge_slices = self._assign_pairs_to_parts(self.keys, sizes, member_keys)
        _, forbidden, forbidden_slices = self._assign_pairs_to_parts(self.forbidden, sizes, member_keys)
        weights = self.weights[edge_indices]
        return (
            Graph(size, keys[edge_slice], weights[edge_slice], forbidden[forbidden_slice])
            for size, edge_slice, forbidden_slice in zip(sizes.tolist(), edge_slices, forbidden_slices, strict=True)
        )

    def _assign_pairs_to_parts(
        self, keys: Int64Array, sizes: Int64Array, member_keys: Int64Array
    ) -> tuple[Int64Array, Int64Array, Iterator[slice]]:
        """Return the pairs that lie in a part, ordered by part: their indices, their new keys, and each part's slice.

        `member_keys` holds part * n + node for each node of each part, in ascending order.
        """
        member_parts, member_nodes = np.divmod(member_keys, self.n)
        members_by_node = member_nodes.argsort()
        part_counts = np.bincount(member_nodes, minlength=self.n)
        node_starts = part_counts.cumsum() - part_counts
        u, v = np.divmod(keys, self.n)
        # Scan the endpoint that is in fewer parts, because a hub may be in thousands.
        u, v = np.where(part_counts[u] <= part_counts[v], (u, v), (v, u))
        endpoint_members = np.full((2, len(keys)), -1)
        for batch in split_into_batches(part_counts[u]):
            offsets, pairs = concatenate_ranges(node_starts[u[batch]], part_counts[u[batch]])
            u_members = members_by_node[offsets]
            v_member_keys = member_parts[u_members] * self.n + v[batch][pairs]
            in_part = contains_keys(member_keys, v_member_keys)
            require_valid((np.diff(pairs[in_part]) > 0).all(), "two parts share a pair")
            endpoint_members[0, batch.start + pairs[in_part]] = u_members[in_part]
            endpoint_members[1, batch.start + pairs[in_part]] = member_keys.searchsorted(v_member_keys[in_part])
        indices = (endpoint_members[0] >= 0).nonzero()[0]
        indices = indices[member_parts[endpoint_members[0, indices]].argsort(kind="stable")]
        parts = member_parts[endpoint_members[0, indices]]
        local_u, local_v = endpoint_members[:, indices] - (sizes.cumsum() - sizes)[parts]
        local_keys = np.minimum(local_u, local_v) * sizes[parts] + np.maximum(local_u, local_v)
        indptr = parts.searchsorted(np.arange(len(sizes) + 1)).tolist()
        return indices, local_keys, (slice(start, stop) for start, stop in pairwise(indptr))
