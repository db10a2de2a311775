"""Small integer-weighted graphs, and enumeration on them."""

import numpy as np

from rbig_ilp.graph.graph import FORBIDDEN, INFINITE, Graph
from rbig_ilp.model.instance import Instance
from rbig_ilp.solver.separators.cuts import HEADER_SIZE, CutMatrix, CutPool
from tests.brute_force import enumerate_partitions


def generate_graph(seed, n=7, density=None):
    """Small integer weights, so that ties are common, with zeros and forbidden pairs."""
    rng = np.random.default_rng(seed)
    u, v = np.triu_indices(n, 1)
    edge_mask = rng.random(len(u)) < (density or rng.choice([0.35, 0.6, 1.0]))
    w = rng.choice([-3, -1, -1, 0, 1, 1, 1, 2, 5, FORBIDDEN if seed % 2 else -1], edge_mask.sum())
    return Graph(n, u[edge_mask].astype(np.int32), v[edge_mask].astype(np.int32), w.astype(np.int64))


def enumerate_incidence_vectors(graph):
    """One row per partition: 1 where an edge is together."""
    labels = enumerate_partitions(graph.n)
    return (labels[:, graph.u] == labels[:, graph.v]).astype(np.int64)


def enumerate_graph_costs(graph):
    x, w = enumerate_incidence_vectors(graph), np.where(graph.forbidden, 0, graph.w)
    return np.where(x[:, graph.forbidden].any(axis=1), INFINITE, np.maximum(w, 0).sum() - x @ w)


def count_cuts(packed_cuts):
    count = offset = 0
    while offset < len(packed_cuts):
        count += 1
        offset += HEADER_SIZE + packed_cuts[offset + 1]
    return count


def to_inequalities(graph, packed_cuts):
    """Return the coefficient matrix and the right-hand sides of packed cuts on a graph."""
    cuts = CutMatrix.from_pool(graph, CutPool(packed_cuts, np.ones(count_cuts(packed_cuts))))
    matrix = np.zeros((len(cuts.duals), graph.m), np.int64)
    right_sides = []
    offset = 0
    for row in matrix:
        plus_count, minus_count, rhs = cuts.packed_rows[offset : offset + HEADER_SIZE]
        edges = cuts.packed_rows[offset + HEADER_SIZE :][: plus_count + minus_count]
        np.add.at(row, edges, [1] * plus_count + [-1] * minus_count)
        right_sides.append(rhs)
        offset += HEADER_SIZE + len(edges)
    return matrix, np.array(right_sides)


def generate_frustrated_instance(seed, n, density=1.0, integral=True):
    """An instance without structure, which needs cuts and branching."""
    rng = np.random.default_rng(seed)
    u, v = np.triu_indices(n, 1)
    edge_mask = rng.random(len(u)) < density
    w = rng.normal(size=edge_mask.sum())
    return Instance.from_pairs(
        [str(i) for i in range(n)], u[edge_mask], v[edge_mask], (3 * w).round() if integral else w
    )


def generate_chain(n, weights=None):
    """Edges (i, i + 1) attract and edges (i, i + 2) repel. With unit weights the optimum is (n - 1) // 2."""
    u, v = np.r_[: n - 1, : n - 2], np.r_[1:n, 2:n]
    signs = np.where(v - u == 1, 1.0, -1.0)
    return Instance.from_pairs([str(i) for i in range(n)], u, v, signs if weights is None else signs * weights)
