"""The metrics of a clustering: its cost, its gap to the optimum, and its agreement with a ground truth."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from rbig_ilp.analysis.alternative_optima import RELATIVE_TOLERANCE, compute_tie_tolerance, has_integral_costs
from rbig_ilp.arrays import Int64Array
from rbig_ilp.formats.labels import ParsedClustering
from rbig_ilp.formats.labels.clustering import format_node_sample
from rbig_ilp.grading.candidates import CandidateResult
from rbig_ilp.grading.suboptimal_blocks import BlockComparison, SuboptimalBlock
from rbig_ilp.model.partition import PairConfusion, compare_partitions, compare_to_truth
from rbig_ilp.model.problem import Problem
from rbig_ilp.model.result import Result


@dataclass(frozen=True, eq=False)
class SolutionMetrics:
    """The metrics of one graded clustering. Those that could not be computed are None.

    Attributes
    ----------
    name
        The candidate's name.
    labels, cost, modularity
        The clustering, its cost and, if that is the objective, its modularity.
    excess, ratio
        The cost minus, and divided by, the least cost known.
    excess_at_most, ratio_at_most
        The same for the lower bound. They equal `excess` and `ratio` if the optimum is proven.
    to_optimum, to_truth
        The pair counts against the nearest known optimum, and against the ground truth.
    mistakes
        The blocks of nodes that contribute most to `excess`.
    seconds
        The running time of a program, function or heuristic.
    layout, columns, notes
        How the clustering was parsed, as in `ParsedClustering`.
    note
        How the clustering was read and how its run ended, as one phrase.
    error
        Why there is no feasible clustering.
    """

    name: str
    labels: Int64Array | None = field(default=None, repr=False)
    cost: float | None = None
    modularity: float | None = None
    excess: float | None = None
    ratio: float | None = None
    excess_at_most: float | None = None
    ratio_at_most: float | None = None
    to_optimum: PairConfusion | None = None
    to_truth: PairConfusion | None = None
    mistakes: Sequence[SuboptimalBlock] = field(default=(), repr=False)
    seconds: float | None = None
    layout: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    note: str = ""
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return one object of the list "solutions" in the JSON output."""
        cost_fields = ("name", "cost", "excess", "excess_at_most", "ratio", "ratio_at_most")
        return {
            **{name: getattr(self, name) for name in cost_fields},
            "clusters": None if self.labels is None else int(self.labels.max(initial=-1)) + 1,
            "frobenius_to_optimum": None if self.to_optimum is None else self.to_optimum.frobenius,
            **build_truth_metrics(self.to_truth),
            **({} if self.modularity is None else {"modularity": self.modularity}),
            "seconds": self.seconds,
            "mistakes": [asdict(block) for block in self.mistakes],
            "layout": self.layout,
            "columns": dict(self.columns),
            "notes": list(self.notes),
            "note": self.note,
            "error": self.error,
        }


def build_truth_metrics(to_truth: PairConfusion | None) -> dict[str, float]:
    """Return the pairwise metrics under their JSON keys; without a ground truth there are none."""
    if to_truth is None:
        return {}
    fractions = {name: getattr(to_truth, name) for name in ("precision", "recall", "f1", "adjusted_rand")}
    return {"frobenius_to_truth": to_truth.frobenius, **fractions}


def evaluate_candidate(
    problem: Problem, name: str, result: CandidateResult, truth: ParsedClustering | None
) -> SolutionMetrics:
    """Return the metrics that do not depend on the optimum."""
    clustering = result.clustering
    if clustering is None:
        return SolutionMetrics(name, error=result.error)
    cost = problem.compute_cost(clustering.labels)
    violating_nodes = np.flatnonzero(problem.find_violating_nodes(clustering.labels))
    error = None
    if len(violating_nodes):
        error = f"it breaks a constraint at {format_node_sample(problem.original_instance.nodes, violating_nodes)}"
    return SolutionMetrics(
        name,
        clustering.labels,
        cost,
        modularity=_compute_modularity(problem, cost),
        to_truth=None if truth is None else compare_to_truth(clustering.labels, truth.labels),
        seconds=result.seconds,
        layout=clustering.layout,
        columns=clustering.columns,
        notes=clustering.notes,
        note=result.note,
        error=error,
    )


def select_best_labels(solutions: Iterable[SolutionMetrics]) -> Int64Array | None:
    """Return the feasible clustering of least cost, if there is one."""
    feasible = [solution for solution in solutions if solution.error is None]
    return min(feasible, key=lambda solution: solution.cost or 0.0).labels if feasible else None


def update_incumbent(problem: Problem, result: Result, labels: Int64Array | None) -> Result:
    """Return `result` with `labels` as its clustering, if they cost less than what an unfinished solve found."""
    if labels is None or result.status == "optimal":
        return result
    cost = problem.compute_cost(labels)
    if cost >= result.cost:
        return result
    lower_bound = min(result.lower_bound, cost)
    modularity = _compute_modularity(problem, cost)
    return replace(result, labels=labels, cost=cost, lower_bound=lower_bound, modularity=modularity)


def add_gap_metrics(
    problem: Problem, solution: SolutionMetrics, result: Result, optima: Sequence[Int64Array], max_mistakes: int
) -> SolutionMetrics:
    """Add the metrics that follow from `result`, which must cost no more than `solution`, and the known `optima`."""
    labels = solution.labels
    cost = solution.cost
    if labels is None or cost is None or solution.error:
        return solution
    is_tied = cost <= result.cost + compute_tie_tolerance(problem.instance, result.cost)
    references = [labels] if is_tied else optima or [result.labels]
    to_optimum, comparison = min(
        (_compare_to_optimum(problem, labels, cost, optimum) for optimum in references),
        key=lambda pair: pair[0].wrong_pairs,
    )
    lower_bound = result.cost if result.status == "optimal" else result.lower_bound
    excess = 0.0 if is_tied else cost - result.cost
    excess_at_most = excess + (result.cost - lower_bound)
    return replace(
        solution,
        excess=excess,
        excess_at_most=excess_at_most,
        ratio=_compute_ratio(excess, result.cost),
        ratio_at_most=_compute_ratio(excess_at_most, lower_bound),
        to_optimum=to_optimum,
        mistakes=comparison.list_suboptimal_blocks(max_mistakes),
    )


def _compare_to_optimum(
    problem: Problem, labels: Int64Array, cost: float, optimum: Int64Array
) -> tuple[PairConfusion, BlockComparison]:
    instance = problem.instance
    tolerance = 0.0 if has_integral_costs(instance, cost) else RELATIVE_TOLERANCE / 2
    comparison = BlockComparison(instance, labels, optimum, tolerance)
    # Modularity also charges for joining separate components, so a block without excess on its edges may not be a tie.
    has_implicit_cost = problem.modularity is not None and cost > instance.cost(labels) * (1 + RELATIVE_TOLERANCE)
    reference = optimum if has_implicit_cost else comparison.build_nearest_optimum()
    return compare_partitions(labels, reference), comparison


def _compute_modularity(problem: Problem, cost: float) -> float | None:
    return None if problem.modularity is None else problem.modularity.convert_cost(cost)


def _compute_ratio(excess: float, reference_cost: float) -> float:
    if reference_cost > 0:
        return (reference_cost + excess) / reference_cost
    return math.inf if excess else 1.0
