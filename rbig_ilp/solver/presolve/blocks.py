"""Decomposition of a graph into parts that can be solved independently.

No optimal cluster needs to span two components of the positive edges. Within a component, every cycle lies in one
block (biconnected component), so the clusterings of the blocks can be combined at the nodes that they share. A block
without a negative edge is one cluster, at no cost. Blocks are found in O(n + m) (Hopcroft and Tarjan 1973).
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import BoolArray, Int32Array
from rbig_ilp.graph.components import group_by_key, label_components
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.jit import compile_kernel


@dataclass(frozen=True, eq=False)
class BlockDecomposition:
    """The blocks that hold a negative edge, called parts, in ascending order of their edge counts.

    Attributes
    ----------
    graph
        The decomposed graph.
    edge_parts
        The part of each edge, or -1.
    uncut_mask
        The edges outside all parts that an optimum leaves uncut.
    edge_indptr, edges, node_indptr, nodes
        The edges and the nodes of each part, in CSR form.
    """

    graph: Graph
    edge_parts: Int32Array
    uncut_mask: BoolArray
    edge_indptr: Int32Array
    edges: Int32Array
    node_indptr: Int32Array
    nodes: Int32Array

    @property
    def part_count(self) -> int:
        return len(self.edge_indptr) - 1

    def get_edges(self, part: int) -> Int32Array:
        return self.edges[self.edge_indptr[part] : self.edge_indptr[part + 1]]

    def get_nodes(self, part: int) -> Int32Array:
        """Return the nodes of `part` in ascending order."""
        return np.sort(self.nodes[self.node_indptr[part] : self.node_indptr[part + 1]])

    def postsolve(self, uncut_part_edges: BoolArray) -> Int32Array:
        """Return labels of the whole graph, given the mask of the edges that the parts' clusterings leave uncut."""
        return label_components(self.graph.n, self.graph.u, self.graph.v, self.uncut_mask | uncut_part_edges)


def split_into_blocks(graph: Graph) -> BlockDecomposition | None:
    """Return the decomposition, or None if `graph` is a single part."""
    components = label_components(graph.n, graph.u, graph.v, graph.w > 0)
    is_connected = not components.any()
    if not graph.is_complete:
        blocks, block_count = _label_blocks(*graph.adjacency, components)
    elif is_connected:
        blocks = np.zeros(graph.m, np.int32)
        block_count = 1
    else:
        blocks = np.where(components[graph.u] == components[graph.v], components[graph.u], np.int32(-1))
        block_count = int(components.max()) + 1
    has_negative_edge = np.bincount(blocks[graph.w < 0] + 1, minlength=block_count + 1)[1:] > 0
    if is_connected and block_count == 1 and has_negative_edge[0]:
        return None
    edge_counts = np.bincount(blocks + 1, minlength=block_count + 1)[1:]
    part_blocks = np.flatnonzero(has_negative_edge)[np.argsort(edge_counts[has_negative_edge], kind="stable")]
    block_parts = np.full(block_count + 1, -1, np.int32)  # the last entry serves the block -1
    block_parts[part_blocks] = np.arange(len(part_blocks))
    edge_parts = block_parts[blocks]
    edge_indptr, edges = group_by_key(edge_parts, len(part_blocks))
    node_indptr, nodes = _collect_part_nodes(graph.n, graph.u, graph.v, edge_indptr, edges)
    uncut_mask = (blocks >= 0) & (edge_parts < 0)
    return BlockDecomposition(graph, edge_parts, uncut_mask, edge_indptr, edges, node_indptr, nodes)


@compile_kernel
def _collect_part_nodes(
    n: int, u: Int32Array, v: Int32Array, edge_indptr: Int32Array, edges: Int32Array
) -> tuple[Int32Array, Int32Array]:
    node_indptr = np.zeros(len(edge_indptr), np.int32)
    nodes = np.empty(n + len(edge_indptr), np.int32)  # the blocks and the nodes that they share form a forest
    visit_stamps = np.zeros(n, np.int32)
    node_count = 0
    for part in range(len(edge_indptr) - 1):
        for slot in range(edge_indptr[part], edge_indptr[part + 1]):
            for node in (u[edges[slot]], v[edges[slot]]):
                if visit_stamps[node] <= part:
                    visit_stamps[node] = part + 1
                    nodes[node_count] = node
                    node_count += 1
        node_indptr[part + 1] = node_count
    return node_indptr, nodes


@compile_kernel
def _label_blocks(
    indptr: Int32Array, neighbors: Int32Array, edges: Int32Array, components: Int32Array
) -> tuple[Int32Array, int]:
    """Return the block of each edge, or -1 between components, and the block count. The search is iterative."""
    n = len(components)
    m = len(edges) // 2
    blocks = np.empty(m, np.int32)
    for edge in range(m):
        blocks[edge] = -1
    edge_stack = np.empty(m, np.int32)
    stack_size_at_entry = np.empty(n, np.int32)
    node_stack = np.empty(n + 1, np.int32)
    depths = np.zeros(n, np.int32)
    lowpoints = np.empty(n, np.int32)
    next_slots = np.empty(n, np.int32)
    block_count = 0
    stack_size = 0
    for root in range(n):
        if depths[root]:
            continue
        depth = depths[root] = lowpoints[root] = 1
        node_stack[depth] = root
        next_slots[root] = indptr[root]
        while depth:
            node = node_stack[depth]
            if next_slots[node] < indptr[node + 1]:
                neighbor, edge = neighbors[next_slots[node]], edges[next_slots[node]]
                next_slots[node] += 1
                is_parent_or_descendant = depths[neighbor] and depths[neighbor] >= depth - 1
                if components[neighbor] != components[node] or is_parent_or_descendant:
                    continue
                if depths[neighbor]:
                    lowpoints[node] = min(lowpoints[node], depths[neighbor])
                else:
                    depth += 1
                    node_stack[depth] = neighbor
                    depths[neighbor] = lowpoints[neighbor] = depth
                    next_slots[neighbor] = indptr[neighbor]
                    stack_size_at_entry[neighbor] = stack_size
                edge_stack[stack_size] = edge
                stack_size += 1
                continue
            depth -= 1
            if depth:
                lowpoints[node_stack[depth]] = min(lowpoints[node_stack[depth]], lowpoints[node])
                if lowpoints[node] >= depth:
                    while stack_size > stack_size_at_entry[node]:
                        stack_size -= 1
                        blocks[edge_stack[stack_size]] = block_count
                    block_count += 1
    return blocks, block_count
