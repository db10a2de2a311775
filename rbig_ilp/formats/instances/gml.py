"""GML: nested lists of keys and values.

networkx's reader is not used because it reads igraph's `1e-05` as 1, and rejects undeclared parallel edges.
"""

import re
from functools import partial
from typing import Any

from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList
from rbig_ilp.formats.instances.graphs import (
    get_display_names,
    make_syntax_error,
    read_attributed_graph,
    write_with_networkx,
)
from rbig_ilp.formats.messages import quote_value
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import InputText
from rbig_ilp.model.read_options import ReadOptions

Items = list[tuple[str, Any]]

_START = re.compile(r'(?:\s*#.*\n)*+\s*(?:(?:creator|version|comment)\s+(?:"[^"]*"|\S+)\s+)*+graph\s*\[', re.IGNORECASE)
_TOKEN = re.compile(r'#.*|"[^"]*"|[\[\]]|[^\s\[\]]+')
_KEY = re.compile(r"[A-Za-z_]\w*")


def detect_gml(text: InputText) -> bool:
    return bool(_START.match(text.content))


def _parse_items(text: InputText) -> Items:
    """Return the top-level (key, value) items. A value is a string or a list of items."""
    from networkx.readwrite.gml import unescape

    stack: list[Items] = [[]]
    key = None
    for match in _TOKEN.finditer(text.content):
        token = match[0]
        if token.startswith("#"):
            continue
        if key is None and token == "]" and len(stack) > 1:
            stack.pop()
        elif key is None and _KEY.fullmatch(token):
            key = token
        elif key is None or token == "]":
            raise make_syntax_error(
                "GML", f"unexpected {quote_value(token)}", text.path, text.get_line_number(match.start())
            )
        elif token == "[":
            items: Items = []
            stack[-1].append((key, items))
            stack.append(items)
            key = None
        else:
            stack[-1].append((key, unescape(token[1:-1]) if token.startswith('"') else token))
            key = None
    if key is not None or len(stack) > 1:
        raise make_syntax_error("GML", "the file is truncated", text.path)
    return stack[0]


def _select_lists(items: Items, key: str) -> list[Items]:
    return [value for name, value in items if name == key and isinstance(value, list)]


def _read_elements(graph: Items, key: str, path: str) -> list[dict[str, str]]:
    elements: list[dict[str, str]] = []
    for items in _select_lists(graph, key):
        attributes: dict[str, str] = {}
        for name, value in items:
            if isinstance(value, str):
                # A repeated key is a list. Joining it keeps any one of its items from being read as the value.
                attributes[name] = f"{attributes[name]} {value}" if name in attributes else value
        for name in ("id",) if key == "node" else ("source", "target"):
            if name not in attributes:
                raise make_syntax_error("GML", f"{key} {len(elements) + 1} has no {name}", path)
        elements.append(attributes)
    return elements


def read_gml(text: InputText, options: ReadOptions) -> RawEdgeList:
    graphs = _select_lists(_parse_items(text), "graph")
    if len(graphs) != 1:
        raise InputError(f"the GML file contains {len(graphs)} graphs", "Keep one graph per file.", text.path)
    nodes = _read_elements(graphs[0], "node", text.path)
    edges = [(edge.pop("source"), edge.pop("target"), edge) for edge in _read_elements(graphs[0], "edge", text.path)]
    edge_list = read_attributed_graph("gml", text.path, [node["id"] for node in nodes], edges, options)
    names = get_display_names(nodes)
    if names and len(set(names)) == len(names):  # GML ids are only serial numbers
        edge_list.nodes = names
    else:
        edge_list.display_names = names
    return edge_list


FORMAT = FormatSpec("gml", detect_gml, read_gml, partial(write_with_networkx, "gml"), suffixes=(".gml",))
