"""Clusterings as tables with one row per node."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.labels.clustering import (
    ParsedClustering,
    align_labels,
    describe_suspicious_labels,
    factorize_strings,
)
from rbig_ilp.formats.labels.columns import CLUSTER_NAMES, ClusteringColumns, choose_clustering_columns, is_cluster_name
from rbig_ilp.formats.labels.node_ids import (
    NODE_NAMES,
    get_record_ids,
    match_node_ids,
    read_id_table,
    require_matched_ids,
)
from rbig_ilp.formats.messages import quote_value
from rbig_ilp.formats.tables.table import Table
from rbig_ilp.formats.tables.writer import write_table
from rbig_ilp.model.instance import Instance
from rbig_ilp.runtime.paths import StrPath


class _MembershipTable:
    """A table with the id and the cluster label of each row. No id is in two clusters."""

    def __init__(
        self, source: Any, instance: Instance | None, cluster_column: str | int | None, encoding: str | None
    ) -> None:
        table = read_id_table(source, ("node", "cluster"), (*NODE_NAMES, *CLUSTER_NAMES), encoding)
        self.columns = choose_clustering_columns(table, instance, cluster_column)
        self.table = table.with_header_as_row() if _is_header_a_row(table, self.columns, instance) else table
        self.ids = get_record_ids(self.table, self.columns.node, self.columns.source, instance)
        self.clusters = self.table.get_strings(self.columns.cluster)
        if self.ids.n_unique() < len(self.ids):
            self._check_duplicate_ids()

    def _check_duplicate_ids(self) -> None:
        rows = pl.DataFrame({"id": self.ids, "cluster": self.clusters})
        conflicts = rows.select(pl.col("cluster") != pl.col("cluster").first().over("id")).to_series().arg_true()
        if len(conflicts):
            message = f"the node {quote_value(self.ids[conflicts[0]])} is repeated in another cluster"
            raise self.make_error(conflicts[0], message, "Keep one of its rows.")

    def make_error(self, row: int | None, message: str, hint: str) -> InputError:
        if row is None:
            return InputError(message, hint, self.table.path)
        return self.table.make_row_error(row, message, hint)

    def parse(self, instance: Instance, is_truth: bool) -> ParsedClustering:
        if not is_truth:
            require_matched_ids(self.table, self.ids, match_node_ids(self.ids, instance.nodes), instance.nodes)
        labels, extra_nodes = align_labels(
            instance, self.ids.to_list(), factorize_strings(self.clusters), self.make_error, is_truth=is_truth
        )
        return self._create_result(labels, extra_nodes)

    def parse_partially(self, instance: Instance) -> ParsedClustering:
        indices = match_node_ids(self.ids, instance.nodes)
        labels = np.full(instance.n, -1, np.int64)
        labels[indices[indices >= 0]] = factorize_strings(self.clusters)[indices >= 0]
        return self._create_result(labels, ())

    def _create_result(self, labels: Int64Array, extra_nodes: tuple[str, ...]) -> ParsedClustering:
        notes = (*self.table.notes, *describe_suspicious_labels(self.clusters, self.table.path))
        return ParsedClustering(labels, "table", self.columns.get_names(self.table), notes, extra_nodes)


def _is_header_a_row(table: Table, columns: ClusteringColumns, instance: Instance | None) -> bool:
    """Return whether the first line has a new id, and either that id is a node or its cluster label occurs again."""
    node_cell = table.header[columns.node]
    cluster_cell = table.header[columns.cluster]
    if table.is_typed or not node_cell or table.find_column(*NODE_NAMES) is not None:
        return False
    ids = table.get_strings(columns.node)
    if node_cell in ids:
        return False
    if instance is not None and node_cell in instance.index and not is_cluster_name(cluster_cell):
        return True
    has_numbered_columns = node_cell == str(columns.node) and not ids.str.contains(r"^\d+$").all()  # as pandas writes
    return not has_numbered_columns and cluster_cell in table.get_strings(columns.cluster)


def parse_table(
    source: Any, instance: Instance, cluster_column: str | int | None, encoding: str | None, *, is_truth: bool
) -> ParsedClustering:
    """Read a clustering of `instance` from a table in a file or a data frame."""
    return _MembershipTable(source, instance, cluster_column, encoding).parse(instance, is_truth)


def read_clusters(path: Any, *, cluster_column: str | int | None = None, encoding: str | None = None) -> dict[str, str]:
    """Read a table of nodes and clusters, without reference to an instance.

    Parameters
    ----------
    path
        A path or a data frame.
    cluster_column
        The name or the position from 1 of the column of cluster labels, if several columns could hold them.
    encoding
        The text encoding; UTF-8 by default.

    Returns
    -------
    dict
        The cluster label of each id, both as text.
    """
    memberships = _MembershipTable(path, None, cluster_column, encoding)
    return dict(zip(memberships.ids.to_list(), memberships.clusters.to_list(), strict=True))


def read_partial_truth(
    source: Any, instance: Instance, *, cluster_column: str | int | None = None, encoding: str | None = None
) -> ParsedClustering:
    """Read a ground truth from a table that may lack some nodes of `instance`, and may hold other records.

    Parameters
    ----------
    source
        A path or a data frame.
    instance, cluster_column, encoding
        As in `read_clustering`.

    Returns
    -------
    ParsedClustering
        Its `labels` has one entry per node of `instance`, which is -1 if the table lacks the node.
    """
    return _MembershipTable(source, instance, cluster_column, encoding).parse_partially(instance)


def describe_truth_columns(truth: ParsedClustering) -> str:
    """Return a note that names the columns from which `truth` was read."""
    return f"Read the truth from the columns {', '.join(map(quote_value, truth.columns.values()))}."


def write_labels(path: StrPath, nodes: Sequence[str], labels: ArrayLike) -> None:
    """Write a table with the columns node and cluster, whose ids `read_clustering` reads back exactly."""
    write_table(path, {"node": pl.Series(nodes, dtype=pl.String), "cluster": np.asarray(labels)})
