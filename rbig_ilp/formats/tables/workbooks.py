"""Reading the cells of a workbook as text, at full precision."""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl

from rbig_ilp.errors import InputError, import_optional
from rbig_ilp.formats.ambiguity import AmbiguousInputError
from rbig_ilp.formats.messages import format_sample, quote_value, summarize_exception
from rbig_ilp.formats.tables.columns import normalize_column_name
from rbig_ilp.formats.tables.delimited import SAMPLE_ROW_COUNT, ParsedCells, find_header, trim_row
from rbig_ilp.formats.text import InputFile


def _load_sheet(book: Any, sheet: str, dtype: str, rows: int | None = None) -> pl.DataFrame:
    frame: pl.DataFrame = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=rows, dtypes=dtype).to_polars()
    return frame.rename({name: str(index) for index, name in enumerate(frame.columns)})


def _sample_rows(book: Any, sheet: str) -> list[list[str]]:
    return [trim_row(row) for row in _load_sheet(book, sheet, "string", SAMPLE_ROW_COUNT).rows()]


def _list_table_sheets(book: Any, known: Collection[str], min_columns: int) -> list[str]:
    """Return the sheets with a known header, or else those with several rows, or else the first with content."""
    samples = {name: sample for name in book.sheet_names if any(sample := _sample_rows(book, name))}
    with_header = [
        name
        for name, sample in samples.items()
        if any(len(set(map(normalize_column_name, row)) & set(known)) >= min_columns for row in sample)
    ]
    with_rows = [name for name, sample in samples.items() if sum(len(row) >= min_columns for row in sample) > 1]
    return with_header or with_rows or list(samples)[:1]


def _choose_sheet(book: Any, path: str, sheet: str | None, known: Collection[str], min_columns: int) -> str:
    if sheet is not None:
        if sheet not in book.sheet_names:
            choices = ", ".join(map(quote_value, book.sheet_names))
            raise InputError(f"there is no sheet {quote_value(sheet)}", f"Choose from {choices}.", path)
        return sheet
    candidates = _list_table_sheets(book, known, min_columns)
    if not candidates:
        raise InputError("the workbook is empty", "Check whether it is truncated.", path)
    first, *others = candidates
    if not all(_load_sheet(book, first, "string").equals(_load_sheet(book, other, "string")) for other in others):
        hint = "Select one with `sheet` if this is the main input, or else save it as a file of its own."
        raise AmbiguousInputError(f"the sheets {format_sample(candidates)} contain different tables", hint, path)
    return first


def read_workbook(file: InputFile, sheet: str | None, known: Collection[str], min_columns: int) -> ParsedCells:
    """Read `sheet`, or else the only sheet that contains a table."""
    fastexcel = import_optional("fastexcel", "xlsx")
    try:
        book = fastexcel.read_excel(file.data)
        sheet = _choose_sheet(book, file.path, sheet, known, min_columns)
        texts, numbers = _load_sheet(book, sheet, "string"), _load_sheet(book, sheet, "float")
    except fastexcel.FastExcelError as error:
        message = f"this is not a readable workbook: {summarize_exception(error)}"
        raise InputError(message, "Save it again as xlsx or CSV; extract it if it is an archive.", file.path) from error
    if texts.is_empty():
        raise InputError(f"the sheet {quote_value(sheet)} is empty", "Select another with `sheet`.", file.path)
    # Read as text, numbers are rounded to nine decimals; read as numbers, the text 007 becomes 7.
    cells = pl.DataFrame(
        number.cast(pl.String).zip_with((text.cast(pl.Float64, strict=False) != number).fill_null(False), text)
        for text, number in zip(texts, numbers, strict=True)
    )
    rows = [trim_row(row) for row in cells.head(SAMPLE_ROW_COUNT).rows()]
    header = find_header(rows, known, min_columns)
    notes = [f"Only the sheet {quote_value(sheet)} was read."] if len(book.sheet_names) > 1 else []
    titles = [row for row in rows[:header] if row]
    return ParsedCells(cells[header:], np.arange(header, cells.height) + 1, titles, notes=tuple(notes))
