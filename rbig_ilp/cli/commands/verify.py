"""`rbig-ilp verify`."""

from typing import TYPE_CHECKING, Any

import click

from rbig_ilp.cli.exit_handling import EXIT_REJECTED
from rbig_ilp.cli.options.clustering import add_clustering_options
from rbig_ilp.cli.options.problem import (
    REFIT_NOTE,
    AnswerOptions,
    add_answer_options,
    add_problem_options,
    load_problems,
)
from rbig_ilp.cli.options.solver import add_json_option
from rbig_ilp.cli.output import display
from rbig_ilp.formats.messages import format_count
from rbig_ilp.model.options import ProblemOptions
from rbig_ilp.model.read_options import ReadOptions

if TYPE_CHECKING:
    from fractions import Fraction

    from rbig_ilp.certificate.checker.verifier import VerificationResult
    from rbig_ilp.formats.labels import ParsedClustering
    from rbig_ilp.model.problem import Problem


def _format_fraction(value: "Fraction") -> str:
    return str(value) if value.denominator == 1 else f"{value} (about {float(value):.15g})"


def _build_json(
    problem: "Problem", result: "VerificationResult", clustering: "ParsedClustering | None"
) -> dict[str, Any]:
    fractions = {"cost": result.cost, "lower_bound": result.lower_bound, "gap": result.gap}
    output: dict[str, Any] = {"verified": True, "status": result.status}
    output |= {name: float(value) for name, value in fractions.items()}
    if problem.modularity:
        output["modularity"] = problem.modularity.convert_cost(float(result.cost))
        output["modularity_bound"] = problem.modularity.convert_cost(float(result.lower_bound))
    output["exact"] = {name: str(value) for name, value in fractions.items()}
    output["columns"] = dict(problem.original_instance.columns)
    if clustering is not None:
        output["clusters_file"] = clustering.to_dict()
    output["labels"] = dict(zip(problem.original_instance.nodes, result.labels.tolist(), strict=True))
    return output


def _format_result(problem: "Problem", result: "VerificationResult", clustering: "ParsedClustering | None") -> str:
    if result.cost == result.lower_bound:
        headline = "the clustering is optimal"
    elif result.status == "optimal":
        headline = f"the clustering is optimal up to a relative gap of {float(result.gap):.3g}"
    else:
        headline = f"a lower bound, with a gap of {display.format_percent(float(result.gap))} to the clustering"
    instance = problem.instance
    is_constrained = len(instance.must_link) or len(instance.cannot_link) or problem.source_ids is not None
    subject = "clustering that satisfies the constraints" if is_constrained else "clustering"
    lines = [
        f"Verified: {headline}.",
        f"The certificate's clustering costs {_format_fraction(result.cost)}.",
        f"No {subject} costs less than {_format_fraction(result.lower_bound)}.",
    ]
    if result.cost != result.lower_bound:
        lines.append(f"The difference is {_format_fraction(result.cost - result.lower_bound)}.")
    if problem.modularity:
        modularity = problem.modularity.convert_cost(float(result.cost))
        modularity_bound = problem.modularity.convert_cost(float(result.lower_bound))
        lines.append(f"So its modularity is {modularity:.9g}, and none is above {modularity_bound:.9g}.")
    if clustering is not None:
        description = display.escape_control_characters(clustering.describe())
        lines.append(f"--clusters, read as {description}, is this clustering.")
    return "\n".join(lines)


@click.command("verify")
@click.argument("file")
@click.argument("certificate")
@click.option("--clusters", metavar="FILE", help="Also check that this file holds the certified clustering.")
@add_clustering_options
@add_json_option
@add_answer_options
@add_problem_options
def command(
    file: str,
    certificate: str,
    clusters: str | None,
    clusters_format: str | None,
    cluster_column: str | None,
    as_json: bool,
    answer_options: AnswerOptions,
    problem_options: ProblemOptions,
    read_options: ReadOptions,
) -> None:
    """Check in exact arithmetic that CERTIFICATE proves its claim about FILE.

    Give the same input options and constraints as to `solve`. The exit status is 0 if the claim is proven, 1 if it
    is rejected, and 2 if a file cannot be read.

    \b
    Example:
      rbig-ilp solve instances/triangles.gr --certificate triangles.proof
      rbig-ilp verify instances/triangles.gr triangles.proof
    """
    from rbig_ilp.certificate.format import Rejected, require_valid
    from rbig_ilp.certificate.verification import verify
    from rbig_ilp.model.partition import compare_partitions

    problem, _ = load_problems(file, read_options, problem_options, answer_options, cluster_column)
    display.show_notes(problem.original_instance.notes)
    if answer_options.refit:
        display.show_notes([REFIT_NOTE])
    clustering = None
    if clusters is not None:
        from rbig_ilp.formats.labels import read_clustering  # imports polars

        clustering = read_clustering(
            clusters,
            problem.original_instance,
            layout=clusters_format,
            cluster_column=cluster_column,
            encoding=read_options.encoding,
        )
        display.show_notes(clustering.notes)
    try:
        result = verify(problem, certificate)
        if clustering is not None:
            pair_count = compare_partitions(clustering.labels, result.labels).wrong_pairs
            require_valid(
                pair_count == 0,
                f"{clusters}, read as {clustering.describe()}, differs from the certified clustering in "
                f"{format_count(pair_count, 'pair')}",
            )
    except Rejected as error:
        if as_json:
            display.echo_json({"verified": False, "reason": str(error)})
        else:
            click.echo(display.escape_control_characters(f"Rejected: {error}."))
        raise click.exceptions.Exit(EXIT_REJECTED) from None
    if as_json:
        display.echo_json(_build_json(problem, result, clustering))
    else:
        click.echo(_format_result(problem, result, clustering))
