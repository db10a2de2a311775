"""`rbig-ilp learn`: fit a model of edge weights, or apply one."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rbig_ilp.cli.options.groups import format_flag
from rbig_ilp.cli.output.display import echo_json, echo_stderr, echo_table, format_percent, show_notes
from rbig_ilp.cli.output.guard import check_outputs
from rbig_ilp.formats.messages import format_count

if TYPE_CHECKING:
    from rbig_ilp.learning import WeightModel

EXAMPLES = """\b
Examples:
  rbig-ilp learn labelled.csv -o model.json
  rbig-ilp learn unlabelled.csv --apply model.json -o pairs.csv
"""


@click.command(epilog=EXAMPLES)
@click.argument("tables", metavar="TABLE...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FILE", help="The model, as JSON; with --apply, the weighted pairs.")
@click.option("--apply", "model_path", metavar="MODEL", help="Predict the weights of the table with this model.")
@click.option("--same", metavar="COLUMN", help="The labels, where 1 means together.  [default: same or match]")
@click.option("--cut", metavar="COLUMN", help="The labels, where 1 means apart.  [default: cut]")
@click.option("--truth", metavar="FILE", multiple=True, help="Take the labels from true clusters; one file per table.")
@click.option("--cluster-column", metavar="COLUMN", help="The column of clusters in --truth, if that is ambiguous.")
@click.option("--ids", metavar="L,R", help="The two id columns.  [default: detected by name]")
@click.option("--ignore", metavar="A,B,...", help="Columns that are not features.")
@click.option("--answers", metavar="A,B,...", help="Columns of query outcomes: 1 hit, 0 miss, empty not asked.")
@click.option("--sigma", type=float, help="The standard deviation of the prior; inf for none.  [default: 10]")
@click.option("--no-intercept", is_flag=True, help="Add no constant feature.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark, if that is ambiguous.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1252.  [default: utf-8]")
@click.option("--json", "as_json", is_flag=True, help="Print the fitted model as JSON.")
def command(
    tables: tuple[str, ...],
    output: str | None,
    model_path: str | None,
    same: str | None,
    cut: str | None,
    truth: tuple[str, ...],
    cluster_column: str | None,
    ids: str | None,
    ignore: str | None,
    answers: str | None,
    sigma: float | None,
    no_intercept: bool,
    decimal: str | None,
    sheet: str | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Learn pair weights from labelled features, or apply a model.

    A table has one row per pair: two ids, numeric features and, for learning, a label. The model is a base-2 logistic
    regression for "cut". Applied, it gives each pair the base-2 log odds of "together" as its match_weight.
    """
    from rbig_ilp import formats
    from rbig_ilp.learning import learn
    from rbig_ilp.learning.fitting import DEFAULT_SIGMA
    from rbig_ilp.learning.prediction import predict_pairs

    check_outputs({"output": output}, {"file": tables, "truth": truth, "apply": model_path})
    if model_path is not None:
        training_options = {
            "same": same,
            "cut": cut,
            "truth": truth or None,
            "cluster_column": cluster_column,
            "answers": answers,
            "sigma": sigma,
            "no_intercept": no_intercept or None,
            "json": as_json or None,
        }
        _check_apply_usage(tables, output, [name for name, value in training_options.items() if value is not None])
        pairs, notes = predict_pairs(
            model_path, tables[0], ids=ids, ignore=ignore or (), encoding=encoding, decimal=decimal, sheet=sheet
        )
        formats.write_table(output or "-", pairs)
        show_notes(notes)
        echo_stderr(f"Predicted the weights of {format_count(len(pairs), 'pair')}.")
        return
    if output == "-":
        raise click.UsageError("Name a file for the model, or print it with --json.")
    model = learn(
        tables,
        same=same,
        cut=cut,
        truth=truth or None,
        cluster_column=cluster_column,
        ids=ids,
        ignore=ignore or (),
        answers=answers or (),
        sigma=DEFAULT_SIGMA if sigma is None else sigma,
        intercept=not no_intercept,
        encoding=encoding,
        decimal=decimal,
        sheet=sheet,
    )
    if output:
        model.save(output)
    if as_json:
        echo_json(model.to_dict())
    else:
        _echo_model(model)
    show_notes(model.notes)
    if not (output or as_json):
        echo_stderr("Add -o model.json to save the model.")


def _check_apply_usage(tables: tuple[str, ...], output: str | None, training_option_names: list[str]) -> None:
    from rbig_ilp.formats.writer import FORMAT_BY_SUFFIX

    if training_option_names:
        raise click.UsageError(f"{format_flag(training_option_names[0])} is for learning. Omit it with --apply.")
    if len(tables) > 1:
        raise click.UsageError("--apply makes one instance. Give one table at a time.")
    if FORMAT_BY_SUFFIX.get(Path(output or "-").suffix.lower(), "table") != "table":
        raise click.UsageError("--apply writes a table. Name a .csv file; `rbig-ilp export` converts it.")


def _echo_model(model: "WeightModel") -> None:
    coefficients = [("(intercept)", model.intercept), *model.theta.items()]
    for name, terms in model.answers.items():
        coefficients += [(f"{name}: {outcome}", theta) for outcome, theta in terms.items()]
    rows = [(name, theta, _describe_effect(theta)) for name, theta in coefficients]
    echo_table(["feature", "theta", "a higher value favours"], rows)
    pair_count = int(model.training["pairs"])
    misclassified_count = int(model.training["misclassified"])
    click.echo(
        f"\nFitted to {format_count(pair_count, 'pair')}, {model.training['cut']:,} of them apart. "
        f"Misclassified: {misclassified_count:,} ({format_percent(misclassified_count / pair_count)}). "
        f"Log loss: {model.training['bits_per_pair']:.4f} bits per pair."
    )


def _describe_effect(theta: float) -> str:
    if theta == 0:
        return "neither"
    return "apart" if theta > 0 else "together"
