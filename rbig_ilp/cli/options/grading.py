"""The options that `grade` and `bench` share: the code to grade, and how clusterings are read."""

from functools import wraps
from pathlib import Path
from typing import Any

import click

from rbig_ilp.cli.options.clustering import add_clustering_options
from rbig_ilp.cli.options.groups import Command
from rbig_ilp.cli.options.solver import FiniteFloatRange
from rbig_ilp.grading.candidate_specs import HEURISTIC_NAMES, FunctionReference
from rbig_ilp.grading.options import ClusteringOptions
from rbig_ilp.grading.programs import DEFAULT_GRACE_PERIOD, DEFAULT_TIME_LIMIT, Program
from rbig_ilp.model.read_options import LAYOUTS


def add_grading_options(command: Command) -> Command:
    """Add the flags; the command receives the parameters `executables`, `heuristics` and `clustering_options`."""

    @click.option(
        "--command",
        "commands",
        multiple=True,
        metavar="COMMAND",
        help="A program to grade; repeatable. It gets the instance on standard input and as {}, and prints a "
        "clustering or writes one to {output}.",
    )
    @click.option(
        "--command-time-limit",
        type=FiniteFloatRange(min=0),
        metavar="SECONDS",
        help=f"Send each program SIGTERM after this long. Default: --time-limit, or else {DEFAULT_TIME_LIMIT:g}.",
    )
    @click.option(
        "--grace-period",
        type=FiniteFloatRange(min=0),
        default=DEFAULT_GRACE_PERIOD,
        metavar="SECONDS",
        help=f"How long a program may take to print its result after SIGTERM. Default: {DEFAULT_GRACE_PERIOD:g}.",
    )
    @click.option(
        "--function",
        "functions",
        multiple=True,
        metavar="MODULE:NAME",
        help="A Python function from an Instance to a clustering; repeatable.",
    )
    @click.option(
        "--heuristic",
        "heuristics",
        multiple=True,
        type=click.Choice([*HEURISTIC_NAMES, "all"], case_sensitive=False),
        metavar="NAME",
        help=f"A built-in heuristic to grade; repeatable: {', '.join(HEURISTIC_NAMES)} or all.",
    )
    @add_clustering_options
    @click.option("--truth-format", type=click.Choice(list(LAYOUTS)), help="Like --clusters-format, for --truth.")
    @click.option("--truth-column", metavar="NAME", help="Like --cluster-column, for --truth.")
    @wraps(command)
    def call_with_options(
        *,
        commands: tuple[str, ...],
        command_time_limit: float | None,
        grace_period: float,
        functions: tuple[str, ...],
        clusters_format: str | None,
        cluster_column: str | None,
        truth_format: str | None,
        truth_column: str | None,
        **keywords: Any,
    ) -> Any:
        executables = [
            *(Program(line, command_time_limit, grace_period) for line in commands),
            *(FunctionReference(name, Path.cwd()) for name in functions),
        ]
        clustering_options = ClusteringOptions(clusters_format, cluster_column, truth_format, truth_column)
        return command(executables=executables, clustering_options=clustering_options, **keywords)

    return call_with_options
