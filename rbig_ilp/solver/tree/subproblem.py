"""A graph together with the warm start that earlier work on it and on its ancestors has left."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array, Int64Array
from rbig_ilp.graph.graph import FORBIDDEN, INFINITE, Graph
from rbig_ilp.solver.separators.cuts import CutPool

WEIGHT_SAMPLE_SIZE = 1000


class WarmStart(Protocol):
    """State with which a relaxation has restricted a subproblem, such as a pool of columns.

    It need not be symmetric and would not survive a split, so the tree applies neither presolve nor orbital branching.
    """

    def contract(self, groups: Int32Array) -> "WarmStart": ...


@dataclass(frozen=True)
class SearchHistory:
    """What has been tried on a subproblem and its ancestors.

    Attributes
    ----------
    work
        The nonzeros that the dual solver has swept, summed over the rounds.
    split_count
        The number of block decompositions.
    """

    work: int = 0
    split_count: int = 0
    has_branched: bool = False
    improvement_heuristics_ran: bool = False
    column_generation_tried: bool = False
    gap_at_last_wheel_separation: int = INFINITE


@dataclass(frozen=True, eq=False)
class Subproblem:
    """An immutable multicut problem. Its transformations also return the cost that they make unavoidable.

    Attributes
    ----------
    graph, x, cuts
        The graph, the last fractional solution, and the cuts with their duals.
    weight_scale
        The median absolute weight, which sets step sizes.
    step_scale
        The factor on step sizes that dual ascent has adapted to, or None before it has run.
    round_count
        The rounds of separation behind `x`.
    """

    graph: Graph
    x: Float64Array
    cuts: CutPool
    weight_scale: float
    step_scale: float | None = None
    round_count: int = 0
    warm_start: WarmStart | None = None
    history: SearchHistory = SearchHistory()

    @classmethod
    def from_graph(cls, graph: Graph) -> Self:
        sample = np.abs(graph.w[:: graph.m // WEIGHT_SAMPLE_SIZE + 1])
        sample = np.sort(sample[(sample > 0) & (sample != -FORBIDDEN)])
        weight_scale = float(sample[len(sample) // 2]) if len(sample) else float(graph.w.max(initial=1))
        return cls(graph, (graph.w > 0).astype(np.float64), CutPool(), weight_scale)

    def update_history(self, **changes: int) -> Self:
        return replace(self, history=replace(self.history, **changes))  # type: ignore[arg-type]

    def contract(self, groups: Int32Array) -> tuple[Self, int]:
        graph, offset, edge_map = self.graph.contract(groups)
        x = np.empty(graph.m + 1)  # the last entry receives the contracted edges
        x[edge_map] = self.x
        x = np.where(graph.forbidden, 0.0, x[:-1])
        warm_start = None if self.warm_start is None else self.warm_start.contract(groups)
        return replace(self, graph=graph, x=x, cuts=self.cuts.remap_nodes(groups), warm_start=warm_start), offset

    def forbid_edges(self, edges: Int64Array) -> tuple[Self, int]:
        graph, offset = self.graph.forbid_edges(edges)
        x = self.x.copy()
        x[edges] = 0
        return replace(self, graph=graph, x=x), offset

    def densify(self) -> Self:
        if self.graph.is_complete:
            return self
        graph, edge_map = self.graph.densify()
        x = np.zeros(graph.m)
        x[edge_map] = self.x
        return replace(self, graph=graph, x=x)

    def add_cuts_with_edges(self, cuts: CutPool, u: Int32Array, v: Int32Array, pair_values: Float64Array) -> Self:
        """Add `cuts` and the pairs (u, v) that they use. A new edge weighs 0 and starts at its `pair_values` entry."""
        graph, _, edge_map = self.graph.add_edges(u, v, 0, np.arange(self.graph.n, dtype=np.int32))
        x = np.empty(graph.m)
        x[edge_map[self.graph.m :]] = pair_values
        x[edge_map[: self.graph.m]] = self.x
        return replace(self, graph=graph, x=x, cuts=CutPool.concatenate([self.cuts, cuts]))
