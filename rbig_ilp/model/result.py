"""What a solve returns, and what it reports on the way."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from rbig_ilp.arrays import BoolArray, Int64Array
from rbig_ilp.errors import import_optional
from rbig_ilp.model.instance import Instance

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Status = Literal["optimal", "gap_limit", "time_limit", "interrupted", "feasible"]


def _compute_relative_gap(cost: float, lower_bound: float) -> float:
    return (cost - lower_bound) / cost if cost > 0 else 0.0


@dataclass(frozen=True)
class Progress:
    """The state of a running solve.

    Attributes
    ----------
    seconds, cost, lower_bound, tree_nodes
        As in `Result`, so far.
    """

    seconds: float
    cost: float
    lower_bound: float
    tree_nodes: int

    @property
    def gap(self) -> float:
        """(cost - lower_bound) / cost."""
        return _compute_relative_gap(self.cost, self.lower_bound)


@dataclass(frozen=True, eq=False)
class Result:
    """The best clustering that a solve found, and what is proven about it.

    Attributes
    ----------
    nodes, labels
        The node ids and the cluster of each. Clusters are numbered from 0 in the order of their first members.
    cost, lower_bound
        The disagreement of `labels`. No feasible clustering costs less than `lower_bound`.
    status
        "optimal", or what stopped the search: "gap_limit", "time_limit" or "interrupted". It is "feasible" only for a
        clustering that was found for other weights than those of `instance`.
    seconds, tree_nodes
        The duration of the solve, without reading the input or loading kernels, and the tree nodes that all
        threads processed.
    unproven, unproven_nodes
        The mask and the number of the nodes in components that are not proven optimal.
    history
        The cost and the bound over time.
    instance
        The input as it was read.
    modularity, modularity_bound
        If modularity was maximised: its value, and an upper bound on it.
    stable_cluster_ids
        With `previous`: the id of each cluster.
    """

    nodes: Sequence[str] = field(repr=False)
    labels: Int64Array
    cost: float
    lower_bound: float
    status: Status
    seconds: float
    tree_nodes: int = 0
    unproven_nodes: int = 0
    history: Sequence[Progress] = field(default=(), repr=False)
    instance: Instance | None = field(default=None, repr=False)
    unproven: BoolArray | None = field(default=None, repr=False)
    modularity: float | None = None
    modularity_bound: float | None = None
    stable_cluster_ids: NDArray[Any] | None = field(default=None, repr=False)

    @property
    def gap(self) -> float:
        """(cost - lower_bound) / cost."""
        return _compute_relative_gap(self.cost, self.lower_bound)

    @property
    def cluster_count(self) -> int:
        """The number of clusters."""
        return int(self.labels.max(initial=-1)) + 1

    @property
    def cluster_ids(self) -> NDArray[Any]:
        """Each node's cluster as it is written out: `labels`, or the ids carried over from an earlier result."""
        return self.labels if self.stable_cluster_ids is None else self.stable_cluster_ids[self.labels]

    @property
    def _node_objects(self) -> Sequence[Hashable]:
        return self.nodes if self.instance is None or self.instance.node_objects is None else self.instance.node_objects

    def clusters(self) -> list[set[Hashable]]:
        """Return the clusters as sets, largest first, like networkx's communities. A graph's nodes keep their type."""
        clusters: list[set[Hashable]] = [set() for _ in range(self.cluster_count)]
        for node, label in zip(self._node_objects, self.labels.tolist(), strict=True):
            clusters[label].add(node)
        return sorted(clusters, key=len, reverse=True)

    def to_dict(self) -> dict[Hashable, Any]:
        """Return the cluster id of each node."""
        return dict(zip(self._node_objects, self.cluster_ids.tolist(), strict=True))

    def to_polars(self) -> "pl.DataFrame":
        """Return a frame with the columns `node` and `cluster`; ids that came as integers stay integers."""
        import polars as pl

        are_integers = all(isinstance(node, int | np.integer) for node in self._node_objects)
        nodes = pl.Series(list(self._node_objects)) if are_integers else pl.Series(list(self.nodes), dtype=pl.String)
        return pl.DataFrame({"node": nodes, "cluster": self.cluster_ids})

    def to_pandas(self) -> "pd.DataFrame":
        """Return a frame with the columns `node` and `cluster`."""
        return import_optional("pandas", "pandas").DataFrame(
            {"node": list(self._node_objects), "cluster": self.cluster_ids}
        )

    def pairs_to_polars(self, overruled_only: bool = False) -> "pl.DataFrame":
        """Return the edges with the clusters of their ends.

        Parameters
        ----------
        overruled_only
            Return only the edges that the clustering disagrees with, by descending absolute weight.

        Returns
        -------
        polars.DataFrame
            Its column `overruled` is "cut" for a positive edge that is cut, "joined" for a negative one that is not.
        """
        import polars as pl

        if self.instance is None:
            raise ValueError("this result does not hold its instance")
        u, v, w = self.instance.u, self.instance.v, self.instance.w
        together = self.labels[u] == self.labels[v]
        violations = (~together & (w > 0)) + 2 * (together & (w < 0))
        if overruled_only:
            rows = np.flatnonzero(violations)
            rows = rows[np.argsort(-np.abs(w[rows]), kind="stable")]
            u, v, w, violations = u[rows], v[rows], w[rows], violations[rows]
        nodes, ids = self.to_polars()
        columns = {"left": nodes[u], "right": nodes[v], "weight": pl.Series(w)}
        if self.instance.value_kind in ("probability", "match-weight"):
            columns["probability"] = pl.Series(np.exp(-np.logaddexp(0, -w))).round_sig_figs(12)
        violation_names = pl.Series([None, "cut", "joined"])
        return pl.DataFrame(
            {**columns, "left_cluster": ids[u], "right_cluster": ids[v], "overruled": violation_names[violations]}
        )

    def pairs_to_pandas(self, overruled_only: bool = False) -> "pd.DataFrame":
        """Return the table of `pairs_to_polars` as a pandas frame."""
        columns = {column.name: column.to_numpy() for column in self.pairs_to_polars(overruled_only)}
        return import_optional("pandas", "pandas").DataFrame(columns)
