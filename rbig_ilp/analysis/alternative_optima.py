"""Testing an optimum for uniqueness, and enumerating all optima.

Every weight is perturbed against a known optimum, and the problem is solved again. If that optimum remains optimal, no
other exists. Otherwise the search branches on an edge where the two solutions differ, as Lawler (1972) does for the k
best solutions. Invariant: the subproblems in the queue are disjoint, each contains exactly one known optimum, and
together they contain all optima. The enumeration takes about two solves per optimum of a component.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any, Self

import numpy as np

from rbig_ilp.arrays import BoolArray, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.problem_loader import load_problem
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.model.options import ProblemOptions, SolveOptions
from rbig_ilp.model.pairs import label_pair_components, select_edges
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.model.problem import Problem
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.model.result import Result
from rbig_ilp.runtime.clock import get_work_time
from rbig_ilp.solver.api import solve

RELATIVE_TOLERANCE = 1e-9  # fractional costs that agree to this tolerance are tied
# The primal heuristics find most alternative optima. Only their absence needs a proof.
_HEURISTIC_GAP = 1.0
_EXACT_GAP = 0.0
# A larger perturbation makes the proof easier, but also yields more solutions that are only nearly optimal.
_INTEGRAL_PERTURBATION = 2.0**-6
_RELATIVE_PERTURBATION = 1e-4  # of the median absolute weight
_MIN_RELATIVE_PERTURBATION = 8 * RELATIVE_TOLERANCE  # of the cost; a smaller one is within the solver's tolerance
_MAX_EXACT_INTEGER = 2**53
_MAX_SCALED_WEIGHT_SUM = 2**50


@dataclass(frozen=True, eq=False)
class Optima:
    """Optimal clusterings.

    Attributes
    ----------
    clusterings
        One label array per optimum; empty if no optimum is proven.
    more
        Whether further optima exist; None if the search ended before that was decided.
    interrupted
        Whether Ctrl-C ended the search.
    """

    clusterings: list[Int64Array]
    more: bool | None
    interrupted: bool = False

    @classmethod
    def from_result(cls, result: Result) -> Self:
        """Return what a single solve shows."""
        return cls([result.labels] if result.status == "optimal" else [], None, result.status == "interrupted")

    @property
    def unique(self) -> bool | None:
        """Whether there is exactly one optimum; None if that is undecided."""
        if len(self.clusterings) > 1 or self.more:
            return False
        return None if self.more is None else True


def has_integral_costs(instance: Instance, cost: float) -> bool:
    """Return whether costs near `cost` are integers that floats represent exactly."""
    return cost < _MAX_EXACT_INTEGER and bool((instance.w == np.trunc(instance.w)).all())


def compute_tie_tolerance(instance: Instance, cost: float) -> float:
    """Return the amount by which a cost may exceed `cost` and still be tied with it."""
    return 0.0 if has_integral_costs(instance, cost) else RELATIVE_TOLERANCE * cost


def _get_joined_mask(instance: Instance, labels: Int64Array) -> BoolArray:
    return labels[instance.u] == labels[instance.v]


def _find_differing_edges(instance: Instance, labels: Int64Array, other_labels: Int64Array) -> Int64Array:
    return np.flatnonzero(_get_joined_mask(instance, labels) != _get_joined_mask(instance, other_labels))


def _label_components(instance: Instance, edge_mask: BoolArray) -> Int64Array:
    """Label the components of the must-links and the selected non-negative edges; an optimum needs no others."""
    edge_mask = edge_mask & (instance.w >= 0)
    return label_pair_components(instance.n, select_edges(instance, edge_mask), instance.must_link)


def _split_disconnected_clusters(instance: Instance, labels: Int64Array) -> Int64Array:
    return _label_components(instance, _get_joined_mask(instance, labels))


def _remove_edges_between_components(problem: Problem, components: Int64Array) -> Problem:
    instance = problem.instance
    edge_mask = _get_joined_mask(instance, components)
    u, v, w = instance.u[edge_mask], instance.v[edge_mask], instance.w[edge_mask]
    return Problem(Instance(instance.nodes, u, v, w, instance.must_link, instance.cannot_link), problem.source_ids)


def _fix_edge(problem: Problem, edge: int, joined: bool) -> Problem:
    instance = problem.instance
    pair = np.array([instance.u[edge], instance.v[edge]], np.int32)
    if joined:
        instance = replace(instance, must_link=np.vstack([instance.must_link, pair]))
    else:
        instance = replace(instance, cannot_link=np.vstack([instance.cannot_link, pair]))
    return replace(problem, original_instance=instance)


def _choose_initial_perturbation(instance: Instance, cost: float) -> float:
    if has_integral_costs(instance, cost) or not instance.w.any():
        return _INTEGRAL_PERTURBATION
    return _RELATIVE_PERTURBATION * float(np.median(np.abs(instance.w[instance.w != 0])))


def _perturb_problem(problem: Problem, labels: Int64Array, perturbation: float) -> tuple[Problem, bool]:
    """Reward each edge that differs from `labels`. Also return whether a smaller perturbation would be detectable."""
    instance = problem.instance
    directions = np.where(_get_joined_mask(instance, labels), -1.0, 1.0)
    cost = instance.cost(labels)
    scale = 2.0 ** math.ceil(-math.log2(perturbation))
    if has_integral_costs(instance, cost) and 1 <= scale < _MAX_SCALED_WEIGHT_SUM / (1 + np.abs(instance.w).sum()):
        weights = instance.w * scale + directions
        can_decrease = True
    else:
        min_perturbation = _MIN_RELATIVE_PERTURBATION * cost
        weights = instance.w + directions * max(perturbation, min_perturbation)
        can_decrease = perturbation > min_perturbation
    return replace(problem, original_instance=replace(instance, w=weights)), can_decrease


class _TimeLimitError(Exception):
    """The time limit of the enumeration has expired."""


class _OptimaSearch:
    """The solves of one enumeration, which share the time limit of `options`."""

    def __init__(self, options: SolveOptions) -> None:
        self._options = options
        self._deadline = None if options.time_limit is None else get_work_time() + options.time_limit

    def _solve(self, problem: Problem, gap: float, start: Int64Array) -> Int64Array:
        remaining_time = None if self._deadline is None else self._deadline - get_work_time()
        if remaining_time is not None and remaining_time <= 0:
            raise _TimeLimitError
        result = solve(problem, start=start, solve_options=replace(self._options, time_limit=remaining_time, gap=gap))
        if result.status == "time_limit":
            raise _TimeLimitError
        if result.status == "interrupted":
            raise KeyboardInterrupt
        return _split_disconnected_clusters(problem.instance, result.labels)

    def iterate_degenerate_components(
        self, problem: Problem, optimum: Int64Array
    ) -> Iterator[tuple[Int64Array, Problem, Int64Array]]:
        """Yield the nodes, the problem and the new solution of each component whose optimum a perturbation changes."""
        components = _label_components(problem.instance, problem.instance.w >= 0)
        problem = _remove_edges_between_components(problem, components)
        undecided_mask = np.bincount(components)[components] > 1
        for gap in (_HEURISTIC_GAP, _EXACT_GAP):
            if not undecided_mask.any():
                return
            nodes = np.flatnonzero(undecided_mask)
            subproblem = problem.extract_subproblem(undecided_mask)
            instance = subproblem.instance
            labels = canonicalize_labels(optimum[nodes])
            perturbation = _choose_initial_perturbation(instance, instance.cost(labels))
            solution = self._solve(_perturb_problem(subproblem, labels, perturbation)[0], gap, labels)

            differing_nodes = nodes[instance.u[_find_differing_edges(instance, solution, labels)]]
            degenerate_mask = np.isin(components[nodes], components[differing_nodes])
            subproblem = subproblem.extract_subproblem(degenerate_mask)
            solution = solution[degenerate_mask]
            nodes = nodes[degenerate_mask]
            undecided_mask[nodes] = False
            node_components = components[nodes]
            for component in np.unique(node_components):
                mask = node_components == component
                yield nodes[mask], subproblem.extract_subproblem(mask), canonicalize_labels(solution[mask])

    def iterate_alternative_optima(
        self, problem: Problem, optimum: Int64Array, first_solution: Int64Array
    ) -> Iterator[Int64Array]:
        """Yield the other optima of one component. `first_solution` solves its first perturbed problem."""
        instance = problem.instance
        optimal_cost = instance.cost(optimum)
        max_tied_cost = optimal_cost + compute_tie_tolerance(instance, optimal_cost)
        perturbation = _choose_initial_perturbation(instance, optimal_cost)
        precomputed_solution: Int64Array | None = first_solution
        queue = deque([(problem, optimum, _HEURISTIC_GAP)])
        while queue:
            subproblem, labels, gap = queue.popleft()
            perturbed_problem, can_decrease = _perturb_problem(subproblem, labels, perturbation)
            if precomputed_solution is None:
                solution = self._solve(perturbed_problem, gap, labels)
            else:
                solution = precomputed_solution
                precomputed_solution = None
            differing_edges = _find_differing_edges(instance, solution, labels)
            if not len(differing_edges):
                if gap == _HEURISTIC_GAP:
                    queue.append((subproblem, labels, _EXACT_GAP))
                continue
            cost = instance.cost(solution)
            if cost > max_tied_cost and can_decrease:
                perturbation = min(perturbation, (cost - optimal_cost) / len(differing_edges)) / 2
                queue.appendleft((subproblem, labels, gap))
                continue
            edge = int(differing_edges[0])
            is_joined = bool(_get_joined_mask(instance, labels)[edge])
            queue.appendleft((_fix_edge(subproblem, edge, is_joined), labels, _HEURISTIC_GAP))
            sibling = _fix_edge(subproblem, edge, not is_joined)
            if cost > max_tied_cost:
                solution = self._solve(sibling, _EXACT_GAP, solution)
            if instance.cost(solution) <= max_tied_cost:
                queue.appendleft((sibling, solution, _HEURISTIC_GAP))
                yield solution


class _OptimaProduct:
    """The optima of the whole problem, as the Cartesian product of the optima of its components."""

    def __init__(self, optimum: Int64Array) -> None:
        self.optimum = optimum
        self.count = 1
        self._components: dict[int, tuple[Int64Array, list[Int64Array]]] = {}

    def add_optimum(self, nodes: Int64Array, labels: Int64Array) -> None:
        """Record another optimum of the component with these nodes."""
        _, solutions = self._components.setdefault(int(nodes[0]), (nodes, [canonicalize_labels(self.optimum[nodes])]))
        self.count = self.count // len(solutions) * (len(solutions) + 1)
        solutions.append(labels)

    def iterate_clusterings(self) -> Iterator[Int64Array]:
        components = list(self._components.values())
        for combination in product(*(solutions for _, solutions in components)):
            combined = self.optimum.copy()
            for (nodes, _), labels in zip(components, combination, strict=True):
                combined[nodes] = len(combined) + nodes[labels]
            yield canonicalize_labels(combined)


def _collect_optima(problem: Problem, optima_product: _OptimaProduct, limit: int, options: SolveOptions) -> None:
    """Add optima to `optima_product` until it has all of them, or more than `limit`."""
    search = _OptimaSearch(options)
    optimum = optima_product.optimum
    for nodes, component, solution in search.iterate_degenerate_components(problem, optimum):
        for labels in search.iterate_alternative_optima(component, canonicalize_labels(optimum[nodes]), solution):
            optima_product.add_optimum(nodes, labels)
            if optima_product.count > limit:
                return


def enumerate_optima(problem: Problem, result: Result, limit: int, options: SolveOptions) -> Optima:
    """List up to `limit` optima, starting with the one in `result`; none if that is not proven."""
    if result.status != "optimal":
        return Optima.from_result(result)
    optima_product = _OptimaProduct(_split_disconnected_clusters(problem.instance, result.labels))
    more: bool | None = False
    interrupted = False
    try:
        _collect_optima(problem, optima_product, limit, options)
    except (_TimeLimitError, KeyboardInterrupt) as error:
        more = None
        interrupted = isinstance(error, KeyboardInterrupt)
    if optima_product.count > limit:
        more = True
    return Optima(list(islice(optima_product.iterate_clusterings(), limit)), more, interrupted)


@expand_option_keywords
def optima(
    data: Any,
    limit: int = 100,
    *,
    solve_options: SolveOptions = SolveOptions(),
    problem_options: ProblemOptions = ProblemOptions(),
    read_options: ReadOptions = ReadOptions(),
) -> Optima:
    """List the optimal clusterings of `data`. `time_limit` applies to the enumeration as a whole.

    Clusterings that differ only by joining parts with no edge between them count as one.

    Parameters
    ----------
    data
        Anything that `rbig_ilp.solve` accepts.
    limit
        The maximum number of clusterings to list.

    Returns
    -------
    Optima
        The `clusterings`, whether there are `more`, and whether the optimum is `unique`.
    """
    if limit < 1:
        raise InputError(f"`limit` is {limit}", "Ask for 1 or more clusterings.")
    problem = load_problem(data, read_options, problem_options)
    result = solve(problem, solve_options=solve_options)
    if solve_options.time_limit is not None:
        solve_options = replace(solve_options, time_limit=max(0.0, solve_options.time_limit - result.seconds))
    return enumerate_optima(problem, result, limit, solve_options)
