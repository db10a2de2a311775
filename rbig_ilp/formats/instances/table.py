"""The formats "table" (one pair per row) and "matrix". polars is imported only when a table is read or written."""

from itertools import islice
from typing import Any

import numpy as np

from rbig_ilp.formats.ambiguity import choose_format
from rbig_ilp.formats.edge_list import RawEdgeList
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import InputText, count_numbers
from rbig_ilp.model import limits
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath

_SAMPLE_LINE_COUNT = 60


def detect_numeric_table(text: InputText) -> bool:
    """Return whether the first line, which other formats may take for counts, is as wide as the lines below it."""
    if len(text.header_counts) < 2 or not text.head[1]:
        return False
    return len(set(map(count_numbers, islice(text.iter_data_lines(), _SAMPLE_LINE_COUNT)))) == 1


def read_table_instance(source: Any, options: ReadOptions) -> RawEdgeList:
    """Read a text, a binary table or a data frame as pairs or as a matrix."""

    from rbig_ilp.formats.instances.matrix_table import detect_table_formats, read_matrix_table
    from rbig_ilp.formats.instances.pair_rows import load_table
    from rbig_ilp.formats.instances.pair_table import is_known_pair_format, read_pair_table

    table = load_table(source, options, options.comments)
    if options.format in ("table", "matrix"):
        formats = [options.format]
    elif options.columns is not None or options.header is not None or is_known_pair_format(source):
        formats = ["table"]
    else:
        formats = detect_table_formats(table)
    readers = {
        "matrix": lambda: read_matrix_table(table, options),
        "table": lambda: read_pair_table(source, table, options),
    }
    return choose_format({name: readers[name] for name in formats}, table.path)


def write_pair_table(instance: Instance, path: StrPath) -> None:
    import polars as pl

    from rbig_ilp.formats.tables.writer import write_table

    has_edge = np.zeros(instance.n, np.bool_)
    has_edge[instance.u] = has_edge[instance.v] = True
    isolated = np.flatnonzero(~has_edge)  # declared by self pairs
    nodes = pl.Series(instance.nodes, dtype=pl.String)
    left, right = (nodes.gather(np.concatenate([side, isolated])) for side in (instance.u, instance.v))
    write_table(path, {"left": left, "right": right, "weight": np.concatenate([instance.w, np.zeros(len(isolated))])})


def write_matrix_table(instance: Instance, path: StrPath) -> None:
    from rbig_ilp.formats.tables.writer import write_table

    limits.check_complete_graph(instance.n, "a matrix", None, hint="Choose a format that lists pairs.")
    matrix = np.zeros((instance.n, instance.n))
    matrix[instance.u, instance.v] = matrix[instance.v, instance.u] = instance.w
    corner = "node"
    while corner in instance.index:
        corner += "_"
    write_table(path, {corner: list(instance.nodes), **dict(zip(instance.nodes, matrix, strict=True))})


TABLE_FORMAT = FormatSpec(
    "table",
    detect_numeric_table,
    read_table_instance,
    write_pair_table,
    suffixes=(".csv", ".tsv", ".parquet", ".xlsx"),
    has_signature=False,
)
# The reader of "table" detects matrices, since that needs the parsed cells.
MATRIX_FORMAT = FormatSpec("matrix", lambda _: False, read_table_instance, write_matrix_table, has_signature=False)
