"""Deciding which rows of a pair table are data: header or first pair, comment or id, title or pair."""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum
from typing import Any

from rbig_ilp.formats.ambiguity import AmbiguousInputError
from rbig_ilp.formats.messages import format_count, quote_value
from rbig_ilp.formats.tables.columns import (
    KIND_BY_VALUE_NAME,
    KNOWN_NAMES,
    MISSING_VALUE_PATTERN,
    SIGN_BY_WORD,
    find_common_stem,
    find_id_columns,
    is_numeric_cell,
    normalize_column_name,
    split_column_names,
)
from rbig_ilp.formats.tables.delimited import (
    SAMPLE_ROW_COUNT,
    WHITESPACE,
    find_prefixed_lines,
    is_prose_comment,
    split_line,
    trim_row,
)
from rbig_ilp.formats.tables.reader import read_table
from rbig_ilp.formats.tables.table import Table
from rbig_ilp.formats.text import COMMENT_PREFIXES, COUNT_PATTERN, NUMBER_PATTERN, InputText
from rbig_ilp.model.read_options import ReadOptions

_HEADER_HINT = 'Set `header="yes"` if it is not a pair, or `header="no"` if it is.'
_WORD = re.compile(r"\D{2,}")  # single letters and texts with digits are more likely ids than column names
_GROUPED_NUMBER = re.compile(r"[-+−–]?\d{1,3}([.,\s']\d{3})+([.,]\d*)?\s*%?|[-+−–]?[\d.,]+\s*%")


class _Row(Enum):
    """A reading of the first row. The value describes it in messages."""

    PAIR = "a pair"
    HEADER = "a header"
    PANDAS_HEADER = "the header that pandas writes for unnamed columns"
    COUNTS = "the node and edge counts"


def load_table(source: Any, options: ReadOptions, comments: str | None) -> Table:
    known: set[str] = set()
    if options.format != "matrix" and options.header != "no":
        selected = split_column_names(options.columns or ())
        known = {*KNOWN_NAMES, *(name for name in selected if not NUMBER_PATTERN.fullmatch(name))}
    return read_table(source, known=known, decimal=options.decimal, sheet=options.sheet, comments=comments)


def _is_value(cell: str) -> bool:
    return is_numeric_cell(cell) or cell.lower() in SIGN_BY_WORD or bool(_GROUPED_NUMBER.fullmatch(cell))


def _is_numeric_column(table: Table, column: int) -> bool:
    """Return whether most of the first cells are numbers."""
    cells = [cell for cell in table.cells.to_series(column).head(SAMPLE_ROW_COUNT) if cell]
    return 2 * sum(map(_is_value, cells)) > len(cells)


def _is_any_in_body(table: Table, cells: Sequence[str], columns: Sequence[int]) -> bool:
    return any(table.cells.to_series(column).is_in(list(cells)).any() for column in columns)


def resolve_comments(text: InputText, table: Table, options: ReadOptions) -> Table:
    """Decide whether the lines that start with # or % and have the shape of a row are comments or pairs."""
    lines = find_prefixed_lines(text)
    if not lines or options.comments or table.separator is None:
        return table
    if table.header_line in lines and find_id_columns(table):
        del lines[table.header_line]
    numeric_columns = [column for column in range(1, len(table.header)) if _is_numeric_column(table, column)]
    rows = {}
    for number, line in lines.items():
        cells = trim_row(split_line(line, table.separator))
        cells = cells[1:] if cells[0] in COMMENT_PREFIXES and is_prose_comment(line) else cells
        is_full = len(cells) == len(table.header) or (
            table.separator != WHITESPACE and 2 < len(cells) < len(table.header)
        )
        if is_full and all(_is_value(cells[column]) for column in numeric_columns if column < len(cells)):
            rows[number] = cells
    unsure_rows = {number: cells for number, cells in rows.items() if not is_prose_comment(lines[number])}
    if unsure_rows:
        # Ids may start with a prefix if one does so in the second column, where it cannot start a comment.
        second_cells = {*table.get_strings(1, optional=True).unique(), *(cells[1] for cells in unsure_rows.values())}
        has_prefixed_ids = any(cell.startswith(COMMENT_PREFIXES) for cell in second_cells)
        unconfirmed = [cells[0][1:] for cells in unsure_rows.values() if cells[0] not in second_cells]
        if has_prefixed_ids and not _is_any_in_body(table, unconfirmed, (0, 1)):
            return load_table(text, options, "no")
        if has_prefixed_ids or not all(map(is_numeric_cell, unconfirmed)) or not _is_numeric_column(table, 0):
            number = next(iter(unsure_rows))
            message = f"{quote_value(lines[number])} may be a comment or a pair"
            hint = 'Set `comments="yes"` to skip such rows, or `comments="no"` to read them.'
            raise AmbiguousInputError(message, hint, text.path, number)
    if table.separator != WHITESPACE and not all(map(is_prose_comment, lines.values())):
        table = load_table(text, options, "yes")
    if skipped := [number for number in rows if numeric_columns and number != table.header_line]:
        note = f"Skipped {format_count(len(skipped), 'comment')} with the shape of a row, from line {skipped[0]}."
        table = replace(table, notes=[*table.notes, note])
    return table


