"""Descriptions of the candidates to grade. The command line's help imports this module, so it loads no NumPy."""

import pkgutil
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rbig_ilp.errors import InputError
from rbig_ilp.grading.programs import Program
from rbig_ilp.model.read_options import check_choice
from rbig_ilp.runtime.paths import is_path

HEURISTIC_NAMES = ("threshold", "pivot", "greedy", "kernighan-lin", "region-growing", "stochastic")


@dataclass(frozen=True)
class Heuristic:
    """A built-in heuristic. Its repr is part of the journal's cache keys."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class FunctionReference:
    """A function named as module:name, whose module may be in `directory`. The process that runs it imports it."""

    name: str
    directory: Path

    def __post_init__(self) -> None:
        module, _, attribute = self.name.partition(":")
        if not all(part.isidentifier() for part in f"{module}.{attribute}".split(".")):
            raise InputError(f"{self.name!r} does not name a function", "For cluster() in mine.py, write mine:cluster.")

    def __str__(self) -> str:
        return self.name

    @property
    def source_path(self) -> Path:
        """The module's file, if it is in `directory`."""
        return self.directory.joinpath(*self.name.partition(":")[0].split(".")).with_suffix(".py")

    def import_function(self) -> Callable[..., Any]:
        if str(self.directory) not in sys.path:
            sys.path.append(str(self.directory))
        return pkgutil.resolve_name(self.name)


def is_executable(candidate: Any) -> bool:
    """Return whether `candidate` computes a clustering, as opposed to being one."""
    return callable(candidate) or isinstance(candidate, Program | Heuristic | FunctionReference)


def list_candidate_files(candidates: Iterable[Any]) -> list[Path]:
    """Return the files that grading these candidates reads: clusterings, executables, scripts and modules."""
    paths = []
    for candidate in candidates:
        if is_path(candidate):
            paths.append(Path(candidate))
        elif isinstance(candidate, Program):
            paths += candidate.list_files()
        elif isinstance(candidate, FunctionReference):
            paths.append(candidate.source_path)
    return paths


def name_candidates(
    clusterings: Sequence[Any], names: Sequence[str] | None, heuristics: Collection[str] | str
) -> dict[str, Any]:
    """Return the clusterings and then the built-in heuristics, each under a unique name."""
    if names is not None and len(names) != len(clusterings):
        raise InputError(f"there are {len(names)} names for {len(clusterings)} clusterings", "Give one name for each.")
    heuristic_names = [heuristics] if isinstance(heuristics, str) else heuristics
    for name in heuristic_names:
        check_choice("`heuristics`", name, [*HEURISTIC_NAMES, "all"])
    selected_names = HEURISTIC_NAMES if "all" in heuristic_names else dict.fromkeys(heuristic_names)
    candidates: dict[str, Any] = {}
    for index, candidate in enumerate([*clusterings, *map(Heuristic, selected_names)]):
        if names is not None and index < len(names):
            name = names[index]
        elif is_path(candidate) or isinstance(candidate, Program | Heuristic | FunctionReference):
            name = str(candidate)
        else:
            name = getattr(candidate, "__name__", f"clustering {index + 1}")
        candidates[f"{name} ({index + 1})" if name in candidates else name] = candidate
    return candidates
