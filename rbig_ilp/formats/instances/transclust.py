"""TransClust cost matrices: the node count, one name per line, then the upper triangle by rows."""

from itertools import chain

from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList
from rbig_ilp.formats.instances.triangle import format_triangle, read_node_count, read_triangle
from rbig_ilp.formats.messages import TRUNCATION_HINT, format_count, quote_value
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import COUNT_PATTERN, InputText, count_numbers, write_lines
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath


def detect_transclust(text: InputText) -> bool:
    if len(text.header_counts) != 1:
        return False
    if text.suffix == ".cm":
        return True
    (node_count,) = text.header_counts
    first_width = count_numbers(text.head[1])
    if first_width == 1:  # the first name may be a number
        lines = text.split_lines(()).texts
        return len(lines) == 2 * node_count and (
            node_count == 1 or count_numbers(lines[node_count + 1]) == node_count - 1
        )
    # A triangle without names has `node_count` lines in total.
    return bool(text.head[1]) and first_width == 0 and len(text.lines) != node_count


def read_transclust(text: InputText, options: ReadOptions) -> RawEdgeList:
    lines = text.split_lines(())  # a name may start with a comment prefix
    lines = lines[next((row for row, line in enumerate(lines.texts) if COUNT_PATTERN.match(line)), 0) :]
    node_count = read_node_count(lines, "a cost matrix")
    names = lines[1 : node_count + 1]
    if len(names) < node_count:
        message = f"the header declares {format_count(node_count, 'name')}, but the file contains {len(names):,}"
        raise lines.make_error(0, message, TRUNCATION_HINT)
    seen_names = set()
    for row, name in enumerate(names.texts):
        if name in seen_names:
            raise names.make_error(row, f"the name {quote_value(name)} is repeated", "Give each node a unique name.")
        seen_names.add(name)
    return read_triangle("transclust", names.texts, lines[node_count + 1 :])


def write_transclust(instance: Instance, path: StrPath) -> None:
    for node in instance.nodes:
        if node.strip().splitlines() != [node]:
            raise InputError(f"a cost matrix cannot store the id {quote_value(node)}", "Write a table instead.")
    write_lines(path, chain([str(instance.n)], instance.nodes, format_triangle(instance, "\t")))


FORMAT = FormatSpec(
    "transclust", detect_transclust, read_transclust, write_transclust, suffixes=(".cm",), has_signature=False
)
