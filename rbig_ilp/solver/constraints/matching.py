"""Components in which the one-per-source constraint leaves a maximum-weight bipartite matching problem.

That is the case when all records come from two restricted sources, or from one restricted source and others that have
no edges among themselves. The bound rests on star inequalities: a node joins at most one of its neighbours from one
source. Their duals are those of the matching, so the bound is tight without a tree.
"""

import math

import numpy as np

from rbig_ilp.arrays import BoolArray, Int32Array, Int64Array
from rbig_ilp.certificate.checker.inequalities import MAX_TWO_PARTITION_NODES
from rbig_ilp.certificate.sink import CertificateSink
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.pairs import (
    compute_pair_keys,
    enumerate_group_pairs,
    label_pair_components,
    select_edges,
    split_disconnected_clusters,
)
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.constraints.assignment import find_max_weight_matching
from rbig_ilp.solver.constraints.base import SolvedComponents
from rbig_ilp.solver.scaling import OPTIMALITY_GAP, Scale, is_integral
from rbig_ilp.solver.separators.cuts import HEADER_SIZE, TWO_PARTITION


def _find_bipartite_components(
    instance: Instance, source_ids: Int64Array, components: Int64Array
) -> tuple[BoolArray, BoolArray]:
    """Return the mask of the nodes of such components, and that of their column side: the higher source id."""
    min_sources = np.full(instance.n, source_ids.max(initial=0))
    max_sources = np.full(instance.n, -1)
    np.minimum.at(min_sources, components, source_ids)
    np.maximum.at(max_sources, components, source_ids)
    is_bipartite = min_sources < max_sources
    is_column = source_ids == max_sources[components]
    is_bipartite[components[~is_column & (source_ids != min_sources[components])]] = False
    pairs = np.concatenate((select_edges(instance, instance.w != 0), instance.cannot_link))
    unrestricted_pairs = pairs[(source_ids[pairs] < 0).all(axis=1) & np.equal(*components[pairs].T)]
    is_bipartite[components[unrestricted_pairs]] = False
    is_bipartite[components[instance.must_link[source_ids[instance.must_link] < 0]]] = False
    return is_bipartite[components], is_column


def _find_uncertifiable_nodes(degrees: Int64Array, max_links: int) -> BoolArray:
    """Return the centres of the stars whose pairs of leaves are too many for a certificate to list."""
    max_degree = MAX_TWO_PARTITION_NODES
    while (degrees[degrees < max_degree] ** 2).sum() > 2 * max_links:
        max_degree //= 2
    return degrees >= max_degree


def _select_members(groups: Int64Array) -> Int64Array:
    """Return a member of its group for each node; the labels in `groups` are below the node count."""
    members = np.empty(len(groups), np.int64)
    members[groups] = np.arange(len(groups))
    return members[groups]


