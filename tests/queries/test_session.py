import gc
from dataclasses import replace

import numpy as np
import pytest

import rbig_ilp
from rbig_ilp import InputError
from rbig_ilp.generators import BetaModel, equal_clusters, planted
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import compare_partitions
from rbig_ilp.queries import STRATEGIES, UNSURE, Answer, Evidence, OracleError, Session, Strategy, criteria, gather
from rbig_ilp.queries.solver_adapter import SolverAdapter
from tests.brute_force import compute_optimum, generate_instance

INSTANCE, TRUTH = planted(equal_clusters(9, 3), BetaModel(0.6, 0.4), seed=1)


class RecordingOracle:
    def __init__(self):
        self.asked = []

    def __call__(self, left, right):
        self.asked.append(frozenset((left, right)))
        return TRUTH[int(left)] == TRUTH[int(right)]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_enough_questions_find_the_truth_and_none_is_repeated_or_implied(strategy):
    oracle = RecordingOracle()
    run = rbig_ilp.gather(INSTANCE, oracle, budget=100, strategy=strategy)
    assert (run.stop, compare_partitions(run.labels, TRUTH).wrong_pairs) == ("exhausted", 0)
    assert len(set(oracle.asked)) == len(oracle.asked) == run.spent
    assert sum(answer.same for answer in run.answers) == 9 - 3


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_budget_holds_and_expensive_pairs_are_skipped(strategy):
    oracle = RecordingOracle()
    run = gather(INSTANCE, oracle, 0.3, strategy=strategy, costs=lambda a, b: 0.1 if "0" in (a, b) else 5)
    assert (run.stop, len(oracle.asked)) == ("budget", 3)
    assert all("0" in pair for pair in oracle.asked)


def test_gain_is_ranked_per_unit_of_cost():
    first, second = Session(INSTANCE, strategy="uncertainty").questions(2)
    session_with_costs = Session(INSTANCE, strategy="uncertainty", costs={(first.right, first.left): 2})
    assert session_with_costs.questions() == [second]


def test_computation_can_exhaust_the_budget():
    run = gather(INSTANCE, RecordingOracle(), 5, cost_per_second=1e9)
    assert (run.answers, run.stop) == ((), "budget")
    assert run.spent_by_kind["computation"] > 5


def test_without_a_budget_the_result_is_the_plain_optimum():
    assert gather(INSTANCE, RecordingOracle(), 0).labels.tolist() == rbig_ilp.solve(INSTANCE).labels.tolist()


@pytest.mark.parametrize("strategy", ["auto", "gain", "random"])
@pytest.mark.parametrize("seed", range(25))
def test_any_sequence_of_updates_gives_the_optimum_of_the_updated_instance(strategy, seed):
    rng = np.random.default_rng(seed)
    session = Session(generate_instance(seed, n=6, constraints=seed % 3), strategy=strategy)
    for _ in range(12):
        knowledge = session.knowledge
        action = rng.integers(7)
        left, right = rng.choice(knowledge.given.nodes[:6], 2, replace=False).tolist()
        same = bool(rng.integers(2))
        if action == 0 and knowledge.answers:
            session.undo()
        elif action == 1 and knowledge.given.n < 8:
            session.add_node(f"new {knowledge.given.n}", {left: rng.normal(), right: rng.normal()}, [left] * same)
        elif action == 2:
            session.record(Answer(left, right, same, 0.2, 1.5 if same else -1.5))
        elif action in (3, 4):
            session.record(Answer(left, right, same if action == 3 else None, 0.1))
        else:
            try:
                session.record(Answer(left, right, same))
            except InputError:
                kind = "must_link" if same else "cannot_link"
                pair = np.array([knowledge.get_endpoints(left, right)], np.int32)
                assert (
                    compute_optimum(
                        replace(knowledge.build_instance(), **{kind: np.r_[knowledge.get_links(same=same), pair]})
                    )
                    == np.inf
                )
        expected_instance = replace(knowledge.build_instance(), w=session.strategy.weights(session))
        assert session.result.status == "optimal"
        assert session.result.cost == pytest.approx(compute_optimum(expected_instance))
        assert expected_instance.cost(session.result.labels) == pytest.approx(session.result.cost)
        assert all(question.left in knowledge.given.nodes[:6] for question in session.questions(3))


@pytest.mark.parametrize(
    "reply", [None, "yes", 0.7, 2, [True], np.array([1, 0]), Evidence(np.nan), ZeroDivisionError()]
)
def test_an_oracle_that_raises_or_returns_an_invalid_value_stops_the_run_with_earlier_answers_kept(reply, tmp_path):
    recording_oracle = RecordingOracle()

    def oracle(left, right):
        if len(recording_oracle.asked) < 3:
            return recording_oracle(left, right)
        if isinstance(reply, Exception):
            raise reply
        return reply

    with pytest.raises(OracleError, match="earlier answers are kept") as failure:
        gather(INSTANCE, oracle, 10, log=tmp_path / "log")
    assert failure.value.run.labels.tolist() == gather(INSTANCE, RecordingOracle(), 3).labels.tolist()
    assert gather(INSTANCE, oracle, 0, log=tmp_path / "log").answers == failure.value.run.answers
    assert len(failure.value.run.answers) == 3


