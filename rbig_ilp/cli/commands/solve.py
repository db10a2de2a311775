"""`rbig-ilp solve`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rbig_ilp.cli.exit_handling import EXIT_INTERRUPTED
from rbig_ilp.cli.options.clustering import add_clustering_options
from rbig_ilp.cli.options.problem import AnswerOptions, add_answer_options, add_problem_options, load_problems
from rbig_ilp.cli.options.solver import add_json_option, add_solver_options
from rbig_ilp.cli.output import display, summary
from rbig_ilp.cli.output.guard import check_outputs
from rbig_ilp.cli.output.result_files import check_sheet_sizes, check_table_suffixes, write_result_files
from rbig_ilp.formats.messages import format_count
from rbig_ilp.model.options import ProblemOptions, SolveOptions
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.clock import get_work_time
from rbig_ilp.runtime.paths import STANDARD_OUTPUT

if TYPE_CHECKING:
    from rbig_ilp.formats.labels import ParsedClustering
    from rbig_ilp.model.instance import Instance
    from rbig_ilp.model.problem import Problem
    from rbig_ilp.model.result import Progress, Result

# Reading counts towards the time limit, but the solver gets at least this fraction of it.
_MIN_SOLVER_TIME_FRACTION = 0.5


def _read_clusterings(
    paths: dict[str, str | None], instance: "Instance", layout: str | None, column: str | None, encoding: str | None
) -> dict[str, "ParsedClustering"]:
    """Read the files of --start and --truth, keyed by "start" and "truth", and show their notes."""
    if not any(path is not None for path in paths.values()):
        return {}
    from rbig_ilp.formats.labels import read_clustering, read_truth  # imports polars

    clusterings = {}
    for role, path in paths.items():
        if path is None:
            continue
        read = read_truth if role == "truth" else read_clustering
        clustering = read(path, instance, layout=layout, cluster_column=column, encoding=encoding)
        display.show_notes(clustering.notes)
        if extra_nodes := clustering.extra_nodes:
            display.echo_stderr(
                f"Note: {path} has {format_count(len(extra_nodes), 'record')} that the input lacks, each scored "
                f"as a singleton (--nodes adds them to the result): {summary.format_members(extra_nodes)}."
            )
        clusterings[role] = clustering
    return clusterings


def _subtract_reading_time(solve_options: SolveOptions, reading_seconds: float) -> SolveOptions:
    time_limit = solve_options.time_limit
    if time_limit is None:
        return solve_options
    return replace(solve_options, time_limit=max(time_limit - reading_seconds, _MIN_SOLVER_TIME_FRACTION * time_limit))


def _format_progress(problem: "Problem", progress: "Progress") -> str:
    if problem.modularity is None:
        return display.format_progress(progress)
    value = problem.modularity.convert_cost(progress.cost)
    bound = problem.modularity.convert_cost(progress.lower_bound)
    return f"Q {value:.6f}  at most {bound:.6f}  tree nodes {progress.tree_nodes:,}"


def _evaluate_on_input_weights(refitted_result: "Result", input_problem: "Problem") -> "Result":
    """Return the same clustering with its cost under the input's weights, for which only the bound 0 is known."""
    import numpy as np

    cost = input_problem.compute_cost(refitted_result.labels)
    status = refitted_result.status
    if status in ("optimal", "gap_limit"):
        status = "feasible" if cost > 0 else "optimal"
    unproven = np.full(len(refitted_result.labels), cost > 0)
    return replace(
        refitted_result,
        instance=input_problem.original_instance,
        cost=cost,
        lower_bound=0.0,
        status=status,
        unproven=unproven,
        unproven_nodes=int(unproven.sum()),
        history=(),
    )


def _write_outputs(outputs: dict[str, str], result: "Result", search_result: "Result") -> tuple[list[Exception], bool]:
    """Return the write errors, and whether Ctrl-C was pressed meanwhile."""
    pipes = {name: path for name, path in outputs.items() if path in STANDARD_OUTPUT or Path(path).is_fifo()}
    files = {name: path for name, path in outputs.items() if name not in pipes}
    # Ctrl-C must not discard the result, so it is deferred for files. It must still end a blocked write to a pipe.
    token = CancellationToken()
    with token.cancel_on_interrupt():
        errors = write_result_files(files, result, search_result)
    errors += write_result_files(pipes, result, search_result)
    if any(isinstance(error, BrokenPipeError) for error in errors):
        raise errors[0]
    return errors, token.cancelled


