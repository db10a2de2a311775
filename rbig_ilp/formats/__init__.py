"""Reading and writing instances, clusterings and tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rbig_ilp.formats.edge_list import RawEdgeList as RawEdgeList
    from rbig_ilp.formats.labels import read_clusters as read_clusters
    from rbig_ilp.formats.labels import write_labels as write_labels
    from rbig_ilp.formats.reader import as_instance as as_instance
    from rbig_ilp.formats.reader import read as read
    from rbig_ilp.formats.registry import register_format as register_format
    from rbig_ilp.formats.spec import FormatSpec as FormatSpec
    from rbig_ilp.formats.tables.reader import read_table as read_table
    from rbig_ilp.formats.tables.writer import write_spreadsheet as write_spreadsheet
    from rbig_ilp.formats.tables.writer import write_table as write_table
    from rbig_ilp.formats.writer import write_instance as write_instance

# Names load on first use: `--help` needs the options alone, and only tables need polars.
_EXPORT_MODULES = {
    "FormatSpec": "spec",
    "RawEdgeList": "edge_list",
    "as_instance": "reader",
    "read": "reader",
    "read_clusters": "labels",
    "read_table": "tables.reader",
    "register_format": "registry",
    "write_instance": "writer",
    "write_labels": "labels",
    "write_spreadsheet": "tables.writer",
    "write_table": "tables.writer",
}
__all__ = list(_EXPORT_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _EXPORT_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORT_MODULES[name]}"), name)
