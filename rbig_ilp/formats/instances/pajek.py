"""Pajek networks. The arcs and edges of all sections are summed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise

import numpy as np

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList, convert_node_numbers, make_numbered_ids
from rbig_ilp.formats.instances.numbered_edges import format_edges
from rbig_ilp.formats.messages import FORMAT_HINT, TRUNCATION_HINT, quote_value
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import COUNT_PATTERN, InputText, NumberedLines, write_lines
from rbig_ilp.model import limits
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath

_FIRST_LINE = re.compile(r"\*\s*(vertices|network|description|edges|arcs)", re.IGNORECASE)
_VERTEX_LINE = re.compile(rf'({COUNT_PATTERN.pattern})(?:\s+(?:"([^"]*)"|(\S+)).*)?', re.ASCII | re.DOTALL)
# What may follow the endpoints on a line without a weight: drawing attributes and time intervals.
_EDGE_ATTRIBUTE = re.compile(r"\[.*|w|c|p|s|a|ap|l|lp|lr|lphi|lc|la|fos|font|[hak][12]", re.IGNORECASE)
_METADATA_SECTIONS = ("network", "description")
_NODE_DATA_SECTIONS = ("partition", "vector", "permutation", "cluster", "hierarchy")  # the rest of a project file


def detect_pajek(text: InputText) -> bool:
    return bool(_FIRST_LINE.match(text.head[0]))


def _iter_sections(lines: NumberedLines) -> Iterator[tuple[str, list[str], NumberedLines]]:
    """Yield the keyword, arguments and lines (header first) of each section that belongs to the network."""
    starts = [row for row, line in enumerate(lines.texts) if line.startswith("*")]
    if starts[:1] != [0]:
        raise lines.make_error(0, "expected '*Vertices'", FORMAT_HINT)
    is_node_data = False
    for start, stop in pairwise([*starts, len(lines)]):
        keyword, *arguments = lines.texts[start][1:].lower().split() or [""]
        keyword = keyword.partition(":")[0]
        is_node_data = keyword in _NODE_DATA_SECTIONS or (is_node_data and keyword == "vertices")
        if keyword in _METADATA_SECTIONS:
            if stop > start + 1 and COUNT_PATTERN.match(lines.texts[start + 1]):
                raise lines.make_error(start + 1, "this line belongs to no section", "Put *Edges or *Arcs above it.")
        elif not is_node_data:
            yield keyword, arguments, lines[start:stop]


def _parse_labels(body: NumberedLines) -> tuple[Float64Array, list[str]]:
    hint = "Correct the line, or put *Edges or *Arcs above it."
    label_by_number: dict[float, str] = {}
    for row, line in enumerate(body.texts):
        if not (match := _VERTEX_LINE.fullmatch(line)):
            raise body.make_error(row, f"expected a vertex number and a label, found {quote_value(line)}", hint)
        if float(match[1]) in label_by_number:
            raise body.make_error(row, f"vertex {match[1]} is repeated", hint)
        label_by_number[float(match[1])] = match[2] or match[3] or match[1]
    return np.array(list(label_by_number)).reshape(-1, 1), list(label_by_number.values())


def _parse_edges(body: NumberedLines) -> Float64Array:
    """Return rows of (node, node, weight, line), as the other section parsers do."""
    edges = np.ones((len(body), 4))
    edges[:, 3] = body.numbers
    if len(body):
        with suppress(ValueError):  # the fast path, for lines that all have the same fields
            width = 2 if all(len(line.split()) == 2 for line in body.texts) else 3
            edges[:, :width] = np.loadtxt(body.texts, usecols=range(width), ndmin=2)
            return edges
    for row in range(len(body)):
        tokens = body.split_tokens(row)
        if tokens[0].endswith(":"):  # the number of a relation
            del tokens[0]
        if len(tokens) < 2:
            message = f"expected two vertices and a weight, found {quote_value(body.texts[row])}"
            raise body.make_error(row, message, "Correct the line, or check whether the file is truncated.")
        width = 2 if len(tokens) == 2 or _EDGE_ATTRIBUTE.fullmatch(tokens[2]) else 3
        edges[row, :width] = [body.parse_number(row, token) for token in tokens[:width]]
    return edges


def _parse_adjacency_lists(body: NumberedLines) -> Float64Array:
    edges = []
    for row, line in enumerate(body.numbers.tolist()):
        vertex, *neighbors = (body.parse_number(row, token) for token in body.split_tokens(row))
        edges += [(vertex, neighbor, 1.0, line) for neighbor in neighbors]
    return np.array(edges).reshape(-1, 4)


def _parse_matrix(section: NumberedLines, vertex_counts: list[int]) -> Float64Array:
    if not vertex_counts:
        raise section.make_error(0, "a matrix needs the vertex count", "Put it after *Vertices.")
    # In a two-mode network the rows are the first mode and the columns the second.
    is_two_mode = len(vertex_counts) > 1 and 0 < vertex_counts[1] < vertex_counts[0]
    column_offset = vertex_counts[1] if is_two_mode else 0
    height = column_offset or vertex_counts[0]
    width = vertex_counts[0] - column_offset
    values, line_ends = section[1:].parse_all_numbers()
    if len(values) != height * width:
        message = f"a {height:,} by {width:,} matrix needs {height * width:,} numbers, but {len(values):,} follow"
        raise section.make_error(0, message, TRUNCATION_HINT)
    entries = np.flatnonzero(values)
    lines = section.numbers[1 + np.searchsorted(line_ends, entries, side="right")]
    return np.column_stack([entries // width + 1, entries % width + column_offset + 1, values[entries], lines])


def read_pajek(text: InputText, options: ReadOptions) -> RawEdgeList:
    vertices: NumberedLines | None = None
    vertex_counts: list[int] = []
    edge_sections = []
    for keyword, arguments, section in _iter_sections(text.lines):
        if keyword == "vertices":
            if vertices is not None:
                raise section.make_error(0, "a second network starts here", "Keep one network per file.")
            if not all(map(COUNT_PATTERN.fullmatch, arguments[:2])):
                message = f"{quote_value(' '.join(arguments))} is not a count of vertices"
                raise section.make_error(0, message, "Correct the line.")
            vertices = section[1:]
            vertex_counts = [int(token) for token in arguments[:2]]
            limits.check_node_count(max(vertex_counts, default=0), text.path, int(section.numbers[0]))
        elif keyword in ("arcs", "edges"):
            edge_sections.append(_parse_edges(section[1:]))
        elif keyword in ("arcslist", "edgeslist"):
            edge_sections.append(_parse_adjacency_lists(section[1:]))
        elif keyword == "matrix":
            edge_sections.append(_parse_matrix(section, vertex_counts))
        else:
            hint = "Use *Vertices, *Edges, *Arcs, *Edgeslist, *Arcslist or *Matrix."
            raise section.make_error(0, f"{quote_value(section.texts[0])} is not a section of a network", hint)

    vertices = text.lines[:0] if vertices is None else vertices
    labeled_numbers, labels = _parse_labels(vertices)
    edges = np.concatenate([np.empty((0, 4)), *edge_sections])
    edge_lines = NumberedLines(text.path, [""] * len(edges), edges[:, 3].astype(np.int64))
    node_count = vertex_counts[0] if vertex_counts else limits.MAX_NODES
    endpoints = convert_node_numbers(edges[:, :2], node_count, 1, edge_lines)
    labeled_nodes = convert_node_numbers(labeled_numbers, node_count, 1, vertices)[:, 0]
    if not vertex_counts:
        node_count = int(max(endpoints.max(initial=-1), labeled_nodes.max(initial=-1))) + 1
    if not edge_sections and node_count > 1:
        hint = "Check whether the file is truncated, or add a line *Edges."
        raise text.lines.make_error(-1, "the file ends before any *Edges, *Arcs or *Matrix", hint)
    nodes = make_numbered_ids(node_count, 1)
    u, v = endpoints.T
    edge_list = RawEdgeList("pajek", text.path, nodes, u, v, edges[:, 2], edge_lines.numbers.__getitem__)
    if labels:
        label_by_node = dict(zip(labeled_nodes.tolist(), labels, strict=True))
        edge_list.display_names = [label_by_node.get(index, node) for index, node in enumerate(nodes)]
    return edge_list


def write_pajek(instance: Instance, path: StrPath) -> None:
    vertex_lines = []
    for number, label in enumerate(instance.display_names or instance.nodes, 1):
        if '"' in label or label.splitlines() != [label]:
            raise InputError(f"a Pajek label cannot store {quote_value(label)}", "Write a table or GraphML instead.")
        vertex_lines.append(f'{number} "{label}"')
    write_lines(path, chain([f"*Vertices {instance.n}"], vertex_lines, ["*Edges"], format_edges(instance, 1)))


FORMAT = FormatSpec("pajek", detect_pajek, read_pajek, write_pajek, suffixes=(".net",), first_node_number=1)
