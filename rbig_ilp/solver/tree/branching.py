"""Branching rules, and the orbits of edges under the exchange of twins."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array, Int64Array
from rbig_ilp.graph.graph import FORBIDDEN, Graph
from rbig_ilp.runtime.jit import compile_kernel


class BranchingRule(ABC):
    """Selects the edge to branch on."""

    @abstractmethod
    def select(self, graph: Graph, x: Float64Array) -> int | None:
        """Return an edge that is not forbidden, or None to leave the choice to the next rule.

        `x` is the fractional solution, and `graph` has at least one such edge.
        """


@dataclass(frozen=True)
class WeightedFractionalityRule(BranchingRule):
    """Prefers a heavy, fractional edge whose ends both have much fractional positive weight. Takes O(m).

    Attributes
    ----------
    min_fractionality
        Added to the fractionality of each edge, so that weights decide among integral edges.
    """

    min_fractionality: float = 1e-6

    def select(self, graph: Graph, x: Float64Array) -> int:
        return int(_select_branching_edge(graph.n, graph.u, graph.v, graph.w, x, self.min_fractionality))


def find_orbit(graph: Graph, edge: int) -> Int64Array:
    """Return the edges that exchanging twins maps `edge` to (orbital branching: Ostrowski et al. 2011).

    A clustering that joins any of them has a symmetric one of the same cost that joins `edge`. So the x = 0 branch
    may forbid them all. Twins are sought on complete graphs only.
    """
    if not graph.is_complete:
        return np.array([edge])
    left, right = (_find_twins(graph.edge_indptr, graph.w, int(end)) for end in (graph.u[edge], graph.v[edge]))
    return np.unique([graph.get_edge_index(a, b) for a in left.tolist() for b in right.tolist() if a != b])


@compile_kernel
def _find_twins(edge_indptr: Int32Array, w: Int64Array, node: int) -> Int32Array:
    """Return the nodes of a complete graph that have the same weights as `node` to all others."""
    n = len(edge_indptr) - 1
    twins = np.empty(n, np.int32)
    twin_count = 0
    for candidate in range(n):
        is_twin = True
        for k in range(n):
            if k != node and k != candidate:
                node_edge = edge_indptr[min(k, node)] + abs(k - node) - 1
                candidate_edge = edge_indptr[min(k, candidate)] + abs(k - candidate) - 1
                if w[node_edge] != w[candidate_edge]:
                    is_twin = False
                    break
        if is_twin:
            twins[twin_count] = candidate
            twin_count += 1
    return twins[:twin_count]


@compile_kernel
def _select_branching_edge(
    n: int, u: Int32Array, v: Int32Array, w: Int64Array, x: Float64Array, min_fractionality: float
) -> int:
    node_fractionality = np.zeros(n, np.float64)
    for edge in range(len(w)):
        if w[edge] != FORBIDDEN:
            fractionality = max(w[edge], 0) * (x[edge] * (1 - x[edge]) + min_fractionality) + 1.0
            node_fractionality[u[edge]] += fractionality
            node_fractionality[v[edge]] += fractionality
    best_edge = -1
    best_score = -1.0
    for edge in range(len(w)):
        if w[edge] != FORBIDDEN and (best_edge < 0 or x[edge] > 0):
            weight = np.sqrt(node_fractionality[u[edge]] * node_fractionality[v[edge]] * (abs(w[edge]) + 1.0))
            score = (x[edge] ** 2 * (1 - x[edge]) + min_fractionality) * weight
            if score > best_score:
                best_edge, best_score = edge, score
    return best_edge
