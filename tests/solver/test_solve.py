"""Whole solves against enumeration."""

from dataclasses import replace

import numpy as np
import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.solver.api import solve
from tests.brute_force import compute_optimum, enumerate_costs, generate_instance

ENGINES = ["auto", "ascent", "highs", "columns"]


def assert_optimal(result, instance, best):
    assert result.status == "optimal"
    assert result.cost == pytest.approx(best, rel=1e-9, abs=0)
    assert instance.cost(result.labels) == pytest.approx(result.cost, rel=1e-12, abs=0)
    assert result.lower_bound <= best * (1 + 1e-12)
    for pairs, expected in ((instance.must_link, True), (instance.cannot_link, False)):
        assert ((result.labels[pairs[:, 0]] == result.labels[pairs[:, 1]]) == expected).all()


@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_finds_the_enumerated_optimum(engine):
    for seed in range(300):
        instance = generate_instance(seed, constraints=seed % 5 if seed % 2 else 0)
        assert_optimal(solve(instance, engine=engine), instance, compute_optimum(instance))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("factor", [1e-300, 1e-9, 1e9, 1e280])
def test_the_scale_of_the_weights_does_not_matter(engine, factor):
    for seed in range(12):
        instance = generate_instance(seed, n=8)
        instance = replace(instance, w=instance.w * factor)
        assert_optimal(solve(instance, engine=engine), instance, compute_optimum(instance))


@pytest.mark.parametrize("engine", ENGINES)
def test_weights_of_wildly_mixed_scales_are_solved_exactly(engine):
    for seed in range(60):
        instance = generate_instance(seed, n=8)
        factors = 10.0 ** np.random.default_rng(seed).choice([-9, -9, -9, 0, 9, 20], len(instance.w))
        instance = replace(instance, w=instance.w * factors)
        assert_optimal(solve(instance, engine=engine), instance, compute_optimum(instance))


@pytest.mark.parametrize("n", [0, 1, 3])
def test_nodes_without_pairs_stay_alone(n):
    result = solve(Instance.from_pairs([str(i) for i in range(n)], [], [], []))
    assert (result.status, result.cost, result.labels.tolist()) == ("optimal", 0, list(range(n)))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_gap_limit_is_met_with_a_valid_bound(engine):
    for seed in range(40):
        instance = generate_instance(seed, n=9)
        result = solve(instance, engine=engine, gap=0.3)
        assert result.gap <= 0.3
        assert result.lower_bound <= compute_optimum(instance) + 1e-12
        assert result.status == ("optimal" if result.gap <= 1e-9 else "gap_limit")


def test_no_time_at_all_still_gives_a_feasible_clustering_and_a_valid_bound():
    for seed in range(60):
        instance = generate_instance(seed, constraints=4)
        result = solve(instance, engine="ascent", time_limit=0)
        assert result.cost == pytest.approx(instance.cost(result.labels))
        assert result.lower_bound <= compute_optimum(instance) + 1e-12
        assert (result.labels[instance.cannot_link[:, 0]] != result.labels[instance.cannot_link[:, 1]]).all()
        assert (result.labels[instance.must_link[:, 0]] == result.labels[instance.must_link[:, 1]]).all()


def test_a_start_that_breaks_constraints_is_repaired():
    for seed in range(30):
        instance = generate_instance(seed, constraints=4)
        result = solve(instance, engine="ascent", start=np.zeros(instance.n, int))
        assert_optimal(result, instance, enumerate_costs(instance).min())


@pytest.mark.parametrize(
    "options", [{"engine": "x"}, {"gap": 2}, {"time_limit": np.nan}, {"threads": 0}, {"seed": -1}, {"start": [0]}]
)
def test_bad_options_are_rejected(options):
    with pytest.raises(InputError):
        solve(generate_instance(0, n=4), **options)


def test_a_reference_model_that_cannot_be_built_in_time_reports_the_time_limit():
    assert solve(generate_instance(0, n=100), engine="reference", time_limit=0.2).status == "time_limit"
