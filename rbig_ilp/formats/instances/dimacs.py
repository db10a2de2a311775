"""DIMACS edge lists, with nodes from 1.

The standard format has `p edge n m`, then edges `e u v [w]` or arcs `a u v w`. Weighted cluster editing instances use
the same suffix for `n`, then `u v w`, which is the variant that is written.
"""

import re
from itertools import chain, islice

import numpy as np

from rbig_ilp.formats.edge_list import RawEdgeList, convert_node_numbers, make_numbered_ids
from rbig_ilp.formats.instances.numbered_edges import check_edge_count, format_edges, is_unweighted, read_numbered_edges
from rbig_ilp.formats.messages import FORMAT_HINT, format_count, quote_value
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import COMMENT_PREFIXES, InputText, NumberedLines, count_numbers, write_lines
from rbig_ilp.model import limits
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath

DIMACS_COMMENT_PREFIXES = ("c", *COMMENT_PREFIXES)

_PROBLEM_LINE = re.compile(r"p\s+(cep\b|\w+\s+\d+\s+\d+$)", re.IGNORECASE)
_NODE_DESCRIPTORS = ("n", "v", "d", "x")  # node weights, coordinates and generator parameters


def find_problem_line(text: InputText) -> tuple[str, str] | None:
    """Return the `p` line and the line after it, if the text starts with one."""
    if not re.match(r"[cp](\s|$)", text.head[0], re.IGNORECASE):
        return None
    first, second = islice(chain(text.iter_data_lines(DIMACS_COMMENT_PREFIXES), ["", ""]), 2)
    return (first, second) if _PROBLEM_LINE.match(first) else None


def is_standard_dimacs(text: InputText) -> bool:
    if (lines := find_problem_line(text)) is None:
        return False
    problem = lines[0].split()[1].lower()
    return problem != "cep" and (lines[1][:1].isalpha() or (not lines[1] and problem in ("edge", "edges", "col")))


def has_edge_list_shape(text: InputText) -> bool:
    """Return whether the lines below a node count have the width of edges."""
    widths = {count_numbers(line) for line in text.head[1:] if line}
    return widths == {3} or (widths == {2} and is_unweighted(text.lines[1:]))


def detect_dimacs(text: InputText) -> bool:
    if len(text.header_counts) == 1:
        return text.suffix == ".dimacs" or has_edge_list_shape(text)
    return is_standard_dimacs(text)


def read_dimacs(text: InputText, options: ReadOptions) -> RawEdgeList:
    if find_problem_line(text):
        return _read_standard_dimacs(text.split_lines(DIMACS_COMMENT_PREFIXES))
    (node_count,) = text.lines.parse_header("#", "the node count or 'p edge NODES EDGES'")
    header_line = int(text.lines.numbers[0])
    return read_numbered_edges("dimacs", text.lines[1:], node_count, 1, header_line, allow_unweighted=True)


def _read_standard_dimacs(lines: NumberedLines) -> RawEdgeList:
    node_count, edge_count = lines.parse_header(r"p \w+ # #", "'p edge NODES EDGES'")
    limits.check_node_count(node_count, lines.path, int(lines.numbers[0]))
    rows = [row for row in range(1, len(lines)) if not lines.texts[row].startswith(_NODE_DESCRIPTORS)]
    descriptor = "a" if rows and lines.texts[rows[0]].startswith("a") else "e"
    for row in rows:
        if not lines.texts[row].startswith(descriptor):
            message = f"expected '{descriptor} NODE NODE', found {quote_value(lines.texts[row])}"
            raise lines.make_error(row, message, FORMAT_HINT)
    body = NumberedLines(lines.path, [lines.texts[row][1:] or descriptor for row in rows], lines.numbers[rows])
    is_weighted = bool(rows) and len(body.split_tokens(0)) > 2
    edges = body.parse_rows("node node weight" if is_weighted else "node node")
    u, v = convert_node_numbers(edges[:, :2], node_count, 1, body).T
    edge_list = RawEdgeList(
        "dimacs",
        lines.path,
        make_numbered_ids(node_count, 1),
        u,
        v,
        edges[:, 2] if is_weighted else None,
        body.numbers.__getitem__,
        repeats="sum" if descriptor == "a" else None,
    )
    # Files that list each edge in both directions declare either the line count or the edge count.
    if len(np.unique(edge_list.compute_pair_keys())) != edge_count:
        check_edge_count(lines, edge_count, len(body))
    if skipped_count := len(lines) - 1 - len(body):
        edge_list.notes.append(f"Skipped {format_count(skipped_count, 'line')} of node data.")
    return edge_list


def write_dimacs(instance: Instance, path: StrPath) -> None:
    write_lines(path, chain([str(instance.n)], format_edges(instance, 1)))


FORMAT = FormatSpec(
    "dimacs", detect_dimacs, read_dimacs, write_dimacs, suffixes=(".dimacs",), first_node_number=1, has_signature=False
)
