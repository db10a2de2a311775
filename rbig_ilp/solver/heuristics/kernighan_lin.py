"""Kernighan–Lin for multicuts (Keuper et al. 2015).

A *trial* takes two adjacent clusters, or one cluster and a new one. It repeatedly moves the unmoved node of highest
gain to the other side, even at a loss, and then keeps the best prefix of the moves, so the cost never increases. A move
takes time linear in the number of candidates and the degree. Trials and passes have work limits.
"""

from dataclasses import dataclass, field

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array
from rbig_ilp.graph.components import group_by_key
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.jit import compile_kernel
from rbig_ilp.solver.heuristics.local_search import LocalSearchParameters, run_local_search

WORK_PER_CALL = 10_000_000  # adjacency entries and candidates
MAX_WORK_PER_CALL = 4 * WORK_PER_CALL  # a trial in progress is truncated here
UNSEEN, QUEUED, CANDIDATE, MOVED = range(4)  # node states; a queued node has no gain yet


@dataclass(frozen=True)
class KernighanLinParameters:
    """Parameters of Kernighan–Lin.

    Attributes
    ----------
    max_passes
        Maximum number of passes over all trials.
    max_non_improving_moves
        A trial ends after this many moves without a new best prefix.
    max_split_moves
        A split may make up to this many more, because a new cluster gains only once most of it has moved.
    min_pass_work, pass_work_factor
        A pass ends after max(min_pass_work, pass_work_factor * m^1.5) work. Without a limit, a hub that takes part in
        one trial per neighbor would make it quadratic.
    local_search
        Parameters of the local search between passes.
    """

    max_passes: int = 20
    max_non_improving_moves: int = 16
    max_split_moves: int = 250
    min_pass_work: int = 100_000_000
    pass_work_factor: float = 4.0
    local_search: LocalSearchParameters = field(default_factory=LocalSearchParameters)


DEFAULT_PARAMETERS = KernighanLinParameters()


def run_kernighan_lin(
    graph: Graph, labels: Int32Array, token: CancellationToken, parameters: KernighanLinParameters = DEFAULT_PARAMETERS
) -> Int32Array:
    """Alternate Kernighan–Lin passes and local search while the cost decreases; return the best labels."""
    labels = run_local_search(graph, labels, token, parameters.local_search)
    cost = graph.compute_cost(labels)
    for _ in range(parameters.max_passes):
        if token.poll_should_stop():
            break
        new_labels = _run_pass(graph, labels, token, parameters)
        if not token.poll_should_stop():
            new_labels = run_local_search(graph, new_labels, token, parameters.local_search)
        new_cost = graph.compute_cost(new_labels)
        if new_cost >= cost:
            break
        labels, cost = new_labels, new_cost
    return labels


def _run_pass(
    graph: Graph, labels: Int32Array, token: CancellationToken, parameters: KernighanLinParameters
) -> Int32Array:
    labels = graph.split_disconnected_clusters(labels)
    seed_indptr, seeds, partners = _build_trials(graph, labels)
    remaining_work = max(parameters.min_pass_work, parameters.pass_work_factor * graph.m**1.5)
    trial = 0
    while trial < len(partners) and remaining_work > 0 and not token.poll_should_stop():
        trial, work = _run_trials(
            *graph.adjacency,
            graph.float_weights,
            labels,
            seed_indptr,
            seeds,
            partners,
            trial,
            parameters.max_non_improving_moves,
            parameters.max_split_moves,
        )
        remaining_work -= work
    return graph.split_disconnected_clusters(labels)


