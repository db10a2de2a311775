"""`rbig-ilp simulate`."""

from contextlib import nullcontext
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click

from rbig_ilp.cli.exit_handling import EXIT_INTERRUPTED
from rbig_ilp.cli.options.clustering import add_clustering_options
from rbig_ilp.cli.options.expansion import add_expansion_options, configure_strategies, create_source, create_tariff
from rbig_ilp.cli.options.generator import add_generator_options, create_generator
from rbig_ilp.cli.options.groups import Command, add_option_group, format_flag
from rbig_ilp.cli.options.input import add_input_options
from rbig_ilp.cli.options.query import ERROR_RATE_RANGE, STRATEGY_NAMES, add_session_options
from rbig_ilp.cli.options.solver import FiniteFloatRange, add_json_option, add_selected_solver_options
from rbig_ilp.cli.output.display import echo_json, echo_stderr, show_notes, show_progress_bar
from rbig_ilp.cli.output.guard import check_outputs
from rbig_ilp.cli.output.simulation import build_json_report, format_cost_benefit, format_summary
from rbig_ilp.cli.output.summary import format_members
from rbig_ilp.formats.messages import format_count
from rbig_ilp.model.options import SolveOptions
from rbig_ilp.model.read_options import ReadOptions

if TYPE_CHECKING:
    from rbig_ilp.formats.labels import ParsedClustering
    from rbig_ilp.queries import OracleModel, Simulation

_DEFAULT_STRATEGIES = "auto,gain,likeliest,uncertainty,random"
_STRATEGY_HELP = (
    f"Repeatable, or with commas: {STRATEGY_NAMES}. To add nodes: everything, inter-cluster, inter-cluster-top, "
    f"intra-cluster, intra-cluster-wide, set-cover, hybrid, hybrid-linked, mixed. Default: {_DEFAULT_STRATEGIES}."
)
_ORACLE_NAMES = ["friendly", "soft", "noisy", "mean-shift", "adversarial"]
_NON_NEGATIVE = FiniteFloatRange(min=0)
_ORACLE_OPTIONS: dict[str, dict[str, Any]] = {
    "error_rate": {"type": ERROR_RATE_RANGE, "metavar": "FRACTION", "help": "noisy, adversarial. Default: 0.1."},
    "lies": {"type": click.IntRange(min=0), "metavar": "L", "help": "adversarial: wrong answers at most. Default: 1."},
    "shift": {"type": _NON_NEGATIVE, "metavar": "G", "help": "mean-shift: the shift of both means. Default: 0.25."},
    "shift_between": {"type": _NON_NEGATIVE, "metavar": "G", "help": "mean-shift: another shift between clusters."},
}
# Per option, the oracles that accept it. Without --oracle, the last option that is set selects its first oracle.
_ORACLES_BY_OPTION = {
    "error_rate": ("noisy", "adversarial"),
    "lies": ("adversarial",),
    "shift": ("mean-shift",),
    "shift_between": ("mean-shift",),
}


def _add_oracle_options(command: Command) -> Command:
    return add_option_group(command, "oracle_options", _ORACLE_OPTIONS)


def _create_oracle(name: str | None, options: dict[str, Any]) -> "OracleModel":
    from rbig_ilp.queries import Adversarial, Friendly, MeanShift, Noisy

    if name is None:
        name = _ORACLES_BY_OPTION[list(options)[-1]][0] if options else "friendly"
        if options == {"error_rate": 0}:
            return Friendly()
    for option in options:
        if name not in _ORACLES_BY_OPTION[option]:
            raise click.UsageError(f"{format_flag(option)} needs --oracle {' or '.join(_ORACLES_BY_OPTION[option])}.")
    if name == "mean-shift":
        shift = options.get("shift", MeanShift.inside)
        return MeanShift(shift, options.get("shift_between", shift))
    if name in ("friendly", "soft"):
        return Friendly(hard=name == "friendly")
    return Noisy(**options) if name == "noisy" else Adversarial(**options)


