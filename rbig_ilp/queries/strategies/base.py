"""The strategy interfaces of the query loop."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Generic, TypeVar

import numpy as np

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.queries.actions import Action, Outcome, Question, StopReason
from rbig_ilp.queries.answer_state import AnswerState, label_linked_nodes
from rbig_ilp.queries.answers import Answer
from rbig_ilp.queries.criteria import find_best_index
from rbig_ilp.queries.state import QueryState

ActionType = TypeVar("ActionType", bound=Action)
PairSelector = Callable[[QueryState], tuple[str, str] | None]


class BaseStrategy(Generic[ActionType]):
    """Selects the actions of the query loop."""

    def propose(self, state: QueryState, count: int = 1) -> list[ActionType]:
        """Return up to `count` actions, best first. An empty list ends the loop."""
        raise NotImplementedError

    def observe(self, state: QueryState, outcome: Outcome) -> None:
        """Receive the outcome of a proposed action, after the session has recorded it."""

    def get_stop_reason(self, state: QueryState) -> StopReason:
        """Return why no action is left: "budget" if an unaffordable question remains, else "exhausted"."""
        is_unaffordable = state.knowledge.compute_candidate_mask() & ~state.compute_askable_mask()
        return "budget" if is_unaffordable.any() else "exhausted"


class Strategy(BaseStrategy[Question]):
    """A ranking of the edges as questions, and the weights to solve with. Subclass it and define `gains`.

    Each session uses its own copy, so a strategy may keep state.

    Attributes
    ----------
    name
        The name in results. By default it is the name of the subclass.
    ranks_per_cost
        Whether gains are divided by the cost of their question.
    """

    name = "custom"
    ranks_per_cost = True

    def gains(self, session: QueryState) -> Float64Array:
        """Score the edges.

        Parameters
        ----------
        session
            The session, with the instance in `knowledge.given` and the current clustering in `result`.

        Returns
        -------
        ndarray
            One score per edge of `session.knowledge.given`. An edge with a negative score is never queried.
        """
        raise NotImplementedError

    def weights(self, session: QueryState) -> Float64Array:
        """Compute the weights to solve with. By default an answer changes only the weight of its own pair.

        Parameters
        ----------
        session
            The session. Its `result` is not available, because it depends on these weights.

        Returns
        -------
        ndarray
            One weight per edge of `session.knowledge.given`.
        """
        return session.knowledge.weights

    def compute_batch_gains(self, state: QueryState) -> Float64Array:
        """Score the edges for a batch of several questions. By default the scores are those of `gains`.

        Parameters
        ----------
        state
            The session.

        Returns
        -------
        ndarray
            One score per edge of `state.knowledge.given`.
        """
        return self.gains(state)

    def compute_context(self, state: QueryState, answer: Answer) -> tuple[float, ...]:
        """Compute the features to store with an answer. By default there are none.

        Parameters
        ----------
        state
            The session.
        answer
            The answer, which is not yet applied.

        Returns
        -------
        tuple of float
            The value of `Answer.context`.
        """
        return ()

    def propose(self, state: QueryState, count: int = 1) -> list[Question]:
        """Select the askable edges of highest score, except those that a yes to better ones would imply.

        Parameters
        ----------
        state
            The session.
        count
            The maximum number of questions.

        Returns
        -------
        list of Question
            The questions, best first.
        """
        askable_mask = state.compute_askable_mask()
        if not askable_mask.any():
            return []
        gains = np.asarray(self.gains(state) if count == 1 else self.compute_batch_gains(state), np.float64)
        if gains.shape != askable_mask.shape:
            raise InputError(
                f"the strategy {self.name} returned gains of shape {gains.shape}",
                f"Return one for each of the {len(askable_mask)} edges.",
            )
        edges = np.flatnonzero(askable_mask & (gains >= 0))
        if not len(edges):
            return []
        costs = state.cost_model.get_question_costs()
        scores = gains[edges] / costs[edges] if self.ranks_per_cost else gains[edges]
        if count == 1:
            selected_edges = [int(edges[find_best_index(scores)])]
        else:
            ranked_edges = edges[np.argsort(-scores, kind="stable")]
            selected_edges = list(islice(_iterate_forest_edges(state.knowledge, ranked_edges), count))
        instance = state.knowledge.given
        return [
            Question(
                left=instance.nodes[instance.u[edge]],
                right=instance.nodes[instance.v[edge]],
                cost=float(costs[edge]),
                gain=float(gains[edge]),
            )
            for edge in selected_edges
        ]


def _iterate_forest_edges(answer_state: AnswerState, edges: Iterable[int]) -> Iterable[int]:
    """Yield the edges that close no cycle with the must-links and the edges before them, as in Kruskal's algorithm."""
    instance = answer_state.given
    components = label_linked_nodes(instance.n, answer_state.get_links(same=True))
    parents: dict[int, int] = {}
    for edge in edges:
        left_root = _find_root(parents, components[instance.u[edge]])
        right_root = _find_root(parents, components[instance.v[edge]])
        if left_root != right_root:
            parents[left_root] = right_root
            yield edge


def _find_root(parents: dict[int, int], node: int) -> int:
    """Union-find lookup with path halving. Roots have no entry in `parents`."""
    while node in parents:
        parents[node] = parents.get(parents[node], parents[node])
        node = parents[node]
    return node


class FunctionStrategy(Strategy):
    """Adapts a function that takes the session and returns the ids of the next pair, or None to stop."""

    def __init__(self, select_pair: PairSelector) -> None:
        self.select_pair = select_pair
        self.name = getattr(select_pair, "__name__", Strategy.name)

    def propose(self, state: QueryState, count: int = 1) -> list[Question]:
        pair = self.select_pair(state)
        if pair is None:
            return []
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise InputError(f"the strategy {self.name} returned {pair!r:.80}", "Return two node ids, or None to stop.")
        cost = state.cost_model.get_question_cost(*state.knowledge.get_endpoints(*pair))
        edge = state.knowledge.find_edge(*pair)
        if edge is not None and state.knowledge.asked_mask[edge] and cost <= state.budget.remaining:
            hint = "Select among the edges of session.compute_askable_mask()."
            raise InputError(f"the strategy {self.name} selected {pair} again", hint)
        return [Question(pair[0], pair[1], cost)]
