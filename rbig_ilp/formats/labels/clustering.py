"""The record that every clustering reader returns, and the validation that they share."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from rbig_ilp.arrays import Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.labels.node_ids import match_node_ids
from rbig_ilp.formats.messages import format_count, format_sample, quote_value
from rbig_ilp.formats.tables.ids import describe_confusable_ids
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.model.read_options import LAYOUTS
from rbig_ilp.runtime.paths import StrPath

# Builds an error from the index of the offending id (None for the input as a whole), a message and a hint.
ErrorFactory = Callable[[int | None, str, str], InputError]

# Labels with which other programs mark a node that has no cluster.
_MISSING_VALUE_LABELS = ("NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "None", "NULL", "null", "-1")


@dataclass(frozen=True, eq=False)
class ParsedClustering:
    """A clustering, with the decisions that its reader took.

    Attributes
    ----------
    labels
        The cluster of each node of the instance, and then of each of `extra_nodes`, numbered from 0.
    layout
        A key of `LAYOUTS`.
    columns
        For a table, the name of the column used in each role: "node", "cluster" and possibly "source".
    notes
        What the user should know about the reading. The notes do not mention `extra_nodes`.
    extra_nodes
        The ids that a ground truth has and the instance lacks.
    """

    labels: Int64Array = field(repr=False)
    layout: str
    columns: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    extra_nodes: tuple[str, ...] = ()

    def describe(self) -> str:
        """Return the layout and the columns as a phrase for a summary."""
        if not self.columns:
            return LAYOUTS[self.layout]
        roles = ", ".join(f"{role} = {quote_value(name)}" for role, name in self.columns.items())
        return f"a table with the columns {roles}"

    def to_dict(self) -> dict[str, Any]:
        """Return the decisions for JSON output."""
        return {"layout": self.layout, "columns": dict(self.columns), "notes": list(self.notes)}


def format_node_sample(ids: Sequence[str], indices: Int64Array) -> str:
    """Return a phrase such as "7 nodes: 'a', 'b', ..." for the ids at `indices`."""
    return f"{format_count(len(indices), 'node')}: {format_sample(ids[int(index)] for index in indices)}"


def factorize_labels(labels: Collection[Hashable]) -> Int64Array:
    """Number the distinct labels from 0, in order of first occurrence."""
    codes: dict[Hashable, int] = {}
    return np.array([codes.setdefault(label, len(codes)) for label in labels], np.int64)


def factorize_strings(labels: pl.Series) -> Int64Array:
    """Like `factorize_labels`, for a column of text."""
    return canonicalize_labels(labels.rank("dense").to_numpy())


def describe_suspicious_labels(labels: pl.Series, path: StrPath | None) -> tuple[str, ...]:
    """Return notes on cluster labels that differ only in form, or that usually mean a missing value."""
    subject = "Cluster labels" if path is None else f"Cluster labels in {path}"
    notes = [f"{subject}: {note}" for note in describe_confusable_ids(labels.unique(maintain_order=True))]
    missing_values = labels.filter(labels.is_in(_MISSING_VALUE_LABELS))
    if len(duplicated := missing_values.filter(missing_values.is_duplicated())):
        node_count = format_count(int((duplicated == duplicated[0]).sum()), "node")
        notes.append(f"{subject}: the {node_count} with the label {quote_value(duplicated[0])} count as one cluster.")
    return tuple(notes)


def find_duplicates(values: Int64Array) -> Int64Array:
    """Return the indices of all but the first occurrence of each value."""
    order = np.argsort(values, kind="stable")
    return np.sort(order[1:][np.diff(values[order]) == 0])


def require_known_ids(ids: Sequence[str], indices: Int64Array, make_error: ErrorFactory) -> None:
    """Raise an error if `indices`, the result of `match_node_ids`, marks an id as unknown."""
    if len(unknown := np.flatnonzero(indices < 0)):
        raise make_error(
            int(unknown[0]),
            f"the instance does not have {format_node_sample(ids, unknown)}",
            "Write ids exactly as in the instance; if they contain spaces, separate them with tabs or commas.",
        )


def align_labels(
    instance: Instance, ids: Sequence[str], clusters: Int64Array, make_error: ErrorFactory, *, is_truth: bool = False
) -> tuple[Int64Array, tuple[str, ...]]:
    """Return the labels in node order and the extra nodes, where `ids[i]` is in cluster `clusters[i]`.

    Each node must occur exactly once. A ground truth may also repeat a node in the same cluster, and hold ids that
    the instance lacks, whose labels follow those of the nodes. A negative cluster is a missing label.
    """
    indices = match_node_ids(pl.Series(ids, dtype=pl.String), instance.nodes)
    if not is_truth:
        require_known_ids(ids, indices, make_error)
    unknown = np.flatnonzero(indices < 0)
    unknown_ids = [ids[index] for index in unknown.tolist()]
    extra_nodes = tuple(dict.fromkeys(unknown_ids))
    indices[unknown] = instance.n + factorize_labels(unknown_ids)

    labels = np.full(instance.n + len(extra_nodes), -1)
    labels[indices[::-1]] = clusters[::-1]  # the first occurrence of a node is assigned last
    if len(indices) > np.count_nonzero(labels >= 0):
        duplicates = np.flatnonzero(labels[indices] != clusters) if is_truth else find_duplicates(indices)
        if len(duplicates):
            message = f"repeated {format_node_sample(ids, duplicates)}"
            raise make_error(int(duplicates[0]), message, "List each node once.")
    if len(missing := np.flatnonzero(labels < 0)):
        message = f"missing {format_node_sample([*instance.nodes, *extra_nodes], missing)}"
        if extra_nodes:
            message += f"; the instance does not have {format_sample(extra_nodes)}"
        raise make_error(None, message, "Give every node a cluster, under the id that the instance uses.")
    return canonicalize_labels(labels), extra_nodes


def check_label_count(instance: Instance, label_count: int, path: StrPath | None) -> None:
    """Raise an error unless there is one label per node."""
    if label_count == instance.n:
        return
    message = f"found {format_count(label_count, 'label')} for {format_count(instance.n, 'node')}"
    if label_count < instance.n:
        message += f", so none for {format_node_sample(instance.nodes, np.arange(label_count, instance.n))}"
    raise InputError(message, "Give one label per node, in the order of the instance's nodes.", path)
