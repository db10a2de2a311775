"""The graph of the search. Its weights are integers, so that contraction and bounds are exact.

Every operation takes time linear in the nodes and edges of its result or its input.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.graph.components import label_components
from rbig_ilp.runtime.jit import compile_kernel

WEIGHT_BITS = 56  # the absolute weights of a graph sum to at most 2^56
FORBIDDEN = -(1 << 60)  # the weight of an edge that must be cut
INFINITE = 1 << 62  # the cost of an infeasible clustering


def compute_density(node_count: int, edge_count: int) -> float:
    """Return the fraction of the node pairs that are edges."""
    return 2 * edge_count / max(node_count * (node_count - 1), 1)


class Adjacency(NamedTuple):
    """CSR adjacency lists: node a has the slots `indptr[a]:indptr[a + 1]`, sorted by neighbour."""

    indptr: Int32Array
    neighbors: Int32Array
    edges: Int32Array


class Contraction(NamedTuple):
    """The result of `Graph.contract`.

    Attributes
    ----------
    graph
        The contracted graph.
    offset
        The cost that became unavoidable; INFINITE if a forbidden edge was contracted.
    edge_map
        The new index of each old edge, or -1 inside a group.
    """

    graph: "Graph"
    offset: int
    edge_map: Int32Array


@dataclass(frozen=True, eq=False)
class Graph:
    """`n` nodes and distinct edges u < v with weights `w`, sorted by (u, v)."""

    n: int
    u: Int32Array
    v: Int32Array
    w: Int64Array

    @property
    def m(self) -> int:
        """The number of edges."""
        return len(self.w)

    @property
    def is_complete(self) -> bool:
        """Whether every pair of nodes is an edge."""
        return 2 * self.m == self.n * (self.n - 1)

    @cached_property
    def adjacency(self) -> Adjacency:
        """The adjacency lists."""
        return Adjacency(*_build_adjacency(self.n, self.u, self.v))

    @cached_property
    def edge_indptr(self) -> Int32Array:
        """The edges with u = a are `edge_indptr[a]:edge_indptr[a + 1]`."""
        return self.u.searchsorted(np.arange(self.n + 1, dtype=np.int32)).astype(np.int32)

    @cached_property
    def float_weights(self) -> Float64Array:
        """The weights for heuristics; that of a forbidden edge outweighs all others."""
        return self.w.astype(np.float64)

    @cached_property
    def forbidden(self) -> BoolArray:
        """The mask of the edges that must be cut."""
        return self.w == FORBIDDEN

    @cached_property
    def granularity(self) -> int:
        """The greatest common divisor of the weights. Every cost is a multiple of it."""
        return int(_compute_granularity(self.w))

    def round_up(self, bound: int) -> int:
        """Return the smallest possible cost that is at least `bound`."""
        return -(-bound // self.granularity) * self.granularity

    def compute_cost(self, labels: Int32Array) -> int:
        """Return the disagreement of `labels`, or INFINITE if they join a forbidden edge."""
        return int(_compute_cost(self.u, self.v, self.w, labels))

    def to_incidence_vector(self, labels: Int32Array) -> Float64Array:
        """Return x with 1 for each edge inside a cluster and 0 for each cut edge."""
        return (labels[self.u] == labels[self.v]).astype(np.float64)

    def get_edge_index(self, a: int, b: int) -> int:
        """Return the edge between two nodes of a complete graph."""
        return int(self.edge_indptr[min(a, b)]) + abs(a - b) - 1

    def split_disconnected_clusters(self, labels: Int32Array) -> Int32Array:
        """Split each cluster into the components of its positive edges, which never costs more."""
        return label_components(self.n, self.u, self.v, (labels[self.u] == labels[self.v]) & (self.w > 0))

    def select_edges(self, edges: Int32Array | Int64Array) -> "Graph":
        """Return the graph with the same nodes and only the ascending `edges`."""
        return Graph(self.n, self.u[edges], self.v[edges], self.w[edges])

    def contract(self, groups: Int32Array) -> Contraction:
        """Make one node of each group; groups are numbered from 0 without gaps."""
        n = int(groups.max()) + 1
        u, v, w, offset, edge_map = _contract(self.u, self.v, self.w, groups, n)
        return Contraction(Graph(n, u, v, w), int(offset), edge_map)

    def forbid_edges(self, edges: Int64Array) -> tuple["Graph", int]:
        """Return the graph with `edges` forbidden, and the cost that this makes unavoidable."""
        w = self.w.copy()
        w[edges] = FORBIDDEN
        return Graph(self.n, self.u, self.v, w), int(np.maximum(self.w[edges], 0).sum())

    def add_edges(self, u: Int32Array, v: Int32Array, weight: int, groups: Int32Array) -> Contraction:
        """Add `weight` to the pairs (u, v), edges or not, and contract `groups`. The pairs come last in `edge_map`."""
        all_u, all_v = np.append(self.u, u).astype(np.int32), np.append(self.v, v).astype(np.int32)
        return Graph(self.n, all_u, all_v, np.append(self.w, np.full(len(u), weight))).contract(groups)

    def densify(self) -> tuple["Graph", Int64Array]:
        """Return the complete graph with weight 0 on each non-edge, and the new index of each old edge."""
        u, v, w, edge_map = _densify(self.n, self.u, self.v, self.w)
        return Graph(self.n, u, v, w), edge_map


@compile_kernel
def _build_adjacency(n: int, u: Int32Array, v: Int32Array) -> tuple[Int32Array, Int32Array, Int32Array]:
    indptr = np.zeros(n + 2, np.int32)
    for edge in range(len(u)):
        indptr[u[edge] + 2] += 1
        indptr[v[edge] + 2] += 1
    for node in range(n):
        indptr[node + 2] += indptr[node + 1]
    neighbors = np.empty(2 * len(u), np.int32)
    edges = np.empty(2 * len(u), np.int32)
    for edge in range(len(u)):
        u_slot, v_slot = indptr[u[edge] + 1], indptr[v[edge] + 1]
        neighbors[u_slot], neighbors[v_slot] = v[edge], u[edge]
        edges[u_slot] = edges[v_slot] = edge
        indptr[u[edge] + 1], indptr[v[edge] + 1] = u_slot + 1, v_slot + 1
    return indptr[: n + 1], neighbors, edges


@compile_kernel
def _densify(
    n: int, u: Int32Array, v: Int32Array, w: Int64Array
) -> tuple[Int32Array, Int32Array, Int64Array, Int64Array]:
    pair_count = n * (n - 1) // 2
    dense_u = np.empty(pair_count, np.int32)
    dense_v = np.empty(pair_count, np.int32)
    dense_w = np.zeros(pair_count, np.int64)
    edge_map = np.empty(len(w), np.int64)
    pair = 0
    for a in range(n):
        for b in range(a + 1, n):
            dense_u[np.uint64(pair)], dense_v[np.uint64(pair)] = a, b  # an unsigned index needs no wraparound check
            pair += 1
    for edge in range(len(w)):
        edge_map[edge] = u[edge] * (2 * n - u[edge] - 3) // 2 + v[edge] - 1
        dense_w[edge_map[edge]] = w[edge]
    return dense_u, dense_v, dense_w, edge_map


@compile_kernel
def _compute_granularity(w: Int64Array) -> int:
    divisor = 0
    for weight in w:
        if weight != FORBIDDEN and abs(weight) != divisor:
            dividend = abs(weight)
            while divisor:
                dividend, divisor = divisor, dividend % divisor
            divisor = dividend
            if divisor == 1:
                break
    return max(divisor, 1)


@compile_kernel
def _compute_cost(u: Int32Array, v: Int32Array, w: Int64Array, labels: Int32Array) -> int:
    cost = 0
    for edge in range(len(w)):
        together = labels[u[edge]] == labels[v[edge]]
        if together & (w[edge] == FORBIDDEN):
            return INFINITE
        cost += max(-w[edge] if together else w[edge], 0)
    return cost


@compile_kernel
def _contract(
    u: Int32Array, v: Int32Array, w: Int64Array, groups: Int32Array, n: int
) -> tuple[Int32Array, Int32Array, Int64Array, int, Int32Array]:
    """Sort the edges between groups by a two-pass radix sort, then merge parallel ones."""
    offset = 0
    is_feasible = True
    edge_map = np.empty(len(w), np.int32)
    low_indptr, high_indptr = np.zeros(n + 1, np.int32), np.zeros(n + 1, np.int32)
    for edge in range(len(w)):
        a, b = groups[u[edge]], groups[v[edge]]
        if a == b:
            edge_map[edge] = -1
            if w[edge] == FORBIDDEN:
                is_feasible = False
            else:
                offset += max(-w[edge], 0)
        else:
            low_indptr[min(a, b) + 1] += 1
            high_indptr[max(a, b) + 1] += 1
    for node in range(n):
        low_indptr[node + 1] += low_indptr[node]
        high_indptr[node + 1] += high_indptr[node]
    crossing_count = low_indptr[n]
    order_by_high = np.empty(crossing_count, np.int32)
    order = np.empty(crossing_count, np.int32)
    for edge in range(len(w)):
        a, b = groups[u[edge]], groups[v[edge]]
        if a != b:
            order_by_high[high_indptr[max(a, b)]] = edge
            high_indptr[max(a, b)] += 1
    for edge in order_by_high:
        low = min(groups[u[edge]], groups[v[edge]])
        order[low_indptr[low]] = edge
        low_indptr[low] += 1
    new_u, new_v = np.empty(crossing_count, np.int32), np.empty(crossing_count, np.int32)
    new_w = np.empty(crossing_count, np.int64)
    last = -1
    for edge in order:
        a, b = min(groups[u[edge]], groups[v[edge]]), max(groups[u[edge]], groups[v[edge]])
        if last < 0 or new_v[last] != b or new_u[last] != a:
            last += 1
            new_u[last], new_v[last], new_w[last] = a, b, w[edge]
        else:
            total = FORBIDDEN if min(new_w[last], w[edge]) == FORBIDDEN else new_w[last] + w[edge]
            offset += max(new_w[last], 0) + max(w[edge], 0) - max(total, 0)
            new_w[last] = total
        edge_map[edge] = last
    return new_u[: last + 1], new_v[: last + 1], new_w[: last + 1], offset if is_feasible else INFINITE, edge_map
