"""The options that `ask` and `simulate` share."""

import click

from rbig_ilp.cli.options.groups import Command
from rbig_ilp.cli.options.solver import FiniteFloatRange

STRATEGY_NAMES = (
    "auto, gain, likeliest, random, uncertainty, entropy, force, derivative, uncertainty-as-printed, "
    "entropy-as-printed, or MODULE:NAME for your own"
)
ERROR_RATE_RANGE = FiniteFloatRange(min=0, max=0.5, max_open=True)

_OPTIONS = (
    click.option("--costs", metavar="FILE", help="A table left,right,cost of question costs; any other pair costs 1."),
    click.option(
        "--cost-per-second",
        type=FiniteFloatRange(min=0),
        default=0.0,
        metavar="COST",
        help="Also charge the time of query selection and solving.",
    ),
    click.option(
        "--signing",
        type=click.Choice(["linear", "log-odds"]),
        help="Whether plain weights are 2p - 1 or log odds. Default: linear if all lie within ±1.",
    ),
)


def add_session_options(command: Command) -> Command:
    """Add the flags of the parameters `costs`, `cost_per_second` and `signing`."""
    for add_option in reversed(_OPTIONS):
        command = add_option(command)
    return command
