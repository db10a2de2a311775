"""The relaxation interface."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array
from rbig_ilp.graph.graph import INFINITE, Graph
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.heuristics.base import HeuristicCall, HeuristicTiming
from rbig_ilp.solver.relaxations.lagrangian import LagrangianBound
from rbig_ilp.solver.tree.node import TreeNode


class NodeResult:
    """What a relaxation learns about a node. It is filled in as the work proceeds, and the tree then applies it.

    Costs and bounds refer to the node's current graph.

    Attributes
    ----------
    node
        The node, which is only read.
    subproblem
        The node's subproblem with a new warm start. Edges of weight 0 may have been added.
    cutoff
        Only solutions strictly below it are of interest. It falls as heuristics find solutions.
    lower_bound, pruned_lower_bound
        Bounds on the clusterings that `subproblem` still admits, and on those that its warm start excludes.
    best_cost, best_labels
        The improving solution that was found, if any.
    lagrangian_bound
        The cuts and duals behind `lower_bound`, for reduced-cost fixing and the certificate.
    needs_restart
        Whether fixing will remove so many edges that presolve should run again.
    """

    def __init__(self, node: TreeNode, context: SolveContext) -> None:
        self.node = node
        self.subproblem = node.subproblem
        self.cutoff = node.cutoff - node.offset
        self.lower_bound = node.local_lower_bound - node.offset
        self.pruned_lower_bound = INFINITE
        self.best_cost = INFINITE
        self.best_labels: Int32Array | None = None
        self.lagrangian_bound: LagrangianBound | None = None
        self.needs_restart = False
        self._context = context
        self._acceptance_limit = node.acceptance_limit - node.offset

    @property
    def graph(self) -> Graph:
        """The graph of `subproblem`."""
        return self.subproblem.graph

    @property
    def max_improving_cost(self) -> int:
        """The highest possible cost below the cutoff."""
        return self.graph.round_up(self.cutoff) - self.graph.granularity

    def should_continue(self) -> bool:
        """Return whether the node is still open and the token has not expired."""
        return self.lower_bound < self.cutoff and not self._context.token.poll_should_stop()

    def get_incumbent(self) -> Int32Array:
        """Return the best labels so far on `graph`; they may join forbidden edges."""
        return self.node.get_incumbent() if self.best_labels is None else self.best_labels

    def update_lower_bound(self, value: int) -> None:
        """Raise the lower bound to the exact bound `value`, rounded up to a possible cost."""
        value = self.graph.round_up(value)
        if value > self.lower_bound:
            self.lower_bound = value
            self._report_progress()

    def try_solution(self, labels: Int32Array) -> None:
        """Validate and evaluate a heuristic's labels, and keep them if they are an improvement."""
        n = self.graph.n
        labels = np.asarray(labels)
        if labels.shape != (n,):
            raise ValueError(f"a heuristic returned labels of shape {labels.shape} for {n} nodes")
        if labels.dtype != np.int32 or labels.min(initial=0) < 0 or labels.max(initial=-1) >= n:
            labels = canonicalize_labels(labels).astype(np.int32)
        labels = np.array(labels, np.int32)
        cost = self.graph.compute_cost(labels)
        if cost < self._acceptance_limit:
            self.best_cost = cost
            self.best_labels = labels
            self.cutoff = min(self.cutoff, self.node.compute_cutoff(self.node.offset + cost) - self.node.offset)
            self._acceptance_limit = cost if self.node.is_root else self.cutoff
            self._report_progress()

    def run_heuristics(self, timing: HeuristicTiming, x: Float64Array | None = None, work_limit: float = 0.0) -> None:
        """Call the heuristics of `timing`. The fractional solution `x` defaults to that of `subproblem`."""
        context = self._context
        if x is None and self.subproblem.round_count:
            x = self.subproblem.x
        for heuristic in context.heuristics:
            if timing not in heuristic.timings or not (timing is HeuristicTiming.INITIAL or self.should_continue()):
                continue
            call = HeuristicCall(
                self.graph, x, self.get_incumbent(), work_limit, self.node.rng, context.parameters, context.token
            )
            for labels in heuristic.run(call):
                self.try_solution(labels)
                if not self.should_continue():
                    break

    def compute_normalized_gap(self) -> float:
        """Return the gap divided by the within-cluster weight of an average graph node."""
        within_cluster_weight = int(np.maximum(self.graph.w, 0).sum()) - self.lower_bound
        return max(self.max_improving_cost - self.lower_bound, 0) * self.graph.n / max(within_cluster_weight, 1)

    def is_large_tree_expected(self) -> bool:
        """Return whether the first branching is due, with a gap that justifies extra work before it."""
        min_gap = self._context.parameters.strengthening.min_normalized_gap
        return not self.subproblem.history.has_branched and self.compute_normalized_gap() >= min_gap

    def estimate_tree_work(self) -> float:
        """Return the expected work of branching from here, in the units of `SearchHistory.work`."""
        parameters = self._context.parameters.strengthening
        exponent = min(self.compute_normalized_gap(), parameters.max_tree_growth_exponent)
        return self.subproblem.history.work * parameters.tree_growth_rate**exponent

    def _report_progress(self) -> None:
        if self._context.on_progress:
            offset = self.node.offset
            lower_bound = min(self.lower_bound, self.pruned_lower_bound)
            self._context.on_progress(*self.node.compute_progress(offset + self.best_cost, offset + lower_bound))


class Relaxation(ABC):
    """Bounds one node of the tree. It keeps no state of its own: its warm start travels in the subproblem.

    Attributes
    ----------
    is_certifiable
        Whether every bound that it reports comes with a `lagrangian_bound`.
    """

    is_certifiable: ClassVar[bool]

    @abstractmethod
    def solve(self, node: TreeNode, context: SolveContext) -> NodeResult:
        """Raise the bound until it reaches the node's cutoff or tails off, or `context.token` expires."""

    @abstractmethod
    def strengthen(self, result: NodeResult, context: SolveContext) -> bool:
        """Before branching: put a stronger formulation into `result.subproblem`, and return whether there was one."""
