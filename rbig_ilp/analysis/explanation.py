"""Sensitivity analysis for one pair: why two nodes are together or apart, and what the opposite would cost.

Some optimum has no cluster that spans two components of the positive edges and must-links. So only the components of
the two nodes are solved: once as they are, and once with the opposite relation as a constraint.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import pairwise
from typing import Any

import numpy as np

from rbig_ilp.arrays import Int32Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.problem_loader import load_problem
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.model.modularity import Modularity
from rbig_ilp.model.options import ProblemOptions, SolveOptions
from rbig_ilp.model.pairs import split_disconnected_clusters
from rbig_ilp.model.partition import find_connected_components
from rbig_ilp.model.problem import Problem
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.model.result import Progress, Result
from rbig_ilp.solver.api import solve

# Fuzzy matching is slow, so suggestions for an unknown id are searched among this many ids only.
_MAX_SUGGESTION_CANDIDATES = 20_000
# A cost difference up to this fraction of the changed edges' absolute weight is rounding error, and counts as a tie.
_TIE_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Explanation:
    """The relation of two nodes in the best clustering, and the best clustering with the opposite relation.

    With modularity, all costs and weights are in units of Q. The last four attributes are None if the constraints
    make the opposite relation infeasible.

    Attributes
    ----------
    left, right
        The ids of the two nodes.
    together
        Whether they are in the same cluster.
    weight
        The weight of their edge; None for a non-edge.
    clusters
        The members of the cluster of `left`, and of `right`.
    bottleneck_path
        If they are together: the path between them that maximises the minimum weight, as (node, node, weight).
    positive_weight, negative_weight
        If they are apart: the total positive weight and absolute negative weight between their clusters.
    status
        "optimal" if both solves were; otherwise the status of one that stopped early.
    extra_cost
        The increase in cost from the opposite relation.
    extra_cost_range
        Proven lower and upper bounds on that increase.
    opposite_clusters
        Like `clusters`, for the opposite relation.
    changes
        The edges that would change, as (node, node, weight, "cut" or "joined"), by decreasing absolute weight.
    """

    left: str
    right: str
    together: bool
    weight: float | None
    clusters: tuple[list[str], list[str]]
    bottleneck_path: list[tuple[str, str, float]]
    positive_weight: float
    negative_weight: float
    status: str
    extra_cost: float | None = None
    extra_cost_range: tuple[float, float] | None = None
    opposite_clusters: tuple[list[str], list[str]] | None = None
    changes: list[tuple[str, str, float, str]] | None = None

    @property
    def tied(self) -> bool:
        """Whether the two nodes are together in one optimum and apart in another."""
        return self.status == "optimal" and self.extra_cost == 0


@dataclass(frozen=True, eq=False)
class _PairProblem:
    """The subproblem that contains the nodes `left` and `right`. `scale` converts its costs to the reported unit."""

    problem: Problem
    left: int
    right: int
    scale: float

    def get_weight(self, first: int, second: int) -> float | None:
        instance = self.problem.instance
        weights = instance.w[(instance.u == min(first, second)) & (instance.v == max(first, second))]
        return float(weights[0] * self.scale) if len(weights) else None

    def get_clusters(self, labels: Int64Array) -> tuple[list[str], list[str]]:
        nodes = self.problem.instance.nodes
        left_members = np.flatnonzero(labels == labels[self.left]).tolist()
        right_members = np.flatnonzero(labels == labels[self.right]).tolist()
        return [nodes[index] for index in left_members], [nodes[index] for index in right_members]


def _get_node_index(instance: Instance, node: object) -> int:
    node_id = str(node)
    if node_id not in instance.index:
        suggestions = get_close_matches(node_id, instance.nodes[:_MAX_SUGGESTION_CANDIDATES], 3) or instance.nodes[:3]
        raise InputError(f"there is no node {node_id!r}", f"Ids look like {', '.join(map(repr, suggestions))}.")
    return instance.index[node_id]


def _append_pair(links: Int32Array, left: int, right: int) -> Int32Array:
    return np.concatenate([links, np.array([[left, right]], np.int32)])


def _extract_pair_problem(problem: Problem, left: int, right: int) -> _PairProblem:
    instance = problem.instance
    scale = 1.0
    if problem.modularity is not None:
        # Modularity omits the pairs between connected components. A temporary must-link makes it include these.
        network = replace(problem.original_instance, must_link=_append_pair(instance.must_link, left, right))
        modularity = Modularity.from_network(network, problem.modularity.resolution)
        instance = replace(modularity.instance, must_link=instance.must_link)
        scale = modularity.objective_scale
    is_positive = instance.w > 0
    components = find_connected_components(
        instance.n,
        np.append(instance.u[is_positive], instance.must_link[:, 0]),
        np.append(instance.v[is_positive], instance.must_link[:, 1]),
    )
    node_mask = np.isin(components, components[[left, right]])
    subproblem = Problem(instance, problem.source_ids).extract_subproblem(node_mask)
    return _PairProblem(subproblem, int(node_mask[:left].sum()), int(node_mask[:right].sum()), scale)


def _find_bottleneck_path(pair: _PairProblem, labels: Int64Array) -> list[tuple[str, str, float]]:
    """Return the pair's path in a maximum spanning tree of its cluster, in which must-links have infinite weight."""
    import networkx as nx

    instance = pair.problem.instance
    in_cluster = labels == labels[pair.left]
    mask = (instance.w > 0) & in_cluster[instance.u] & in_cluster[instance.v]
    graph = nx.Graph()
    graph.add_weighted_edges_from(
        zip(instance.u[mask].tolist(), instance.v[mask].tolist(), instance.w[mask].tolist(), strict=True)
    )
    graph.add_edges_from(instance.must_link.tolist(), weight=np.inf)
    path = nx.shortest_path(nx.maximum_spanning_tree(graph), pair.left, pair.right)
    return [(instance.nodes[u], instance.nodes[v], pair.get_weight(u, v) or 0.0) for u, v in pairwise(path)]


