"""Figure 2: the five-node example, solved exactly."""

from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rbig_ilp import plots
from rbig_ilp.arrays import Int64Array
from rbig_ilp.experiments.study import Claim, Settings, Study
from rbig_ilp.experiments.verdicts import evaluate_conditions
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.options import SolveOptions
from rbig_ilp.model.partition import compare_partitions
from rbig_ilp.queries import Friendly, simulate
from rbig_ilp.solver.api import solve

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NODES = "ABCDE"
PAIRS = ["".join(pair) for pair in combinations(NODES, 2)]
WEIGHTS = dict(zip(PAIRS, (0.8, 0.9, 0.3, -0.9, -0.2, -0.7, -0.7, -0.9, -0.7, 0.2), strict=True))
TRUTH = np.array([0, 0, 0, 1, 1])
# What the paper shows: the clustering of each stage, and the pairs that each strategy queries.
PRINTED_CLUSTERINGS = (np.array([0, 0, 0, 1, 2]), np.array([0, 0, 0, 1, 2]), TRUTH)
PRINTED_RANDOM_QUERIES = ["AB", "AD"]
PRINTED_UNCERTAINTY_QUERIES = ["BC", "DE"]
COST_TOLERANCE = 1e-9


class SolvedStage(NamedTuple):
    """The instance after some queries, with its optimal clustering, cost D and error d."""

    name: str
    queried_pairs: list[str]
    instance: Instance
    labels: Int64Array
    cost: float
    error: int


def run_figure_2(settings: Settings) -> Study:
    """Solve the example with the printed weights, and with the one correction that makes the figure consistent."""
    variants = {"as printed": _solve_stages(WEIGHTS), "with DE = -0.2": _solve_stages(WEIGHTS | {"DE": -0.2})}
    initial, random, uncertainty = variants["as printed"]
    claims = [
        Claim(
            "Uncertainty queries BC and DE.",
            evaluate_conditions(uncertainty.queried_pairs == PRINTED_UNCERTAINTY_QUERIES),
            f"It queries {' and '.join(uncertainty.queried_pairs)}.",
        ),
        Claim(
            "Its two queries lower the optimal cost more than the two random ones.",
            evaluate_conditions(uncertainty.cost < random.cost),
            f"D falls from {initial.cost:.1f} to {uncertainty.cost:.1f}, against {random.cost:.1f} for random.",
        ),
    ]
    for variant, stages in variants.items():
        claims += _evaluate_variant(variant, stages)
    table = [
        {
            "weights": variant,
            "stage": stage.name,
            "pair": pair,
            "weight": float(weight),
            "asked": pair in stage.queried_pairs,
            "together": bool(stage.labels[u] == stage.labels[v]),
            "D": stage.cost,
            "d": stage.error,
        }
        for variant, stages in variants.items()
        for stage in stages
        for pair, u, v, weight in zip(PAIRS, stage.instance.u, stage.instance.v, stage.instance.w, strict=True)
    ]
    method = "The truth is ABC, DE. An answer sets a weight to ±1, and each instance is solved exactly."
    title = "Figure 2: two queries on five nodes"
    return Study(title, method, claims, table=table, draw=partial(_draw_figure, variants))


def _build_instance(weights: dict[str, float], queried_pairs: list[str]) -> Instance:
    u, v = np.triu_indices(len(NODES), 1)
    true_weights = np.where(TRUTH[u] == TRUTH[v], 1, -1)
    updated_weights = np.where(np.isin(PAIRS, queried_pairs), true_weights, list(weights.values()))
    return Instance.from_pairs(list(NODES), u, v, updated_weights)


def _solve_stages(weights: dict[str, float]) -> list[SolvedStage]:
    simulation = simulate(
        _build_instance(weights, []), TRUTH, budget=2, strategies=["uncertainty"], oracle=Friendly(hard=False)
    )
    queries_by_stage: dict[str, list[str]] = {
        "W0: no query": [],
        "W1: random": PRINTED_RANDOM_QUERIES,
        "W2: uncertainty": sorted(f"{step.left}{step.right}" for step in simulation.curves[0].steps[1:]),
    }
    stages = []
    for name, queried_pairs in queries_by_stage.items():
        instance = _build_instance(weights, queried_pairs)
        result = solve(instance, solve_options=SolveOptions(threads=1))
        error = compare_partitions(result.labels, TRUTH).frobenius
        stages.append(SolvedStage(name, queried_pairs, instance, result.labels, result.cost, error))
    return stages


def _evaluate_variant(variant: str, stages: list[SolvedStage]) -> list[Claim]:
    initial, random, uncertainty = stages
    gaps = [stage.instance.cost(labels) - stage.cost for stage, labels in zip(stages, PRINTED_CLUSTERINGS, strict=True)]
    return [
        Claim(
            f"The three clusterings shown in the paper are optimal, for the weights {variant}.",
            evaluate_conditions(max(gaps) < COST_TOLERANCE),
            f"They cost {', '.join(f'{abs(gap):.1f}' for gap in gaps)} more than the optimum.",
        ),
        Claim(
            f"Only uncertainty's queries lower the error, for the weights {variant}.",
            evaluate_conditions(uncertainty.error < initial.error <= random.error),
            f"d is {initial.error} at first, {random.error} after random, {uncertainty.error} after uncertainty.",
        ),
    ]


def _draw_figure(variants: dict[str, list[SolvedStage]]) -> "Figure":
    figure = plots.create_figure(9, 6.2)
    for axes_row, (variant, stages) in zip(figure.subplots(2, 3), variants.items(), strict=True):
        for axes, stage in zip(axes_row, stages, strict=True):
            _draw_graph(axes, stage)
            axes.set_title(f"{stage.name}, {variant}\nD = {stage.cost:.1f}, d = {stage.error}", fontsize=9)
    figure.supxlabel("Node colours show the optimal clusters; answered pairs are yellow.", fontsize=9)
    return figure


def _draw_graph(axes: "Axes", stage: SolvedStage) -> None:
    angles = 2 * np.pi * np.arange(len(NODES)) / len(NODES)
    positions = np.column_stack([np.sin(angles), np.cos(angles)])
    for pair, u, v, weight in zip(PAIRS, stage.instance.u, stage.instance.v, stage.instance.w, strict=True):
        x, y = positions[[u, v]].T
        color, linestyle = ("C0", "-") if weight > 0 else ("C3", ":")
        axes.plot(x, y, color=color, linestyle=linestyle, linewidth=0.4 + 2 * abs(weight), zorder=1)
        box = {"facecolor": "gold" if pair in stage.queried_pairs else "white", "edgecolor": "none", "pad": 1}
        axes.text(x.mean(), y.mean(), f"{weight:g}", ha="center", va="center", fontsize=8, bbox=box)
    x, y = positions.T
    axes.scatter(x, y, s=380, c=stage.labels, cmap="Pastel2", vmin=0, vmax=7, edgecolors="k", zorder=2)
    for index, node in enumerate(NODES):
        axes.text(x[index], y[index], node, ha="center", va="center")
    axes.set(aspect="equal", xlim=(-1.2, 1.2), ylim=(-1.05, 1.2))
    axes.set_axis_off()
