"""The unit of work of a batch: one instance file solved with one engine, and the candidates graded on it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rbig_ilp.formats.messages import format_count
from rbig_ilp.grading.candidate_specs import list_candidate_files
from rbig_ilp.grading.journal import Row
from rbig_ilp.grading.options import ClusteringOptions
from rbig_ilp.model.options import ProblemOptions, SolveOptions
from rbig_ilp.model.read_options import ReadOptions

COLUMN_TYPES = {
    "file": str,
    "method": str,
    "status": str,
    "nodes": int,
    "pairs": int,
    "cost": float,
    "lower_bound": float,
    "gap": float,
    "excess": float,
    "excess_at_most": float,
    "ratio": float,
    "frobenius_to_optimum": int,
    "frobenius_to_truth": int,
    "precision": float,
    "recall": float,
    "f1": float,
    "adjusted_rand": float,
    "seconds": float,
    "error": str,
    "columns": str,
    "notes": str,
}


@dataclass(frozen=True)
class Task:
    """All paths but `display_path` are absolute, since a cluster's workers have other working directories."""

    display_path: str
    path: Path
    candidates: dict[str, Any]
    truth: Path | None
    clustering_options: ClusteringOptions
    solve_options: SolveOptions
    problem_options: ProblemOptions
    read_options: ReadOptions

    @property
    def methods(self) -> list[str]:
        """The name of the method in each of the task's rows."""
        engine = self.solve_options.engine
        return ["rbig-ilp" if engine == "auto" else f"rbig-ilp {engine}", *self.candidates]

    def list_input_files(self) -> list[Path]:
        """Return every file that running the task reads."""
        values = [self.path, self.truth, *vars(self.problem_options).values(), *vars(self.read_options).values()]
        return [value for value in values if isinstance(value, Path)] + list_candidate_files(self.candidates.values())


def run_task(task: Task) -> list[Row]:
    """Return the solver's row, and then one row per candidate."""
    # Only the workers import the solver, so that the parent process can start them without delay.
    from rbig_ilp.formats.problem_loader import load_problem
    from rbig_ilp.grading import metrics
    from rbig_ilp.grading.candidates import CandidateRunner
    from rbig_ilp.model.partition import compare_to_truth
    from rbig_ilp.solver.api import solve

    problem = load_problem(task.path, task.read_options, task.problem_options)
    instance = problem.original_instance
    runner = CandidateRunner(
        problem, task.path, task.solve_options, task.clustering_options, task.read_options.encoding
    )
    truth = None if task.truth is None else runner.read_truth(task.truth)
    result = solve(problem, solve_options=task.solve_options)  # no start solution, so that the time is the solver's
    size = {"nodes": problem.instance.n, "pairs": len(problem.instance.w)}

    solver_row = {name: getattr(result, name) for name in ("status", "cost", "lower_bound", "gap", "seconds")}
    columns = dict(instance.columns)
    notes = list(instance.notes)
    if truth is not None:
        solver_row |= metrics.build_truth_metrics(compare_to_truth(result.labels, truth.labels))
        columns |= {f"truth {role}": name for role, name in truth.columns.items()}
        notes += [*truth.notes, *describe_extra_nodes(truth.extra_nodes)]
    rows = [solver_row | size | _build_reader_fields(columns, notes)]

    solutions = [
        metrics.evaluate_candidate(problem, name, runner.run_candidate(candidate), truth)
        for name, candidate in task.candidates.items()
    ]
    best_result = metrics.update_incumbent(problem, result, metrics.select_best_labels(solutions))
    for solution in solutions:
        solution = metrics.add_gap_metrics(problem, solution, best_result, optima=[], max_mistakes=0)
        row = solution.to_dict() | size | _build_reader_fields(solution.columns, solution.notes)
        if solution.error:
            row["status"] = "failed"
        else:
            row["status"] = "optimal" if solution.excess_at_most == 0 else "feasible"
        row["lower_bound"] = result.lower_bound
        row["ratio"] = None if solution.ratio == math.inf else solution.ratio  # JSON has no infinity
        rows.append(row)
    return [{column: row.get(column) for column in COLUMN_TYPES} for row in rows]


def describe_extra_nodes(extra_nodes: Sequence[str]) -> list[str]:
    """Return the note, if one is needed, on the records that only the ground truth has."""
    if not extra_nodes:
        return []
    records = format_count(len(extra_nodes), "record")
    return [f"The truth has {records} that the input lacks, each scored as a cluster of its own."]


def format_columns(columns: Mapping[str, str]) -> str:
    """Return text such as: node = 'Id', cluster = 'modularity_class'."""
    return ", ".join(f"{role} = {name!r}" for role, name in columns.items())


def _build_reader_fields(columns: Mapping[str, str], notes: Sequence[str]) -> Row:
    return {"columns": format_columns(columns) or None, "notes": " ".join(notes) or None}
