"""Plots of a result. They avoid pyplot, so they need no display and change no global state."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.errors import InputError, import_optional
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.result import Progress, Result
from rbig_ilp.runtime.atomic_write import atomic_write, check_writable
from rbig_ilp.runtime.paths import StrPath

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Per suffix, the metadata that removes the timestamp, so that equal figures give equal files.
_METADATA_BY_SUFFIX: dict[str, dict[str, None]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
# The number of cells per side of a matrix plot; more would be smaller than a pixel.
_MAX_CELLS_PER_SIDE = 600
_MAX_TICK_LABELS = 40
_MAX_TICK_LABEL_LENGTH = 20
# Clusters with a smaller fraction of the nodes get no outline, which would cover them.
_MIN_OUTLINED_FRACTION = 1 / 200
# The colour scale ends at a multiple of a quantile of the absolute weights, so that outliers do not dominate it.
_COLOUR_QUANTILE = 0.95
_COLOUR_RANGE_FACTOR = 1.2


def create_figure(width: float = 6.4, height: float = 4.2) -> "Figure":
    """Return an empty figure, sized in inches. Pass `parse_math=False` with any text that comes from users."""
    figure: Figure = import_optional("matplotlib.figure", "plot").Figure((width, height), dpi=150, layout="constrained")
    return figure


def check_figure_path(path: StrPath) -> None:
    """Raise the error that `save_figure` would raise for `path`, so that a caller can check before a long solve."""
    if Path(path).suffix.lower() not in _METADATA_BY_SUFFIX:
        raise InputError("the suffix is not a supported image format", "End the name with .png, .svg or .pdf.", path)
    check_writable(path)
    import_optional("matplotlib", "plot")


def save_figure(figure: "Figure", path: StrPath) -> None:
    """Write a PNG, SVG or PDF file atomically. Equal figures give equal bytes."""
    check_figure_path(path)
    suffix = Path(path).suffix.lower()
    matplotlib = import_optional("matplotlib", "plot")
    with matplotlib.rc_context({"svg.hashsalt": "rbig-ilp"}), atomic_write(path) as temporary_path:
        figure.savefig(temporary_path, format=suffix[1:], metadata=_METADATA_BY_SUFFIX[suffix])


def _compute_cell_means(instance: Instance, node_order: Int64Array) -> Float64Array:
    """Return the symmetric matrix of the mean edge weight in each cell, with the nodes in `node_order`."""
    node_count = max(instance.n, 1)
    side = min(node_count, _MAX_CELLS_PER_SIDE)
    node_cells = np.argsort(node_order) * side // node_count
    edge_cells = node_cells[instance.u] * side + node_cells[instance.v]
    sums = np.bincount(edge_cells, instance.w, side**2).reshape(side, side)
    counts = np.bincount(edge_cells, minlength=side**2).reshape(side, side)
    return (sums + sums.T) / np.maximum(counts + counts.T, 1)


def plot_matrix(result: Result) -> "Figure":
    """Plot the weight matrix with the nodes ordered by cluster, largest first, and the clusters outlined.

    On large inputs a cell covers several nodes, and shows the mean weight of their edges.

    Parameters
    ----------
    result
        A result of `rbig_ilp.solve`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    instance = result.instance
    if instance is None:
        raise ValueError("this result does not hold its instance")
    extent = max(instance.n, 1)
    cluster_sizes = np.bincount(result.labels)
    node_order = np.lexsort((result.labels, -cluster_sizes[result.labels]))
    means = _compute_cell_means(instance, node_order)
    large_weight = float(np.quantile(np.abs(means[means != 0]), _COLOUR_QUANTILE)) if means.any() else 1.0
    colour_limit = _COLOUR_RANGE_FACTOR * large_weight

    figure = create_figure(7.0, 6.0)
    axes = figure.add_subplot()
    image = axes.imshow(means, cmap="RdBu", vmin=-colour_limit, vmax=colour_limit, extent=(0, extent, extent, 0))
    figure.colorbar(image, label="weight: blue attracts, red repels", shrink=0.8)
    patches = import_optional("matplotlib.patches", "plot")
    outlined_sizes = np.sort(cluster_sizes[cluster_sizes >= _MIN_OUTLINED_FRACTION * extent])[::-1]
    for start, size in zip(np.cumsum(outlined_sizes) - outlined_sizes, outlined_sizes, strict=True):
        axes.add_patch(patches.Rectangle((start, start), size, size, fill=False, linewidth=0.8))
    if instance.n <= _MAX_TICK_LABELS:
        names = instance.display_names or instance.nodes
        tick_labels = [names[node][:_MAX_TICK_LABEL_LENGTH] for node in node_order]
        axes.set_xticks(np.arange(instance.n) + 0.5, tick_labels, rotation=90, fontsize=7, parse_math=False)
        axes.set_yticks(np.arange(instance.n) + 0.5, tick_labels, fontsize=7, parse_math=False)
    else:
        axes.set(xlabel="nodes, by cluster", ylabel="nodes, by cluster")
    objective = f"cost {result.cost:,.7g}" if result.modularity is None else f"Q = {result.modularity:.5f}"
    axes.set_title(f"{result.cluster_count:,} clusters, {objective} ({result.status.replace('_', ' ')})")
    return figure


def plot_progress(result: Result) -> "Figure":
    """Plot the incumbent's cost and the lower bound over time.

    Parameters
    ----------
    result
        A result of `rbig_ilp.solve`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    history = [*result.history, Progress(result.seconds, result.cost, result.lower_bound, result.tree_nodes)]
    seconds, costs, bounds = np.array([(entry.seconds, entry.cost, entry.lower_bound) for entry in history]).T
    figure = create_figure()
    axes = figure.add_subplot()
    axes.fill_between(seconds, bounds, costs, step="post", color="0.92")
    for values, label in ((costs, "best clustering"), (bounds, "lower bound")):
        axes.step(seconds, values, where="post", label=label, marker="o", markersize=4, markevery=[-1])
    axes.set_xlim(left=0)
    axes.set(xlabel="seconds", ylabel="cost", title=f"{result.status.replace('_', ' ')}, gap {result.gap:.2%}")
    axes.legend()
    return figure
