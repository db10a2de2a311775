"""Parsing delimited text: the separator, the header below any titles, the cells and their line numbers."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from rbig_ilp.arrays import Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.messages import summarize_exception
from rbig_ilp.formats.tables.columns import KIND_BY_VALUE_NAME, is_numeric_cell, normalize_column_name
from rbig_ilp.formats.text import COMMENT_PREFIXES, InputText
from rbig_ilp.model import limits

SAMPLE_ROW_COUNT = 60
WHITESPACE = " "  # as a separator, it stands for any run of spaces and tabs

_MAX_LEADING_COMMENTS = 6_000
_SAMPLE_LINE_LENGTH = 300_000
_MAX_NAMED_COLUMNS = 200
_NARROW_TABLE_WIDTH = 50
_MAX_EMPTY_CELLS = 20_000_000
_SEPARATORS = "\t;,|"
_EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_TOKEN = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')
_NETWORKX_DATA = re.compile(r" \{(?:'weight': (?:np\.\w+\()?([^,})\s]+)\)?)?\}(?=\r?$)", re.MULTILINE)
_SPACED_WITH_DECIMAL_COMMA = re.compile(r"\s*[^\s,]+\s+[^\s,]+\s+-?\d+(,\d+)?\s*")
_PREFIXED_LINE = re.compile(r"\n[ \t]*([#%][^\n]*)")


@dataclass(frozen=True)
class ParsedCells:
    """The cells from the header on, as strings, with the line of each row and the rows above the header."""

    cells: pl.DataFrame
    lines: Int64Array
    titles: list[list[str]]
    separator: str | None = None
    notes: tuple[str, ...] = ()


def trim_row(cells: Sequence[str | None]) -> list[str]:
    """Drop the empty cells at the end."""
    width = max((index + 1 for index, cell in enumerate(cells) if cell), default=0)
    return [cell or "" for cell in cells[:width]]


def split_line(line: str, separator: str) -> list[str]:
    if separator == WHITESPACE:
        return [token.strip('"') for token in _split_tokens(_NETWORKX_DATA.sub(r" \1", line))]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:  # an oversized cell, or a stray carriage return
        return line.split(separator)


def _split_tokens(line: str) -> list[str]:
    if "#" in line:
        line = line.partition(" # ")[0]
    return _TOKEN.findall(line) if '"' in line else line.split()


def find_prefixed_lines(text: InputText) -> dict[int, str]:
    """Return the lines that start with a comment prefix, by line number."""
    if not any(prefix in text.content for prefix in COMMENT_PREFIXES):
        return {}
    content = "\n" + text.content
    lines = {}
    line_number = offset = 0
    for match in _PREFIXED_LINE.finditer(content):
        line_number += content.count("\n", offset, match.start() + 1)
        offset = match.start() + 1
        lines[line_number] = match[1].rstrip()
    return lines


def is_prose_comment(line: str) -> bool:
    """Return whether a line starts with a comment prefix that is not part of a word."""
    return line.startswith(COMMENT_PREFIXES) and line[1:2] in ("", " ", "\t", *COMMENT_PREFIXES)


def _is_comment_row(cells: Sequence[str]) -> bool:
    return cells[0].startswith(COMMENT_PREFIXES) and (len(cells) == 1 or cells[0][1:2] in (" ", *COMMENT_PREFIXES))


def _count_known_names(cells: Sequence[str], known: Collection[str]) -> int:
    return len({normalize_column_name(cell) for cell in cells[:_MAX_NAMED_COLUMNS]}.intersection(known))


def _choose_separator(sample: list[str], known: Collection[str], min_columns: int) -> str:
    """Choose the separator that gives known names, or else the same number of cells on most lines."""
    if min_columns == 1 and _count_known_names(sample[:1], known):
        return "\x1f"  # a single column, whose ids may contain any separator
    lines = [line for line in sample if not line.lstrip().startswith(COMMENT_PREFIXES)] or sample
    scores = {}
    for separator in _SEPARATORS:
        rows = [split_line(line, separator) for line in lines]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        has_names = any(_count_known_names(cells, known) > 1 for cells in rows)
        if has_names or 2 * widths.total() >= len(lines):
            scores[separator] = has_names, max(widths.values())
    best = max(scores, key=scores.__getitem__, default="," if min_columns == 1 else WHITESPACE)
    if min_columns == 1 or best not in "\t," or scores[best][0]:
        return best
    # Edge lists mix tabs and spaces, or contain a decimal comma as their only comma.
    if best == ",":
        return WHITESPACE if all(map(_SPACED_WITH_DECIMAL_COMMA.fullmatch, lines)) else best
    if lines[0].startswith("\t") and not lines[-1].startswith("\t"):  # the empty header cell of a row index
        return best
    return WHITESPACE if all(re.fullmatch(r"[-+.\de\s]+", line) and "\t\t" not in line for line in lines) else best


def _find_common_width(rows: list[list[str]], min_columns: int) -> int:
    widths = Counter(len(cells) for cells in rows if len(cells) >= min_columns)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_header(rows: list[list[str]], known: Collection[str], min_columns: int) -> int:
    """Return the first row with known column names, or else the first that is as wide as most."""
    filled = [(index, cells) for index, cells in enumerate(rows) if cells]
    body = [(index, cells) for index, cells in filled if not _is_comment_row(cells)] or filled
    common_width = _find_common_width([cells for _, cells in body], min_columns)
    first_wide_row = next((index for index, cells in body if len(cells) >= common_width), 0)
    for index, cells in filled:
        if _count_known_names(cells, known) < min_columns or (len(cells) < common_width and _is_comment_row(cells)):
            continue
        if index <= first_wide_row or not any(map(is_numeric_cell, cells)):  # else its ids happen to be known names
            return index
    return first_wide_row


def _find_commented_header(
    sample: list[tuple[int, str]], rows: list[list[str]], separator: str, known: Collection[str], min_columns: int
) -> tuple[int, list[str]] | None:
    """Return a header among the leading comments, as `numpy.savetxt` and SNAP write it."""
    width = _find_common_width(rows, min_columns)
    first_row = next((index for index, cells in enumerate(rows) if cells), len(rows))
    if not known or (first_row < len(rows) and _count_known_names(rows[first_row], known) >= min_columns):
        return None
    for index in reversed(range(first_row)):
        cells = trim_row(split_line(sample[index][1].lstrip().lstrip("#% "), separator))
        if len(cells) != width or not cells or any(map(is_numeric_cell, cells)):
            continue
        names_values = width == 3 and normalize_column_name(cells[-1]) in KIND_BY_VALUE_NAME
        if _count_known_names(cells, known) >= min_columns or (names_values and index == first_row - 1):
            return index, cells
    return None


def _has_unnamed_row_names(rows: list[list[str]], is_quoted: bool) -> bool:
    """R's `write.table` gives the column of row names no cell in the header."""
    header, *body = rows
    if {len(cells) for cells in body} != {len(header) + 1} or (
        any(map(is_numeric_cell, header[1:2])) and not is_quoted
    ):
        return False
    names = [cells[0] for cells in body]
    if len(set(names)) < len(names):
        return False
    if len(body) > 1 and names == header[: len(names)]:  # a matrix
        return True
    if is_quoted and len(header) > 2:
        return True
    if not all(map(str.isdecimal, names)):
        return False
    is_sequence = any(names == [str(first + row) for row in range(len(names))] for first in (0, 1))
    has_text_ids = not is_numeric_cell(body[0][-1 if len(header) == 2 else 1])
    return is_quoted or has_text_ids or (len(header) > 2 and is_sequence)


