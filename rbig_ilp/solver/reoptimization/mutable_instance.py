"""An instance that can be changed edge by edge. It copies on write, so the instance that it came from never changes."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Float64Array, Int32Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance

MAX_ABSOLUTE_WEIGHT = 1e290  # so that no sum of weights overflows


def validate_weights(values: ArrayLike, count: int | None = None) -> Float64Array:
    """Return `values` as `count` weights, or as a scalar if `count` is None."""
    try:
        weights = np.broadcast_to(np.asarray(values, np.float64), () if count is None else count)
    except (TypeError, ValueError) as error:
        raise InputError(f"the weights cannot be read: {error}", "Give one number per pair.") from error
    if not (np.abs(weights) <= MAX_ABSOLUTE_WEIGHT).all():
        raise InputError(
            f"a weight is not a number between {-MAX_ABSOLUTE_WEIGHT:g} and {MAX_ABSOLUTE_WEIGHT:g}",
            "For a hard constraint, use a must-link or a cannot-link.",
        )
    return weights


def validate_pairs(u: ArrayLike, v: ArrayLike, n: int) -> Int32Array:
    """Return the node indices `u` and `v` as one row per pair."""
    if np.ndim(u) != 1 or np.shape(u) != np.shape(v):
        raise InputError("u and v differ in shape", "Give two flat arrays of the same length.")
    pairs = np.stack([np.asarray(u), np.asarray(v)], axis=1)
    if pairs.size and (
        pairs.dtype.kind not in "iu" or pairs.min() < 0 or pairs.max() >= n or (pairs[:, 0] == pairs[:, 1]).any()
    ):
        raise InputError("a pair does not name two nodes", f"Give two different indices from 0 to {n - 1}.")
    return pairs.astype(np.int32)


class MutableInstance:
    """Changing an existing edge takes logarithmic time. New edges are buffered and inserted together."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._owns_weights = False
        self._new_edges: dict[tuple[int, int], float] = {}
        self._node_indices: dict[str, int] | None = None

    def get_view(self) -> Instance:
        """Return the instance for immediate use; later changes may show in its weights."""
        if self._new_edges:
            u, v = np.array(list(self._new_edges)).T
            w = np.array(list(self._new_edges.values()))
            self._new_edges = {}
            self._insert_edges(u, v, w)
        return self._instance

    def create_snapshot(self) -> Instance:
        instance = self.get_view()
        self._owns_weights = False
        return instance

    def find_node(self, node: Any) -> int:
        if (index := self._get_node_indices().get(str(node))) is None:
            raise InputError(f"there is no node {str(node)!r}", "Check the id, or add it with add_node.")
        return index

    def find_pair(self, a: Any, b: Any) -> tuple[int, int]:
        """Return the indices of two node ids in ascending order."""
        i, j = sorted((self.find_node(a), self.find_node(b)))
        if i == j:
            raise InputError(f"{a!r} is paired with itself", "Name two different nodes.")
        return i, j

    def get_weight(self, i: int, j: int) -> float:
        edge = self._find_edge(i, j)
        return self._new_edges.get((i, j), 0.0) if edge is None else float(self._instance.w[edge])

    def set_weight(self, i: int, j: int, weight: float) -> None:
        if (edge := self._find_edge(i, j)) is None:
            self._new_edges[i, j] = weight
        else:
            self._get_writable_weights()[edge] = weight

    def set_weights(
        self, u: Int64Array, v: Int64Array, w: Float64Array
    ) -> tuple[Int64Array, Int64Array, Float64Array, Float64Array]:
        """Return the distinct pairs with their old and new weights. Of duplicates, the last counts."""
        instance = self.get_view()
        keys, last_indices = np.unique((np.minimum(u, v) * instance.n + np.maximum(u, v))[::-1], return_index=True)
        u, v = np.divmod(keys, instance.n)
        w = w[::-1][last_indices]
        edge_keys = self._compute_edge_keys()
        edges = edge_keys.searchsorted(keys)
        is_edge = np.append(edge_keys, -1)[edges] == keys
        old_weights = np.zeros(len(w))
        old_weights[is_edge] = instance.w[edges[is_edge]]
        self._get_writable_weights()[edges[is_edge]] = w[is_edge]
        if not is_edge.all():
            self._insert_edges(u[~is_edge], v[~is_edge], w[~is_edge])
        return u, v, old_weights, w

    def set_constraints(self, must_link: Int32Array, cannot_link: Int32Array) -> None:
        self._instance = replace(self._instance, must_link=must_link, cannot_link=cannot_link)

    def add_node(self, node: Any, source: str) -> None:
        node_indices = self._get_node_indices()
        if str(node) in node_indices:
            raise InputError(f"the node {str(node)!r} exists already", "Choose another id, or use set_weight.")
        node_indices[str(node)] = self._instance.n
        self._instance = self._instance.add_nodes([str(node)], [source], [node])

    def _get_node_indices(self) -> dict[str, int]:
        if self._node_indices is None:
            self._node_indices = dict(self._instance.index)
        return self._node_indices

    def _get_writable_weights(self) -> Float64Array:
        if not self._owns_weights:
            self._instance = replace(self._instance, w=self._instance.w.copy())
            self._owns_weights = True
        return self._instance.w

    def _compute_edge_keys(self) -> Int64Array:
        return self._instance.u.astype(np.int64) * self._instance.n + self._instance.v

    def _find_edge(self, i: int, j: int) -> int | None:
        u, v = self._instance.u, self._instance.v
        start, stop = u.searchsorted(np.array([i, i + 1], u.dtype))
        edge = int(start + v[start:stop].searchsorted(j))
        return edge if edge < stop and v[edge] == j else None

    def _insert_edges(self, u: Int64Array, v: Int64Array, w: Float64Array) -> None:
        instance = self._instance
        order = np.lexsort((v, u))
        indices = self._compute_edge_keys().searchsorted((u * instance.n + v)[order])
        self._instance = replace(
            instance,
            u=np.insert(instance.u, indices, u[order]),
            v=np.insert(instance.v, indices, v[order]),
            w=np.insert(instance.w, indices, w[order]),
        )
        self._owns_weights = True
