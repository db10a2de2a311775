"""The options that define a problem and that control a solve. Keywords and command-line flags derive from them."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from rbig_ilp.errors import InputError

ENGINE_NAMES = ("auto", "ascent", "highs", "columns", "reference")
# The fields of `ReadOptions` and `ProblemOptions` whose values may be paths.
PATH_OPTION_NAMES = ("nodes", "must_link", "cannot_link", "previous")


@dataclass(frozen=True)
class ProblemOptions:
    """The objective and the constraints that apply to an instance.

    Parameters
    ----------
    modularity
        Treat the input as a network and maximise its modularity.
    resolution
        The resolution of modularity; None means 1. Larger values favour smaller communities.
    one_per_source
        True, or names of sources: no cluster holds two records of one of these sources.
    sources
        The source of each node, as a mapping or a sequence, for inputs that give none.
    previous
        An earlier result (a `Result`, a mapping, a frame or a path) whose clusters keep their ids in `cluster_ids`.
    keep_together
        Never split a cluster of `previous`.
    drop_missing
        Omit the records of `previous` that the input lacks.
    """

    modularity: bool = False
    resolution: float | None = None
    one_per_source: bool | str | Collection[str] = False
    sources: Any = None
    previous: Any = None
    keep_together: bool = False
    drop_missing: bool = False

    def __post_init__(self) -> None:
        if self.resolution is not None and not self.modularity:
            raise InputError("`resolution` applies only to modularity", "Add `modularity=True`.")
        if self.previous is None and (self.keep_together or self.drop_missing):
            raise InputError("`keep_together` and `drop_missing` need an earlier result", "Name it with `previous`.")
        if self.sources is not None and not self.one_per_source:
            raise InputError("`sources` has no effect without a constraint", "Add `one_per_source=True`.")


@dataclass(frozen=True)
class SolveOptions:
    """The limits and resources of a solve.

    Parameters
    ----------
    time_limit
        Stop after this many seconds, with the best clustering found and a valid bound. None means no limit.
    gap
        Stop once (cost - lower_bound) / cost is at most this. 0 asks for a proof of optimality.
    threads
        The number of threads; None means one per available core. It does not affect the labels of a finished solve.
    engine
        The relaxation that computes bounds: "auto", "ascent", "highs", "columns" or "reference".
    seed
        The seed of all random choices. A finished solve gives the same labels for the same input and seed.
    """

    time_limit: float | None = None
    gap: float = 0.0
    threads: int | None = None
    engine: str = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        if self.time_limit is not None and not (isinstance(self.time_limit, Real) and self.time_limit >= 0):
            raise InputError(f"`time_limit` is {self.time_limit!r}", "Give a non-negative number of seconds.")
        if not (isinstance(self.gap, Real) and 0 <= self.gap <= 1):
            raise InputError(f"`gap` is {self.gap!r}", "Give a fraction between 0 and 1, such as 0.01 for 1%.")
        if self.threads is not None and not (isinstance(self.threads, Integral) and self.threads >= 1):
            raise InputError(f"`threads` is {self.threads!r}", "Give a positive integer, or None for all cores.")
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise InputError(f"`seed` is {self.seed!r}", "Give a non-negative integer.")
