"""The subcommands of `rbig-ilp theory` that evaluate bounds, and the options and output that all of them share."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from rbig_ilp.cli.options.solver import add_json_option
from rbig_ilp.cli.output.display import echo_json, format_number

if TYPE_CHECKING:
    from rbig_ilp.theory import Bound

MARGIN_HELP = "The margin μ: mean weights are μ within true clusters and -μ between them."
MIN_FLOAT_EXPONENT = -700  # exp() of less is near float64 underflow, so it is printed as a power of ten

as_printed_option = click.option("--as-printed", is_flag=True, help="Use the paper's form, errors included.")
node_count_option = click.option("-n", "--n", type=int, required=True, help="The number of nodes.")
error_rate_option = click.option("--epsilon", type=float, required=True, help="The fraction ε of wrong pairs.")


def add_range_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add --low and --high."""
    low_option = click.option("--low", default=-1.0, show_default=True, help="The minimum weight.")
    high_option = click.option("--high", default=1.0, show_default=True, help="The maximum weight.")
    return low_option(high_option(function))


def echo_values(values: dict[str, Any], as_json: bool) -> None:
    """Print named values, one per line or as one JSON object."""
    if as_json:
        echo_json(values)
        return
    width = max(map(len, values))
    for name, value in values.items():
        click.echo(f"{name.replace('_', ' '):{width}}  {format_number(value) if isinstance(value, float) else value}")


def _echo_bound(bound: "Bound", as_json: bool, margin: float | None = None) -> None:
    values: dict[str, Any] = {"status": bound.status}
    if margin is not None:
        values["margin"] = margin
    if as_json:
        values["bound"] = bound.probability if bound.status == "valid" else None
        values |= {"exponent": bound.exponent, "formula": bound.formula, "note": bound.note}
    else:
        if bound.exponent is not None:
            values["exponent"] = bound.exponent
            if bound.status != "vacuous":
                key = "bound" if bound.status == "valid" else "formula"
                power_of_ten = f"10^{math.ceil(bound.exponent / math.log(10))}"
                values[key] = bound.formula if bound.exponent > MIN_FLOAT_EXPONENT else power_of_ten
        if bound.note:
            values["note"] = bound.note
    echo_values(values, as_json)


@click.command(epilog="Example: rbig-ilp theory error-bound -n 1000 --epsilon 0.2 --mean 0.5")
@node_count_option
@error_rate_option
@click.option("--mean", type=float, required=True, help=MARGIN_HELP)
@add_range_options
@as_printed_option
@add_json_option
def error_bound(n: int, epsilon: float, mean: float, low: float, high: float, as_printed: bool, as_json: bool) -> None:
    """Bound (37) on the probability that an optimum has Err >= ε."""
    from rbig_ilp import theory

    _echo_bound(theory.compute_error_bound(n, epsilon, mean, low=low, high=high, as_printed=as_printed), as_json)


@click.command(epilog="Example: rbig-ilp theory gain-bound --before 20 --after 10 --mean 0.4 --gap 0.2")
@click.option("--before", type=int, required=True, help="The wrong pairs δ0 of the clustering before the queries.")
@click.option("--after", type=int, required=True, help="The wrong pairs δ1 of the clustering after them.")
@click.option("--mean", type=float, required=True, help=MARGIN_HELP)
@click.option("--gap", type=float, required=True, help="How far the queries move the means away from zero.")
@click.option("--epsilon", default=0.0, show_default=True, help="The gain ε.")
@add_range_options
@as_printed_option
@add_json_option
def gain_bound(
    before: int,
    after: int,
    mean: float,
    gap: float,
    epsilon: float,
    low: float,
    high: float,
    as_printed: bool,
    as_json: bool,
) -> None:
    """Bound the probability that queries gain at most ε (section 3.2).

    The gain is the reduction in cost relative to the truth, between two clusterings that were fixed before the
    weights were drawn. The bound does not apply to optimal clusterings.
    """
    from rbig_ilp import theory

    bound = theory.compute_gain_bound(before, after, mean, gap, epsilon, low=low, high=high, as_printed=as_printed)
    _echo_bound(bound, as_json)


@click.command(epilog="Example: rbig-ilp theory fraction-bound -n 200 --epsilon 0.2 --mean 0.5 --fraction 0.5")
@node_count_option
@error_rate_option
@click.option("--fraction", type=float, required=True, help="The fraction γ of pairs that get their true ±1.")
@click.option("--mean", type=float, help=f"{MARGIN_HELP} Pairs are queried at random.")
@click.option(
    "--uncertainty",
    type=(float, float, float),
    metavar="INSIDE BETWEEN FRACTION",
    help="Instead, query the most uncertain pairs of a Beta model with these means and this fraction of its pairs "
    "within clusters.",
)
@as_printed_option
@add_json_option
def fraction_bound(
    n: int,
    epsilon: float,
    fraction: float,
    mean: float | None,
    uncertainty: tuple[float, float, float] | None,
    as_printed: bool,
    as_json: bool,
) -> None:
    """Bound (37) after querying a fraction of the pairs; weights on [-1, 1]."""
    from rbig_ilp import generators, theory

    if mean is not None and uncertainty is None:
        margin = theory.compute_margin_after_random(mean, fraction)
    elif uncertainty is not None and mean is None:
        inside, between, intra_fraction = uncertainty
        margin = theory.compute_margin_after_uncertainty(
            generators.BetaModel(inside, between), fraction, intra_fraction
        )
    else:
        raise click.UsageError("Give either --mean or --uncertainty.")
    _echo_bound(theory.compute_error_bound(n, epsilon, margin, as_printed=as_printed), as_json, margin)


BOUND_COMMANDS = [error_bound, gain_bound, fraction_bound]