def _normalize_quotes(text: InputText, content: str, separator: str, first_line: int) -> str:
    """Drop whitespace outside quotes and escape stray quotes, both of which polars would misread."""
    delimiter = re.escape(separator)
    padding = rf"[^\S{delimiter}\n]*+"
    quoted_cell = r'"[^"]*+(?:""[^"]*+)*+"'
    valid_cell = rf'(?:{quoted_cell}|(?:[^\s"{delimiter}][^"{delimiter}\r\n]*+(?<!\s))?)(?:{delimiter}|\r?\n)'
    other_cell = (
        rf"(?:{padding}(?P<quoted>{quoted_cell}){padding}|(?P<bare>[^{delimiter}\n]*+))(?P<end>[{delimiter}\n])"
    )

    def normalize_cell(match: re.Match[str]) -> str:
        if match["valid"]:
            return match[0]
        if match["quoted"]:
            return match["quoted"] + match["end"]
        if (cell := match["bare"].strip()).startswith('"') and cell.count('"') % 2:
            line = first_line + content.count("\n", 0, match.start())
            raise InputError("a quote opens here and does not close", "Close or remove it.", text.path, line)
        return ('"' + cell.replace('"', '""') + '"' if cell else "") + match["end"]

    return re.sub(rf"(?P<valid>(?:{valid_cell}){{1,1000}})|{other_cell}", normalize_cell, content + "\n")


