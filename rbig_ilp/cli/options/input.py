"""The options that say how to read an instance, shared by every command that takes one."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from rbig_ilp.cli.options.groups import add_dataclass_options
from rbig_ilp.model.read_options import DECIMAL_MARKS, FORMATS, REPEAT_RULES, VALUE_KINDS, YES_NO, ReadOptions


def _make_choice(choices: Iterable[str]) -> click.Choice[str]:
    return click.Choice(list(choices), case_sensitive=False)


_OPTIONS: dict[str, dict[str, Any]] = {
    "format": {"type": _make_choice(FORMATS), "metavar": "NAME", "help": f"Override detection: {', '.join(FORMATS)}."},
    "columns": {"metavar": "L,R,VALUE", "help": "The columns of a pair table, by name or position from 1."},
    "values": {
        "type": _make_choice(VALUE_KINDS),
        "metavar": "KIND",
        "help": f"What values are: {', '.join(VALUE_KINDS)}.",
    },
    "threshold": {"type": float, "metavar": "T", "help": "The value that gets the weight 0."},
    "repeats": {"type": _make_choice(REPEAT_RULES), "help": "How to merge the weights of a repeated pair."},
    "absent": {"type": float, "metavar": "W", "help": "The weight of unlisted pairs.  [default: 0; PACE: -1]"},
    "nodes": {"metavar": "FILE", "help": "A table of all nodes, so that those without a pair get a cluster too."},
    "must_link": {"metavar": "FILE", "help": "A table of pairs that must share a cluster."},
    "cannot_link": {"metavar": "FILE", "help": "A table of pairs that must not share a cluster."},
    "source_columns": {"metavar": "L,R", "help": "The columns that name the data set of each id."},
    "two_tables": {"is_flag": True, "help": "Left and right ids belong to two different data sets."},
    "one_table": {"is_flag": True, "help": "Left and right ids belong to one data set."},
    "vertex_labels": {"is_flag": True, "help": "Use the node labels of a graph file as ids."},
    "signs": {"metavar": "NAME", "help": "A column or edge attribute whose sign multiplies each weight."},
    "header": {"type": _make_choice(YES_NO), "help": "Whether the first row of a pair table is a header."},
    "comments": {"type": _make_choice(YES_NO), "help": "Whether rows that start with # or % are comments."},
    "decimal": {"type": _make_choice(DECIMAL_MARKS), "help": "A table's decimal mark, where that is ambiguous."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook."},
    "encoding": {"metavar": "NAME", "help": "The text encoding, such as cp1252 or utf-16.  [default: utf-8]"},
}


def add_input_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags of `ReadOptions`; the command receives the parameter `read_options`."""
    return add_dataclass_options(command, "read_options", ReadOptions, _OPTIONS)
