"""The checkpoint of a batch: a header line, then one JSON line with the cache key and rows of each finished task."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from rbig_ilp.errors import InputError
from rbig_ilp.runtime.atomic_write import atomic_write
from rbig_ilp.runtime.paths import StrPath

Row = dict[str, Any]
_HEADER_LINE = json.dumps({"format": "rbig-ilp bench journal", "version": 1})


def is_journal(path: Path) -> bool:
    """Return whether the file starts with the header of a journal."""
    with path.open("rb") as stream:
        return stream.readline(len(_HEADER_LINE) + 2).rstrip() == _HEADER_LINE.encode()


def _format_entry(key: str, rows: list[Row]) -> str:
    return json.dumps({"key": key, "rows": rows}) + "\n"


class Journal:
    """`rows` maps the cache key of each finished task to its rows. Without a path, nothing is persisted."""

    def __init__(self, path: StrPath | None) -> None:
        self.path = None if path is None else Path(path)
        self.rows: dict[str, list[Row]] = {}
        if self.path is not None and self.path.is_file() and self.path.stat().st_size:
            if not is_journal(self.path):
                raise InputError("this is not a journal that this release can resume", "Name another `journal`.", path)
            for line in self.path.read_bytes().splitlines()[1:]:
                with suppress(ValueError, KeyError, TypeError):  # a line truncated by a crash loses only its task
                    entry = json.loads(line)
                    self.rows[entry["key"]] = entry["rows"]
        self._rewrite_file()

    def add_task(self, key: str, rows: list[Row]) -> None:
        self.rows[key] = rows
        if self.path is None:
            return
        try:
            with self.path.open("a", encoding="utf-8") as stream:
                stream.write(_format_entry(key, rows))
        except OSError as error:
            hint = "Free some disk space; the same command then resumes."
            raise InputError(str(error.strerror), hint, self.path) from error

    def remove_tasks(self, keys: Collection[str]) -> None:
        self.rows = {key: rows for key, rows in self.rows.items() if key not in keys}
        self._rewrite_file()

    def _rewrite_file(self) -> None:
        if self.path is not None:
            entries = "".join(_format_entry(key, rows) for key, rows in self.rows.items())
            with atomic_write(self.path) as temporary_path:
                temporary_path.write_text(f"{_HEADER_LINE}\n{entries}", encoding="utf-8")
