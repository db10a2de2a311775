"""Modularity (Newman and Girvan 2004) as correlation clustering.

With adjacency A, degrees k, their sum T and the resolution γ, a clustering has

    Q = Σ_{i, j together} (T·A_ij − γ·k_i·k_j) / T²,

so with the pair weights T·A_ij − γ·k_i·k_j, Q is a decreasing affine function of the cost.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.limits import MAX_PAIRS
from rbig_ilp.model.pairs import compute_pair_keys, enumerate_group_pairs, label_pair_components, select_edges
from rbig_ilp.model.partition import canonicalize_labels

# Beyond this total, closing a gap of one integer unit is harder than meeting the tolerance for real weights.
MAX_INTEGRAL_TOTAL = 1e9
MAX_DECIMALS = 6
MAX_RESOLUTION_DENOMINATOR = 1000


@dataclass(frozen=True, eq=False)
class Modularity:
    """Q = `objective_offset` − `objective_scale` · cost.

    `instance` omits the pairs between the `components` of the network. They are all negative and no optimum joins
    them, so memory follows the squares of the components' sizes. Such a pair weighs −`scaled_resolution` times the
    product of its `degrees`.
    """

    instance: Instance
    resolution: float
    objective_offset: float
    objective_scale: float
    components: Int64Array
    degrees: Float64Array
    scaled_resolution: float

    @classmethod
    def from_network(cls, network: Instance, resolution: float = 1.0) -> Self:
        """Take the weights of `network` as undirected edges. A self-loop adds twice its weight to the degree."""
        n, m = network.n, len(network.w)
        loop_weights = np.zeros(n) if network.self_loop_weights is None else network.self_loop_weights
        _validate_network(network, resolution, loop_weights)
        weights, edge_factor, scaled_resolution = _normalize_weights(
            np.concatenate((network.w, loop_weights)), resolution
        )
        edge_weights, loop_weights = weights[:m], weights[m:]
        degrees = np.bincount(network.u, edge_weights, n) + np.bincount(network.v, edge_weights, n) + 2 * loop_weights
        total_degree = float(degrees.sum())

        members = np.flatnonzero(degrees)
        edge_mask = edge_weights > 0
        components = label_pair_components(n, select_edges(network, edge_mask), network.must_link)
        sizes = np.bincount(components[members])
        if (pair_count := int((sizes * (sizes - 1) // 2).sum())) > MAX_PAIRS:
            raise InputError(
                f"modularity weighs every pair of a connected component: {pair_count:,} here, above the limit of "
                f"{MAX_PAIRS:,}",
                "Take a part of the network, or use a heuristic such as Leiden.",
            )
        keys = np.sort(compute_pair_keys(n, enumerate_group_pairs(members, components[members])))
        u, v = (keys // n).astype(np.int32), (keys % n).astype(np.int32)
        w = -scaled_resolution * degrees[u] * degrees[v]
        edge_indices = np.searchsorted(keys, compute_pair_keys(n, select_edges(network, edge_mask)))
        w[edge_indices] += edge_factor * total_degree * edge_weights[edge_mask]

        denominator = edge_factor * total_degree**2
        diagonal = edge_factor * total_degree * 2 * loop_weights.sum() - scaled_resolution * (degrees**2).sum()
        objective_offset = float(diagonal + 2 * w[w > 0].sum()) / denominator
        instance = replace(network, u=u, v=v, w=w)
        return cls(instance, resolution, objective_offset, 2 / denominator, components, degrees, scaled_resolution)

    def convert_cost(self, cost: float) -> float:
        """Return the Q of a cost; for a lower bound on the cost, an upper bound on Q."""
        return self.objective_offset - self.objective_scale * cost

    def compute_cost(self, labels: Int64Array) -> float:
        """Return the cost of any clustering, also of one that joins components."""
        clusters = canonicalize_labels(labels)
        parts = canonicalize_labels(clusters * len(clusters) + self.components)
        degrees_elsewhere = np.bincount(clusters, self.degrees)[clusters] - np.bincount(parts, self.degrees)[parts]
        return self.instance.cost(labels) + self.scaled_resolution * float(self.degrees @ degrees_elsewhere) / 2

    def compute_modularity(self, labels: Int64Array) -> float:
        """Return the Q of any clustering."""
        return self.convert_cost(self.compute_cost(labels))


def _validate_network(network: Instance, resolution: float, loop_weights: Float64Array) -> None:
    if not (math.isfinite(resolution) and resolution >= 0):
        raise InputError(f"`resolution` is {resolution}", "Give a non-negative number; 1 is plain modularity.")
    negative_loops = np.flatnonzero(loop_weights < 0)
    negative_pairs = np.vstack((select_edges(network, network.w < 0), np.column_stack((negative_loops,) * 2)))
    if len(negative_pairs):
        a, b = negative_pairs[0]
        raise InputError(
            f"modularity needs non-negative edge weights, but {network.nodes[a]!r}, {network.nodes[b]!r} is negative",
            "Solve a signed network without `modularity`.",
        )
    if not (network.w.any() or loop_weights.any()):
        raise InputError("modularity is not defined for a graph without edges", "Check the input.")


def _normalize_weights(weights: Float64Array, resolution: float) -> tuple[Float64Array, float, float]:
    """Return the rescaled weights, and the denominator and numerator of `resolution`; all integers where possible."""
    integers = _reduce_to_integers(weights)
    ratio = Fraction(resolution).limit_denominator(MAX_RESOLUTION_DENOMINATOR)
    if (
        integers is not None
        and float(ratio) == resolution
        and integers.sum() ** 2 * ratio.denominator < MAX_INTEGRAL_TOTAL
    ):
        return integers, float(ratio.denominator), float(ratio.numerator)
    return weights / weights.max(), 1.0, resolution


def _reduce_to_integers(values: Float64Array) -> Float64Array | None:
    """Return the smallest integers in the same proportion, if the values are short decimals or multiples of one."""
    for scaled in (values / values[values > 0].min(), *(values * 10.0**digits for digits in range(MAX_DECIMALS + 1))):
        integers = np.rint(scaled)
        if integers.max() < 2**53 and np.allclose(scaled, integers, rtol=1e-14, atol=0):
            return np.asarray(integers / np.gcd.reduce(integers.astype(np.int64)))
    return None
