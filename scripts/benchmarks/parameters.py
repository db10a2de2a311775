"""Command-line parameters that several workloads share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

DIRECTORY = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
POSITIVE_INTEGER = click.IntRange(min=1)


def add_directories_argument(required: bool = True) -> Decorator:
    return click.argument("directories", nargs=-1, required=required, type=DIRECTORY)


def add_cases_argument(names: Iterable[str]) -> Decorator:
    """Add the argument `cases`: any of `names`, and all of them by default."""
    choices = tuple(names)
    return click.argument("cases", nargs=-1, type=click.Choice(choices), callback=lambda _, __, cases: cases or choices)


def add_sizes_option(default: tuple[int, ...], help: str) -> Decorator:
    """Add the repeatable option --size, whose distinct values arrive in ascending order as `sizes`."""
    return click.option(
        "--size",
        "sizes",
        type=click.IntRange(min=2),
        multiple=True,
        default=default,
        callback=lambda _, __, sizes: sorted(set(sizes)),
        help=f"{help} Repeatable.",
    )


def add_time_limit_option(default: float) -> Decorator:
    return click.option("--time-limit", type=click.FloatRange(min=0), default=default, help="Seconds per solve.")
