"""Validating the output paths of a command before it does any work."""

import os
import sys
import tempfile
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from rbig_ilp.cli.output.parameter_names import find_flag
from rbig_ilp.errors import InputError, import_optional
from rbig_ilp.model.options import PATH_OPTION_NAMES, ProblemOptions
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.atomic_write import check_writable
from rbig_ilp.runtime.paths import STANDARD_INPUT, STANDARD_OUTPUT, is_path


@dataclass(frozen=True)
class _File:
    """A path, the parameter that named it, and its device and inode numbers if it exists."""

    parameter: str
    path: str
    identity: tuple[int, int] | None


def check_outputs(
    outputs: Mapping[str, Any],
    inputs: Mapping[str, Any],
    as_json: bool = False,
    may_replace: Mapping[str, Collection[str]] | None = None,
) -> None:
    """Raise `InputError` if an output is not writable, or is the same file as an input or another output.

    Parameters
    ----------
    outputs
        Per parameter name: a path, None, or a list of paths.
    inputs
        Per parameter name: a path, None, a list of paths, a `ReadOptions` or a `ProblemOptions`. The caller expands
        patterns and directories.
    as_json
        Whether the command prints JSON, so that standard output is not available for a table.
    may_replace
        Per output parameter, the input parameters whose files it may replace. The docs must state each exception.
    """
    output_paths = list(_iterate_paths(outputs))
    _check_standard_output([parameter for parameter, path in output_paths if path in STANDARD_OUTPUT], as_json)
    files = [_File(parameter, path, _get_identity(path)) for parameter, path in _iterate_paths(inputs)]
    for parameter, path in output_paths:
        if path in STANDARD_OUTPUT:
            continue
        check_writable(path)
        output = _File(parameter, path, _get_identity(path))
        if not Path(path).is_char_device():  # a device such as /dev/null holds no data
            replaceable = (may_replace or {}).get(parameter, ())
            for other in files:
                if other.parameter not in replaceable and _is_same_file(output, other):
                    raise _build_conflict_error(output, other)
        _check_file_type(parameter, path)
        files.append(output)


def _iterate_paths(values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for parameter, value in values.items():
        if isinstance(value, ReadOptions | ProblemOptions):
            names = [field.name for field in fields(value) if field.name in PATH_OPTION_NAMES]
            yield from _iterate_paths({name: getattr(value, name) for name in names})
        elif is_path(value):
            yield parameter, os.fspath(value)
        elif value is not None:
            yield from ((parameter, os.fspath(item)) for item in value if is_path(item))


def _check_standard_output(parameters: list[str], as_json: bool) -> None:
    binary = [parameter for parameter in parameters if parameter == "certificate" or parameter.startswith("plot")]
    if binary or len(parameters) + as_json > 1:
        flag = _describe_parameter((binary or parameters)[-1], "the output")
        raise InputError("standard output takes one table, or the JSON", f"Give {flag} a file name.")


def _check_file_type(parameter: str, path: str) -> None:
    if path.lower().endswith(".xlsx"):
        import_optional("xlsxwriter", "xlsx")
    if parameter.startswith("plot"):
        from rbig_ilp.plots import check_figure_path  # imports NumPy

        check_figure_path(path)


def _get_identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else Path(path).stat()
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None  # some network file systems report inode 0


def _is_same_file(output: _File, other: _File) -> bool:
    if output.identity or other.identity or other.path == STANDARD_INPUT:
        return output.identity == other.identity
    first, second = (Path(os.path.realpath(file.path)) for file in (output, other))
    if _normalize_name(first.name) != _normalize_name(second.name):
        return False
    if not second.parent.is_dir() or not first.parent.samefile(second.parent):
        return False
    return first.name == second.name or _are_equivalent_names(first.parent, first.name, second.name)


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def _are_equivalent_names(directory: Path, first_name: str, second_name: str) -> bool:
    """Test whether the file system ignores the difference of letter case or Unicode form between two names."""
    with tempfile.TemporaryDirectory(prefix=".rbig-ilp-", dir=directory) as probe_directory:
        Path(probe_directory, first_name).touch()
        return Path(probe_directory, second_name).exists()


def _describe_parameter(parameter: str, positional_description: str) -> str:
    flag = None if parameter == "file" else find_flag(parameter)
    return flag or positional_description


def _build_conflict_error(output: _File, other: _File) -> InputError:
    other_role = _describe_parameter(other.parameter, "the input")
    if other.path != output.path:
        other_role += f" ({'standard input' if other.path == STANDARD_INPUT else other.path})"
    output_role = _describe_parameter(output.parameter, "the output")
    return InputError(f"this file is both {other_role} and {output_role}", "Choose another name.", output.path)
