import math

import numpy as np
import pytest

from rbig_ilp import Instance, grade
from rbig_ilp.grading.candidate_specs import HEURISTIC_NAMES
from rbig_ilp.grading.heuristics import (
    HEURISTICS,
    run_pivot,
    run_region_growing,
    run_stochastic_threshold,
    run_threshold,
)
from rbig_ilp.model.partition import canonicalize_labels
from tests.brute_force import compute_optimum, generate_instance


def test_each_heuristic_is_graded_by_its_true_cost():
    for seed in range(20):
        instance = generate_instance(seed)
        report = grade(instance, seed=seed)
        assert [solution.name for solution in report.solutions] == list(HEURISTIC_NAMES) == list(HEURISTICS)
        for solution in report.solutions:
            assert solution.excess == pytest.approx(
                instance.cost(solution.labels) - compute_optimum(instance), abs=1e-9
            )


@pytest.mark.parametrize("name", HEURISTIC_NAMES)
def test_clear_clusters_are_recovered(name):
    truth = np.arange(12) % 3
    u, v = np.triu_indices(12, 1)
    instance = Instance.from_pairs(list(map(str, range(12))), u, v, np.where(truth[u] == truth[v], 30, -30))
    assert (canonicalize_labels(HEURISTICS[name](instance, 0, 60)) == truth).all()


def test_threshold_chains_where_pivot_takes_only_neighbours():
    path = Instance.from_pairs("abcde", range(4), range(1, 5), [1] * 4)
    assert len(set(run_threshold(path, 0, 60))) == 1
    assert {np.bincount(run_pivot(path, seed, 60)).max() for seed in range(20)} == {2, 3}


def test_the_stochastic_partitioner_keeps_a_pair_with_its_probability():
    tails = 2 * np.arange(5000)
    labels = run_stochastic_threshold(
        Instance.from_pairs(["x"] * 10_000, tails, tails + 1, [math.log(4)] * 5000), 0, 60
    )
    assert (labels[tails] == labels[tails + 1]).mean() == pytest.approx(0.8, abs=0.02)


def test_region_growing_meets_its_approximation_ratio():
    for seed in range(40):
        instance = generate_instance(seed)
        cost = instance.cost(run_region_growing(instance, seed, 60))
        assert cost <= 4 * math.log(instance.n + 1) * compute_optimum(instance)
