from itertools import product

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from rbig_ilp import InputError, theory
from rbig_ilp.model.partition import canonicalize_labels, compare_partitions
from tests.brute_force import enumerate_partitions


def draw_probability_matrix(seed, n):
    rng = np.random.default_rng(seed)
    return squareform(rng.choice([0, 1, *rng.random(10)], n * (n - 1) // 2))


def enumerate_distribution(p):
    distribution = dict.fromkeys(map(tuple, enumerate_partitions(len(p))), 0.0)
    probabilities = squareform(p)
    for edge_mask in product([0, 1], repeat=len(probabilities)):
        if probability := np.where(edge_mask, probabilities, 1 - probabilities).prod():
            distribution[tuple(canonicalize_labels(connected_components(squareform(edge_mask))[1]))] += probability
    return distribution


@pytest.mark.parametrize("seed", range(10))
def test_the_distribution_equals_the_sum_over_all_sets_of_edges(seed):
    n = 1 + seed % 5
    p = draw_probability_matrix(seed, n)
    truth = np.random.default_rng(seed).integers(0, 2, n)
    distribution = theory.PartitionLaw(p)
    expected = enumerate_distribution(p)
    assert [distribution.probability(labels) for labels in expected] == pytest.approx(list(expected.values()))
    assert distribution.marginals() == pytest.approx(
        sum(probability * np.equal.outer(labels, labels) for labels, probability in expected.items())
    )
    wrong_pairs = [compare_partitions(labels, truth).wrong_pairs for labels in expected]
    assert distribution.wrong_pairs(truth) == pytest.approx(
        np.bincount(wrong_pairs, list(expected.values()), n * (n - 1) // 2 + 1)
    )
    nonzero_probabilities = sorted(filter(None, expected.values()), reverse=True)
    for count in (3, 100):
        most_likely = distribution.most_likely(count)
        assert [probability for _, probability in most_likely] == pytest.approx(nonzero_probabilities[:count])
        assert [expected[tuple(labels)] for labels, _ in most_likely] == pytest.approx(nonzero_probabilities[:count])


def test_the_distribution_at_fourteen_nodes_agrees_with_simulation():
    truth = np.repeat([0, 1, 2], [6, 5, 3])
    means = theory.planted_means(truth, 0.7, 0.02)
    wrong_pairs = theory.PartitionLaw(means).wrong_pairs(truth)
    errors = theory.sample_errors(means, truth, 20_000)
    assert wrong_pairs.sum() == pytest.approx(1)
    assert wrong_pairs == pytest.approx(np.bincount(errors // 2, minlength=len(wrong_pairs)) / len(errors), abs=0.012)
    assert theory.expected_error(means, truth) == pytest.approx(2 * wrong_pairs @ np.arange(len(wrong_pairs)))


def test_tiny_probabilities_keep_their_relative_accuracy():
    # To first order the connected graphs are the n^(n-2) trees.
    assert theory.PartitionLaw(np.full((8, 8), 1e-9)).probability([0] * 8) / 1e-63 == pytest.approx(8**6)


def test_a_size_past_the_limit_names_the_approximation():
    with pytest.raises(InputError, match=r"at most 18 nodes.*2-step"):
        theory.PartitionLaw(np.zeros((19, 19)))


@pytest.mark.parametrize(
    ("p", "message"),
    [([[0, 2], [2, 0]], "is 2"), ([[0, np.nan], [0, 0]], "nan"), ([[0, 1], [0, 0]], "symmetric"), ([0.5], "square")],
)
def test_bad_probabilities_are_rejected(p, message):
    with pytest.raises(InputError, match=message):
        theory.PartitionLaw(p)
