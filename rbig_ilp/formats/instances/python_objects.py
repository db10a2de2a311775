"""Reading instances from Python objects: arrays, sparse matrices, graphs and data frames."""

from numbers import Integral
from typing import Any

import numpy as np

from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList, make_numbered_ids, make_unique_ids
from rbig_ilp.formats.instances.graphs import read_igraph_graph, read_networkx_graph
from rbig_ilp.formats.instances.matrices import read_dense_matrix, read_sparse_matrix
from rbig_ilp.formats.instances.table import read_table_instance
from rbig_ilp.model import limits
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions


def read_object(data: Any, options: ReadOptions) -> RawEdgeList:
    if isinstance(data, Instance):
        return _convert_instance(data)
    # Testing module names avoids importing libraries that the caller does not use.
    libraries = {base.__module__.partition(".")[0] for base in type(data).__mro__}
    if "networkx" in libraries and hasattr(data, "edges"):
        return read_networkx_graph(data, options)
    if "igraph" in libraries and hasattr(data, "es"):
        return read_igraph_graph(data, options)
    if "scipy" in libraries and hasattr(data, "tocsr"):
        return read_sparse_matrix(data, options)
    if "pandas" in libraries and _is_labeled_matrix(data, options):
        edge_list = read_dense_matrix(data.loc[:, data.index].to_numpy(), options, make_unique_ids(data.index, None))
        edge_list.node_objects = list(data.index)
        return edge_list
    if libraries & {"pandas", "polars"}:
        return read_table_instance(data, options)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return _read_structured_array(data, options)
    if _is_edge_arrays(data):
        return _read_edge_arrays(data[0], data[1], options)
    if isinstance(data, list | tuple) or hasattr(data, "__array__"):
        return read_dense_matrix(data, options)
    hint = "Give a path, a square matrix, a tuple (edges, weights), a graph or a data frame of pairs."
    raise InputError(f"a {type(data).__name__} is not an instance", hint)


def _convert_instance(instance: Instance) -> RawEdgeList:
    return RawEdgeList(
        instance.format,
        None,
        list(instance.nodes),
        instance.u,
        instance.v,
        instance.w,
        sources=list(instance.sources) if instance.sources else None,
        self_loop_weights=instance.self_loop_weights,
        display_names=instance.display_names,
        node_objects=instance.node_objects,
        columns=dict(instance.columns),
        notes=list(instance.notes),
    )


def _is_labeled_matrix(frame: Any, options: ReadOptions) -> bool:
    if options.format == "table" or options.columns or frame.ndim != 2 or frame.shape[0] != frame.shape[1]:
        return False
    is_numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    return is_numeric and bool(frame.index.is_unique) and set(frame.index) == set(frame.columns)


def _read_structured_array(array: Any, options: ReadOptions) -> RawEdgeList:
    """Read the fields as table columns. dedupe's field `pairs` holds both ids, and its `score` is a probability."""
    import polars as pl

    is_dedupe = "pairs" in array.dtype.names and array["pairs"].shape[1:] == (2,)
    columns = {"left": array["pairs"][:, 0], "right": array["pairs"][:, 1]} if is_dedupe else {}
    columns |= {name: array[name] for name in array.dtype.names if not (is_dedupe and name == "pairs")}
    if any(column.ndim != 1 for column in columns.values()):
        raise InputError("the structured array is not a flat table", "Give one record per pair, with scalar fields.")
    frame = pl.DataFrame(
        {
            name: np.array(column) if column.dtype.kind in "biuf" else column.astype(str)
            for name, column in columns.items()
        }
    )
    edge_list = read_table_instance(frame, options)
    if is_dedupe and edge_list.value_name == "score":
        edge_list.value_kind = "probability"
    return edge_list


def _is_edge_arrays(data: Any) -> bool:
    """Distinguish `(edges, weights)` from the two rows of a matrix, whose items are scalars."""
    if not isinstance(data, list | tuple) or len(data) != 2 or not hasattr(data[0], "__len__"):
        return False
    edges = data[0]
    return getattr(edges, "ndim", 1) == 2 or len(edges) == 0 or isinstance(next(iter(edges)), list | tuple | np.ndarray)


def _read_edge_arrays(edges: Any, weights: Any, options: ReadOptions) -> RawEdgeList:
    hint = "Give an m by 2 array of node indices and an array of m real numbers."
    try:
        edges = np.asarray(edges) if len(edges) else np.empty((0, 2), np.int64)
        weights = np.asarray(weights)
    except ValueError as error:
        raise InputError(f"edges or weights is not an array: {error}", hint) from error
    if edges.shape[1:] != (2,) or weights.shape != edges.shape[:1]:
        raise InputError(f"edges has the shape {edges.shape} and weights the shape {weights.shape}", hint)
    if edges.dtype.kind not in "iuf" or weights.dtype.kind not in "biuf":
        raise InputError(f"edges contains {edges.dtype} values and weights {weights.dtype} values", hint)
    has_node_count = isinstance(options.nodes, Integral)
    node_count = int(options.nodes) if has_node_count else limits.MAX_NODES
    limits.check_node_count(node_count, None)
    limits.check_pair_count(len(edges), None)
    is_valid = ((edges >= 0) & (edges < node_count) & (edges == np.floor(edges))).all(axis=1)
    if not is_valid.all():
        row = int(is_valid.argmin())
        message = f"edges[{row}] is {edges[row].tolist()}, but node indices are integers from 0 to {node_count - 1}"
        raise InputError(message, "Correct the edge or `nodes`.")
    u, v = edges.astype(np.int64).T
    if not has_node_count:
        node_count = int(max(u.max(initial=-1), v.max(initial=-1))) + 1
    values = weights.astype(np.float64)
    edge_list = RawEdgeList("arrays", None, make_numbered_ids(node_count, 0), u, v, values, repeats=None)
    edge_list.node_objects = range(node_count)
    edge_list.self_loop_weights = np.zeros(len(edge_list.nodes))
    edge_list.self_loop_weights[u[u == v]] = np.nan_to_num(values[u == v], posinf=0, neginf=0)
    return edge_list
