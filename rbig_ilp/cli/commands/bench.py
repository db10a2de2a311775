"""`rbig-ilp bench`."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rbig_ilp.cli.exit_handling import EXIT_INTERRUPTED
from rbig_ilp.cli.options.grading import add_grading_options
from rbig_ilp.cli.options.problem import add_problem_options
from rbig_ilp.cli.options.solver import add_json_option, add_selected_solver_options
from rbig_ilp.cli.output import display
from rbig_ilp.cli.output.grading import format_batch
from rbig_ilp.cli.output.guard import check_outputs
from rbig_ilp.cli.output.parameter_names import translate_parameters
from rbig_ilp.grading.candidate_specs import name_candidates
from rbig_ilp.grading.journal import Row
from rbig_ilp.grading.options import ClusteringOptions
from rbig_ilp.model.options import ENGINE_NAMES, ProblemOptions, SolveOptions
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import STANDARD_OUTPUT

if TYPE_CHECKING:
    from rbig_ilp.grading.batch import Batch


@click.command("bench")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("-o", "--output", multiple=True, metavar="FILE", help="Write all rows (.csv, .json, ...); repeatable.")
@add_json_option
@click.option("--plot", metavar="FILE", help="Plot files solved against time (.png, .svg, .pdf).")
@click.option("--plot-profile", metavar="FILE", help="Plot the methods' performance profile.")
@click.option("--journal", metavar="FILE", help="Where to record finished files. Default: the first output + .journal.")
@click.option("--fresh", is_flag=True, help="Solve everything again instead of resuming from the journal.")
@click.option("--workers", type=click.IntRange(min=1), metavar="N", help="Local processes. Default: one per core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, whose workers see the same files.")
@click.option(
    "--clusters",
    multiple=True,
    metavar="PATTERN",
    help="Clusterings to grade, such as 'out/{stem}.csv'; {stem} is each instance's name without suffix; repeatable.",
)
@click.option("--truth", metavar="PATTERN", help="The true clusterings, such as 'graphs/{stem}.truth.csv'.")
@add_grading_options
@click.option(
    "--engine",
    "engines",
    multiple=True,
    default=["auto"],
    type=click.Choice(ENGINE_NAMES, case_sensitive=False),
    help="The relaxation that computes the bounds; repeat it to compare engines. Default: auto.",
)
@click.option("--threads", type=click.IntRange(min=1), default=1, metavar="N", help="Threads of a solve. Default: 1.")
@add_selected_solver_options("time_limit", "gap", "seed")
@add_problem_options
def command(
    files: tuple[str, ...],
    output: tuple[str, ...],
    as_json: bool,
    plot: str | None,
    plot_profile: str | None,
    journal: str | None,
    fresh: bool,
    workers: int | None,
    scheduler: str | None,
    clusters: tuple[str, ...],
    truth: str | None,
    executables: list[Any],
    heuristics: tuple[str, ...],
    engines: tuple[str, ...],
    threads: int,
    clustering_options: ClusteringOptions,
    solve_options: SolveOptions,
    problem_options: ProblemOptions,
    read_options: ReadOptions,
) -> None:
    """Solve each FILE, or each file in a directory, and grade any clusterings, programs and heuristics on it.

    A file or program that fails gets a row with the error, and the batch continues. With -o or --journal, the same
    command resumes after an interruption.

    \b
    Examples:
      rbig-ilp bench instances/allies.csv instances/triangles.gr --heuristic all -o results.csv
      rbig-ilp bench graphs/ --command './heuristic {}' --time-limit 60 -o results.csv --plot solved.png
    """
    from rbig_ilp.grading.batch import BatchRunner, build_tasks, list_input_files
    from rbig_ilp.runtime.executors import open_executor

    journal = journal or _choose_default_journal(output)
    tasks = build_tasks(
        files,
        name_candidates([*clusters, *executables], None, heuristics),
        truth,
        engines,
        [*output, *filter(None, [journal])],
        clustering_options=clustering_options,
        solve_options=replace(solve_options, threads=threads),
        problem_options=problem_options,
        read_options=read_options,
    )
    check_outputs(
        {"output": output, "plot": plot, "plot_profile": plot_profile, "journal": journal},
        {"read_options": read_options, "problem_options": problem_options, "file": list_input_files(tasks)},
        as_json,
    )
    with open_executor(workers, scheduler) as executor, ExitStack() as stack:
        reporter = _ProgressReporter(stack, journal)
        runner = BatchRunner(tasks, journal, output, reporter.report_progress, translate_parameters)
        batch = runner.run(executor, fresh=fresh)
    rows = batch.rows
    if rows and (plot or plot_profile):
        _save_plots(rows, plot, plot_profile)
    if as_json:
        display.echo_json(rows)
    elif rows:
        click.echo(format_batch(rows), err=any(path in STANDARD_OUTPUT for path in output))
    if batch.interrupted:
        advice = "; the same command resumes" if journal else ""
        display.echo_stderr(f"Stopped after {len(batch.finished):,} of {batch.task_count:,}{advice}.")
        raise click.exceptions.Exit(EXIT_INTERRUPTED)


def _choose_default_journal(outputs: tuple[str, ...]) -> str | None:
    """Return the path beside the first output that is not a stream or a device."""
    for path in outputs:
        if path not in STANDARD_OUTPUT and (Path(path).is_file() or not Path(path).exists()):
            return f"{path}.journal"
    return None


def _save_plots(rows: list[Row], solved_path: str | None, profile_path: str | None) -> None:
    from rbig_ilp.grading.plots import plot_performance_profile, plot_solved_over_time
    from rbig_ilp.plots import save_figure

    if solved_path:
        save_figure(plot_solved_over_time(rows), solved_path)
    if profile_path:
        save_figure(plot_performance_profile(rows), profile_path)


class _ProgressReporter:
    """Advances the progress bar, and prints each distinct error and note as soon as it occurs."""

    def __init__(self, stack: ExitStack, journal: str | None) -> None:
        self._stack = stack
        self._journal = journal
        self._advance_bar: Callable[..., None] | None = None
        self._reported_errors: set[tuple[str | None, str]] = set()
        self._reported_notes: set[str] = set()

    def report_progress(self, batch: "Batch") -> None:
        if self._advance_bar is not None:
            self._advance_bar()
        else:
            if batch.resumed_count:
                counts = f"{batch.resumed_count:,} of {batch.task_count:,}"
                display.echo_stderr(f"Took {counts} from {self._journal}; --fresh solves them again.")
            pending_count = batch.task_count - batch.resumed_count
            self._advance_bar = self._stack.enter_context(display.show_progress_bar("solving", pending_count))
        for row in batch.new_rows:
            if row["notes"] and row["notes"] not in self._reported_notes:
                self._reported_notes.add(row["notes"])
                display.show_notes([f"{row['file']}: {row['notes']}"])
            if row["error"]:
                self._report_error(row)

    def _report_error(self, row: Row) -> None:
        has_task_failed = row["nodes"] is None  # then every method's row has the same error
        key = (None if has_task_failed else row["method"], row["error"])
        if key in self._reported_errors:
            return
        self._reported_errors.add(key)
        if not has_task_failed:
            prefix = f"{row['file']}, {row['method']}: "
        else:
            prefix = "" if row["file"] in row["error"] else f"{row['file']}: "
        display.echo_stderr(display.escape_control_characters(prefix + row["error"]))
