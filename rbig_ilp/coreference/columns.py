"""Finding the columns of the citation and document tables by their names."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rbig_ilp.formats.messages import quote_value
from rbig_ilp.formats.tables.columns import normalize_column_name
from rbig_ilp.formats.tables.reader import read_table
from rbig_ilp.formats.tables.table import Table


class ResolvedTable(NamedTuple):
    """A table, the column index of each role that it has, and the notes on how it was read."""

    table: Table
    columns: dict[str, int]
    notes: tuple[str, ...]


def read_table_with_roles(source: Any, aliases: Mapping[str, Sequence[str]], encoding: str | None) -> ResolvedTable:
    """Read a path or a data frame, and assign at most one column to each role, in the order of `aliases`.

    A column named after the role takes precedence over its aliases. Any other tie is an error.
    """
    known_names = [name for role, names in aliases.items() for name in (role, *names)]
    table = read_table(source, known=known_names, encoding=encoding)
    columns: dict[str, int] = {}
    unused_roles: dict[int, str] = {}
    for role, names in aliases.items():
        alias_columns = [column for column in _find_columns(table, names) if column not in columns.values()]
        candidates = _find_columns(table, [role]) or alias_columns
        if len(candidates) > 1:
            candidate_names = " and ".join(quote_value(table.header[column]) for column in candidates)
            raise table.make_header_error(
                f"the columns {candidate_names} could each hold the {role}",
                f"Give the name {role!r} to the one to use, and to no other.",
            )
        if candidates:
            columns[role] = candidates[0]
            unused_roles |= dict.fromkeys(alias_columns, role)
    notes = list(table.notes)
    for column, role in unused_roles.items():
        if column not in columns.values():
            used_column = table.describe_column(columns[role])
            notes.append(f"Read the {role} from {used_column}, not from {table.describe_column(column)}.")
    prefix = f"{table.path}: " if table.path else ""
    return ResolvedTable(table, columns, tuple(prefix + note for note in notes))


def get_unique_ids(table: Table, column: int) -> list[str]:
    """Return a column of ids, none of which may be empty or repeated."""
    ids = table.get_strings(column)
    duplicate_rows = (~ids.is_first_distinct()).arg_true()
    if len(duplicate_rows):
        row = duplicate_rows[0]
        raise table.make_row_error(row, f"the id {quote_value(ids[row])} is repeated", "Give each row a unique id.")
    return ids.to_list()


def _find_columns(table: Table, names: Sequence[str]) -> list[int]:
    normalized_names = set(map(normalize_column_name, names))
    return [column for column, name in enumerate(table.header) if normalize_column_name(name) in normalized_names]
