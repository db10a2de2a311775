"""Deciding which columns of a pair table hold the two ids, their sources and the value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from rbig_ilp.arrays import Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.ambiguity import AmbiguousInputError
from rbig_ilp.formats.messages import quote_value
from rbig_ilp.formats.tables.columns import (
    KIND_BY_VALUE_NAME,
    KNOWN_NAMES,
    describe_value_choice,
    find_common_stem,
    find_id_column_pairs,
    find_source_columns,
    find_value_names,
    has_both_signs,
    is_numeric_cell,
    normalize_column_name,
    split_column_names,
)
from rbig_ilp.formats.tables.delimited import SAMPLE_ROW_COUNT
from rbig_ilp.formats.tables.table import Table
from rbig_ilp.model.read_options import ReadOptions

_COLUMNS_HINT = 'Select them with `columns="LEFT,RIGHT,VALUE"`, by name or position from 1, or set `format`.'
_UNNAMED = ("", "unnamed0")
_INDEX_NAMES = (*_UNNAMED, "index", "id", "row", "rowid", "edgeid")
_NON_ID_NUMBER_PATTERN = r"^(-\d+(\.\d+)?|-?\d*\.\d*[1-9]\d*)$"
_MIN_ROW_NUMBERS = 4  # fewer consecutive ids are common in edge lists


@dataclass(frozen=True)
class PairColumns:
    """The column of each role. `unused` lists columns that were not chosen although the user selected none."""

    left: int
    right: int
    value: int | None
    sources: tuple[int, int] | None
    signs: int | None
    unused: Sequence[int] = ()


def _resolve_columns(table: Table, option: str, names: str | Sequence[str | int], counts: tuple[int, ...]) -> list[int]:
    columns = [table.resolve_column(name) for name in split_column_names(names)]
    if len(columns) not in counts or len(set(columns)) < len(columns):
        layout = "LEFT,RIGHT,VALUE, or LEFT,RIGHT for pairs without values" if 3 in counts else "LEFT,RIGHT"
        raise InputError(f"`{option}` is {quote_value(names)}", f"Name different columns as {layout}.", table.path)
    return columns


def _make_ambiguity_error(table: Table, message: str, hint: str = _COLUMNS_HINT) -> AmbiguousInputError:
    return AmbiguousInputError(message, hint, table.path, table.header_line)


def _choose_named_ids(table: Table) -> tuple[int, int] | None:
    pairs = find_id_column_pairs(table)
    names = [normalize_column_name(table.header[left]) for left, _ in pairs]
    # Splink's unique_id is authoritative, and one-letter names count only where there are no others.
    candidates = [pair for pair, name in zip(pairs, names, strict=True) if name in KNOWN_NAMES] or pairs
    if len(candidates) > 1 and "uniqueid" not in names[0]:
        first, second = (quote_value(f"{table.header[left]},{table.header[right]}") for left, right in candidates[:2])
        raise _make_ambiguity_error(table, f"the columns {first} and {second} could each hold the ids")
    return candidates[0] if candidates else None


def _is_direction(table: Table, column: int) -> bool:
    """Return whether a column is Gephi's edge type."""
    if normalize_column_name(table.header[column]) != "type":
        return False
    return bool(table.get_strings(column, optional=True).str.contains("(?i)^(un)?directed$").all())


def _parse_integers(table: Table, column: int) -> Int64Array | None:
    """Return a column as non-negative integers, or None if it contains anything else."""
    numbers = table.get_strings(column, optional=True).cast(pl.UInt32, strict=False)
    return None if numbers.has_nulls() else numbers.to_numpy().astype(np.int64)


def _is_row_count(table: Table, column: int) -> bool:
    """Return whether a column counts the rows from 0 or 1."""
    if len(table) < _MIN_ROW_NUMBERS or str(table.cells[0, column]) not in ("0", "1"):
        return False
    numbers = _parse_integers(table, column)
    return numbers is not None and bool((np.diff(numbers) == 1).all())


def _is_row_index(table: Table, column: int, *, has_named_ids: bool) -> bool:
    name = normalize_column_name(table.header[column])
    if name not in _INDEX_NAMES or not all(table.header[1:]) or (name in _UNNAMED and column > 0):
        return False
    if has_named_ids and name in _UNNAMED:
        return True
    return table.get_strings(column, optional=True).n_unique() == len(table) and (has_named_ids or name in _UNNAMED)


