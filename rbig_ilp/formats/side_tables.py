"""Reading the node list and the must-link and cannot-link pairs that accompany an instance."""

from typing import Any

import numpy as np
import polars as pl

from rbig_ilp.arrays import Int32Array
from rbig_ilp.formats.edge_list import RawEdgeList
from rbig_ilp.formats.instances.pair_table import TWO_TABLE_SOURCES
from rbig_ilp.formats.labels.node_ids import (
    NODE_NAMES,
    find_node_column,
    get_record_ids,
    has_qualified_ids,
    match_node_ids,
    read_id_table,
    require_matched_ids,
)
from rbig_ilp.formats.messages import format_count, quote_value
from rbig_ilp.formats.tables.columns import KNOWN_NAMES, SOURCE_NAMES, find_id_columns, find_source_columns
from rbig_ilp.formats.tables.ids import factorize_ids
from rbig_ilp.formats.tables.reader import is_frame
from rbig_ilp.model.instance import Instance


def read_links(source: Any, instance: Instance, encoding: str | None = None) -> Int32Array:
    """Return distinct pairs of node indices, from the first two columns of a table."""
    table = read_id_table(source, ("left", "right"), sorted(KNOWN_NAMES), encoding)
    sources = find_source_columns(table)
    has_row_index = not table.header[0] and len(table.header) > 2 and all(table.header[1:3])
    columns = (find_id_columns(table) if sources or has_row_index else None) or ((1, 2) if has_row_index else (0, 1))
    if (
        not table.is_typed
        and all(name in instance.index for name in table.header[:2])
        and table.find_column("left") is None
    ):
        message = f"the header {quote_value(','.join(table.header[:2]))} is a pair of nodes"
        raise table.make_header_error(message, "Put a header such as left,right above the pairs.")
    sides = []
    for side, column in enumerate(columns):
        ids = get_record_ids(table, column, sources and sources[side], instance)
        indices = match_node_ids(ids, instance.nodes)
        if (indices < 0).any() and set(instance.sources or ()) == set(TWO_TABLE_SOURCES):
            indices = np.where(
                indices < 0, match_node_ids(f"{TWO_TABLE_SOURCES[side]}:" + ids, instance.nodes), indices
            )
        sides.append(require_matched_ids(table, ids, indices, instance.nodes))
    return np.unique(np.sort(np.column_stack(sides), axis=1), axis=0).astype(np.int32)


def add_nodes(edge_list: RawEdgeList, source: Any, encoding: str | None) -> None:
    """Append the nodes of a table that `edge_list` lacks, and take the sources that the table gives."""
    table = read_id_table(source, ("node",), (*NODE_NAMES, *SOURCE_NAMES), encoding)
    source_column = table.find_column(*SOURCE_NAMES) if len(table.header) > 1 else None
    column = table.find_column("node")
    if column is None:
        column = find_node_column(table, [source_column]) if source_column is not None or not table.header[0] else 0
        named_column = table.find_column(*NODE_NAMES)
        if (
            named_column is not None
            and (match_node_ids(table.get_strings(column, optional=True), edge_list.nodes) < 0).all()
        ):
            column = named_column  # a table of records that does not begin with their ids
        if not table.is_typed and named_column is None and table.header[column] in edge_list.nodes:
            table = table.with_header_as_row()
    ids = get_record_ids(table, column, source_column, edge_list)
    indices = match_node_ids(ids, edge_list.nodes)
    if len(ids) and edge_list.nodes and (indices < 0).all():
        edge_list.notes.append(f"No id in {table.describe_column(column)} of the node list occurs in a pair.")
    elif unlisted_count := len(edge_list.nodes) - len(np.unique(indices[indices >= 0])):
        edge_list.notes.append(
            f"The node list lacks {format_count(unlisted_count, 'node')} of the instance; they were kept."
        )

    new_ids = factorize_ids(ids.filter(pl.Series(indices < 0)))[0].to_list()
    edge_list.nodes = edge_list.nodes + new_ids
    edge_list.display_names = edge_list.display_names and [*edge_list.display_names, *new_ids]
    if edge_list.node_objects is not None:
        object_by_id = {str(key): key for key in source} if table.path is None and not is_frame(source) else {}
        is_integer = table.cells.dtypes[column].is_integer()
        edge_list.node_objects = [
            *edge_list.node_objects,
            *(object_by_id.get(id, int(id) if is_integer else id) for id in new_ids),
        ]
    if edge_list.sources is not None:
        is_qualified = has_qualified_ids(edge_list)
        edge_list.sources += [id.partition(":")[0] if is_qualified and ":" in id else "" for id in new_ids]
    if source_column is not None:
        sources = np.array(edge_list.sources or [""] * len(edge_list.nodes), object)
        listed_sources = table.get_strings(source_column, optional=True).to_numpy()
        indices = match_node_ids(ids, edge_list.nodes)
        sources[indices] = listed_sources
        if (is_conflicting := sources[indices] != listed_sources).any():
            message = f"the id {quote_value(ids[int(is_conflicting.argmax())])} comes in two sources"
            hint = "Give the source of each id in the pair table, with `source_columns` or `two_tables=True`."
            raise table.make_row_error(int(is_conflicting.argmax()), message, hint)
        edge_list.sources = sources.tolist()