def resolve_header(table: Table, options: ReadOptions) -> Table:
    """Return the table with its first row as data if it is a pair, or raise an error if it could be either."""
    if table.is_typed or options.header == "yes":
        return table
    if options.header is None:
        _check_titles(table)
        readings = _list_first_row_readings(table, options)
        if len(readings) > 1:
            row = quote_value((table.separator or ",").join(table.header))
            message = f"the first row {row} may be {' or '.join(reading.value for reading in readings)}"
            raise AmbiguousInputError(message, _HEADER_HINT, table.path, table.header_line)
        if readings != [_Row.PAIR]:
            return table
    if table.titles and 1 < len(table.titles[-1]) < len(table.header):
        message = f"this row has more cells than {quote_value(' '.join(table.titles[-1]))} above it"
        raise table.make_header_error(message, "Give all rows the same columns, or put # before a title.")
    return table.with_header_as_row()


def _check_titles(table: Table) -> None:
    """A row as wide as the table is no title if it contains ids of the table, or a value in the right column."""
    width = len(table.header)
    for cells in table.titles:
        has_value = len(cells) == width > 2 and _is_value(cells[-1]) and _is_numeric_column(table, width - 1)
        if has_value or (len(cells) == width and _is_any_in_body(table, cells[:2], (0, 1))):
            message = f"this row may be the header or a pair, and {quote_value(' '.join(cells))} above it may be a pair"
            raise AmbiguousInputError(message, _HEADER_HINT, table.path, table.header_line)


def _list_first_row_readings(table: Table, options: ReadOptions) -> list[_Row]:
    """Return the plausible readings of the first row."""
    first = table.header
    selected = split_column_names(options.columns or ()) or [str(column + 1) for column in range(len(first))]
    if len(selected) < 2 or not all(
        COUNT_PATTERN.fullmatch(name) and 1 <= int(name) <= len(first) for name in selected
    ):
        return [_Row.HEADER]  # columns are selected by name
    columns = [int(name) - 1 for name in selected]
    named_columns = find_id_columns(table)
    has_id_names = named_columns is not None and normalize_column_name(first[named_columns[0]]) in KNOWN_NAMES
    id_columns = list(named_columns) if named_columns and has_id_names else columns[:2]
    id_cells = [first[column] for column in id_columns]
    other_columns = [column for column in columns if column not in id_columns]
    if not all(id_cells) or any(normalize_column_name(first[column]) in KIND_BY_VALUE_NAME for column in other_columns):
        return [_Row.HEADER]
    is_id_in_body = _is_any_in_body(table, id_cells, id_columns)
    if len(table) and first == [str(column) for column in range(len(first))]:
        return _list_numbered_row_readings(table, options, is_id_in_body)

    # Text above numbers is evidence of a header. A number, or an id that occurs again, is evidence of a pair.
    titled = {column for column in columns if not _is_value(first[column]) and _is_numeric_column(table, column)}
    numbers = {first[column] for column in columns if _is_value(first[column])}
    if value_titles := [first[column] for column in other_columns if column in titled]:
        may_be_header = has_id_names or not all(re.match(MISSING_VALUE_PATTERN, title) for title in value_titles)
        may_be_pair = not may_be_header or (is_id_in_body and not has_id_names)
    elif has_id_names or (titled.issuperset(id_columns) and not is_id_in_body):
        may_be_header = True
        may_be_pair = is_id_in_body or not numbers <= {"0"}  # pandas names the values of an unnamed series 0
    elif numbers or is_id_in_body:
        return [_Row.PAIR, _Row.COUNTS] if _has_count_line_shape(table) else [_Row.PAIR]
    elif titled:
        return [_Row.HEADER]
    else:
        return _list_text_row_readings(table, id_cells, id_columns[0])
    return [_Row.PAIR] * may_be_pair + [_Row.HEADER] * may_be_header