def _parse_cells(
    text: InputText, content: str, separator: str, width: int, first_line: int
) -> tuple[pl.DataFrame, Int64Array]:
    has_quotes = '"' in content
    if has_quotes:
        content = _normalize_quotes(text, content, separator, first_line)
    # A synthetic header fixes the width, and keeps polars from taking the first bytes for a compression signature.
    data = (separator.join(map(str, range(width))) + "\n" + content).encode(errors="replace")
    try:
        cells = pl.read_csv(data, separator=separator, infer_schema=False, truncate_ragged_lines=True)
    except pl.exceptions.PolarsError as error:
        message = f"this is not a well-formed table: {summarize_exception(error)}"
        raise InputError(message, "Check its quotes and separators.", text.path) from error
    lines = first_line + np.arange(cells.height)
    if not has_quotes:
        return cells.select(pl.all().str.strip_chars()), lines
    if cells.height != content.count("\n"):
        line_breaks = cells.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
        lines[1:] += line_breaks.cum_sum().to_numpy()[:-1]
    return cells, lines


def _sample_lines(text: InputText, known: Collection[str], min_columns: int) -> tuple[list[tuple[int, str]], str]:
    """Return the offsets and contents of the first lines, and the separator."""
    lines = text.iter_lines()
    sample = []
    for offset, line in lines:  # leading comments do not count toward the sample size
        sample.append((offset, line))
        if not line.startswith(COMMENT_PREFIXES) or len(sample) > _MAX_LEADING_COMMENTS:
            break
    sample += islice(lines, SAMPLE_ROW_COUNT)
    declaration = _EXCEL_SEPARATOR_LINE.fullmatch(sample[0][1]) if sample else None
    declared_separator = declaration[1] if declaration and declaration[1] in _SEPARATORS else None
    if declared_separator:
        del sample[0]
    if not sample:
        raise InputError("the file is empty", "Check whether it is truncated.", text.path)
    prefixes = [line[:_SAMPLE_LINE_LENGTH] for _, line in sample]
    return sample, declared_separator or _choose_separator(prefixes, known, min_columns)


def read_delimited(text: InputText, known: Collection[str], min_columns: int, comments: str | None) -> ParsedCells:
    """Parse a text table, with one extra column that catches surplus cells.

    `comments` says whether rows that start with # or % are skipped. By default they are if whitespace separates cells.
    """
    sample, separator = _sample_lines(text, known, min_columns)
    is_whitespace = separator == WHITESPACE
    has_plain_line = not all(line.lstrip().startswith(COMMENT_PREFIXES) for _, line in sample)
    skips_prefixed = comments == "yes" or (comments is None and is_whitespace and has_plain_line)

    def is_skipped(line: str) -> bool:
        if skips_prefixed:
            return line.startswith(COMMENT_PREFIXES)
        return is_prose_comment(line) and (is_whitespace or (comments is None and line[1:2] != "#"))

    rows = [[] if is_skipped(line.lstrip()) else trim_row(split_line(line, separator)) for _, line in sample]
    for (offset, _), cells in zip(sample, rows, strict=True):
        if len(cells) > limits.MAX_COLUMNS:
            message = f"{len(cells):,} columns exceed the limit of {limits.MAX_COLUMNS:,}"
            raise InputError(message, "List the pairs, one per row.", text.path, text.get_line_number(offset))
    if not any(rows):
        raise InputError("the file contains no table", "Check whether it is truncated.", text.path)
    is_quoted = all(line.startswith('"') for _, line in sample)
    has_row_names = bool(rows[0]) and _has_unnamed_row_names(rows, is_quoted)
    commented_header = _find_commented_header(sample, rows, separator, known, min_columns)
    if commented_header:
        header_row = commented_header[0]
    else:
        header_row = 0 if has_row_names else find_header(rows, known, min_columns)
    start = sample[header_row][0]
    first_line = text.get_line_number(start)
    content = text.content[start:].lstrip("#% \t") if commented_header else text.content[start:]
    width = max(map(len, rows[header_row:]))
    if width > _NARROW_TABLE_WIDTH and width * content.count("\n") > max(_MAX_EMPTY_CELLS, 4 * len(content)):
        message = f"most rows have far fewer than the {width:,} cells of the first rows"
        raise InputError(message, "Give all rows the same columns.", text.path, first_line)

    cell_separator = "\t" if is_whitespace else separator
    skipped_lines = [
        number for number, line in find_prefixed_lines(text).items() if number > first_line and is_skipped(line)
    ]
    if is_whitespace:
        texts = (_NETWORKX_DATA.sub(r" \1", content) if "{" in content else content).split("\n")
        for number in skipped_lines:
            texts[number - first_line] = ""
        content = "\n".join(["\t".join(_split_tokens(line)) for line in texts])
    if has_row_names:
        content = cell_separator + content
    frame, lines = _parse_cells(text, content, cell_separator, width + 1, first_line)
    if skipped_lines:  # after parsing, because such a line may lie inside a quoted cell
        is_kept = ~np.isin(lines, skipped_lines)
        frame = frame.filter(pl.Series(is_kept))
        lines = lines[is_kept]
    titles = [cells for cells in rows[:header_row] if cells and not _is_comment_row(cells)]
    return ParsedCells(frame, lines, titles, separator)