class MatchingSolution:
    """Solves the bipartite components of `instance`. `max_links` is the limit of a certificate, if one is written.

    Attributes
    ----------
    solved_mask
        The nodes of the components that were solved.
    """

    def __init__(
        self, instance: Instance, source_ids: Int64Array, token: CancellationToken, max_links: int | None
    ) -> None:
        n, u, v, w = instance.n, instance.u, instance.v, instance.w
        self._instance = instance
        self._source_ids = source_ids
        self._components = components = split_disconnected_clusters(instance, np.zeros(n, np.int64))
        node_mask, is_column = _find_bipartite_components(instance, source_ids, components)
        self._partners = np.full(n, -1)
        self._partners[instance.must_link] = instance.must_link[:, ::-1]
        is_matchable = (w > 0) & (is_column[u] != is_column[v]) & (self._partners[u] < 0) & (self._partners[v] < 0)
        if len(instance.cannot_link):
            is_matchable &= ~np.isin(u.astype(np.int64) * n + v, compute_pair_keys(n, instance.cannot_link))
        if max_links is not None:
            degrees = np.bincount(select_edges(instance, is_matchable & node_mask[u]).ravel(), minlength=n)
            node_mask &= ~np.isin(components, components[_find_uncertifiable_nodes(degrees, max_links)])

        edge_mask = node_mask[u] & node_mask[v]
        self._scale = Scale.from_weights(w[edge_mask], float(w[edge_mask].max(initial=0)))
        scaled_weights = self._scale.to_integer(np.where(edge_mask, w, 0))
        edges = np.flatnonzero(is_matchable & edge_mask)
        ends = np.where(is_column[u[edges]], (v[edges], u[edges]), (u[edges], v[edges])).astype(np.int64)
        order = np.argsort(ends[0], kind="stable")
        edges = edges[order]
        self._ends = np.ascontiguousarray(ends[:, order])  # the row and the column node of each edge
        matched = np.empty(0, np.int64)
        self._duals = np.zeros(n, np.int64)
        if len(edges):
            rows, columns = self._ends
            matched, self._duals = find_max_weight_matching(
                rows, columns, scaled_weights[edges], source_ids >= 0, token
            )
        self._labels = label_pair_components(n, self._ends.T[matched], instance.must_link)

        # The remaining arrays are indexed by component.
        violated = np.flatnonzero(edge_mask & ((self._labels[u] == self._labels[v]) != (w > 0)))
        self._costs = np.bincount(components[u[violated]], np.abs(w[violated]), n).astype(np.float64)
        self._scaled_costs = np.zeros(n, np.int64)
        np.add.at(self._scaled_costs, components[u[violated]], np.abs(scaled_weights[violated]))
        self._duality_gaps = np.zeros(n, np.int64)
        np.add.at(self._duality_gaps, components, self._duals)
        np.subtract.at(self._duality_gaps, components[self._ends[0, matched]], scaled_weights[edges[matched]])
        # Where the common scale has lost too many digits, the tree takes over with a scale of the component's own.
        rounding_losses = self._costs - np.ldexp(self._scaled_costs.astype(np.float64), -self._scale.exponent)
        tolerance = 0 if is_integral(w) else OPTIMALITY_GAP / 2
        self.solved_mask = node_mask & (rounding_losses <= tolerance * self._costs)[components]

    def to_components(self) -> SolvedComponents:
        """Return the result. The unproven components become one, so that their bound is summed and rounded exactly."""
        components = _select_members(self._components)
        is_representative = self.solved_mask & (components == np.arange(len(components)))
        costs = np.where(is_representative, self._costs[self._components], 0.0)
        scaled_bounds = np.where(is_representative, (self._scaled_costs - self._duality_gaps)[self._components], 0)
        bounds = scaled_bounds.astype(np.float64)
        bounds = np.where(bounds.astype(np.int64) > scaled_bounds, np.nextafter(bounds, 0), bounds)  # round down
        bounds = np.ldexp(bounds, -self._scale.exponent)
        unproven_mask = self.solved_mask & (self._duality_gaps > 0)[self._components]
        if unproven_mask.any():
            cost = costs[unproven_mask].sum()
            bound = self._scale.to_float(max(int(scaled_bounds[unproven_mask].sum()), 0))
            costs[unproven_mask] = bounds[unproven_mask] = 0
            components[unproven_mask] = representative = np.flatnonzero(unproven_mask)[0]
            costs[representative] = cost
            bounds[representative] = math.ceil(bound) if is_integral(self._instance.w) else bound
        nodes = np.flatnonzero(self.solved_mask)
        labels = _select_members(self._labels)
        return SolvedComponents(
            nodes, components[nodes], labels[nodes], costs[nodes], bounds[nodes], unproven_mask[nodes]
        )

    def certify(self, certificate: CertificateSink) -> None:
        """Record one proof for all solved components, with a star inequality per node that has a positive dual."""
        instance = self._instance
        centers, leaves = np.concatenate((self._ends, self._ends[::-1]), axis=1)
        spokes = np.flatnonzero(self.solved_mask[centers] & (self._duals[centers] > 0))
        spokes = spokes[np.argsort(centers[spokes], kind="stable")]
        centers, leaves = centers[spokes], leaves[spokes]
        certificate.assume_cannot_links(self._collect_links(centers, leaves))

        # The checker numbers the nodes of a component after contracting its must-links.
        nodes = np.flatnonzero(self.solved_mask)
        local_indices = np.cumsum(self.solved_mask) - 1
        must_link = instance.must_link[self.solved_mask[instance.must_link[:, 0]]]
        node_map = label_pair_components(len(nodes), local_indices[must_link])[local_indices]
        star_centers, first_leaves, leaf_counts = np.unique(centers, return_index=True, return_counts=True)
        ones = np.ones_like(leaf_counts)
        prefixes = np.column_stack((TWO_PARTITION * ones, leaf_counts + 1, ones, node_map[star_centers]))
        packed_cuts = np.insert(node_map[leaves], np.repeat(first_leaves, HEADER_SIZE + 1), prefixes.ravel())
        certificate.open_component(nodes, *self._scale)
        certificate.record_bound(packed_cuts, self._duals[star_centers])
        certificate.close_proof()

    def _collect_links(self, centers: Int64Array, leaves: Int64Array) -> Int32Array:
        """Return the cannot-links that the proof needs: among leaves, on positive edges, and around must-links."""
        instance = self._instance
        edges = select_edges(instance, (instance.w > 0) & self.solved_mask[instance.u])
        nodes, neighbors = np.concatenate((edges, edges[:, ::-1])).T
        partner_pairs = np.column_stack((self._partners[nodes], neighbors))[self._partners[nodes] >= 0]
        links = np.concatenate((enumerate_group_pairs(leaves, centers), edges, partner_pairs))
        return links[np.equal(*self._source_ids[links].T) & (links[:, 0] != links[:, 1])]
