"""The mixed strategy: a question or a search, whichever is expected to correct more wrong pairs per unit of cost."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int64Array
from rbig_ilp.model.partition import canonicalize_labels, compare_partitions
from rbig_ilp.queries.actions import Action, Outcome, SearchOutcome, SearchQuery, SearchRound, StopReason
from rbig_ilp.queries.expansion.history import SearchHistory
from rbig_ilp.queries.expansion.selection import Clustering, select_cluster_pairs
from rbig_ilp.queries.state import QueryState
from rbig_ilp.queries.strategies.base import BaseStrategy

_LOGIT_PER_Z_SCORE = 1.7  # the logistic function of 1.7 z is within 0.01 of the normal distribution function
_MAX_LOGIT = 30
_MIN_DIVISOR = 1e-300


@dataclass(frozen=True)
class MixedParameters:
    """How the mixed strategy corrects its estimates by the realised gains.

    Attributes
    ----------
    window_size
        The number of recent actions of each kind that the correction uses.
    prior_action_count
        The weight of the prior realisation ratio, in actions.
    question_realization_ratio, search_realization_ratio
        The prior ratio of realised to estimated gain. That of questions is below 1, because the maximum of thousands
        of noisy estimates is biased upwards.
    failed_search_discount
        The factor on the gain of a cluster for each search in it that added no node.
    """

    window_size: int = 12
    prior_action_count: int = 4
    question_realization_ratio: float = 0.5
    search_realization_ratio: float = 1.0
    failed_search_discount: float = 0.5


def estimate_cluster_errors(clustering: Clustering, covered_mask: BoolArray) -> Float64Array:
    """Return, per cluster, the expected wrong pairs due to uncovered nodes that it wrongly includes or excludes.

    A node's z-score for a cluster is the sum of its weights to it, divided by their Euclidean norm, and so depends on
    neither their scale nor their calibration. Its membership probabilities are the softmax of these scores and of 0,
    which stands for a singleton.
    """
    labels = clustering.labels
    sizes = clustering.sizes
    tails = np.concatenate([clustering.u, clustering.v])
    heads = np.concatenate([clustering.v, clustering.u])
    weights = np.tile(clustering.w / (np.abs(clustering.w).max(initial=0) or 1), 2)
    # One entry per node and adjacent cluster.
    keys, entries = np.unique(tails.astype(np.int64) * len(sizes) + labels[heads], return_inverse=True)
    nodes, clusters = np.divmod(keys, len(sizes))
    z_scores = np.bincount(entries, weights) / np.sqrt(np.bincount(entries, weights * weights) + _MIN_DIVISOR)
    odds = np.exp(np.minimum(_LOGIT_PER_Z_SCORE * z_scores, _MAX_LOGIT))
    normalizers = 1 + np.bincount(nodes, odds, len(labels))
    is_move = (clusters != labels[nodes]) & ~covered_mask[nodes]
    exclusion_errors = is_move * odds / normalizers[nodes] * (sizes[clusters] + sizes[labels[nodes]] - 1)
    singleton_errors = ~covered_mask * (sizes[labels] - 1) / normalizers
    inclusion_errors = np.bincount(nodes, exclusion_errors, len(labels)) + singleton_errors
    errors = np.concatenate([exclusion_errors, inclusion_errors])
    return np.bincount(np.concatenate([clusters, labels]), errors, len(sizes)).astype(np.float64)


class _PastAction(NamedTuple):
    estimated_gain: float
    overhead: float  # the cost of nodes, weights and computation
    labels_before: Int64Array
    labels_after: Int64Array


class _GainEstimator:
    """Corrects the estimated gain and cost of one kind of action by the recent actions of that kind."""

    def __init__(self, prior_ratio: float, parameters: MixedParameters) -> None:
        self.past_actions: deque[_PastAction] = deque(maxlen=parameters.window_size)
        self._prior_ratio = prior_ratio
        self._prior_action_count = parameters.prior_action_count

    def compute_mean_overhead(self) -> float:
        return sum(action.overhead for action in self.past_actions) / max(len(self.past_actions), 1)

    def estimate_gain_per_cost(self, gain: float, cost: float, labels: Int64Array) -> float:
        """The current `labels` substitute for the truth, so a change that was later reverted has realised no gain."""
        estimated_total = sum(action.estimated_gain for action in self.past_actions)
        realized_total = 0
        for action in self.past_actions:
            if not np.array_equal(action.labels_before, action.labels_after):
                realized_total += compare_partitions(action.labels_before, labels).wrong_pairs
                realized_total -= compare_partitions(action.labels_after, labels).wrong_pairs
        prior_total = self._prior_action_count * (estimated_total + gain) / (len(self.past_actions) + 1)
        ratio = 1.0
        if prior_total:
            ratio = (max(realized_total, 0) + self._prior_ratio * prior_total) / (estimated_total + prior_total)
        return ratio * gain / (cost + self.compute_mean_overhead())


class _Proposal(NamedTuple):
    """The action that awaits its outcome, with the state before it."""

    estimator: _GainEstimator
    gain: float
    cost: float
    spent: float
    labels: Int64Array
    query: SearchQuery = ()


class MixedStrategy(BaseStrategy[Action]):
    """Proposes the best search or, if `has_oracle`, the best question of the session's strategy."""

    _proposal: _Proposal

    def __init__(self, history: SearchHistory, *, has_oracle: bool, parameters: MixedParameters | None = None) -> None:
        self._history = history
        self._has_oracle = has_oracle
        self._parameters = parameters or MixedParameters()
        self._question_estimator = _GainEstimator(self._parameters.question_realization_ratio, self._parameters)
        self._search_estimator = _GainEstimator(self._parameters.search_realization_ratio, self._parameters)
        self._failed_search_counts = np.zeros(len(history.coverage.covered_mask))  # per original node

    def propose(self, state: QueryState, count: int = 1) -> list[Action]:
        spent = state.budget.spent
        clustering = Clustering.from_state(state)
        labels = clustering.labels
        questions = state.questions() if self._has_oracle else []
        question = questions[0] if questions else None
        question_score = -np.inf
        if question:
            question_score = self._question_estimator.estimate_gain_per_cost(question.gain, question.cost, labels)
        search_cost = state.cost_model.get_search_cost(2)
        is_search_affordable = state.budget.approve_cost(search_cost + self._search_estimator.compute_mean_overhead())
        if is_search_affordable and (best_search := self._select_search(clustering)):
            gain, query = best_search
            if self._search_estimator.estimate_gain_per_cost(gain, search_cost, labels) > question_score:
                self._proposal = _Proposal(self._search_estimator, gain, search_cost, spent, labels, query)
                left, right = (state.knowledge.given.nodes[node] for node in query)
                return [SearchRound([query], search_cost, (left, right))]
        if question is None:
            return []
        self._proposal = _Proposal(self._question_estimator, question.gain, question.cost, spent, labels)
        return [question]

    def observe(self, state: QueryState, outcome: Outcome) -> None:
        proposal = self._proposal
        if isinstance(outcome, SearchOutcome) and not outcome.added_node_count:
            self._failed_search_counts[list(proposal.query)] += 1
        labels = canonicalize_labels(state.solve().labels[: state.knowledge.original_node_count])
        overhead = max(state.budget.spent - proposal.spent - proposal.cost, 0)
        proposal.estimator.past_actions.append(_PastAction(proposal.gain, overhead, proposal.labels, labels))

    def get_stop_reason(self, state: QueryState) -> StopReason:
        if state.budget.was_insufficient:
            return "budget"
        return super().get_stop_reason(state) if self._has_oracle else "exhausted"

    def _select_search(self, clustering: Clustering) -> tuple[float, SearchQuery] | None:
        """Return the estimated gain and the pair of the best search, or None if no pair is left."""
        history = self._history
        covered_mask = history.coverage.covered_mask
        pairs = select_cluster_pairs(clustering, covered_mask, history.queries, outward=True)
        hit_rate = (history.hit_count + 1) / (len(history.queries) + 2)  # Laplace's rule of succession
        failure_counts = np.bincount(clustering.labels, self._failed_search_counts / 2)  # a search has two nodes
        discounts = self._parameters.failed_search_discount**failure_counts
        gains = hit_rate * estimate_cluster_errors(clustering, covered_mask) * discounts
        return max(((float(gains[cluster]), pair) for cluster, pair in pairs.items()), default=None)
