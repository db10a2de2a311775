"""Choosing the id column and the cluster column of a clustering table.

Each role has a list of candidate columns. Candidates with the same content are one reading; several different
readings are an error.
"""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from rbig_ilp.formats.labels.clustering import factorize_strings
from rbig_ilp.formats.labels.node_ids import NODE_NAMES, get_record_ids, match_node_ids
from rbig_ilp.formats.tables.columns import SOURCE_NAMES, normalize_column_name
from rbig_ilp.formats.tables.table import Table
from rbig_ilp.model.instance import Instance

_CLUSTER_STEMS = ("cluster", "entity", "community", "truth", "group", "class", "module", "membership", "partition")
# A column "label" holds the cluster in some programs, and the display name in others such as Gephi.
CLUSTER_NAMES = (*_CLUSTER_STEMS, "cluster_id", "entity_id", "modularity_class", "label")
# In names such as cluster_size, the last word says that the column describes the cluster.
_STATISTIC_WORDS = ("size", "count", "score", "probability", "confidence")
_WORD_PATTERN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@dataclass(frozen=True)
class ClusteringColumns:
    """The column index of each role."""

    node: int
    cluster: int
    source: int | None

    def get_names(self, table: Table) -> dict[str, str]:
        """Return the header of each column, or its position from 1 if it has none."""
        columns = {role: column for role, column in vars(self).items() if column is not None}
        return {role: table.header[column] or str(column + 1) for role, column in columns.items()}


def is_cluster_name(name: str) -> bool:
    """Return whether a column name such as true_cluster or ClusterID denotes clusters."""
    words = [word.lower().removesuffix("s") for word in _WORD_PATTERN.findall(name)]
    has_stem = any(stem.removesuffix("s") in words for stem in _CLUSTER_STEMS)
    return (has_stem and words[-1] not in _STATISTIC_WORDS) or normalize_column_name(name) in ("clusterid", "entityid")


def is_label_name(name: str) -> bool:
    return normalize_column_name(name) in ("label", "labels")


def choose_clustering_columns(
    table: Table, instance: Instance | None, cluster_column: str | int | None
) -> ClusteringColumns:
    """Return the columns of `table`, or raise an error if they are ambiguous.

    A table of two columns leaves no choice, so it need not have `cluster_column`.
    """
    has_two_columns = len(table.header) == 2
    cluster = None
    if cluster_column is not None:
        name = str(cluster_column)
        if not has_two_columns or name in ("1", "2") or table.find_column(name) is not None:
            cluster = table.resolve_column(name)
    source = None if has_two_columns else table.find_column(*SOURCE_NAMES)
    if source == cluster:
        source = None
    columns = [column for column in range(len(table.header)) if column not in (cluster, source)]
    node = _choose_node_column(table, columns, source, instance)
    if cluster is None:
        cluster = _choose_cluster_column(table, [column for column in columns if column != node])
    return ClusteringColumns(node, cluster, source)


def _choose_node_column(table: Table, columns: list[int], source: int | None, instance: Instance | None) -> int:
    named = [column for name in NODE_NAMES if (column := table.find_column(name)) in columns and column is not None]
    if named and (instance is None or named[0] == table.find_column("node")):
        return named[0]
    others = [column for column in columns if not is_cluster_name(table.header[column])] or columns
    if len(others) > 2 or len(others) < len(columns):  # an unnamed column is then a data frame's row index
        others = [column for column in others if table.header[column]] or others
    if instance is None:
        return next((column for column in others if not is_label_name(table.header[column])), others[0])
    for candidates in (named, others, columns[:1]):
        readings = {
            column: match_node_ids(get_record_ids(table, column, source, instance), instance.nodes)
            for column in candidates
            if _is_complete(table, column)
        }
        match_counts = {column: len(np.unique(indices[indices >= 0])) for column, indices in readings.items()}
        if not any(match_counts.values()):
            continue
        best, *tied = [column for column, count in match_counts.items() if count == max(match_counts.values())]
        if len(columns) > 2 and any(not np.array_equal(readings[best], readings[column]) for column in tied):
            message = f"the node ids could be in {_list_columns(table, [best, *tied])}"
            raise table.make_header_error(message, "Rename the column of ids to 'node'.")
        return best
    return (named or others)[0]


def _choose_cluster_column(table: Table, columns: list[int]) -> int:
    if len(columns) == 1:
        return columns[0]
    candidates = [column for column in columns if is_cluster_name(table.header[column])]
    if candidates:
        # Beside a cluster column, a column "label" without a repeated value holds display names.
        labelled = [column for column in columns if is_label_name(table.header[column]) and _is_complete(table, column)]
        candidates += [column for column in labelled if table.get_strings(column).is_duplicated().any()]
        candidates = [column for column in candidates if not table.is_column_empty(column)] or candidates
    else:
        candidates = [column for column in columns if _can_hold_labels(table, column)]
    readings = {factorize_strings(table.get_strings(column, optional=True)).tobytes() for column in candidates}
    if len(readings) != 1:
        message = f"the clusters could be in {_list_columns(table, candidates or columns)}"
        raise table.make_header_error(message, "Name their column with `cluster_column`, or remove the others.")
    return candidates[0]


def _is_complete(table: Table, column: int) -> bool:
    """Return whether every cell of the column has a scalar value."""
    return not table.cells.dtypes[column].is_nested() and not table.get_strings(column, optional=True).eq("").any()


def _can_hold_labels(table: Table, column: int) -> bool:
    """Exclude columns that are empty, nested, a row index, or fractional numbers such as scores."""
    if table.cells.dtypes[column].is_nested() or table.is_column_empty(column):
        return False
    if column == 0 and not table.header[0] and any(table.header):
        return False
    numbers = table.get_strings(column, optional=True).cast(pl.Float64, strict=False)
    return numbers.has_nulls() or bool((numbers == numbers.round()).all())


def _list_columns(table: Table, columns: list[int]) -> str:
    return " or ".join(table.describe_column(column) for column in columns)