def _check_input_mode(file: str | None, generator_flags: list[str], file_flags: list[str]) -> None:
    """Refuse the options of a planted model together with a file, and those of a file without one."""
    if file is not None and generator_flags:
        raise click.UsageError(f"{format_flag(generator_flags[0])} describes a planted model. Omit it or FILE.")
    if file is None and file_flags:
        raise click.UsageError(f"{format_flag(file_flags[0])} says how to read a FILE. Give one.")


def _write_outputs(simulation: "Simulation", output: str | None, plot: str | None) -> None:
    if output is not None:
        import polars as pl

        from rbig_ilp.formats import write_spreadsheet

        write_spreadsheet(output, pl.DataFrame(simulation.to_rows(), infer_schema_length=None))
    if plot is not None:
        from rbig_ilp.plots import save_figure
        from rbig_ilp.queries.plotting import plot_curves

        save_figure(plot_curves(simulation), plot)


def _show_report(simulation: "Simulation", truth: "ParsedClustering | None", as_json: bool, use_stderr: bool) -> None:
    from rbig_ilp.queries.expansion.cost_benefit import is_baseline_truncated

    if as_json:
        echo_json({**build_json_report(simulation), "truth": truth.to_dict() if truth else None})
    else:
        if truth:
            click.echo(f"Truth: {truth.describe()}.", err=use_stderr)
        click.echo(format_summary(simulation), err=use_stderr)
        if cost_benefit := format_cost_benefit(simulation):
            click.echo(f"\n{cost_benefit}", err=use_stderr)
            if is_baseline_truncated(simulation):
                echo_stderr("The budget stopped the strategy everything. Increase it to compare the others with that.")
    for name in simulation.strategies:
        if count := simulation.summary(name).unproven_steps:
            echo_stderr(
                f"Note: the time limit stopped {format_count(count, 'solve')} of {name}; see the column status."
            )