def _describe_relation(pair: _PairProblem, labels: Int64Array, status: str) -> Explanation:
    instance = pair.problem.instance
    together = bool(labels[pair.left] == labels[pair.right])
    in_clusters = np.isin(labels, labels[[pair.left, pair.right]])
    is_crossing = in_clusters[instance.u] & in_clusters[instance.v] & (labels[instance.u] != labels[instance.v])
    crossing_weights = instance.w[is_crossing] * pair.scale
    return Explanation(
        left=instance.nodes[pair.left],
        right=instance.nodes[pair.right],
        together=together,
        weight=pair.get_weight(pair.left, pair.right),
        clusters=pair.get_clusters(labels),
        bottleneck_path=_find_bottleneck_path(pair, labels) if together else [],
        positive_weight=float(crossing_weights[crossing_weights > 0].sum()),
        negative_weight=float(np.abs(crossing_weights[crossing_weights < 0]).sum()),
        status=status,
    )


def _build_opposite_problem(pair: _PairProblem, together: bool) -> Problem | None:
    """Return the problem in which the pair must have the opposite relation, or None if that is infeasible."""
    instance = pair.problem.instance
    if together:
        instance = replace(instance, cannot_link=_append_pair(instance.cannot_link, pair.left, pair.right))
    else:
        instance = replace(instance, must_link=_append_pair(instance.must_link, pair.left, pair.right))
    problem = Problem(instance, pair.problem.source_ids)
    # The constraints are feasible if and only if the finest clustering that satisfies the must-links is.
    finest_labels = find_connected_components(instance.n, instance.must_link[:, 0], instance.must_link[:, 1])
    return None if problem.find_violating_nodes(finest_labels).any() else problem


def _add_comparison(explanation: Explanation, pair: _PairProblem, best: Result, opposite: Result) -> Explanation:
    instance = pair.problem.instance
    u, v = instance.u, instance.v
    is_joined = opposite.labels[u] == opposite.labels[v]
    edges = np.flatnonzero((is_joined != (best.labels[u] == best.labels[v])) & (instance.w != 0))
    edges = edges[np.argsort(-np.abs(instance.w[edges]), kind="stable")]
    weights = instance.w[edges] * pair.scale
    extra_cost = float(np.where(is_joined[edges], -weights, weights).sum())
    status = best.status if opposite.status == "optimal" or best.status == "interrupted" else opposite.status
    if status == "optimal":
        if extra_cost <= _TIE_TOLERANCE * np.abs(weights).sum():
            extra_cost = 0.0
        extra_cost_range = (extra_cost, extra_cost)
    else:
        extra_cost_range = (
            (opposite.lower_bound - best.cost) * pair.scale,
            (opposite.cost - best.lower_bound) * pair.scale,
        )
    return replace(
        explanation,
        status=status,
        extra_cost=extra_cost,
        extra_cost_range=extra_cost_range,
        opposite_clusters=pair.get_clusters(opposite.labels),
        changes=[
            (instance.nodes[u[edge]], instance.nodes[v[edge]], weight, "joined" if is_joined[edge] else "cut")
            for edge, weight in zip(edges.tolist(), weights.tolist(), strict=True)
        ],
    )


def explain_problem(
    problem: Problem,
    left: object,
    right: object,
    solve_options: SolveOptions,
    progress: Callable[[Progress], None] | None = None,
) -> Explanation:
    """Like `explain`, for a loaded problem and with a `progress` callback for both solves."""
    left_index = _get_node_index(problem.original_instance, left)
    right_index = _get_node_index(problem.original_instance, right)
    if left_index == right_index:
        raise InputError(f"both nodes are {str(left)!r}", "Name two different nodes.")
    pair = _extract_pair_problem(problem, left_index, right_index)
    best = solve(pair.problem, solve_options=solve_options, progress=progress)
    best = replace(best, labels=split_disconnected_clusters(pair.problem.instance, best.labels))
    explanation = _describe_relation(pair, best.labels, best.status)

    opposite_problem = _build_opposite_problem(pair, explanation.together)
    if opposite_problem is None:
        return explanation
    if best.status == "interrupted":
        solve_options = replace(solve_options, time_limit=0.0)
    opposite = solve(opposite_problem, solve_options=solve_options, progress=progress)
    # Among equally good clusterings, prefer the one with the fewest changes.
    opposite = replace(opposite, labels=opposite_problem.crossover_partitions(opposite.labels, best.labels))
    return _add_comparison(explanation, pair, best, opposite)


@expand_option_keywords
def explain(
    data: Any,
    left: object,
    right: object,
    *,
    solve_options: SolveOptions = SolveOptions(),
    problem_options: ProblemOptions = ProblemOptions(),
    read_options: ReadOptions = ReadOptions(),
) -> Explanation:
    """Explain why two nodes are together or apart, and solve again with the opposite relation as a constraint.

    `time_limit` and `gap` apply to each of the two solves.

    Parameters
    ----------
    data
        The input, in any form that `solve` accepts.
    left, right
        The ids of the two nodes.

    Returns
    -------
    Explanation
        Whether the nodes are `together`, and the `extra_cost` and `changes` of the opposite relation.
    """
    return explain_problem(load_problem(data, read_options, problem_options), left, right, solve_options)
