"""Graphs whose edges have named attributes. Parallel edges and opposite arcs are summed."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.ambiguity import AmbiguousInputError
from rbig_ilp.formats.edge_list import RawEdgeList, make_unique_ids
from rbig_ilp.formats.messages import format_count, format_sample, quote_value
from rbig_ilp.formats.tables.columns import (
    KIND_BY_VALUE_NAME,
    SIGN_BY_WORD,
    describe_value_choice,
    find_value_names,
    has_both_signs,
    is_numeric_cell,
    normalize_column_name,
    split_column_names,
)
from rbig_ilp.formats.text import InputText, open_output
from rbig_ilp.formats.values import apply_signs
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath

Attributes = Mapping[Any, Any]
Edge = tuple[Hashable, Hashable, Attributes]

_KIND_BY_ATTRIBUTE_NAME = {**KIND_BY_VALUE_NAME, "value": "weight"}
_IDENTIFIER_ATTRIBUTES = ("id", "key", "label")
_XML_ROOT = re.compile(
    r"\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)\s*)*+<(?:\w+:)?(\w+)", re.DOTALL | re.IGNORECASE
)


def get_xml_root_name(text: InputText) -> str | None:
    match = _XML_ROOT.match(text.content)
    return match[1] if match else None


def make_syntax_error(description: str, detail: str, path: str, line: int | None = None) -> InputError:
    return InputError(f"this is not valid {description}: {detail}", "Correct the file or export it again.", path, line)


def get_display_names(node_attributes: Iterable[Attributes]) -> list[str] | None:
    """Return the label or name of each node, if all nodes have one."""
    labels = [attributes.get("label", attributes.get("name")) for attributes in node_attributes]
    return None if None in labels else [str(label) for label in labels]


def _check_unused_signs(edge_list: RawEdgeList, edges: Sequence[Edge], names: Sequence[Any]) -> None:
    """Unsigned weights are ambiguous beside an attribute of any name that holds signs."""
    for name in names:
        if has_both_signs(attributes.get(name) for _, _, attributes in edges):
            hint = f'Set `signs="{name}"` to multiply the weights by them, or select the values with `columns`.'
            raise AmbiguousInputError(f"the edge attribute {quote_value(name)} may hold signs", hint, edge_list.path)


def _parse_attribute(edge_list: RawEdgeList, edges: Sequence[Edge], name: Any, default: float | None) -> Float64Array:
    values = np.empty(len(edges))
    for entry, (_, _, attributes) in enumerate(edges):
        value = attributes.get(name)
        if isinstance(value, str):
            value = SIGN_BY_WORD.get(value.strip().lower(), value)
        try:
            values[entry] = float(default if value is None else value)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            message = f"the edge {edge_list.format_pair(entry)} has the {name} {quote_value(value)}"
            raise edge_list.make_error(entry, message, "Give it a number.") from None
    return values


def _resolve_attribute(name: str, names: Sequence[Any], path: str | None) -> str:
    if name not in names:
        hint = f"The edges have {format_sample(names) or 'no attributes'}."
        raise InputError(f"no edge has the attribute {quote_value(name)}", hint, path)
    return name


def _choose_value_attribute(
    edge_list: RawEdgeList, edges: Sequence[Edge], names: Sequence[Any], options: ReadOptions
) -> Any:
    if options.columns:
        return _resolve_attribute(split_column_names(options.columns)[-1], names, edge_list.path)
    names = [name for name in names if name != options.signs]
    candidates = [names[index] for index in find_value_names(list(map(str, names)), options, _KIND_BY_ATTRIBUTE_NAME)]
    if len(candidates) == 2 and all(_get_kind(name) == "weight" for name in candidates):
        # A copy of the weights, or of their signs, is no second reading.
        first, second = (_parse_attribute(edge_list, edges, name, 1.0) for name in candidates)
        if np.array_equal(first, second) or np.array_equal(np.sign(first), second):
            return candidates[0]
        if np.array_equal(first, np.sign(second)):
            return candidates[1]
    if len(candidates) > 1:
        message, hint = describe_value_choice("edge attributes", list(map(str, candidates)), "NAME")
        raise AmbiguousInputError(message, hint, edge_list.path)
    return candidates[0] if candidates else None


def _get_kind(name: Any) -> str | None:
    return _KIND_BY_ATTRIBUTE_NAME.get(normalize_column_name(str(name)))


def read_attributed_graph(
    format: str, path: str | None, nodes: Sequence[Hashable], edges: Sequence[Edge], options: ReadOptions
) -> RawEdgeList:
    """Read edges `(u, v, attributes)` between `nodes`, taking the values from one attribute."""
    ids = make_unique_ids(nodes, path)
    index_by_node = {node: index for index, node in enumerate(nodes)}
    try:
        endpoints = np.array([(index_by_node[u], index_by_node[v]) for u, v, _ in edges], np.int64).reshape(-1, 2)
    except KeyError as error:
        message = f"an edge has the undeclared endpoint {quote_value(error.args[0])}"
        raise InputError(message, "Declare the node, or remove the edge.", path) from None
    edge_list = RawEdgeList(format, path, ids, endpoints[:, 0], endpoints[:, 1], None)
    examples = {name: value for _, _, attributes in edges for name, value in attributes.items() if value is not None}
    names = sorted(examples, key=str)

    name = _choose_value_attribute(edge_list, edges, names, options) if edges else None
    if name is not None:
        edge_list.columns = {"value": str(name)}
        edge_list.value_kind = _get_kind(name)
        edge_list.values = _parse_attribute(edge_list, edges, name, 1.0 if edge_list.value_kind == "weight" else None)
        if normalize_column_name(str(name)) != "weight":
            edge_list.value_name = str(name)
        if missing_count := sum(attributes.get(name) is None for _, _, attributes in edges):
            edge_list.notes.append(f"The weight 1 was given to {format_count(missing_count, 'edge')} without one.")
    if options.signs:
        signs = _parse_attribute(edge_list, edges, _resolve_attribute(options.signs, names, path), None)
        apply_signs(edge_list, signs, options.signs)
    unused_names = [
        other
        for other in names
        if other not in (name, options.signs, *_IDENTIFIER_ATTRIBUTES)
        and (is_numeric_cell(examples[other]) or str(examples[other]).lower() in SIGN_BY_WORD)
    ]
    if unused_names and not options.columns:
        is_unsigned = edge_list.values is None or (edge_list.value_kind == "weight" and (edge_list.values >= 0).all())
        if is_unsigned and not options.signs:
            _check_unused_signs(edge_list, edges, unused_names)
        edge_list.notes.append(f"Unused edge attributes: {format_sample(unused_names)}. `columns` selects one.")
    return edge_list


def read_networkx_graph(graph: Any, options: ReadOptions) -> RawEdgeList:
    edge_list = read_attributed_graph("networkx", None, list(graph), list(graph.edges(data=True)), options)
    edge_list.node_objects = list(graph)
    return edge_list


def read_igraph_graph(graph: Any, options: ReadOptions) -> RawEdgeList:
    """Read an igraph graph in vertex order. The ids are the vertex names if they are unique, else the indices."""
    nodes: list[Hashable] = list(range(graph.vcount()))
    names = graph.vs["name"] if "name" in graph.vertex_attributes() else []
    if names and None not in names and len(set(map(str, names))) == len(names):
        nodes = names
    edges = [(nodes[edge.source], nodes[edge.target], edge.attributes()) for edge in graph.es]
    edge_list = read_attributed_graph("igraph", None, nodes, edges, options)
    edge_list.node_objects = nodes
    return edge_list


def write_with_networkx(format: str, instance: Instance, path: StrPath) -> None:
    """Write `instance` with networkx's writer for "graphml", "gml" or "gexf"."""
    import networkx as nx

    nodes = instance.nodes
    if format != "gml":
        for node in nodes:
            if min(node, default=" ") < " ":
                raise InputError(f"XML cannot store the id {quote_value(node)}", "Write a table instead.")
    graph = nx.Graph()
    graph.add_nodes_from(nodes)
    edges = zip(instance.u.tolist(), instance.v.tolist(), instance.w.tolist(), strict=True)
    graph.add_weighted_edges_from((nodes[u], nodes[v], w) for u, v, w in edges)
    with open_output(path) as stream:
        getattr(nx, f"write_{format}")(graph, stream)