def _show_summary(text: str, problem: "Problem", result: "Result", outputs: dict[str, str]) -> None:
    is_stdout_in_use = any(path in STANDARD_OUTPUT for path in outputs.values())
    click.echo(text, err=is_stdout_in_use)
    if "output" not in outputs and not is_stdout_in_use:
        click.echo(f"\n{summary.format_largest_clusters(problem, result)}")


@click.command("solve")
@click.argument("file")
@click.option("-o", "--output", metavar="FILE", help="Write the table node,cluster here; - is standard output.")
@add_json_option
@add_solver_options
@click.option("--start", metavar="FILE", help="An initial clustering, in any layout that `grade` reads.")
@click.option("--truth", metavar="FILE", help="The true clustering, to count wrong pairs against.")
@add_clustering_options
@click.option("--certificate", metavar="FILE", help="Write a proof that `rbig-ilp verify` checks.")
@click.option("--pairs", metavar="FILE", help="Write every pair with both clusters, and mark the disagreements.")
@click.option("--overruled", metavar="FILE", help="Write only the disagreements, by decreasing absolute weight.")
@click.option("--plot-matrix", metavar="FILE", help="Plot the weights ordered by cluster (.png, .svg, .pdf).")
@click.option("--plot-progress", metavar="FILE", help="Plot cost and bound over time.")
@add_answer_options
@add_problem_options
def command(
    file: str,
    as_json: bool,
    start: str | None,
    truth: str | None,
    clusters_format: str | None,
    cluster_column: str | None,
    certificate: str | None,
    solve_options: SolveOptions,
    answer_options: AnswerOptions,
    problem_options: ProblemOptions,
    read_options: ReadOptions,
    **output_paths: Any,
) -> None:
    """Find the clustering of FILE with the least weighted disagreement, and prove that it is optimal.

    A positive weight attracts two nodes and a negative one repels them. The format is detected from the content;
    - reads standard input. A limit or Ctrl-C gives the best clustering so far and a lower bound.

    \b
    Examples:
      rbig-ilp solve instances/people.csv -o clusters.csv
      rbig-ilp solve instances/triangles.gr --time-limit 60 --json
      rbig-ilp solve instances/communities.net --modularity
    """
    start_time = get_work_time()
    outputs = {name: path for name, path in output_paths.items() if path is not None}
    clustering_paths = {"start": start, "truth": truth}
    inputs = {"file": file, "log": answer_options.log, "read": read_options, "problem": problem_options}
    check_outputs(
        {**outputs, "certificate": certificate},
        inputs | clustering_paths,
        as_json,
        may_replace={"output": ("start", "previous")},
    )
    check_table_suffixes(outputs)

    search_problem, problem = load_problems(file, read_options, problem_options, answer_options, cluster_column)
    instance = problem.original_instance
    check_sheet_sizes(outputs, instance)
    clusterings = _read_clusterings(clustering_paths, instance, clusters_format, cluster_column, read_options.encoding)
    labels = {role: clustering.labels for role, clustering in clusterings.items()}
    display.show_notes(summary.build_input_notes(search_problem))
    solve_options = _subtract_reading_time(solve_options, get_work_time() - start_time)

    from rbig_ilp.solver.api import solve

    with display.show_solve_progress(partial(_format_progress, search_problem)) as progress:
        search_result = solve(
            search_problem,
            solve_options=solve_options,
            start=labels.get("start"),
            certificate=certificate,
            progress=progress,
        )
    result = _evaluate_on_input_weights(search_result, problem) if answer_options.refit else search_result
    errors, was_interrupted = _write_outputs(outputs, result, search_result)

    metrics = summary.build_metrics(problem, result, labels.get("truth"))
    if answer_options.refit:
        metrics["refitted"] = summary.build_status_metrics(search_result)
    if as_json:
        metrics |= {role: clustering.to_dict() for role, clustering in clusterings.items()}
        display.echo_json({**metrics, "labels": dict(zip(result.nodes, result.cluster_ids.tolist(), strict=True))})
    else:
        _show_summary(summary.format_summary(problem, result, metrics, clusterings), problem, result, outputs)
    if errors:
        raise errors[0]
    if result.status == "interrupted" or was_interrupted:
        raise click.exceptions.Exit(EXIT_INTERRUPTED)
