"""The flags of `SolveOptions`, and other options that most commands share."""

import math
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from rbig_ilp.cli.options.groups import Command, add_dataclass_options, format_flag
from rbig_ilp.model.options import ENGINE_NAMES, SolveOptions


class FiniteFloatRange(click.FloatRange):
    """A finite number within limits; `click.FloatRange` accepts `nan`."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return float(number)


_DEFAULTS = SolveOptions()
_FLAG_SETTINGS: dict[str, dict[str, Any]] = {
    "time_limit": {
        "type": FiniteFloatRange(min=0),
        "metavar": "SECONDS",
        "help": "Stop a solve after this long, with the best clustering and its bound.",
    },
    "gap": {
        "type": FiniteFloatRange(min=0, max=1),
        "metavar": "FRACTION",
        "help": "Stop once (cost - bound) / cost is at most this; 0.01 is 1%. Default: prove the optimum.",
    },
    "threads": {"type": click.IntRange(min=1), "metavar": "N", "help": "Threads of a solve. Default: one per core."},
    "engine": {
        "type": click.Choice(ENGINE_NAMES, case_sensitive=False),
        "help": f"The relaxation that computes the bounds. Default: {_DEFAULTS.engine}.",
    },
    "seed": {
        "type": click.IntRange(min=0),
        "metavar": "N",
        "help": f"Seed of all random choices. Default: {_DEFAULTS.seed}.",
    },
}


def add_solver_options(command: Command) -> Command:
    """Add one flag per field of `SolveOptions`; the command receives the parameter `solve_options`."""
    return add_selected_solver_options(*(field.name for field in fields(SolveOptions)))(command)


def add_selected_solver_options(*field_names: str) -> Callable[[Command], Command]:
    """Return a decorator like `add_solver_options` for these fields only. The other fields keep their defaults."""
    settings = {name: _FLAG_SETTINGS[name] for name in field_names}
    return lambda command: add_dataclass_options(command, "solve_options", SolveOptions, settings)


def _build_single_option(field_name: str) -> Callable[[Command], Command]:
    return click.option(format_flag(field_name), default=getattr(_DEFAULTS, field_name), **_FLAG_SETTINGS[field_name])


# Each of these passes the plain value, as a parameter named after the field.
add_time_limit_option = _build_single_option("time_limit")
add_threads_option = _build_single_option("threads")
add_seed_option = _build_single_option("seed")

add_json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of text.")
