from dataclasses import replace

import numpy as np
import pytest

from rbig_ilp import InputError, Instance, optima
from tests.brute_force import enumerate_costs, enumerate_partitions, generate_instance


def list_joined_edges(instance, clusterings):
    """Return the incidence vector of each clustering."""
    return [tuple(labels[instance.u] == labels[instance.v]) for labels in clusterings]


def check_against_enumeration(instance, **options):
    costs = enumerate_costs(instance)
    found = optima(instance, 10**6, **options)
    is_integral = (instance.w == instance.w.round()).all()
    expected = set(
        list_joined_edges(
            instance, enumerate_partitions(instance.n)[costs <= costs.min() * (1 if is_integral else 1 + 1e-9)]
        )
    )
    assert sorted(list_joined_edges(instance, found.clusterings)) == sorted(expected)
    assert (found.more, found.unique) == (False, len(expected) == 1)
    return len(expected)


@pytest.mark.parametrize("engine", ["auto", "highs"])
def test_exactly_the_optima_of_enumeration_are_listed(engine):
    counts = [
        check_against_enumeration(generate_instance(seed, constraints=seed % 4), engine=engine) for seed in range(90)
    ]
    assert 20 < counts.count(1) < 80


@pytest.mark.parametrize("scale", [0.1, 1e-30, 1e13 + 1, 1e30 / 3])
def test_ties_are_found_at_any_scale(scale):
    for seed in range(1, 60, 3):
        instance = generate_instance(seed, n=7)
        assert len(optima(replace(instance, w=instance.w * scale), 10**6).clusterings) == check_against_enumeration(
            instance
        )


@pytest.mark.parametrize(("size", "step"), [(1, 1e-8), (1, 1e-5), (1e13, 1)])
def test_a_near_tie_is_not_a_tie(size, step):
    for seed in range(0, 60, 3):
        instance = generate_instance(seed, n=7)
        noise = np.random.default_rng(seed).integers(0, 2, len(instance.w)) * step
        check_against_enumeration(replace(instance, w=instance.w * size + noise))


def build_conflict_triangles(count):
    """Return disjoint conflict triangles, each with three optima."""
    offsets = 3 * np.arange(count)
    u, v = np.concatenate([offsets, offsets + 1, offsets]), np.concatenate([offsets + 1, offsets + 2, offsets + 2])
    return Instance.from_pairs(list(map(str, range(3 * count))), u, v, np.repeat([1, 1, -1], count))


def test_the_limit_holds_and_says_whether_more_exist():
    assert [
        (len(result.clusterings), result.more)
        for result in (optima(build_conflict_triangles(2), limit) for limit in (1, 8, 9, 10))
    ] == [
        (1, True),
        (8, True),
        (9, False),
        (9, False),
    ]
    listed = optima(build_conflict_triangles(2000), 50)
    assert len({labels.tobytes() for labels in listed.clusterings}) == 50
    assert {build_conflict_triangles(2000).cost(labels) for labels in listed.clusterings} == {2000}
    with pytest.raises(InputError):
        optima(build_conflict_triangles(1), 0)


def test_joining_unrelated_parts_is_no_other_optimum_but_a_listed_zero_is():
    assert optima(Instance.from_pairs("abcde", [0, 2], [1, 3], [1, 1])).unique
    assert len(optima(Instance.from_pairs("abcd", [0, 2, 1], [1, 3, 2], [1, 1, 0])).clusterings) == 2


def test_one_per_source_holds_in_every_optimum():
    star = Instance.from_pairs("xabc", [0, 0, 0], [1, 2, 3], [2, 2, 1])
    found = optima(star, one_per_source=True, sources={"x": "l", "a": "r", "b": "r", "c": "r"})
    assert sorted(labels.tolist() for labels in found.clusterings) == [[0, 0, 1, 2], [0, 1, 0, 2]]


def test_no_optimum_is_listed_if_the_time_limit_prevents_a_proof():
    u, v = np.triu_indices(60, 1)
    instance = Instance.from_pairs(list(map(str, range(60))), u, v, np.random.default_rng(0).choice([-1, 1], len(u)))
    found = optima(instance, time_limit=0.05)
    assert (found.clusterings, found.unique) == ([], None)
