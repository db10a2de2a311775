"""Tables with one pair per row."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from rbig_ilp.arrays import BoolArray, Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.ambiguity import AmbiguousInputError
from rbig_ilp.formats.edge_list import RawEdgeList
from rbig_ilp.formats.instances.pair_columns import PairColumns, choose_pair_columns
from rbig_ilp.formats.instances.pair_rows import resolve_comments, resolve_header
from rbig_ilp.formats.messages import format_count, format_sample, quote_value
from rbig_ilp.formats.tables.columns import (
    ENDPOINT_NAMES,
    KIND_BY_VALUE_NAME,
    MISSING_VALUE_PATTERN,
    find_common_stem,
    find_id_columns,
    is_numeric_cell,
    normalize_column_name,
)
from rbig_ilp.formats.tables.ids import EXPONENT_PATTERN, describe_confusable_ids, factorize_ids, qualify_ids
from rbig_ilp.formats.tables.table import Table
from rbig_ilp.formats.text import InputText
from rbig_ilp.formats.values import MAX_LOG_ODDS, apply_signs
from rbig_ilp.model import limits
from rbig_ilp.model.read_options import ReadOptions

TWO_TABLE_SOURCES = ("left", "right")

_KONECT_HEADER = re.compile(r"%\s*(sym|asym|bip)\s")
_KONECT_BIPARTITE_HEADER = re.compile(r"%\s*bip\s")
_SOURCE_LIKE_STEM = re.compile("source|dataset|table|file|origin|database")
_INFINITY_PATTERN = r"(?i)^[-+]?inf(inity)?$"
_ABSENT_CHECK_ROWS = 1_000_000


def _read_ids(table: Table, columns: PairColumns, notes: list[str]) -> list[pl.Series]:
    sides = [table.get_strings(columns.left), table.get_strings(columns.right)]
    if not table.is_typed and table.separator is None:  # a sheet has no quotes to mark whitespace as intended
        sides = [ids.str.strip_chars() for ids in sides]
    if not len(table) or not all(is_numeric_cell(ids[0]) for ids in sides):
        return sides
    # pandas writes 12 as 12.0 in a column that had a missing value; R and NumPy write 100000 as 1e+05.
    has_exponent = any(ids.str.contains("+", literal=True).any() for ids in sides)
    if not has_exponent and sides[0][0].endswith(".0") == sides[1][0].endswith(".0"):
        return sides
    float_pattern = EXPONENT_PATTERN if has_exponent else r"^\d+\.0$"
    ids = pl.concat(sides)
    is_float = ids.str.contains(float_pattern)
    if not is_float.any() or not (is_float | ids.str.contains(r"^\d+$")).all():
        return sides
    numbers = ids.filter(is_float).cast(pl.Float64, strict=False)
    if numbers.has_nulls() or not ((numbers == numbers.round()) & (numbers < 2**53)).all():
        return sides
    notes.append(f"Ids like {quote_value(ids.filter(is_float)[0])} were read as integers.")
    ids.scatter(is_float.arg_true(), numbers.cast(pl.Int64).cast(pl.String))
    return [ids[: len(table)], ids[len(table) :]]


def _read_values(table: Table, column: int, edge_list: RawEdgeList, kind: str | None) -> Float64Array:
    """Read the values. That of a self pair, which only declares its node, may be missing or infinite."""
    is_ignored: BoolArray = edge_list.u == edge_list.v
    cells = table.cells.to_series(column)
    if is_ignored.any() and cells.dtype == pl.String:
        rows = np.flatnonzero(is_ignored)
        pattern = f"{MISSING_VALUE_PATTERN}|{_INFINITY_PATTERN}"
        is_ignored[rows] = cells.gather(rows).fill_null("").str.contains(pattern).to_numpy()
    if kind != "match-weight" or not (cells.dtype == pl.String or cells.dtype.is_float()):
        return table.get_numbers(column, ignore=is_ignored)
    # Splink gives infinite match weights where a probability is exactly 0 or 1.
    numbers = cells.cast(pl.Float64, strict=False).fill_null(0).to_numpy()
    is_infinite = np.isinf(numbers)
    values = table.get_numbers(column, ignore=is_ignored | is_infinite)
    if is_infinite.any():
        magnitude = max(MAX_LOG_ODDS / np.log(2), np.abs(values).max() + 1)
        values[is_infinite] = np.copysign(magnitude, numbers[is_infinite])
        count = format_count(int(is_infinite.sum()), "infinite match weight")
        edge_list.notes.append(f"Clipped {count} to the magnitude {magnitude:g}.")
    return values


def _find_two_table_evidence(table: Table, columns: PairColumns, edge_list: RawEdgeList) -> str | None:
    """Return a reason to suspect that an id denotes different records in the left and right columns."""
    u, v = edge_list.u, edge_list.v
    is_left = np.zeros(len(edge_list.nodes), np.bool_)
    is_left[u] = True
    if not is_left[v].any():
        return None
    left_name, right_name = (normalize_column_name(table.header[column]) for column in (columns.left, columns.right))
    if "ltable" in left_name:
        return "the id columns are named after two tables"
    # In a network, names such as user_id and friend_id denote one table. In record linkage, they denote two.
    has_unrelated_names = "id" in left_name and "id" in right_name and not find_common_stem(left_name, right_name)
    is_linkage = edge_list.value_kind in ("probability", "match-weight", "similarity")
    if has_unrelated_names and is_linkage and not find_id_columns(table) and all(map(str.isdecimal, edge_list.nodes)):
        return "the id columns have unrelated names and share numbers"
    is_series = (table.has_pair_index or table.header[2:] == ["0"]) and (columns.left, columns.right) == (0, 1)
    # recordlinkage lists the pairs of a single table with the larger index first.
    could_be_linkage = is_series and (left_name, right_name) not in ENDPOINT_NAMES and not (u > v).all()
    if could_be_linkage and all(map(str.isdecimal, edge_list.nodes)):
        return "the pairs are a two-level index of row numbers"
    others = [column for column in range(len(table.header)) if column not in (columns.left, columns.right)]
    for left, right in pairwise(others):
        stem = find_common_stem(table.header[left], table.header[right])
        if not stem or table.cells.dtypes[left].is_nested() or table.cells.dtypes[right].is_nested():
            continue
        if is_numeric_cell(table.cells[0, left]) and not _SOURCE_LIKE_STEM.search(stem):
            continue  # possibly a property of the pair, such as a rank
        left_hashes, right_hashes = (
            table.get_strings(column, optional=True).hash().to_numpy() for column in (left, right)
        )
        hash_by_node = np.zeros(len(edge_list.nodes), np.uint64)
        hash_by_node[u] = left_hashes
        if (is_left[v] & (hash_by_node[v] != right_hashes)).any():
            return f"an id has different entries in {table.describe_column(left)} and {table.describe_column(right)}"
    return None


def _describe_columns(table: Table, columns: PairColumns) -> dict[str, str]:
    left_source, right_source = columns.sources or (None, None)
    roles = {
        "left": columns.left,
        "right": columns.right,
        "value": columns.value,
        "sign": columns.signs,
        "left_source": left_source,
        "right_source": right_source,
    }
    return {role: table.header[column] or str(column + 1) for role, column in roles.items() if column is not None}


def is_known_pair_format(source: Any) -> bool:
    """Return whether the input is a SIF or KONECT file, which is never a matrix."""
    return isinstance(source, InputText) and (source.suffix == ".sif" or bool(_KONECT_HEADER.match(source.content)))


def _apply_format_conventions(text: InputText, table: Table, options: ReadOptions) -> ReadOptions:
    """Select the columns of the table formats that fix them: Cytoscape's SIF, and KONECT with timestamps."""
    if options.columns is not None or options.header == "yes":
        return options
    if _KONECT_HEADER.match(text.content) and len(table.header) == 4:
        table.notes.append("The fourth column, KONECT's timestamp, was not used.")
        return replace(options, columns="1,2,3", header="no")
    if text.suffix != ".sif" or len(table.header) != 3:
        return options
    relations = {table.header[1], *table.get_strings(1, optional=True).unique()}
    if all(map(is_numeric_cell, relations)):
        return replace(options, columns="1,3,2", header="no")
    if len(relations) > 1:
        message = f"the SIF relation types {format_sample(sorted(relations))} have no weights"
        hint = 'Replace them with weights, or set `columns="1,3"` to give each pair the weight 1.'
        raise AmbiguousInputError(message, hint, text.path)
    return replace(options, columns="1,3", header="no")


