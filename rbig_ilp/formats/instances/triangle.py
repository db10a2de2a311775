"""Reading and writing the upper triangle of a matrix by rows, which CP-Lib and TransClust share."""

from collections.abc import Iterator

import numpy as np

from rbig_ilp.formats.edge_list import RawEdgeList, enumerate_upper_triangle, fill_absent
from rbig_ilp.formats.messages import TRUNCATION_HINT, format_count
from rbig_ilp.formats.text import NumberedLines, format_number
from rbig_ilp.model import limits
from rbig_ilp.model.instance import Instance


def read_node_count(lines: NumberedLines, format_description: str) -> int:
    (node_count,) = lines.parse_header("#(?: .*)?", "the node count")
    limits.check_complete_graph(node_count, format_description, lines.path, int(lines.numbers[0]))
    return node_count


def read_triangle(format: str, nodes: list[str], lines: NumberedLines, skip_count: int = 0) -> RawEdgeList:
    """Read the weights from `lines`, after their first `skip_count` numbers. Line breaks have no meaning."""
    numbers, line_ends = lines.parse_all_numbers()
    values = numbers[skip_count:]
    pair_count = len(nodes) * (len(nodes) - 1) // 2
    if len(values) != pair_count:
        message = (
            f"{format_count(len(nodes), 'node')} need {format_count(pair_count, 'weight')},"
            f" but the file contains {len(values):,}"
        )
        raise lines.make_error(-1, message, TRUNCATION_HINT)

    def get_line(entry: int) -> int:
        return int(lines.numbers[np.searchsorted(line_ends, entry + skip_count, side="right")])

    return RawEdgeList(format, lines.path, nodes, *enumerate_upper_triangle(len(nodes)), values, get_line)


def format_triangle(instance: Instance, separator: str) -> Iterator[str]:
    limits.check_complete_graph(instance.n, "this format", None, hint="Choose a format that lists pairs.")
    weights = fill_absent(instance.n, instance.u, instance.v, instance.w, 0)[2]
    for row in np.split(weights, np.cumsum(range(instance.n - 1, 0, -1), dtype=np.int64))[:-1]:
        yield separator.join(map(format_number, row.tolist()))
