"""An instance: named nodes, weighted edges and hard constraints."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.errors import InputError


def _create_empty_pairs() -> Int32Array:
    return np.empty((0, 2), np.int32)


@dataclass(frozen=True, eq=False)
class Instance:
    """A weighted graph with hard pairwise constraints. Positive weights attract, and a non-edge weighs 0.

    Attributes
    ----------
    nodes
        The node ids, in label order.
    u, v, w
        Edge e joins the node indices `u[e] < v[e]` with the finite weight `w[e]`. Edges are distinct and sorted.
    must_link, cannot_link
        One pair of node indices per row.
    format
        The name of the input format.
    value_kind
        What the input's values were. For "probability" and "match-weight", `w` holds natural log odds.
    reading
        How the values became weights, in words.
    columns
        For a table, the name of the column that was used in each role, such as "left", "right" and "value".
    notes
        Decisions of the reader that a user should know of.
    sources
        The data set of each record, "" if unknown. Like the remaining fields, it is None if the input has none.
    self_loop_weights
        The weight of each node's self-loop, which only modularity counts.
    display_names
        The labels of numbered nodes, as Pajek files give them.
    node_objects
        The caller's own node objects, of which the ids are the text.
    """

    nodes: Sequence[str]
    u: Int32Array
    v: Int32Array
    w: Float64Array
    must_link: Int32Array = field(default_factory=_create_empty_pairs)
    cannot_link: Int32Array = field(default_factory=_create_empty_pairs)
    format: str = ""
    value_kind: str = "weight"
    reading: str = ""
    notes: tuple[str, ...] = ()
    sources: Sequence[str] | None = None
    self_loop_weights: Float64Array | None = None
    display_names: Sequence[str] | None = None
    node_objects: Sequence[Hashable] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Instance of {self.n} nodes and {len(self.w)} pairs>"

    @classmethod
    def from_pairs(cls, nodes: Sequence[str], u: ArrayLike, v: ArrayLike, w: ArrayLike) -> Self:
        """Build an instance from edges in any order and direction.

        Parameters
        ----------
        nodes
            The node ids.
        u, v, w
            The node indices and the weight of each edge. Parallel edges are summed, and self-loops dropped.

        Returns
        -------
        Instance
        """
        n = len(nodes)
        left, right = np.asarray(u, np.int64), np.asarray(v, np.int64)
        values = np.asarray(w, np.float64)
        if left.ndim != 1 or not left.shape == right.shape == values.shape:
            raise InputError("u, v and w differ in shape", "Give three flat arrays with one entry for each pair.")
        if len(left) and not 0 <= min(left.min(), right.min()) <= max(left.max(), right.max()) < n:
            raise InputError("a node index is out of range", f"Give indices from 0 to {n - 1}.")
        edge_mask = left != right
        if not np.isfinite(values[edge_mask]).all():
            raise InputError("a weight is nan or infinite", "Give finite weights; constraints can force a pair.")
        keys = np.minimum(left, right) * n + np.maximum(left, right)
        keys, edge_indices = np.unique(keys[edge_mask], return_inverse=True)
        weights = np.bincount(edge_indices, values[edge_mask]).astype(np.float64)
        return cls(nodes, (keys // n).astype(np.int32), (keys % n).astype(np.int32), weights)

    @property
    def n(self) -> int:
        """The number of nodes."""
        return len(self.nodes)

    @cached_property
    def index(self) -> dict[str, int]:
        """The index of each node id."""
        return {node: index for index, node in enumerate(self.nodes)}

    def cost(self, labels: Int64Array) -> float:
        """Return the disagreement: the positive weight that is cut plus the absolute negative weight that is not."""
        together = labels[self.u] == labels[self.v]
        return float(np.abs(self.w[together != (self.w > 0)]).sum())

    def extract_subgraph(self, node_mask: BoolArray) -> Self:
        """Return the instance induced by the nodes in `node_mask`, with their attributes and constraints."""
        indices = np.flatnonzero(node_mask).tolist()
        new_index = (np.cumsum(node_mask) - 1).astype(np.int32)
        edge_mask = node_mask[self.u] & node_mask[self.v]

        def select_entries(values: Sequence[Any] | None) -> Any:
            return None if values is None else [values[index] for index in indices]

        return replace(
            self,
            nodes=select_entries(self.nodes),
            u=new_index[self.u[edge_mask]],
            v=new_index[self.v[edge_mask]],
            w=self.w[edge_mask],
            must_link=new_index[self.must_link[node_mask[self.must_link].all(axis=1)]],
            cannot_link=new_index[self.cannot_link[node_mask[self.cannot_link].all(axis=1)]],
            sources=select_entries(self.sources),
            self_loop_weights=None if self.self_loop_weights is None else self.self_loop_weights[node_mask],
            display_names=select_entries(self.display_names),
            node_objects=select_entries(self.node_objects),
        )

    def add_nodes(
        self, ids: Sequence[str], sources: Sequence[str] | None = None, node_objects: Sequence[Hashable] | None = None
    ) -> Self:
        """Return the instance with isolated nodes appended. `sources` defaults to unknown, `node_objects` to `ids`."""

        def append_entries(values: Sequence[Any] | None, entries: Sequence[Any]) -> Any:
            return None if values is None else [*values, *entries]

        return replace(
            self,
            nodes=[*self.nodes, *ids],
            sources=append_entries(self.sources, [""] * len(ids) if sources is None else sources),
            self_loop_weights=None if self.self_loop_weights is None else np.pad(self.self_loop_weights, (0, len(ids))),
            display_names=append_entries(self.display_names, ids),
            node_objects=append_entries(self.node_objects, ids if node_objects is None else node_objects),
        )
