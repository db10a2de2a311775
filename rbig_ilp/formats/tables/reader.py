"""Reading a table from delimited text, a workbook, a Parquet file or a data frame."""

import io
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rbig_ilp.errors import InputError
from rbig_ilp.formats.messages import format_count, quote_value, summarize_exception
from rbig_ilp.formats.tables.columns import normalize_column_name
from rbig_ilp.formats.tables.delimited import ParsedCells, read_delimited, trim_row
from rbig_ilp.formats.tables.table import Table
from rbig_ilp.formats.tables.workbooks import read_workbook
from rbig_ilp.formats.text import InputFile, InputText, load_file
from rbig_ilp.model import limits
from rbig_ilp.runtime.paths import is_path

_COMMENT_OR_RULE = r"^[#%]|^[-=`\x1a]+$"


def _build_table(path: str, parsed: ParsedCells, min_columns: int) -> Table:
    """Split off the header, and drop empty rows, one-cell comments and the empty columns at either side."""
    cells, lines, separator = parsed.cells, parsed.lines, parsed.separator
    is_filled = cells.select(pl.all().str.len_bytes().fill_null(0) > 0).to_numpy()
    header = trim_row([cell and cell.strip() for cell in cells.row(0)]) if cells.height else []
    if not header:
        raise InputError("the file contains no table", "Check whether it is truncated.", path)
    is_kept = np.asarray(is_filled.any(axis=1))
    if len(header) > 1 and min_columns > 1:
        one_cell_rows = np.flatnonzero(is_filled[:, 0] & ~is_filled[:, 1:].any(axis=1))
        is_kept[one_cell_rows] = ~cells.to_series(0).gather(one_cell_rows).str.contains(_COMMENT_OR_RULE).to_numpy()
    is_kept[0] = False
    used_columns = np.flatnonzero(is_filled[is_kept].any(axis=0) | is_filled[0])
    first_column = int(used_columns[0])
    width = int(used_columns[-1]) + 1
    if width > len(header) and separator:
        row = int((is_filled[:, len(header) :].any(axis=1) & is_kept).argmax())
        hint = f"Quote any cell that contains {quote_value(separator)}, or name every column in the header."
        raise InputError(f"this row has more than the {len(header)} cells of the first", hint, path, int(lines[row]))
    header += [""] * (width - len(header))
    body = cells[:, first_column:width].slice(1)
    if not is_kept[1:].all():
        body = body.filter(pl.Series(is_kept[1:]))
    notes = list(parsed.notes)
    if parsed.titles:
        first_title = quote_value(" ".join(parsed.titles[0]))
        notes.append(f"Skipped {format_count(len(parsed.titles), 'line')} above the table, from {first_title}.")
    return Table(
        path, header[first_column:], body, lines[is_kept], int(lines[0]), separator, titles=parsed.titles, notes=notes
    )


def _convert_pandas_column(series: Any) -> pl.Series:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return pl.Series(series.to_numpy())
    values = series.to_numpy(dtype=object, na_value=None).tolist()
    if series.dtype.kind in "biuf":
        return pl.Series(values)
    try:
        return pl.Series(values, dtype=pl.String)
    except TypeError:
        return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def is_frame(data: Any) -> bool:
    return any(base.__module__.partition(".")[0] in ("pandas", "polars") for base in type(data).__mro__)


def _convert_frame(frame: Any, path: str | None = None) -> Table:
    if type(frame).__name__ == "MultiIndex":  # its frame has each level both in the index and as a column
        frame = frame.to_frame().iloc[:, :0]
    frame = frame.to_frame() if hasattr(frame, "to_frame") else frame
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    has_pair_index = False
    if isinstance(frame, pl.DataFrame):
        columns = frame.get_columns()
    else:
        has_pair_index = frame.index.nlevels == 2  # as recordlinkage stores pairs
        if frame.index.nlevels > 1 or (frame.index.name is not None and frame.index.name not in frame.columns):
            frame = frame.reset_index(allow_duplicates=True)
        columns = [_convert_pandas_column(series) for _, series in frame.items()]
    cells = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
    header = [str(name) for name in frame.columns]
    return Table(path, header, cells, np.arange(cells.height) + 1, has_pair_index=has_pair_index)


def _read_parquet(file: InputFile) -> Table:
    try:
        scan = pl.scan_parquet(io.BytesIO(file.data))
        limits.check_pair_count(scan.select(pl.len()).collect().item(), file.path)
        return _convert_frame(scan, file.path)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        message = f"this is not a readable Parquet file: {summarize_exception(error)}"
        raise InputError(message, "Check whether it is truncated.", file.path) from error


def read_table(
    source: Any,
    *,
    known: Collection[str] = (),
    min_columns: int = 2,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    comments: str | None = None,
) -> Table:
    """Read a table.

    Parameters
    ----------
    source
        A path ("-" is standard input), a loaded file, or a pandas or polars frame.
    known
        Expected column names. A row with `min_columns` of them is the header, and rows above it are titles.
    min_columns
        The least number of columns.
    encoding, decimal, sheet, comments
        As in `ReadOptions`.

    Returns
    -------
    Table
    """
    known = {normalize_column_name(name) for name in known}
    source = load_file(source) if is_path(source) else source
    if isinstance(source, InputFile) and not source.container:
        source = source.decode(encoding)
    if isinstance(source, InputText):
        table = _build_table(source.path, read_delimited(source, known, min_columns, comments), min_columns)
    elif isinstance(source, InputFile) and source.container == "workbook":
        table = _build_table(source.path, read_workbook(source, sheet, known, min_columns), min_columns)
    else:
        table = _read_parquet(source) if isinstance(source, InputFile) else _convert_frame(source)
    if len(table.header) < min_columns:
        message = f"expected a table of at least {format_count(min_columns, 'column')}, but {table.describe_header()}"
        raise table.make_header_error(message, "Separate the columns with commas, semicolons or tabs.")
    return replace(table, decimal=decimal)
