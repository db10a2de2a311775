"""Local search by node moves and cluster merges, and rounding of fractional solutions.

Invariant: no move or merge increases the cost, and after the first pass no forbidden pair is joined. A pass of node
moves takes O(n + m). Merges are found by greedy contraction (Keuper et al. 2015) of the graph of clusters.
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array
from rbig_ilp.graph.components import label_components
from rbig_ilp.graph.graph import FORBIDDEN, Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.jit import compile_kernel
from rbig_ilp.solver.heuristics.greedy_contraction import contract_greedily

WORK_PER_CALL = 5_000_000  # edges


@dataclass(frozen=True)
class LocalSearchParameters:
    """Parameters of local search and rounding.

    Attributes
    ----------
    max_rounds
        Maximum number of alternations between node moves and merges.
    max_move_passes
        Maximum number of passes over the nodes per round.
    join_threshold
        Rounding starts from the components of the edges with a larger x.
    rounding_threshold
        Rounding then moves nodes under the weights x - rounding_threshold.
    """

    max_rounds: int = 20
    max_move_passes: int = 20
    join_threshold: float = 0.8
    rounding_threshold: float = 0.45

    def __post_init__(self) -> None:
        if min(self.max_rounds, self.max_move_passes) < 1:
            raise ValueError("max_rounds and max_move_passes must be at least 1, to separate the forbidden pairs")


DEFAULT_PARAMETERS = LocalSearchParameters()


def move_nodes(
    graph: Graph,
    labels: Int32Array,
    token: CancellationToken,
    weights: Float64Array | None = None,
    parameters: LocalSearchParameters = DEFAULT_PARAMETERS,
) -> Int32Array:
    """Move nodes to their best clusters under `weights`. One pass is made even if the token has expired."""
    if weights is None:
        weights = graph.float_weights
    is_stable = np.zeros(graph.n, np.bool_)
    passes_per_call = min(parameters.max_move_passes, WORK_PER_CALL // (graph.m + 1) + 1)
    for _ in range(parameters.max_move_passes // passes_per_call):
        labels = _run_move_passes(*graph.adjacency, weights, labels, is_stable, passes_per_call)
        if token.poll_should_stop():
            break
    return labels


def run_local_search(
    graph: Graph, labels: Int32Array, token: CancellationToken, parameters: LocalSearchParameters = DEFAULT_PARAMETERS
) -> Int32Array:
    """Improve `labels`, which must be below n, by node moves and cluster merges."""
    for _ in range(parameters.max_rounds):
        labels = move_nodes(graph, labels, token, parameters=parameters)
        if token.poll_should_stop():
            break
        cluster_map = contract_greedily(graph.contract(labels).graph, token)
        if cluster_map[-1] == len(cluster_map) - 1:  # the identity: nothing was merged
            break
        labels = cluster_map[labels]
    return labels


def round_fractional_solution(
    graph: Graph, x: Float64Array, token: CancellationToken, parameters: LocalSearchParameters = DEFAULT_PARAMETERS
) -> Int32Array:
    """Return feasible labels near the fractional solution x, improved by local search."""
    weights = np.where(graph.forbidden, float(FORBIDDEN), x - parameters.rounding_threshold)
    labels = label_components(graph.n, graph.u, graph.v, x > parameters.join_threshold)
    labels = move_nodes(graph, labels, token, weights, parameters)
    return run_local_search(graph, labels, token, parameters)


@compile_kernel
def _run_move_passes(
    indptr: Int32Array,
    neighbors: Int32Array,
    edges: Int32Array,
    w: Float64Array,
    initial_labels: Int32Array,
    is_stable: BoolArray,
    pass_count: int,
) -> Int32Array:
    """Move each node to the cluster with the largest weight to it, or to a new one; return consecutive labels.

    A node `is_stable` from its evaluation until one of its neighbors moves.
    """
    n = len(initial_labels)
    labels = np.empty(n, np.int32)
    sizes = np.zeros(n + 1, np.int32)
    affinities = np.zeros(n + 1, np.float64)
    free_labels = np.empty(n + 1, np.int32)
    free_count = 0
    for node in range(n):
        labels[node] = initial_labels[node]
        sizes[initial_labels[node]] += 1
    for cluster in range(n + 1):
        if not sizes[cluster]:
            free_labels[free_count] = cluster
            free_count += 1

    for _ in range(pass_count):
        for node in range(n):
            if is_stable[node]:
                continue
            is_stable[node] = True
            for slot in range(indptr[node], indptr[node + 1]):
                affinities[labels[neighbors[slot]]] += w[edges[slot]]
            source = target = labels[node]
            best_affinity = affinities[source]
            if best_affinity < 0:
                target = free_labels[free_count - 1]
                best_affinity = 0.0
            for slot in range(indptr[node], indptr[node + 1]):
                cluster = labels[neighbors[slot]]
                if affinities[cluster] > best_affinity:
                    target = cluster
                    best_affinity = affinities[cluster]
                affinities[cluster] = 0.0
            if target == source:
                continue
            if not sizes[target]:
                free_count -= 1
            labels[node] = target
            sizes[target] += 1
            sizes[source] -= 1
            if not sizes[source]:
                free_labels[free_count] = source
                free_count += 1
            for slot in range(indptr[node], indptr[node + 1]):
                is_stable[neighbors[slot]] = False

    label_map = free_labels  # reuses the buffer
    cluster_count = 0
    for cluster in range(n + 1):
        label_map[cluster] = cluster_count
        cluster_count += sizes[cluster] > 0
    for node in range(n):
        labels[node] = label_map[labels[node]]
    return labels
