"""The two ways in which a node waits for children: a branching, and a decomposition into independent parts."""

from dataclasses import dataclass, replace

import numpy as np

from rbig_ilp.arrays import Int32Array
from rbig_ilp.graph.graph import INFINITE, Graph
from rbig_ilp.solver.presolve.blocks import BlockDecomposition
from rbig_ilp.solver.search_parameters import TreeParameters
from rbig_ilp.solver.separators.cuts import CutPool
from rbig_ilp.solver.tree.node import NO_PROGRESS, ProgressOffsets, TreeNode
from rbig_ilp.solver.tree.subproblem import SearchHistory, Subproblem


@dataclass(frozen=True, eq=False)
class Branching:
    """A child searches the x = 1 side, with the edge contracted. The node itself then continues on the x = 0 side.

    Attributes
    ----------
    groups, child_offset
        The contraction, and the node's cost less the child's.
    apart_subproblem, apart_offset
        The x = 0 side, and the cost that it makes unavoidable.
    """

    groups: Int32Array
    child_offset: int
    apart_subproblem: Subproblem
    apart_offset: int

    def collect_child(self, node: TreeNode, child: TreeNode) -> None:
        """Record the result of the x = 1 side in `node`."""
        if child.best_cost < INFINITE:
            node.update_incumbent(self.child_offset + child.best_cost, child.best_labels[self.groups], node.node_map)
        node.record_pruned_bound(self.child_offset + child.lower_bound)


class Decomposition:
    """One child per part, created on demand, smallest first. Their costs and bounds add up."""

    def __init__(self, node: TreeNode, blocks: BlockDecomposition, parameters: TreeParameters) -> None:
        self.cost = node.offset
        self.lower_bound = node.offset
        self._blocks = blocks
        self._parameters = parameters
        self._next_part = 0
        self._cut_pools = node.subproblem.cuts.partition_by_owner(node.graph, blocks.edge_parts, blocks.part_count)
        self._incumbent = node.get_incumbent() if node.best_cost < INFINITE else None
        self._uncut_mask = np.zeros(node.graph.m, np.bool_)
        self._root_cuts: list[CutPool] = []
        self._local_indices = np.full(node.graph.n, -1, np.int32)
        # The nodes, edges and graph of the child that is being searched.
        self._child_nodes = self._child_edges = np.empty(0, np.int32)
        self._child_graph = node.graph

    @property
    def remaining_part_count(self) -> int:
        return self._blocks.part_count - self._next_part

    def create_child(self, node: TreeNode, takes_all_parts: bool) -> TreeNode:
        """Return the child for the next part, or one for all remaining parts if there is no time to search them."""
        if takes_all_parts:
            nodes = np.arange(node.graph.n, dtype=np.int32)
            edges = np.flatnonzero(self._blocks.edge_parts >= self._next_part).astype(np.int32)
            cuts = CutPool()
            self._next_part = self._blocks.part_count
        else:
            nodes = self._blocks.get_nodes(self._next_part)
            edges = self._blocks.get_edges(self._next_part)
            cuts = self._cut_pools[self._next_part]
            self._next_part += 1
        subproblem = self._extract_subproblem(node.subproblem, nodes, edges, cuts)
        self._child_nodes, self._child_edges, self._child_graph = nodes, edges, subproblem.graph

        external_cost = 0
        progress_offsets = NO_PROGRESS
        if not self.remaining_part_count:  # only the last part may use the tolerance that the certain costs allow
            external_cost = node.external_cost + node.offset
            cost_offset, bound_offset, _ = node.progress_offsets
            bound_cap = node.compute_progress(INFINITE, INFINITE)[1]
            progress_offsets = ProgressOffsets(cost_offset + self.cost, bound_offset + self.lower_bound, bound_cap)
        child = node.create_child(
            subproblem, node.cutoff - self.lower_bound, external_cost, node.depth, progress_offsets
        )
        child.needs_presolve &= subproblem.history.split_count < self._parameters.max_presolve_splits
        child.is_closed = takes_all_parts
        if self._incumbent is not None:
            child.try_solution(child.graph.split_disconnected_clusters(self._incumbent[nodes]))
        return child

    def collect_child(self, node: TreeNode, child: TreeNode) -> None:
        self.cost += child.best_cost
        self.lower_bound += child.lower_bound
        labels, graph = child.best_labels, self._child_graph
        self._uncut_mask[self._child_edges] = labels[graph.u] == labels[graph.v]
        if child.root_cuts is not None and node.root_cuts is None:
            self._root_cuts.append(child.root_cuts.remap_nodes(self._child_nodes))

    def close_node(self, node: TreeNode) -> None:
        """Record the combined result in `node`. Parts may remain if the bound has already reached the cutoff."""
        node.store_root_cuts(self._root_cuts)
        if self.cost < INFINITE and not self.remaining_part_count:
            node.try_solution(self._blocks.postsolve(self._uncut_mask))
        node.update_lower_bound(self.lower_bound)
        node.is_closed = True

    def _extract_subproblem(
        self, parent: Subproblem, nodes: Int32Array, edges: Int32Array, cuts: CutPool
    ) -> Subproblem:
        local_indices = self._local_indices
        local_indices[nodes] = np.arange(len(nodes))
        u, v, w = parent.graph.u[edges], parent.graph.v[edges], parent.graph.w[edges]
        graph = Graph(len(nodes), local_indices[u], local_indices[v], w)
        if len(cuts.duals):
            cuts = cuts.remap_nodes(local_indices)
        local_indices[nodes] = -1
        history = SearchHistory()
        if graph.m > self._parameters.history_reset_fraction * parent.graph.m:
            history = replace(parent.history, split_count=parent.history.split_count + 1)
        return replace(parent, graph=graph, x=parent.x[edges], cuts=cuts, history=history)
