"""Matching the ids in a table's column to the nodes of an instance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from rbig_ilp.arrays import Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList
from rbig_ilp.formats.messages import format_count, quote_value
from rbig_ilp.formats.tables.columns import SOURCE_NAMES
from rbig_ilp.formats.tables.ids import find_node_indices, qualify_ids
from rbig_ilp.formats.tables.reader import is_frame, read_table
from rbig_ilp.formats.tables.table import Table
from rbig_ilp.formats.text import InputFile, InputText
from rbig_ilp.model.instance import Instance
from rbig_ilp.runtime.paths import is_path

NODE_NAMES = ("node", "unique_id", "id", "record_id", "node_id", "record", "vertex")


def read_id_table(source: Any, header: Sequence[str], expected_columns: Sequence[str], encoding: str | None) -> Table:
    """Read a path or a frame, or build a table with `header` from an iterable of ids or of id pairs."""
    if not (is_path(source) or isinstance(source, InputFile | InputText) or is_frame(source)):
        rows = [[item] if len(header) == 1 else item for item in source]
        if any(isinstance(row, str) or not hasattr(row, "__len__") or len(row) != len(header) for row in rows):
            raise InputError("expected pairs of ids", "Give a list such as [('a', 'b')], a data frame or a path.")
        source = pl.DataFrame([list(map(str, row)) for row in rows], dict.fromkeys(header, pl.String), orient="row")
    return read_table(source, known=expected_columns, min_columns=len(header), encoding=encoding)


def match_node_ids(ids: pl.Series, nodes: Sequence[str]) -> Int64Array:
    """Return the index in `nodes` of each id, or -1.

    An id without an exact match is retried without a spreadsheet's leading apostrophe, without surrounding
    whitespace, and in both Unicode normal forms.
    """
    indices = find_node_indices(ids, nodes)
    if indices.has_nulls():
        variants = (
            ids.str.strip_prefix("'"),
            ids.str.strip_chars(),
            ids.str.normalize("NFC"),
            ids.str.normalize("NFD"),
        )
        for normalized in variants:
            if (indices.is_null() & (normalized != ids)).any():
                indices = indices.fill_null(find_node_indices(normalized, nodes))
    return indices.cast(pl.Int64).fill_null(-1).to_numpy(writable=True)


def require_matched_ids(table: Table, ids: pl.Series, indices: Int64Array, nodes: Sequence[str]) -> Int64Array:
    """Return `indices`, the result of `match_node_ids`, or raise an error at the first row without a match."""
    unknown_mask = indices < 0
    if unknown_mask.any():
        row = int(unknown_mask.argmax())
        row_count = format_count(int(unknown_mask.sum()), "such row")
        example = f", like {quote_value(nodes[0])}" if len(nodes) else ""
        raise table.make_row_error(
            row,
            f"{quote_value(ids[row])} is not a node of the instance ({row_count})",
            f"Write ids exactly as in the instance{example}, or add the node with `nodes`.",
        )
    return indices


def find_row_nodes(table: Table, column: int, instance: Instance) -> Int64Array:
    """Return the node index of each id in `column`; an unknown id is an error."""
    ids = table.get_strings(column)
    return require_matched_ids(table, ids, match_node_ids(ids, instance.nodes), instance.nodes)


def has_qualified_ids(instance: Instance | RawEdgeList) -> bool:
    """Return whether the node ids have the form source:id."""
    if not instance.sources:
        return False
    return instance.nodes[0].startswith(qualify_ids(pl.Series(instance.sources[:1]), pl.Series([""]))[0])


def get_record_ids(
    table: Table, column: int, source_column: int | None, instance: Instance | RawEdgeList | None
) -> pl.Series:
    """Return the ids in `column`, prefixed with their sources if the instance's ids have the form source:id."""
    ids = table.get_strings(column)
    if source_column is None or (instance is not None and not has_qualified_ids(instance)):
        return ids
    prefixes = qualify_ids(table.get_strings(source_column), pl.Series([""]))
    is_qualified = (ids.str.head(prefixes.str.len_chars()) == prefixes).all()
    return ids if is_qualified else prefixes + ids


def find_node_column(table: Table, excluded_columns: Sequence[int | None]) -> int:
    """Return the column with one of the `NODE_NAMES`, or else the first column that is not excluded."""
    named_column = table.find_column(*NODE_NAMES)
    if named_column is not None:
        return named_column
    return next((column for column in range(len(table.header)) if column not in excluded_columns), 0)


def index_node_rows(table: Table, instance: Instance) -> tuple[int, Int64Array]:
    """Return the id column, and the row of each node or -1. Rows with other ids are ignored."""
    source_column = table.find_column(*SOURCE_NAMES)
    column = find_node_column(table, [source_column])
    ids = get_record_ids(table, column, source_column, instance)
    indices = match_node_ids(ids, instance.nodes)
    matched_mask = indices >= 0
    duplicate_mask = ~ids.is_first_distinct().to_numpy() & matched_mask
    if duplicate_mask.any():
        row = int(duplicate_mask.argmax())
        raise table.make_row_error(row, f"the id {ids[row]!r} is repeated", "Keep one row.")
    rows = np.full(instance.n, -1)
    rows[indices[matched_mask]] = np.flatnonzero(matched_mask)
    return column, rows
