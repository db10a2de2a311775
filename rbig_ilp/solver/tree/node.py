"""A node of the branch-and-cut tree."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import Int32Array
from rbig_ilp.graph.components import find_representatives
from rbig_ilp.graph.graph import INFINITE, Graph
from rbig_ilp.solver.separators.cuts import CutPool
from rbig_ilp.solver.tree.subproblem import Subproblem

SEED_LIMIT = 1 << 62


class ProgressOffsets(NamedTuple):
    """How a node's cost and bound translate to its component's. `bound_cap` bounds all that lies outside the node."""

    cost_offset: int = 0
    bound_offset: int = 0
    bound_cap: int = INFINITE


NO_PROGRESS = ProgressOffsets(INFINITE, 0, 0)


@dataclass(eq=False)
class TreeNode:
    """The search for the best clustering below `cutoff` in one subtree. It is plain data, and can be pickled.

    A node keeps shrinking its subproblem by presolve, fixing and the x = 0 side of each branching. Costs, bounds and
    `best_labels` refer to the *initial* graph of the node; those of the current graph are `offset` lower.

    Invariant: every clustering of the initial graph costs at least `pruned_lower_bound`, or is no better than one
    of the current graph, all of which cost at least `local_lower_bound`.

    Attributes
    ----------
    gap
        The relative gap at which the search stops.
    external_cost
        Cost outside this subtree that is certain; `gap` applies to the sum.
    depth
        The number of x = 1 branches above it. Every node of depth 0 counts as a root node: the first one, and
        those of its blocks, each of which starts a search of its own.
    node_map
        The node of the current graph for each node of the initial graph.
    root_cuts
        The first cuts found at a root node, on the initial graph, as a warm start for a later solve.
    needs_presolve
        Whether all presolvers are due, and not only those that run at every node.
    is_closed
        Whether the subtree has been searched, even if tolerances keep `local_lower_bound` below `cutoff`.
    """

    subproblem: Subproblem
    rng: np.random.Generator
    gap: float = 0.0
    cutoff: int = INFINITE
    external_cost: int = 0
    depth: int = 0
    progress_offsets: ProgressOffsets = ProgressOffsets()
    needs_presolve: bool = True
    offset: int = 0
    local_lower_bound: int = 0
    pruned_lower_bound: int = INFINITE
    best_cost: int = INFINITE
    root_cuts: CutPool | None = None
    is_closed: bool = False
    node_map: Int32Array = field(init=False)
    best_labels: Int32Array = field(init=False)

    def __post_init__(self) -> None:
        self.node_map = self.best_labels = np.arange(self.graph.n, dtype=np.int32)

    @property
    def graph(self) -> Graph:
        return self.subproblem.graph

    @property
    def is_root(self) -> bool:
        return self.depth == 0

    @property
    def is_open(self) -> bool:
        return self.local_lower_bound < self.cutoff and not self.is_closed

    @property
    def lower_bound(self) -> int:
        return min(self.local_lower_bound, self.pruned_lower_bound, self.best_cost)

    @property
    def acceptance_limit(self) -> int:
        """A solution below this cost is kept. A root node must have one to return even if it is stopped."""
        return self.best_cost if self.is_root else self.cutoff

    def compute_cutoff(self, cost: int) -> int:
        """Return the cutoff that a solution of `cost` implies."""
        return min(self.cutoff, cost - math.floor(self.gap * (self.external_cost + cost)))

    def compute_progress(self, cost: int, local_lower_bound: int) -> tuple[int, int]:
        """Return the component's cost and bound, given values that this node may not hold yet."""
        cost = min(cost, self.best_cost)
        lower_bound = min(max(local_lower_bound, self.local_lower_bound), self.pruned_lower_bound, cost)
        cost_offset, bound_offset, bound_cap = self.progress_offsets
        return cost_offset + cost, min(bound_offset + lower_bound, bound_cap)

    def get_incumbent(self) -> Int32Array:
        """Return `best_labels` on the current graph. They may violate what has been fixed since they were found."""
        return self.best_labels[find_representatives(self.node_map)]

    def create_child(
        self, subproblem: Subproblem, cutoff: int, external_cost: int, depth: int, progress_offsets: ProgressOffsets
    ) -> "TreeNode":
        rng = np.random.default_rng(int(self.rng.integers(SEED_LIMIT)))
        return TreeNode(subproblem, rng, self.gap, cutoff, external_cost, depth, progress_offsets, depth == 0)

    def try_solution(self, labels: Int32Array) -> None:
        """Evaluate a clustering of the current graph, and keep it if it is an improvement."""
        self.update_incumbent(self.offset + self.graph.compute_cost(labels), labels, self.node_map)

    def update_incumbent(self, cost: int, labels: Int32Array, node_map: Int32Array | None = None) -> None:
        """Keep `labels[node_map]`, a clustering of the initial graph, if `cost` is an improvement."""
        if cost < self.acceptance_limit:
            self.best_cost = cost
            self.best_labels = labels if node_map is None else labels[node_map]
            self.cutoff = self.compute_cutoff(cost)

    def update_lower_bound(self, value: int) -> None:
        self.local_lower_bound = min(max(value, self.local_lower_bound), INFINITE)

    def record_pruned_bound(self, value: int) -> None:
        """Record that clusterings which cost at least `value` are about to leave the current graph."""
        self.pruned_lower_bound = min(self.pruned_lower_bound, max(self.local_lower_bound, value))

    def replace_subproblem(self, subproblem: Subproblem, offset: int) -> None:
        """Continue with `subproblem`, which has the same graph nodes and costs `offset` less."""
        self.subproblem = subproblem
        self.offset = min(self.offset + offset, INFINITE)
        self.update_lower_bound(self.offset)

    def contract(self, groups: Int32Array) -> None:
        self.node_map = groups[self.node_map]
        self.replace_subproblem(*self.subproblem.contract(groups))

    def store_root_cuts(self, pools: list[CutPool]) -> None:
        """Keep cuts of the current graph if they are the first at a root node."""
        if self.is_root and self.root_cuts is None:
            self.root_cuts = CutPool.concatenate(pools).remap_nodes(find_representatives(self.node_map))
