"""Strategies that propagate each answer to all edges that it implies, and never query those edges."""

import numpy as np

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.queries.answer_state import AnswerState, compute_transitive_closure, encode_pairs
from rbig_ilp.queries.state import QueryState
from rbig_ilp.queries.strategies.base import Strategy


def _compute_answer_closure(answer_state: AnswerState) -> tuple[Int64Array, Int64Array]:
    """Return the transitive closure of the constraints and of all answers, including noisy ones."""
    endpoints = answer_state.get_answered_endpoints()
    is_yes = np.array([answer.same is True for answer in answer_state.answers], bool)
    is_no = np.array([answer.same is False for answer in answer_state.answers], bool)
    must_links = np.concatenate([answer_state.given.must_link, endpoints[is_yes]])
    cannot_links = np.concatenate([answer_state.given.cannot_link, endpoints[is_no]])
    return compute_transitive_closure(answer_state.given, must_links, cannot_links)


class TransitiveStrategy(Strategy):
    """The base of the strategies that solve with the transitive closure of the answers."""

    def weights(self, session: QueryState) -> Float64Array:
        """Apply the evidence of noisy answers to each edge that they imply. The solver propagates constraints."""
        answer_state = session.knowledge
        magnitudes = [
            abs(answer.log_odds) for answer in answer_state.answers if answer.same is not None and not answer.is_hard
        ]
        if not magnitudes:
            return answer_state.weights
        log_odds = min(magnitudes)
        _, implied_signs = _compute_answer_closure(answer_state)
        implied_signs[answer_state.asked_mask] = 0
        if answer_state.signing == "linear":
            return np.where(implied_signs == 0, answer_state.weights, implied_signs * np.tanh(log_odds / 2))
        return answer_state.weights + implied_signs * min(log_odds, np.abs(answer_state.given.w).max())


class LikeliestFirst(TransitiveStrategy):
    """Selects the edge of highest match probability (Wang, Li, Kraska, Franklin and Feng 2013)."""

    name = "likeliest"

    def gains(self, session: QueryState) -> Float64Array:
        answer_state = session.knowledge
        _, implied_signs = _compute_answer_closure(answer_state)
        return np.where(implied_signs == 0, answer_state.to_probabilities(answer_state.weights), -1.0)


class ExpectedGain(TransitiveStrategy):
    """Selects the two components of yes answers between which the clustering has most expected wrong pairs."""

    name = "gain"

    def gains(self, session: QueryState) -> Float64Array:
        answer_state = session.knowledge
        labels = session.solve().labels
        u, v = answer_state.given.u, answer_state.given.v
        probabilities = answer_state.to_probabilities(answer_state.weights)
        components, implied_signs = _compute_answer_closure(answer_state)
        _, component_pairs = np.unique(encode_pairs(components[u], components[v]), return_inverse=True)
        error_probabilities = np.where(labels[u] == labels[v], 1 - probabilities, probabilities)
        expected_errors = np.bincount(component_pairs, error_probabilities)
        return np.where(implied_signs == 0, expected_errors[component_pairs], -1.0)
