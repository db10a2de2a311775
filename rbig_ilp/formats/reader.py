"""Converting a file or a Python object to an instance."""

import os
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.ambiguity import AmbiguousInputError
from rbig_ilp.formats.edge_list import RawEdgeList, fill_absent, make_unique_ids, merge_repeats
from rbig_ilp.formats.instances.python_objects import read_object
from rbig_ilp.formats.instances.table import read_table_instance
from rbig_ilp.formats.instances.unsupported import reject_unsupported_binary
from rbig_ilp.formats.messages import format_count, quote_value
from rbig_ilp.formats.registry import read_text
from rbig_ilp.formats.text import InputFile, load_file
from rbig_ilp.formats.values import convert_to_weights
from rbig_ilp.model import limits
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.model.read_options import FORMATS, ReadOptions
from rbig_ilp.runtime.paths import StrPath, is_path

_FIRST_PREFIX_BYTES = 2_000_000
_ATTRIBUTED_FORMATS = ("table", "graphml", "gml", "gexf", "networkx", "igraph")
_DESCRIPTION_BY_RULE = {
    None: "counted once",
    "sum": "summed",
    "mean": "averaged",
    "min": "merged by min",
    "max": "merged by max",
}


@expand_option_keywords
def read(path: StrPath, *, read_options: ReadOptions = ReadOptions()) -> Instance:
    """Read an instance file. Its format is detected from its content.

    Parameters
    ----------
    path
        The file, or "-" for standard input.

    Returns
    -------
    Instance
        Its `reading`, `columns` and `notes` say how the file was interpreted.

    Raises
    ------
    InputError
        If the file is invalid, or has several readings that give different instances.
    """
    return as_instance(os.fspath(path), read_options=read_options)


@expand_option_keywords
def as_instance(data: Any, *, read_options: ReadOptions = ReadOptions()) -> Instance:
    """Convert any supported input to an instance.

    Parameters
    ----------
    data
        An instance, a path, a dense or sparse matrix, an `(edges, weights)` tuple, a structured array, a networkx or
        igraph graph, or a pandas or polars frame.

    Returns
    -------
    Instance
    """
    if isinstance(data, Instance) and read_options.is_default:
        return data
    try:
        edge_list = _read_file(data, read_options) if is_path(data) else read_object(data, read_options)
        return _build_instance(edge_list, read_options, data if isinstance(data, Instance) else None)
    except MemoryError:
        path = data if is_path(data) else None
        raise InputError("there is not enough memory to read this input", limits.SPLIT_HINT, path) from None


def _read_file(path: StrPath, options: ReadOptions) -> RawEdgeList:
    file = load_file(path)
    reject_unsupported_binary(file)
    if file.container:
        if options.format not in (None, "table", "matrix"):
            raise InputError(f"this is a binary table, not {FORMATS[options.format]}", "Omit `format`.", file.path)
        return read_table_instance(file, options)
    if options.absent:
        _check_absent_on_prefixes(file, options)
    text = file.decode(options.encoding)
    del file  # frees the bytes before parsing
    return read_text(text, options)


def _check_absent_on_prefixes(file: InputFile, options: ReadOptions) -> None:
    """Count the nodes in growing prefixes of a large file, to reject too many without parsing all of it."""
    size = _FIRST_PREFIX_BYTES
    while 4 * size < len(file.data):
        prefix = InputFile(file.path, file.data[: file.data.rfind(b"\n", 0, size) + 1])
        try:
            edge_list = read_text(prefix.decode(options.encoding), replace(options, absent=None))
        except InputError:  # possibly caused by the truncation
            return
        limits.check_absent_pair_count(len(edge_list.nodes), options.absent, file.path, is_lower_bound=True)
        size *= 8


def _check_options_apply(edge_list: RawEdgeList, options: ReadOptions) -> None:
    """Reject an option that would be ignored."""
    is_table = edge_list.format == "table"
    has_attributes = edge_list.format in _ATTRIBUTED_FORMATS
    for name, value, applies in (
        ("columns", options.columns, has_attributes),
        ("signs", options.signs, has_attributes),
        ("source_columns", options.source_columns, is_table),
        ("two_tables", options.two_tables, is_table),
        ("header", options.header, is_table),
        ("vertex_labels", options.vertex_labels, edge_list.display_names or edge_list.format == "gml"),
        ("values", options.values not in (None, "weight"), edge_list.values is not None),
    ):
        if value and not applies:
            message = f"`{name}` does not apply to this {FORMATS.get(edge_list.format, 'input')}"
            raise InputError(message, "Omit it, or set `format`.", edge_list.path)


