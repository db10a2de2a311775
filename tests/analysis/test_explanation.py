import inspect

import networkx as nx
import numpy as np
import pytest

import rbig_ilp
from tests.brute_force import enumerate_costs, enumerate_partitions, generate_instance


@pytest.mark.parametrize("seed", range(60))
def test_extra_cost_matches_enumeration(seed):
    instance = generate_instance(seed, 7, constraints=seed % 5)
    explanation = rbig_ilp.explain(instance, 1, 4)
    costs = enumerate_costs(instance)
    partitions = enumerate_partitions(7)
    has_same_relation = (partitions[:, 1] == partitions[:, 4]) == explanation.together
    assert costs[has_same_relation].min() == pytest.approx(costs.min())
    expected = costs[~has_same_relation].min() - costs.min()
    if expected == np.inf:
        assert explanation.extra_cost is None
        return
    assert explanation.extra_cost == pytest.approx(expected)
    assert explanation.tied == (expected < 1e-12)
    assert sum(w if change == "cut" else -w for _, _, w, change in explanation.changes) == pytest.approx(expected)
    assert (explanation.opposite_clusters[0] == explanation.opposite_clusters[1]) != explanation.together
    if explanation.together:
        path = explanation.bottleneck_path
        assert (path[0][0], path[-1][1]) == ("1", "4")
        assert all(node in explanation.clusters[0] for _, node, _ in path)


def test_extra_cost_of_joining_two_components_is_in_units_of_modularity():
    graph = nx.disjoint_union(nx.complete_graph(3), nx.complete_graph(3))
    constrained = rbig_ilp.solve(graph, modularity=True, must_link=[(0, 3)])
    assert rbig_ilp.explain(graph, 0, 3, modularity=True).extra_cost == pytest.approx(0.5 - constrained.modularity)


def test_records_of_one_source_cannot_be_joined():
    assert rbig_ilp.explain(np.ones((3, 3)), 0, 1, one_per_source=True, sources="aab").extra_cost is None


def test_explain_has_the_option_keywords_of_solve():
    solve_only = {"start", "certificate", "progress", "parameters", "plugins"}
    expected = inspect.signature(rbig_ilp.solve).parameters.keys() - solve_only
    assert inspect.signature(rbig_ilp.explain).parameters.keys() - {"left", "right"} == expected