class _SimulateCommand(click.Command):
    """Reads `--repeats N` as `--runs N`. In every command, --repeats otherwise names a rule for duplicate pairs."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        arguments: list[str] = []
        for argument in args:
            arguments += argument.split("=", 1) if argument.startswith("--repeats=") else [argument]
        for index, argument in enumerate(arguments[:-1]):
            if argument == "--repeats" and arguments[index + 1].isdecimal():
                arguments[index] = "--runs"
        return super().parse_args(ctx, arguments)


@click.command("simulate", cls=_SimulateCommand)
@click.argument("file", required=False)
@click.option("--truth", metavar="FILE", help="The true clustering of FILE (node,cluster).")
@add_clustering_options
@click.option("--budget", required=True, type=_NON_NEGATIVE, metavar="B", help="What each run may spend.")
@click.option("--strategy", "--strategies", "strategies", multiple=True, metavar="NAME", help=_STRATEGY_HELP)
@click.option(
    "--oracle", type=click.Choice(_ORACLE_NAMES), help="friendly (default) gives constraints, soft weights ±1."
)
@_add_oracle_options
@click.option("--target", type=_NON_NEGATIVE, metavar="D", help="Stop a run at this Frobenius error.")
@click.option("--runs", type=click.IntRange(min=1), default=1, metavar="N", help="Repeat with N seeds. Default: 1.")
@click.option("--workers", type=click.IntRange(min=1), metavar="N", help="Processes. Default with --runs: all cores.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead of local processes.")
@click.option("-o", "--output", metavar="FILE", help="Write a table of every query of every run.")
@click.option("--plot", metavar="FILE", help="Plot error and cost against the amount spent (.png, .svg, .pdf).")
@add_json_option
@add_session_options
@add_selected_solver_options("time_limit", "seed")
@add_generator_options
@add_expansion_options
@add_input_options
def command(
    file: str | None,
    truth: str | None,
    clusters_format: str | None,
    cluster_column: str | None,
    budget: float,
    strategies: tuple[str, ...],
    oracle: str | None,
    oracle_options: dict[str, Any],
    target: float | None,
    runs: int,
    workers: int | None,
    scheduler: str | None,
    output: str | None,
    plot: str | None,
    as_json: bool,
    costs: str | None,
    cost_per_second: float,
    signing: str | None,
    solve_options: SolveOptions,
    generator_options: dict[str, Any],
    expansion_options: dict[str, Any],
    read_options: ReadOptions,
) -> None:
    """Run query strategies on FILE and its --truth, or on planted instances, and compare their errors.

    All strategies get the same instances and the same answers, and the clustering is solved exactly after every query.
    The column area is the pairwise accuracy averaged over the budget; ± is a standard error over the runs.

    \b
    Examples:
      rbig-ilp simulate instances/people.csv --truth instances/people-truth.csv --budget 5
      rbig-ilp simulate -n 24 --clusters 4 --budget 24 --runs 20 --oracle noisy --plot curves.png
    """
    if (file is None) != (truth is None):
        raise click.UsageError("Give a FILE with its --truth, or neither to generate planted instances.")
    file_flags = [field.name for field in fields(read_options) if getattr(read_options, field.name) != field.default]
    truth_options = {"clusters_format": clusters_format, "cluster_column": cluster_column}
    _check_input_mode(
        file, list(generator_options), file_flags + [name for name, value in truth_options.items() if value]
    )
    inputs = {"file": file, "truth": truth, "costs": costs, "documents": expansion_options.get("documents")}
    check_outputs({"output": output, "plot": plot}, {**inputs, "read_options": read_options}, as_json)
    oracle_model = _create_oracle(oracle, oracle_options)
    names = list(dict.fromkeys((",".join(strategies) or _DEFAULT_STRATEGIES).replace(",", " ").split()))

    from rbig_ilp.formats import read
    from rbig_ilp.formats.labels import read_truth
    from rbig_ilp.queries import simulate
    from rbig_ilp.queries.batch_io import read_costs
    from rbig_ilp.runtime.executors import open_executor

    configured_strategies = configure_strategies(expansion_options, names)
    generator = create_generator(generator_options)
    encoding = read_options.encoding
    instance = None
    parsed_truth = None
    if file is not None:
        instance = read(file, read_options=read_options)
        show_notes(instance.notes)
        parsed_truth = read_truth(
            truth, instance, layout=clusters_format, cluster_column=cluster_column, encoding=encoding
        )
        show_notes(parsed_truth.notes)
        if extra_nodes := parsed_truth.extra_nodes:
            summary = f"{truth} has {format_count(len(extra_nodes), 'record')} that the input lacks"
            echo_stderr(f"Note: {summary}, each added as a node without pairs: {format_members(extra_nodes)}.")
            instance = instance.add_nodes(extra_nodes)
    question_costs: Any = 1.0
    if costs is not None:
        question_costs = read_costs(costs, instance or generator(seed=solve_options.seed)[0], encoding)
    source = create_source(expansion_options, instance, encoding)
    tariff = create_tariff(expansion_options)
    with (
        open_executor(workers, scheduler) if scheduler else nullcontext() as executor,
        show_progress_bar("simulating", runs * len(names)) as advance_progress,
    ):
        simulation = simulate(
            instance or generator,
            parsed_truth.labels if parsed_truth else None,
            budget=budget,
            strategies=configured_strategies,
            oracle=oracle_model,
            source=source,
            tariff=tariff,
            target=target,
            repeats=runs,
            workers=workers or (1 if runs == 1 else None),
            executor=executor,
            progress=advance_progress,
            costs=question_costs,
            cost_per_second=cost_per_second,
            signing=signing,
            time_limit=solve_options.time_limit,
            seed=solve_options.seed,
        )
    if simulation.curves:
        try:
            _write_outputs(simulation, output, plot)
        finally:  # show the results even if writing fails
            _show_report(simulation, parsed_truth, as_json, use_stderr=output == "-")
    if simulation.interrupted:
        echo_stderr("Stopped early: only finished runs are reported.")
        raise click.exceptions.Exit(EXIT_INTERRUPTED)
