from dataclasses import replace

import numpy as np
import pytest

from rbig_ilp.generators import BetaModel, GeneralizedModel, equal_clusters, make_sized_clusters, planted
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import compare_partitions
from rbig_ilp.queries import Answer, AnswerLog, Noisy, Session, gather
from rbig_ilp.queries.batch_io import import_answers, write_answers
from rbig_ilp.queries.loop import QuestionExecutor, run_query_loop
from rbig_ilp.queries.posterior.agglomeration import agglomerate
from rbig_ilp.queries.posterior.agglomerative import AgglomerativePosterior
from rbig_ilp.queries.posterior.blocks import split_into_blocks
from rbig_ilp.queries.posterior.gibbs import GibbsPosterior
from rbig_ilp.queries.posterior.logistic import Examples, GaussianPrior, compute_sigmoid, fit_logistic_model
from rbig_ilp.queries.posterior.parameters import AgglomerativeParameters
from rbig_ilp.queries.strategies.auto import Auto, AutoParameters
from rbig_ilp.runtime.compilation import find_kernels, get_kernel_signature
from tests.brute_force import generate_instance


def generate_records(seed):
    """Entities whose records match strongly only within a topic, and whose score errors are correlated."""
    rng = np.random.default_rng(seed)
    truth = make_sized_clusters([30, 12, 6, 3, 2, 2, 1, 1, 1, 1, 1])
    topic = 6 * truth + rng.integers(0, 6, len(truth))
    u, v = np.triu_indices(len(truth), 1)
    affinity = rng.normal(0, 0.6, (topic.max() + 1,) * 2)
    weak = -3 + 0.7 * (truth[u] == truth[v]) + (affinity + affinity.T)[topic[u], topic[v]]
    weights = np.where(topic[u] == topic[v], 5, weak) + rng.normal(0, 0.5, len(u))
    instance = Instance.from_pairs([str(i) for i in range(len(truth))], u, v, weights)
    return replace(instance, value_kind="probability"), truth


def run_loop(session, truth, error_rate=0.0, on_outcome=None):
    executor = QuestionExecutor(session, Noisy(error_rate).bind(truth, session, 0), error_rate)
    run_query_loop(session, session.strategy, executor, on_outcome=on_outcome)
    return list(session.knowledge.answers)


def count_remaining_errors(problems, strategy, budget, error_rate=0.0):
    total = 0
    for instance, truth in problems:
        oracle = Noisy(error_rate).bind(truth, Session(instance), 0)
        total += compare_partitions(
            gather(instance, oracle, budget, strategy=strategy, error_rate=error_rate).labels, truth
        ).wrong_pairs
    return total


@pytest.mark.parametrize("error_rate", [0, 0.1])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (0.3, 0), (2, -2)])
def test_auto_beats_the_other_strategies_on_records_however_they_are_calibrated(scale, shift, error_rate):
    problems = [
        (replace(original, w=scale * original.w + shift), truth) for original, truth in map(generate_records, range(3))
    ]
    others = [
        count_remaining_errors(problems, name, 20, error_rate)
        for name in ("gain", "likeliest", "uncertainty", "random")
    ]
    assert count_remaining_errors(problems, "auto", 20, error_rate) < min(others)


@pytest.mark.parametrize("model", [BetaModel(0.68, 0.32), GeneralizedModel()])
def test_auto_beats_the_other_strategies_on_planted_models(model):
    problems = [planted(equal_clusters(20, 4), model, seed=seed) for seed in range(6)]
    others = [
        count_remaining_errors(problems, name, 12) for name in ("gain", "likeliest", "uncertainty", "entropy", "random")
    ]
    assert count_remaining_errors(problems, "auto", 12) < min(others)


def test_the_posterior_depends_on_whether_errors_are_independent():
    for instance, kind in (
        (generate_records(0)[0], AgglomerativePosterior),
        (planted(equal_clusters(60, 6), BetaModel())[0], GibbsPosterior),
    ):
        session = Session(instance)
        assert isinstance(session.strategy.update_posterior(session), kind)


def test_the_loop_needs_no_kernel_beyond_those_that_were_compiled_with_a_notice():
    count_remaining_errors([generate_records(0), planted(equal_clusters(20, 4), BetaModel())], "auto", 3)
    compiled = find_kernels("rbig_ilp.queries.posterior")
    assert [kernel.__name__ for kernel in compiled if set(kernel.signatures) - {get_kernel_signature(kernel)}] == []


