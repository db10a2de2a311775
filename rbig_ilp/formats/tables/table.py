"""A table as columns with line numbers, independent of its file format."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from rbig_ilp.arrays import BoolArray, Float64Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.messages import format_count, quote_value
from rbig_ilp.formats.tables.columns import normalize_column_name
from rbig_ilp.formats.tables.numbers import CellError, parse_numbers
from rbig_ilp.formats.text import COUNT_PATTERN


@dataclass(frozen=True, eq=False)
class Table:
    """The rows below a header, without the empty ones. Columns are addressed by index."""

    path: str | None
    header: list[str]
    cells: pl.DataFrame
    lines: Int64Array  # the line of each row in a text or sheet, or else its position from 1
    header_line: int | None = None  # None for Parquet files and data frames, whose columns have types
    separator: str | None = None
    decimal: str | None = None
    titles: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_pair_index: bool = False  # the first two columns were a two-level pandas index

    def __len__(self) -> int:
        return self.cells.height

    @property
    def is_typed(self) -> bool:
        return self.header_line is None

    def make_row_error(self, row: int, message: str, hint: str) -> InputError:
        if self.is_typed:
            return InputError(f"in row {self.lines[row]}, {message}", hint, self.path)
        return InputError(message, hint, self.path, int(self.lines[row]))

    def make_header_error(self, message: str, hint: str) -> InputError:
        return InputError(message, hint, self.path, self.header_line)

    def describe_header(self) -> str:
        if not any(self.header):
            return f"there are {format_count(len(self.header), 'column')} without names"
        return f"the header is {', '.join(map(quote_value, self.header[:12]))}{', ...' * (len(self.header) > 12)}"

    def describe_column(self, column: int) -> str:
        return f"column {quote_value(self.header[column]) if self.header[column] else column + 1}"

    @cached_property
    def _column_by_name(self) -> dict[str, int]:
        return {normalize_column_name(name): column for column, name in reversed(list(enumerate(self.header)))}

    def find_column(self, *names: str) -> int | None:
        """Return the column of the first of `names` that the header has, regardless of case, spaces and punctuation."""
        return next(
            (
                self._column_by_name[key]
                for key in map(normalize_column_name, names)
                if key and key in self._column_by_name
            ),
            None,
        )

    def resolve_column(self, name: str) -> int:
        """Return the column that a user selects by name, or by its position from 1."""
        if name and name in self.header:
            return self.header.index(name)
        if (column := self.find_column(name)) is not None:
            return column
        if COUNT_PATTERN.fullmatch(name) and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        raise self.make_header_error(
            f"there is no column {quote_value(name)}: {self.describe_header()}", "Give a name or a position."
        )

    def is_column_empty(self, column: int) -> bool:
        return bool(self.get_strings(column, optional=True).eq("").all())

    def get_strings(self, column: int, *, optional: bool = False) -> pl.Series:
        """Return a column as text; an empty cell is an error unless it is `optional`."""
        cells = self.cells.to_series(column)
        if cells.dtype.is_float():  # integer ids become floats in a frame that had a missing value
            cells = cells.fill_nan(None)
            if ((cells == cells.round()) & (cells.abs() < 2**53)).all():
                cells = cells.cast(pl.Int64)
        try:
            cells = cells.cast(pl.String).fill_null("")
        except pl.exceptions.PolarsError:
            raise self.make_header_error(
                f"{self.describe_column(column)} contains {cells.dtype} values", "Convert it to text."
            ) from None
        if not optional and (is_empty := cells == "").any():
            raise self.make_row_error(
                is_empty.arg_true()[0], f"{self.describe_column(column)} is empty", "Fill the cell or remove the row."
            )
        return cells

    def get_numbers(self, column: int, *, ignore: BoolArray | None = None) -> Float64Array:
        """Return a column as finite numbers; the rows marked in `ignore` may hold anything, and give 0."""
        cells = self.cells.to_series(column)
        if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
            cells = self.get_strings(column, optional=True)
        try:
            return parse_numbers(cells, self.decimal, self.separator, ignore)
        except CellError as error:
            raise self.make_row_error(
                error.row, f"{self.describe_column(column)} {error.message}", error.hint
            ) from None

    def with_header_as_row(self) -> Self:
        """Return the table with its header as the first row, for a file without a header."""
        first = pl.DataFrame([self.header], schema=self.cells.schema, orient="row")
        lines = np.append(self.header_line or 0, self.lines)
        return replace(self, header=[""] * len(self.header), cells=pl.concat([first, self.cells]), lines=lines)
