from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from rbig_ilp import theory


def test_exchange_underestimates_formula_10_on_small_graphs():
    triangle, pairs = (
        {row.name: row for row in theory.compare_approximations(*case)}
        for case in (([0, 0, 0], 0.5, 0), ([0, 0, 1, 1], 0.75, 0.25))
    )
    assert triangle["exchange"].value == pytest.approx(125 / 512)
    assert pairs["exchange"].value == pytest.approx(0.0365869, abs=1e-7)
    assert [round(case["exchange"].against_printed, 2) for case in (triangle, pairs)] == [-0.22, -0.23]


def test_the_high_powers_error_decreases_with_min_power():
    truth = [0, 0, 0, 1]
    means = theory.planted_means(truth, 0.6, 0.2)
    absolute_errors = [
        abs(theory.approximate_by_high_powers(means, truth, k) - theory.evaluate_printed_formula(means, truth))
        for k in (2, 4, 6)
    ]
    assert absolute_errors[0] > absolute_errors[1] > absolute_errors[2] == 0


def test_the_truth_of_figure_2_has_its_pattern_counts():
    assert theory.count_patterns([0, 0, 0, 1, 1]) == (3, 18, 9)


@pytest.mark.parametrize("seed", range(8))
def test_patterns_count_the_triples_and_give_the_exchange_value(seed):
    truth = np.random.default_rng(seed).integers(0, 4, 2 + seed)
    inside = Counter(
        int(truth[i] == truth[k]) + int(truth[j] == truth[k])
        for i, j in combinations(range(len(truth)), 2)
        for k in set(range(len(truth))) - {i, j}
    )
    assert theory.count_patterns(truth) == (inside[2], inside[1], inside[0])
    for means in ((0.8, 0.1), (1, 0)):
        exchange = theory.approximate_by_exchange(theory.planted_means(truth, *means), truth)
        assert theory.approximate_by_patterns(truth, *means) == pytest.approx(exchange, rel=1e-9, abs=0)


def test_large_graphs_use_only_the_pattern_approximation():
    rows = theory.compare_approximations(np.arange(100_000) // 50, 0.9, 0)
    assert [(row.name, row.against_exact) for row in rows] == [("patterns", None)]
    assert rows[0].value == pytest.approx(1)
