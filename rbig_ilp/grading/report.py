"""`rbig_ilp.grade`: how far clusterings are from the optimum of one instance."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rbig_ilp.analysis.alternative_optima import Optima, enumerate_optima
from rbig_ilp.errors import InputError
from rbig_ilp.formats.labels import ParsedClustering
from rbig_ilp.formats.problem_loader import load_problem
from rbig_ilp.grading.candidate_specs import is_executable, name_candidates
from rbig_ilp.grading.candidates import CandidateRunner
from rbig_ilp.grading.metrics import (
    SolutionMetrics,
    add_gap_metrics,
    build_truth_metrics,
    evaluate_candidate,
    select_best_labels,
    update_incumbent,
)
from rbig_ilp.grading.options import DEFAULT_CLUSTERING_OPTIONS, ClusteringOptions
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.model.options import ProblemOptions, SolveOptions
from rbig_ilp.model.partition import PairConfusion, compare_to_truth
from rbig_ilp.model.problem import Problem
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.model.result import Progress, Result
from rbig_ilp.solver.api import solve

# Without `ties`, uniqueness is tested for this long, and only after a solve that took no longer.
UNIQUENESS_TIME_LIMIT = 1.0
# The test is skipped for instances with more nodes plus edges than this.
MAX_UNIQUENESS_SIZE = 500_000


@dataclass(frozen=True, eq=False)
class Report:
    """The outcome of `grade`.

    Attributes
    ----------
    instance
        The input as it was read.
    result
        The solver's result, with a graded clustering as its incumbent if that is better.
    optima
        The known optimal clusterings.
    solutions
        The metrics of each candidate, in the order given.
    truth
        The ground truth as it was read. Its `extra_nodes` count as singletons of every clustering.
    """

    instance: Instance = field(repr=False)
    result: Result
    optima: Optima = field(repr=False)
    solutions: list[SolutionMetrics]
    truth: ParsedClustering | None = field(default=None, repr=False)

    @property
    def optimum(self) -> float:
        """The least cost known, which is the optimum if `proven`."""
        return self.result.cost

    @property
    def lower_bound(self) -> float:
        return self.result.lower_bound

    @property
    def proven(self) -> bool:
        return self.result.status == "optimal"

    @property
    def optimum_to_truth(self) -> PairConfusion | None:
        """The pair counts of the best known clustering against the ground truth."""
        return None if self.truth is None else compare_to_truth(self.result.labels, self.truth.labels)

    def to_dict(self) -> dict[str, Any]:
        """Convert the report to dicts and lists.

        Returns
        -------
        dict
            The object that `rbig-ilp grade --json` prints.
        """
        report: dict[str, Any] = {
            "status": self.result.status,
            "optimum": self.optimum,
            "lower_bound": self.lower_bound,
            "seconds": self.result.seconds,
            "unique": self.optima.unique,
            "columns": dict(self.instance.columns),
        }
        if self.result.modularity is not None:
            report["modularity"] = self.result.modularity
        if self.truth is not None:
            report["truth"] = self.truth.to_dict()
            report["optimum_to_truth"] = build_truth_metrics(self.optimum_to_truth)
        return report | {"solutions": [solution.to_dict() for solution in self.solutions]}


@expand_option_keywords
def grade(
    data: Any,
    *clusterings: Any,
    names: Sequence[str] | None = None,
    heuristics: Collection[str] | str | None = None,
    truth: Any = None,
    ties: int | None = None,
    mistakes: int = 3,
    progress: Callable[[Progress], None] | None = None,
    clustering_options: ClusteringOptions = DEFAULT_CLUSTERING_OPTIONS,
    solve_options: SolveOptions = SolveOptions(),
    problem_options: ProblemOptions = ProblemOptions(),
    read_options: ReadOptions = ReadOptions(),
) -> Report:
    """Solve `data`, and measure how far each clustering is from the optimum.

    `time_limit` applies separately to the solve, to the enumeration of optima and to each program.

    Parameters
    ----------
    data
        Anything that `rbig_ilp.solve` accepts.
    *clusterings
        Each is a path, an array of labels, a mapping from nodes to labels, a list of sets of nodes, a data frame,
        a `Result`, a `Program`, or a function that takes the `Instance` and returns a clustering.
    names
        One name for each of `clusterings`.
    heuristics
        Names of built-in heuristics to grade too, or "all", which is the default without `clusterings` or `ties`.
    truth
        The ground truth, in any form that a clustering can have.
    ties
        How many optima to list; 0 skips the search. By default, at most a second is spent on testing uniqueness.
    mistakes
        How many suboptimal blocks to describe per clustering.
    progress
        Called with the state of the solve, as in `rbig_ilp.solve`.

    Returns
    -------
    Report
        Its `solutions` has one entry per candidate. A candidate that fails has an `error` there.

    Raises
    ------
    InputError
        If the instance or the ground truth is invalid, or if every candidate is an unreadable clustering.
    """
    if min(ties or 0, mistakes) < 0:
        raise InputError("`ties` or `mistakes` is negative", "Give 0 or more.")
    if heuristics is None:
        heuristics = () if clusterings or ties else "all"
    candidates = name_candidates(clusterings, names, heuristics)
    problem = load_problem(data, read_options, problem_options)
    runner = CandidateRunner(problem, data, solve_options, clustering_options, read_options.encoding)
    parsed_truth = None if truth is None else runner.read_truth(truth)
    candidate_results, interrupted = runner.run_candidates(candidates)
    errors = [result.error for result in candidate_results.values() if result.error]
    if errors and len(errors) == len(candidates) and not any(map(is_executable, candidates.values())):
        raise InputError("\n".join(errors))

    solutions = [evaluate_candidate(problem, name, result, parsed_truth) for name, result in candidate_results.items()]
    best_labels = select_best_labels(solutions)
    if interrupted:
        solve_options = replace(solve_options, time_limit=0)
    result = solve(problem, start=best_labels, progress=progress, solve_options=solve_options)
    result = update_incumbent(problem, result, best_labels)
    if interrupted:
        result = result if result.status == "optimal" else replace(result, status="interrupted")
        optima = replace(Optima.from_result(result), interrupted=True)
    else:
        optima = _find_optima(problem, result, ties, solve_options)
    solutions = [add_gap_metrics(problem, solution, result, optima.clusterings, mistakes) for solution in solutions]
    return Report(problem.original_instance, result, optima, solutions, parsed_truth)


def _find_optima(problem: Problem, result: Result, ties: int | None, solve_options: SolveOptions) -> Optima:
    if ties:
        return enumerate_optima(problem, result, ties, solve_options)
    is_small = problem.instance.n + len(problem.instance.w) <= MAX_UNIQUENESS_SIZE
    if ties is None and is_small and result.seconds <= UNIQUENESS_TIME_LIMIT:
        return enumerate_optima(problem, result, 1, replace(solve_options, time_limit=UNIQUENESS_TIME_LIMIT))
    return Optima.from_result(result)
