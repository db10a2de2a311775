"""The keys under which a journal of version 1 stores a task. Their construction is part of that format.

A key changes with the options, the release, and the size or modification time of any file that the task reads. An
option enters the key only if it is set, so a new option leaves the existing keys valid.
"""

import hashlib
import json
import pickle
import shutil
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rbig_ilp.grading.candidate_specs import FunctionReference, Heuristic
from rbig_ilp.grading.programs import DEFAULT_GRACE_PERIOD, Program
from rbig_ilp.grading.tasks import Task

_SOLVE_FIELDS = ("time_limit", "gap", "threads", "seed")
# In a key that the command line wrote, these are present even at their defaults.
_COMMAND_LINE_FIELDS = ("modularity", "resolution", "one_per_source", "previous", "keep_together", "drop_missing")


def compute_cache_keys(task: Task) -> tuple[str, str]:
    """Return the two keys that denote `task` in the format. New entries use the first."""
    options: dict[str, Any] = {}
    for option_object in (task.read_options, task.problem_options, task.clustering_options):
        values = {field: getattr(option_object, field.name) for field in fields(option_object)}
        options |= {field.name: value for field, value in values.items() if value is not field.default}
    options.pop("clusters_format", None)  # has its own position in the key
    command_line_options = options | {name: getattr(task.problem_options, name) for name in _COMMAND_LINE_FIELDS}
    return _hash_task(task, command_line_options), _hash_task(task, options)


def get_file_size(path: Path) -> int | None:
    """Return the size in bytes, or None if `path` is not a regular file."""
    try:
        return path.stat().st_size if path.is_file() else None
    except OSError:
        return None


def _hash_task(task: Task, options: dict[str, Any]) -> str:
    components = [
        version("rbig-ilp"),
        task.methods,
        task.clustering_options.clusters_format,
        {name: getattr(task.solve_options, name) for name in _SOLVE_FIELDS},
        {name: _compute_fingerprint(value) for name, value in options.items()},
        _compute_fingerprint(task.path),
        *map(_compute_fingerprint, task.candidates.values()),
    ]
    if task.truth is not None:
        components.append(_compute_fingerprint(task.truth))
    return hashlib.sha256(json.dumps(components, sort_keys=True).encode()).hexdigest()


def _compute_fingerprint(value: Any) -> Any:
    if isinstance(value, Program):
        executable, *arguments = value.arguments
        files = [_compute_fingerprint(Path(word)) for word in (shutil.which(executable) or executable, *arguments)]
        fingerprint: list[Any] = [value.arguments, value.time_limit, files]
        return fingerprint if value.grace_period == DEFAULT_GRACE_PERIOD else [*fingerprint, value.grace_period]
    if isinstance(value, Path):
        size = get_file_size(value)
        return None if size is None else [str(value), size, value.stat().st_mtime_ns]
    if isinstance(value, FunctionReference):
        return [value.name, _compute_fingerprint(value.source_path)]
    if value is None or isinstance(value, str | int | float | Heuristic) or callable(value):
        return getattr(value, "__qualname__", repr(value))
    return hashlib.sha256(pickle.dumps(value)).hexdigest()
