import math
from itertools import combinations

import numpy as np
import pytest

from rbig_ilp.model.partition import find_connected_components
from rbig_ilp.queries.expansion.cover import ConnectivityCoverage, Coverage, iterate_greedy_cover


def to_arrays(*sets):
    return [np.array(sorted(members), np.int64) for members in sets]


def generate_sets(seed):
    rng = np.random.default_rng(seed)
    return [np.flatnonzero(rng.random(10) < 0.25) for _ in range(8)]


def test_greedy_takes_three_sets_where_two_would_do_and_leaves_the_uncoverable():
    coverage = Coverage(8)
    assert list(iterate_greedy_cover(to_arrays({1, 2, 3}, {4, 5, 6}, {1, 2, 4, 5}), coverage)) == [2, 0, 1]
    assert np.flatnonzero(~coverage.covered_mask[1:]).tolist() == [6]  # the element 7


def test_connectivity_coverage_keeps_the_connecting_set_that_plain_coverage_omits():
    sets = to_arrays({1, 2}, {3, 4}, {2, 3})
    assert list(iterate_greedy_cover(sets, Coverage(5))) == [0, 1]
    assert list(iterate_greedy_cover(sets, ConnectivityCoverage(5))) == [0, 1, 2]


def test_an_unusable_set_is_replaced_by_others():
    assert list(iterate_greedy_cover(to_arrays({0}, {0, 1, 2}, {1, 2}), Coverage(3), lambda index: index != 1)) == [
        2,
        0,
    ]


@pytest.mark.parametrize("seed", range(30))
def test_each_pick_is_the_best_and_the_cover_is_within_its_guarantee(seed):
    sets = [set(members.tolist()) for members in generate_sets(seed)]
    selected = list(iterate_greedy_cover(to_arrays(*sets), Coverage(10)))
    uncovered = set().union(*sets)
    minimum_size = next(
        k for k in range(9) if any(set().union(*subfamily) == uncovered for subfamily in combinations(sets, k))
    )
    assert len(selected) <= minimum_size * (1 + math.log(max(map(len, sets))))
    for index in selected:
        assert index == np.argmax([len(members & uncovered) for members in sets])
        uncovered -= sets[index]
    assert not uncovered


@pytest.mark.parametrize("seed", range(30))
def test_connectivity_coverage_preserves_the_components_of_the_family(seed):
    def label_components(sets):
        return find_connected_components(
            10, *(np.concatenate([s[side] for s in sets]) for side in (slice(1, None), slice(-1)))
        )

    sets = generate_sets(seed)
    assert (
        label_components([sets[index] for index in iterate_greedy_cover(sets, ConnectivityCoverage(10))])
        == label_components(sets)
    ).all()