def _check_opposite_arcs(edge_list: RawEdgeList, pair_count: int) -> None:
    """Summing opposite arcs and counting them once give the same modularity only if all pairs or none have both."""
    keys = edge_list.compute_pair_keys()
    mutual_keys = np.intersect1d(keys[edge_list.u < edge_list.v], keys[edge_list.u > edge_list.v])
    if 0 < len(mutual_keys) < pair_count:
        pair = edge_list.format_pair(int(np.argmax(keys == mutual_keys[0])))
        raise AmbiguousInputError(
            f"only {len(mutual_keys):,} of {pair_count:,} pairs, such as {pair}, are listed in both directions",
            'Set `repeats="sum"` to sum opposite arcs, or `repeats="max"` to count each pair once.',
            edge_list.path,
        )


def _build_instance(edge_list: RawEdgeList, options: ReadOptions, original: Instance | None) -> Instance:
    _check_options_apply(edge_list, options)
    if options.vertex_labels and edge_list.display_names:
        edge_list.nodes = make_unique_ids(edge_list.display_names, edge_list.path)
        edge_list.display_names = None
    _add_listed_nodes(edge_list, options)
    node_count = len(edge_list.nodes)
    if not node_count:
        raise InputError("there are no nodes", "List at least one pair, or set `nodes`.", edge_list.path)
    limits.check_node_count(node_count, edge_list.path)
    absent = edge_list.absent if options.absent is None else options.absent
    limits.check_absent_pair_count(node_count, absent, edge_list.path)

    weights, value_kind, reading = convert_to_weights(edge_list, options)
    if original and options.values is None and options.threshold is None:
        value_kind = original.value_kind
        reading = original.reading
    rule = options.repeats or edge_list.repeats
    u, v, w, repeat_count = merge_repeats(edge_list, weights, rule)
    notes = edge_list.notes
    if repeat_count:
        if options.network and rule is None:
            _check_opposite_arcs(edge_list, len(w))
        notes.append(f"Repeated pairs were {_DESCRIPTION_BY_RULE[rule]} ({format_count(repeat_count, 'repeat')}).")
    if self_loop_count := len(weights) - len(w) - repeat_count:
        notes.append(f"Pairs of a node with itself add nothing to the cost ({self_loop_count:,} found).")
    if absent:
        u, v, w = fill_absent(node_count, u, v, w, absent)
        reading += f"; unlisted pairs weigh {absent:g}"
    instance = Instance(
        edge_list.nodes,
        u,
        v,
        w,
        format=edge_list.format,
        value_kind=value_kind,
        reading=reading,
        notes=tuple(notes),
        sources=edge_list.sources or _infer_sources(edge_list),
        self_loop_weights=_collect_self_loops(edge_list),
        display_names=edge_list.display_names,
        node_objects=edge_list.node_objects,
        columns=edge_list.columns,
    )
    return _add_constraints(instance, options, original)


def _add_listed_nodes(edge_list: RawEdgeList, options: ReadOptions) -> None:
    nodes = options.nodes
    if isinstance(nodes, Integral):
        if edge_list.format == "arrays":
            return  # its reader has used the count
        limits.check_node_count(int(nodes), None)
        nodes = range(int(nodes))
    if nodes is not None:
        from rbig_ilp.formats.side_tables import add_nodes  # imports polars

        add_nodes(edge_list, nodes, options.encoding)


def _infer_sources(edge_list: RawEdgeList) -> list[str] | None:
    """A table in which no id occurs in both columns links two data sets, which are named after the columns."""
    if edge_list.side_names is None or not len(edge_list.u):
        return None
    sides = np.zeros(len(edge_list.nodes), np.int8)
    sides[edge_list.u] = 1
    if sides[edge_list.v].any():
        return None
    sides[edge_list.v] = 2
    return list(np.array(["", *edge_list.side_names], object)[sides])


def _collect_self_loops(edge_list: RawEdgeList) -> Float64Array | None:
    weights = np.zeros(len(edge_list.nodes))
    if edge_list.self_loop_weights is not None:
        weights[: len(edge_list.self_loop_weights)] = edge_list.self_loop_weights
    elif edge_list.repeats:  # where repeats must agree, a self pair only declares its node
        entries = np.flatnonzero(edge_list.u == edge_list.v)
        values = 1 if edge_list.values is None else np.nan_to_num(edge_list.values[entries], posinf=0, neginf=0)
        np.add.at(weights, edge_list.u[entries], values)
    return weights if weights.any() else None


def _add_constraints(instance: Instance, options: ReadOptions, original: Instance | None) -> Instance:
    constraints: dict[str, Any] = {}
    for name in ("must_link", "cannot_link"):
        constraints[name] = getattr(original or instance, name)
        if (source := getattr(options, name)) is None:
            continue
        from rbig_ilp.formats.side_tables import read_links  # imports polars

        pairs = read_links(source, instance, options.encoding)
        is_self_pair = pairs[:, 0] == pairs[:, 1]
        if name == "cannot_link" and is_self_pair.any():
            node = instance.nodes[pairs[is_self_pair][0, 0]]
            message = f"a cannot-link pair separates {quote_value(node)} from itself"
            raise InputError(message, "Remove that pair.", source if is_path(source) else None)
        constraints[name] = np.concatenate([constraints[name], pairs[~is_self_pair]])
    return replace(instance, **constraints)
