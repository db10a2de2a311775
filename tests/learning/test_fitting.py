import math

import numpy as np
import pytest
from scipy.optimize import minimize

from rbig_ilp import InputError
from rbig_ilp.learning import fit


def simulate_pairs(pair_count, seed=0):
    rng = np.random.default_rng(seed)
    features = {"a": rng.normal(size=pair_count), "b": rng.random(pair_count)}
    return features, rng.random(pair_count) < 1 / (1 + 2 ** -(1 - 2 * features["a"] + 0.5 * features["b"]))


@pytest.mark.parametrize(("sigma", "theta", "objective"), [(math.inf, math.log2(3), 3.24511), (1, 0.469530, 3.76557)])
def test_three_cuts_in_four_give_the_reference_parameter(sigma, theta, objective):
    model = fit({"x": [1, 1, 1, 1]}, cut=[1, 1, 1, 0], sigma=sigma, intercept=False)
    assert (model.theta["x"], model.training["objective"]) == pytest.approx((theta, objective), rel=2e-6)
    assert model.weights({"x": 1}) == pytest.approx(-theta, rel=2e-6)


def test_the_fit_minimises_the_objective_with_a_penalised_intercept():
    features, cut = simulate_pairs(60)
    x = np.c_[features["a"], features["b"], np.ones(60)]
    direct = minimize(lambda t: np.sum(np.log2(1 + 2 ** (x @ t)) - cut * (x @ t)) + t @ t / np.log(2) / 0.5, [0, 0, 0])
    for model in (fit(features, cut=cut, sigma=0.5), fit(features, same=~cut, sigma=0.5)):
        assert [*model.theta.values(), model.intercept] == pytest.approx(direct.x, abs=1e-5)


def test_simulated_labels_recover_their_parameters():
    features, cut = simulate_pairs(50_000)
    model = fit(features, cut=cut)
    assert [*model.theta.values(), model.intercept] == pytest.approx([-2, 0.5, 1], abs=0.12)
    assert model.probabilities(features).mean() == pytest.approx(1 - cut.mean(), abs=1e-4)


@pytest.mark.parametrize("queried_fraction", [0.2, 1])
def test_a_query_outcome_adds_its_log_likelihood_ratio_to_the_weight(queried_fraction):
    features, cut = simulate_pairs(40_000)
    rng = np.random.default_rng(1)
    hit = rng.random(len(cut)) < np.where(cut, 0.1, 0.8)
    search = np.where(rng.random(len(cut)) < queried_fraction, np.where(hit, "hit", "miss"), "")
    model = fit({**features, "search": search}, cut=cut, answers=["search"])
    pair = {"a": 0.3, "b": 0.5}
    before = model.weights(pair)
    assert before == pytest.approx(fit(features, cut=cut).weights(pair), abs=0.03)
    weight_changes = model.weights({**pair, "search": ["hit", "miss", None]}) - before
    assert weight_changes == pytest.approx([math.log2(0.8 / 0.1), math.log2(0.2 / 0.9), 0], abs=0.2)


@pytest.mark.parametrize("scale", [1e-3, 1e3, 1e6])
def test_a_features_scale_does_not_change_the_weights(scale):
    features, cut = simulate_pairs(2000)
    scaled = {**features, "a": scale * features["a"], "copy": features["b"], "zero": np.zeros(2000)}
    weights = fit(scaled, cut=cut, sigma=1e5).weights(scaled)
    assert weights == pytest.approx(fit(features, cut=cut, sigma=1e5).weights(features), abs=1e-3)


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        ({"x": [1, 2]}, {"cut": [1, 1]}, "both kinds"),
        ({"x": [1, 2]}, {"same": [1, 1]}, "labelled as together"),
        ({"x": [1, 2]}, {"cut": [1, 2]}, "0 or 1"),
        ({"x": [1, 2]}, {}, "either `cut`"),
        ({"x": [1, np.nan]}, {"cut": [1, 0]}, "'x' has no finite value at index 1"),
        ({"x": [1, 2, 3]}, {"cut": [1, 0]}, "differ in length"),
        ({}, {"cut": [1, 0]}, "0 features"),
        ({"x": [1, 2]}, {"cut": [1, 0], "sigma": 0}, "`sigma` is 0"),
        ({"x": [1, 2]}, {"cut": [1, 0], "sigma": math.inf}, "separate the labels"),
        ({"x": [1, 1e200]}, {"cut": [1, 0]}, "'x' reaches"),
        ({"q": ["hit", None]}, {"cut": [1, 0], "answers": ["q"]}, "both hits and misses"),
        ({"q": ["hit", "maybe"]}, {"cut": [1, 0], "answers": ["q"]}, "unknown answer"),
    ],
)
def test_invalid_input_is_rejected_with_its_cause(features, options, message):
    with pytest.raises(InputError, match=message):
        fit(features, **options)
