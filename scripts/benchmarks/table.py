"""Markdown output of the workloads."""

from collections.abc import Iterable

Row = dict[str, str | int]  # column name to cell; the workload formats floats, because it knows their unit


def _print_cells(cells: Iterable[str | int]) -> None:
    print("|", " | ".join(cell if isinstance(cell, str) else f"{cell:,}" for cell in cells), "|", flush=True)


def print_table(rows: Iterable[Row]) -> None:
    """Print each row as soon as it is measured. The keys of the first row are the header."""
    for index, row in enumerate(rows):
        if index == 0:
            _print_cells(row)
            print("|---|" + "--:|" * (len(row) - 1))
        _print_cells(row.values())
