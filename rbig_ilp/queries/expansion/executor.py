"""Executing search rounds: calling the source, selecting among the returned nodes, and adding them to the session."""

import copy
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.queries.actions import SearchOutcome, SearchQuery, SearchRound
from rbig_ilp.queries.answer_state import label_linked_nodes
from rbig_ilp.queries.expansion.cover import ConnectivityCoverage, Coverage, iterate_greedy_cover
from rbig_ilp.queries.expansion.history import SearchHistory
from rbig_ilp.queries.expansion.nodes import NewNode, NodeSource
from rbig_ilp.queries.expansion.plans import KeepRule
from rbig_ilp.queries.loop import OracleError, Run
from rbig_ilp.queries.session import Session


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A returned node, with the indices of its related nodes and of the `neighbors` that it would get a weight to."""

    node: NewNode
    related: Int64Array
    neighbors: Int64Array
    cost: float


class SearchExecutor:
    """Runs a `SearchRound` against `source` within the session's budget, and adds the nodes that `keep` selects."""

    def __init__(self, session: Session, source: NodeSource, keep: KeepRule) -> None:
        if not callable(source):
            raise InputError(f"`source` is {source!r:.80}", "Give a function of two ids that returns new nodes.")
        coverage_class = ConnectivityCoverage if keep == "links" else Coverage
        self.history = SearchHistory(coverage_class(session.knowledge.original_node_count))
        self._session = session
        self._source = source
        self._keep = keep
        self._instance = session.knowledge.given  # without added nodes
        self._returned_ids: set[str] = set()
        self._pending: dict[str, _Candidate] = {}  # returned but not added

    def __call__(self, search_round: SearchRound) -> SearchOutcome:
        previous_node_count = len(self.history.added_ids)
        if self._keep == "all":
            self._search_and_add_all(search_round.queries)
        else:
            self._search_with_reserve(search_round.queries)
            self._add_greedy_cover()
        return SearchOutcome(len(self.history.added_ids) - previous_node_count, *search_round.pair)

    def _search_and_add_all(self, queries: Iterable[SearchQuery]) -> None:
        budget = self._session.budget
        for query in queries:
            if not budget.approve_cost(self._session.cost_model.get_search_cost(len(query))):
                return
            for candidate in self._search(query):
                if budget.approve_cost(candidate.cost):
                    self._add_node(candidate)
                    self.history.coverage.add_set(candidate.related)

    def _search_with_reserve(self, queries: Iterable[SearchQuery]) -> None:
        """Search while the budget also covers the nodes that an online cover, in order of arrival, would add."""
        online_coverage = copy.deepcopy(self.history.coverage)
        reserve = 0.0
        for query in queries:
            if not self._session.budget.approve_cost(self._session.cost_model.get_search_cost(len(query)) + reserve):
                return
            for candidate in self._search(query):
                if online_coverage.compute_gain(candidate.related):
                    online_coverage.add_set(candidate.related)
                    reserve += candidate.cost

    def _add_greedy_cover(self) -> None:
        candidates = list(self._pending.values())

        def is_affordable(index: int) -> bool:
            return self._session.budget.approve_cost(candidates[index].cost)

        related_sets = [candidate.related for candidate in candidates]
        for index in iterate_greedy_cover(related_sets, self.history.coverage, is_affordable):
            self._add_node(candidates[index])

    @contextmanager
    def _translate_source_errors(self, subject: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = error if isinstance(error, InputError) else InputError(f"the source failed on {subject}: {error!r}")
            failure = OracleError(cause.message, f"{cause.hint} All earlier nodes and answers are kept.".lstrip())
            failure.run = Run.from_session(self._session, "failed")
            raise failure from error

    def _search(self, query: SearchQuery) -> list[_Candidate]:
        """Run and charge one search, and return the nodes that no earlier search returned."""
        ids = self._get_ids(query)
        candidates = []
        with self._translate_source_errors(" and ".join(map(repr, ids))):
            reply: Any = self._source(*ids)
            if reply is None:
                reply = []
            nodes = list(reply) if isinstance(reply, Iterable) else [reply]
            for node in nodes:
                if not isinstance(node, NewNode):
                    raise InputError(f"the source returned {node!r:.80}", "Return a list of NewNode, or an empty one.")
                if node.id not in self._returned_ids:
                    self._returned_ids.add(node.id)
                    self._pending[node.id] = self._create_candidate(node)
                    candidates.append(self._pending[node.id])
        self.history.record_search(query, is_hit=bool(nodes))
        self._session.budget.charge("searches", self._session.cost_model.get_search_cost(len(query)), 1)
        return candidates

    def _get_ids(self, indices: Iterable[int]) -> list[str]:
        return [self._instance.nodes[index] for index in indices]

    def _get_indices(self, node: NewNode, ids: Iterable[Any]) -> Int64Array:
        try:
            return np.array([self._instance.index[str(node_id)] for node_id in ids], np.int64)
        except KeyError as error:
            message = f"the new node {node.id!r} names {error}, which is not an original node"
            raise InputError(message, "Use the instance's ids exactly as they are written.") from None

    @cached_property
    def _adjacency_lists(self) -> list[Int64Array]:
        tails = np.concatenate([self._instance.u, self._instance.v])
        heads = np.concatenate([self._instance.v, self._instance.u]).astype(np.int64)
        list_ends = np.bincount(tails, minlength=self._instance.n).cumsum()
        return np.split(heads[np.argsort(tails, kind="stable")], list_ends[:-1])

    def _create_candidate(self, node: NewNode) -> _Candidate:
        related = np.unique(self._get_indices(node, node.related))
        if not callable(node.weights):
            neighbors = self._get_indices(node, node.weights or ())
        elif len(self._instance.w) == math.comb(self._instance.n, 2):
            neighbors = np.arange(self._instance.n)
        else:
            neighbors = np.unique(np.concatenate([related, *(self._adjacency_lists[index] for index in related)]))
        return _Candidate(node, related, neighbors, self._session.cost_model.get_node_cost(len(neighbors)))

    def _check_cannot_links(self, candidate: _Candidate) -> None:
        """Raise an error if must-links to the related nodes would contradict a cannot-link."""
        answer_state = self._session.knowledge
        cannot_links = answer_state.get_links(same=False)
        if not (len(cannot_links) and len(candidate.related)):
            return
        new_links = np.column_stack([candidate.related[:-1], candidate.related[1:]])
        components = label_linked_nodes(
            answer_state.given.n, np.concatenate([answer_state.get_links(same=True), new_links])
        )
        violated_links = cannot_links[components[cannot_links[:, 0]] == components[cannot_links[:, 1]]]
        if len(violated_links):
            left, right = (answer_state.given.nodes[index] for index in violated_links[0])
            message = f"the new node {candidate.node.id!r} would join {left!r} and {right!r}, which are cannot-linked"
            raise InputError(message, "If its relation can be wrong, give it an error rate above 0.")

    def _add_node(self, candidate: _Candidate) -> None:
        """Compute the weights of a pending node, add it to the session, and charge for both."""
        node = candidate.node
        neighbor_ids = self._get_ids(candidate.neighbors.tolist())
        related_ids = self._get_ids(candidate.related.tolist())
        is_hard = math.isinf(node.relation_log_odds)
        with self._translate_source_errors(f"the weights of {node.id!r}"):
            weights = dict(zip(neighbor_ids, _compute_weights(node, neighbor_ids).tolist(), strict=True))
            if is_hard:
                self._check_cannot_links(candidate)
        if not is_hard:
            for related_id in related_ids:
                weights[related_id] = weights.get(related_id, 0.0) + node.relation_log_odds
        unique_id = str(node.id)
        while unique_id in self._session.knowledge.given.index:  # documents and records may both be numbered from 1
            unique_id = f"+{unique_id}"
        nonzero_weights = {neighbor: weight for neighbor, weight in weights.items() if weight}
        self._session.add_node(unique_id, nonzero_weights, must_link=related_ids if is_hard else ())
        del self._pending[node.id]
        self.history.added_ids.append(node.id)
        tariff = self._session.cost_model.tariff
        self._session.budget.charge("nodes", tariff.node, 1)
        self._session.budget.charge("weights", tariff.weight * len(neighbor_ids), len(neighbor_ids))


def _compute_weights(node: NewNode, neighbor_ids: Sequence[str]) -> Float64Array:
    definition = node.weights or {}
    values = list(definition.values()) if isinstance(definition, Mapping) else definition(neighbor_ids)
    weights = np.asarray(values, np.float64)
    if weights.shape != (len(neighbor_ids),) or not np.isfinite(weights).all():
        message = f"the weights of the new node {node.id!r} are {weights!s:.80}"
        raise InputError(message, f"Give a finite number for each of {len(neighbor_ids)} nodes.")
    return weights
