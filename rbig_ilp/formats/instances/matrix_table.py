"""Tables that contain a square matrix, with names above it, beside it, both or neither."""

import re
import sys
import unicodedata
from collections.abc import Sequence

import numpy as np
import polars as pl

from rbig_ilp.arrays import Float64Array
from rbig_ilp.formats.edge_list import RawEdgeList, make_numbered_ids, make_unique_ids
from rbig_ilp.formats.instances.matrices import MAX_EDGE_LIST_WIDTH, read_dense_matrix
from rbig_ilp.formats.messages import format_count, quote_value
from rbig_ilp.formats.tables.columns import KNOWN_NAMES, MISSING_VALUE_PATTERN, is_numeric_cell, normalize_column_name
from rbig_ilp.formats.tables.numbers import CellError, parse_numbers
from rbig_ilp.formats.tables.table import Table
from rbig_ilp.formats.text import NUMBER_PATTERN
from rbig_ilp.model.read_options import ReadOptions

_PROBED_ROW_COUNT = 4
_NAMES_HINT = "Give rows and columns the same names, or check whether the file is truncated."


def _normalize_node_name(name: str) -> str:
    """Return what a row name and its column name share, even if their case differs or 1 has become 1.0."""
    if NUMBER_PATTERN.fullmatch(name) and len(name) <= sys.float_info.dig:  # longer ids could round to the same float
        return repr(float(name))
    return unicodedata.normalize("NFC", name).casefold()


def _is_r_renaming(row_names: Sequence[str], column_names: Sequence[str]) -> bool:
    """Return whether R's `make.names` made the column names from the row names, as `read.csv` does."""
    stems = [re.escape(re.sub(r"[^\w.]", ".", name)) for name in row_names]
    return len(stems) == len(column_names) > 1 and all(
        re.fullmatch(rf"X?{stem}(\.\d*)?", name) for stem, name in zip(stems, column_names, strict=True)
    )


def _is_default_naming(names: Sequence[str]) -> bool:
    """Return whether the names only count, as 0, 1, 2 or V1, V2, V3 do."""
    numbers = [name.lstrip("VX") for name in names]
    return any(numbers == make_numbered_ids(len(names), first) for first in (0, 1))


def _find_name_column(table: Table) -> int | None:
    """Return the first or last column, if it mostly contains the names of the header."""
    if not 0 < len(table) <= 2 * len(table.header) or all(map(is_numeric_cell, table.header)):
        return None
    for name_column in (0, len(table.header) - 1):
        row_names = [_normalize_node_name(name) for name in table.get_strings(name_column, optional=True)]
        column_names = [_normalize_node_name(name) for column, name in enumerate(table.header) if column != name_column]
        shared_count = len(set(row_names) & set(column_names))
        has_values = len(row_names) > 1 or is_numeric_cell(table.cells[0, 1])
        if (row_names == column_names and has_values) or (shared_count > 2 and 2 * shared_count > len(row_names)):
            return name_column
    return None


def _has_r_names(table: Table) -> bool:
    if len(table) != len(table.header) - 1 or table.header[0] not in ("", "X"):
        return False
    row_names = table.get_strings(0, optional=True).to_list()
    if _is_default_naming(row_names) and len(table) <= MAX_EDGE_LIST_WIDTH:
        return False  # R writes a short list of edges with rows 1, 2 and columns X1, X2
    return _is_r_renaming(row_names, table.header[1:]) and sorted(row_names) != sorted(table.header[1:])


def _has_edge_list_cells(table: Table) -> bool:
    """Return whether a small indexed square has ids in its first two columns, and no constant diagonal."""
    rows = [[str(cell) for cell in row[1:]] for row in table.cells.rows()]
    cells = [cell for row in rows for cell in row[:2]]
    has_ids = all(map(str.isdecimal, cells)) or not any(map(is_numeric_cell, cells))
    return has_ids and len({row[index].removesuffix(".0") for index, row in enumerate(rows)}) > 1


def detect_table_formats(table: Table) -> list[str]:
    """Return the plausible formats of a table: "matrix", "table" or both."""
    width = len(table.header)
    if sum(normalize_column_name(name) in KNOWN_NAMES for name in table.header) > 1:
        return ["table"]
    is_indexed = not table.header[0] and all(table.header[1:]) and len(table) == width - 1
    # pandas writes a list of edges in unnamed columns with the same header and index as a matrix.
    has_edge_list_header = width - 1 <= MAX_EDGE_LIST_WIDTH and _is_default_naming(table.header[1:])
    if _find_name_column(table) is not None:
        may_list_edges = has_edge_list_header and (len(table) != width - 1 or _has_edge_list_cells(table))
        return ["table", "matrix"] if may_list_edges else ["matrix"]
    if has_edge_list_header and not table.header[0] and not is_indexed:
        return ["table"]
    if (is_indexed and len(table) > MAX_EDGE_LIST_WIDTH) or _has_r_names(table):
        return ["matrix"]
    if not all(table.header[1:]) or (not table.header[0] and len(table) >= width):
        return ["table"]
    if is_indexed and all(is_numeric_cell(cell) for row in table.cells.rows() for cell in row[1:]):
        return ["table", "matrix"]
    is_headerless = not table.is_typed and all(map(is_numeric_cell, table.header)) and len(table) == width - 1
    if not (is_headerless or len(table) == width or (width > MAX_EDGE_LIST_WIDTH and 0 < len(table) < width)):
        return ["table"]
    rows = [table.header] if is_headerless else []
    rows += [[str(cell) for cell in row] for row in table.cells.head(_PROBED_ROW_COUNT).rows()]
    off_diagonal = (cell for i, row in enumerate(rows) for j, cell in enumerate(row) if i != j)
    if not all(
        is_numeric_cell(cell) or (width > MAX_EDGE_LIST_WIDTH and cell in ("NA", "None")) for cell in off_diagonal
    ):
        return ["table"]
    if width > MAX_EDGE_LIST_WIDTH:
        return ["matrix"]
    # Three short rows of numbers may as well be three pairs.
    numbers = [[repr(float(cell)) if NUMBER_PATTERN.fullmatch(cell) else cell for cell in row] for row in rows]
    if not all(re.fullmatch(r"\d+\.0", cell) for row in numbers for cell in row[:2]):
        return ["matrix"]
    if len({numbers[i][i] for i in range(width)}) > 1:
        return ["table"] if width == 2 else ["table", "matrix"]
    is_symmetric = all(numbers[i][j] == numbers[j][i] for i in range(width) for j in range(i))
    return ["matrix"] if is_symmetric and numbers[0][0] == "0.0" else ["table", "matrix"]


