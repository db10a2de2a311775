"""Building the integer graph of each component record, and collecting the bounds that their proofs establish.

Invariant: no clustering costs more in a component's integer graph, scaled back, than in the instance. Components are
disjoint, so their bounds add up.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.certificate.checker.array_operations import concatenate_ranges, sum_integers_exactly
from rbig_ilp.certificate.checker.graph import MAX_TOTAL_WEIGHT, Cost, Graph, check_nodes, compute_pair_keys
from rbig_ilp.certificate.checker.replay import replay_proof
from rbig_ilp.certificate.format import Record, require_valid
from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import find_connected_components

# Sufficient to scale any float64 into the range of int64.
MAX_SCALING_EXPONENT = 1200


class ComponentBounds:
    """The disjoint node sets that have proofs, and in `lower_bounds` the best bound of each.

    `must_link_keys` and `cannot_link_keys` are the ascending pair keys of the constraints that the proofs may assume.
    """

    def __init__(self, instance: Instance, must_link_keys: Int64Array, cannot_link_keys: Int64Array) -> None:
        self._instance = instance
        self._must_link_keys = must_link_keys
        self._cannot_link_keys = cannot_link_keys
        self._edge_keys = instance.u.astype(np.int64) * instance.n + instance.v
        if (instance.u >= instance.v).any() or (self._edge_keys[1:] <= self._edge_keys[:-1]).any():
            raise InputError("the instance's pairs are not distinct and sorted", "Build it with Instance.from_pairs.")
        self._component_of_node = np.full(instance.n, -1)
        self._local_indices = np.zeros(instance.n, np.int64)
        self._sizes: list[int] = []
        self.lower_bounds: list[Fraction] = []

    def check_proof(self, fields: list[np.ndarray], records: Iterator[Record]) -> None:
        """Check the component record with these `fields`, and consume its proof from `records`."""
        nodes, exponents, caps = fields
        require_valid(len(exponents) == len(caps) == 1, "the scale is invalid")
        exponent = int(exponents[0])
        cap = float(caps[0])
        require_valid(abs(exponent) <= MAX_SCALING_EXPONENT and cap >= 0, "the scale is invalid")
        nodes = nodes.astype(np.int64)
        component = self._register_component(nodes)
        graph, fixed_cost = self._build_graph(nodes, exponent, cap)
        bound = fixed_cost + replay_proof(graph, records)
        require_valid(bound < math.inf, "the must-links and cannot-links contradict each other")
        self.lower_bounds[component] = max(self.lower_bounds[component], int(bound) / Fraction(2) ** exponent)

    def _register_component(self, nodes: Int64Array) -> int:
        check_nodes(nodes, self._instance.n)
        require_valid(len(nodes) and (nodes[1:] > nodes[:-1]).all(), "the nodes of a component are not ascending")
        component = int(self._component_of_node[nodes[0]])
        is_new = component < 0
        require_valid(
            (self._component_of_node[nodes] == component).all() and (is_new or self._sizes[component] == len(nodes)),
            "two components overlap",
        )
        if is_new:
            component = len(self._sizes)
            self._component_of_node[nodes] = component
            self._local_indices[nodes] = np.arange(len(nodes))
            self._sizes.append(len(nodes))
            self.lower_bounds.append(Fraction(0))
        return component

    def _build_graph(self, nodes: Int64Array, exponent: int, cap: float) -> tuple[Graph, Cost]:
        """Return the component's integer graph with its constraints applied, and the cost that they fix."""
        n = len(nodes)
        edge_indices, u, v = self._select_pairs(self._edge_keys, nodes)
        _, must_u, must_v = self._select_pairs(self._must_link_keys, nodes)
        _, cannot_u, cannot_v = self._select_pairs(self._cannot_link_keys, nodes)
        w = self._instance.w[edge_indices]
        # Omitting an edge or a constraint is a relaxation. Those between positive components are never violated.
        positive_component = find_connected_components(n, np.append(u[w > 0], must_u), np.append(v[w > 0], must_v))
        edge_mask = positive_component[u] == positive_component[v]
        cannot_mask = positive_component[cannot_u] == positive_component[cannot_v]
        graph = Graph(n, (u * n + v)[edge_mask], _scale_weights(w[edge_mask], exponent, cap), np.empty(0, np.int64))
        graph, cannot_link_cost = graph.forbid_pairs(compute_pair_keys(n, cannot_u, cannot_v)[cannot_mask])
        graph, must_link_cost = graph.contract_pairs(must_u, must_v)
        return graph, cannot_link_cost + must_link_cost

    def _select_pairs(self, sorted_keys: Int64Array, nodes: Int64Array) -> tuple[Int64Array, Int64Array, Int64Array]:
        """Return the indices of the `sorted_keys` within a registered component, and their local endpoints."""
        if not len(sorted_keys):
            return sorted_keys, sorted_keys, sorted_keys
        n = self._instance.n
        starts = sorted_keys.searchsorted(nodes * n)
        indices, local_u = concatenate_ranges(starts, sorted_keys.searchsorted((nodes + 1) * n) - starts)
        v = sorted_keys[indices] % n
        mask = self._component_of_node[v] == self._component_of_node[nodes[0]]
        return indices[mask], local_u[mask], self._local_indices[v[mask]]


def _scale_weights(weights: Float64Array, exponent: int, cap: float) -> Int64Array:
    """Return integer weights. Capping and truncation move each towards 0, which increases no clustering's cost."""
    overflow_limit = 2.0 * MAX_TOTAL_WEIGHT  # fits int64, and fails the check below
    with np.errstate(over="ignore", under="ignore"):
        scaled = np.ldexp(weights.clip(-cap, cap), exponent).clip(-overflow_limit, overflow_limit).astype(np.int64)
    require_valid(sum_integers_exactly(np.abs(scaled)) <= MAX_TOTAL_WEIGHT, "the scaled weights sum to more than 2^57")
    return scaled
