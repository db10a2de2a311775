"""The posterior for weights with correlated errors, as record linkage scores have.

A logistic model gives the probability that two clusters match, and agglomeration applies it, so an answer is evidence
about two whole clusters. The model is refitted to the answers, each with the features that its clusters had when it
was given. The posterior is a function of the answer sequence alone, so a resumed session equals an uninterrupted one.
An update agglomerates the blocks that have new answers, or all blocks after a refit.
"""

from collections.abc import Collection
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Float64Matrix, Int32Array, Int64Array
from rbig_ilp.queries.answer_state import AnswerState, encode_pairs
from rbig_ilp.queries.answers import Answer, get_refit_checkpoint
from rbig_ilp.queries.posterior.agglomeration import (
    FEATURE_NAMES,
    INTERCEPT,
    MAX_WEIGHT,
    MEAN_AGREEMENT,
    MEAN_WEIGHT,
    agglomerate,
    count_affected_pairs,
    select_representative_edges,
)
from rbig_ilp.queries.posterior.blocks import split_into_blocks
from rbig_ilp.queries.posterior.logistic import Examples, GaussianPrior, compute_sigmoid, fit_logistic_model
from rbig_ilp.queries.posterior.parameters import AgglomerativeParameters, CoefficientPrior
from rbig_ilp.runtime.thread_pool import WorkStealingPool

_CONTEXT_LENGTH = len(FEATURE_NAMES) + 1  # the features of a decision, then its evidence
_WEIGHT_FEATURES = [MEAN_WEIGHT, MAX_WEIGHT]

# The arguments of `agglomerate` before `theta`.
_BlockGraph = tuple[int, Int32Array, Int32Array, Float64Array, Float64Array, Float64Array]


def _scale_prior(prior: CoefficientPrior, weight_scale: float) -> GaussianPrior:
    feature_scales = np.ones(len(FEATURE_NAMES))
    feature_scales[_WEIGHT_FEATURES] = weight_scale
    mean = prior.means * feature_scales
    weight_slopes = np.zeros(len(FEATURE_NAMES))
    weight_slopes[_WEIGHT_FEATURES] = mean[_WEIGHT_FEATURES]
    covariance = np.diag((prior.standard_deviations * feature_scales) ** 2)
    covariance += prior.relative_scale_deviation**2 * np.outer(weight_slopes, weight_slopes)
    return GaussianPrior(mean, covariance)


def _build_pseudo_contexts(weights: Float64Array, parameters: AgglomerativeParameters) -> list[Float64Array]:
    """Return the context of two single nodes with a very high weight, or an empty list if no weight is high."""
    if not (weights > 0).any():
        return []
    high_weight = float(np.quantile(weights[weights > 0], parameters.pseudo_observation_quantile))
    if high_weight < parameters.min_pseudo_observation_weight * np.sqrt(np.mean(weights**2)):
        return []
    context = np.zeros(_CONTEXT_LENGTH)
    context[[INTERCEPT, MEAN_AGREEMENT]] = 1
    context[_WEIGHT_FEATURES] = high_weight
    return [context]


class _AnswerSummary(NamedTuple):
    evidence: Float64Array  # per edge, in log odds
    candidate_mask: BoolArray  # per edge
    unsure_mask: BoolArray  # per edge
    yes_counts: Float64Array  # per node, of the questions that the strategy proposed


