import gc
import math
from dataclasses import replace
from types import FunctionType, ModuleType

import numpy as np
import pytest

from rbig_ilp import InputError, Instance, solve
from rbig_ilp.generators import BetaModel, PlantedPartitionGenerator, equal_clusters
from rbig_ilp.model.partition import compare_partitions
from rbig_ilp.queries import OracleError, Session, Strategy, simulate
from rbig_ilp.queries.expansion import PLANS, Documents, NewNode, Simulated, Tariff, compute_cost_benefit, expand
from rbig_ilp.queries.expansion.api import PlanRunner
from rbig_ilp.queries.loop import QuestionExecutor
from tests.brute_force import compute_optimum

GENERATOR = PlantedPartitionGenerator(equal_clusters(18, 3), BetaModel(0.62, 0.38))
SPLIT = Instance.from_pairs(list("abcd"), [0, 2, 1], [1, 3, 2], [2.0, 2.0, -0.5])


def generate_problem(seed):
    instance, truth = GENERATOR(seed)
    return instance, truth, Simulated().bind(instance, truth, seed), lambda a, b: bool(truth[int(a)] == truth[int(b)])


@pytest.mark.parametrize(
    "node",
    [
        NewNode("a", ["b", "c"]),
        NewNode("a", ["b", "c"], {"b": 1, "c": 1}),
        NewNode("a", ["b", "c"], lambda ids: [1] * len(ids)),
        NewNode("a", ["b", "c"], error_rate=0),
    ],
)
def test_a_new_node_joins_two_clusters_by_transitivity_even_if_its_id_is_taken(node):
    run = expand(SPLIT, Documents([node]), strategy="everything")
    assert (list(run.nodes), run.labels.tolist(), run.added, run.result.labels.size) == (
        list("abcd"),
        [0] * 4,
        ("a",),
        5,
    )


def test_a_relation_that_comes_with_weights_is_no_evidence_unless_it_has_an_error_rate():
    node = NewNode("x", ["b", "c"], {"b": 0.1, "c": 0.1})
    assert expand(SPLIT, Documents([node]), strategy="everything").labels.tolist() == [0, 0, 1, 1]
    assert expand(SPLIT, Documents([replace(node, error_rate=0.1)]), strategy="everything").labels.tolist() == [0] * 4


@pytest.mark.parametrize("seed", range(10))
def test_the_expanded_graph_is_solved_to_its_optimum(seed):
    instance, truth = PlantedPartitionGenerator(equal_clusters(6, 2), BetaModel(0.6, 0.4))(seed)
    source = Simulated(per_cluster=1, noise=0.2 * (seed % 2)).bind(instance, truth, seed)
    result = expand(instance, source, strategy="everything").result
    assert result.instance.n == 8 and result.status == "optimal"
    assert result.cost == pytest.approx(compute_optimum(result.instance))


def test_weights_are_computed_only_for_the_nodes_of_the_cover_and_their_neighbourhood():
    weight_calls = []

    def create_node(name, related):
        return NewNode(name, related, lambda ids: weight_calls.append((name, list(ids))) or [1.0] * len(ids))

    run = expand(
        SPLIT, lambda *_: [create_node("small", ["a"]), create_node("large", ["a", "b"])], strategy="set-cover"
    )
    assert weight_calls == [("large", ["a", "b", "c"])]
    assert run.counts == {"searches": 6, "nodes": 1, "weights": 3} and run.spent == pytest.approx(6.03)


@pytest.mark.parametrize("strategy", PLANS)
@pytest.mark.parametrize("budget", [0, 2.5, 9])
def test_one_budget_pays_for_everything_and_is_never_exceeded(strategy, budget):
    instance, _, source, oracle = generate_problem(2)
    asked = []
    run = expand(
        instance,
        lambda *ids: asked.append(frozenset(ids)) or source(*ids),
        budget,
        strategy=strategy,
        oracle=oracle if strategy == "mixed" else None,
        tariff=Tariff(search=0.5, node=0.2, weight=0.02),
    )
    expected_cost = 0.5 * sum(len(ids) - 1 for ids in asked) + (0.2 + 18 * 0.02) * len(run.added) + len(run.answers)
    assert run.spent == pytest.approx(expected_cost) and expected_cost <= budget + 1e-9
    assert len(set(asked)) == len(asked) and (budget or run.stop == "budget")


def test_searching_reserves_budget_for_the_cover():
    instance, _, source, _ = generate_problem(0)
    assert expand(instance, source, 20, strategy="set-cover", tariff=Tariff(node=2)).added


def test_computation_is_charged_to_the_same_budget():
    instance, _, source, _ = generate_problem(0)
    run = expand(instance, source, 5, cost_per_second=1e9)
    assert run.stop == "budget" and not run.added and run.spent_by_kind["computation"] > 5


