"""The strategy that searches in rounds and re-solves after each."""

from collections.abc import Iterable
from itertools import chain, filterfalse

from rbig_ilp.queries.actions import Action, SearchQuery, SearchRound, StopReason
from rbig_ilp.queries.expansion.history import SearchHistory
from rbig_ilp.queries.expansion.plans import Plan
from rbig_ilp.queries.expansion.selection import (
    Clustering,
    iterate_all_pairs,
    iterate_inter_cluster_queries,
    iterate_intra_cluster_queries,
    select_cluster_pairs,
)
from rbig_ilp.queries.state import QueryState
from rbig_ilp.queries.strategies.base import BaseStrategy


class RoundStrategy(BaseStrategy[Action]):
    """Proposes up to `plan.rounds` rounds, each with the searches of `plan.search` that were not made yet."""

    def __init__(self, plan: Plan, history: SearchHistory) -> None:
        self._plan = plan
        self._history = history
        self._round_count = 0

    def propose(self, state: QueryState, count: int = 1) -> list[Action]:
        if self._round_count == self._plan.rounds:
            return []
        self._round_count += 1
        # The filter is lazy, so it also drops a search that an earlier one of this round repeats.
        queries = filterfalse(self._history.has_searched, self._select_queries(state))
        first_query = next(queries, None)
        if first_query is None:
            return []
        return [SearchRound(chain([first_query], queries), state.cost_model.get_search_cost(len(first_query)))]

    def get_stop_reason(self, state: QueryState) -> StopReason:
        return "budget" if state.budget.was_insufficient else "exhausted"

    def _select_queries(self, state: QueryState) -> Iterable[SearchQuery]:
        plan = self._plan
        if plan.search == "all":
            return iterate_all_pairs(state.knowledge.original_node_count)
        clustering = Clustering.from_state(state)
        if plan.search == "inter":
            return iterate_inter_cluster_queries(clustering, plan.share)
        pairs = select_cluster_pairs(
            clustering, self._history.coverage.covered_mask, self._history.queries, plan.outward
        )
        return list(iterate_intra_cluster_queries(clustering, pairs, plan.members, plan.random_members, state.rng))
