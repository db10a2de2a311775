"""Re-solves after a change that contradicts the optimum, compared with cold solves of the same instances."""

import math
from collections.abc import Iterator
from itertools import product

import click
import numpy as np

from benchmarks.inputs import EdgeList
from benchmarks.measurement import time_call
from benchmarks.parameters import POSITIVE_INTEGER, add_sizes_option
from benchmarks.table import Row
from rbig_ilp import Instance, Solver

MEAN_CLUSTER_SIZE = 20


def _generate_instance(node_count: int, weight_type: str) -> Instance:
    """Return a planted complete graph with weights of ±1 plus standard normal noise; "integer" doubles and rounds."""
    rng = np.random.default_rng(node_count)
    truth = rng.integers(max(node_count // MEAN_CLUSTER_SIZE, 2), size=node_count)
    u, v = np.triu_indices(node_count, 1)
    weights = np.where(truth[u] == truth[v], 1, -1) + rng.normal(size=len(u))
    return EdgeList(u, v, np.rint(2 * weights) if weight_type == "integer" else weights).build_instance(node_count)


def _time_changes(instance: Instance, change_type: str, change_count: int) -> Iterator[tuple[float, float]]:
    """Yield the seconds of the re-solve and of the cold solve. Changes alternate between uncut and cut edges."""
    rng = np.random.default_rng(0)
    solver = Solver(instance, threads=1)
    max_weight = np.abs(instance.w).max()
    for change_index in range(change_count):
        labels = solver.solve().labels
        is_uncut = change_index % 2 == 0
        edge = rng.choice(np.flatnonzero((labels[instance.u] == labels[instance.v]) == is_uncut))
        left, right = instance.nodes[instance.u[edge]], instance.nodes[instance.v[edge]]
        if change_type == "weight":
            solver.set_weight(left, right, -max_weight if is_uncut else max_weight)
        elif is_uncut:
            solver.cannot_link(left, right)
        else:
            solver.must_link(left, right)
        warm_seconds, warm_result = time_call(solver.solve)
        cold_seconds, cold_result = time_call(Solver(solver.instance, threads=1).solve)
        if not math.isclose(warm_result.cost, cold_result.cost):
            raise click.ClickException(f"the re-solve has cost {warm_result.cost}, the cold solve {cold_result.cost}")
        if change_type == "constraint":
            solver.unlink(left, right)
        yield warm_seconds, cold_seconds


@click.command("reoptimization")
@add_sizes_option((100, 175, 250), "Number of nodes.")
@click.option("--changes", "change_count", type=POSITIVE_INTEGER, default=40, help="Changes per instance.")
def measure_reoptimization(sizes: list[int], change_count: int) -> Iterator[Row]:
    """Compare re-solves with cold solves on planted complete graphs.

    Each change contradicts the optimum, by the largest absolute weight or by a constraint. Times are medians.
    """
    for weight_type, node_count, change_type in product(("real", "integer"), sizes, ("weight", "constraint")):
        durations = list(_time_changes(_generate_instance(node_count, weight_type), change_type, change_count))
        warm_seconds, cold_seconds = np.median(durations, axis=0)
        yield {
            "Weights": weight_type,
            "Nodes": node_count,
            "Change": change_type,
            "Re-solve (ms)": f"{1000 * warm_seconds:.2f}",
            "Cold solve (ms)": f"{1000 * cold_seconds:.2f}",
            "Speed-up": f"{cold_seconds / warm_seconds:.1f}×",
        }