def generate_three_components():
    parts = [generate_records(seed) for seed in range(3)]
    u, v = (np.concatenate([getattr(part[0], end) + 60 * k for k, part in enumerate(parts)]) for end in "uv")
    instance = Instance.from_pairs([str(i) for i in range(180)], u, v, np.concatenate([part[0].w for part in parts]))
    return instance, np.concatenate([part[1] + 60 * k for k, part in enumerate(parts)])


@pytest.mark.parametrize("error_rate", [0, 0.1])
@pytest.mark.parametrize("problem", [generate_three_components(), planted(equal_clusters(24, 4), BetaModel(0.6, 0.4))])
def test_a_resumed_or_undone_session_has_the_posterior_of_an_uninterrupted_one(problem, error_rate):
    session = Session(problem[0], budget=67)
    answers = run_loop(session, problem[1], error_rate)
    for answer_count in (len(answers), len(answers) - 1, 3):
        while len(session.knowledge.answers) > answer_count:
            session.undo()
        resumed = Session(problem[0], answers=answers[:answer_count])
        assert resumed.strategy.weights(resumed) == pytest.approx(session.strategy.weights(session))
        assert resumed.strategy.gains(resumed) == pytest.approx(session.strategy.gains(session))


def create_four_cluster_session(*answers):
    side = np.arange(40) // 10
    u, v = np.triu_indices(40, 1)
    near = side[v] - side[u] < 2
    instance = Instance.from_pairs(
        [str(i) for i in range(40)], u[near], v[near], np.where(side[u] == side[v], 6, -2)[near]
    )

    class Agglomerative(Auto):
        def create_posterior(self, state):
            costs = state.cost_model.get_question_costs()
            return AgglomerativePosterior(state.knowledge, side, costs, AgglomerativeParameters())

    return Session(instance, strategy=Agglomerative, answers=answers)


def test_unsolicited_answers_about_one_member_move_only_that_member():
    session = create_four_cluster_session(*(Answer("0", str(other), True) for other in range(10, 15)))
    assert sorted(np.unique(session.result.labels[:20], return_counts=True)[1]) == [9, 11]
    question = session.questions()[0]
    assert 0 < int(question.left) < 10 <= int(question.right) < 20


def test_one_yes_merges_two_clusters_and_a_no_detaches_one_member():
    session = create_four_cluster_session()
    question = session.questions()[0]
    assert (question.left, question.right) == ("0", "10")
    session.record(Answer("0", "10", True))
    assert len(set(session.result.labels[:20])) == 1
    session.record(Answer("0", "5", False))
    assert sorted(np.unique(session.result.labels[:20], return_counts=True)[1]) == [1, 19]


@pytest.mark.parametrize(
    "generate", [generate_records, lambda seed: planted(equal_clusters(24, 4), BetaModel(0.66, 0.34), seed=seed)]
)
def test_batches_of_auto_beat_batches_of_other_strategies(generate):
    def count_errors_after_two_batches(strategy, instance, truth):
        session = Session(instance, strategy=strategy)
        for _ in range(2):
            batch = [
                Answer(q.left, q.right, bool(truth[int(q.left)] == truth[int(q.right)])) for q in session.questions(8)
            ]
            session.record_batches([batch])
        return compare_partitions(session.result.labels, truth).wrong_pairs

    auto, *others = (
        sum(count_errors_after_two_batches(name, *generate(seed)) for seed in range(5))
        for name in ("auto", "gain", "entropy")
    )
    assert auto < min(others)


@pytest.mark.parametrize("seed", range(8))
def test_the_first_answers_do_not_leave_more_wrong_pairs_than_none(seed):
    instance, truth = generate_records(seed)
    session = Session(replace(instance, w=instance.w + 1), budget=8)
    before = compare_partitions(session.result.labels, truth).wrong_pairs

    def check_error(answer):
        assert compare_partitions(session.result.labels, truth).wrong_pairs <= before

    assert len(run_loop(session, truth, on_outcome=check_error)) == 8


