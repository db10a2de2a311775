"""`rbig_ilp.bench`: solving and grading many files on any `Executor`, with a journal to resume from."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from rbig_ilp import formats
from rbig_ilp.grading.batch_files import check_inputs_preserved, check_template, expand_template, list_instance_files
from rbig_ilp.grading.cache_keys import compute_cache_keys, get_file_size
from rbig_ilp.grading.candidate_specs import Heuristic, is_executable, name_candidates
from rbig_ilp.grading.journal import Journal, Row
from rbig_ilp.grading.options import DEFAULT_CLUSTERING_OPTIONS, ClusteringOptions
from rbig_ilp.grading.tasks import COLUMN_TYPES, Task, run_task
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.model.options import PATH_OPTION_NAMES, ProblemOptions, SolveOptions
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.atomic_write import atomic_write, check_writable
from rbig_ilp.runtime.executors import map_capturing_errors, open_executor
from rbig_ilp.runtime.paths import STANDARD_OUTPUT, StrPath, is_path

Options = TypeVar("Options", ReadOptions, ProblemOptions)


@dataclass
class Batch:
    """The state of a batch, in which each task is one file for one engine.

    Attributes
    ----------
    task_count
        The number of tasks.
    resumed_count
        How many of them were taken from the journal.
    interrupted
        Whether Ctrl-C ended the batch.
    finished
        The rows of each finished task, by its index.
    new_rows
        The rows that were added since `progress` was last called.
    input_files
        The files that the batch reads, which `write` refuses to replace.
    """

    task_count: int
    resumed_count: int = 0
    interrupted: bool = False
    finished: dict[int, list[Row]] = field(default_factory=dict, repr=False)
    new_rows: list[Row] = field(default_factory=list, repr=False)
    input_files: Collection[Path] = field(default=(), repr=False)

    @property
    def rows(self) -> list[Row]:
        """One dict per file and method, in the order given."""
        return [row for _, rows in sorted(self.finished.items()) for row in rows]

    def write(self, path: StrPath) -> None:
        """Write the rows.

        Parameters
        ----------
        path
            The output file. Its suffix selects JSON or a table format. It must not be one of `input_files`.
        """
        check_inputs_preserved([path], self.input_files)
        if Path(path).suffix.lower() == ".json":
            with atomic_write(path) as temporary_path:
                temporary_path.write_text(json.dumps(self.rows, indent=1) + "\n", encoding="utf-8")
        else:
            import polars as pl

            formats.write_spreadsheet(path, pl.DataFrame(self.rows, schema=COLUMN_TYPES))


@expand_option_keywords
def bench(
    files: Iterable[StrPath] | StrPath,
    *clusterings: Any,
    names: Sequence[str] | None = None,
    heuristics: Collection[str] | str = (),
    truth: StrPath | None = None,
    engines: Sequence[str] | str | None = None,
    executor: Executor | None = None,
    journal: StrPath | None = None,
    fresh: bool = False,
    outputs: Collection[StrPath] | StrPath = (),
    progress: Callable[[Batch], None] | None = None,
    clustering_options: ClusteringOptions = DEFAULT_CLUSTERING_OPTIONS,
    solve_options: SolveOptions = SolveOptions(threads=1),
    problem_options: ProblemOptions = ProblemOptions(),
    read_options: ReadOptions = ReadOptions(),
) -> Batch:
    """Solve each file with each engine, and grade the clusterings on it. A failure affects only its own rows.

    Each solve has one thread unless `threads` is given.

    Parameters
    ----------
    files
        Instance files, or directories of them.
    *clusterings
        Each is a `Program`, a function of the `Instance`, or a path in which {stem} or {name} stands for the
        instance's file name without or with its suffix.
    names
        One name for each of `clusterings`.
    heuristics
        Names of built-in heuristics to grade too, or "all".
    truth
        The path of each instance's ground truth, with {stem} or {name}.
    engines
        The engines to compare; by default only `engine`.
    executor
        Where the tasks run; by default in one local process per core.
    journal
        A file that records finished tasks. A call with the same files and options takes them from there.
    fresh
        Run the tasks again even if the journal has them.
    outputs
        Where to write the rows, as JSON or any kind of table; also after Ctrl-C.
    progress
        Called with the batch at the start and after each task.

    Returns
    -------
    Batch
        Its `rows` holds the results. After Ctrl-C it holds the finished ones, and `interrupted` is set.

    Raises
    ------
    InputError
        Before any work, if `journal` or one of `outputs` is a file that the batch reads.
    """
    output_paths = _convert_to_list(outputs)
    tasks = build_tasks(
        _convert_to_list(files),
        name_candidates(clusterings, names, heuristics),
        truth,
        _convert_to_list(engines or solve_options.engine),
        [*output_paths, journal] if journal else output_paths,
        clustering_options=clustering_options,
        solve_options=solve_options,
        problem_options=problem_options,
        read_options=read_options,
    )
    return BatchRunner(tasks, journal, output_paths, progress).run(executor, fresh=fresh)


def build_tasks(
    files: Sequence[StrPath],
    candidates: dict[str, Any],
    truth: StrPath | None,
    engines: Sequence[str],
    outputs: Collection[StrPath],
    *,
    clustering_options: ClusteringOptions,
    solve_options: SolveOptions,
    problem_options: ProblemOptions,
    read_options: ReadOptions,
) -> list[Task]:
    """Return one task per instance file and engine. The candidates are graded in the task of the first engine."""
    for template in filter(is_path, (*candidates.values(), truth)):
        check_template(template)
    tasks = []
    for path in list_instance_files(files, outputs):
        expanded_candidates = {name: expand_template(candidate, path) for name, candidate in candidates.items()}
        for index, engine in enumerate(dict.fromkeys(engines)):
            task = Task(
                display_path=str(path),
                path=path.absolute(),
                candidates=expanded_candidates if index == 0 else {},
                truth=expand_template(truth, path),
                clustering_options=clustering_options,
                solve_options=replace(solve_options, engine=engine),
                problem_options=_make_paths_absolute(problem_options),
                read_options=_make_paths_absolute(read_options),
            )
            tasks.append(task)
    return tasks


def list_input_files(tasks: Iterable[Task]) -> list[Path]:
    """Return the distinct files that the tasks read."""
    return list(dict.fromkeys(path for task in tasks for path in task.list_input_files()))


def _convert_to_list(value: Any) -> list[Any]:
    return [value] if is_path(value) else list(value)


def _make_paths_absolute(options: Options) -> Options:
    paths: dict[str, Any] = {
        name: Path(value).absolute()
        for name, value in vars(options).items()
        if name in PATH_OPTION_NAMES and is_path(value)
    }
    return replace(options, **paths)


class BatchRunner:
    """Runs tasks, records them in a journal and writes the outputs. `format_message` rewrites errors and notes."""

    def __init__(
        self,
        tasks: Sequence[Task],
        journal_path: StrPath | None,
        outputs: Collection[StrPath],
        progress: Callable[[Batch], None] | None = None,
        format_message: Callable[[str], str] | None = None,
    ) -> None:
        input_files = list_input_files(tasks)
        if journal_path is not None:
            check_inputs_preserved([journal_path], input_files)
            input_files.append(Path(journal_path).absolute())
        check_inputs_preserved(outputs, input_files)
        for output in outputs:
            if output not in STANDARD_OUTPUT:
                check_writable(output)
        self._tasks = tasks
        self._cache_keys = [compute_cache_keys(task) for task in tasks]
        self._journal = Journal(journal_path)
        self._outputs = outputs
        self._progress = progress
        self._format_message = format_message
        self._batch = Batch(len(tasks), input_files=input_files)

    def run(self, executor: Executor | None, *, fresh: bool = False) -> Batch:
        """Run the tasks that the journal lacks, or all of them if `fresh`."""
        batch = self._batch
        if fresh:
            self._remove_from_journal(range(len(self._tasks)))
        self._resume_tasks()
        try:
            self._report_progress()
            with open_executor() if executor is None else nullcontext(executor) as active_executor:
                self._run_pending_tasks(active_executor)
        except KeyboardInterrupt:
            batch.interrupted = True
        if batch.finished:
            for output in self._outputs:
                batch.write(output)
        if not batch.interrupted:
            # The cache key cannot detect every change to the user's code, so its results last only until written.
            self._remove_from_journal(index for index, task in enumerate(self._tasks) if _has_user_code(task))
        return batch

    def _resume_tasks(self) -> None:
        for index, keys in enumerate(self._cache_keys):
            if stored_keys := [key for key in keys if key in self._journal.rows]:
                self._add_rows(index, self._journal.rows[stored_keys[0]])
        self._batch.resumed_count = len(self._batch.finished)

    def _run_pending_tasks(self, executor: Executor) -> None:
        pending = [index for index in range(len(self._tasks)) if index not in self._batch.finished]
        # Large files run first, which balances the workers' load.
        pending.sort(key=lambda index: -(get_file_size(self._tasks[index].path) or 0))
        with closing(map_capturing_errors(executor, run_task, [self._tasks[index] for index in pending])) as results:
            for result in results:
                index = pending[result.index]
                if result.value is None:
                    failure = {"status": "failed", "error": result.error}
                    self._add_rows(index, [failure] * len(self._tasks[index].methods))
                else:
                    self._add_rows(index, result.value)
                    if result.value[0]["status"] != "interrupted":
                        self._journal.add_task(self._cache_keys[index][0], result.value)
                self._report_progress()

    def _add_rows(self, index: int, rows: list[Row]) -> None:
        task = self._tasks[index]
        complete_rows = []
        for row, method in zip(rows, task.methods, strict=True):
            complete_row = dict.fromkeys(COLUMN_TYPES) | row | {"file": task.display_path, "method": method}
            if self._format_message is not None:
                complete_row |= {name: self._format_message(row[name]) for name in ("error", "notes") if row.get(name)}
            complete_rows.append(complete_row)
        self._batch.finished[index] = complete_rows
        self._batch.new_rows += complete_rows

    def _report_progress(self) -> None:
        if self._progress is not None:
            self._progress(self._batch)
        self._batch.new_rows = []

    def _remove_from_journal(self, task_indices: Iterable[int]) -> None:
        if keys := {key for index in task_indices for key in self._cache_keys[index]}:
            self._journal.remove_tasks(keys)


def _has_user_code(task: Task) -> bool:
    return any(is_executable(value) and not isinstance(value, Heuristic) for value in task.candidates.values())
