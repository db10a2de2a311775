"""The rules of Kanani, McCallum and Sitaraman (2009) for selecting searches from the current clustering."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.queries.actions import SearchQuery
from rbig_ilp.queries.state import QueryState


@dataclass(frozen=True, eq=False)
class Clustering:
    """A clustering of the original nodes, with the edges among them."""

    labels: Int64Array
    u: Int32Array
    v: Int32Array
    w: Float64Array

    @classmethod
    def from_state(cls, state: QueryState) -> Self:
        answer_state = state.knowledge
        labels = canonicalize_labels(state.solve().labels[: answer_state.original_node_count])
        is_original = answer_state.given.v < answer_state.original_node_count
        return cls(
            labels,
            answer_state.given.u[is_original],
            answer_state.given.v[is_original],
            answer_state.weights[is_original],
        )

    @cached_property
    def sizes(self) -> Int64Array:
        return np.bincount(self.labels)

    @cached_property
    def intra_edge_mask(self) -> BoolArray:
        return np.equal(self.labels[self.u], self.labels[self.v])

    @cached_property
    def ranked_members(self) -> list[Int64Array]:
        """The nodes of each cluster by decreasing total weight to that cluster. The first is its centroid."""
        node_count = len(self.labels)
        intra_weights = self.w * self.intra_edge_mask
        centrality = np.bincount(self.u, intra_weights, node_count) + np.bincount(self.v, intra_weights, node_count)
        return np.split(np.lexsort((-centrality, self.labels)), self.sizes.cumsum()[:-1])


def iterate_all_pairs(node_count: int) -> Iterator[SearchQuery]:
    """Yield all pairs by increasing index difference, so that a short prefix already includes every node."""
    return ((node, node + offset) for offset in range(1, node_count) for node in range(node_count - offset))


def iterate_inter_cluster_queries(clustering: Clustering, fraction: float = 0.0) -> Iterator[SearchQuery]:
    """Yield the pairs across clusters among the top ⌈fraction · size⌉ members of each, or at least its centroid.

    The pairs for a smaller fraction are a prefix, so a budget that truncates the list selects a fraction. Large
    clusters come first, because their merges change the most pairs.
    """
    labels = clustering.labels
    relative_ranks = np.empty(len(labels))
    for members in clustering.ranked_members:
        relative_ranks[members] = np.arange(len(members)) / len(members)
    order = np.lexsort((-clustering.sizes[labels], relative_ranks))
    order = order[(relative_ranks[order] == 0) | (relative_ranks[order] < fraction)]
    for index, node in enumerate(order.tolist()):
        earlier_nodes = order[:index]
        yield from ((other, node) for other in earlier_nodes[labels[earlier_nodes] != labels[node]].tolist())


def select_cluster_pairs(
    clustering: Clustering, covered_mask: BoolArray, past_queries: set[SearchQuery], outward: bool
) -> dict[int, SearchQuery]:
    """Return, per cluster, the unsearched edge of highest weight at one of its uncovered nodes.

    The edge lies inside the cluster; with `outward`, a cluster without such an edge gets one that leaves it. Edges
    with two uncovered endpoints come first: if one were covered and both in one true cluster, both would likely be.
    """
    u, v = clustering.u, clustering.v
    node_count = len(covered_mask)
    edge_keys = u.astype(np.int64) * node_count + v
    searched_keys = [query[0] * node_count + query[1] for query in past_queries if len(query) == 2]
    is_eligible = clustering.intra_edge_mask | outward
    is_eligible[np.isin(edge_keys, searched_keys, assume_unique=True)] = False
    edges_at_u = np.flatnonzero(is_eligible & ~covered_mask[u])
    edges_at_v = np.flatnonzero(is_eligible & ~covered_mask[v])
    edges = np.concatenate([edges_at_u, edges_at_v])
    clusters = clustering.labels[np.concatenate([u[edges_at_u], v[edges_at_v]])]
    # The lexicographic maximum per cluster, by successive filtering, which is faster than sorting.
    for criterion in (clustering.intra_edge_mask, ~(covered_mask[u] | covered_mask[v]), clustering.w, -edge_keys):
        values = criterion[edges].astype(np.float64)
        maxima = np.full(len(clustering.sizes), -np.inf)
        np.maximum.at(maxima, clusters, values)
        is_maximal = values == maxima[clusters]
        edges, clusters = edges[is_maximal], clusters[is_maximal]
    return {int(cluster): (int(u[edge]), int(v[edge])) for cluster, edge in zip(clusters, edges, strict=True)}


def iterate_intra_cluster_queries(
    clustering: Clustering,
    pairs: dict[int, SearchQuery],
    member_count: int,
    random_member_count: int,
    rng: np.random.Generator,
) -> Iterator[SearchQuery]:
    """Yield one search per cluster, largest first: its pair, top members up to `member_count`, and random members."""
    for cluster in sorted(pairs, key=lambda cluster: (-clustering.sizes[cluster], cluster)):
        pair = pairs[cluster]
        other_members = [node for node in clustering.ranked_members[cluster].tolist() if node not in pair]
        top_count = member_count - len(pair)
        random_members = []
        if random_member_count:
            random_members = rng.permutation(other_members[top_count:])[:random_member_count].tolist()
        yield (*pair, *other_members[:top_count], *random_members)
