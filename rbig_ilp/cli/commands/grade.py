"""`rbig-ilp grade`."""

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

import click

from rbig_ilp.cli.exit_handling import EXIT_INTERRUPTED
from rbig_ilp.cli.options.grading import add_grading_options
from rbig_ilp.cli.options.problem import add_problem_options
from rbig_ilp.cli.options.solver import add_json_option, add_solver_options
from rbig_ilp.cli.output import display
from rbig_ilp.cli.output.grading import format_report
from rbig_ilp.cli.output.guard import check_outputs
from rbig_ilp.cli.output.parameter_names import translate_parameters
from rbig_ilp.errors import InputError
from rbig_ilp.grading.candidate_specs import list_candidate_files
from rbig_ilp.grading.options import ClusteringOptions
from rbig_ilp.grading.tasks import describe_extra_nodes
from rbig_ilp.model.options import ProblemOptions, SolveOptions
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import STANDARD_OUTPUT

if TYPE_CHECKING:
    from rbig_ilp.grading.report import Report


@click.command("grade")
@click.argument("file")
@click.argument("clusters", nargs=-1)
@click.option("--truth", metavar="FILE", help="The true clustering, to score against as well.")
@add_grading_options
@click.option("--ties", type=click.IntRange(min=0), metavar="N", help="List up to N optimal clusterings.")
@click.option("-o", "--output", metavar="FILE", help="Write those as a table: node, optimum_1, optimum_2, ...")
@click.option("--mistakes", type=click.IntRange(min=0), default=3, metavar="N", help="Mistakes to show. Default: 3.")
@add_json_option
@add_solver_options
@add_problem_options
def command(
    file: str,
    clusters: tuple[str, ...],
    truth: str | None,
    executables: list[Any],
    heuristics: tuple[str, ...],
    ties: int | None,
    output: str | None,
    mistakes: int,
    as_json: bool,
    clustering_options: ClusteringOptions,
    solve_options: SolveOptions,
    problem_options: ProblemOptions,
    read_options: ReadOptions,
) -> None:
    """Solve FILE, and grade each of CLUSTERS against its optimum; without any, grade the built-in heuristics.

    A clustering is a table node,cluster, one label per line, one cluster per line, a PACE edit list or a .npy array.
    The columns d(...) hold Frobenius distances: twice the number of pairs that are treated differently.

    \b
    Examples:
      rbig-ilp grade instances/people.csv --truth instances/people-truth.csv
      rbig-ilp grade graph.gr mine.csv --command './heuristic {}' --time-limit 60
      rbig-ilp grade instances/triangles.gr --ties 10
    """
    if output is not None and not ties:
        raise InputError("--output writes the optimal clusterings", "Say how many with --ties N.")
    inputs = {
        "file": [file, *clusters, *list_candidate_files(executables)],
        "truth": truth,
        "read_options": read_options,
        "problem_options": problem_options,
    }
    check_outputs({"output": output}, inputs, as_json)

    from rbig_ilp.grading.report import grade

    with display.show_solve_progress() as progress, redirect_stdout(sys.stderr):  # a graded function may print
        report = grade(
            file,
            *clusters,
            *executables,
            heuristics=heuristics or None,
            truth=truth,
            ties=ties,
            mistakes=mistakes,
            progress=progress,
            clustering_options=clustering_options,
            solve_options=solve_options,
            problem_options=problem_options,
            read_options=read_options,
        )
    _show_notes(report)
    if output is not None:
        _write_optima(report, output)
    if as_json:
        display.echo_json(_build_json(report, list_optima=bool(ties)))
    else:
        click.echo(format_report(report, list_optima=bool(ties) and output is None), err=output in STANDARD_OUTPUT)
    _show_errors(report)
    if report.optima.interrupted:
        raise click.exceptions.Exit(EXIT_INTERRUPTED)


def _show_notes(report: "Report") -> None:
    notes = list(report.instance.notes)
    if report.truth is not None:
        notes += [*report.truth.notes, *describe_extra_nodes(report.truth.extra_nodes)]
    notes += [note for solution in report.solutions for note in solution.notes]
    display.show_notes(dict.fromkeys(notes))


def _show_errors(report: "Report") -> None:
    for solution in report.solutions:
        if solution.error:
            prefix = "" if solution.error.startswith(solution.name) else f"{solution.name}: "
            display.echo_stderr(display.escape_control_characters(prefix + translate_parameters(solution.error)))


def _write_optima(report: "Report", path: str) -> None:
    from rbig_ilp.formats import write_table

    if not report.optima.clusterings:
        display.echo_stderr(f"No optimum is proven, so {path} was not written.")
        return
    columns = {f"optimum_{number}": labels for number, labels in enumerate(report.optima.clusterings, 1)}
    write_table(path, {"node": list(report.result.nodes), **columns})


def _build_json(report: "Report", *, list_optima: bool) -> dict[str, Any]:
    document = report.to_dict()
    for solution in document["solutions"]:
        if solution["error"]:
            solution["error"] = translate_parameters(solution["error"])
    if list_optima:
        nodes = report.result.nodes
        document["optima"] = [dict(zip(nodes, labels.tolist(), strict=True)) for labels in report.optima.clusterings]
        document["more_optima"] = report.optima.more
    return document
