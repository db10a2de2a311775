"""Decomposition of an instance into the components of its positive edges, in O(n + m).

No optimal cluster needs to span two components, so each can be solved independently.
"""

from functools import cached_property

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.graph.components import find_representatives, group_by_key, label_components
from rbig_ilp.model.instance import Instance
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.jit import to_kernel_layout
from rbig_ilp.solver.presolve.enumeration import EnumerationParameters, enumerate_components

COMPONENTS_PER_CALL = 500


class ComponentDecomposition:
    """The components among the nodes in `node_mask`, which no positive edge joins to the other nodes.

    Constraints count as edges of infinite weight. Nodes are numbered by their index in `nodes`.

    Attributes
    ----------
    components, representatives
        The component of each node, and the first node of each component.
    has_lazy_constraints
        The components that meet `lazy_mask`: their explicit constraints do not imply all of the problem's.
    needs_search
        The components with a negative edge or with lazy constraints. Each of the others is one cluster.
    edge_counts
        The number of edges of each component that needs a search.
    """

    def __init__(self, instance: Instance, node_mask: BoolArray, lazy_mask: BoolArray | None = None) -> None:
        self.nodes = np.flatnonzero(node_mask).astype(np.int32)
        u, v, w = _list_edges_and_constraints(instance)
        if len(self.nodes) < instance.n:
            edges = np.flatnonzero(node_mask[u] & node_mask[v])
            local_indices = np.cumsum(node_mask, dtype=np.int32) - np.int32(1)
            u, v, w = local_indices[u[edges]], local_indices[v[edges]], w[edges]
        self._u, self._v, self._w = u, v, w
        self.components = label_components(len(self.nodes), u, v, w > 0)
        self.count = int(self.components.max(initial=-1)) + 1
        self._node_indptr, self._members = group_by_key(self.components, self.count)
        self.representatives = self._members[self._node_indptr[:-1]]
        self.has_lazy_constraints = np.zeros(self.count, np.bool_)
        if lazy_mask is not None:
            self.has_lazy_constraints[self.components[lazy_mask[self.nodes]]] = True
        edge_components = self.components[u]
        is_internal = edge_components == self.components[v]
        self.needs_search = self.has_lazy_constraints.copy()
        self.needs_search[edge_components[is_internal & (w < 0)]] = True
        edge_components[~(is_internal & self.needs_search[edge_components])] = -1
        self._edge_indptr, self._edges = group_by_key(edge_components, self.count)
        self.edge_counts = np.diff(self._edge_indptr)

    def enumerate_small_components(
        self, labels: Int32Array, costs: Float64Array, parameters: EnumerationParameters, token: CancellationToken
    ) -> BoolArray:
        """Return the mask of the components that enumeration solves, and fill in their `labels` and `costs`."""
        solved_mask = np.zeros(self.count, np.bool_)
        for start in range(0, self.count, COMPONENTS_PER_CALL):
            if start and token.poll_should_stop():
                break
            stop = start + COMPONENTS_PER_CALL
            solved_mask[start:stop] = enumerate_components(
                self._node_indptr[start : stop + 1],
                self._members,
                self._edge_indptr[start : stop + 1],
                self._edges,
                self._u,
                self._v,
                self._w,
                parameters.max_component_nodes,
                parameters.max_steps,
                labels,
                costs[start:stop],
            )
        if solved_mask.any():  # split the clusters that only edges of weight 0 hold together
            edge_mask = (labels[self._u] == labels[self._v]) & (self._w > 0)
            clusters = label_components(len(labels), self._u, self._v, edge_mask)
            labels[:] = find_representatives(clusters)[clusters]
        return solved_mask & ~self.has_lazy_constraints

    def compute_singleton_cost(self, components: Int64Array) -> float:
        """Return the finite positive weight of `components`, each of which needs a search."""
        edges = _concatenate_segments(self._edge_indptr, self._edges, components)
        w = self._w[edges] if len(edges) < len(self._w) else self._w
        return float(np.maximum(w[: np.count_nonzero(np.isfinite(w))], 0).sum())  # constraints come last

    def extract_components(self, components: Int64Array) -> tuple[Int32Array, Instance]:
        """Return the nodes of `components` and their disjoint union, in time proportional to its size."""
        nodes = _concatenate_segments(self._node_indptr, self._members, components)
        edges = _concatenate_segments(self._edge_indptr, self._edges, components)
        u, v, w = self._u, self._v, self._w
        if len(edges) < len(w):
            u, v, w = u[edges], v[edges], w[edges]
        if len(nodes) < len(self.nodes):
            self._local_indices[nodes] = np.arange(len(nodes))
            u, v = self._local_indices[u], self._local_indices[v]
        m = int(np.count_nonzero(np.isfinite(w)))  # constraints come last
        links = np.stack([u[m:], v[m:]], axis=1)
        is_must_link = w[m:] > 0
        return nodes, Instance([""] * len(nodes), u[:m], v[:m], w[:m], links[is_must_link], links[~is_must_link])

    @cached_property
    def _local_indices(self) -> Int32Array:
        return np.empty(len(self.nodes), np.int32)


def _list_edges_and_constraints(instance: Instance) -> tuple[Int32Array, Int32Array, Float64Array]:
    """Return u < v and w, in the layout that the kernels are compiled for."""
    u, v, w = instance.u, instance.v, instance.w
    if len(instance.must_link) or len(instance.cannot_link):
        links = np.concatenate([instance.must_link, instance.cannot_link])
        u = np.concatenate((u, np.minimum(*links.T)))
        v = np.concatenate((v, np.maximum(*links.T)))
        w = np.concatenate((w, np.where(np.arange(len(links)) < len(instance.must_link), np.inf, -np.inf)))
    return to_kernel_layout(u, np.int32), to_kernel_layout(v, np.int32), to_kernel_layout(w, np.float64)


def _concatenate_segments(indptr: Int32Array, values: Int32Array, segments: Int64Array) -> Int32Array:
    """Return the values of some CSR segments in ascending order."""
    if len(segments) == 1:
        return values[indptr[segments[0]] : indptr[segments[0] + 1]]
    sizes = indptr[segments + 1] - indptr[segments]
    return np.sort(values[np.repeat(indptr[segments + 1] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())])
