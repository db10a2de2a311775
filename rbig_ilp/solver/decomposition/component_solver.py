"""Solving one component: scale its weights, search the tree, and enforce its lazy constraints.

Invariant: `labels` satisfy every constraint, and `lower_bound` is valid for all clusterings that do.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array, Int64Array
from rbig_ilp.graph.components import find_representatives, join_pairs
from rbig_ilp.graph.graph import INFINITE, Graph
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.pairs import deduplicate_pairs
from rbig_ilp.model.problem import Problem
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.constraints.base import ConstraintHandler
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.decomposition.configuration import SearchConfiguration
from rbig_ilp.solver.heuristics.initial_solution import construct_initial_solution
from rbig_ilp.solver.heuristics.local_search import run_local_search
from rbig_ilp.solver.progress import ProgressListener
from rbig_ilp.solver.scaling import OPTIMALITY_GAP, Scale, ScaledInstance, is_integral, is_proven
from rbig_ilp.solver.separators.cuts import CutPool
from rbig_ilp.solver.separators.cycles import pack_cycles
from rbig_ilp.solver.tree.branch_and_cut import BranchAndCut
from rbig_ilp.solver.tree.node import TreeNode
from rbig_ilp.solver.tree.subproblem import WEIGHT_SAMPLE_SIZE, Subproblem

SEARCH_GAP = OPTIMALITY_GAP / 4  # leaves room for what scaling rounds away


class ComponentSolver:
    """The best clustering and bound of `instance`, which is the component on `nodes` of the full instance.

    `handlers` are those whose constraints the cannot-links of `instance` do not imply. `start` and `warm_cuts` are a
    warm start. Like `root_cuts`, which a solve leaves for the next one, `warm_cuts` have duals in real weights.
    """

    def __init__(
        self,
        nodes: Int32Array,
        instance: Instance,
        handlers: Sequence[ConstraintHandler],
        configuration: SearchConfiguration,
        start: Int32Array | None,
        warm_cuts: CutPool,
        listener: ProgressListener,
    ) -> None:
        self.nodes = nodes
        self.instance = instance
        self.labels = np.arange(instance.n, dtype=np.int32)
        self.cost = math.inf
        self.lower_bound = 0.0
        self.root_cuts = warm_cuts
        self._handlers = handlers
        self._configuration = configuration
        self._start = start
        self._warm_cuts = warm_cuts
        self._listener = listener
        self._is_integral = is_integral(instance.w)
        self._pending_links: list[Int32Array] = []

    @property
    def is_proven(self) -> bool:
        return self.cost < math.inf and is_proven(self.cost, self.lower_bound, self._is_integral)

    def solve(self, context: SolveContext) -> bool:
        """Search until `context.token` expires. Return False if another call with more time could do better."""
        if self._handlers and self.cost == math.inf:
            self._find_feasible_start()
        may_violate = bool(self._handlers)
        while True:
            if self._pending_links and not context.token.is_expired:
                self._add_pending_links(context)
            round_context = _limit_round(context) if may_violate else context
            finished = self._solve_relaxed_instance(round_context)
            may_violate = bool(self._pending_links)
            if (finished and not may_violate) or (self._handlers and self._is_within_gap()):
                return True
            if context.token.poll_should_stop():
                return False
            if round_context is context and not may_violate:
                return True

    def _is_within_gap(self) -> bool:
        return self.is_proven or self.cost - self.lower_bound <= self._configuration.gap * self.cost

    def _find_feasible_start(self) -> None:
        """A relaxed search may be stopped with an infeasible incumbent, so a feasible one must exist before."""
        self._update_incumbent(join_pairs(self.instance.n, *self.instance.must_link.T), wins_ties=True)
        self._update_incumbent(np.zeros(self.instance.n, np.int32), wins_ties=True)
        if self._start is None:
            self._start = self.labels
        elif not Problem(self.instance).find_violating_nodes(self._start.astype(np.int64)).any():
            self._update_incumbent(self._start, wins_ties=True)
        self._pending_links.clear()

    def _add_pending_links(self, context: SolveContext) -> None:
        links = np.concatenate(self._pending_links)
        self._pending_links.clear()
        cannot_link = deduplicate_pairs(self.instance.n, self.instance.cannot_link, links)
        self.instance = replace(self.instance, cannot_link=cannot_link)
        self._start = self.labels
        self._warm_cuts = self.root_cuts
        if context.certificate.is_recording:
            context.certificate.assume_cannot_links(self.nodes[links])
            context.certificate.discard_component(self.nodes)
            self.lower_bound = 0.0

    def _solve_relaxed_instance(self, context: SolveContext) -> bool:
        """Solve `instance` without the lazy constraints; return whether the search finished."""
        if (direct_solver := self._configuration.direct_solver) is not None:
            labels, finished, lower_bound = direct_solver(self.instance, context.token)
            if labels is None:
                labels = _construct_labels(ScaledInstance.from_instance(self.instance), context)
            self._update_incumbent(labels, wins_ties=True)
            if finished:
                lower_bound = self.instance.cost(labels)
            elif context.token.remaining < math.inf:  # it may give up before the deadline
                context.statistics.stopped_component_count += 1
            self.lower_bound = min(max(self.lower_bound, lower_bound), self.cost)
            return finished
        cap_factor = context.parameters.component.weight_cap_factor
        scale = self._choose_scale(context)
        while (finished := self._search(scale, context)) and not self._pending_links and not self._is_within_gap():
            # Large weights left too few digits for the small ones.
            finer_scale = Scale.from_weights(self.instance.w, cap_factor * self.cost)
            if finer_scale.exponent <= scale.exponent:
                break
            scale = finer_scale
        return finished

    def _choose_scale(self, context: SolveContext) -> Scale:
        """Cap sentinel weights such as -1e15 at once. They would leave the duals too coarse for a tight bound."""
        w, parameters = self.instance.w, context.parameters.component
        scale = Scale.from_weights(w)
        sample = np.abs(w[:: len(w) // WEIGHT_SAMPLE_SIZE + 1])
        min_weight = float(sample[sample > 0].min(initial=scale.cap))
        if math.frexp(min_weight)[1] + scale.exponent >= parameters.min_weight_bits:
            return scale
        labels = _construct_labels(ScaledInstance.from_instance(self.instance, scale), context)
        # With lazy constraints these labels may be infeasible, and the incumbent's cost is the safe one.
        upper_bound = self.cost if self._handlers else self.instance.cost(labels)
        return Scale.from_weights(w, parameters.weight_cap_factor * upper_bound) if upper_bound else scale

    def _search(self, scale: Scale, context: SolveContext) -> bool:
        scaled = ScaledInstance.from_instance(self.instance, scale)
        is_scaling_exact = self._is_integral and scale.exponent >= 0
        gap = max(self._configuration.gap - SEARCH_GAP, 0.0 if is_scaling_exact else SEARCH_GAP)
        rng = np.random.default_rng(self._configuration.seed)
        root = TreeNode(Subproblem.from_graph(scaled.graph), rng, gap, external_cost=scaled.offset)

        def report_progress(cost: int, lower_bound: int) -> None:
            is_attained = cost < INFINITE and not self._handlers
            real_cost = scale.to_float(scaled.offset + cost) if is_attained else self.cost
            self._listener(real_cost, scale.to_float(scaled.offset + lower_bound))

        context.certificate.open_component(self.nodes, *scale)
        if self._start is not None:
            self._warm_start(root, scaled, self._start, context)
        BranchAndCut(root, self._configuration.relaxation, replace(context, on_progress=report_progress)).solve()
        if root.root_cuts is not None:
            self.root_cuts = root.root_cuts.remap_nodes(find_representatives(scaled.node_map)).rescale(-scale.exponent)
        finished = root.lower_bound >= root.cutoff
        self._update_incumbent(root.best_labels[scaled.node_map], wins_ties=finished)
        lower_bound = scale.to_float(scaled.offset + root.lower_bound)
        if self._is_integral:
            lower_bound = math.ceil(lower_bound)
        self.lower_bound = min(max(self.lower_bound, lower_bound), self.cost)
        return finished

    def _warm_start(self, root: TreeNode, scaled: ScaledInstance, start: Int32Array, context: SolveContext) -> None:
        graph = scaled.graph
        labels = run_local_search(graph, scaled.project_labels(start), context.token, context.parameters.local_search)
        root.try_solution(labels)
        # Larger duals date from far larger weights, and would only slow the ascent down.
        positive_weight = self.instance.w.clip(0, scaled.scale.cap).sum()
        max_dual_sum = context.parameters.component.max_warm_dual_factor * positive_weight
        if root.best_cost < INFINITE and 0 < self._warm_cuts.duals.sum() <= max_dual_sum:
            x = graph.to_incidence_vector(root.best_labels)
            inherited_cuts = self._warm_cuts.rescale(scaled.scale.exponent).remap_nodes(scaled.node_map)
            new_cuts = _pack_separating_cycles(graph, start[find_representatives(scaled.node_map)], x, context)
            cuts = CutPool.concatenate([inherited_cuts, new_cuts])
            root.replace_subproblem(replace(root.subproblem, cuts=cuts, x=x, round_count=1), 0)

    def _split_clusters(self, labels: Int64Array | Int32Array) -> Int64Array:
        """Split clusters into their positive components, since `instance` omits the edges between components."""
        u, v, links = self.instance.u, self.instance.v, self.instance.must_link
        edge_mask = (labels[u] == labels[v]) & (self.instance.w > 0)
        left, right = np.append(u[edge_mask], links[:, 0]), np.append(v[edge_mask], links[:, 1])
        return join_pairs(self.instance.n, left, right).astype(np.int64)

    def _update_incumbent(self, candidate: Int64Array | Int32Array, wins_ties: bool) -> None:
        """Keep `candidate` if it is better. If it violates a lazy constraint, separate that and repair it first."""
        labels = self._split_clusters(candidate)
        violated_handlers = [handler for handler in self._handlers if handler.check(labels).any()]
        self._pending_links += [handler.separate(labels) for handler in violated_handlers]
        for handler in violated_handlers:
            labels, blocking_links = handler.repair(self.instance, labels)
            self._pending_links.append(blocking_links)
        if violated_handlers and any(handler.check(labels).any() for handler in self._handlers):
            return  # one repair undid another
        if self._handlers and self.cost < math.inf:
            labels = self._split_clusters(
                Problem(self.instance).crossover_partitions(self.labels.astype(np.int64), labels)
            )
        cost = self.instance.cost(labels)
        if cost < self.cost or (cost == self.cost and wins_ties):
            self.labels = labels.astype(np.int32)
            self.cost = cost


def _limit_round(context: SolveContext) -> SolveContext:
    """Leave a part of the time to the rounds that follow if this one violates a lazy constraint."""
    parameters, token = context.parameters.component, context.token
    if not parameters.min_constraint_round_seconds <= token.remaining < math.inf:
        return context
    return replace(context, token=CancellationToken(parameters.constraint_round_fraction * token.remaining, token))


def _construct_labels(scaled: ScaledInstance, context: SolveContext) -> Int64Array:
    labels = construct_initial_solution(scaled.graph, context.token, context.parameters.initial_solution)
    return labels[scaled.node_map].astype(np.int64)


def _pack_separating_cycles(graph: Graph, old_labels: Int32Array, x: Float64Array, context: SolveContext) -> CutPool:
    """Pack cycles through the negative edges that were inside a cluster and are now cut; ascent would be slow to."""
    edges = np.flatnonzero(old_labels[graph.u] == old_labels[graph.v])
    edges = edges[(graph.w[edges] > 0) | (x[edges] == 0)]
    return pack_cycles(graph.select_edges(edges), context.token, context.parameters.cycles)
