"""Fitting a model to tables of labelled pairs."""

from dataclasses import replace
from typing import Any

import numpy as np

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance
from rbig_ilp.formats.labels import describe_truth_columns, read_partial_truth
from rbig_ilp.formats.messages import format_count
from rbig_ilp.formats.tables.columns import split_column_names
from rbig_ilp.formats.tables.ids import find_node_indices
from rbig_ilp.formats.tables.reader import is_frame
from rbig_ilp.learning.feature_table import ColumnNames, FeatureTable
from rbig_ilp.learning.features import format_names
from rbig_ilp.learning.fitting import DEFAULT_SIGMA, fit
from rbig_ilp.learning.model import WeightModel
from rbig_ilp.runtime.paths import is_path


def learn(
    tables: Any,
    *,
    same: str | None = None,
    cut: str | None = None,
    truth: Any = None,
    cluster_column: str | int | None = None,
    ids: ColumnNames | None = None,
    ignore: ColumnNames = (),
    answers: ColumnNames = (),
    sigma: float = DEFAULT_SIGMA,
    intercept: bool = True,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> WeightModel:
    """Fit a model of edge weights to one or more tables of labelled pairs.

    Every column is a feature, except the ids, the labels and those in `ignore`. Rows without a label are excluded.

    Parameters
    ----------
    tables
        A path or a data frame with one row per pair, or a sequence of them with the same features.
    same, cut
        The label column: in `same`, 1 means one cluster; in `cut`, 1 means different clusters. By default it is the
        only column with a name such as same, match or cut.
    truth
        Instead of a label column, one table of nodes and clusters per table. It need not cover all nodes.
    cluster_column
        The column of cluster labels in `truth`, if several could hold them.
    ids
        The two id columns. By default they are detected by name.
    ignore
        Columns that are not features.
    answers
        Columns that hold query outcomes as 1 and 0. Columns of "hit" and "miss" are detected.
    sigma
        The standard deviation of the prior on each coefficient; `math.inf` for no prior.
    intercept
        Whether to add a constant feature.
    encoding, decimal, sheet
        As for `rbig_ilp.read`.

    Returns
    -------
    WeightModel
        The most probable model. Its `notes` name the columns used and count the rows excluded.
    """
    if sum(option is not None for option in (same, cut, truth)) > 1:
        raise InputError("the labels are given twice", "Give only one of `same`, `cut` and `truth`.")
    if cluster_column is not None and truth is None:
        raise InputError("`cluster_column` names a column of `truth`, which is not given", "Give both, or neither.")
    sources = _to_list(tables)
    truths = [None] * len(sources) if truth is None else _to_list(truth)
    if not sources or len(truths) != len(sources):
        raise InputError(f"there are {len(sources)} tables and {len(truths)} truths", "Give one truth for each table.")
    training_set = _TrainingSet()
    for source, table_truth in zip(sources, truths, strict=True):
        pairs = FeatureTable.read(source, ids=ids, ignore=ignore, encoding=encoding, decimal=decimal, sheet=sheet)
        if table_truth is None:
            label_column, means_cut = _choose_label_column(pairs, same, cut)
            labels = pairs.parse_labels(label_column)
            training_set.add_table(pairs, labels if means_cut else 1 - labels, label_column, answers)
        else:
            labels, truth_notes = _read_cut_labels(pairs, table_truth, cluster_column, encoding)
            training_set.add_table(pairs, labels, None, answers)
            training_set.add_notes(truth_notes)
        del pairs  # its cells are the largest allocation, so release them before the fit
    return training_set.fit(sigma, intercept)


class _TrainingSet:
    """The parsed features and labels of the tables read so far. A label is 1 (cut), 0 or NaN (unlabelled)."""

    def __init__(self) -> None:
        self._features_by_table: list[dict[str, Float64Array]] = []
        self._labels_by_table: list[Float64Array] = []
        self._query_names: set[str] = set()
        self._ignored_names: list[str] = []
        self._notes: list[str] = []

    def add_table(
        self, pairs: FeatureTable, cut_labels: Float64Array, label_column: int | None, answers: ColumnNames
    ) -> None:
        table = pairs.table
        label_columns = list(pairs.find_label_columns())
        self._notes += [*table.notes, _describe_columns(pairs, label_column, label_columns)]
        if label_column is not None:
            label_columns.append(label_column)
        self._ignored_names += [table.header[column] for column in (*pairs.ignored_columns, *label_columns)]
        columns = pairs.find_feature_columns(label_columns)
        self._query_names |= {table.header[table.resolve_column(name)] for name in split_column_names(answers)}
        self._query_names |= {name for name, column in columns.items() if pairs.has_query_outcomes(column)}
        if self._features_by_table:
            unshared_names = sorted((columns.keys() ^ self._features_by_table[0].keys()) - self._query_names)
            if unshared_names:
                raise table.make_header_error(
                    f"the features {format_names(unshared_names)} are in only one of this table and the first",
                    "Give all tables the same features.",
                )
        self._features_by_table.append(pairs.parse_features(columns, self._query_names))
        self._labels_by_table.append(cut_labels)

    def add_notes(self, notes: list[str]) -> None:
        self._notes += notes

    def fit(self, sigma: float, intercept: bool) -> WeightModel:
        """Fit the labelled rows. This consumes the per-table features, to limit peak memory."""
        cut_labels = np.concatenate(self._labels_by_table)
        is_labelled = ~np.isnan(cut_labels)
        features = {}
        for name in dict.fromkeys(name for table_features in self._features_by_table for name in table_features):
            # A table that lacks the column of a query did not ask it.
            arrays = [
                table_features.pop(name, np.full(len(labels), np.nan))
                for table_features, labels in zip(self._features_by_table, self._labels_by_table, strict=True)
            ]
            features[name] = np.concatenate(arrays)[is_labelled]
        model = fit(
            features, cut=cut_labels[is_labelled], answers=sorted(self._query_names), sigma=sigma, intercept=intercept
        )
        unlabelled_count = int((~is_labelled).sum())
        if unlabelled_count:
            self._notes.append(f"Excluded {format_count(unlabelled_count, 'row')} without a label.")
        return replace(
            model,
            ignored=tuple(dict.fromkeys(self._ignored_names)),
            training=model.training | {"unlabelled": unlabelled_count},
            notes=tuple(dict.fromkeys(self._notes)),
        )


def _to_list(sources: Any) -> list[Any]:
    return [sources] if is_path(sources) or is_frame(sources) else list(sources)


def _choose_label_column(pairs: FeatureTable, same: str | None, cut: str | None) -> tuple[int, bool]:
    """Return the label column, and whether its 1 means cut."""
    if same:
        return pairs.table.resolve_column(same), False
    if cut:
        return pairs.table.resolve_column(cut), True
    candidates = pairs.find_label_columns()
    if len(candidates) == 1:
        return candidates.popitem()
    if candidates:
        message = f"the columns {pairs.format_columns(candidates)} could each hold the labels"
    else:
        message = f"cannot detect the label column: {pairs.table.describe_header()}"
    hint = "Name it with `same` if 1 means together, or with `cut` if 1 means apart; or give `truth`."
    raise pairs.table.make_header_error(message, hint)


def _read_cut_labels(
    pairs: FeatureTable, truth: Any, cluster_column: str | int | None, encoding: str | None
) -> tuple[Float64Array, list[str]]:
    """Return, per row, whether `truth` separates its nodes (NaN if it lacks one of them), and the reader's notes."""
    instance = as_instance(pairs.build_pair_frame(np.zeros(len(pairs.table))))
    parsed = read_partial_truth(truth, instance, cluster_column=cluster_column, encoding=encoding)
    left_labels, right_labels = (
        parsed.labels[find_node_indices(ids, instance.nodes).to_numpy()] for ids in pairs.get_node_ids()
    )
    cut_labels = np.where((left_labels < 0) | (right_labels < 0), np.nan, left_labels != right_labels)
    return cut_labels, [*parsed.notes, describe_truth_columns(parsed)]


def _describe_columns(pairs: FeatureTable, label_column: int | None, label_candidates: list[int]) -> str:
    label_source = "the truth" if label_column is None else pairs.format_columns([label_column])
    note = f"Read the ids from {pairs.format_columns(pairs.id_columns)} and the labels from {label_source}."
    unused_columns = [column for column in label_candidates if column not in (label_column, *pairs.ignored_columns)]
    if unused_columns:
        note += f" Not used as features, because they are named like labels: {pairs.format_columns(unused_columns)}."
    return note
