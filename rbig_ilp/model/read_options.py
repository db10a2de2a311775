"""The options for reading an instance."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from typing import Any

from rbig_ilp.errors import InputError

# Name and description of each format. It is kept here so that `--help` imports no reader; `register_format` extends it.
FORMATS = {
    "table": "pair table",
    "matrix": "matrix",
    "pace": "PACE cluster editing",
    "cplib": "CP-Lib clique partitioning",
    "multicut": "MULTICUT edge list",
    "g": "signed graph (.g)",
    "dimacs": "DIMACS edge list",
    "metis": "METIS graph",
    "signed": "signed edge list",
    "transclust": "TransClust cost matrix",
    "mtx": "Matrix Market",
    "pajek": "Pajek network",
    "graphml": "GraphML",
    "gml": "GML",
    "gexf": "GEXF",
}
VALUE_KINDS = ("weight", "probability", "match-weight", "similarity", "distance")
REPEAT_RULES = ("sum", "mean", "min", "max")
DECIMAL_MARKS = ("point", "comma")
YES_NO = ("yes", "no")
LAYOUTS = {
    "table": "a node,cluster table",
    "labels": "one label per line",
    "clusters": "one cluster per line",
    "edits": "an edit list",
    "npy": "a NumPy array",
}


def check_choice(option: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{value!r} is not a choice for {option}", f"Choose from {', '.join(choices)}.")


@dataclass(frozen=True)
class ReadOptions:
    """How to read an instance. The fields are the keywords of `read` and the input flags of the command line.

    Parameters
    ----------
    format
        The name of the format. By default it is detected from the content.
    columns
        The left id, right id and value columns of a table, by name or by position from 1. For a graph, the edge
        attribute that holds the values.
    values
        What the values are: "weight", "probability", "match-weight", "similarity" or "distance".
    threshold
        The value that gets the weight 0.
    repeats
        How to merge the weights of a repeated pair: "sum", "mean", "min" or "max".
    absent
        The weight of unlisted pairs. The default is 0, or -1 in PACE files.
    nodes
        All nodes, including those in no pair: a path, a data frame, ids, or a count n for the ids 0 to n - 1.
    must_link, cannot_link
        Pairs that must, or must not, share a cluster: a path, a data frame or pairs of ids.
    source_columns
        The two columns that name the data set of each id.
    two_tables
        Left and right ids belong to different tables, so equal ids are different nodes.
    vertex_labels
        Use the node labels of a Pajek, GraphML or GEXF file as ids.
    decimal
        The decimal mark of a table: "point" or "comma".
    sheet
        The sheet of a workbook.
    encoding
        The text encoding. The default is UTF-8.
    header
        Whether the first row of a pair table is a header: "yes" or "no". By default it is detected.
    comments
        Whether table rows that start with # or % are comments: "yes" or "no". By default it is detected.
    signs
        A column or edge attribute whose sign multiplies each weight.
    one_table
        Left and right ids belong to the same table, even if the input suggests two.
    network
        The input is a network for modularity, where it matters whether opposite arcs count once or twice.
        `modularity=True` implies it.
    """

    format: str | None = None
    columns: str | Sequence[str | int] | None = None
    values: str | None = None
    threshold: float | None = None
    repeats: str | None = None
    absent: float | None = None
    nodes: Any = None
    must_link: Any = None
    cannot_link: Any = None
    source_columns: str | Sequence[str | int] | None = None
    two_tables: bool = False
    vertex_labels: bool = False
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    header: str | None = None
    comments: str | None = None
    signs: str | None = None
    one_table: bool = False
    network: bool = False

    def __post_init__(self) -> None:
        check_choice("`format`", self.format, FORMATS)
        check_choice("`values`", self.values, VALUE_KINDS)
        check_choice("`repeats`", self.repeats, REPEAT_RULES)
        check_choice("`decimal`", self.decimal, DECIMAL_MARKS)
        check_choice("`header`", self.header, YES_NO)
        check_choice("`comments`", self.comments, YES_NO)
        for name, number in (("threshold", self.threshold), ("absent", self.absent)):
            if number is not None and not math.isfinite(number):
                raise InputError(f"`{name}` is {number}", "Give a finite number.")
        if self.one_table and (self.two_tables or self.source_columns):
            raise InputError("`one_table` contradicts `two_tables` and `source_columns`", "Give only one of them.")

    @property
    def is_default(self) -> bool:
        """Whether every option has its default value."""
        return all(getattr(self, field.name) is field.default for field in fields(self))
