"""Carrying the cluster ids of an earlier result over to new data."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rbig_ilp.arrays import Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.pairs import enumerate_group_pairs

MAX_INT64_DIGITS = 18


@dataclass(frozen=True, eq=False)
class PreviousClustering:
    """`cluster_indices[i]` is the index in `ids` of node i's earlier cluster, or -1 if the node is new."""

    cluster_indices: Int64Array
    ids: list[str]

    @classmethod
    def apply(
        cls, instance: Instance, clusters_by_node: dict[str, str], keep_together: bool, drop_missing: bool
    ) -> tuple[Instance, Self]:
        """Align an earlier result to `instance`.

        With `keep_together`, all earlier records are added to the instance, and must-links hold their clusters.
        """
        missing_nodes = sorted(node for node in clusters_by_node if node not in instance.index)
        if missing_nodes and not drop_missing:
            if not keep_together:
                raise InputError(
                    f"the input lacks {len(missing_nodes):,} of the earlier result's records, "
                    f"such as {missing_nodes[0]!r}",
                    "If it holds only the new pairs, add `keep_together=True`; if the records were deleted, "
                    "`drop_missing=True`; if they have no pairs, list them with `nodes`.",
                )
            instance = _add_earlier_nodes(instance, missing_nodes)
        ids = sorted(set(clusters_by_node.values()), key=lambda text: (len(text), text))
        indices_by_id: dict[str | None, int] = {None: -1, **{cluster: index for index, cluster in enumerate(ids)}}
        cluster_indices = np.array([indices_by_id[clusters_by_node.get(node)] for node in instance.nodes], np.int64)
        if keep_together:
            old_nodes = np.flatnonzero(cluster_indices >= 0)
            links = enumerate_group_pairs(old_nodes, cluster_indices[old_nodes], 1)
            instance = replace(instance, must_link=np.concatenate((instance.must_link, links)))
        return instance, cls(cluster_indices, ids)

    @property
    def labels(self) -> Int64Array:
        """The earlier clustering, with each new node as a singleton."""
        singleton_labels = len(self.ids) + np.arange(len(self.cluster_indices))
        return np.where(self.cluster_indices >= 0, self.cluster_indices, singleton_labels)

    def assign_cluster_ids(self, labels: Int64Array) -> NDArray[Any]:
        """Return an id per cluster. Earlier ids go greedily by overlap; the other clusters get unused integers."""
        clusters, old_clusters, overlaps = self._compute_overlaps(labels)
        order = np.lexsort((clusters, old_clusters, -overlaps))
        inherited_ids: dict[int, str] = {}
        assigned_old_clusters = set()
        for cluster, old_cluster in zip(clusters[order].tolist(), old_clusters[order].tolist(), strict=True):
            if cluster not in inherited_ids and old_cluster not in assigned_old_clusters:
                inherited_ids[cluster] = self.ids[old_cluster]
                assigned_old_clusters.add(old_cluster)
        integer_ids = [int(text) for text in self.ids if _is_integer_text(text)]
        first_new_id = max(integer_ids, default=-1) + 1
        cluster_count = int(labels.max(initial=-1)) + 1
        new_ids = map(str, range(first_new_id, first_new_id + cluster_count))
        ids = [
            inherited_ids[cluster] if cluster in inherited_ids else next(new_ids) for cluster in range(cluster_count)
        ]
        return np.array(list(map(int, ids)), np.int64) if len(integer_ids) == len(self.ids) else np.array(ids, object)

    def count_changes(self, labels: Int64Array) -> dict[str, int]:
        """Count the clusters that are unchanged, only gained new records, were split or merged, or are all new."""
        clusters, old_clusters, overlaps = self._compute_overlaps(labels)
        sizes = np.bincount(labels)
        is_intact = (np.bincount(clusters)[clusters] == 1) & (np.bincount(old_clusters)[old_clusters] == 1)
        intact_count = int(is_intact.sum())
        unchanged_count = int((is_intact & (overlaps == sizes[clusters])).sum())
        overlapping_count = len(np.unique(clusters))
        return {
            "unchanged": unchanged_count,
            "grown": intact_count - unchanged_count,
            "regrouped": overlapping_count - intact_count,
            "new": len(sizes) - overlapping_count,
        }

    def _compute_overlaps(self, labels: Int64Array) -> tuple[Int64Array, Int64Array, Int64Array]:
        """Return the nonzero entries of the contingency table: the cluster, the earlier cluster and the count."""
        is_old = self.cluster_indices >= 0
        id_count = max(len(self.ids), 1)
        keys, overlaps = np.unique(labels[is_old] * id_count + self.cluster_indices[is_old], return_counts=True)
        return keys // id_count, keys % id_count, overlaps


def _add_earlier_nodes(instance: Instance, ids: list[str]) -> Instance:
    """Ids of the form source:id tell their source, and integer ids stay integers."""
    node_sources = zip(instance.nodes, instance.sources or (), strict=False)
    are_ids_qualified = all(node.startswith(f"{source}:") for node, source in node_sources if source)
    are_ids_integers = all(isinstance(node, int) for node in instance.node_objects or ())
    sources = [node.partition(":")[0] if are_ids_qualified and ":" in node else "" for node in ids]
    node_objects = [int(node) if are_ids_integers and _is_integer_text(node) else node for node in ids]
    return instance.add_nodes(ids, sources, node_objects)


def _is_integer_text(text: str) -> bool:
    digits = text.removeprefix("-")
    return digits.isascii() and digits.isdigit() and len(digits) <= MAX_INT64_DIGITS and str(int(text)) == text
