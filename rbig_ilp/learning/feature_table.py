"""Reading a table that has one row per pair: two ids, features, query outcomes and possibly a label."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.messages import quote_value
from rbig_ilp.formats.tables.columns import (
    KNOWN_NAMES,
    find_id_columns,
    find_source_columns,
    normalize_column_name,
    split_column_names,
)
from rbig_ilp.formats.tables.ids import qualify_ids
from rbig_ilp.formats.tables.reader import read_table
from rbig_ilp.formats.tables.table import Table
from rbig_ilp.learning.features import format_names

ColumnNames = str | Sequence[str]

# The normalised names of label columns, and whether their 1 means cut.
_LABEL_NAMES = {
    **dict.fromkeys(["same", "match", "ismatch", "together", "duplicate", "isduplicate"], False),
    "cut": True,
}
_BOOLEAN_CODES = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_LABEL_CODES = {**_BOOLEAN_CODES, "1": 1.0, "1.0": 1.0, "1,0": 1.0, "0": 0.0, "0.0": 0.0, "0,0": 0.0, "": math.nan}
_OUTCOME_CODES = {**_LABEL_CODES, "hit": 1.0, "miss": 0.0, "not asked": math.nan}
_FRACTIONAL_NUMBER = r"^\s*[-+]?\d*[.,]\d*[1-9]\d*([eE][-+]?\d+)?\s*$"


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """A table of pair features. Columns are addressed by index.

    Attributes
    ----------
    table
        The cells.
    id_columns
        The columns of the left and the right id.
    source_columns
        The columns of the left and the right source, or none.
    ignored_columns
        The columns that the user excluded.
    """

    table: Table
    id_columns: tuple[int, ...]
    source_columns: tuple[int, ...]
    ignored_columns: tuple[int, ...]

    @classmethod
    def read(
        cls,
        source: Any,
        *,
        ids: ColumnNames | None,
        ignore: ColumnNames,
        encoding: str | None,
        decimal: str | None,
        sheet: str | None,
        non_id_names: Collection[str] = (),
    ) -> Self:
        """Read a path or a data frame. If several column pairs could be the ids, `non_id_names` excludes some."""
        known_names = {*KNOWN_NAMES, *split_column_names(ids or ())}
        table = read_table(source, known=known_names, encoding=encoding, decimal=decimal, sheet=sheet)
        if duplicates := [name for name, count in Counter(table.header).items() if name and count > 1]:
            raise table.make_header_error(
                f"the header repeats {format_names(duplicates)}", "Give each column a unique name."
            )
        if not len(table):
            raise table.make_header_error("the table has no pairs", "Give one row per pair below the header.")
        ignored_columns = _resolve_columns(table, ignore)
        if ids:
            id_columns = _resolve_columns(table, ids)
            if len(id_columns) != 2 or id_columns[0] == id_columns[1]:
                raise InputError(
                    f"`ids` is {quote_value(ids)}", "Name two different columns as LEFT,RIGHT.", table.path
                )
        else:
            id_columns = _detect_id_columns(table, {*non_id_names, *(table.header[i] for i in ignored_columns)})
        source_columns = tuple(column for column in find_source_columns(table) or () if column not in id_columns)
        return cls(table, id_columns, source_columns, ignored_columns)

    def find_label_columns(self) -> dict[int, bool]:
        """Return every column with a standard name for labels, and whether its 1 means cut."""
        return {
            column: means_cut
            for label_name, means_cut in _LABEL_NAMES.items()
            for column, name in enumerate(self.table.header)
            if normalize_column_name(name) == label_name
        }

    def find_feature_columns(self, label_columns: Collection[int]) -> dict[str, int]:
        """Return the remaining columns by name. An unnamed first column is a data frame index, and is omitted."""
        excluded = {*self.id_columns, *self.source_columns, *self.ignored_columns, *label_columns}
        feature_columns = {}
        for column, name in enumerate(self.table.header):
            if column in excluded:
                continue
            if name:
                feature_columns[name] = column
            elif column > 0 and not self.table.is_column_empty(column):
                message = f"{self.table.describe_column(column)} has no name"
                raise self.table.make_header_error(message, "Name it in the header, or remove it.")
        return feature_columns

    def has_query_outcomes(self, column: int) -> bool:
        """Return whether any cell of the column is "hit" or "miss"."""
        if self.table.cells.to_series(column).dtype.is_numeric():
            return False
        return self.table.get_strings(column, optional=True).str.contains("(?i)^(hit|miss)$").any()

    def parse_labels(self, column: int) -> Float64Array:
        """Return a column as 1, 0 and NaN (unlabelled)."""
        return self._decode(column, _LABEL_CODES, "Write 1 or 0, or leave the cell empty if the label is unknown.")

    def parse_features(self, columns: dict[str, int], query_names: Collection[str]) -> dict[str, Float64Array]:
        """Return each of `columns` as finite numbers, or as query outcomes if its name is in `query_names`."""
        hint = "Write hit or miss, and leave the cell empty if the pair was not asked."
        return {
            name: self._decode(column, _OUTCOME_CODES, hint) if name in query_names else self._parse_numbers(column)
            for name, column in columns.items()
        }

    def get_node_ids(self) -> list[pl.Series]:
        """Return the left and the right node of each row, named as in an instance."""
        ids = [self.table.get_strings(column) for column in self.id_columns]
        if not self.source_columns:
            return ids
        sources = [self.table.get_strings(column) for column in self.source_columns]
        return [qualify_ids(side_sources, side_ids) for side_sources, side_ids in zip(sources, ids, strict=True)]

    def build_pair_frame(self, weights: Float64Array) -> pl.DataFrame:
        """Return a pair table with the ids, any sources, and `weights` as the column match_weight."""
        columns = zip(("left", "right", "source_l", "source_r"), (*self.id_columns, *self.source_columns), strict=False)
        return pl.DataFrame(
            {name: self.table.get_strings(column) for name, column in columns} | {"match_weight": weights}
        )

    def format_columns(self, columns: Collection[int]) -> str:
        """Quote and join the names of `columns` for a message."""
        return format_names([self.table.header[column] for column in columns])

    def _parse_numbers(self, column: int) -> Float64Array:
        try:
            return self.table.get_numbers(column)
        except InputError as error:
            if self._get_lowercase_cells(column).is_in(list(_BOOLEAN_CODES)).all():
                return self._decode(column, _BOOLEAN_CODES, "")
            hint = f"{error.hint} If the column is not a feature, name it in `ignore`."
            raise InputError(error.message, hint, error.path, error.line) from None

    def _decode(self, column: int, codes: dict[str, float], hint: str) -> Float64Array:
        cells = self._get_lowercase_cells(column)
        values = cells.replace_strict(codes, default=None, return_dtype=pl.Float64)
        if values.has_nulls():
            row = values.is_null().arg_true()[0]
            message = f"{self.table.describe_column(column)} holds {quote_value(cells[row])}"
            raise self.table.make_row_error(row, message, hint)
        return values.to_numpy()

    def _get_lowercase_cells(self, column: int) -> pl.Series:
        return self.table.get_strings(column, optional=True).str.strip_chars().str.to_lowercase()


def _resolve_columns(table: Table, names: ColumnNames) -> tuple[int, ...]:
    return tuple(table.resolve_column(name) for name in split_column_names(names))


def _detect_id_columns(table: Table, non_id_names: Collection[str]) -> tuple[int, int]:
    """Return the only plausible pair of id columns. Any other pair would silently become two features."""
    candidates = _find_id_candidates(table)
    if not candidates:
        raise table.make_header_error(
            f"cannot detect the two id columns: {table.describe_header()}",
            'Call them left and right, or name them with `ids="LEFT,RIGHT"`.',
        )
    if len(candidates) == 1:
        return candidates[0]

    def can_hold_ids(column: int) -> bool:
        has_fractions = table.get_strings(column, optional=True).str.contains(_FRACTIONAL_NUMBER).any()
        return table.header[column] not in non_id_names and not has_fractions

    plausible = [pair for pair in candidates if all(map(can_hold_ids, pair))]
    if len(plausible) != 1:
        pairs = [quote_value(f"{table.header[left]},{table.header[right]}") for left, right in plausible or candidates]
        raise table.make_header_error(
            f"the columns {' and '.join(pairs)} could each hold the ids", 'Choose with `ids="LEFT,RIGHT"`.'
        )
    return plausible[0]


def _find_id_candidates(table: Table) -> list[tuple[int, int]]:
    """Return every pair of columns with standard names for ids, by hiding one matched column at a time."""
    candidates: list[tuple[int, int]] = []
    pending_headers = [table.header]
    while pending_headers:
        header = pending_headers.pop()
        pair = find_id_columns(replace(table, header=header))
        if pair is not None and pair not in candidates:
            candidates.append(pair)
            pending_headers += [[*header[:column], "", *header[column + 1 :]] for column in pair]
    return candidates
