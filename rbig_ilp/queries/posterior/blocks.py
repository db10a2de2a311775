"""Packing the connected components of an instance into blocks that can be updated independently."""

from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import Int32Array
from rbig_ilp.graph.components import group_by_key
from rbig_ilp.model.instance import Instance
from rbig_ilp.queries.answer_state import label_linked_nodes


class Block(NamedTuple):
    """A union of components. `nodes` and `edges` are increasing indices into the instance; `u`, `v` index `nodes`."""

    nodes: Int32Array
    edges: Int32Array
    u: Int32Array
    v: Int32Array


def split_into_blocks(instance: Instance, block_edge_count: int) -> tuple[list[Block], Int32Array]:
    """Return blocks of about `block_edge_count` edges, and the block index of each edge."""
    components = label_linked_nodes(instance.n, np.column_stack([instance.u, instance.v]))
    edge_counts = np.bincount(components[instance.u], minlength=components.max() + 1)
    # The offset of its last edge assigns a component, so an isolated node joins a block that has edges.
    last_edge_offsets = np.maximum(edge_counts.cumsum() - 1, 0)
    block_ids, component_blocks = np.unique(last_edge_offsets // block_edge_count, return_inverse=True)
    node_blocks = component_blocks.astype(np.int32)[components]
    edge_blocks = node_blocks[instance.u]
    node_indptr, nodes = group_by_key(node_blocks, len(block_ids))
    edge_indptr, edges = group_by_key(edge_blocks, len(block_ids))
    local_indices = np.empty(instance.n, np.int32)
    local_indices[nodes] = np.arange(instance.n) - node_indptr[node_blocks[nodes]]
    nodes_by_block = np.split(nodes, node_indptr[1:-1])
    edges_by_block = np.split(edges, edge_indptr[1:-1])
    blocks = [
        Block(block_nodes, block_edges, local_indices[instance.u[block_edges]], local_indices[instance.v[block_edges]])
        for block_nodes, block_edges in zip(nodes_by_block, edges_by_block, strict=True)
    ]
    return blocks, edge_blocks
