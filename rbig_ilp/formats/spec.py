"""The interface that an instance format implements."""

from collections.abc import Callable
from dataclasses import dataclass

from rbig_ilp.formats.edge_list import RawEdgeList
from rbig_ilp.formats.text import InputText
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath


@dataclass(frozen=True)
class FormatSpec:
    """A text format for instances. Pass it to `register_format`.

    Parameters
    ----------
    name
        The value of `format` that selects it.
    detect
        Returns whether a text is plausibly in this format. It should look at as little of the text as it can.
    read
        Parses a text, or raises `InputError`. Each decision that could change the result goes into the `notes`.
    write
        Writes an instance to a path. None for a format that is only read.
    description
        The name shown in summaries. The default is `name`.
    suffixes
        File suffixes in lower case. They select the output format, and decide among plausible input formats.
    first_node_number
        The number of the first node, if the format numbers its nodes instead of storing ids.
    has_signature
        Whether `detect` looks for a keyword. Formats that are detected by the shape of their numbers are
        considered only if no signature matches.
    """

    name: str
    detect: Callable[[InputText], bool]
    read: Callable[[InputText, ReadOptions], RawEdgeList]
    write: Callable[[Instance, StrPath], None] | None = None
    description: str = ""
    suffixes: tuple[str, ...] = ()
    first_node_number: int | None = None
    has_signature: bool = True
