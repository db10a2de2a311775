"""`rbig-ilp theory`: the formulas of the stochastic partitioner, and the error bounds."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import click

from rbig_ilp.cli.commands.theory_bounds import (
    BOUND_COMMANDS,
    as_printed_option,
    echo_values,
    node_count_option,
)
from rbig_ilp.cli.options.generator import parse_sizes
from rbig_ilp.cli.options.solver import add_json_option, add_seed_option
from rbig_ilp.cli.output.display import echo_json, echo_stderr, echo_table

if TYPE_CHECKING:
    from rbig_ilp.arrays import Float64Array, Int64Array

AS_PRINTED_NOTE = "As printed, formula (10) is not a distribution on partitions: its values sum to less than 1."

sizes_option = click.option(
    "--sizes", type=parse_sizes, metavar="A,B,...", required=True, help="True cluster sizes; 20x5 is twenty of five."
)
ask_option = click.option("--ask", type=(int, int), metavar="I J", help="Query this pair; nodes count from 0.")
steps_option = click.option("--steps", type=int, metavar="T", help="The maximum path length.  [default: full closure]")


def _add_model_options(function: Callable[..., Any]) -> Callable[..., Any]:
    inside_option = click.option("--inside", default=0.75, show_default=True, help="The mean m+ within true clusters.")
    between_option = click.option("--between", default=0.25, show_default=True, help="The mean m- between them.")
    return sizes_option(inside_option(between_option(function)))


def _build_model(
    sizes: list[int], inside: float, between: float, queried_pair: tuple[int, int] | None = None
) -> tuple["Float64Array", "Int64Array"]:
    """Return the matrix of mean edge probabilities and the true labels."""
    from rbig_ilp import generators, theory

    truth = generators.make_sized_clusters(sizes)
    means = theory.planted_means(truth, inside, between)
    if queried_pair:
        means = theory.condition_on_answer(means, truth, queried_pair)
    return means, truth


def _format_partition(labels: "Int64Array") -> str:
    clusters: dict[int, list[str]] = {}
    for node, label in enumerate(labels.tolist()):
        clusters.setdefault(label, []).append(str(node))
    return " | ".join(" ".join(members) for members in clusters.values())


def _echo_rows(rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        echo_json(rows)
    else:
        echo_table([name.replace("_", " ") for name in rows[0]], [list(row.values()) for row in rows])


@click.group(epilog="Example: rbig-ilp theory error --sizes 4,3 --inside 0.8 --between 0.05", commands=BOUND_COMMANDS)
def command() -> None:
    """Evaluate the formulas and bounds of the method.

    The stochastic partitioner samples each edge with its probability and returns the connected components. Results
    are exact; --as-printed gives the form in Kanani, McCallum and Sitaraman (2009), whose equation numbers these are.
    """


@command.command(epilog="Example: rbig-ilp theory error --sizes 2,2 --ask 0 2")
@_add_model_options
@steps_option
@ask_option
@click.option("--rule", type=click.Choice(["random", "uncertainty"]), help="Query the pair that this rule selects.")
@click.option("--samples", type=int, metavar="N", help="Simulate N runs instead; this supports larger graphs.")
@add_seed_option
@as_printed_option
@add_json_option
def error(
    sizes: list[int],
    inside: float,
    between: float,
    steps: int | None,
    ask: tuple[int, int] | None,
    rule: Literal["random", "uncertainty"] | None,
    samples: int | None,
    seed: int,
    as_printed: bool,
    as_json: bool,
) -> None:
    """Expected error, recovery probability, and the gain from a query."""
    from rbig_ilp import generators, theory

    if rule and (ask or samples is not None):
        raise click.UsageError("--rule cannot be combined with --ask or --samples.")
    if as_printed and (samples is not None or rule == "uncertainty"):
        raise click.UsageError("The printed formula has no form for --samples or --rule uncertainty.")
    truth = generators.make_sized_clusters(sizes)
    measures: dict[str, Any] = {"expected_error": partial(theory.expected_error, steps=steps, as_printed=as_printed)}
    if steps is None or as_printed:
        measures["recovery"] = partial(theory.recovery, as_printed=as_printed)

    def evaluate_measures(queried_pair: tuple[int, int] | None) -> dict[str, float]:
        if steps == 2 and not (queried_pair or as_printed) and samples is None:  # needs no matrix
            return {"expected_error": theory.compute_two_step_error(truth, inside, between)}
        means, _ = _build_model(sizes, inside, between, queried_pair)
        if samples is None:
            return {name: measure(means, truth) for name, measure in measures.items()}
        errors = theory.sample_errors(means, truth, samples, steps=steps, seed=seed)
        estimates = {}
        for name, observations in (("expected_error", errors), ("recovery", errors == 0)):
            estimates[name], estimates[f"{name}_se"] = theory.Estimate.from_samples(observations)
        return estimates

    values = evaluate_measures(None)
    if rule:
        after = {name: theory.after_query(measure, truth, inside, between, rule) for name, measure in measures.items()}
    else:
        after = evaluate_measures(ask) if ask else {}
    if after:
        values |= {f"{name}_after_query": value for name, value in after.items()}
        values["gain"] = values["expected_error"] - after["expected_error"]
    echo_values(values, as_json)
    if as_printed:
        echo_stderr(AS_PRINTED_NOTE)
    elif steps is not None and steps > 2 and samples is None:
        echo_stderr("Beyond two steps this is an approximation from upper bounds. Use --samples to simulate it.")


@command.command(epilog="Example: rbig-ilp theory law --sizes 7,7 --inside 0.8 --between 0.01 --top 5")
@_add_model_options
@ask_option
@click.option("--top", type=click.IntRange(min=1), default=10, show_default=True, help="How many partitions to list.")
@click.option("--errors", is_flag=True, help="List the distribution of the error d instead.")
@as_printed_option
@add_json_option
def law(
    sizes: list[int],
    inside: float,
    between: float,
    ask: tuple[int, int] | None,
    top: int,
    errors: bool,
    as_printed: bool,
    as_json: bool,
) -> None:
    """The most probable partitions, or the distribution of the error."""
    from rbig_ilp import theory
    from rbig_ilp.model.partition import compare_partitions

    if errors and as_printed:
        raise click.UsageError(f"{AS_PRINTED_NOTE} So --errors has no printed form.")
    means, truth = _build_model(sizes, inside, between, ask)
    rows: list[dict[str, Any]]
    if errors:
        probabilities = theory.PartitionLaw(means).wrong_pairs(truth).tolist()
        rows = [
            {"error": 2 * wrong_pair_count, "probability": probability}
            for wrong_pair_count, probability in enumerate(probabilities)
            if probability
        ]
    else:
        if as_printed:
            partitions = theory.rank_by_printed_formula(means)[:top]
        else:
            partitions = theory.PartitionLaw(means).most_likely(top)
        rows = [
            {
                "partition": labels if as_json else _format_partition(labels),
                "probability": probability,
                "error": compare_partitions(labels, truth).frobenius,
            }
            for labels, probability in partitions
        ]
    _echo_rows(rows, as_json)
    if as_printed:
        echo_stderr(AS_PRINTED_NOTE)


@command.command(epilog="Example: rbig-ilp theory marginals --sizes 3,2 --steps 2")
@_add_model_options
@steps_option
@add_json_option
def marginals(sizes: list[int], inside: float, between: float, steps: int | None, as_json: bool) -> None:
    """The probability that a pair is joined, for each class of pairs."""
    from rbig_ilp import theory
    from rbig_ilp.theory.patterns import iterate_pair_classes

    means, truth = _build_model(sizes, inside, between)
    probabilities = theory.PartitionLaw(means).marginals() if steps is None else theory.n_step(means, steps)
    rows = [
        {
            "example": pair_class.representative,
            "truly_together": pair_class.is_intra,
            "pairs": pair_class.pair_count,
            "joined": probabilities[pair_class.representative],
        }
        for pair_class in iterate_pair_classes(truth)
    ]
    if not rows:
        raise click.UsageError("A single node has no pair. Give at least two nodes.")
    _echo_rows(rows, as_json)
    if steps is not None and steps > 2:
        echo_stderr("Beyond two steps these are upper bounds.")


@command.command(epilog="Example: rbig-ilp theory sample --sizes 3,2 --samples 5")
@_add_model_options
@click.option("--samples", type=click.IntRange(1, 10**6), default=10, show_default=True, help="The number of runs.")
@add_seed_option
@add_json_option
def sample(sizes: list[int], inside: float, between: float, samples: int, seed: int, as_json: bool) -> None:
    """Run the partitioner with full closure, and list its partitions."""
    from rbig_ilp import theory
    from rbig_ilp.model.partition import compare_partitions

    means, truth = _build_model(sizes, inside, between)
    rows = [
        {
            "error": compare_partitions(labels, truth).frobenius,
            "partition": labels if as_json else _format_partition(labels),
        }
        for labels in theory.sample_partitions(means, samples, seed)
    ]
    _echo_rows(rows, as_json)


@command.command(epilog="Example: rbig-ilp theory polynomial --sizes 3 --ask 0 1 --as-printed")
@sizes_option
@ask_option
@click.option("--latex", is_flag=True, help="Write the formulas in LaTeX.")
@as_printed_option
@add_json_option
def polynomial(sizes: list[int], ask: tuple[int, int] | None, latex: bool, as_printed: bool, as_json: bool) -> None:
    """Recovery and expected error as formulas, such as (16) and (18).

    m is the mean within true clusters, and b the mean between them.
    """
    from rbig_ilp import generators, theory
    from rbig_ilp.errors import import_optional

    truth = generators.make_sized_clusters(sizes)
    format_formula = import_optional("sympy", "symbolic").latex if latex else str
    formulas = {
        "recovery": theory.derive_recovery_formula(truth, queried_pair=ask, as_printed=as_printed),
        "expected_error": theory.derive_error_formula(truth, queried_pair=ask, as_printed=as_printed),
    }
    echo_values({name: format_formula(formula) for name, formula in formulas.items()}, as_json)
    if as_printed:
        echo_stderr(AS_PRINTED_NOTE)


@command.command(epilog="Example: rbig-ilp theory approximations --sizes 2,2")
@_add_model_options
@add_json_option
def approximations(sizes: list[int], inside: float, between: float, as_json: bool) -> None:
    """The three approximations of recovery, with their relative errors."""
    from rbig_ilp import generators, theory

    results = theory.compare_approximations(generators.make_sized_clusters(sizes), inside, between)
    _echo_rows([asdict(result) for result in results], as_json)


@command.command(epilog="Example: rbig-ilp theory patterns --sizes 3,2")
@sizes_option
@add_json_option
def patterns(sizes: list[int], as_json: bool) -> None:
    """The counts of (21)-(23): paths with two, one or no intra-cluster edges."""
    from rbig_ilp import generators, theory

    n1, n2, n3 = theory.count_patterns(generators.make_sized_clusters(sizes))
    echo_values({"N1": n1, "N2": n2, "N3": n3}, as_json)


@command.command(epilog="Example: rbig-ilp theory moments --mean 0.75")
@click.option("--mean", type=float, required=True, help="The mean m of Beta(1, (1 - m) / m).")
@click.option("--powers", type=click.IntRange(1, 10_000), default=5, show_default=True, help="The highest power.")
@as_printed_option
@add_json_option
def moments(mean: float, powers: int, as_printed: bool, as_json: bool) -> None:
    """The Beta moments (15), and their asymptotic form."""
    from rbig_ilp import theory

    rows = [
        {
            "power": power,
            "moment": theory.compute_beta_moment(mean, power, as_printed=as_printed),
            "limiting_curve": theory.compute_asymptotic_moment(mean, power),
        }
        for power in range(1, powers + 1)
    ]
    _echo_rows(rows, as_json)
    if as_printed:
        echo_stderr("As printed, (15) is wrong from the second power on.")


@command.command(epilog="Example: rbig-ilp theory bell -n 10")
@node_count_option
@add_json_option
def bell(n: int, as_json: bool) -> None:
    """The number of partitions, and the fraction that joins a given pair."""
    from rbig_ilp import theory

    ratio = theory.compute_bell_ratio(n)
    echo_values({"partitions": theory.compute_bell_number(n), "ratio": float(ratio)}, as_json)
