"""The five-node example of Kanani, McCallum and Sitaraman (2009, Fig. 2), and the smallest multicut problems."""

from itertools import combinations

import numpy as np
import pytest

import rbig_ilp
from rbig_ilp.cli.output.summary import build_metrics
from rbig_ilp.model.pairs import split_disconnected_clusters
from rbig_ilp.model.partition import compare_partitions
from rbig_ilp.model.problem import Problem
from tests.brute_force import enumerate_costs, enumerate_partitions

W0 = dict(
    zip(map("".join, combinations("ABCDE", 2)), [0.8, 0.9, 0.3, -0.9, -0.2, -0.7, -0.7, -0.9, -0.7, 0.2], strict=True)
)
W1 = {**W0, "AB": 1, "AD": -1}
W2 = {**W0, "BC": 1, "DE": 1}
TRUTH = np.array([0, 0, 0, 1, 1])
PRINTED = np.array([0, 0, 0, 1, 2])  # the clustering that the figure shows for W0 and W1


def build_instance(weights):
    return rbig_ilp.Instance.from_pairs("ABCDE", *np.triu_indices(5, 1), list(weights.values()))


@pytest.mark.parametrize("engine", ["auto", "highs", "ascent", "reference"])
@pytest.mark.parametrize(
    ("weights", "labels", "cost"),
    [
        (W0, TRUTH, 0.5),
        (W1, TRUTH, 0.2),
        (W2, TRUTH, 0.3),
        ({**W0, "DE": -0.2}, PRINTED, 0.5),
        ({**W1, "DE": -0.2}, PRINTED, 0.2),
    ],
)
def test_each_matrix_has_one_optimum(weights, labels, cost, engine):
    result = rbig_ilp.solve(build_instance(weights), engine=engine)
    assert (result.status, result.cost, list(result.labels)) == ("optimal", pytest.approx(cost), list(labels))
    assert (enumerate_costs(build_instance(weights)) < cost + 1e-9).sum() == 1


def test_the_printed_clusterings_are_not_optimal():
    assert [build_instance(weights).cost(PRINTED) for weights in (W0, W1)] == pytest.approx([0.7, 0.4])


def test_the_objectives_at_the_optimum():
    problem = Problem(build_instance(W0))
    metrics = build_metrics(problem, rbig_ilp.solve(problem.instance), None)
    within = metrics["within_cluster_weight"]
    multicut = metrics["multicut_objective"]
    cost = metrics["cost"]
    assert (metrics["objective_31"], within, multicut) == pytest.approx((1, 1.7, -3.6))
    assert (within + cost, cost - multicut) == pytest.approx((2.2, 4.1))  # all positive and all negative weight
    assert (within - multicut, 2 * (multicut - within)) == pytest.approx((5.3, -10.6))  # F and objective (45)


@pytest.mark.parametrize(("labels", "expected"), [(PRINTED, (2, 0, 2, 0.1)), ([0, 0, 1, 1, 1], (4, 4, 8, 0.4))])
def test_distances_from_the_truth(labels, expected):
    confusion = compare_partitions(labels, TRUTH)
    assert (2 * confusion.missed, 2 * confusion.false, confusion.frobenius, confusion.error) == expected


@pytest.mark.parametrize(("edge_count", "expected_count"), [(3, 8), (4, 12), (6, 15)])
def test_multicuts_of_the_path_the_cycle_and_the_complete_graph(edge_count, expected_count):
    graph = rbig_ilp.Instance.from_pairs(
        "abcd", [0, 1, 2, 0, 0, 1][:edge_count], [1, 2, 3, 3, 2, 3][:edge_count], [1] * edge_count
    )
    multicuts = {tuple(split_disconnected_clusters(graph, labels)) for labels in enumerate_partitions(4)}
    assert len(multicuts) == expected_count


@pytest.mark.parametrize("engine", ["auto", "highs", "ascent", "reference"])
def test_a_conflicted_cycle_without_triangles_costs_one(engine):
    cycle = rbig_ilp.Instance.from_pairs("abcd", [0, 1, 2, 3], [1, 2, 3, 0], [1, 1, 1, -1])
    result = rbig_ilp.solve(cycle, engine=engine)
    assert (result.status, result.cost) == ("optimal", 1)
