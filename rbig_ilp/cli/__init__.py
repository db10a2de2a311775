"""The `rbig-ilp` command: each subcommand is the `command` of the module with its name."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from rbig_ilp.cli.exit_handling import handle_termination_signals, reraise_swallowed_interrupt, translate_errors

# The summaries stand here so that --help imports no command.
COMMANDS = {
    "solve": "Find an optimal clustering and prove it.",
    "verify": "Check a certificate without the solver.",
    "grade": "Say how far clusterings, programs or heuristics are from the optimum.",
    "bench": "Solve or grade many files, here or on a Dask cluster.",
    "explain": "Explain why two nodes are together or apart.",
    "ask": "Put the most useful questions to a person or a program.",
    "simulate": "Compare query strategies against a simulated oracle.",
    "export": "Convert a file, or write its integer program.",
    "learn": "Learn pair weights from labelled features, or apply a model.",
    "coreference": "Cluster citations with similar author names into people.",
    "generate": "Draw a planted instance, and write it with its true clusters.",
    "theory": "Evaluate the formulas and bounds of the method.",
    "reproduce": "Reproduce the paper's figures and goals, and report which claims hold.",
    "examples": "Copy the example files that the docs use.",
}
# Importing numba creates many long-lived objects, which the default threshold of 700 would scan repeatedly.
GC_ALLOCATION_THRESHOLD = 200_000


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed, as by `2>&-`
            setattr(sys, name, Path(os.devnull).open(mode, errors="replace"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):  # a legacy code page cannot encode every id
        sys.stdout.reconfigure(errors="backslashreplace")


class LazyCommandGroup(click.Group):
    """Imports a subcommand on first use, and handles the errors and signals of all subcommands."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.commands.{cmd_name}").command if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        gc.set_threshold(GC_ALLOCATION_THRESHOLD)
        _prepare_streams()
        with translate_errors():  # --help is printed from here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with translate_errors(), handle_termination_signals(), reraise_swallowed_interrupt():
            return super().invoke(ctx)


@click.group(cls=LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rbig-ilp")
def main() -> None:
    """Exact correlation clustering: find the clustering of least disagreement, and prove it.

    \b
    Example:
      rbig-ilp examples
      rbig-ilp solve instances/people.csv -o clusters.csv
    """
    atexit.register(gc.freeze)  # garbage collection at exit is slow once numba and polars are loaded
