from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import squareform

from rbig_ilp import theory


def draw_probability_matrix(n, scale=1.0, seed=0):
    return squareform(scale * np.random.default_rng(seed).random(n * (n - 1) // 2))


def test_closure_lies_between_the_two_step_and_three_step_marginals_on_four_nodes():
    p = np.full((4, 4), 0.5)
    assert theory.two_step(p)[0, 1] == 23 / 32
    assert theory.PartitionLaw(p).marginals()[0, 1] == pytest.approx(3 / 4)
    assert theory.n_step(p, 3)[0, 1] == 6511 / 8192


@pytest.mark.parametrize("scale", [0.2, 1.0])
def test_two_steps_follow_equation_8(scale):
    p = draw_probability_matrix(70, scale)
    expected = [1 - (1 - p[i, j]) * np.prod(1 - p[i] * p[j]) for i, j in combinations(range(70), 2)]
    assert theory.two_step(p) == pytest.approx(squareform(expected) + np.eye(70), abs=1e-14)


def test_marginals_agree_with_the_simulated_partitioner():
    p = draw_probability_matrix(7, 0.5)
    simulated = {steps: theory.sample_relations(p, steps, 20_000).mean(axis=0) for steps in (1, 2, 3, 99)}
    assert simulated[1] == pytest.approx(theory.n_step(p, 1), abs=0.015)
    assert simulated[2] == pytest.approx(theory.two_step(p), abs=0.015)
    assert (simulated[3] <= theory.n_step(p, 3) + 0.015).all()
    assert simulated[99] == pytest.approx(theory.PartitionLaw(p).marginals(), abs=0.015)


def test_closure_is_the_relation_with_unlimited_steps():
    p = draw_probability_matrix(12, 0.3)
    labels = theory.sample_partitions(p, 200, seed=1)
    assert np.array_equal(labels[:, :, None] == labels[:, None], theory.sample_relations(p, 12, 200, seed=1))


def test_the_marginals_after_a_query_average_over_pairs_and_answers():
    p, query_probabilities, answer_probabilities = (draw_probability_matrix(5, seed=seed) for seed in range(3))
    p[0, 1] = p[1, 0] = p[1, 2] = p[2, 1] = 1
    query_probabilities /= query_probabilities.sum() / 2
    expected = np.zeros((5, 5))
    for i, j in combinations(range(5), 2):
        for answer, probability in ((1, answer_probabilities[i, j]), (0, 1 - answer_probabilities[i, j])):
            changed = p.copy()
            changed[i, j] = changed[j, i] = answer
            expected += query_probabilities[i, j] * probability * theory.two_step(changed)
    assert theory.two_step_after_query(p, query_probabilities, answer_probabilities) == pytest.approx(expected)
