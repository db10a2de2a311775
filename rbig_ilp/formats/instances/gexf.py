"""GEXF, Gephi's format, through networkx."""

import io
import re
import warnings
from functools import partial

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

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_EDGE_TAG = re.compile(r"<(?:\w+:)?edge\s")


def detect_gexf(text: InputText) -> bool:
    return get_xml_root_name(text) == "gexf"


def read_gexf(text: InputText, options: ReadOptions) -> RawEdgeList:
    import networkx as nx

    try:
        with warnings.catch_warnings(action="ignore"):
            graph = nx.read_gexf(io.StringIO(text.content.lstrip()))
    except MemoryError:
        raise
    except Exception as error:  # networkx propagates whatever its parser raises
        raise make_syntax_error("GEXF", summarize_exception(error), text.path) from error
    if graph.number_of_edges() < len(_EDGE_TAG.findall(_COMMENT.sub("", text.content))):
        message = "some GEXF edges are nested in a node or repeat the id of a parallel edge, which is not supported"
        raise InputError(message, "List all edges at the top level, with unique ids.", text.path)
    defaults = graph.graph.get("edge_default", {})
    edges = [(u, v, {**defaults, **attributes}) for u, v, attributes in graph.edges(data=True)]
    edge_list = read_attributed_graph("gexf", text.path, list(graph), edges, options)
    edge_list.display_names = get_display_names(graph.nodes.values())
    if graph.graph.get("mode") == "dynamic":
        edge_list.notes.append("The graph is dynamic; the edges of all time intervals were read.")
    return edge_list


FORMAT = FormatSpec("gexf", detect_gexf, read_gexf, partial(write_with_networkx, "gexf"), suffixes=(".gexf",))
