import numpy as np
import polars as pl
import pytest

import rbig_ilp
from rbig_ilp.model.problem import Problem
from tests.brute_force import compute_optimum, enumerate_costs, enumerate_partitions, generate_instance


def build_pair_frame(*rows):
    return pl.DataFrame(rows, ["left", "right", "weight"], orient="row")


@pytest.mark.parametrize("seed", range(30))
def test_the_result_stays_optimal_and_unchanged_clusters_keep_their_ids(seed):
    instance = generate_instance(seed, 8, constraints=seed % 3)
    earlier = {str(node): int(cluster) for node, cluster in enumerate(np.random.default_rng(seed).integers(10, 15, 6))}
    result = rbig_ilp.solve(instance, previous=earlier)
    assert (result.status, instance.cost(result.labels)) == ("optimal", pytest.approx(compute_optimum(instance)))
    assert not Problem(instance).find_violating_nodes(result.labels).any()
    ids = result.to_dict()
    assert len(set(ids.values())) == result.cluster_count
    for cluster in result.clusters():
        old, name = cluster & set(earlier), ids[min(cluster)]
        if not old:
            assert name > max(earlier.values())
        elif old == {node for node in earlier if earlier[node] == earlier[min(old)]}:
            assert name == earlier[min(old)]


@pytest.mark.parametrize("seed", range(0, 30, 3))
def test_an_earlier_optimum_survives_ties(seed):
    instance = generate_instance(seed, 7)
    earlier = enumerate_partitions(7)[enumerate_costs(instance) == compute_optimum(instance)][-1]
    assert list(rbig_ilp.solve(instance, previous=dict(enumerate(earlier))).cluster_ids) == list(earlier)


def test_the_larger_part_keeps_a_text_id_and_retired_ids_are_not_reused():
    earlier = {"a": "E1", "b": "E1", "c": "E1", "gone": "0"}
    result = rbig_ilp.solve(build_pair_frame(("a", "b", -1), ("b", "c", 1)), previous=earlier, drop_missing=True)
    assert result.to_dict() == {"a": "1", "b": "E1", "c": "E1"}


def test_results_chain():
    first = rbig_ilp.solve(build_pair_frame(("x", "y", 1), ("y", "z", -1)))
    second = rbig_ilp.solve(build_pair_frame(("a", "z", 1)), previous=first, keep_together=True)
    third = rbig_ilp.solve(build_pair_frame(("b", "x", -1)), previous=second.to_polars(), keep_together=True)
    assert third.to_dict() == {"x": 0, "y": 0, "z": 1, "a": 1, "b": 2}


@pytest.mark.parametrize("one_per_source", [True, "left"])
def test_records_carried_over_still_count_for_their_source(one_per_source):
    options = {"keep_together": True, "one_per_source": one_per_source}
    first = rbig_ilp.solve(build_pair_frame(("1", "1", 5)), two_tables=True)
    assert rbig_ilp.solve(build_pair_frame(("2", "1", 9)), two_tables=True, previous=first, **options).cost == 9
    with pytest.raises(rbig_ilp.InputError, match="no source, such as 'a'"):
        rbig_ilp.solve(build_pair_frame(("b", "x", 9)), previous={"a": 0, "x": 0}, **options)


def test_integer_ids_that_are_carried_over_stay_numbers():
    result = rbig_ilp.solve(build_pair_frame((3, 2, 1)), previous={1: 0, 2: 0}, keep_together=True)
    assert result.clusters() == [{1, 2, 3}]
