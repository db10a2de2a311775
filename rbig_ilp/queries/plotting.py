"""The plot of a simulation's curves."""

from typing import TYPE_CHECKING

import numpy as np

from rbig_ilp.plots import create_figure
from rbig_ilp.queries.simulation_results import Simulation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_POINT_COUNT = 2000
_AXIS_LABELS = {"frobenius": "Frobenius error d(S, S*)", "cost": "disagreement with the answered weights"}


def plot_curves(simulation: Simulation) -> "Figure":
    """Plot the mean error and cost against the amount spent, each with a band of one standard error."""
    figure = create_figure(10, 4.2)
    amounts = np.unique([step.spent for curve in simulation.curves for step in curve.steps])
    if len(amounts) > _MAX_POINT_COUNT:
        amounts = np.linspace(0, amounts[-1], _MAX_POINT_COUNT)
    for axes, (field, axis_label) in zip(figure.subplots(1, 2), _AXIS_LABELS.items(), strict=True):
        for strategy in simulation.strategies:
            values = simulation.get_values(strategy, amounts, field)
            mean = values.mean(axis=0)
            (line,) = axes.step(amounts, mean, where="post", label=strategy)
            if len(values) > 1:
                standard_error = values.std(axis=0, ddof=1) / np.sqrt(len(values))
                lower, upper = mean - standard_error, mean + standard_error
                axes.fill_between(amounts, lower, upper, step="post", color=line.get_color(), alpha=0.2, lw=0)
        axes.set(xlabel="spent", ylabel=axis_label)
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylim(bottom=0)
    legend = figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper")
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure
