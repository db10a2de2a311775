from itertools import product

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from rbig_ilp.model.partition import canonicalize_labels, compare_partitions, find_connected_components, join_partitions
from tests.brute_force import enumerate_partitions


def test_canonical_numbers_clusters_by_first_member():
    assert canonicalize_labels(["z", "a", "z", "m"]).tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [("i8", 0, 40), ("i8", 0, 80), ("i4", 70, 90), ("i1", -9, 9), ("u1", 0, 80), ("u8", 0, 2**62), ("f8", 0, 9)],
)
def test_only_the_equality_of_labels_matters(kind, low, high):
    rng = np.random.default_rng(0)
    for _ in range(50):
        labels, truth = rng.choice(rng.integers(low, high, 12), (2, 40)).astype(kind)
        numbers = {}
        assert canonicalize_labels(labels).tolist() == [
            numbers.setdefault(label, len(numbers)) for label in labels.tolist()
        ]
        assert (
            compare_partitions(labels, truth).frobenius
            == ((labels[:, None] == labels) != (truth[:, None] == truth)).sum()
        )


def test_frobenius_is_the_squared_distance_of_the_cluster_matrices():
    for labels, truth in product(enumerate_partitions(4), repeat=2):
        assert (
            compare_partitions(labels, truth).frobenius
            == ((labels[:, None] == labels) != (truth[:, None] == truth)).sum()
        )


def test_groups_are_the_connected_components():
    rng = np.random.default_rng(0)
    for edges in range(0, 400, 20):
        u, v = rng.integers(0, 300, (2, edges))
        expected = connected_components(coo_array((np.ones(edges), (u, v)), (300, 300)), directed=False)[1]
        assert (find_connected_components(300, u, v) == canonicalize_labels(expected)).all()


def test_blocks_are_unions_of_clusters_in_both():
    blocks = join_partitions(np.array([0, 0, 1, 2, 3, 4]), np.array([0, 1, 1, 2, 2, 3]))
    assert canonicalize_labels(blocks).tolist() == [0, 0, 0, 1, 1, 2]


def test_adjusted_rand_agrees_with_scikit_learn():
    for labels, truth in product(enumerate_partitions(4), repeat=2):
        assert compare_partitions(labels, truth).adjusted_rand == pytest.approx(adjusted_rand_score(truth, labels))


def test_pairwise_scores():
    scores = compare_partitions([0, 0, 0, 1, 2], [0, 0, 1, 1, 2])
    assert (scores.precision, scores.recall, scores.f1) == (1 / 3, 1 / 2, 2 / 5)
    singletons = compare_partitions([0, 1], [0, 1])
    assert (singletons.precision, singletons.recall, singletons.f1) == (1, 1, 1)
