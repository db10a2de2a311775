"""Obtaining a clustering from each candidate: a file, an object, a program, a function or a built-in heuristic."""

import tempfile
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rbig_ilp import formats
from rbig_ilp.errors import InputError
from rbig_ilp.formats.labels import ParsedClustering, read_clustering, read_truth
from rbig_ilp.formats.text import load_file
from rbig_ilp.grading.candidate_specs import FunctionReference, Heuristic
from rbig_ilp.grading.heuristics import HEURISTICS
from rbig_ilp.grading.options import ClusteringOptions
from rbig_ilp.grading.programs import DEFAULT_TIME_LIMIT, Program
from rbig_ilp.model.options import SolveOptions
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.model.problem import Problem
from rbig_ilp.runtime.clock import get_work_time
from rbig_ilp.runtime.executors import describe_failure
from rbig_ilp.runtime.paths import is_path

_PROGRAM_OUTPUT = "the program's output"


@dataclass(frozen=True, eq=False)
class CandidateResult:
    """The `clustering` that a candidate gave, or else the `error`. `note` says how it was read or how its run ended."""

    clustering: ParsedClustering | None = None
    seconds: float | None = None
    note: str = ""
    error: str | None = None


@dataclass(frozen=True)
class CandidateRunner:
    """Runs candidates on one problem, which was loaded from `data`."""

    problem: Problem
    data: Any
    solve_options: SolveOptions
    clustering_options: ClusteringOptions
    encoding: str | None

    @property
    def time_limit(self) -> float:
        return DEFAULT_TIME_LIMIT if self.solve_options.time_limit is None else self.solve_options.time_limit

    def read_truth(self, source: Any) -> ParsedClustering:
        """Read the ground truth, with hints that name its own options."""
        options = self.clustering_options
        try:
            return read_truth(
                source,
                self.problem.original_instance,
                layout=options.truth_format,
                cluster_column=options.truth_column,
                encoding=self.encoding,
            )
        except InputError as error:
            hint = error.hint.replace("`clusters_format", "`truth_format").replace("`cluster_column", "`truth_column")
            raise InputError(error.message, hint, error.path, error.line) from error

    def run_candidates(self, candidates: Mapping[str, Any]) -> tuple[dict[str, CandidateResult], bool]:
        """Return each candidate's result, and whether Ctrl-C ended the run. It propagates if none has finished."""
        results: dict[str, CandidateResult] = {}
        try:
            for name, candidate in candidates.items():
                results[name] = self.run_candidate(candidate)
        except KeyboardInterrupt:
            if not results:
                raise
            return {name: results.get(name, CandidateResult(error="interrupted")) for name in candidates}, True
        return results, False

    def run_candidate(self, candidate: Any) -> CandidateResult:
        """Return the result of one candidate, with any exception recorded as its `error`."""
        try:
            if isinstance(candidate, Program):
                return self._run_program(candidate)
            if isinstance(candidate, Heuristic):
                return self._run_heuristic(candidate)
            if isinstance(candidate, FunctionReference):
                return self._run_function(candidate.import_function())
            if callable(candidate):
                return self._run_function(candidate)
            clustering = self._read_clustering(candidate)
            has_layout = is_path(candidate) or clustering.columns
            return CandidateResult(clustering, note=f"read as {clustering.describe()}" if has_layout else "")
        except (Exception, SystemExit) as error:  # the user's code may raise anything
            return CandidateResult(error=describe_failure(error) + _locate_error(error, candidate))

    def _read_clustering(self, source: Any) -> ParsedClustering:
        return read_clustering(
            source,
            self.problem.original_instance,
            layout=self.clustering_options.clusters_format,
            cluster_column=self.clustering_options.cluster_column,
            encoding=self.encoding,
        )

    def _run_heuristic(self, heuristic: Heuristic) -> CandidateResult:
        start_time = get_work_time()
        labels = HEURISTICS[heuristic.name](self.problem.instance, self.solve_options.seed, self.time_limit)
        seconds = get_work_time() - start_time
        note = "reached its time limit" if seconds > self.time_limit else ""
        return CandidateResult(ParsedClustering(canonicalize_labels(labels), "labels"), seconds, note)

    def _run_function(self, function: Callable[..., Any]) -> CandidateResult:
        instance = self.problem.instance
        arrays = {name: getattr(instance, name).copy() for name in ("u", "v", "w", "must_link", "cannot_link")}
        instance_copy = replace(instance, nodes=list(instance.nodes), **arrays)
        start_time = get_work_time()
        clustering = function(instance_copy)
        if isinstance(clustering, Iterator):  # a generator does its work while it is consumed
            clustering = list(clustering)
        seconds = get_work_time() - start_time
        if is_path(clustering):
            raise InputError(f"{str(clustering)!r} is not a clustering", "Return labels, or a list of sets of nodes.")
        return CandidateResult(self._read_clustering(clustering), seconds)

    def _run_program(self, program: Program) -> CandidateResult:
        with self._provide_instance_file() as instance_path, program.run(instance_path, self.time_limit) as run:
            try:
                clustering = self._read_clustering(run.output_path)
            except InputError as error:
                location = f"{_PROGRAM_OUTPUT} after its time limit" if run.timed_out else _PROGRAM_OUTPUT
                raise InputError(error.message, error.hint, location, error.line) from error
        notes = tuple(note.replace(str(run.output_path), _PROGRAM_OUTPUT) for note in clustering.notes)
        note = f"read as {clustering.describe()}{'; stopped at its time limit' if run.timed_out else ''}"
        return CandidateResult(replace(clustering, notes=notes), run.seconds, note)

    @contextmanager
    def _provide_instance_file(self) -> Iterator[Path]:
        """Yield the path of the instance file, or of a decompressed copy, or of a pair table for in-memory data."""
        with tempfile.TemporaryDirectory(prefix="rbig-ilp-") as directory:
            if is_path(self.data) and Path(self.data).is_file():
                path = Path(self.data)
                content = load_file(path).data
                if content != path.read_bytes():
                    path = Path(directory, path.stem)
                    path.write_bytes(content)
            else:
                path = Path(directory, "pairs.csv")
                formats.write_instance(self.problem.original_instance, path)
            yield path


def _locate_error(error: BaseException, candidate: Any) -> str:
    """Return the innermost traceback line in the file of a graded function, as a suffix for a message."""
    if isinstance(candidate, FunctionReference):
        filename = str(candidate.source_path)
    elif hasattr(candidate, "__code__"):
        filename = candidate.__code__.co_filename
    else:
        return ""
    line_numbers = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == filename]
    return f" ({Path(filename).name}, line {line_numbers[-1]})" if line_numbers else ""
