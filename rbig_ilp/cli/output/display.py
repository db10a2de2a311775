"""Formatting and printing: results go to standard output, notes and progress to standard error."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from rbig_ilp.cli.output.parameter_names import translate_parameters

if TYPE_CHECKING:
    from rich.progress import Progress as ProgressBar

    from rbig_ilp.model.result import Progress


def escape_control_characters(text: str) -> str:
    """Escape non-printable characters, so that an id cannot break a line or send commands to the terminal."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def format_number(value: float) -> str:
    """Format integers with all their digits, and other values with about seven significant digits."""
    if abs(value) < 1e15 and value == int(value):
        return f"{int(value):,}"
    return f"{value:,.1f}" if 1e6 <= abs(value) < 1e15 else f"{value:,.7g}"


def format_percent(fraction: float) -> str:
    """Format `fraction` with enough digits that it reads 0% or 100% only if it is exactly that."""
    digits = 3
    while fraction < 1 and float(f"{fraction:.{digits}g}") == 1:
        digits += 1
    return f"{100 * fraction:.{digits}g}%"


def echo_stderr(text: str) -> None:
    click.echo(text, err=True)


def show_notes(notes: Iterable[str]) -> None:
    """Print the library's notes to standard error, with parameter names translated to flags."""
    for note in notes:
        echo_stderr(f"Note: {escape_control_characters(translate_parameters(note))}")


def format_labeled_lines(lines: Iterable[tuple[str, str]]) -> str:
    """Format (label, text) pairs as two aligned columns, omitting those with empty text."""
    lines = [(label, text) for label, text in lines if text]
    label_width = max(len(label) for label, _ in lines)
    return "\n".join(f"{label:{label_width}}  {text}" for label, text in lines)


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return format_number(value)
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "" if value is None else escape_control_characters(str(value))


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str | None = None) -> str:
    """Format a plain-text table. `align` has '<' or '>' per column; by default numeric columns are right-aligned."""
    rows = list(rows)
    lines = [list(header), *([_format_cell(value) for value in row] for row in rows)]
    cell_formats = []
    for column in range(len(header)):
        default_alignment = ">" if any(isinstance(row[column], int | float) for row in rows) else "<"
        width = max(len(line[column]) for line in lines)
        cell_formats.append(f"{align[column] if align else default_alignment}{width}")
    return "\n".join("  ".join(map(format, line, cell_formats)).rstrip() for line in lines)


def echo_table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str | None = None) -> None:
    click.echo(format_table(header, rows, align))


def _to_json_value(value: Any) -> Any:
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_value(item) for item in value]
    return _to_json_value(value.tolist()) if hasattr(value, "tolist") else str(value)


def echo_json(value: Any) -> None:
    """Print strict JSON on one line: NumPy values become numbers and lists, paths strings, nan and infinity null."""
    click.echo(json.dumps(_to_json_value(value)))


def _create_progress_bar(*columns: Any) -> "ProgressBar":
    from rich.console import Console
    from rich.progress import Progress as ProgressBar

    # Redirecting standard output would divert piped results to the terminal.
    console = Console(stderr=True)
    return ProgressBar(*columns, console=console, redirect_stdout=False, transient=True, refresh_per_second=5)


@contextmanager
def show_progress_bar(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Yield `advance(steps=1, description=None)`. The bar is drawn only on a terminal, and is erased at the end."""
    if not sys.stderr.isatty():
        yield lambda steps=1, description=None: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn

    text_column = TextColumn("{task.description}", markup=False)
    with _create_progress_bar(text_column, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()) as bar:
        task = bar.add_task(escape_control_characters(description), total=total)

        def advance(steps: float = 1, description: str | None = None) -> None:
            bar.update(task, advance=steps, description=description and escape_control_characters(description))

        yield advance


def format_progress(progress: "Progress") -> str:
    return (
        f"cost {format_number(progress.cost)}  bound {format_number(progress.lower_bound)}  "
        f"gap {format_percent(progress.gap)}  tree nodes {progress.tree_nodes:,}"
    )


@contextmanager
def show_solve_progress(
    formatter: Callable[["Progress"], str] = format_progress,
) -> Iterator[Callable[["Progress"], None] | None]:
    """Yield the `progress` argument of a solve: a callback that updates a status line on a terminal, else None."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn

    text_column = TextColumn("{task.description}", markup=False)
    with _create_progress_bar(SpinnerColumn(), TimeElapsedColumn(), text_column) as bar:
        task = bar.add_task("solving; Ctrl-C stops with the best clustering so far", total=None)
        yield lambda progress: bar.update(task, description=formatter(progress))
