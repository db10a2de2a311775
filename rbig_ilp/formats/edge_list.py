"""Edges as an input lists them, before values become weights and repeated pairs are merged."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbig_ilp.arrays import Float64Array, Int32Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.messages import quote_value
from rbig_ilp.formats.text import NumberedLines

REPEATS_HINT = "Set `repeats` to sum, mean, min or max."

_REPEAT_TOLERANCE = 1e-12  # the two directions of a computed score may differ in their last digits


@dataclass(eq=False)
class RawEdgeList:
    """What every reader returns: the data, and a record of the decisions taken while reading it.

    Attributes
    ----------
    format, path
        The name of the format, and the file if there is one.
    nodes
        The distinct node ids.
    u, v, values
        Entry e joins `nodes[u[e]]` and `nodes[v[e]]`. If `values` is None, each entry weighs 1.
    get_line
        Returns the line number of an entry, or None.
    value_kind
        What the values are, or None if the input does not say.
    value_name
        The column or attribute that holds the values.
    repeats
        The format's rule for repeated pairs. With None, their values must agree.
    absent
        The format's weight for unlisted pairs.
    side_names
        The names of a table's two id columns.
    sources, self_loop_weights, display_names, node_objects, columns, notes
        As in `Instance`.
    """

    format: str
    path: str | None
    nodes: list[str]
    u: NDArray[np.integer[Any]]
    v: NDArray[np.integer[Any]]
    values: Float64Array | None
    get_line: Callable[[int], Any] = lambda _: None
    value_kind: str | None = "weight"
    value_name: str | None = None
    repeats: str | None = "sum"
    absent: float = 0.0
    side_names: tuple[str, str] | None = None
    sources: list[str] | None = None
    self_loop_weights: Float64Array | None = None
    display_names: Sequence[str] | None = None
    node_objects: Sequence[Hashable] | None = None
    columns: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def make_error(self, entry: int, message: str, hint: str) -> InputError:
        line = self.get_line(entry)
        return InputError(message, hint, self.path, None if line is None else int(line))

    def format_pair(self, entry: int) -> str:
        return f"{quote_value(self.nodes[self.u[entry]])}, {quote_value(self.nodes[self.v[entry]])}"

    def compute_pair_keys(self) -> Int64Array:
        """Return one integer per entry that identifies its unordered pair."""
        keys: Int64Array = np.minimum(self.u, self.v).astype(np.int64) * len(self.nodes) + np.maximum(self.u, self.v)
        return keys


def make_numbered_ids(node_count: int, first: int) -> list[str]:
    return list(map(str, range(first, first + node_count)))


def make_unique_ids(node_objects: Iterable[Hashable], path: str | None) -> list[str]:
    ids = [str(node) for node in node_objects]
    if len(set(ids)) < len(ids):
        message = f"two nodes have the id {quote_value(Counter(ids).most_common(1)[0][0])}"
        raise InputError(message, "Give each node a unique id.", path)
    return ids


def convert_node_numbers(numbers: Float64Array, node_count: int, first: int, lines: NumberedLines) -> Int64Array:
    """Convert node numbers that start at `first`, one row per line, to indices from 0."""
    is_valid = (numbers >= first) & (numbers < first + node_count) & (numbers == np.floor(numbers))
    if not is_valid.all():
        row, column = np.argwhere(~is_valid)[0]
        last = first + node_count - 1
        message = f"node {numbers[row, column]:.15g} is out of range: nodes are integers from {first} to {last}"
        raise lines.make_error(row, message, "Correct the line or the node count, or set `format`.")
    return numbers.astype(np.int64) - first


def merge_repeats(
    edge_list: RawEdgeList, weights: Float64Array, rule: str | None
) -> tuple[Int32Array, Int32Array, Float64Array, int]:
    """Return the distinct sorted edges without self-loops, and the number of repeated entries."""
    keys = edge_list.compute_pair_keys()
    entries = np.flatnonzero(edge_list.u != edge_list.v)
    entries = entries[np.argsort(keys[entries])]
    keys = keys[entries]
    is_first = np.diff(keys, prepend=-1) != 0
    repeat_count = len(keys) - int(np.count_nonzero(is_first))
    if repeat_count:
        # Sorted by weight within each pair, so that sums round alike in any row order.
        repeated = np.flatnonzero(~(is_first & np.append(is_first[1:], True)))
        entries[repeated] = entries[repeated][np.lexsort((weights[entries[repeated]], keys[repeated]))]
        merged = _reduce_groups(edge_list, weights[entries], entries, np.flatnonzero(is_first), rule)
        keys = keys[is_first]
    else:
        merged = weights[entries]
    u, v = np.divmod(keys, len(edge_list.nodes))
    return u.astype(np.int32), v.astype(np.int32), merged, repeat_count


def _reduce_groups(
    edge_list: RawEdgeList, weights: Float64Array, entries: Int64Array, starts: Int64Array, rule: str | None
) -> Float64Array:
    ends = np.append(starts[1:], len(weights)) - 1
    if rule == "sum":
        return np.add.reduceat(weights, starts)
    if rule == "mean":
        return np.add.reduceat(weights, starts) / (ends - starts + 1)
    lowest, highest = weights[starts], weights[ends]
    if rule is None and len(differing := np.flatnonzero(~np.isclose(lowest, highest, rtol=_REPEAT_TOLERANCE, atol=0))):
        assert edge_list.values is not None
        conflicts = np.sort([entries[starts[differing]], entries[ends[differing]]], axis=0)
        first, second = conflicts[:, conflicts[1].argmin()]
        location = f"on line {line}" if (line := edge_list.get_line(first)) else "earlier"
        message = (
            f"the pair {edge_list.format_pair(second)} has the value {edge_list.values[second]:.15g} here"
            f" and {edge_list.values[first]:.15g} {location} ({len(differing):,} in total)"
        )
        raise edge_list.make_error(second, message, REPEATS_HINT)
    return lowest if rule == "min" else highest


def fill_absent(
    node_count: int, u: Int32Array, v: Int32Array, w: Float64Array, absent: float
) -> tuple[Int32Array, Int32Array, Float64Array]:
    """Return every pair, with the weight `absent` for the unlisted ones."""
    weights = np.full(node_count * (node_count - 1) // 2, float(absent))
    rows = u.astype(np.int64)
    weights[rows * (2 * node_count - rows - 3) // 2 + v - 1] = w
    return *enumerate_upper_triangle(node_count), weights


def enumerate_upper_triangle(node_count: int) -> tuple[Int32Array, Int32Array]:
    """Return `np.triu_indices(node_count, 1)`, in a third of its memory."""
    nodes = np.arange(node_count, dtype=np.int32)
    columns = [nodes[row + 1 :] for row in range(node_count)]
    return np.repeat(nodes, nodes[::-1]), np.concatenate([nodes[:0], *columns])
