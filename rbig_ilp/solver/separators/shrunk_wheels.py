"""Odd-wheel inequalities (Chopra and Rao 1993) on sparse graphs, separated on a shrunk graph.

A sparse graph has few wheels, but many once each component of the edges with x near 1 is shrunk to a *supernode*. Such
a wheel becomes a cut on one node per supernode, so it is valid for all partitions. The caller adds its missing pairs
with weight 0, and cycle cuts then link them to the existing edges. Takes O(m + max_supernodes^2) after one sort.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import Float32Matrix, Float64Array, Int32Array, Int32Matrix
from rbig_ilp.graph.components import label_components
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.jit import compile_kernel
from rbig_ilp.solver.separators.cuts import HEADER_SIZE
from rbig_ilp.solver.separators.odd_wheels import OddWheelParameters, separate_odd_wheels


@dataclass(frozen=True)
class ShrunkWheelParameters:
    """Parameters of wheel separation on the shrunk graph.

    Attributes
    ----------
    shrink_threshold
        Edges with a larger value are shrunk.
    max_supernodes
        Maximum number of supernodes, which are stored in dense matrices.
    min_violation
        Minimum violation of a wheel in the shrunk graph.
    min_spokes
        Minimum number of candidate spokes of a hub.
    odd_wheels
        Parameters of the search for wheels.
    """

    shrink_threshold: float = 0.9
    max_supernodes: int = 2000
    min_violation: float = 0.1
    min_spokes: int = 3
    odd_wheels: OddWheelParameters = field(default_factory=OddWheelParameters)


DEFAULT_PARAMETERS = ShrunkWheelParameters()


class ShrunkWheels(NamedTuple):
    """Wheel cuts, the pairs (u, v) that they use, and the values x that the fractional solution implies for those."""

    packed_cuts: Int32Array
    u: Int32Array
    v: Int32Array
    x: Float64Array


def separate_shrunk_wheels(
    graph: Graph, x: Float64Array, rng: np.random.Generator, parameters: ShrunkWheelParameters = DEFAULT_PARAMETERS
) -> ShrunkWheels:
    """Return the wheels that x violates in the shrunk graph, expressed on the nodes of `graph`."""
    supernodes = label_components(graph.n, graph.u, graph.v, x > parameters.shrink_threshold)
    is_crossing = (x > 1 - parameters.shrink_threshold) & (supernodes[graph.u] != supernodes[graph.v])
    incident_nodes = np.append(graph.u[is_crossing], graph.v[is_crossing])
    selected = np.unique(supernodes[incident_nodes])[: parameters.max_supernodes]
    indices = np.full(graph.n, -1, np.int32)
    indices[selected] = np.arange(len(selected))
    max_values, min_values, endpoints = _build_shrunk_graph(graph.u, graph.v, x, indices[supernodes], len(selected))
    draws = rng.random(len(selected))
    cuts = separate_odd_wheels(
        max_values, min_values, parameters.min_violation, parameters.min_spokes, draws, parameters.odd_wheels
    )
    return ShrunkWheels(cuts, *_unshrink_wheels(cuts, max_values, min_values, endpoints))


@compile_kernel
def _build_shrunk_graph(
    u: Int32Array, v: Int32Array, x: Float64Array, supernodes: Int32Array, count: int
) -> tuple[Float32Matrix, Float32Matrix, Int32Matrix]:
    """For supernodes (a, b), return the maximum and minimum x of their edges, and the endpoint in a of the maximum."""
    max_values = np.zeros((count, count), np.float32)
    min_values = np.ones((count, count), np.float32)
    endpoints = np.empty((count, count), np.int32)
    for edge in range(len(x)):
        a, b = supernodes[u[edge]], supernodes[v[edge]]
        if a != b and min(a, b) >= 0:
            min_values[a, b] = min_values[b, a] = min(min_values[a, b], x[edge])
            if x[edge] > max_values[a, b]:
                max_values[a, b] = max_values[b, a] = x[edge]
                endpoints[a, b], endpoints[b, a] = u[edge], v[edge]
    return max_values, min_values, endpoints


@compile_kernel
def _unshrink_wheels(
    cuts: Int32Array, max_values: Float32Matrix, min_values: Float32Matrix, endpoints: Int32Matrix
) -> tuple[Int32Array, Int32Array, Float64Array]:
    """Replace each supernode in `cuts`, in place, by an endpoint of its spoke; return the pairs and their values."""
    u = np.empty(2 * len(cuts), np.int32)
    v = np.empty(2 * len(cuts), np.int32)
    x = np.empty(2 * len(cuts), np.float64)
    offset = count = 0
    while offset < len(cuts):
        rim_size = cuts[offset + 1] - 1
        rim_begin = offset + HEADER_SIZE + 1
        hub = cuts[rim_begin - 1]
        first_supernode = cuts[rim_begin]
        hub_node = endpoints[hub, first_supernode]
        cuts[rim_begin - 1] = hub_node
        for k in range(rim_size):
            supernode = cuts[rim_begin + k]
            successor = cuts[rim_begin + k + 1] if k + 1 < rim_size else first_supernode
            node = endpoints[supernode, hub]
            cuts[rim_begin + k] = node
            u[count], v[count] = node, hub_node
            x[count] = max_values[supernode, hub]
            u[count + 1], v[count + 1] = node, endpoints[successor, hub]
            x[count + 1] = min_values[supernode, successor]
            count += 2
        offset = rim_begin + rim_size
    return u[:count], v[:count], x[:count]
