import inspect
import math
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from rbig_ilp import InputError, Instance, bench, grade, optima
from rbig_ilp.model.partition import compare_partitions
from tests.brute_force import enumerate_costs, enumerate_partitions, generate_instance

TRIANGLE = Instance.from_pairs("abc", [0, 1, 0], [1, 2, 2], [3, 1, -2])


def test_metrics_agree_with_enumeration():
    for seed in range(40):
        instance = generate_instance(seed, n=6, constraints=seed % 2)
        rng = np.random.default_rng(seed)
        partitions = enumerate_partitions(6)
        costs = enumerate_costs(instance)
        indices = rng.integers(len(partitions), size=4)
        report = grade(instance, *partitions[indices], mistakes=9, ties=1000)
        assert report.optimum == pytest.approx(costs.min())
        for solution, cost in zip(report.solutions, costs[indices], strict=True):
            if cost == np.inf:
                assert (solution.excess, solution.error[:22]) == (None, "it breaks a constraint")
                continue
            assert solution.excess == solution.excess_at_most == pytest.approx(cost - costs.min(), abs=1e-9)
            assert sum(mistake.excess for mistake in solution.mistakes) == pytest.approx(solution.excess)
            distances = [
                compare_partitions(solution.labels, best).frobenius for best in partitions[costs <= costs.min() + 1e-9]
            ]
            assert solution.to_optimum.frobenius in distances
            assert solution.to_optimum.frobenius <= min(
                compare_partitions(solution.labels, o).frobenius for o in report.optima.clusterings
            )


def test_metrics_of_a_small_example():
    solution = grade(TRIANGLE, [0, 0, 0], names=["all"], truth=[{"a", "b"}, {"c"}]).solutions[0].to_dict()
    mistake = {"excess": 1, "size": 3, "clusters": 1, "optimal_clusters": 2, "nodes": list("abc")}
    assert solution.pop("mistakes") == [mistake | {"pairs": [("a", "c", -2)]}]
    expected = {"name": "all", "cost": 2, "excess": 1, "ratio": 2, "frobenius_to_optimum": 4, "frobenius_to_truth": 4}
    assert solution.items() >= (expected | {"precision": 1 / 3, "recall": 1, "f1": 0.5, "adjusted_rand": 0}).items()


def test_a_tied_optimum_has_no_excess_and_no_mistakes():
    report = grade(replace(TRIANGLE, w=np.array([0.3, -0.1 - 0.2, 0.3])), [0, 0, 1], [0, 1, 1], [0, 0, 0])
    assert report.optima.unique is False
    assert [(s.excess, s.ratio, s.to_optimum.frobenius, s.mistakes) for s in report.solutions] == [(0, 1, 0, [])] * 3


def test_the_ratio_over_an_optimum_of_zero():
    report = grade(Instance.from_pairs("ab", [0], [1], [1]), [0, 0], [0, 1])
    assert [solution.ratio for solution in report.solutions] == [1, math.inf]


@pytest.mark.parametrize("time_limit", [0, 0.1])
def test_an_unproven_optimum_makes_excess_an_interval(time_limit):
    u, v = np.triu_indices(70, 1)
    instance = Instance.from_pairs(list(map(str, range(70))), u, v, np.random.default_rng(0).choice([-1, 1], len(u)))
    incumbent = grade(instance, heuristics=(), time_limit=0.2).result
    report = grade(instance, np.zeros(70), incumbent, time_limit=time_limit)
    assert not report.proven
    assert report.lower_bound < report.optimum <= incumbent.cost
    for solution in report.solutions:
        assert (solution.excess, solution.excess_at_most) == (
            solution.cost - report.optimum,
            solution.cost - report.lower_bound,
        )


def test_functions_fail_in_isolation_and_cannot_change_the_instance():
    def overwrite_weights(instance):
        instance.w[:] = 0
        return [0, 0, 0]

    report = grade(
        TRIANGLE, overwrite_weights, lambda instance: 1 / 0, lambda instance: "invalid", lambda instance: exit(3)
    )
    assert (report.optimum, report.solutions[0].name, report.solutions[0].cost) == (1, "overwrite_weights", 2)
    assert [solution.error[:9] for solution in report.solutions[1:]] == ["ZeroDivis", "'invalid'", "SystemExi"]
    assert len({solution.name for solution in report.solutions}) == 4


def test_modularity_is_right_for_clusters_that_span_components():
    graph = nx.disjoint_union(nx.path_graph(4), nx.cycle_graph(3))
    clusters = [set(range(7))]
    solution = grade(graph, clusters, modularity=True).solutions[0]
    assert solution.modularity == pytest.approx(nx.community.modularity(graph, clusters))
    assert solution.excess > 0
    assert solution.to_optimum.frobenius > 0


@pytest.mark.parametrize("options", [{"heuristics": "best"}, {"ties": -1}, {"names": "ab"}, {"clusters_format": "x"}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        grade(TRIANGLE, [0, 0, 1], **options)


def test_the_truth_may_hold_records_that_are_in_no_pair(tmp_path):
    (tmp_path / "truth.csv").write_text("node,cluster\na,x\nb,x\nc,y\nd,x\n")
    report = grade(TRIANGLE, [0, 0, 1], truth=tmp_path / "truth.csv")
    assert (report.truth.extra_nodes, report.solutions[0].to_truth.recall) == (("d",), 1 / 3)
    (tmp_path / "truth.csv").write_text("node,cluster\na,x\nb,x\n")
    with pytest.raises(InputError, match="missing 1 node: 'c'"):
        grade(TRIANGLE, [0, 0, 1], truth=tmp_path / "truth.csv")


def test_ctrl_c_keeps_the_grades_that_are_finished():
    def interrupt(instance):
        raise KeyboardInterrupt

    report = grade(np.array([[0, 3, -2], [3, 0, 1], [-2, 1, 0]]), [0, 0, 0], interrupt, heuristics="pivot")
    assert report.optima.interrupted
    assert [(solution.cost, solution.error) for solution in report.solutions] == [
        (2, None),
        *[(None, "interrupted")] * 2,
    ]


@pytest.mark.parametrize("function", [grade, bench, optima])
def test_options_are_explicit_documented_keywords(function):
    parameters = inspect.signature(function).parameters
    assert all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values())
    for name in ("time_limit", "modularity"):
        assert name in parameters
        assert name in function.__doc__
