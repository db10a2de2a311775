"""GraphML. Nested graphs are flattened.

networkx's reader is not used because it drops nested graphs, and parallel edges that share an id.
"""

from functools import partial
from xml.etree import ElementTree

from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList
from rbig_ilp.formats.instances.graphs import (
    get_display_names,
    get_xml_root_name,
    make_syntax_error,
    read_attributed_graph,
    write_with_networkx,
)
from rbig_ilp.formats.messages import summarize_exception
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import InputText
from rbig_ilp.model.read_options import ReadOptions

_NUMBER_BY_BOOLEAN = {"true": "1", "false": "0"}


def detect_graphml(text: InputText) -> bool:
    return get_xml_root_name(text) == "graphml"


class _AttributeReader:
    """Reads the `data` children of the nodes or edges, by the names and defaults that the `key` elements declare."""

    def __init__(self, root: ElementTree.Element, namespace: str, domain: str) -> None:
        self._data_tag = f"{namespace}data"
        self._keys = {key.get("id"): key for key in root.iter(f"{namespace}key")}
        self._defaults = {}
        for key_id, key in self._keys.items():
            if key.get("for", "all") in (domain, "all") and (default := key.findtext(f"{namespace}default")):
                self._defaults[key_id] = default

    def read_attributes(self, element: ElementTree.Element) -> dict[str | None, str]:
        texts = {data.get("key"): data.text for data in element.findall(self._data_tag)}
        attributes = {}
        for key_id, value in [*self._defaults.items(), *texts.items()]:
            if value and not value.isspace():
                key = self._keys.get(key_id)
                if key is not None and key.get("attr.type") == "boolean":
                    value = _NUMBER_BY_BOOLEAN.get(value.strip().lower(), value)
                attributes[key_id if key is None else key.get("attr.name", key_id)] = value
        return attributes


def read_graphml(text: InputText, options: ReadOptions) -> RawEdgeList:
    try:
        root = ElementTree.fromstring(text.content.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise make_syntax_error("GraphML", summarize_exception(error), text.path) from error
    namespace = root.tag[: root.tag.find("}") + 1]
    if (graph_count := len(root.findall(f"{namespace}graph"))) != 1:
        raise InputError(f"the GraphML file contains {graph_count} graphs", "Keep one graph per file.", text.path)
    if root.find(f".//{namespace}hyperedge") is not None:
        raise InputError("GraphML hyperedges are not supported", "Replace them by edges.", text.path)

    node_reader = _AttributeReader(root, namespace, "node")
    edge_reader = _AttributeReader(root, namespace, "edge")
    try:
        nodes = {node.attrib["id"]: node_reader.read_attributes(node) for node in root.iter(f"{namespace}node")}
        edges = [
            (edge.attrib["source"], edge.attrib["target"], edge_reader.read_attributes(edge))
            for edge in root.iter(f"{namespace}edge")
        ]
    except KeyError as error:
        raise make_syntax_error("GraphML", f"a node or edge has no {error}", text.path) from None
    for source, target, _ in edges:  # like networkx, accept endpoints that are not declared
        nodes.setdefault(source, {})
        nodes.setdefault(target, {})
    edge_list = read_attributed_graph("graphml", text.path, list(nodes), edges, options)
    edge_list.display_names = get_display_names(nodes.values())
    return edge_list


FORMAT = FormatSpec(
    "graphml", detect_graphml, read_graphml, partial(write_with_networkx, "graphml"), suffixes=(".graphml",)
)
