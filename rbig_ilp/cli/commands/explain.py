"""`rbig-ilp explain`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from rbig_ilp.cli.exit_handling import EXIT_INTERRUPTED
from rbig_ilp.cli.options.problem import (
    REFIT_NOTE,
    AnswerOptions,
    add_answer_options,
    add_problem_options,
    load_problems,
)
from rbig_ilp.cli.options.solver import add_json_option, add_solver_options
from rbig_ilp.cli.output import display
from rbig_ilp.cli.output.display import escape_control_characters, format_number
from rbig_ilp.cli.output.summary import format_members
from rbig_ilp.formats.messages import format_count
from rbig_ilp.model.options import ProblemOptions, SolveOptions
from rbig_ilp.model.read_options import ReadOptions

if TYPE_CHECKING:
    from rbig_ilp.analysis.explanation import Explanation

_MAX_SHOWN_PAIRS = 15
# The JSON keys that differ from the attributes of `Explanation`.
_JSON_KEYS = {"bottleneck_path": "chain", "positive_weight": "pull", "negative_weight": "push"}


def _format_clusters(clusters: tuple[list[str], list[str]]) -> str:
    left_cluster, right_cluster = clusters
    if left_cluster == right_cluster:
        return format_members(left_cluster)
    return f"{format_members(left_cluster)} | {format_members(right_cluster)}"


def _format_bottleneck_path(explanation: "Explanation") -> str:
    path = explanation.bottleneck_path
    text = explanation.left
    for _, node, weight in path[:_MAX_SHOWN_PAIRS]:
        text += f" -[{format_number(weight) if weight > 0 else 'must-link'}]- {node}"
    if len(path) > _MAX_SHOWN_PAIRS:
        text += f" ... ({format_count(len(path), 'pair')} in total)"
    return escape_control_characters(text)


def _format_relation(explanation: "Explanation") -> str:
    weight = "0 (not in the input)" if explanation.weight is None else format_number(explanation.weight)
    clusters = _format_clusters(explanation.clusters)
    if explanation.together:
        lines = [("Weight", weight), ("Cluster", clusters), ("Bottleneck path", _format_bottleneck_path(explanation))]
    else:
        crossing_weight = (
            f"positive weight {format_number(explanation.positive_weight)}, "
            f"negative weight {format_number(explanation.negative_weight)}"
        )
        lines = [("Weight", weight), ("Clusters", clusters), ("Between clusters", crossing_weight)]
    relation = "together" if explanation.together else "apart"
    headline = escape_control_characters(f"{explanation.left} and {explanation.right} are {relation}.")
    return f"{headline}\n{display.format_labeled_lines(lines)}"


def _format_extra_cost(explanation: "Explanation", is_modularity: bool) -> str:
    action = "Separating them" if explanation.together else "Joining them"
    if explanation.extra_cost is None or explanation.extra_cost_range is None:
        return f"{action} would violate a must-link, a cannot-link or the one-per-source constraint."
    if explanation.tied:
        return f"{action} is optimal too: the optima tie, and `solve` may return either."
    effect = f"{'lowers Q' if is_modularity else 'raises the cost'} by {format_number(explanation.extra_cost)}"
    if explanation.status == "optimal":
        return f"{action} {effect} (proven)."
    lower_bound, upper_bound = map(format_number, explanation.extra_cost_range)
    return (
        f"{action} {effect} in the best clusterings found. "
        f"The search was stopped; the true difference is between {lower_bound} and {upper_bound}."
    )


def _format_changes(changes: list[tuple[str, str, float, str]]) -> str:
    rows = [
        (left, right, weight, change, weight if change == "cut" else -weight)
        for left, right, weight, change in changes[:_MAX_SHOWN_PAIRS]
    ]
    text = display.format_table(["left", "right", "weight", "would be", "loss"], rows)
    if len(changes) > len(rows):
        text += f"\n... and {len(changes) - len(rows):,} more; --json lists all."
    return text


def _format_explanation(explanation: "Explanation", is_modularity: bool) -> str:
    opposite = _format_extra_cost(explanation, is_modularity)
    if explanation.opposite_clusters is not None:
        opposite += f"\nThey would then be in  {_format_clusters(explanation.opposite_clusters)}"
    paragraphs = [_format_relation(explanation), opposite]
    if explanation.changes:
        paragraphs.append(_format_changes(explanation.changes))
    return "\n\n".join(paragraphs)


@click.command("explain")
@click.argument("file")
@click.argument("left")
@click.argument("right")
@add_json_option
@add_solver_options
@add_answer_options
@add_problem_options
def command(
    file: str,
    left: str,
    right: str,
    as_json: bool,
    solve_options: SolveOptions,
    answer_options: AnswerOptions,
    problem_options: ProblemOptions,
    read_options: ReadOptions,
) -> None:
    """Explain why the nodes LEFT and RIGHT of FILE are together or apart, and what the opposite would cost.

    The opposite relation is added as a constraint and solved exactly. Give the same input options as to `solve`.

    \b
    Example:
      rbig-ilp explain instances/people.csv "Jon Smith" "J. Smith"
    """
    from rbig_ilp.analysis.explanation import explain_problem

    problem, _ = load_problems(file, read_options, problem_options, answer_options)
    display.show_notes(problem.original_instance.notes)
    if answer_options.refit:
        display.show_notes([REFIT_NOTE])
    with display.show_solve_progress() as progress:
        explanation = explain_problem(problem, left, right, solve_options, progress)
    if as_json:
        values = {_JSON_KEYS.get(name, name): value for name, value in asdict(explanation).items()}
        display.echo_json({**values, "tied": explanation.tied})
    else:
        click.echo(_format_explanation(explanation, problem_options.modularity))
    if explanation.status == "interrupted":
        raise click.exceptions.Exit(EXIT_INTERRUPTED)
