"""The registry of instance formats, and format detection."""

from functools import partial

from rbig_ilp.formats.ambiguity import choose_format
from rbig_ilp.formats.edge_list import RawEdgeList
from rbig_ilp.formats.instances import (
    cplib,
    dimacs,
    gexf,
    gml,
    graphml,
    matrix_market,
    metis,
    multicut,
    pace,
    pajek,
    signed,
    table,
    transclust,
)
from rbig_ilp.formats.instances.unsupported import reject_unsupported_text
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import InputText
from rbig_ilp.model.read_options import FORMATS, ReadOptions

# If a file is invalid in all of its plausible formats, the error of the earliest one here is reported.
_BUILT_IN_FORMATS = (
    matrix_market.FORMAT,
    multicut.FORMAT,
    pajek.FORMAT,
    gexf.FORMAT,
    graphml.FORMAT,
    gml.FORMAT,
    pace.FORMAT,
    signed.SIGNED_FORMAT,
    signed.G_FORMAT,
    transclust.FORMAT,
    dimacs.FORMAT,
    cplib.FORMAT,
    table.TABLE_FORMAT,
    table.MATRIX_FORMAT,
    metis.FORMAT,
)
_registry = {spec.name: spec for spec in _BUILT_IN_FORMATS}


def register_format(spec: FormatSpec) -> None:
    """Make a format available to detection, to `format=` and to `write_instance`.

    Parameters
    ----------
    spec
        The format. Its name must not be in use.
    """
    if spec.name in _registry:
        raise ValueError(f"the format {spec.name!r} is already registered")
    _registry[spec.name] = spec
    FORMATS[spec.name] = spec.description or spec.name


def get_formats() -> dict[str, FormatSpec]:
    """Return the registered formats by name."""
    return dict(_registry)


def detect_formats(text: InputText) -> list[FormatSpec]:
    """Return the plausible formats of a text. A text that matches none is a table."""
    matches = [spec for spec in _registry.values() if spec.has_signature and spec.detect(text)]
    if not matches:
        reject_unsupported_text(text)
        matches = [spec for spec in _registry.values() if not spec.has_signature and spec.detect(text)]
    return [spec for spec in matches if text.suffix in spec.suffixes] or matches or [table.TABLE_FORMAT]


def read_text(text: InputText, options: ReadOptions) -> RawEdgeList:
    """Read a text in the format that `options` names, or else in its only valid format."""
    specs = [_registry[options.format]] if options.format else detect_formats(text)
    return choose_format({spec.name: partial(spec.read, text, options) for spec in specs}, text.path)
