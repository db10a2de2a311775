"""Writing tables: CSV, or TSV, Parquet or xlsx by the suffix; "-" is standard output."""

import io
import tempfile
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from rbig_ilp.errors import InputError, import_optional
from rbig_ilp.formats.text import open_output
from rbig_ilp.runtime.paths import StrPath

_CHUNK_ROWS = 250_000
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767
# What a spreadsheet would take for a formula, or change as a number or date: all but words and short integers.
_FORMULA = r"^[\s\x{feff}]*[=+\-@＝＋－＠']|^[\t\r\n]"
_NUMBER_OR_DATE = (
    r"(?i)^[\d\s.,:/%e+\-]*\d[\d\s.,:/%e+\-]*$|^(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)[a-z]*[ -]?\d+$"
)
_SAFE_NUMBER = r"^(0|[1-9][0-9]{0,10})$"


def _to_frame(columns: Mapping[str, Any] | pl.DataFrame) -> pl.DataFrame:
    return columns if isinstance(columns, pl.DataFrame) else pl.DataFrame(dict(columns))


def _build_workbook(frame: pl.DataFrame, path: StrPath) -> io.BytesIO:
    xlsxwriter = import_optional("xlsxwriter", "xlsx")
    too_long = any((column.str.len_chars() > _CELL_LENGTH).any() for column in frame if column.dtype == pl.String)
    if frame.height >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS or too_long:
        raise InputError("this table does not fit into a sheet", "Write a .csv or .parquet file.", path)
    content = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="rbig-ilp-") as directory:
        book = xlsxwriter.Workbook(content, {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": directory})
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same table gives the same bytes
        sheet = book.add_worksheet()
        text_format = book.add_format({"num_format": "@"})
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate([frame.columns, *frame.iter_rows()]):
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    sheet.write_string(row, column, cell, text_format)
                elif cell is not None:
                    sheet.write(row, column, cell)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    return content


def _write_text(frame: pl.DataFrame, path: StrPath, *, quote: bool, bom: bool) -> None:
    options: dict[str, Any] = {
        "separator": "\t" if Path(path).suffix.lower() in (".tsv", ".tab") else ",",
        "quote_style": "non_numeric" if quote else "necessary",
    }
    with open_output(path) as stream:
        # In chunks through Python, so that a closed pipe or a full disk raises the usual errors.
        for start in range(0, max(frame.height, 1), _CHUNK_ROWS):
            chunk = io.BytesIO()
            is_first = start == 0
            rows = frame.slice(start, _CHUNK_ROWS)
            rows.write_csv(chunk, include_header=is_first, include_bom=bom and is_first, **options)
            stream.write(chunk.getbuffer())


def _contains_pattern(frame: pl.DataFrame, pattern: str) -> bool:
    texts = [pl.Series(frame.columns, dtype=pl.String), *(column for column in frame if column.dtype == pl.String)]
    return any(text.str.contains(pattern).any() for text in texts)


def write_table(path: StrPath, columns: Mapping[str, Any] | pl.DataFrame) -> None:
    """Write the columns so that `read_table` gets every text back exactly."""
    frame = _to_frame(columns)
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        content = _build_workbook(frame, path)
    elif suffix in (".parquet", ".pq"):
        frame.write_parquet(content := io.BytesIO())
    else:  # only quotes preserve surrounding whitespace and a leading comment prefix
        _write_text(frame, path, quote=_contains_pattern(frame, r"^[#%\s\x1c-\x1f]|[\s\x1c-\x1f]$"), bom=False)
        return
    with open_output(path) as stream:  # the libraries would turn a full disk into errors of their own
        stream.write(content.getbuffer())


def write_spreadsheet(path: StrPath, columns: Mapping[str, Any] | pl.DataFrame) -> None:
    """Write a table for spreadsheets. In CSV and TSV, an apostrophe precedes text that they would run or alter."""
    frame = _to_frame(columns)
    if Path(path).suffix.lower() in (".xlsx", ".parquet", ".pq"):
        write_table(path, frame)
        return
    frame = frame.with_columns((pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String))
    text = pl.col(pl.String)
    needs_escape = text.str.contains(f"{_FORMULA}|{_NUMBER_OR_DATE}") & ~text.str.contains(_SAFE_NUMBER)
    frame = frame.with_columns(pl.when(needs_escape).then(text.str.replace("^", "'")).otherwise(text))
    # Where the list separator is a semicolon, a spreadsheet begins a new cell inside an unquoted id.
    # Without a byte order mark, Excel reads UTF-8 as a local code page.
    _write_text(
        frame, path, quote=_contains_pattern(frame, r"^\s|\s$|[;\t]"), bom=_contains_pattern(frame, r"[^\x00-\x7f]")
    )
