"""Parsing numbers with decimal commas, thousands separators, percent signs and sign words."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rbig_ilp.arrays import BoolArray, Float64Array
from rbig_ilp.formats.messages import quote_value
from rbig_ilp.formats.tables.columns import SIGN_BY_WORD

_SEPARATORS_BY_DECIMAL = {"point": (r"\.", ","), "comma": (",", r"\.")}  # the decimal mark, and the thousands separator


@dataclass
class CellError(Exception):
    row: int
    message: str
    hint: str


def _make_thousands_pattern(mark: str, tail: str = "") -> str:
    return rf"^[-+]?[1-9]\d{{0,2}}(?:{mark}\d{{3}})+{tail}$"


def _detect_decimal_mark(cells: pl.Series, separator: str | None) -> str:
    """Return the decimal mark that the cells imply; 1,234 alone may be a thousand or a fraction."""
    evidence = {}
    ambiguous = {}
    for name, (mark, _) in _SEPARATORS_BY_DECIMAL.items():
        marked = cells.str.contains(rf"^[-+]?[\d.,\s']*{mark}\d*(?:[eE][-+]?\d+)?$")
        if marked.any():
            thousands = cells.str.contains(_make_thousands_pattern(mark))
            ambiguous[name] = marked & thousands
            if (is_unambiguous := marked & ~thousands).any():
                evidence[name] = is_unambiguous.arg_true()[0]
    if len(evidence) == 2:
        first, second = sorted(evidence.values())
        message = f"holds {quote_value(cells[second])} here and {quote_value(cells[first])} above"
        raise CellError(second, message, "Use one decimal mark throughout.")
    if evidence:
        return next(iter(evidence))
    # Locales with a decimal comma separate cells by semicolons.
    default, other = ("comma", "point") if separator == ";" else ("point", "comma")
    if other in ambiguous:
        row = ambiguous[other].arg_true()[0]
        message = f"holds {quote_value(cells[row])}, which may be a fraction or thousands"
        raise CellError(row, message, 'Set `decimal="point"` or `decimal="comma"`.')
    return default


def _parse_strings(cells: pl.Series, decimal: str | None, separator: str | None) -> pl.Series:
    numbers = cells.cast(pl.Float64, strict=False)
    has_point = decimal == "point" or (decimal is None and (separator != ";" or cells.str.starts_with("0.").any()))
    if has_point and not numbers.has_nulls():
        return numbers
    cells = cells.str.strip_chars().str.replace_all("[−–]", "-")
    if (words := cells.str.to_lowercase()).is_in(list(SIGN_BY_WORD)).all() and (
        words != "-"
    ).any():  # alone, - may mean none
        return words.replace_strict(SIGN_BY_WORD)
    percent = cells.str.ends_with("%")
    if percent.any():
        cells = cells.str.strip_suffix("%").str.strip_chars_end()
    mark, thousands = _SEPARATORS_BY_DECIMAL[decimal or _detect_decimal_mark(cells, separator)]
    thousands = rf"[{thousands}\s']"
    if (grouped := cells.str.contains(_make_thousands_pattern(thousands, rf"(?:{mark}\d*)?"))).any():
        cells = cells.str.replace_all(thousands, "").zip_with(grouped, cells)
    if mark == ",":
        cells = cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    if percent.any():  # shifting the exponent rounds as if the fraction had been typed
        cells = (cells + "e-2").zip_with(percent, cells)
    return cells.cast(pl.Float64, strict=False)


def parse_numbers(
    cells: pl.Series, decimal: str | None, separator: str | None, ignore: BoolArray | None = None
) -> Float64Array:
    """Return finite numbers, or raise `CellError` for the first invalid cell. Cells marked in `ignore` give 0."""
    is_text = cells.dtype == pl.String
    if not is_text:
        cells = cells.cast(pl.Float64)
    if ignore is not None and ignore.any():
        cells = cells.clone().scatter(np.flatnonzero(ignore), "0" if is_text else 0)
    numbers: Float64Array = (_parse_strings(cells, decimal, separator) if is_text else cells).to_numpy(writable=True)
    if not (finite := np.isfinite(numbers)).all():
        row = int(finite.argmin())
        if cells[row] in (None, ""):
            raise CellError(row, "is empty", "Fill the cell, remove the row, or check whether the file is truncated.")
        raise CellError(
            row, f"holds {quote_value(cells[row])}, not a finite number", "Correct the cell or remove the row."
        )
    return numbers
