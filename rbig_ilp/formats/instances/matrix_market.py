"""Matrix Market files, in the coordinate and array layouts.

The weights equal those of `scipy.io.mmread`. It is not used because it ignores the rest of a line after a valid
prefix, and so reads `0,5` as 0.
"""

import re
from itertools import chain

import numpy as np

from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList, convert_node_numbers, make_numbered_ids
from rbig_ilp.formats.instances.matrices import read_dense_matrix
from rbig_ilp.formats.instances.numbered_edges import check_edge_count
from rbig_ilp.formats.messages import TRUNCATION_HINT, format_count
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import InputText, NumberedLines, format_number, write_lines
from rbig_ilp.model import limits
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath

_SIGNATURE = re.compile(r"\s*%%?MatrixMarket\s", re.IGNORECASE)
_BANNER = re.compile(
    rf"{_SIGNATURE.pattern}\s*matrix\s+(coordinate|array)\s+(real|double|(?:unsigned-)?integer|pattern)"
    r"\s+(general|symmetric)\s",
    re.IGNORECASE,
)


def detect_matrix_market(text: InputText) -> bool:
    return bool(_SIGNATURE.match(text.content))


def read_matrix_market(text: InputText, options: ReadOptions) -> RawEdgeList:
    if not (banner := _BANNER.match(text.content)):
        message = (
            "expected '%%MatrixMarket matrix', coordinate or array, real, integer or pattern, and general or symmetric"
        )
        raise InputError(message, "Save a real general or symmetric matrix.", text.path, 1)
    layout, field, symmetry = (word.lower() for word in banner.groups())
    lines = text.lines
    if layout == "array":
        row_count, column_count = lines.parse_header("# #", "the row and column counts")
    else:
        row_count, column_count, entry_count = lines.parse_header("# # #", "the row, column and entry counts")
    if row_count != column_count:
        raise lines.make_error(
            0, f"the matrix has {row_count:,} rows and {column_count:,} columns", "Give a square matrix."
        )
    limits.check_node_count(row_count, text.path, int(lines.numbers[0]))
    if layout == "array":
        return _read_array(lines, row_count, symmetry == "symmetric", options)
    check_edge_count(lines, entry_count, len(lines) - 1)
    edge_list = _read_coordinates(lines[1:], row_count, field == "pattern")
    if options.repeats is None:
        _sum_duplicates(edge_list, symmetry == "symmetric")
    return edge_list


def _read_array(lines: NumberedLines, size: int, is_symmetric: bool, options: ReadOptions) -> RawEdgeList:
    values = lines[1:].parse_rows("value")[:, 0]
    expected_count = size * (size + 1) // 2 if is_symmetric else size * size
    if len(values) != expected_count:
        message = f"the matrix needs {format_count(expected_count, 'value')}, but the file contains {len(values):,}"
        raise lines.make_error(0, message, TRUNCATION_HINT)
    if is_symmetric:  # the lower triangle by columns
        matrix = np.zeros((size, size))
        columns, rows = np.triu_indices(size)
        matrix[rows, columns] = matrix[columns, rows] = values
    else:
        matrix = values.reshape(size, size).T
    edge_list = read_dense_matrix(matrix, options, make_numbered_ids(size, 1), lines.path)
    edge_list.format = "mtx"
    return edge_list


def _read_coordinates(body: NumberedLines, size: int, is_pattern: bool) -> RawEdgeList:
    entries = body.parse_rows("row column" if is_pattern else "row column value")
    u, v = convert_node_numbers(entries[:, :2], size, 1, body).T
    values = None if is_pattern else entries[:, 2]
    self_loop_weights = np.zeros(size)
    np.add.at(self_loop_weights, u[u == v], 1 if values is None else np.nan_to_num(values[u == v], posinf=0, neginf=0))
    nodes = make_numbered_ids(size, 1)
    return RawEdgeList(
        "mtx",
        body.path,
        nodes,
        u,
        v,
        values,
        body.numbers.__getitem__,
        repeats=None,
        self_loop_weights=self_loop_weights,
    )


def _sum_duplicates(edge_list: RawEdgeList, is_symmetric: bool) -> None:
    """Sum the entries with the same coordinates. In a symmetric file, (i, j) and (j, i) are the same."""
    keys = edge_list.compute_pair_keys() if is_symmetric else edge_list.u * len(edge_list.nodes) + edge_list.v
    _, first_entries, groups = np.unique(keys, return_index=True, return_inverse=True)
    if duplicate_count := len(keys) - len(first_entries):
        get_original_line = edge_list.get_line
        edge_list.u, edge_list.v = edge_list.u[first_entries], edge_list.v[first_entries]
        edge_list.values = np.bincount(groups, edge_list.values).astype(np.float64)
        edge_list.get_line = lambda entry: get_original_line(first_entries[entry])
        edge_list.notes.append(f"Duplicate entries were summed ({format_count(duplicate_count, 'duplicate')}).")


def write_matrix_market(instance: Instance, path: StrPath) -> None:
    header = ["%%MatrixMarket matrix coordinate real symmetric", f"{instance.n} {instance.n} {len(instance.w)}"]
    edges = zip(instance.u.tolist(), instance.v.tolist(), instance.w.tolist(), strict=True)
    # A symmetric matrix is stored by its lower triangle.
    write_lines(path, chain(header, (f"{v + 1} {u + 1} {format_number(w)}" for u, v, w in edges)))


FORMAT = FormatSpec(
    "mtx", detect_matrix_market, read_matrix_market, write_matrix_market, suffixes=(".mtx",), first_node_number=1
)
