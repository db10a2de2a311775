"""Depth-first enumeration of partitions, for graphs so small or so consistent that a relaxation would be slower.

Nodes are assigned in order, cheapest cluster first, and a prefix is pruned once it costs as much as the best partition.
Costs are only ever added, so the rounding error stays relative to the cost. A step limit bounds the work per graph.
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.jit import compile_kernel

ROUNDING_TOLERANCE = 1e-13  # relative, of a sum of floats


@dataclass(frozen=True)
class EnumerationParameters:
    """The limits of enumeration.

    Attributes
    ----------
    max_component_nodes
        The largest component of an instance that is tried.
    max_subproblem_nodes
        The largest graph that is tried in the tree, where the nearly consistent graphs are already gone.
    max_steps
        The number of node assignments after which a graph is left to the tree.
    """

    max_component_nodes: int = 24
    max_subproblem_nodes: int = 16
    max_steps: int = 3000


def solve_by_enumeration(graph: Graph, parameters: EnumerationParameters) -> Int32Array | None:
    """Return an optimal clustering, or None if `graph` exceeds a limit."""
    if graph.n > parameters.max_subproblem_nodes:
        return None
    nodes = np.arange(graph.n, dtype=np.int32)
    labels = nodes.copy()
    solved_mask = enumerate_components(
        np.array([0, graph.n], np.int32),
        nodes,
        np.array([0, graph.m], np.int32),
        np.arange(graph.m, dtype=np.int32),
        graph.u,
        graph.v,
        np.where(graph.forbidden, -np.inf, graph.float_weights),
        parameters.max_subproblem_nodes,
        parameters.max_steps,
        labels,
        np.zeros(1),
    )
    return labels if solved_mask[0] else None


@compile_kernel
def enumerate_components(
    node_indptr: Int32Array,
    nodes: Int32Array,
    edge_indptr: Int32Array,
    edges: Int32Array,
    u: Int32Array,
    v: Int32Array,
    w: Float64Array,
    max_nodes: int,
    max_steps: int,
    labels: Int32Array,
    costs: Float64Array,
) -> BoolArray:
    """Try each component, given in CSR form, and return the mask of those solved. Infinite weights are constraints.

    For a solved component, `costs` receives its cost and `labels` a member of each node's cluster.
    """
    solved_mask = np.zeros(len(node_indptr) - 1, np.bool_)
    local_indices = np.empty(len(labels), np.int32)
    weights = np.empty((max_nodes, max_nodes), np.float64)
    prefix_costs = np.zeros(max_nodes + 1, np.float64)
    assignment_costs = np.empty((max_nodes, max_nodes), np.float64)  # by node and cluster; infinite once tried
    clusters = np.empty(max_nodes, np.int32)  # a cluster is named by its first member
    best_clusters = np.empty(max_nodes, np.int32)
    for component in range(len(solved_mask)):
        start = node_indptr[component]
        n = node_indptr[component + 1] - start
        component_edges = edges[edge_indptr[component] : edge_indptr[component + 1]]
        if n > max_nodes or not len(component_edges):
            continue
        for i in range(n):
            local_indices[nodes[start + i]] = i
            for j in range(i):
                weights[i, j] = 0.0
        for edge in component_edges:
            weights[local_indices[v[edge]], local_indices[u[edge]]] += w[edge]
        best_cost = np.inf
        node = 0
        step_count = 0
        is_descending = True
        while node >= 0 and step_count < max_steps:
            if is_descending:
                step_count += 1
                for cluster in range(node + 1):
                    cost = np.inf
                    if cluster == node or clusters[cluster] == cluster:
                        cost = 0.0
                        for other in range(node):
                            weight = weights[node, other]
                            cost += max(-weight if clusters[other] == cluster else weight, 0.0)
                    assignment_costs[node, cluster] = cost
            cheapest = 0
            for cluster in range(node + 1):
                if assignment_costs[node, cluster] < assignment_costs[node, cheapest]:
                    cheapest = cluster
            prefix_costs[node + 1] = prefix_costs[node] + assignment_costs[node, cheapest]
            assignment_costs[node, cheapest] = np.inf
            clusters[node] = cheapest
            is_descending = prefix_costs[node + 1] < best_cost and node + 1 < n
            if is_descending:
                node += 1
            elif prefix_costs[node + 1] < best_cost:
                best_cost = prefix_costs[n]
                for i in range(n):
                    best_clusters[i] = clusters[i]
            else:
                node -= 1
        if node >= 0:
            continue
        solved_mask[component] = True
        for i in range(n):
            labels[nodes[start + i]] = nodes[start + best_clusters[i]]
        for edge in component_edges:  # not `best_cost`: a constraint hides the finite weight of its pair
            costs[component] += max(-w[edge] if labels[u[edge]] == labels[v[edge]] else w[edge], 0.0)
    return solved_mask
