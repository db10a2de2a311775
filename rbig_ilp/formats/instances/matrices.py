"""Dense and sparse matrices, which must be symmetric or triangular. The diagonal holds self-loops."""

from typing import Any

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import REPEATS_HINT, RawEdgeList, make_numbered_ids
from rbig_ilp.formats.messages import quote_value
from rbig_ilp.formats.values import is_zero_unlisted
from rbig_ilp.model import limits
from rbig_ilp.model.read_options import ReadOptions

MAX_EDGE_LIST_WIDTH = 3  # a square array up to this size may also be a list of edges

_SYMMETRY_TOLERANCE_ULPS = 64


def _check_square(matrix: Any, path: str | None) -> int:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        hint = "Give a square matrix, a tuple (edges, weights), or a data frame with one pair per row."
        raise InputError(f"the matrix has the shape {matrix.shape}", hint, path)
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"the matrix contains {matrix.dtype} values", "Give real numbers.", path)
    limits.check_node_count(matrix.shape[0], path)
    return int(matrix.shape[0])


def _check_symmetry(edge_list: RawEdgeList, transposed: Float64Array, dtype: np.dtype[Any]) -> None:
    """Allow for the rounding errors of a computed matrix. Non-finite values are left to `convert_to_weights`."""
    assert edge_list.values is not None
    values = edge_list.values
    np.copyto(values, transposed, where=~np.isfinite(transposed))
    unequal = np.flatnonzero((values != transposed) & np.isfinite(values))
    if not len(unequal):
        return
    epsilon = np.finfo(np.float32 if dtype == np.float32 else np.float64).eps if dtype.kind == "f" else 0.0
    tolerance = _SYMMETRY_TOLERANCE_ULPS * epsilon
    scale = np.median(np.abs(values[np.isfinite(values)]))
    is_close = np.isclose(values[unequal], transposed[unequal], rtol=tolerance, atol=tolerance * scale)
    if not is_close.all():
        entry = int(unequal[is_close.argmin()])
        row, column = (quote_value(edge_list.nodes[side[entry]]) for side in (edge_list.u, edge_list.v))
        message = (
            f"the matrix is not symmetric: row {row}, column {column} is {values[entry]:.15g}"
            f" and row {column}, column {row} is {transposed[entry]:.15g}"
        )
        raise edge_list.make_error(entry, message, f"Correct it, or merge its two triangles. {REPEATS_HINT}")


def _get_self_loops(diagonal: Any) -> Float64Array:
    return np.nan_to_num(diagonal.astype(np.float64), posinf=0, neginf=0)


def _find_only_triangle(matrix: Any) -> str | None:
    """Return "upper" or "lower" if the other triangle contains only zeros or only NaN."""
    size = len(matrix)
    if size <= MAX_EDGE_LIST_WIDTH and len(np.unique(matrix.diagonal())) > 1:
        return None  # more likely a short list of edges

    def is_empty_below(array: Any) -> bool:
        if all(not array[row, :row].any() for row in range(size)):
            return True
        # A single NaN is more likely an error than a triangle.
        return size > 2 and all(np.isnan(array[row, :row]).all() for row in range(size))

    is_lower_empty, is_upper_empty = is_empty_below(matrix), is_empty_below(matrix.T)
    if is_lower_empty == is_upper_empty:
        return None
    return "upper" if is_lower_empty else "lower"


def read_dense_matrix(
    data: Any,
    options: ReadOptions,
    nodes: list[str] | None = None,
    path: str | None = None,
    row_lines: Int64Array | None = None,
) -> RawEdgeList:
    """Read an array-like. Masked entries are unlisted pairs."""
    try:
        matrix = np.asarray(np.ma.filled(data, 0) if np.ma.isMaskedArray(data) else data)
        matrix = matrix.astype(np.float64) if matrix.dtype == object else matrix
    except (TypeError, ValueError) as error:
        raise InputError(f"this is not a matrix of numbers: {error}", "Give a square matrix.", path) from error
    node_count = _check_square(matrix, path)
    is_listed: BoolArray = matrix != 0 if is_zero_unlisted(options) else ~np.ma.getmaskarray(data)
    triangle = _find_only_triangle(matrix)
    if triangle == "lower":
        matrix, is_listed = matrix.T, is_listed.T
    is_listed = np.triu(is_listed if triangle else is_listed | is_listed.T, 1)
    limits.check_pair_count(int(np.count_nonzero(is_listed)), path)
    u, v = np.nonzero(is_listed)
    values = matrix[is_listed].astype(np.float64)
    edge_list = RawEdgeList("matrix", path, nodes or make_numbered_ids(node_count, 0), u, v, values)
    edge_list.self_loop_weights = _get_self_loops(matrix.diagonal())
    edge_list.node_objects = None if nodes else range(node_count)
    if row_lines is not None:
        edge_list.get_line = lambda entry: row_lines[(edge_list.v if triangle == "lower" else edge_list.u)[entry]]
    if triangle:
        edge_list.notes.append(f"The {triangle} triangle of the matrix was read; the other is empty.")
    elif options.repeats:
        edge_list.u, edge_list.v = np.concatenate([u, v]), np.concatenate([v, u])
        edge_list.values = np.concatenate([values, matrix.T[is_listed]])
    else:
        _check_symmetry(edge_list, matrix.T[is_listed].astype(np.float64), matrix.dtype)
    return edge_list


def read_sparse_matrix(matrix: Any, options: ReadOptions) -> RawEdgeList:
    """Read a SciPy matrix. Duplicate entries are summed, and an entry that is not stored has no value."""
    node_count = _check_square(matrix, None)
    limits.check_pair_count(matrix.nnz // 2, None)
    entries = matrix.astype(np.float64).tocsr()  # a copy, so the next line leaves the caller's matrix unchanged
    entries.sum_duplicates()
    entries = entries.tocoo()
    is_kept = entries.row != entries.col
    if is_zero_unlisted(options):
        is_kept &= entries.data != 0
    rows, columns, values = entries.row[is_kept], entries.col[is_kept], entries.data[is_kept]
    edge_list = RawEdgeList("matrix", None, make_numbered_ids(node_count, 0), rows, columns, values)
    edge_list.self_loop_weights = _get_self_loops(entries.diagonal())
    edge_list.node_objects = range(node_count)
    if options.repeats:
        return edge_list
    keys, pair_indices = np.unique(edge_list.compute_pair_keys(), return_inverse=True)
    if len(keys) < len(values):  # some pair is stored in both triangles, so all must be
        upper, lower = (
            np.bincount(pair_indices[is_inside], values[is_inside], len(keys))
            for is_inside in (rows < columns, rows > columns)
        )
        edge_list.u, edge_list.v = np.divmod(keys, node_count)
        edge_list.values = upper.astype(np.float64)
        _check_symmetry(edge_list, lower.astype(np.float64), matrix.dtype)
    return edge_list
