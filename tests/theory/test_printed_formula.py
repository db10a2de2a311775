import numpy as np
import pytest
from scipy.spatial.distance import squareform

from rbig_ilp import InputError, theory
from rbig_ilp.generators import draw_beta

TRIANGLE = [0, 0, 0]
TWO_PAIRS = [0, 0, 1, 1]


def test_the_printed_values_on_three_nodes_are_not_a_distribution():
    before = theory.planted_means(TRIANGLE, 0.5, 0)
    after = theory.condition_on_answer(before, TRIANGLE, (0, 1))
    for means, recovery, mass, error in ((before, 541 / 1728, 127 / 192, 151 / 96), (after, 11 / 18, 13 / 18, 4 / 9)):
        assert theory.recovery(means, TRIANGLE, as_printed=True) == pytest.approx(recovery)
        assert sum(value for _, value in theory.rank_by_printed_formula(means)) == pytest.approx(mass)
        assert theory.expected_error(means, TRIANGLE, as_printed=True) == pytest.approx(error)


def test_formula_10_on_two_true_pairs_has_its_reference_value():
    means = theory.planted_means(TWO_PAIRS, 0.75, 0.25)
    assert theory.evaluate_printed_formula(means, TWO_PAIRS) == pytest.approx(0.0474261, abs=1e-7)


def test_the_expansion_agrees_with_simulating_the_product_of_marginals():
    rng = np.random.default_rng(0)
    labels = np.array([0, 1, 0, 0])
    means = np.array([0.2, 0.9, 0.5, 0.1, 0.3, 0.7])
    together = squareform(labels[:, None] == labels, checks=False)
    marginals = [squareform(theory.two_step(squareform(draw_beta(means, rng))), checks=False) for _ in range(3000)]
    estimate = theory.Estimate.from_samples(np.where(together, marginals, np.subtract(1, marginals)).prod(axis=1))
    value = theory.evaluate_printed_formula(squareform(means), labels)
    assert value == pytest.approx(estimate.mean, abs=4 * estimate.standard_error)


def test_the_error_for_five_nodes_names_an_approximation():
    with pytest.raises(InputError, match=r"at most 4 nodes.*exchange"):
        theory.rank_by_printed_formula(np.zeros((5, 5)))
