"""CP-Lib clique partitioning instances: the node count, then the upper triangle by rows."""

from itertools import chain

from rbig_ilp.formats.edge_list import RawEdgeList, make_numbered_ids
from rbig_ilp.formats.instances.dimacs import has_edge_list_shape
from rbig_ilp.formats.instances.triangle import format_triangle, read_node_count, read_triangle
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import InputText, count_numbers, write_lines
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath

_MIN_SINGLE_LINE_NUMBERS = 4  # fewer numbers on one line are an edge or a pair of counts


def detect_cplib(text: InputText) -> bool:
    counts = text.header_counts
    if not counts:
        return False
    pair_count = counts[0] * (counts[0] - 1) // 2
    if len(counts) > 1:
        return not text.head[1] and len(counts) == pair_count + 1 >= _MIN_SINGLE_LINE_NUMBERS
    if has_edge_list_shape(text):
        return count_numbers(text.head[1]) * (len(text.lines) - 1) == pair_count
    return True


def read_cplib(text: InputText, options: ReadOptions) -> RawEdgeList:
    node_count = read_node_count(text.lines, "the CP-Lib format")
    return read_triangle("cplib", make_numbered_ids(node_count, 1), text.lines, skip_count=1)


def write_cplib(instance: Instance, path: StrPath) -> None:
    write_lines(path, chain([str(instance.n)], format_triangle(instance, " ")))


FORMAT = FormatSpec("cplib", detect_cplib, read_cplib, write_cplib, first_node_number=1, has_signature=False)
