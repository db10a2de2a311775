"""Reading and writing lines `u v w` with numbered nodes, which several formats share."""

from collections.abc import Iterator

from rbig_ilp.formats.edge_list import RawEdgeList, convert_node_numbers, make_numbered_ids
from rbig_ilp.formats.messages import TRUNCATION_HINT, format_count
from rbig_ilp.formats.text import NumberedLines, format_number
from rbig_ilp.model import limits
from rbig_ilp.model.instance import Instance


def check_edge_count(lines: NumberedLines, declared_count: int, found_count: int) -> None:
    """Check the edge count that the first of `lines` declares."""
    limits.check_pair_count(declared_count, lines.path, int(lines.numbers[0]))
    if found_count != declared_count:
        message = f"the header declares {format_count(declared_count, 'edge')}, but the file contains {found_count:,}"
        raise lines.make_error(0, message, TRUNCATION_HINT if found_count < declared_count else "Correct the count.")


def is_unweighted(body: NumberedLines) -> bool:
    """Return whether every line has two tokens. A single such line is more likely a truncated one."""
    return len(body) > 1 and all(len(body.split_tokens(row)) == 2 for row in range(len(body)))


def read_numbered_edges(
    format: str, body: NumberedLines, node_count: int, first: int, header_line: int, *, allow_unweighted: bool = False
) -> RawEdgeList:
    """Read one edge per line. Unweighted lists follow no convention, so they count from 0 if node 0 occurs."""
    limits.check_node_count(node_count, body.path, header_line)
    if allow_unweighted and is_unweighted(body):
        rows = body.parse_rows("node node")
        values = None
        first = 0 if (rows == 0).any() else 1
    else:
        rows = body.parse_rows("node node weight")
        values = rows[:, 2]
    u, v = convert_node_numbers(rows[:, :2], node_count, first, body).T
    return RawEdgeList(format, body.path, make_numbered_ids(node_count, first), u, v, values, body.numbers.__getitem__)


def format_edges(instance: Instance, first: int) -> Iterator[str]:
    for u, v, w in zip((instance.u + first).tolist(), (instance.v + first).tolist(), instance.w.tolist(), strict=True):
        yield f"{u} {v} {format_number(w)}"
