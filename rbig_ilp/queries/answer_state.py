"""An instance together with the answers about it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.graph.components import label_components
from rbig_ilp.model.instance import Instance
from rbig_ilp.queries.answers import Answer

Signing = Literal["linear", "log-odds"]

_MAX_LOG_ODDS = 1e12  # replaces infinite log odds, so that opposite answers do not sum to nan


def encode_pairs(u: Int32Array | Int64Array, v: Int32Array | Int64Array) -> Int64Array:
    """Return one key per unordered pair. Keys sort like an instance's edges and do not depend on the node count."""
    return np.minimum(u, v).astype(np.int64) << 32 | np.maximum(u, v)


def label_linked_nodes(node_count: int, links: Int32Array) -> Int64Array:
    """Label the connected components of `links`, which has one pair of node indices per row."""
    u, v = np.array(links.T, np.int32, order="C")
    return label_components(node_count, u, v, np.ones(len(links), np.bool_)).astype(np.int64)


def compute_transitive_closure(
    instance: Instance, must_links: Int32Array, cannot_links: Int32Array
) -> tuple[Int64Array, Int64Array]:
    """Return the must-link component of each node, and the implied sign of each edge: 1 same, -1 different, 0 none."""
    components = label_linked_nodes(instance.n, must_links)
    left, right = components[instance.u], components[instance.v]
    implied_signs = np.zeros(len(left), np.int64)
    if len(cannot_links):
        has_cannot_link = np.zeros(instance.n, bool)
        has_cannot_link[components[cannot_links]] = True
        edges = np.flatnonzero(has_cannot_link[left] & has_cannot_link[right])
        separated_keys = np.sort(encode_pairs(*components[cannot_links].T))
        edge_keys = encode_pairs(left[edges], right[edges])
        nearest_keys = separated_keys[np.searchsorted(separated_keys[:-1], edge_keys)]
        implied_signs[edges[nearest_keys == edge_keys]] = -1
    implied_signs[left == right] = 1
    return components, implied_signs


