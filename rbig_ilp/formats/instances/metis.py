"""METIS graphs, as in the 10th DIMACS challenge: `n m [fmt [ncon]]`, then line i lists the neighbors of node i.

Nodes count from 1, a blank line is an isolated node, and each edge appears at both of its endpoints. The three binary
digits of `fmt` declare a node size, `ncon` node weights, and a weight after each neighbor.
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList, convert_node_numbers, make_numbered_ids
from rbig_ilp.formats.instances.numbered_edges import check_edge_count
from rbig_ilp.formats.messages import FORMAT_HINT, TRUNCATION_HINT, format_count, quote_value
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import InputText, NumberedLines, count_numbers, write_lines
from rbig_ilp.model import limits
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath

_SUFFIXES = (".graph", ".metis")


@dataclass(frozen=True)
class _Header:
    node_count: int
    edge_count: int
    node_field_count: int  # the numbers that precede the neighbors on each line
    fields_per_neighbor: int


def _parse_header(text: InputText) -> _Header | None:
    counts = text.header_counts
    if not 2 <= len(counts) <= 4:
        return None
    flags = f"{counts[2] if len(counts) > 2 else 0:03}"
    if len(flags) > 3 or not set(flags) <= {"0", "1"}:
        return None
    has_size, has_node_weights, has_edge_weights = (flag == "1" for flag in flags)
    node_weight_count = max([1, *counts[3:]]) if has_node_weights else 0
    return _Header(counts[0], counts[1], int(has_size) + node_weight_count, 2 if has_edge_weights else 1)


def detect_metis(text: InputText) -> bool:
    if (header := _parse_header(text)) is None or not header.node_count:
        return False
    content = text.content
    if content.rstrip().count("\n") - content.count("%") > header.node_count:
        # Too many lines. Plain edge lists also use the suffix .graph, but their lines are equally wide.
        return text.suffix in _SUFFIXES and len({len(line.split()) for line in text.lines.texts[1:]}) > 1
    if text.suffix in _SUFFIXES:
        return True
    token_count = sum(map(count_numbers, text.lines.texts[1:]))
    neighbor_field_count = 2 * header.edge_count * header.fields_per_neighbor
    return header.edge_count > 0 and token_count == header.node_count * header.node_field_count + neighbor_field_count


def _select_node_lines(text: InputText, node_count: int) -> NumberedLines:
    """Return the lines below the header. Blank lines count, except at the end, where editors add and remove them."""
    header_line = int(text.lines.numbers[0])
    texts = text.content.rstrip().split("\n")
    indices = [index for index in range(header_line, len(texts)) if not texts[index].lstrip().startswith("%")]
    while indices and not texts[indices[-1]].strip():
        indices.pop()
    lines = NumberedLines(text.path, [texts[index] for index in indices], np.array(indices, np.int64) + 1)
    if len(lines) > node_count:
        message = f"the header declares {format_count(node_count, 'node')}, but {len(lines):,} lines follow"
        raise text.lines.make_error(0, message, "Correct the count, or set `format`. A blank line is a node.")
    return lines


def read_metis(text: InputText, options: ReadOptions) -> RawEdgeList:
    if (header := _parse_header(text)) is None:
        message = f"expected 'NODES EDGES [FMT [NCON]]', found {quote_value(text.head[0])}"
        raise text.lines.make_error(0, message, FORMAT_HINT)
    limits.check_node_count(max(header.node_count, header.node_field_count), text.path, int(text.lines.numbers[0]))
    lines = _select_node_lines(text, header.node_count)
    numbers, line_ends = lines.parse_all_numbers()
    widths = np.diff(line_ends, prepend=0)
    degrees, remainders = np.divmod(widths - header.node_field_count, header.fields_per_neighbor)
    if (is_invalid := (degrees < 0) | (remainders != 0)).any():
        message = (
            f"expected {format_count(header.node_field_count, 'number')} for the node,"
            f" then {format_count(header.fields_per_neighbor, 'number')} per neighbor"
        )
        raise lines.make_error(int(is_invalid.argmax()), message, FORMAT_HINT)
    offsets_in_line = np.arange(len(numbers)) - np.repeat(line_ends - widths, widths)
    arcs = numbers[offsets_in_line >= header.node_field_count].reshape(-1, header.fields_per_neighbor)
    tails = np.repeat(np.arange(len(lines)), degrees)
    arc_lines = NumberedLines(text.path, [""] * len(tails), lines.numbers[tails])
    heads = convert_node_numbers(arcs[:, :1], header.node_count, 1, arc_lines)[:, 0]
    weights = arcs[:, 1] if header.fields_per_neighbor == 2 else np.ones(len(arcs))

    is_kept = tails <= heads
    if header.edge_count != len(arcs) / 2:  # writers differ in how they count self-loops
        check_edge_count(text.lines, header.edge_count, (len(arcs) + int(np.count_nonzero(tails == heads))) // 2)
    forward = np.lexsort((weights, heads, tails))
    backward = np.lexsort((weights, tails, heads))
    is_unmatched = (
        (tails[forward] != heads[backward])
        | (heads[forward] != tails[backward])
        | (weights[forward] != weights[backward])
    )
    if is_unmatched.any():
        first, second = forward[is_unmatched.argmax()], backward[is_unmatched.argmax()]
        arc = first if (tails[first], heads[first]) <= (heads[second], tails[second]) else second
        message = f"node {tails[arc] + 1} lists the neighbor {heads[arc] + 1}, which lacks the same entry in return"
        raise arc_lines.make_error(arc, message, TRUNCATION_HINT)

    edge_list = RawEdgeList(
        "metis",
        text.path,
        make_numbered_ids(header.node_count, 1),
        tails[is_kept],
        heads[is_kept],
        weights[is_kept] if header.fields_per_neighbor == 2 else None,
        arc_lines.numbers[is_kept].__getitem__,
    )
    if header.node_field_count:
        edge_list.notes.append("Node weights and sizes were not used.")
    return edge_list


def write_metis(instance: Instance, path: StrPath) -> None:
    if (instance.w != np.rint(instance.w)).any():
        raise InputError("the METIS format stores only integer weights", "Choose another format.")
    neighbors: list[list[str]] = [[] for _ in range(instance.n)]
    for u, v, w in zip(instance.u.tolist(), instance.v.tolist(), instance.w.tolist(), strict=True):
        neighbors[u].append(f"{v + 1} {int(w)}")
        neighbors[v].append(f"{u + 1} {int(w)}")
    write_lines(path, [f"{instance.n} {len(instance.w)} 1", *map(" ".join, neighbors)])


FORMAT = FormatSpec(
    "metis", detect_metis, read_metis, write_metis, suffixes=_SUFFIXES, first_node_number=1, has_signature=False
)
