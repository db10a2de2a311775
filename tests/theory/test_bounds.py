import math

import numpy as np
import pytest
from scipy.stats import binom

import rbig_ilp
from rbig_ilp import InputError, theory
from rbig_ilp.generators import BetaModel, GeneralizedModel, planted
from rbig_ilp.model.partition import compare_partitions


def test_the_exponent_of_37_turns_negative_only_after_queries():
    printed, exact = (theory.compute_error_bound(200, 0.2, 0.5, as_printed=as_printed) for as_printed in (True, False))
    after = theory.compute_fraction_bound(200, 0.2, 0.5, 0.5)
    assert [printed.exponent, exact.exponent, after.exponent] == pytest.approx([64.6635, 562.163, -59.7115], rel=1e-6)
    assert [printed.status, exact.status, after.status] == ["unproven", "vacuous", "valid"]
    assert (exact.probability, after.probability) == (1, math.exp(after.exponent))


def test_the_printed_partition_bound_is_violated_and_the_exact_one_holds():
    probability = binom.cdf(50, 100, 0.6)
    printed, exact = (theory.partition_bound(100, 0.2, as_printed=as_printed) for as_printed in (True, False))
    assert [probability, printed.formula, exact.formula] == pytest.approx([0.0270992, 0.0183156, 0.135335], rel=1e-5)
    weights = GeneralizedModel(0.2, -0.2).draw(np.ones((20_000, 100), bool), np.random.default_rng(0))
    assert printed.formula < (weights.sum(axis=1) <= 0).mean() < exact.probability


def test_the_printed_gain_bound_is_violated():
    before, after = np.arange(21)[:, None], np.arange(11)
    probability = (binom.pmf(before, 20, 0.7) * binom.pmf(after, 10, 0.8))[2 * before - 20 <= 2 * after - 10].sum()
    printed, exact = (
        theory.compute_gain_bound(20, 10, 0.4, 0.2, as_printed=as_printed) for as_printed in (True, False)
    )
    assert [probability, printed.formula, exact.formula] == pytest.approx([0.414112, 0.165299, 0.935507], rel=1e-5)
    assert (printed.status, printed.probability) == ("unproven", 1)


@pytest.mark.parametrize("epsilon", [-5, 0, 10, 20])
def test_the_exact_gain_bound_holds_in_simulation(epsilon):
    rng = np.random.default_rng(0)
    model = GeneralizedModel(0.4, -0.4)
    before = model.draw(np.ones((20_000, 80), bool), rng).sum(axis=1)
    after = GeneralizedModel(0.6, -0.6).draw(np.ones((20_000, 10), bool), rng).sum(axis=1)
    assert (before - after <= epsilon).mean() <= theory.compute_gain_bound(80, 10, 0.4, 0.2, epsilon).probability < 1


def test_the_exact_solver_satisfies_bound_37_where_it_is_not_vacuous():
    bound = theory.compute_error_bound(60, 0.45, 0.8)
    assert bound.probability < 1e-3
    for seed in range(10):
        instance, truth = planted(np.arange(60) // 20, GeneralizedModel(0.8, -0.8), seed=seed)
        assert compare_partitions(rbig_ilp.solve(instance, threads=1).labels, truth).error < 0.45


@pytest.mark.parametrize("fraction", [0, 0.1, 0.5, 0.9, 1])
def test_the_margins_after_queries_agree_with_simulation(fraction):
    model = BetaModel(0.7, 0.2)
    together = np.arange(200_000) % 4 == 0
    rng = np.random.default_rng(0)
    signed_weights = model.draw(together, rng) * np.where(together, 1, -1)
    for is_queried, margin in (
        (
            np.abs(signed_weights) <= np.quantile(np.abs(signed_weights), fraction),
            theory.compute_margin_after_uncertainty(model, fraction, 0.25),
        ),
        (rng.random(len(together)) < fraction, theory.compute_margin_after_random(0.4, fraction)),
    ):
        after = np.where(is_queried, 1, signed_weights)
        assert margin == pytest.approx(min(after[together].mean(), after[~together].mean()), abs=0.01)


def test_a_bound_whose_precondition_fails_has_no_exponent():
    for bound in (
        theory.compute_gain_bound(20, 10, 0.4, 0.2, epsilon=3),
        theory.compute_gain_bound(10, 10, 0.4, 0.2, as_printed=True),
    ):
        assert (bound.status, bound.exponent, bound.probability) == ("inapplicable", None, 1)
        assert math.isnan(bound.formula) and "needs" in bound.note


@pytest.mark.parametrize("arguments", [(1, 0.2, 0.5), (9, 1.2, 0.5), (9, 0.2, 0), (9, 0.2, 1.5), (9, 0.2, math.nan)])
def test_parameters_out_of_range_are_rejected(arguments):
    with pytest.raises(InputError):
        theory.compute_error_bound(*arguments)