def _list_three_column_readings(table: Table, columns: list[int]) -> list[list[int]]:
    """Return the plausible choices of left, right and value among three columns without known names."""
    first, second, third = columns
    names = [table.header[column] for column in columns]
    if find_common_stem(*names[:2]) is not None:
        return [columns]
    if find_common_stem(*names[1:]):
        return [[second, third]] if _is_row_count(table, first) else [[second, third, first]]
    readings = [columns]
    may_have_index = not names[0] and bool(names[1])
    if _is_row_count(table, first):
        index, left, right = (_parse_integers(table, column) for column in columns)
        if index is not None and left is not None and right is not None:
            is_path_graph = 2 * np.count_nonzero(left == index + 1) > len(table)
            has_shared_ids = not is_path_graph and np.ptp(right) and np.isin(right, left).any()
            may_have_index |= bool(has_shared_ids or (left == index).any())
    if may_have_index:
        readings.append([second, third])
    # Fractions and negative numbers are values rather than ids, as in the middle column of a SIF file.
    sample = [table.get_strings(column, optional=True).head(SAMPLE_ROW_COUNT) for column in columns]
    has_values = [cells.str.contains(_NON_ID_NUMBER_PATTERN).any() for cells in sample]
    if sum(has_values) == 1 and not has_values[2]:
        readings.append([first, third, second] if has_values[1] else [second, third, first])
    return readings


def _choose_unnamed_columns(
    table: Table, columns: list[int], options: ReadOptions, *, has_value: bool, has_index: bool
) -> list[int]:
    """Return the id columns, and any value column, among `columns`, none of which has a known name."""
    if len(columns) == 2:
        has_text = len(table) > 0 and not any(is_numeric_cell(table.cells[0, column]) for column in columns)
        has_side_names = find_common_stem(*(table.header[column] for column in columns)) is not None
        if has_value or has_side_names or not any(table.header) or options.header or (has_index and has_text):
            return columns
    if len(columns) != 3 or has_value:
        return []
    readings = _list_three_column_readings(table, columns)
    if len(readings) > 1:
        role = "a row index" if len(readings[1]) == 2 else "the values"
        column = columns[0] if len(readings[1]) == 2 else readings[1][2]
        choices = " or ".join(f'`columns="{",".join(str(index + 1) for index in reading)}"`' for reading in readings)
        message = f"{table.describe_column(column)} may hold ids or {role}"
        raise _make_ambiguity_error(table, message, f"Set {choices}, as LEFT,RIGHT and any VALUE.")
    return readings[0]


def _find_rival_values(table: Table, value: int, others: Sequence[int]) -> list[int]:
    """Return the columns with unknown names whose content makes them as plausible as the column `value`."""
    name = normalize_column_name(table.header[value])
    if name == "p":  # may be the p-value of a correlation
        return [
            column
            for column in others
            if table.get_strings(column, optional=True).str.contains(_NON_ID_NUMBER_PATTERN).any()
        ]
    if KIND_BY_VALUE_NAME[name] != "weight" or table.get_strings(value, optional=True).str.starts_with("-").any():
        return []
    return [column for column in others if _is_sign_column(table, column)]


def _is_sign_column(table: Table, column: int) -> bool:
    return has_both_signs(table.get_strings(column, optional=True).unique().head(SAMPLE_ROW_COUNT))


def choose_pair_columns(table: Table, options: ReadOptions) -> PairColumns:
    sources = None if options.one_table else find_source_columns(table)
    if options.source_columns is not None:
        left, right = _resolve_columns(table, "source_columns", options.source_columns, (2,))
        sources = left, right
    signs = None if options.signs is None else table.resolve_column(options.signs)
    if options.columns is not None:
        left, right, *rest = _resolve_columns(table, "columns", options.columns, (2, 3))
        return PairColumns(left, right, rest[0] if rest else None, None if sources == (left, right) else sources, signs)

    ids = _choose_named_ids(table)
    others = [
        column
        for column in range(len(table.header))
        if column not in (*(ids or ()), *(sources or ()), signs)
        and (table.header[column] or not table.is_column_empty(column))
        and not _is_direction(table, column)
    ]
    candidates = [others[index] for index in find_value_names([table.header[column] for column in others], options)]
    others = [column for column in others if column not in candidates]
    if ids and len(candidates) == 1 and signs is None and options.values != "probability":
        scalar_columns = [column for column in others if not table.cells.dtypes[column].is_nested()]
        candidates += _find_rival_values(table, candidates[0], scalar_columns)
    if len(candidates) > 1:
        names = [table.header[column] for column in candidates]
        sign_names = [table.header[column] for column in candidates if _is_sign_column(table, column)]
        raise _make_ambiguity_error(table, *describe_value_choice("columns", names, "LEFT,RIGHT,VALUE", sign_names))
    value = candidates[0] if candidates else None
    index_columns = []
    if ids or len(others) > 2:
        has_named_ids = ids is not None or len(others) + len(candidates) > 3
        index_columns = [column for column in others if _is_row_index(table, column, has_named_ids=has_named_ids)]
        others = [column for column in others if column not in index_columns]
    if ids is None and (
        chosen := _choose_unnamed_columns(
            table, others, options, has_value=bool(candidates), has_index=bool(index_columns)
        )
    ):
        ids = chosen[0], chosen[1]
        others = chosen[2:]
    if ids and value is None and len(others) == 1:
        value = others.pop()
    if not ids or (value is None and others):
        raise table.make_header_error(
            f"cannot tell which columns hold the pairs: {table.describe_header()}", _COLUMNS_HINT
        )
    return PairColumns(*ids, value, sources, signs, others)
