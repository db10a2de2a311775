import math
from itertools import combinations

import numpy as np
import pytest

from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.queries.expansion.mixed import estimate_cluster_errors
from rbig_ilp.queries.expansion.selection import (
    Clustering,
    iterate_all_pairs,
    iterate_inter_cluster_queries,
    iterate_intra_cluster_queries,
    select_cluster_pairs,
)

NODE_COUNT = 12


@pytest.fixture(params=range(8))
def case(request):
    rng = np.random.default_rng(request.param)
    u, v = np.triu_indices(NODE_COUNT, 1)
    weights = np.zeros((NODE_COUNT, NODE_COUNT))
    labels = canonicalize_labels(rng.integers(4, size=NODE_COUNT))
    weights[u, v] = rng.normal(size=len(u))
    weights += weights.T
    clusters = [np.flatnonzero(labels == cluster).tolist() for cluster in range(labels.max() + 1)]
    ranked = [sorted(members, key=lambda node, members=members: -weights[node, members].sum()) for members in clusters]
    return Clustering(labels, u, v, weights[u, v]), weights, ranked


def sort_queries(queries):
    return sorted(tuple(sorted(query)) for query in queries)


def test_all_pairs_come_once():
    assert sorted(iterate_all_pairs(6)) == list(combinations(range(6), 2))


@pytest.mark.parametrize("fraction", [0, 0.3, 0.5, 1])
def test_inter_cluster_pairs_the_top_members_and_a_smaller_fraction_is_a_prefix(case, fraction):
    clustering, _, ranked = case
    tops = [members[: max(math.ceil(fraction * len(members)), 1)] for members in ranked]
    queries = list(iterate_inter_cluster_queries(clustering, fraction))
    assert sort_queries(queries) == sort_queries(
        (a, b) for one, other in combinations(tops, 2) for a in one for b in other
    )
    assert queries == list(iterate_inter_cluster_queries(clustering, 1))[: len(queries)]


def test_intra_cluster_takes_each_heaviest_pair_then_top_and_random_members(case):
    clustering, weights, ranked = case
    pairs = select_cluster_pairs(clustering, np.zeros(NODE_COUNT, bool), set(), outward=False)
    max_weight_pairs = [
        max(combinations(members, 2), key=weights.__getitem__) for members in ranked if len(members) > 1
    ]
    rng = np.random.default_rng(0)
    assert sort_queries(iterate_intra_cluster_queries(clustering, pairs, 2, 0, rng)) == sort_queries(max_weight_pairs)
    for query in iterate_intra_cluster_queries(clustering, pairs, 3, 1, rng):
        members = ranked[clustering.labels[query[0]]]
        assert len(set(query)) == len(query) == min(len(members), 4) and set(query) <= set(members)
        assert list(query[2:3]) == [node for node in members if node not in query[:2]][:1]


def test_later_rounds_skip_searched_pairs_and_covered_clusters_and_may_look_outward():
    u, v = np.triu_indices(4, 1)
    clustering = Clustering(np.array([0, 0, 0, 1]), u, v, np.array([3.0, 2, -1, 1, -0.5, -2]))
    none_covered = np.zeros(4, bool)
    assert select_cluster_pairs(clustering, none_covered, {(0, 1)}, outward=False) == {0: (0, 2)}
    assert select_cluster_pairs(clustering, np.array([True, True, False, False]), set(), outward=False) == {0: (0, 2)}
    assert select_cluster_pairs(clustering, clustering.labels == 0, set(), outward=True) == {1: (1, 3)}


def test_expected_errors_are_higher_for_a_loose_cluster_and_ignore_the_scale():
    labels = np.repeat([0, 1], 4)
    u, v = np.triu_indices(8, 1)
    w = np.where(labels[u] == labels[v], 1.0, -1.0)
    w[(u == 4) & (v > 5)] = -0.4
    tight, loose = estimate_cluster_errors(Clustering(labels, u, v, w), np.zeros(8, bool))
    assert 0 < tight < loose
    assert estimate_cluster_errors(Clustering(labels, u, v, 1e9 * w), np.zeros(8, bool)) == pytest.approx(
        [tight, loose]
    )
    assert not estimate_cluster_errors(Clustering(labels, u, v, w), np.ones(8, bool)).any()
