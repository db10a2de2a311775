"""Plots of a batch's rows. A method solves a file if it ends with a clustering that is proven optimal."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rbig_ilp.grading.journal import Row
from rbig_ilp.plots import create_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MIN_SECONDS = 1e-3  # ratios of shorter times are noise
_X_MARGIN_FACTOR = 1.5
_Y_MARGIN_FACTOR = 1.03
_MAX_LEGEND_LENGTH = 40


def plot_solved_over_time(rows: Sequence[Row]) -> "Figure":
    """Plot how many files each method solves within a given time per file."""
    curves = {method: list(times.values()) for method, times in _collect_solve_times(rows).items()}
    x_min = min((seconds for times in curves.values() for seconds in times), default=1.0) / _X_MARGIN_FACTOR
    file_count = _count_files(rows)
    return _plot_step_curves(curves, x_min, 1, file_count, "seconds per file", f"files solved, of {file_count}")


def plot_performance_profile(rows: Sequence[Row]) -> "Figure":
    """Plot the fraction of files that each method solves within a factor of the fastest (Dolan and Moré 2002)."""
    solve_times = _collect_solve_times(rows)

    def get_best_time(file: str) -> float:
        return min(times.get(file, math.inf) for times in solve_times.values())

    curves = {
        method: [seconds / get_best_time(file) for file, seconds in times.items()]
        for method, times in solve_times.items()
    }
    x_label = "time as a multiple of the fastest method's"
    return _plot_step_curves(curves, 1.0, 1 / _count_files(rows), 1, x_label, "fraction of files solved")


def _count_files(rows: Sequence[Row]) -> int:
    return max(1, len({row["file"] for row in rows}))


def _collect_solve_times(rows: Sequence[Row]) -> dict[str, dict[str, float]]:
    """Return the seconds per method and solved file, for the methods that have a running time."""
    times: dict[str, dict[str, float]] = {row["method"]: {} for row in rows if row["seconds"] is not None}
    for row in rows:
        if row["status"] == "optimal" and row["seconds"] is not None:
            times[row["method"]][row["file"]] = max(row["seconds"], MIN_SECONDS)
    return times


def _plot_step_curves(
    curves: dict[str, list[float]], x_min: float, step_height: float, y_max: float, x_label: str, y_label: str
) -> "Figure":
    """Plot one curve per method, which rises by `step_height` at each of its x values."""
    figure = create_figure()
    axes = figure.subplots()
    x_max = _X_MARGIN_FACTOR * max((x for x_values in curves.values() for x in x_values), default=x_min)
    lines = []
    for x_values in curves.values():
        heights = step_height * np.append(np.arange(len(x_values) + 1), len(x_values))
        lines += axes.step([x_min, *sorted(x_values), x_max], heights, where="post")
    axes.set(xscale="log", xlim=(x_min, x_max), ylim=(0, _Y_MARGIN_FACTOR * y_max), xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.3)
    if step_height == 1:
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    if lines:
        for text in axes.legend(lines, list(map(_truncate_name, curves))).get_texts():
            text.set_parse_math(False)
    return figure


def _truncate_name(name: str) -> str:
    return name if len(name) <= _MAX_LEGEND_LENGTH else "…" + name[1 - _MAX_LEGEND_LENGTH :]