def _list_text_row_readings(table: Table, id_cells: list[str], left_column: int) -> list[_Row]:
    """Return the readings of two texts that occur nowhere else, above a table without numbers."""
    body_ids = table.get_strings(left_column, optional=True).head(SAMPLE_ROW_COUNT)
    stem = find_common_stem(*id_cells) or ""
    # The names r1 and r2 are ids if r3 is one. A longer stem may have any affix.
    stem_pattern = re.compile(f".*{stem}.*" if len(stem) > 1 else rf"\d*{stem}\d*")
    has_side_names = bool(stem) and not any(stem_pattern.fullmatch(normalize_column_name(node)) for node in body_ids)
    if has_side_names or [cell.lower() for cell in id_cells] in (["u", "v"], ["i", "j"]):
        return [_Row.PAIR, _Row.HEADER] if table.separator == WHITESPACE else [_Row.HEADER]
    has_words = len(table) > 0 and all(_WORD.fullmatch(cell) for cell in id_cells)
    return [_Row.PAIR, _Row.HEADER] if has_words or table.separator != WHITESPACE else [_Row.PAIR]


def _list_numbered_row_readings(table: Table, options: ReadOptions, is_id_in_body: bool) -> list[_Row]:
    """Return the readings of a first row 0,1 or 0,1,2: the names that pandas gives to unnamed columns, or a pair."""
    both = [_Row.PAIR, _Row.PANDAS_HEADER]
    if not (_is_numeric_column(table, 0) and _is_numeric_column(table, 1)):
        return both if is_id_in_body else [_Row.PANDAS_HEADER]
    has_values = len(table.header) > 2
    if has_values and options.values == "probability":
        return [_Row.PANDAS_HEADER]
    is_float = set(table.get_strings(2, optional=True).str.contains("[.,e]").unique()) if has_values else set()
    left, right = (table.cells.to_series(column) for column in (0, 1))
    is_repeated = options.repeats is None and ((left == "0") & (right == "1")).any()
    if table.separator in (WHITESPACE, "\t"):  # not the default of pandas, so a header needs evidence
        is_detached = not is_id_in_body and not _is_any_in_body(table, ["2"], (0, 1))
        is_only_integer = is_float == {True} and len(table) > 2
        return both if is_detached or is_only_integer or (is_repeated and has_values) else [_Row.PAIR]
    # Without values, a repeat makes both readings equal. The value 2 does not fit in a column of floats.
    if (is_repeated and not has_values) or (is_float == {True} and (is_repeated or not is_id_in_body)):
        return [_Row.PANDAS_HEADER]
    # pandas writes nothing above its header, and a decimal mark in all values of a column or in none.
    is_other_writer = table.header_line != 1 or len(is_float) > 1
    has_reverse_arc = ("1", "0", *table.header[2:]) in table.cells.filter((left == "1") & (right == "0")).rows()
    return [_Row.PAIR] if has_reverse_arc or (is_other_writer and is_id_in_body) else both


def _has_count_line_shape(table: Table) -> bool:
    """Return whether the first row may be `n m`, `m n` or `n n m`, with edges listed once or in both directions."""
    if len(table.header) > 3 or not all(map(COUNT_PATTERN.fullmatch, table.header)):
        return False
    *node_counts, edge_count = map(int, table.header)
    if len(table) == node_counts[0] > edge_count and len(node_counts) == 1:
        node_counts, edge_count = [edge_count], node_counts[0]
    if not edge_count or len(table) not in (edge_count, 2 * edge_count) or len(set(node_counts)) > 1:
        return False
    return len({*table.cells.to_series(0).unique(), *table.cells.to_series(1).unique()}) <= node_counts[0]