def read_pair_table(source: Any, table: Table, options: ReadOptions) -> RawEdgeList:
    """Read `table`, which was loaded from `source`, as a list of pairs."""
    is_bipartite = False
    if isinstance(source, InputText):
        table = resolve_comments(source, table, options)
        options = _apply_format_conventions(source, table, options)
        is_bipartite = bool(_KONECT_BIPARTITE_HEADER.match(source.content)) and not options.one_table
    table = resolve_header(table, options)
    limits.check_pair_count(len(table), table.path)
    columns = choose_pair_columns(table, options)
    if options.absent:  # before the ids are factorized, which takes longer
        node_count = table.get_strings(columns.left).head(_ABSENT_CHECK_ROWS).n_unique()
        limits.check_absent_pair_count(node_count, options.absent, table.path, is_lower_bound=True)
    notes = list(table.notes)
    sides = _read_ids(table, columns, notes)
    sources: list[pl.Series] | None = None
    if columns.sources:
        if options.two_tables:
            raise InputError("the table names the source of each id", "Omit `two_tables`.", table.path)
        sources = [table.get_strings(column) for column in columns.sources]
    elif options.two_tables or is_bipartite:
        sources = [pl.repeat(name, len(table), eager=True) for name in TWO_TABLE_SOURCES]
    if sources:
        sides = [qualify_ids(side_sources, ids) for side_sources, ids in zip(sources, sides, strict=True)]
        notes.append(f"{'The network is bipartite. ' if is_bipartite else ''}Ids are written as source:id.")
    if table.header[columns.left] and options.columns is None and not find_id_columns(table):
        left, right = table.describe_column(columns.left), table.describe_column(columns.right)
        subject = "The pairs" if table.is_typed else "The first row is a header; the pairs"
        notes.append(f"{subject} were taken from {left} and {right}.")
    if columns.unused:
        notes.append(
            f"Unused columns: {format_sample(table.header[column] or column + 1 for column in columns.unused)}."
        )

    nodes, endpoints = factorize_ids(pl.concat(sides))
    limits.check_node_count(len(nodes), table.path)
    notes += describe_confusable_ids(nodes)
    u, v = endpoints[: len(table)], endpoints[len(table) :]
    edge_list = RawEdgeList("table", table.path, nodes.to_list(), u, v, None, repeats=None, notes=notes)
    edge_list.columns = _describe_columns(table, columns)
    edge_list.side_names = table.header[columns.left] or "left", table.header[columns.right] or "right"
    if not table.is_typed:
        edge_list.get_line = table.lines.__getitem__
    if columns.value is not None:
        edge_list.value_name = table.header[columns.value] or None
        edge_list.value_kind = KIND_BY_VALUE_NAME.get(normalize_column_name(table.header[columns.value]))
        try:
            edge_list.values = _read_values(table, columns.value, edge_list, options.values or edge_list.value_kind)
        except InputError as error:
            if edge_list.value_kind or options.columns:
                raise
            hint = f'{error.hint} If other columns hold the pairs, set `columns="LEFT,RIGHT,VALUE"`.'
            raise InputError(error.message, hint, error.path, error.line) from None
    if columns.signs is not None:
        apply_signs(edge_list, table.get_numbers(columns.signs), edge_list.columns["sign"])
    if sources:
        entry_by_node = np.empty(len(nodes), np.int64)
        entry_by_node[endpoints] = np.arange(len(endpoints))
        edge_list.sources = pl.concat(sources).gather(entry_by_node).to_list()
        return edge_list
    if not options.one_table and (reason := _find_two_table_evidence(table, columns, edge_list)):
        hint = "Set `two_tables=True` or `source_columns` if they do, or `one_table=True` if equal ids are one record."
        raise AmbiguousInputError(f"left and right ids may belong to different tables: {reason}", hint, table.path)
    if table.path is None and all(table.cells.dtypes[column].is_integer() for column in (columns.left, columns.right)):
        edge_list.node_objects = list(map(int, edge_list.nodes))
    return edge_list
