"""The table of records whose fields are shown with each question."""

import numpy as np

from rbig_ilp.formats import read_table
from rbig_ilp.formats.labels.node_ids import NODE_NAMES, get_record_ids, index_node_rows
from rbig_ilp.formats.tables.columns import SOURCE_NAMES
from rbig_ilp.model.instance import Instance
from rbig_ilp.runtime.paths import StrPath


class RecordTable:
    """The fields of each node, from a table with an id column (`node`, `id`, ..., or else the first).

    Attributes
    ----------
    field_names
        The names of all other columns.
    missing_ids
        The nodes of the instance that have no row.
    extra_ids
        The ids of the table that are not nodes of the instance.
    """

    def __init__(self, path: StrPath, instance: Instance, encoding: str | None = None) -> None:
        table = read_table(path, known=NODE_NAMES, encoding=encoding)
        id_column, self._node_rows = index_node_rows(table, instance)
        self.missing_ids = [instance.nodes[node] for node in np.flatnonzero(self._node_rows < 0).tolist()]
        if len(self.missing_ids) == instance.n:
            hint = f"Name the column of ids 'node'; they look like {''.join(instance.nodes[:1])!r}."
            raise table.make_header_error(f"{table.describe_column(id_column)} holds no id of the instance", hint)
        ids = get_record_ids(table, id_column, table.find_column(*SOURCE_NAMES), instance)
        is_extra = ~np.isin(np.arange(len(table)), self._node_rows)
        self.extra_ids: list[str] = ids.filter(is_extra).unique(maintain_order=True).to_list()
        field_columns = [column for column in range(len(table.header)) if column != id_column]
        self.field_names = [table.header[column] or f"column {column + 1}" for column in field_columns]
        self._columns = [table.get_strings(column, optional=True) for column in field_columns]
        self._node_index = instance.index

    def get_fields(self, node: str) -> list[str]:
        """Return the values of `field_names` for a node of the instance; they are empty if it has no row."""
        row = int(self._node_rows[self._node_index[node]])
        return [column[row] if row >= 0 else "" for column in self._columns]
