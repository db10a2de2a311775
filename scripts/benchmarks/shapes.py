"""Scaling on sparse connected graphs with conflicts throughout, where a reduction may remove few nodes at a time."""

import json
from collections.abc import Iterator
from itertools import combinations, product

import click
import numpy as np

from benchmarks.inputs import EdgeList
from benchmarks.measurement import GrowthTracker, enter_temporary_directory, run_cli, warm_up_solver
from benchmarks.parameters import add_cases_argument, add_sizes_option, add_time_limit_option
from benchmarks.table import Row
from rbig_ilp import Instance
from rbig_ilp.arrays import Int64Array
from rbig_ilp.formats import write_instance

EdgeGroup = tuple[Int64Array, Int64Array, int]  # the endpoints of edges, and their common sign
WEIGHT_TYPES = ("unit", "real")
BLADE_SIZE = 4


def _build_spokes(nodes: Int64Array) -> EdgeGroup:
    return np.zeros_like(nodes[1:]), nodes[1:], 1


def build_chain(nodes: Int64Array) -> list[EdgeGroup]:
    """Positive edges (i, i + 1) and negative edges (i, i + 2)."""
    return [(nodes[:-1], nodes[1:], 1), (nodes[:-2], nodes[2:], -1)]


def build_fan(nodes: Int64Array) -> list[EdgeGroup]:
    """A positive star with a negative path through its leaves."""
    return [_build_spokes(nodes), (nodes[1:-1], nodes[2:], -1)]


def build_star(nodes: Int64Array) -> list[EdgeGroup]:
    """A positive star with about n / 2 negative edges between random leaves."""
    endpoints = np.sort(np.random.default_rng(0).integers(1, len(nodes), (len(nodes) // 2, 2)), axis=1)
    u, v = np.unique(endpoints[endpoints[:, 0] < endpoints[:, 1]], axis=0).T
    return [_build_spokes(nodes), (u, v, -1)]


def build_windmill(nodes: Int64Array) -> list[EdgeGroup]:
    """A positive star whose leaves form cliques of `BLADE_SIZE` nodes, each with exactly one positive edge."""
    first_nodes = 1 + BLADE_SIZE * np.arange((len(nodes) - 1) // BLADE_SIZE)
    blade_edges = [
        (first_nodes + i, first_nodes + j, 1 if j - i == BLADE_SIZE - 1 else -1)
        for i, j in combinations(range(BLADE_SIZE), 2)
    ]
    return [_build_spokes(nodes), *blade_edges]


def build_ladder(nodes: Int64Array) -> list[EdgeGroup]:
    """Two positive paths, joined by rungs of alternating sign."""
    return [(nodes[:-2], nodes[2:], 1), (nodes[0:-1:4], nodes[1::4], 1), (nodes[2:-1:4], nodes[3::4], -1)]


def build_tree(nodes: Int64Array) -> list[EdgeGroup]:
    """A positive binary tree, with negative edges between siblings and from each node to its grandparent."""
    parents = (nodes - 1) // 2
    return [(parents[1:], nodes[1:], 1), (parents[parents[3:]], nodes[3:], -1), (nodes[1:-1:2], nodes[2::2], -1)]


SHAPES = {
    "chain": build_chain,
    "fan": build_fan,
    "star": build_star,
    "windmill": build_windmill,
    "ladder": build_ladder,
    "tree": build_tree,
}


def generate_shape(shape: str, node_count: int, weight_type: str) -> Instance:
    """Return a shape whose absolute weights are 1 for "unit", or uniform on [0.1, 1.1) for "real"."""
    groups = SHAPES[shape](np.arange(node_count))
    u, v, signs = np.concatenate([np.stack(np.broadcast_arrays(*group)) for group in groups], axis=1)
    magnitudes = np.ones(len(u)) if weight_type == "unit" else 0.1 + np.random.default_rng(0).random(len(u))
    return EdgeList(u, v, signs * magnitudes).build_instance(node_count)


@click.command("shapes")
@add_cases_argument(SHAPES)
@add_sizes_option((10_000, 100_000, 1_000_000), "Number of nodes.")
@click.option("--weights", "weight_types", type=click.Choice(WEIGHT_TYPES), multiple=True, default=WEIGHT_TYPES)
@add_time_limit_option(60)
def measure_shapes(cases: list[str], sizes: list[int], weight_types: list[str], time_limit: float) -> Iterator[Row]:
    """Solve chains, fans, stars, windmills, ladders and trees.

    Each instance runs in its own `rbig-ilp solve` process. Time growth refers to the solve alone; peak memory includes
    reading the input and printing the result.
    """
    warm_up_solver()
    for shape, weight_type in product(cases, weight_types):
        growth = GrowthTracker()
        for node_count in sizes:
            with enter_temporary_directory():
                write_instance(generate_shape(shape, node_count, weight_type), "input.csv")
                process = run_cli("solve", "input.csv", "--time-limit", time_limit, "--json")
            result = json.loads(process.stdout)
            yield {
                "Shape": shape,
                "Weights": weight_type,
                "Nodes": node_count,
                "Status": result["status"],
                "Cost": f"{result['cost']:,.1f}",
                "Gap": f"{result['gap']:.2%}",
                "Solve (s)": f"{result['seconds']:.2f}",
                **process.format_usage(),
                **growth.add_measurement(node_count, result["seconds"], process.peak_gigabytes),
            }
