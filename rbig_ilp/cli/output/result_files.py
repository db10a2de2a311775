"""Writing the tables and plots of `rbig-ilp solve`. Outputs are keyed by the names of their options."""

import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rbig_ilp.cli.output.display import show_notes
from rbig_ilp.errors import InputError

if TYPE_CHECKING:
    from rbig_ilp.model.instance import Instance
    from rbig_ilp.model.result import Result

_TABLE_OUTPUTS = ("output", "pairs", "overruled")
# Suffixes that promise a format other than CSV, which is what a table with an unknown suffix is written as.
_UNSUPPORTED_TABLE_SUFFIXES = (".json", ".xls", ".npy", ".gz", ".bz2", ".xz", ".zip")
_MAX_SHEET_ROWS = 2**20  # including the header


def check_table_suffixes(outputs: Mapping[str, str]) -> None:
    for name, path in outputs.items():
        suffix = Path(path).suffix
        if name in _TABLE_OUTPUTS and suffix.lower() in _UNSUPPORTED_TABLE_SUFFIXES:
            hint = "End the name with .csv, .tsv, .parquet or .xlsx; --json prints JSON."
            raise InputError(f"tables are not written as {suffix}", hint, path)


def check_sheet_sizes(outputs: Mapping[str, str], instance: "Instance") -> None:
    for name, row_count in (("output", instance.n), ("pairs", len(instance.w))):
        path = outputs.get(name, "")
        if path.lower().endswith(".xlsx") and row_count >= _MAX_SHEET_ROWS:
            raise InputError(f"{row_count:,} rows do not fit into a sheet", "Write a .csv or .parquet file.", path)


def write_result_files(outputs: Mapping[str, str], result: "Result", search_result: "Result") -> list[Exception]:
    """Write every output that can be written, and return the errors, so that one failure does not lose a long solve.

    The progress plot shows `search_result`, which differs from `result` only with --refit.
    """
    errors: list[Exception] = []
    for name, path in outputs.items():
        try:
            _write_result_file(name, path, search_result if name == "plot_progress" else result)
        except (OSError, InputError) as error:
            errors.append(error)
            if name == "output" and not isinstance(error, BrokenPipeError):
                _write_fallback_output(path, result)
    return errors


def _write_result_file(name: str, path: str, result: "Result") -> None:
    from rbig_ilp import formats, plots

    if name == "output":
        formats.write_labels(path, result.nodes, result.cluster_ids)
    elif name in ("pairs", "overruled"):
        formats.write_spreadsheet(path, result.pairs_to_polars(overruled_only=name == "overruled"))
    elif name == "plot_matrix":
        plots.save_figure(plots.plot_matrix(result), path)
    else:
        plots.save_figure(plots.plot_progress(result), path)


def _write_fallback_output(failed_path: str, result: "Result") -> None:
    with suppress(OSError):
        fallback_path = Path(tempfile.mkdtemp(prefix="rbig-ilp-"), "clusters.csv")
        try:
            _write_result_file("output", str(fallback_path), result)
            show_notes([f"{failed_path} could not be written, so the clusters are in {fallback_path}."])
        except (OSError, InputError):
            fallback_path.parent.rmdir()
