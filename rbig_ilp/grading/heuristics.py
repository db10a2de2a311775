"""Well-known heuristics to compare with. Each takes an instance, a seed and a time limit, and returns labels.

With m edges, thresholding, random thresholding and pivoting need little more than a sort of the edges. Region growing
takes O(m log m) after its LP.
"""

import heapq
import math
from collections.abc import Callable

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int64Array
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.pairs import label_pair_components, select_edges
from rbig_ilp.runtime.jit import compile_kernel
from rbig_ilp.solver.heuristics import improve_by_kernighan_lin, run_greedy_contraction
from rbig_ilp.solver.relaxations.cycle_lp import solve_cycle_relaxation

_MAX_RADIUS = 0.5  # a smaller ball cannot contain two nodes at distance 1
_RADIUS_TOLERANCE = 1e-6


def _label_components(instance: Instance, edge_mask: BoolArray) -> Int64Array:
    """Label the connected components of the selected edges and the must-links."""
    return label_pair_components(instance.n, select_edges(instance, edge_mask), instance.must_link)


def _build_positive_adjacency(instance: Instance) -> tuple[Int64Array, Int64Array, Int64Array]:
    """Return the positive edges in CSR form: the row pointers, and the neighbor and edge index of each entry."""
    edges = np.flatnonzero(instance.w > 0)
    u, v = instance.u[edges], instance.v[edges]
    tails = np.append(u, v)
    order = np.argsort(tails, kind="stable")
    indptr = np.append(0, np.bincount(tails, minlength=instance.n).cumsum())
    return indptr, np.append(v, u)[order].astype(np.int64), np.tile(edges, 2)[order]


def run_threshold(instance: Instance, seed: int, time_limit: float) -> Int64Array:
    """Return the connected components of the positive edges."""
    return _label_components(instance, instance.w > 0)


def run_stochastic_threshold(instance: Instance, seed: int, time_limit: float) -> Int64Array:
    """Keep each edge with the probability whose log odds are its weight, and return the connected components."""
    return _label_components(instance, np.random.default_rng(seed).logistic(size=len(instance.w)) < instance.w)


@compile_kernel
def _assign_pivots(order: Int64Array, indptr: Int64Array, neighbors: Int64Array) -> Int64Array:
    labels = np.full(len(order), -1)
    for pivot in order:
        if labels[pivot] < 0:
            labels[pivot] = pivot
            for neighbor in neighbors[indptr[pivot] : indptr[pivot + 1]]:
                if labels[neighbor] < 0:
                    labels[neighbor] = pivot
    return labels


def run_pivot(instance: Instance, seed: int, time_limit: float) -> Int64Array:
    """Cluster a random unassigned node with its unassigned positive neighbors (Ailon, Charikar and Newman 2008)."""
    indptr, neighbors, _ = _build_positive_adjacency(instance)
    return _assign_pivots(np.random.default_rng(seed).permutation(instance.n), indptr, neighbors)


@compile_kernel
def _grow_regions(
    order: Int64Array, indptr: Int64Array, neighbors: Int64Array, weights: Float64Array, lengths: Float64Array
) -> Int64Array:
    n = len(order)
    labels = np.full(n, -1)
    distances = np.zeros(n)
    initial_volume = (weights * lengths).sum() / (2 * max(n, 1))
    max_cut_to_volume_ratio = 2 * math.log(n + 1)
    for center in order:
        if labels[center] >= 0:
            continue
        frontier = [(0.0, center)]
        cut_weight = 0.0
        volume_offset = initial_volume  # the ball of radius r has the volume volume_offset + cut_weight * r
        while frontier:
            radius, node = heapq.heappop(frontier)
            if labels[node] >= 0:
                continue
            is_cut_small = cut_weight <= max_cut_to_volume_ratio * (volume_offset + cut_weight * radius)
            if radius >= _MAX_RADIUS - _RADIUS_TOLERANCE or (radius > _RADIUS_TOLERANCE and is_cut_small):
                break
            labels[node] = center
            distances[node] = radius
            for entry in range(indptr[node], indptr[node + 1]):
                neighbor = neighbors[entry]
                if labels[neighbor] < 0:
                    cut_weight += weights[entry]
                    volume_offset -= weights[entry] * radius
                    heapq.heappush(frontier, (radius + lengths[entry], neighbor))
                elif labels[neighbor] == center:
                    cut_weight -= weights[entry]
                    volume_offset += weights[entry] * (distances[neighbor] + lengths[entry])
    return labels


def run_region_growing(instance: Instance, seed: int, time_limit: float) -> Int64Array:
    """Round the cycle LP by growing balls until their cut is small relative to their volume (Demaine et al. 2006)."""
    lengths = 1 - np.clip(solve_cycle_relaxation(instance, time_limit=time_limit), 0, 1)
    indptr, neighbors, edges = _build_positive_adjacency(instance)
    order = np.random.default_rng(seed).permutation(instance.n)
    return _grow_regions(order, indptr, neighbors, instance.w[edges], lengths[edges])


def run_greedy(instance: Instance, seed: int, time_limit: float) -> Int64Array:
    """Run the solver's greedy contraction."""
    return run_greedy_contraction(instance)


def run_kernighan_lin(instance: Instance, seed: int, time_limit: float) -> Int64Array:
    """Run the solver's Kernighan-Lin search from the result of greedy contraction."""
    return improve_by_kernighan_lin(instance, run_greedy_contraction(instance))


HEURISTICS: dict[str, Callable[[Instance, int, float], Int64Array]] = {
    "threshold": run_threshold,
    "pivot": run_pivot,
    "greedy": run_greedy,
    "kernighan-lin": run_kernighan_lin,
    "region-growing": run_region_growing,
    "stochastic": run_stochastic_threshold,
}