def _build_trials(graph: Graph, labels: Int32Array) -> tuple[Int32Array, Int32Array, Int32Array]:
    """Return (seed_indptr, seeds, partners). The seeds of a trial are the endpoints of its disagreeing edges.

    Trial k is between the cluster of its first seed and the cluster `partners[k]`, which is new if it is at least n.
    """
    quotient, _, edge_map = graph.contract(labels)
    is_cut_positive = (edge_map >= 0) & (graph.w > 0)
    is_joined_negative = (edge_map < 0) & (graph.w < 0)
    split_keys = np.where(is_joined_negative, quotient.m + labels[graph.u], -1)
    keys = np.where(is_cut_positive, edge_map, split_keys).astype(np.int32)
    indptr, edges = group_by_key(keys, quotient.m + quotient.n)
    used_keys = np.flatnonzero(np.diff(indptr))
    first_edges = edges[indptr[used_keys]]
    partners = np.where(used_keys < quotient.m, labels[graph.v[first_edges]], graph.n + used_keys).astype(np.int32)
    seeds = np.stack([graph.u[edges], graph.v[edges]], axis=1).ravel()
    return 2 * np.append(indptr[used_keys], indptr[-1]), seeds, partners


@compile_kernel
def _run_trials(
    indptr: Int32Array,
    neighbors: Int32Array,
    edges: Int32Array,
    w: Float64Array,
    labels: Int32Array,
    seed_indptr: Int32Array,
    seeds: Int32Array,
    partners: Int32Array,
    trial: int,
    max_non_improving_moves: int,
    max_split_moves: int,
) -> tuple[int, int]:
    """Run trials from index `trial` on `labels`, in place; return the index of the next trial and the work."""
    n = len(labels)
    states = np.zeros(n, np.int32)
    gains = np.empty(n, np.float64)
    seen = np.empty(n, np.int32)
    moves = np.empty(n, np.int32)
    work = 0
    while trial < len(partners) and work < WORK_PER_CALL:
        a, b = labels[seeds[seed_indptr[trial]]], partners[trial]
        label_sum = a + b  # label_sum - label is the other side
        seen_count = evaluated_count = 0
        for node in seeds[seed_indptr[trial] : seed_indptr[trial + 1]]:
            if a != b and states[node] == UNSEEN and (labels[node] == a or labels[node] == b):
                states[node] = QUEUED
                seen[seen_count] = node
                seen_count += 1
        move_limit = max_non_improving_moves
        if b >= n:
            move_limit += min(seen_count // 2, max_split_moves)

        total_gain = best_total_gain = 0.0
        move_count = best_move_count = 0
        while move_count - best_move_count < move_limit and work < MAX_WORK_PER_CALL:
            for node in seen[evaluated_count:seen_count]:
                own_label = labels[node]
                gain = 0.0
                for slot in range(indptr[node], indptr[node + 1]):  # branch-free: the labels are unpredictable
                    label = labels[neighbors[slot]]
                    gain += w[edges[slot]] * (int(label == label_sum - own_label) - int(label == own_label))
                states[node] = CANDIDATE
                gains[node] = gain
                work += indptr[node + 1] - indptr[node]
            evaluated_count = seen_count
            best = -1
            for node in seen[:seen_count]:
                if states[node] == CANDIDATE and (best < 0 or gains[node] > gains[best]):
                    best = node
            if best < 0:
                break

            total_gain += gains[best]
            states[best] = MOVED
            labels[best] = label_sum - labels[best]
            moves[move_count] = best
            move_count += 1
            if total_gain > best_total_gain:
                best_total_gain = total_gain
                best_move_count = move_count
            for slot in range(indptr[best], indptr[best + 1]):
                node = neighbors[slot]
                if states[node] == CANDIDATE:
                    gains[node] += 2 * w[edges[slot]] * (-1 if labels[node] == labels[best] else 1)
                elif states[node] == UNSEEN and w[edges[slot]] > 0 and labels[node] == label_sum - labels[best]:
                    states[node] = QUEUED
                    seen[seen_count] = node
                    seen_count += 1
            work += seen_count + indptr[best + 1] - indptr[best]

        for node in moves[best_move_count:move_count]:  # undo the moves after the best prefix
            labels[node] = label_sum - labels[node]
        for node in seen[:seen_count]:
            states[node] = UNSEEN
        trial += 1
    return trial, work