def test_exported_answers_get_the_same_contexts_in_a_new_log(tmp_path):
    instance, truth = generate_records(0)
    session = Session(instance, budget=12)
    session.record(Answer("0", "59", False))
    run_loop(session, truth)
    write_answers(tmp_path / "answers.csv", session.knowledge.answers)
    with AnswerLog(tmp_path / "log.db", instance) as log:
        import_answers(Session(instance, log=log), tmp_path / "answers.csv")
        assert [answer.context for answer in log.read_answers()] == [
            answer.context for answer in session.knowledge.answers
        ]
        assert [bool(answer.context) for answer in log.read_answers()] == [False] + [True] * 11


def test_corrections_that_a_user_picked_do_not_discredit_the_other_weights():
    instance, truth = generate_records(0)
    session = Session(instance)
    start = session.result.labels
    missed = np.flatnonzero((start[instance.u] != start[instance.v]) & (truth[instance.u] == truth[instance.v]))
    for pair in missed[np.argsort(instance.w[missed])[:5]]:
        session.record(Answer(str(instance.u[pair]), str(instance.v[pair]), True))
    assert compare_partitions(session.result.labels, truth).wrong_pairs < compare_partitions(start, truth).wrong_pairs


@pytest.mark.parametrize("seed", range(30))
def test_agglomeration_matches_recomputation_over_all_cluster_pairs(seed):
    instance = generate_instance(3 * seed + 2, n=12)
    rng = np.random.default_rng(seed)
    u, v, w = instance.u, instance.v, instance.w
    theta = np.array([0.2, 0.6, 0.4, 0.3, -0.2, 0.5, 0.3])
    agreement = rng.choice([-1.0, 1.0], len(w))
    evidence = rng.choice([0, 0, 0, -1.0], len(w))

    def compute_log_odds(labels, a, b):
        between = ((labels[u] == a) & (labels[v] == b)) | ((labels[u] == b) & (labels[v] == a))
        sizes = np.log(sorted([np.sum(labels == a), np.sum(labels == b)], reverse=True))
        log_density = np.log(between.sum()) - sizes.sum()
        return (
            theta @ [1, w[between].mean(), w[between].max(), *sizes, log_density, agreement[between].mean()]
            + evidence[between].sum()
        )

    merges, decisions, _, features, decision_evidence = agglomerate(instance.n, u, v, w, agreement, evidence, theta)
    labels = np.arange(instance.n)
    for merge in [*merges, None]:
        log_odds = [compute_log_odds(labels, a, b) for a, b in zip(labels[u], labels[v], strict=True) if a != b]
        if merge is None:
            assert max(log_odds, default=0) <= 0
            break
        assert features[merge] @ theta + decision_evidence[merge] == pytest.approx(max(log_odds))
        apart = labels[u] != labels[v]
        labels[labels == labels[v[merge]]] = labels[u[merge]]
        assert ((decisions == merge) == (apart & (labels[u] == labels[v]))).all()


@pytest.mark.parametrize("threads", [1, 3])
def test_blocks_and_threads_change_no_question_and_no_probability(threads):
    rng = np.random.default_rng(0)
    component = rng.integers(40, size=150)
    u, v = np.triu_indices(150, 1)
    truth = 2 * component + rng.integers(2, size=150)
    inside = component[u] == component[v]
    weights = rng.normal(np.where(truth[u] == truth[v], 2, -2), 2)
    instance = Instance.from_pairs([str(i) for i in range(150)], u[inside], v[inside], weights[inside])

    def run(threads, block_edge_count):
        strategy = Auto(AutoParameters(agglomerative=AgglomerativeParameters(block_edge_count=block_edge_count)))
        # The budget exceeds the 32 answers that each cause a refit.
        session = Session(instance, strategy=strategy, budget=45, threads=threads)
        return run_loop(session, truth), session.strategy.update_posterior(session).probabilities

    answers, probabilities = run(1, 8192)
    assert len(answers) == 45
    assert len(split_into_blocks(instance, 16)[0]) > 10
    assert run(threads, 16) == (answers, pytest.approx(probabilities))


def test_the_fit_recovers_coefficients_through_wrong_labels():
    rng = np.random.default_rng(0)
    theta = np.array([-1.0, 2.0])
    features = np.column_stack([np.ones(20_000), rng.normal(size=20_000)])
    labels = (rng.random(20_000) < compute_sigmoid(features @ theta)) != (rng.random(20_000) < 0.1)
    fitted, _ = fit_logistic_model(
        GaussianPrior(np.zeros(2), 9 * np.eye(2)), Examples(features, labels.astype(float), error_rates=0.1)
    )
    assert fitted == pytest.approx(theta, abs=0.12)