class AgglomerativePosterior:
    """After `update`, `probabilities` and `gains` hold the match probability and the query gain of each edge."""

    def __init__(
        self,
        answer_state: AnswerState,
        initial_labels: Int64Array,
        question_costs: Float64Array,
        parameters: AgglomerativeParameters,
        thread_count: int = 1,
    ) -> None:
        instance = answer_state.given
        self.probabilities = np.empty(len(instance.w))
        self.gains = np.empty(len(instance.w))
        self._answer_state = answer_state
        self._initial_labels = initial_labels
        self._question_costs = question_costs
        self._parameters = parameters
        self._thread_count = thread_count
        self._weights = instance.w if answer_state.has_log_odds else instance.w / (np.abs(instance.w).max() or 1.0)
        self._agreement = np.where(initial_labels[instance.u] == initial_labels[instance.v], 1.0, -1.0)
        self._blocks, self._edge_blocks = split_into_blocks(instance, parameters.block_edge_count)
        ranking_scale = parameters.typical_log_odds / (float(np.sqrt(np.mean(self._weights**2))) or 1.0)
        calibrated_scale = 1.0 if answer_state.has_log_odds else ranking_scale / 2
        self._calibrated_prior = _scale_prior(parameters.calibrated_prior, calibrated_scale)
        self._ranking_prior = _scale_prior(parameters.ranking_prior, ranking_scale)
        self._pseudo_contexts = _build_pseudo_contexts(self._weights, parameters)
        self._applied_answers: list[Answer] | None = None
        # Per block: one context per decision, and the row of each edge's decision.
        self._contexts: dict[int, tuple[Float64Matrix, Int64Array]] = {}
        self._fit_model([])

    def get_context(self, edge: int) -> tuple[float, ...]:
        """Return the features and the evidence of the decision that `edge` belongs to."""
        block = int(self._edge_blocks[edge])
        contexts, rows = self._contexts[block]
        return tuple(contexts[rows[self._blocks[block].edges.searchsorted(edge)]].tolist())

    def compute_batch_gains(self, question_costs: Float64Array) -> Float64Array:
        """Return `gains`: each decision has one representative edge, so a batch has no redundant question."""
        return self.gains

    def update(self) -> None:
        """Condition on the current answers."""
        answers = self._answer_state.answers
        applied_answers = self._applied_answers
        if answers == applied_answers:
            return
        self._applied_answers = None  # forces a full update next time if this one is interrupted
        stale_blocks: Collection[int] = range(len(self._blocks))
        training_answers = answers[: get_refit_checkpoint(len(answers))]
        if training_answers != self._training_answers:
            self._fit_model(training_answers)
        elif applied_answers is not None and answers[: len(applied_answers)] == applied_answers:
            new_edges = self._answer_state.find_answered_edges()[len(applied_answers) :]
            stale_blocks = set(self._edge_blocks[new_edges].tolist())
        summary = self._summarize_answers()
        with closing(WorkStealingPool(min(self._thread_count, len(stale_blocks)))) as pool:
            pool.run_all(partial(self._update_block, block, summary) for block in stale_blocks)
        self._applied_answers = list(answers)

    def _fit_model(self, answers: list[Answer]) -> None:
        """Fit under both priors, and average the coefficients by the priors' posterior probabilities."""
        parameters = self._parameters
        rows = [
            [*answer.context, answer.same, max(answer.error_rate, parameters.min_error_rate), 1]
            for answer in answers
            if answer.same is not None and answer.context and len(answer.context) == _CONTEXT_LENGTH
        ]
        training_count = len(rows)
        for context in self._pseudo_contexts:
            rows.append([*context, True, parameters.min_error_rate, parameters.pseudo_observation_count])
        table = np.array(rows, np.float64).reshape(-1, _CONTEXT_LENGTH + 3)
        offsets, labels, error_rates, counts = table[:, len(FEATURE_NAMES) :].T
        examples = Examples(table[:, : len(FEATURE_NAMES)], labels, offsets, error_rates, counts)
        calibrated_theta, calibrated_log_likelihood = fit_logistic_model(self._calibrated_prior, examples)
        ranking_theta, ranking_log_likelihood = fit_logistic_model(self._ranking_prior, examples)
        log_odds = parameters.calibrated_log_odds + calibrated_log_likelihood - ranking_log_likelihood
        p_calibrated = compute_sigmoid(np.array(log_odds))
        self._theta = p_calibrated * calibrated_theta + (1 - p_calibrated) * ranking_theta
        self._ranking_theta = ranking_theta
        self._margin = parameters.initial_margin * max(1 - training_count / parameters.margin_answer_count, 0) ** 2
        self._training_answers = answers

    def _compute_evidence(self) -> Float64Array:
        """Return, per edge, the log odds that constraints and answers add to the clusters of its endpoints."""
        answer_state = self._answer_state
        parameters = self._parameters
        evidence = np.clip(
            answer_state.compute_soft_evidence(), parameters.hard_no_evidence, parameters.hard_yes_evidence
        )
        evidence[answer_state.get_implied_signs() < 0] = parameters.hard_no_evidence
        must_links = answer_state.get_links(same=True)
        left, right = self._initial_labels[must_links].T
        _, cluster_pairs, link_counts = np.unique(encode_pairs(left, right), return_inverse=True, return_counts=True)
        divisors = np.where(left == right, 1, link_counts[cluster_pairs])
        evidence[answer_state.find_edges(must_links)] = parameters.unsolicited_yes_evidence / divisors
        is_proposed_yes = [bool(answer.is_hard and answer.same and answer.context) for answer in answer_state.answers]
        evidence[answer_state.find_answered_edges()[np.array(is_proposed_yes, bool)]] = parameters.hard_yes_evidence
        return evidence

    def _summarize_answers(self) -> _AnswerSummary:
        answer_state = self._answer_state
        is_unsure = np.array([answer.same is None for answer in answer_state.answers], bool)
        unsure_mask = np.zeros(len(answer_state.given.w), bool)
        unsure_mask[answer_state.find_answered_edges()[is_unsure]] = True
        # An unsolicited yes may concern a misplaced member, so it confirms no node as part of a cluster's core.
        is_proposed_yes = np.array([bool(answer.same and answer.context) for answer in answer_state.answers], bool)
        confirmed_nodes = answer_state.get_answered_endpoints()[is_proposed_yes].ravel()
        yes_counts = np.bincount(confirmed_nodes, minlength=answer_state.given.n).astype(np.float64)
        return _AnswerSummary(self._compute_evidence(), answer_state.compute_candidate_mask(), unsure_mask, yes_counts)

    def _compute_probabilities_with_margin(self, graph: _BlockGraph) -> Float64Array:
        """Return the match probability of each edge when the margin favours the initial solution."""
        theta = self._theta.copy()
        theta[MEAN_AGREEMENT] += self._margin
        _, edge_decisions, _, features, evidence = agglomerate(*graph, theta)
        decisions = np.flatnonzero(edge_decisions == np.arange(len(edge_decisions)))
        probabilities = np.empty(len(edge_decisions))
        probabilities[decisions] = compute_sigmoid(features[decisions] @ theta + evidence[decisions])
        return probabilities[edge_decisions]

    def _update_block(self, block: int, summary: _AnswerSummary) -> None:
        parameters = self._parameters
        nodes, edges, u, v = self._blocks[block]
        graph = (len(nodes), u, v, self._weights[edges], self._agreement[edges], summary.evidence[edges])
        merges, edge_decisions, endpoints, features, evidence = agglomerate(*graph, self._theta)
        is_decision = edge_decisions == np.arange(len(edges))
        decisions = np.flatnonzero(is_decision)
        evidence_limit = parameters.max_context_evidence
        contexts = np.column_stack([features[decisions], np.clip(evidence[decisions], -evidence_limit, evidence_limit)])
        self._contexts[block] = (contexts, (is_decision.cumsum() - 1)[edge_decisions])

        probabilities = np.empty(len(edges))
        probabilities[decisions] = compute_sigmoid(contexts[:, :-1] @ self._theta + evidence[decisions])
        # Query selection gives the ranking prior at least half the weight, so that miscalibration can be detected.
        ranking_probabilities = compute_sigmoid(contexts[:, :-1] @ self._ranking_theta + evidence[decisions])
        query_probabilities = np.empty(len(edges))
        query_probabilities[decisions] = (probabilities[decisions] + ranking_probabilities) / 2

        yes_counts = summary.yes_counts[nodes]
        is_original = (nodes < self._answer_state.original_node_count).astype(np.float64)
        affected_pairs, memberships = count_affected_pairs(merges, endpoints, probabilities, is_original, yes_counts)
        node_scores = (memberships + parameters.min_membership_score) * (1 + parameters.confirmation_bonus * yes_counts)
        edge_scores = summary.candidate_mask[edges] * node_scores[u] * node_scores[v] / self._question_costs[edges]
        representatives = select_representative_edges(edge_decisions, edge_scores)
        queried = edge_decisions[representatives]
        error_probabilities = np.minimum(query_probabilities[queried], 1 - query_probabilities[queried])
        unsure_counts = np.bincount(edge_decisions[summary.unsure_mask[edges]], minlength=len(edges))
        discounts = parameters.unsure_discount ** unsure_counts[queried]
        self.gains[edges] = -1.0
        self.gains[edges[representatives]] = affected_pairs[queried] * error_probabilities * discounts

        if self._margin:
            edge_probabilities = self._compute_probabilities_with_margin(graph)
        else:
            edge_probabilities = probabilities[edge_decisions]
        implied_signs = self._answer_state.get_implied_signs()[edges]
        self.probabilities[edges] = np.where(implied_signs == 0, edge_probabilities, implied_signs > 0)