def test_the_mixed_strategy_prefers_the_cheaper_action():
    instance, truth, source, oracle = generate_problem(3)
    searching_run = expand(instance, source, 12, oracle=oracle, costs=6)
    questioning_run = expand(instance, source, 12, oracle=oracle, costs=0.1, tariff=Tariff(search=6))
    assert searching_run.counts["searches"] > len(searching_run.answers)
    assert len(questioning_run.answers) > 10 * questioning_run.counts.get("searches", 0)
    before = compare_partitions(solve(instance).labels, truth).wrong_pairs
    assert all(
        compare_partitions(run.labels, truth).wrong_pairs < before / 2 for run in (searching_run, questioning_run)
    )


def test_the_mixed_strategy_abandons_a_source_that_finds_nothing():
    instance, _, _, oracle = generate_problem(3)

    class ConstantGain(Strategy):
        def gains(self, session):
            return np.full(len(session.knowledge.weights), 4.0)

    run = expand(instance, lambda *_: [], 12, oracle=oracle, strategy=replace(PLANS["mixed"], questions=ConstantGain))
    assert len(run.answers) > run.counts["searches"] > 0


def test_hybrid_achieves_most_of_the_baselines_error_reduction_at_a_tenth_of_its_cost():
    simulation = simulate(GENERATOR, budget=1000, strategies=["everything", "hybrid"], repeats=6)
    everything, hybrid = compute_cost_benefit(simulation)
    assert (everything.searches, everything.nodes, everything.weights) == (153, 30, 540)
    assert hybrid.share_of_reduction >= 0.9 and hybrid.share_of_cost <= 0.1


def test_a_baseline_that_the_budget_truncated_gives_no_relative_metrics():
    rows = compute_cost_benefit(simulate(GENERATOR, budget=10, strategies=["everything", "hybrid"]))
    assert all(math.isnan(row.share_of_reduction) for row in rows)


def test_a_strategy_references_neither_the_truth_nor_the_source_nor_the_oracle():
    instance, truth, source, oracle = generate_problem(0)
    session = Session(instance, budget=5)
    runner = PlanRunner(session, PLANS["mixed"], source, QuestionExecutor(session, oracle))
    assert runner.run() == "budget"
    seen = set()
    stack = [runner.strategy, session]
    while stack:
        item = stack.pop()
        assert item is not source and item is not oracle
        if id(item) not in seen and not isinstance(item, FunctionType | ModuleType | type):
            seen.add(id(item))
            assert item is not truth
            stack += gc.get_referents(item)
    assert id(instance.nodes[0]) in seen


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda: 1 / 0, "failed on 'b' and 'c': ZeroDivisionError"),
        (lambda: True, "returned True"),
        (lambda: [NewNode("y", "ab")], "Give a list of ids"),
        (lambda: [NewNode("y", ["nobody"])], "'nobody', which is not an original node"),
        (lambda: [NewNode("y", ["a"], {"a": math.nan})], "finite number"),
        (lambda: [NewNode("y", ["a"], lambda ids: [1.0])], "a finite number for each of"),
        (lambda: [NewNode("y", ["b", "d"], error_rate=0)], "would join 'a' and 'd'"),
    ],
)
def test_a_failing_source_is_named_and_loses_nothing(reply, message):
    def source(left, right):
        return [NewNode("x", ["a", "b"], error_rate=0)] if left == "a" else reply()

    with pytest.raises(OracleError, match=message) as caught:
        expand(replace(SPLIT, cannot_link=np.array([[0, 3]], np.int32)), source, strategy="everything")
    assert caught.value.run.result.instance.n == 5 and caught.value.run.labels.tolist() == [0, 0, 1, 1]


def test_ctrl_c_returns_the_run_so_far():
    def source(left, right):
        if left == "b":
            raise KeyboardInterrupt
        return [NewNode("x", ["b", "c"])]

    run = expand(SPLIT, source, strategy="everything")
    assert (run.stop, run.labels.tolist()) == ("interrupted", [0] * 4)


@pytest.mark.parametrize("strategy", PLANS)
@pytest.mark.parametrize("nodes", ["a", "ab"])
def test_nodes_without_pairs_end_normally(strategy, nodes):
    run = expand(Instance.from_pairs(list(nodes), [], [], []), lambda *_: None, strategy=strategy)
    assert (run.stop, run.labels.tolist()) == ("exhausted", list(range(len(nodes))))


@pytest.mark.parametrize("options", [{"strategy": "auto"}, {"strategy": "hybrid", "oracle": max}, {"budget": -1}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        expand(SPLIT, lambda *_: [], **options)
