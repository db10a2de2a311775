import numpy as np
import pytest

from rbig_ilp import InputError, theory
from rbig_ilp.generators import BetaModel
from rbig_ilp.theory.partitioner import label_sampled_components

TRIANGLE = [0, 0, 0]
TWO_PAIRS = [0, 0, 1, 1]


@pytest.mark.parametrize("m", [0, 0.2, 0.5, 0.9, 1])
def test_three_nodes_have_the_closed_forms_before_and_after_a_query(m):
    means = theory.planted_means(TRIANGLE, m, 0)
    assert theory.expected_error(means, TRIANGLE) == pytest.approx(6 * (1 - m) ** 2 * (1 + m))
    assert theory.query_gain(means, TRIANGLE, (0, 1)) == pytest.approx(6 * (1 - m) ** 2 * (1 + m) - 4 * (1 - m) ** 2)
    assert theory.recovery(means, TRIANGLE) == pytest.approx(3 * m**2 - 2 * m**3)
    assert theory.recovery(theory.condition_on_answer(means, TRIANGLE, (0, 1)), TRIANGLE) == pytest.approx(2 * m - m**2)


@pytest.mark.parametrize(
    ("m", "uncertainty", "random"), [(1 / 3, 0.471429, 5 / 9), (0.5, 0.75, 0.75), (2 / 3, 0.921429, 8 / 9)]
)
def test_on_three_nodes_uncertainty_exceeds_random_at_one_half(m, uncertainty, random):
    assert theory.after_query(theory.recovery, TRIANGLE, m, 0, "uncertainty") == pytest.approx(uncertainty, abs=1e-6)
    assert theory.after_query(theory.recovery, TRIANGLE, m, 0, "random") == pytest.approx(random)


def test_a_negative_answer_improves_recovery_of_two_true_pairs():
    means = theory.planted_means(TWO_PAIRS, 0.75, 0.25)
    assert theory.recovery(means, TWO_PAIRS) == pytest.approx(729 / 4096)
    assert theory.recovery(theory.condition_on_answer(means, TWO_PAIRS, (0, 2)), TWO_PAIRS) == pytest.approx(243 / 1024)
    assert theory.expected_error(means, TWO_PAIRS) == pytest.approx(2737 / 512)
    assert theory.expected_error(means, TWO_PAIRS, steps=2) == pytest.approx(1259 / 256)


@pytest.mark.parametrize("rule", ["none", "random", "uncertainty"])
@pytest.mark.parametrize(("inside", "between"), [(0.75, 0.1), (0.4, 0), (1, 0.2), (0.97, 0.001), (1, 0)])
def test_expectations_agree_with_simulated_weights_and_queries(rule, inside, between):
    truth = np.array([0, 1, 0, 2, 0, 1])
    samples = 40_000
    rng = np.random.default_rng(0)
    u, v = np.triu_indices(6, 1)
    together = truth[u] == truth[v]
    p = BetaModel(inside, between).draw_probabilities(np.tile(together, (samples, 1)), rng)
    if rule != "none":
        queried = rng.integers(len(u), size=samples) if rule == "random" else np.abs(p - 0.5).argmin(axis=1)
        p[np.arange(samples), queried] = together[queried]
    partitions = label_sampled_components(6, rng.random(p.shape) < p)
    errors = 2 * ((partitions[:, u] == partitions[:, v]) != together).sum(axis=1)
    for measure, observations in ((theory.recovery, errors == 0), (theory.expected_error, errors)):
        if rule == "none":
            value = measure(theory.planted_means(truth, inside, between), truth)
        else:
            value = theory.after_query(measure, truth, inside, between, rule)
        estimate = theory.Estimate.from_samples(observations)
        assert value == pytest.approx(estimate.mean, abs=4 * estimate.standard_error + 1e-9)


def test_the_two_step_error_agrees_with_simulation_and_with_pattern_counts():
    truth = np.random.default_rng(0).integers(0, 9, 30)
    means = theory.planted_means(truth, 0.6, 0.03)
    value = theory.expected_error(means, truth, steps=2)
    estimate = theory.Estimate.from_samples(theory.sample_errors(means, truth, 3000, steps=2))
    assert value == pytest.approx(estimate.mean, abs=4 * estimate.standard_error)
    assert value == pytest.approx(theory.compute_two_step_error(truth, 0.6, 0.03))


@pytest.mark.parametrize("pair", [(0, 0), (0, 3), (-1, 1)])
def test_a_query_needs_two_nodes_of_the_graph(pair):
    with pytest.raises(InputError, match="not a valid pair"):
        theory.query_gain(theory.planted_means(TRIANGLE, 0.5, 0), TRIANGLE, pair)
