import math
from dataclasses import replace
from itertools import count

import highspy
import numpy as np
import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.compact_model import MAX_NODES, solve_compact_model, write_model
from tests.brute_force import compute_optimum, generate_instance


def generate_hard_instance(n):
    u, v = np.triu_indices(n, 1)
    return Instance.from_pairs(list(map(str, range(n))), u, v, np.random.default_rng(0).choice([-1, 1], len(u)))


@pytest.mark.parametrize("seed", range(24))
def test_agrees_with_enumeration_at_any_scale(seed):
    instance = generate_instance(seed, n=2 + seed % 6, constraints=seed % 4)
    instance = replace(instance, w=instance.w * [1, 1e-9, 1e9, 1, 1][seed % 5])
    labels, proven, bound = solve_compact_model(instance, CancellationToken())
    assert proven
    assert instance.cost(labels) == pytest.approx(compute_optimum(instance), rel=1e-9, abs=0)
    assert compute_optimum(instance) * (1 - 1e-9) <= bound <= compute_optimum(instance) * (1 + 1e-15)
    assert (labels[instance.must_link[:, 0]] == labels[instance.must_link[:, 1]]).all()
    assert (labels[instance.cannot_link[:, 0]] != labels[instance.cannot_link[:, 1]]).all()


@pytest.mark.parametrize(
    ("weights", "expected"), [([1e6, 1e6 + 1, -3e6], [0, 1, 1]), ([2e-9, 1e-9, -1e9], [0, 0, 1]), ([0, 1, -1], None)]
)
def test_tolerances_hide_no_better_clustering(weights, expected):
    instance = Instance.from_pairs("abc", [0, 1, 0], [1, 2, 2], weights)
    labels, proven, _ = solve_compact_model(instance, CancellationToken())
    assert proven
    assert instance.cost(labels) == compute_optimum(instance)
    assert expected in (None, labels.tolist())


@pytest.mark.parametrize("n", [1, 3])
def test_no_pairs_cost_nothing(n):
    labels, proven, bound = solve_compact_model(Instance.from_pairs("abc"[:n], [], [], []), CancellationToken())
    assert (len(labels), proven, bound) == (n, True, 0)


@pytest.mark.parametrize("time_limit", [0, 0.5])
def test_a_run_that_hits_the_time_limit_is_not_optimal(time_limit):
    instance = generate_hard_instance(22)
    labels, proven, bound = solve_compact_model(instance, CancellationToken(time_limit))
    assert not proven
    assert 0 <= bound < (np.inf if labels is None else instance.cost(labels))


def test_cancellation_interrupts_highs_without_a_time_limit():
    token = CancellationToken()
    poll_counter = count()
    build_poll_count = math.comb(24, 2)
    token.on_poll = lambda: setattr(token, "cancelled", next(poll_counter) > build_poll_count)
    assert not solve_compact_model(generate_hard_instance(24), token).is_optimal
    assert next(poll_counter) > build_poll_count


def test_contradictions_and_large_instances_are_rejected():
    pair = np.array([[0, 1]], np.int32)
    with pytest.raises(InputError, match="contradict"):
        solve_compact_model(replace(generate_hard_instance(3), must_link=pair, cannot_link=pair), CancellationToken())
    with pytest.raises(InputError, match="limit is 150"):
        solve_compact_model(generate_hard_instance(MAX_NODES + 1), CancellationToken())


@pytest.mark.parametrize("format", ["lp", "mps"])
@pytest.mark.parametrize("seed", range(6))
def test_an_exported_model_has_twice_the_cost_as_its_optimum(tmp_path, format, seed):
    instance = generate_instance(seed, n=6, constraints=seed % 3)
    if seed == 0:
        instance = replace(instance, w=0 * instance.w)
    write_model(instance, path := tmp_path / f"model.{format}", format)
    highs = highspy.Highs()
    for option, value in {"output_flag": False, "mip_rel_gap": 0.0}.items():
        highs.setOptionValue(option, value)
    assert highs.readModel(str(path)) == highspy.HighsStatus.kOk
    highs.run()
    assert highs.getNumRow() >= 6 + 15 + 3 * 20
    assert highs.getObjectiveValue() == pytest.approx(2 * compute_optimum(instance), abs=1e-9)