def _parse_matrix(table: Table, columns: list[int], nodes: list[str]) -> Float64Array:
    """Return the matrix. A triangle of missing values mirrors the other, and a missing diagonal entry is 0."""
    size = len(nodes)
    cells = pl.concat([table.cells.to_series(column).cast(pl.String, strict=False) for column in columns])
    is_missing = cells.fill_null("").str.contains(MISSING_VALUE_PATTERN).to_numpy().reshape(size, size)
    triangle = np.tri(size, k=-1, dtype=np.bool_)
    is_mirrored = next((side for side in (triangle, triangle.T) if is_missing[side].all()), np.zeros_like(triangle))
    diagonal = cells.gather_every(size + 1)
    lacks_self_loop = np.diag([not is_numeric_cell(cell) or not str(cell)[-1].isdigit() for cell in diagonal])
    try:
        values = parse_numbers(cells, table.decimal, table.separator, (is_mirrored | lacks_self_loop).ravel())
    except CellError as error:
        column, row = divmod(error.row, size)
        raise table.make_row_error(row, f"column {quote_value(nodes[column])} {error.message}", error.hint) from None
    values = values.reshape(size, size)
    return np.where(is_mirrored, values.T, values).T


def _match_columns(table: Table, name_column: int, nodes: list[str]) -> list[int]:
    """Return the column that has the name of each row."""
    column_by_name = {name: column for column, name in enumerate(table.header) if column != name_column}
    column_by_key = {_normalize_node_name(name): column for name, column in column_by_name.items()}
    columns = [column_by_name.get(name, column_by_key.get(_normalize_node_name(name), -1)) for name in nodes]
    if -1 in columns:
        row = columns.index(-1)
        raise table.make_row_error(row, f"the row {quote_value(nodes[row])} has no column of that name", _NAMES_HINT)
    for column in sorted(set(range(len(table.header))) - {name_column, *columns}):
        if any(map(is_numeric_cell, table.cells.to_series(column))):  # a column of remarks is harmless
            raise table.make_header_error(f"{table.describe_column(column)} has no row of that name", _NAMES_HINT)
    return columns


def _is_header_a_row(table: Table) -> bool:
    """A word in the corner is a title, unless words such as "-" fill the whole diagonal."""
    corner, *others = table.header
    if table.is_typed or len(table) != len(others):
        return False
    if not all(is_numeric_cell(cell) or cell == "NA" for cell in others):
        return False
    return is_numeric_cell(corner) or not any(map(is_numeric_cell, table.cells.to_series(-1).tail(1)))


def read_matrix_table(table: Table, options: ReadOptions) -> RawEdgeList:
    columns = list(range(len(table.header)))
    nodes = table.header
    name_column = _find_name_column(table)
    if (name_column is None and not table.header[0]) or _has_r_names(table):
        columns = columns[1:]
        row_names = table.get_strings(0, optional=True).to_list()
        if _has_r_names(table) or (
            _is_default_naming(nodes[1:]) and all(row_names) and not _is_default_naming(row_names)
        ):
            nodes = row_names
        elif _is_default_naming(row_names) or not any(row_names) or len(row_names) != len(columns):
            nodes = nodes[1:]
        else:
            nodes = row_names
            columns = _match_columns(table, 0, nodes)
    elif name_column is not None:
        nodes = table.get_strings(name_column).to_list()
        columns = _match_columns(table, name_column, nodes)
    elif _is_header_a_row(table):
        table = table.with_header_as_row()
        nodes = make_numbered_ids(len(columns), 0)
    if len(table) != len(columns):
        message = f"the matrix has {format_count(len(columns), 'column')} and {format_count(len(table), 'row')}"
        raise table.make_header_error(message, "Check whether the file is truncated. If it lists pairs, set `columns`.")
    matrix = _parse_matrix(table, columns, make_unique_ids(nodes, table.path))
    edge_list = read_dense_matrix(matrix, options, nodes, table.path, None if table.is_typed else table.lines)
    edge_list.value_kind = None if table.path else "weight"
    edge_list.notes += table.notes
    return edge_list
