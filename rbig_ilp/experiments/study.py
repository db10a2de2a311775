"""The input and the output of an experiment: its settings, its curves and its claims."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.experiments.verdicts import Verdict
from rbig_ilp.model.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Style = Literal["line", "dashed", "dots", "band"]
MAX_SAMPLES_PER_POINT = 1_000_000
_SETTING_RANGES = {
    "samples": (10, 100_000),
    "structures": (1, 10_000),
    "nodes": (4, 2_000),
    "repeats": (5, 10_000),
    "queries": (1, 100_000),
    "seed": (0, 2**32),
}


@dataclass(frozen=True)
class Settings:
    """The sizes and the seed of the experiments.

    Attributes
    ----------
    samples
        The number of sampled instances per point of a curve.
    structures
        The number of random true partitions in Figure 7.
    nodes
        The number of nodes of each large graph.
    repeats
        The number of large graphs.
    queries
        The number of queries on each large graph.
    seed
        The seed of all random numbers.
    """

    samples: int = 500
    structures: int = 10
    nodes: int = 100
    repeats: int = 8
    queries: int = 100
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (minimum, maximum) in _SETTING_RANGES.items():
            value = getattr(self, name)
            if not minimum <= value <= maximum:
                raise InputError(f"`{name}` is {value:,}", f"Choose from {minimum:,} to {maximum:,}.")
        if self.samples * self.structures > MAX_SAMPLES_PER_POINT:
            message = f"Figure 7 would need more than {MAX_SAMPLES_PER_POINT:,} samples per point"
            raise InputError(message, "Lower `samples` or `structures`.")


@dataclass(frozen=True)
class Claim:
    """A statement, the verdict computed from this run, and the measurements behind that verdict."""

    text: str
    verdict: Verdict
    evidence: str


@dataclass(frozen=True, eq=False)
class Series:
    """One curve. Curves with the same `color_key`, by default their name, are drawn in the same color."""

    name: str
    x: ArrayLike
    y: ArrayLike
    standard_error: ArrayLike | None = None
    style: Style = "line"
    color_key: str | None = None

    @classmethod
    def from_samples(
        cls,
        name: str,
        x: ArrayLike,
        samples: Sequence[ArrayLike] | Float64Array,
        *,
        style: Style = "band",
        color_key: str | None = None,
    ) -> Self:
        """Build the curve of means and standard errors from one array of samples per element of `x`."""
        means, standard_errors = np.transpose([Estimate.from_samples(values) for values in samples])
        return cls(name, x, means, standard_errors, style, color_key)


@dataclass(frozen=True)
class Panel:
    """One pair of axes with its curves."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]


@dataclass(frozen=True)
class Study:
    """The result of one experiment.

    Attributes
    ----------
    title, method
        The heading and the description in the report.
    claims
        The statements tested.
    panels
        The curves.
    table, draw
        The data rows and the function that draws the figure, for a study that has no curves.
    """

    title: str
    method: str
    claims: Sequence[Claim]
    panels: Sequence[Panel] = ()
    table: Sequence[dict[str, Any]] = field(default=(), repr=False)
    draw: Callable[[], "Figure"] | None = None

    def to_rows(self) -> Sequence[dict[str, Any]]:
        """Return the rows of the study's CSV file."""
        if self.table:
            return self.table
        rows = []
        for panel in self.panels:
            for series in panel.series:
                standard_errors = None if series.standard_error is None else np.ravel(series.standard_error)
                rows += [
                    {
                        "panel": panel.title,
                        "series": series.name,
                        "x_name": panel.x_label,
                        "x": float(x),
                        "y_name": panel.y_label,
                        "y": float(y),
                        "standard_error": None if standard_errors is None else float(standard_errors[index]),
                    }
                    for index, (x, y) in enumerate(zip(np.ravel(series.x), np.ravel(series.y), strict=True))
                ]
        return rows