def test_ctrl_c_returns_the_run_so_far():
    replies = iter([True, UNSURE])

    def oracle(left, right):
        for reply in replies:
            return reply
        raise KeyboardInterrupt

    run = gather(INSTANCE, oracle, 10)
    assert (run.stop, [answer.text for answer in run.answers]) == ("interrupted", ["yes", "unsure"])


def test_a_noisy_answer_can_be_violated_and_a_hard_one_cannot():
    pair = Instance.from_pairs(["a", "b"], [0], [1], [-8.0])
    assert gather(pair, lambda a, b: True, 1, strategy="random", error_rate=0.2).labels.tolist() == [0, 1]
    assert gather(pair, lambda a, b: True, 1, strategy="random").labels.tolist() == [0, 0]


def test_the_session_does_not_reference_the_oracle():
    oracle = RecordingOracle()
    reached_ids = set()

    def inspect_references(session):
        stack = [session]
        while stack:
            if (
                id(item := stack.pop()) not in reached_ids
                and item is not inspect_references
                and not isinstance(item, type)
            ):
                reached_ids.add(id(item))
                stack += [] if callable(item) and item is not oracle else gc.get_referents(item)
        return ("0", "1") if not session.knowledge.answers else None

    assert len(gather(INSTANCE, oracle, 5, strategy=inspect_references).answers) == 1
    assert len(reached_ids) > 30
    assert not reached_ids & {id(oracle), id(TRUTH)}


def test_a_users_strategy_ranks_the_pairs():
    class MaxWeight(Strategy):
        def gains(self, session):
            return session.knowledge.given.w + 1

    answer = gather(INSTANCE, RecordingOracle(), 1, strategy=MaxWeight).answers[0]
    pair = INSTANCE.w.argmax()
    assert (answer.left, answer.right) == (str(INSTANCE.u[pair]), str(INSTANCE.v[pair]))
    with pytest.raises(InputError, match="again"):
        gather(INSTANCE, RecordingOracle(), 5, strategy=lambda session: ("0", "1"))


@pytest.mark.parametrize("seed", range(8))
def test_pruning_by_the_bound_keeps_the_best_pair_of_expected_entropy(seed):
    instance = planted(equal_clusters(30, 10), BetaModel(0.6, 0.02 + seed / 30), seed=seed)[0]
    gains = criteria.compute_entropy_gain(30, instance.u, instance.v, (instance.w + 1) / 2)
    assert Session(instance, strategy="entropy").questions()[0].gain == pytest.approx(gains.max(), rel=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": -1}, "`budget` is -1"),
        ({"budget": np.nan}, "`budget` is nan"),
        ({"error_rate": 0.5}, "error rate"),
        ({"strategy": "best"}, "auto, random"),
        ({"strategy": "no_such_module:pick"}, "cannot be loaded"),
        ({"costs": 0}, "positive"),
        ({"costs": {("0", "x"): 1}}, "no node 'x'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        gather(INSTANCE, RecordingOracle(), **{"budget": 1, **options})


@pytest.fixture
def solve_calls(monkeypatch):
    calls = []
    solve = SolverAdapter.solve
    monkeypatch.setattr(SolverAdapter, "solve", lambda *arguments: calls.append(arguments) or solve(*arguments))
    return calls


def test_any_number_of_answers_and_reads_of_the_result_take_one_solve(solve_calls):
    answers = [Answer("0", str(node), bool(TRUTH[0] == TRUTH[node])) for node in range(1, 9)]
    session = Session(INSTANCE, answers=answers[:4])
    session.record(answers[4])
    session.record_batches([answers[5:7], answers[7:]])
    assert not solve_calls
    labels = session.result.labels
    assert (labels == labels[0]).tolist() == (TRUTH[0] == TRUTH).tolist()
    assert session.solve() is session.result
    assert len(solve_calls) == 1


def test_gather_solves_once_for_a_strategy_that_does_not_read_the_result(solve_calls):
    assert len(gather(INSTANCE, RecordingOracle(), 6, strategy="uncertainty").answers) == 6
    assert len(solve_calls) == 1


def test_a_rejected_batch_changes_nothing():
    session = Session(INSTANCE, budget=5)
    result = session.result
    with pytest.raises(InputError) as failure:
        session.record_batches([[Answer("0", "8", True)], [Answer("8", "0", False)]])
    assert failure.value.index == 1
    assert (session.knowledge.answers, session.budget.spent) == ([], 0)
    assert session.result is result
