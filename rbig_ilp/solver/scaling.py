"""Fixed-point scaling from real weights to the integers of the search.

Weights are capped, multiplied by a power of two and rounded towards 0. No absolute weight grows, so no clustering
becomes costlier, and a bound on the scaled graph is a bound on the instance.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array, Int64Array
from rbig_ilp.graph.components import find_representatives, join_pairs
from rbig_ilp.graph.graph import FORBIDDEN, WEIGHT_BITS, Graph
from rbig_ilp.model.instance import Instance
from rbig_ilp.runtime.jit import compile_kernel, to_kernel_layout

OPTIMALITY_GAP = 1e-9  # with real weights, `optimal` means a relative gap of at most this
MANTISSA_BITS = 53
MAX_EXACT_SUM = 2.0**MANTISSA_BITS
_PREFIX_LENGTH = 64


def is_integral(w: Float64Array) -> bool:
    prefix = w[:_PREFIX_LENGTH]  # real weights fail here, without a pass over all of them
    return bool((prefix == np.rint(prefix)).all() and (w == np.rint(w)).all())


def is_proven(cost: float, lower_bound: float, integral: bool) -> bool:
    """Return whether `lower_bound` proves `cost` optimal, for weights that are `integral` or not."""
    if integral and cost < MAX_EXACT_SUM:
        return lower_bound >= cost
    return cost - lower_bound <= OPTIMALITY_GAP * cost


class Scale(NamedTuple):
    """A weight w becomes the integer trunc(clip(w, -cap, cap) * 2^exponent)."""

    exponent: int
    cap: float

    @classmethod
    def from_weights(cls, w: Float64Array, cap: float = math.inf) -> Self:
        """Return the finest scale at which the capped weights `w` do not overflow."""
        absolute_weights = np.abs(w)
        cap = min(cap, float(absolute_weights.max(initial=0))) or 1.0
        return cls.from_capacity(cap, float((np.minimum(absolute_weights, cap) / cap).sum()))

    @classmethod
    def from_capacity(cls, cap: float, weight_count: float) -> Self:
        """Return the finest scale that holds `weight_count` weights of absolute value `cap`."""
        return cls(WEIGHT_BITS - math.frexp(cap)[1] - math.frexp(weight_count)[1], cap)

    def to_integer(self, w: Float64Array) -> Int64Array:
        half = self.exponent // 2  # two factors, since 2^exponent alone may overflow
        return _scale_weights(to_kernel_layout(w, np.float64), self.cap, 2.0**half, 2.0 ** (self.exponent - half))

    def to_float(self, value: int) -> float:
        """Convert back, rounding down so that a lower bound stays valid."""
        excess_bits = max(int(value).bit_length() - MANTISSA_BITS, 0)
        return math.ldexp(value >> excess_bits, excess_bits - self.exponent)


class ScaledInstance(NamedTuple):
    """An instance as a graph of the search.

    Attributes
    ----------
    graph
        The graph, with must-links contracted and cannot-links forbidden.
    node_map
        The node of `graph` for each node of the instance.
    offset
        The cost that the constraints make unavoidable.
    scale
        The scale of `graph` and `offset`.
    """

    graph: Graph
    node_map: Int32Array
    offset: int
    scale: Scale

    @classmethod
    def from_instance(cls, instance: Instance, scale: Scale | None = None) -> Self:
        scale = scale or Scale.from_weights(instance.w)
        graph = Graph(
            instance.n,
            to_kernel_layout(instance.u, np.int32),
            to_kernel_layout(instance.v, np.int32),
            scale.to_integer(instance.w),
        )
        node_map = join_pairs(instance.n, instance.must_link[:, 0], instance.must_link[:, 1])
        offset = 0
        if len(instance.must_link) or len(instance.cannot_link):
            links = instance.cannot_link
            graph, offset, _ = graph.add_edges(links[:, 0], links[:, 1], FORBIDDEN, node_map)
        return cls(graph, node_map, offset, scale)

    def project_labels(self, labels: Int64Array | Int32Array) -> Int32Array:
        """Return labels for the nodes of `graph`, each taken from one of its members in the instance."""
        return self.graph.split_disconnected_clusters(labels[find_representatives(self.node_map)].astype(np.int32))


@compile_kernel
def _scale_weights(w: Float64Array, cap: float, factor: float, second_factor: float) -> Int64Array:
    scaled = np.empty(len(w), np.int64)
    for edge in range(len(w)):
        scaled[edge] = np.int64(min(max(w[edge], -cap), cap) * factor * second_factor)
    return scaled