class AnswerState:
    """The input instance and the answers applied to it; the type of `Session.knowledge`.

    A hard answer is a constraint, and `Evidence` replaces the weight of its pair. A noisy yes or no is added to a
    weight in log odds, or replaces a linear weight. Every constrained or answered pair is an edge, if need be of
    weight 0.

    Attributes
    ----------
    given
        The instance with its input weights and constraints, and with any added nodes and edges.
    original_node_count
        The number of input nodes. Added nodes follow them, and are neither queried nor scored.
    weights
        The weight of each edge of `given` after the answers.
    asked_mask
        Whether each edge has an answer.
    edge_keys
        The `encode_pairs` key of each edge, in increasing order.
    answers
        The answers, oldest first.
    signing
        How weights encode probabilities.
    has_log_odds
        Whether the weights are declared to be log odds, and not merely assumed to be.
    """

    def __init__(self, instance: Instance, answers: Iterable[Answer] = (), signing: Signing | None = None) -> None:
        if signing not in (None, "linear", "log-odds"):
            raise InputError(f"`signing` is {signing!r}", "Choose linear or log-odds.")
        self.given = instance
        self.original_node_count = instance.n
        self.has_log_odds = signing == "log-odds" or instance.value_kind in ("probability", "match-weight")
        assume_log_odds = self.has_log_odds or np.abs(instance.w).max(initial=0) > 1
        self.signing = signing or ("log-odds" if assume_log_odds else "linear")
        self.edge_keys = encode_pairs(instance.u, instance.v)
        self.weights: Float64Array = instance.w.copy()
        self.asked_mask: BoolArray = np.zeros(len(instance.w), bool)
        self.answers: list[Answer] = []
        self._answered_endpoints: list[tuple[int, int]] = []
        self._undo_stack: list[tuple[float, bool]] = []  # the weight and the asked flag before each answer
        self._answer_links: dict[bool | None, list[tuple[int, int]]] = {True: [], False: []}
        self._implied_signs: Int64Array | None = None
        answers = list(answers)
        self.add_edges(np.concatenate([instance.must_link, instance.cannot_link, self.get_endpoint_array(answers)]))
        for answer in answers:
            self.add_answer(answer)

    def get_endpoints(self, left: str, right: str) -> tuple[int, int]:
        """Return the indices u < v of two distinct node ids."""
        for node in (left, right):
            if node not in self.given.index:
                raise InputError(f"the instance has no node {node!r}", "Use its ids exactly as they are written.")
        if left == right:
            raise InputError(f"{left!r} is paired with itself", "A question needs two different nodes.")
        u, v = sorted((self.given.index[left], self.given.index[right]))
        return u, v

    def get_endpoint_array(self, answers: Iterable[Answer]) -> Int64Array:
        """Return one row of node indices per answer."""
        return np.array([self.get_endpoints(answer.left, answer.right) for answer in answers], np.int64).reshape(-1, 2)

    def find_edge(self, left: str, right: str) -> int | None:
        """Return the index of the edge between two node ids, or None for a non-edge."""
        return self._find_edge_index(*self.get_endpoints(left, right))

    def _find_edge_index(self, u: int, v: int) -> int | None:
        key = u << 32 | v
        index = int(np.searchsorted(self.edge_keys, key))
        return index if index < len(self.edge_keys) and self.edge_keys[index] == key else None

    def find_edges(self, endpoints: Int32Array | Int64Array) -> Int64Array:
        """Return the edge index of each row of node indices. Every row must be an edge."""
        return np.searchsorted(self.edge_keys, encode_pairs(endpoints[:, 0], endpoints[:, 1]))

    def add_edges(self, endpoints: Int64Array) -> None:
        """Insert an edge of weight 0 for each row of node indices that is a non-edge."""
        keys = np.unique(encode_pairs(endpoints[:, 0], endpoints[:, 1]))
        keys = keys[np.searchsorted(self.edge_keys, keys) == np.searchsorted(self.edge_keys, keys, side="right")]
        if not len(keys):
            return
        indices = np.searchsorted(self.edge_keys, keys)
        self.given = replace(
            self.given,
            u=np.insert(self.given.u, indices, keys >> 32),
            v=np.insert(self.given.v, indices, keys & 0xFFFFFFFF),
            w=np.insert(self.given.w, indices, 0.0),
        )
        self.edge_keys = np.insert(self.edge_keys, indices, keys)
        self.weights = np.insert(self.weights, indices, 0.0)
        self.asked_mask = np.insert(self.asked_mask, indices, False)
        self._implied_signs = None

    def add_answer(self, answer: Answer) -> None:
        endpoints = self.get_endpoints(answer.left, answer.right)
        if self._find_edge_index(*endpoints) is None:
            self.add_edges(np.array([endpoints]))
        edge = self._find_edge_index(*endpoints)
        self.answers.append(answer)
        self._answered_endpoints.append(endpoints)
        self._undo_stack.append((float(self.weights[edge]), bool(self.asked_mask[edge])))
        self.asked_mask[edge] = True
        if answer.is_hard:
            self._answer_links[answer.same].append(endpoints)
            self._implied_signs = None
        elif answer.weight is not None:
            self.weights[edge] = answer.weight
        elif self.signing == "log-odds":
            self.weights[edge] += answer.log_odds
        elif answer.same is not None:
            self.weights[edge] = np.tanh(answer.log_odds / 2)

    def remove_last_answer(self) -> Answer:
        answer = self.answers.pop()
        edge = self._find_edge_index(*self._answered_endpoints.pop())
        self.weights[edge], self.asked_mask[edge] = self._undo_stack.pop()
        if answer.is_hard:
            self._answer_links[answer.same].pop()
            self._implied_signs = None
        return answer

    def add_node(self, node: str, weights: Mapping[str, float], must_link: Sequence[str] = ()) -> None:
        """Append `node`, with `weights` to existing nodes and a must-link to each node of `must_link`."""
        weights = {**dict.fromkeys(must_link, 0.0), **weights}  # the must-linked nodes come first
        neighbors = np.array([self.given.index[neighbor] for neighbor in weights], np.int64)
        endpoints = np.column_stack([neighbors, np.full(len(neighbors), self.given.n)])
        new_links = endpoints[: len(set(must_link))].astype(np.int32)
        self.given = replace(self.given.add_nodes([node]), must_link=np.concatenate([self.given.must_link, new_links]))
        self.add_edges(endpoints)
        edges = self.find_edges(endpoints)
        self.weights[edges] = list(weights.values())
        self.given.w[edges] = self.weights[edges]  # `add_edges` copied this array, so the caller's is unchanged

    def get_answered_endpoints(self) -> Int32Array:
        """Return one row of node indices per answer."""
        return np.array(self._answered_endpoints, np.int32).reshape(-1, 2)

    def find_answered_edges(self) -> Int64Array:
        """Return the edge index of each answer."""
        return self.find_edges(self.get_answered_endpoints())

    def compute_soft_evidence(self) -> Float64Array:
        """Return, per edge, the summed log odds of the answers that are not constraints."""
        log_odds = [0.0 if answer.is_hard else answer.log_odds for answer in self.answers]
        finite_log_odds = np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
        return np.bincount(self.find_answered_edges(), finite_log_odds, len(self.edge_keys)).astype(np.float64)

    def get_links(self, *, same: bool) -> Int32Array:
        """Return the must-links if `same`, else the cannot-links: those of the input, then those of the answers."""
        input_links = self.given.must_link if same else self.given.cannot_link
        return np.concatenate([input_links, np.array(self._answer_links[same], np.int32).reshape(-1, 2)])

    def build_instance(self) -> Instance:
        """Return the instance with all answers applied."""
        return replace(
            self.given,
            w=self.weights.copy(),
            must_link=self.get_links(same=True),
            cannot_link=self.get_links(same=False),
        )

    def get_implied_signs(self) -> Int64Array:
        """Return, per edge, what the constraints imply: 1 same, -1 different, 0 nothing. The result is cached."""
        if self._implied_signs is None:
            must_links = self.get_links(same=True)
            cannot_links = self.get_links(same=False)
            _, self._implied_signs = compute_transitive_closure(self.given, must_links, cannot_links)
        return self._implied_signs

    def compute_candidate_mask(self) -> BoolArray:
        """Return which edges join original nodes and are neither answered nor implied."""
        return ~self.asked_mask & (self.get_implied_signs() == 0) & (self.given.v < self.original_node_count)

    def to_probabilities(self, weights: Float64Array) -> Float64Array:
        """Convert weights to match probabilities according to `signing`."""
        linear_weights = weights if self.signing == "linear" else np.tanh(weights / 2)
        return np.clip((1 + linear_weights) / 2, 0, 1)

    def compute_probabilities(self) -> Float64Array:
        """Return the match probability of each edge by its own weight, or 0 or 1 where the constraints imply it."""
        implied_signs = self.get_implied_signs()
        return np.where(implied_signs == 0, self.to_probabilities(self.weights), implied_signs > 0)
