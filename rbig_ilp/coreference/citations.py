"""A table of citations, blocked by the ambiguous author name of each."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array, Int64Array
from rbig_ilp.coreference.columns import get_unique_ids, read_table_with_roles
from rbig_ilp.coreference.names import Name, parse_name, parse_names, tokenize
from rbig_ilp.errors import InputError
from rbig_ilp.formats.messages import quote_value
from rbig_ilp.formats.tables.table import Table
from rbig_ilp.model.partition import canonicalize_labels

MAX_CANDIDATE_PAIRS = 20_000_000
_COLUMN_ALIASES = {
    "id": ("node", "citation", "citation_id", "key"),
    "name": ("author_name", "author"),
    "coauthors": ("authors", "author"),
    "title": (),
    "venue": ("journal", "booktitle", "conference", "source_title"),
    "year": (),
    "person": ("person_id", "author_id", "cluster"),
}
_REQUIRED_COLUMNS = ("id", "name", "title")
_MISSING_VALUES = {"", "na", "n/a", "nan", "null", "none", "?", "-", "unknown"}
_NAME_SEPARATOR = re.compile(r";|\||\s(and|&)\s")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")


@dataclass(frozen=True, eq=False)
class Citations:
    """Citations sorted by block and id. A block holds the citations with one family name and first initial.

    Attributes
    ----------
    path
        The file, or None for a data frame.
    ids
        The id of each citation.
    raw_names, names
        The ambiguous author name, as written and as parsed.
    coauthors
        The blocking keys of the other authors.
    titles, venues
        Their tokens.
    years
        NaN if unknown.
    known_people
        A label for the given person, distinct between blocks; -1 if unknown.
    row_indices
        The row of each citation in the table.
    notes
        Remarks on how the table was read.
    """

    path: str | None
    ids: Sequence[str]
    raw_names: Sequence[str]
    names: Sequence[Name]
    coauthors: Sequence[Sequence[str]]
    titles: Sequence[Sequence[str]]
    venues: Sequence[Sequence[str]]
    years: Float64Array
    known_people: Int64Array
    row_indices: Int64Array
    notes: tuple[str, ...] = ()

    @classmethod
    def read(cls, source: Any, *, encoding: str | None = None) -> Self:
        """Read a table of citations.

        Parameters
        ----------
        source
            A path or a data frame with the columns id, name and title; optionally coauthors, venue, year and person.
        encoding
            The text encoding; UTF-8 by default.

        Returns
        -------
        Citations
            The parsed citations.
        """
        table, columns, notes = read_table_with_roles(source, _COLUMN_ALIASES, encoding)
        if missing := [role for role in _REQUIRED_COLUMNS if role not in columns]:
            raise table.make_header_error(
                f"there is no column {' or '.join(missing)}: {table.describe_header()}",
                "Give each citation an id, the name of the author to identify, and a title.",
            )
        if not len(table):
            raise table.make_header_error("there are no citations", "Give one row per citation.")
        ids = get_unique_ids(table, columns["id"])
        raw_names = _get_single_names(table, columns["name"])
        rows = sorted(range(len(ids)), key=lambda row: (parse_name(raw_names[row]).key, ids[row]))
        names = [parse_name(raw_names[row]) for row in rows]
        cells = {
            role: _get_optional_cells(table, columns.get(role), rows)
            for role in ("coauthors", "title", "venue", "year", "person")
        }
        people = canonicalize_labels(
            [f"{name.key}|{person}" for name, person in zip(names, cells["person"], strict=True)]
        )
        return cls(
            path=table.path,
            ids=[ids[row] for row in rows],
            raw_names=[raw_names[row] for row in rows],
            names=names,
            coauthors=[
                sorted({coauthor.key for coauthor in parse_names(cell)} - {name.key})
                for name, cell in zip(names, cells["coauthors"], strict=True)
            ],
            titles=list(map(tokenize, cells["title"])),
            venues=list(map(tokenize, cells["venue"])),
            years=np.array(list(map(_parse_year, cells["year"]))),
            known_people=np.where([person != "" for person in cells["person"]], people, -1),
            row_indices=np.array(rows),
            notes=notes,
        )

    @property
    def missing_columns(self) -> list[str]:
        """The optional feature columns that are absent or empty."""
        has_values = {
            "coauthors": any(self.coauthors),
            "venue": any(self.venues),
            "year": np.isfinite(self.years).any(),
        }
        return [column for column, is_present in has_values.items() if not is_present]

    @cached_property
    def blocks(self) -> Int64Array:
        """The block of each citation, in ascending order."""
        return canonicalize_labels([name.key for name in self.names])

    @cached_property
    def block_members(self) -> list[Int64Array]:
        """The indices of the citations in each block."""
        return np.split(np.arange(len(self.ids)), np.bincount(self.blocks).cumsum()[:-1])

    def clear_columns(self, columns: Collection[str]) -> Self:
        """Empty optional columns, so that a model cannot come to depend on them.

        Parameters
        ----------
        columns
            Any of "coauthors", "venue" and "year".

        Returns
        -------
        Citations
            A modified copy.
        """
        empty_cells = [()] * len(self.ids)
        return replace(
            self,
            coauthors=empty_cells if "coauthors" in columns else self.coauthors,
            venues=empty_cells if "venue" in columns else self.venues,
            years=np.full(len(self.ids), np.nan) if "year" in columns else self.years,
        )

    def enumerate_pairs(self, *, labelled_only: bool = False) -> tuple[Int32Array, Int32Array]:
        """List all pairs within blocks.

        Parameters
        ----------
        labelled_only
            Whether both citations must have a known person.

        Returns
        -------
        u, v : ndarray
            The citation indices of the pairs, in lexicographic order.
        """
        blocks = self.block_members
        if labelled_only:
            blocks = [members[self.known_people[members] >= 0] for members in blocks]
        pair_count = sum(math.comb(len(members), 2) for members in blocks)
        if pair_count > MAX_CANDIDATE_PAIRS:
            largest = max(blocks, key=len)
            raise InputError(
                f"similar names form {pair_count:,} pairs, and the limit is {MAX_CANDIDATE_PAIRS:,}",
                f"Split the table by name; {self.raw_names[largest[0]]!r} alone has {len(largest):,} citations.",
                self.path,
            )
        pairs = [members[np.array(np.triu_indices(len(members), 1))] for members in blocks if len(members) > 1]
        u, v = np.concatenate([np.empty((2, 0), np.int64), *pairs], axis=1).astype(np.int32)
        return u, v

    def build_constraints(self) -> tuple[Int32Array, Int32Array]:
        """Return the must-links and the cannot-links that preserve the known people.

        Each citation is linked to its person's representative, and the representatives of a block are kept apart.

        Returns
        -------
        must_links, cannot_links : ndarray
            One pair of citation indices per row.
        """
        representatives: dict[int, int] = {}
        must_links = []
        for citation, person in enumerate(self.known_people.tolist()):
            if person in representatives:
                must_links.append((representatives[person], citation))
            elif person >= 0:
                representatives[person] = citation
        is_representative = np.isin(np.arange(len(self.ids)), list(representatives.values()))
        u, v = self.enumerate_pairs(labelled_only=True)
        cannot_links = np.column_stack([u, v])[is_representative[u] & is_representative[v]]
        return np.array(must_links, np.int32).reshape(-1, 2), cannot_links


def _get_single_names(table: Table, column: int) -> list[str]:
    names = table.get_strings(column).to_list()
    for row, name in enumerate(names):
        # "Family Name, Given Names" is one name, but it parses as a list of two.
        if not parse_name(name).family or _NAME_SEPARATOR.search(name) or len(parse_names(name)) > 2:
            hint = "Give only the author to identify, and put the others into the column coauthors."
            raise table.make_row_error(row, f"{quote_value(name)} is not one name", hint)
    return names


def _get_optional_cells(table: Table, column: int | None, rows: list[int]) -> list[str]:
    """Return the stripped cells of `rows`, with "" for a missing value or column."""
    if column is None:
        return [""] * len(rows)
    cells = map(str.strip, table.get_strings(column, optional=True).gather(rows).to_list())
    return ["" if cell.casefold() in _MISSING_VALUES else cell for cell in cells]


def _parse_year(text: str) -> float:
    match = _YEAR.search(text)
    return float(match[0]) if match else math.nan
