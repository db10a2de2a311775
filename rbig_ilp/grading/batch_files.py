"""The files of a batch: expanding directories and path templates, and keeping outputs from replacing inputs."""

import json
import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from rbig_ilp import formats
from rbig_ilp.errors import InputError
from rbig_ilp.grading.journal import is_journal
from rbig_ilp.grading.tasks import COLUMN_TYPES
from rbig_ilp.runtime.paths import STANDARD_INPUT, STANDARD_OUTPUT, StrPath, is_path

_NON_INSTANCE_PATTERNS = (".*", "*.truth.*", "README*", "*.md", "*.png", "*.svg", "*.pdf", "*.journal")
_LEADING_RESULT_COLUMNS = list(COLUMN_TYPES)[:3]


def list_instance_files(files: Iterable[StrPath], outputs: Collection[StrPath]) -> list[Path]:
    """Return the distinct `files`, with each directory replaced by the files in it that may be instances.

    A file in a directory is skipped as one of the `outputs` only if it holds what an earlier batch wrote.
    """
    paths: list[Path] = []
    for path in map(Path, files):
        if str(path) == STANDARD_INPUT:
            raise InputError("workers cannot read standard input", "Save it to a file.")
        if not path.is_dir():
            paths.append(path)
            continue
        for entry in sorted(path.iterdir()):
            if not entry.is_file() or any(map(entry.match, _NON_INSTANCE_PATTERNS)):
                continue
            if not (any(_is_same_file(entry, output) for output in outputs) and _is_batch_output(entry)):
                paths.append(entry)
    if not paths:
        raise InputError("there are no files to solve", "Name instance files, or a directory that holds some.")
    return list(dict.fromkeys(paths))


def check_template(template: StrPath) -> None:
    """Raise an error unless the path depends on the instance."""
    if "{stem}" not in str(template) and "{name}" not in str(template):
        raise InputError("this names one file for all instances", "Put {stem} or {name} into it.", template)


def expand_template(value: Any, instance_path: Path) -> Any:
    """Return a path with {stem} and {name} substituted and made absolute. Any other value is returned as it is."""
    if not is_path(value):
        return value
    return Path(str(value).replace("{stem}", instance_path.stem).replace("{name}", instance_path.name)).absolute()


def check_inputs_preserved(outputs: Iterable[StrPath], input_files: Collection[StrPath]) -> None:
    """Raise an error if one of the `outputs` is one of the `input_files`, under any name."""
    for output in outputs:
        if os.fspath(output) not in STANDARD_OUTPUT and any(_is_same_file(output, path) for path in input_files):
            raise InputError("the batch reads this file, and would overwrite it", "Name another output.", output)


def _is_same_file(first: StrPath, second: StrPath) -> bool:
    try:
        return Path(first).samefile(second) and not Path(first).is_char_device()
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


def _is_batch_output(path: Path) -> bool:
    """Return whether the file is empty, a journal, or a table of a batch's rows."""
    try:
        if not path.stat().st_size or is_journal(path):
            return True
        if path.suffix.lower() == ".json":
            header = list(json.loads(path.read_bytes())[0])
        else:
            header = formats.read_table(path).header
    except (OSError, ImportError, ValueError, LookupError, TypeError):
        return False
    return header[: len(_LEADING_RESULT_COLUMNS)] == _LEADING_RESULT_COLUMNS
