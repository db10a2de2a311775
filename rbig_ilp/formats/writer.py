"""Writing an instance in a registered format."""

import os
from pathlib import Path

from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import make_numbered_ids
from rbig_ilp.formats.registry import get_formats
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import check_choice
from rbig_ilp.runtime.paths import StrPath


def _index_formats_by_suffix() -> dict[str, str]:
    return {suffix: name for name, spec in get_formats().items() if spec.write for suffix in spec.suffixes}


# Of the built-in formats, which are those that the command line offers.
FORMAT_BY_SUFFIX = _index_formats_by_suffix()
FIRST_NODE_NUMBERS = {
    name: spec.first_node_number for name, spec in get_formats().items() if spec.first_node_number is not None
}


def choose_output_format(path: StrPath, format: str | None) -> str:
    """Return `format` if it is given, or else the format that the suffix of `path` implies."""
    check_choice("the output format", format, [name for name, spec in get_formats().items() if spec.write])
    format_by_suffix = _index_formats_by_suffix()
    if format := format or ("table" if os.fspath(path) == "-" else format_by_suffix.get(Path(path).suffix.lower())):
        return format
    hint = f"Use one of {', '.join(format_by_suffix)}, or specify the output format."
    raise InputError("the suffix names no format", hint, path)


def write_instance(instance: Instance, path: StrPath, format: str | None = None) -> list[str]:
    """Write the nodes and weights of an instance.

    Parameters
    ----------
    instance
        The instance. It must have no must-link or cannot-link pairs.
    path
        The file, or "-" for standard output.
    format
        The name of the format. By default the suffix of `path` selects it.

    Returns
    -------
    list of str
        Notes on what the format does not preserve.
    """
    spec = get_formats()[choose_output_format(path, format)]
    if len(instance.must_link) or len(instance.cannot_link):
        hint = "Omit them and give them when solving, or write an LP or MPS file."
        raise InputError(f"the format {spec.name} cannot store must-link and cannot-link pairs", hint, path)
    assert spec.write is not None
    spec.write(instance, path)

    first = spec.first_node_number
    if first is None or list(instance.nodes) == make_numbered_ids(instance.n, first):
        return []
    remark = "; the ids are the vertex labels" if spec.name == "pajek" and not instance.display_names else ""
    return [f"This format numbers its nodes from {first}, in the instance's order{remark}."]
