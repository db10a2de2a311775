"""Showing, without a search, that an optimal clustering stays optimal after a few weights have changed.

Among the clusterings that treat the changed edges as the optimum does, all costs shift alike, so it stays the best.
Reduced-cost fixing of each changed edge rules out the others. Duals are kept for the complete, uncontracted graph,
where the cycles through an edge usually have enough reduced cost to move onto it. A test takes O(n²).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rbig_ilp.arrays import Int32Array, Int64Array
from rbig_ilp.graph.components import find_representatives
from rbig_ilp.graph.graph import FORBIDDEN, Graph, compute_density
from rbig_ilp.model.instance import Instance
from rbig_ilp.runtime.jit import as_int64, compile_kernel
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.heuristics.local_search import run_local_search
from rbig_ilp.solver.relaxations.cut_rounds import CutRounds
from rbig_ilp.solver.relaxations.cutting_planes import DualAscentRelaxation
from rbig_ilp.solver.relaxations.lagrangian import (
    LagrangianBound,
    add_cuts_to_bound,
    compute_fixing_threshold,
    compute_lagrangian_bound,
    reweight_bound,
)
from rbig_ilp.solver.scaling import Scale, ScaledInstance, is_integral
from rbig_ilp.solver.search_parameters import SensitivityParameters
from rbig_ilp.solver.separators.cuts import CutMatrix, CutPool
from rbig_ilp.solver.separators.cycles import pack_cycles
from rbig_ilp.solver.tree.subproblem import Subproblem

Pairs = list[tuple[int, int]]


def is_analysis_worthwhile(instance: Instance, changed_pair_count: int, context: SolveContext) -> bool:
    """On a sparse graph, a search takes less time than work on all pairs."""
    parameters = context.parameters.sensitivity
    is_dense = compute_density(instance.n, len(instance.w)) > context.parameters.tree.min_dense_density
    return is_dense and instance.n <= parameters.max_nodes and changed_pair_count <= parameters.max_changed_pairs


@dataclass(frozen=True, eq=False)
class SensitivityAnalysis:
    """Cuts and duals for the complete graph of an instance, and the bound that they give."""

    scaled: ScaledInstance
    cut_pools: tuple[CutPool, ...]
    bound: LagrangianBound

    @classmethod
    def from_instance(cls, instance: Instance, previous: Self | None, parameters: SensitivityParameters) -> Self:
        """Start from the duals of `previous` if its scale still suits the weights."""
        max_weight = float(np.abs(instance.w).max())
        if previous and not max_weight <= previous.scaled.scale.cap <= parameters.weight_headroom**2 * max_weight:
            previous = None
        if previous:
            scale = previous.scaled.scale
        else:
            scale = Scale.from_capacity(parameters.weight_headroom * max_weight, parameters.max_nodes**2)
        scaled = ScaledInstance.from_instance(instance, scale)
        if not scaled.graph.is_complete:
            scaled = scaled._replace(graph=scaled.graph.densify()[0])
        graph = scaled.graph
        cuts = CutPool()
        if previous:
            old = previous.scaled
            if np.array_equal(old.node_map, scaled.node_map) and np.array_equal(old.graph.forbidden, graph.forbidden):
                return replace(previous, scaled=scaled, bound=reweight_bound(previous.bound, old.graph, graph))
            node_map = scaled.node_map[find_representatives(old.node_map)]
            cuts = CutPool.concatenate(previous.cut_pools).remap_nodes(node_map)
        return cls(scaled, (cuts,), compute_lagrangian_bound(graph, CutMatrix.from_pool(graph, cuts)))

    def confirm_optimality(
        self, instance: Instance, labels: Int32Array, changed_pairs: Pairs, context: SolveContext
    ) -> tuple[Self, bool]:
        """Return the updated analysis, and whether `labels`, optimal before the change, are proven to remain so."""
        graph, node_map = self.scaled.graph, self.scaled.node_map
        clusters = labels[find_representatives(node_map)]
        pairs = [(int(node_map[i]), int(node_map[j])) for i, j in changed_pairs if node_map[i] != node_map[j]]
        cost = graph.compute_cost(clusters)
        is_scaling_exact = self.scaled.scale.exponent >= 0 and is_integral(instance.w)
        cutoff = cost if is_scaling_exact else cost + len(instance.w)  # scaling took less than 1 from each edge
        analysis, is_optimal = self._fix_pairs(clusters, pairs, cutoff, context)
        if is_optimal and len(self.cut_pools) < context.parameters.sensitivity.max_cut_pools:
            return analysis, True
        start = graph.split_disconnected_clusters(clusters)
        if graph.compute_cost(run_local_search(graph, start, context.token, context.parameters.local_search)) < cost:
            return self, False
        return self._reoptimize_duals(clusters, pairs, context)._fix_pairs(clusters, pairs, cutoff, context)

    def _fix_pairs(self, clusters: Int32Array, pairs: Pairs, cutoff: int, context: SolveContext) -> tuple[Self, bool]:
        """Move reduced cost onto each pair until it can be fixed as in `clusters`."""
        graph, cut_pools, bound = self.scaled.graph, self.cut_pools, self.bound
        for a, b in pairs:
            edge = graph.get_edge_index(a, b)
            if graph.forbidden[edge]:
                continue
            sign = 1 if clusters[a] == clusters[b] else -1
            signed_reduced_cost = sign * int(bound.reduced_costs[edge])
            if (shortfall := compute_fixing_threshold(graph, bound, cutoff) - signed_reduced_cost) >= 0:
                opposing_cost = max(-signed_reduced_cost, 0)  # cancelling it closes as much of the gap
                amount = max(shortfall - opposing_cost, opposing_cost)
                amount += int(amount * context.parameters.sensitivity.amount_margin_fraction) + graph.m
                new_cuts = _pack_cycles_through_edge(graph, bound.reduced_costs, clusters, a, b, amount, context)
                cut_pools = (*cut_pools, new_cuts)
                bound = add_cuts_to_bound(bound, CutMatrix.from_pool(graph, new_cuts))
            if bound.value < cutoff and sign * bound.reduced_costs[edge] <= compute_fixing_threshold(
                graph, bound, cutoff
            ):
                return self, False
        return replace(self, cut_pools=cut_pools, bound=bound), True

    def _reoptimize_duals(self, clusters: Int32Array, pairs: Pairs, context: SolveContext) -> Self:
        """Dual ascent leaves no excess reduced cost, so it runs on weights that favour the clustering less.

        First all weights that agree with the clustering are halved. Then only the changed edges are perturbed, which
        undoes the first step just where the clustering did not survive it.
        """
        graph = self.scaled.graph
        cuts = CutPool.concatenate(self.cut_pools)
        x = graph.to_incidence_vector(clusters)
        initial = replace(Subproblem.from_graph(graph), x=x)
        perturbed_weights = graph.w.copy()
        for a, b in pairs:
            if not graph.forbidden[edge := graph.get_edge_index(a, b)]:
                perturbed_weights[edge] += int(initial.weight_scale) * (-1 if x[edge] else 1)
        stages = [perturbed_weights]
        if len(self.cut_pools) > 2 or not len(cuts.duals):  # the excess has been used up, or never existed
            keeps_weight = graph.forbidden | ((perturbed_weights > 0) != (x > 0))
            stages.insert(0, np.where(keeps_weight, perturbed_weights, perturbed_weights // 2))
        warm_round_count = context.parameters.separation.triangle_only_rounds - 1
        for weights in stages:
            round_count = warm_round_count if len(cuts.duals) else 0
            subproblem = replace(initial, graph=replace(graph, w=weights), cuts=cuts, round_count=round_count)
            rounds = _run_dual_ascent(subproblem, subproblem.graph.compute_cost(clusters), context)
            cuts = CutPool(rounds.cuts.packed_cuts, rounds.cuts.duals)
        return replace(self, cut_pools=(cuts,), bound=reweight_bound(rounds.latest_bound, rounds.graph, graph))


def _run_dual_ascent(subproblem: Subproblem, cost: int, context: SolveContext) -> CutRounds:
    parameters = context.parameters.sensitivity
    dual_solver = DualAscentRelaxation().create_dual_solver(subproblem, context)
    rounds = CutRounds(subproblem, dual_solver, np.random.default_rng(0), context)
    history, window = rounds.bound_history, parameters.tailing_off_rounds
    while len(history) < parameters.max_rounds and not context.token.poll_should_stop():
        gap = cost - rounds.latest_bound.value
        is_tailing_off = (
            len(history) > window and history[-1] - history[-1 - window] < parameters.tailing_off_threshold * gap
        )
        if gap < parameters.min_gap * subproblem.weight_scale or is_tailing_off:
            break
        rounds.run_round()
    return rounds


def _pack_cycles_through_edge(
    graph: Graph, reduced_costs: Int64Array, clusters: Int32Array, a: int, b: int, amount: int, context: SolveContext
) -> CutPool:
    """Return cycles through (a, b), within their clusters, whose duals sum to `amount` if possible."""
    parameters = context.parameters.sensitivity
    arrays = graph.edge_indptr, graph.w, reduced_costs, clusters
    nodes = _select_support_nodes(*arrays, a, b, parameters.capacity_factor * amount)
    min_capacity = int(parameters.min_capacity_fraction * amount)
    residual_graph = Graph(len(nodes), *_build_residual_edges(*arrays, nodes, a, b, amount, min_capacity))
    return pack_cycles(residual_graph, context.token, context.parameters.cycles).remap_nodes(nodes)


@compile_kernel
def _get_signed_reduced_cost(
    edge_indptr: Int32Array, w: Int64Array, reduced_costs: Int64Array, clusters: Int32Array, i: int, j: int
) -> int:
    """Return the reduced cost of the edge (i, j), positive if it agrees with the clustering."""
    edge = edge_indptr[min(i, j)] + abs(i - j) - 1
    reduced_cost = FORBIDDEN if w[edge] == FORBIDDEN else reduced_costs[edge]
    return reduced_cost if clusters[i] == clusters[j] else -reduced_cost


@compile_kernel
def _select_support_nodes(
    edge_indptr: Int32Array,
    w: Int64Array,
    reduced_costs: Int64Array,
    clusters: Int32Array,
    a: int,
    b: int,
    required_capacity: int,
) -> Int32Array:
    """Return a, b and the members of their clusters whose triangles with (a, b) have the largest capacities."""
    capacities = np.full(len(clusters), -1, np.int64)
    is_selected = np.zeros(len(clusters), np.bool_)
    is_selected[a] = is_selected[b] = True
    for node in range(len(clusters)):
        if not is_selected[node] and (clusters[node] == clusters[a] or clusters[node] == clusters[b]):
            a_capacity = _get_signed_reduced_cost(edge_indptr, w, reduced_costs, clusters, a, node)
            b_capacity = _get_signed_reduced_cost(edge_indptr, w, reduced_costs, clusters, b, node)
            capacities[node] = max(min(a_capacity, b_capacity), 0)
    while required_capacity > 0:
        node = int(capacities.argmax())
        if capacities[node] < 0:
            break
        required_capacity -= capacities[node]
        capacities[node] = -1
        is_selected[node] = True
    return np.flatnonzero(is_selected).astype(np.int32)


@compile_kernel
def _build_residual_edges(
    edge_indptr: Int32Array,
    w: Int64Array,
    reduced_costs: Int64Array,
    clusters: Int32Array,
    nodes: Int32Array,
    a: int,
    b: int,
    amount: int,
    min_capacity: int,
) -> tuple[Int32Array, Int32Array, Int64Array]:
    """Return the reduced costs among `nodes` that agree with the clustering, and `amount` against it on (a, b)."""
    pair_count = len(nodes) * (len(nodes) - 1) // 2
    u, v = np.empty(pair_count, np.int32), np.empty(pair_count, np.int32)
    weights = np.empty(pair_count, np.int64)
    edge_count = 0
    for i in range(len(nodes)):
        for j in range(i + 1, len(nodes)):
            left, right = as_int64(nodes[i]), as_int64(nodes[j])
            is_changed = left == min(a, b) and right == max(a, b)
            capacity = -amount
            if not is_changed:
                capacity = _get_signed_reduced_cost(edge_indptr, w, reduced_costs, clusters, left, right)
            if is_changed or capacity > min_capacity:
                u[edge_count], v[edge_count] = i, j
                weights[edge_count] = capacity if clusters[left] == clusters[right] else -capacity
                edge_count += 1
    return u[:edge_count], v[:edge_count], weights[:edge_count]
