"""Signed graphs as `u v w` with nodes from 0, below the header `n m` (format g) or `# n` (format signed)."""

import re
from itertools import chain

from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList
from rbig_ilp.formats.instances.numbered_edges import check_edge_count, format_edges, read_numbered_edges
from rbig_ilp.formats.messages import FORMAT_HINT
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import COUNT_PATTERN, InputText, count_numbers, write_lines
from rbig_ilp.model import limits
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath

_SIGNED_HEADER = re.compile(rf"\s*#[ \t]*({COUNT_PATTERN.pattern})[ \t\r]*$", re.ASCII | re.MULTILINE)


def _is_edge_or_end(line: str) -> bool:
    return not line or count_numbers(line) == 3


def detect_g(text: InputText) -> bool:
    if text.content.startswith("\t0\t1"):  # the header that pandas writes above an index and two unnamed columns
        return False
    return len(text.header_counts) == 2 and (_is_edge_or_end(text.head[1]) or text.suffix == ".g")


def read_g(text: InputText, options: ReadOptions) -> RawEdgeList:
    node_count, edge_count = text.lines.parse_header("# #", "the node and edge counts")
    header_line = int(text.lines.numbers[0])
    limits.check_node_count(node_count, text.path, header_line)
    check_edge_count(text.lines, edge_count, len(text.lines) - 1)
    return read_numbered_edges("g", text.lines[1:], node_count, 0, header_line, allow_unweighted=True)


def write_g(instance: Instance, path: StrPath) -> None:
    write_lines(path, chain([f"{instance.n} {len(instance.w)}"], format_edges(instance, 0)))


def detect_signed(text: InputText) -> bool:
    return bool(_SIGNED_HEADER.match(text.content)) and _is_edge_or_end(text.head[0])


def read_signed(text: InputText, options: ReadOptions) -> RawEdgeList:
    if not (header := _SIGNED_HEADER.match(text.content)):
        raise InputError("expected '# NODES'", FORMAT_HINT, text.path, 1)
    return read_numbered_edges("signed", text.lines, int(header[1]), 0, text.get_line_number(header.start(1)))


def write_signed(instance: Instance, path: StrPath) -> None:
    write_lines(path, chain([f"# {instance.n}"], format_edges(instance, 0)))


G_FORMAT = FormatSpec("g", detect_g, read_g, write_g, suffixes=(".g",), first_node_number=0, has_signature=False)
SIGNED_FORMAT = FormatSpec("signed", detect_signed, read_signed, write_signed, first_node_number=0)
