"""Checking the contractions of presolve.

Invariant: some optimal clustering joins all pairs of an accepted merge record. Beyond sorting the edges once, a merge
takes O(d log m) time, where d is the smaller degree of its two nodes. docs/certificates.md states the rules.
"""

import numpy as np

from rbig_ilp.arrays import Int64Array
from rbig_ilp.certificate.checker.array_operations import (
    concatenate_ranges,
    contains_keys,
    sort_unique,
    split_into_batches,
)
from rbig_ilp.certificate.checker.graph import MAX_TOTAL_WEIGHT, Graph, compute_pair_keys, parse_pairs
from rbig_ilp.certificate.format import require_valid


class _Adjacency:
    """The edges and forbidden pairs at each node, in CSR form. A forbidden pair has the weight 0."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        u, v = np.divmod(np.concatenate([graph.keys, graph.forbidden]), graph.n)
        endpoints = np.concatenate([u, v])
        order = endpoints.argsort(kind="stable")
        self.neighbours = np.concatenate([v, u])[order]
        self.weights = np.tile(np.concatenate([graph.weights, np.zeros_like(graph.forbidden)]), 2)[order]
        self.is_forbidden = np.tile(np.arange(graph.pair_count) >= len(graph.keys), 2)[order]
        self.degrees = np.bincount(endpoints, minlength=graph.n)
        self.starts = self.degrees.cumsum() - self.degrees
        self.absolute_weight_sums = _sum_segments(np.abs(self.weights), self.degrees)
        self.positive_weight_sums = _sum_segments(np.maximum(self.weights, 0), self.degrees)
        self.forbidden_counts = _sum_segments(self.is_forbidden, self.degrees)

    def compute_slack(self, u: Int64Array, v: Int64Array, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return (a + b) w_uv - sum over k of |a w_uk - b w_vk|, in the dtype of `a` and `b`, scanning only u."""
        graph = self.graph
        degrees = self.degrees[u]
        entries, merges = concatenate_ranges(self.starts[u], degrees)
        k = self.neighbours[entries]
        vk_keys = compute_pair_keys(graph.n, v[merges], k)
        is_uk_forbidden = self.is_forbidden[entries]
        is_vk_forbidden = contains_keys(graph.forbidden, vk_keys)
        common_forbidden_counts = _sum_segments(is_uk_forbidden & is_vk_forbidden, degrees)
        is_u_move_feasible = (a == 0) | (self.forbidden_counts[u] == common_forbidden_counts)
        is_v_move_feasible = (b == 0) | (self.forbidden_counts[v] == common_forbidden_counts)
        require_valid(
            (is_u_move_feasible & is_v_move_feasible).all(),
            "a merge moves a node into a cluster that may contain a node forbidden to it",
        )
        uk_terms = a[merges] * (self.weights[entries] * (k != v[merges]))
        vk_terms = b[merges] * graph.get_weights(vk_keys)
        terms = np.where(
            is_uk_forbidden | is_vk_forbidden, np.maximum(uk_terms + vk_terms, 0), np.abs(uk_terms - vk_terms)
        )
        uv_weights = graph.get_weights(compute_pair_keys(graph.n, u, v))
        # Start from the term |b w_vk| for every k, and correct it for the neighbours of u.
        default_term_sums = b * (self.absolute_weight_sums[v] - uv_weights)
        return (a + b) * uv_weights - default_term_sums - _sum_segments(terms - np.abs(vk_terms), degrees)


def _sum_segments(values: np.ndarray, lengths: Int64Array) -> np.ndarray:
    # The prefix sums may overflow int64, but their differences stay exact.
    prefix_sums = np.concatenate([np.zeros(1, values.dtype), values]).cumsum()
    stops = lengths.cumsum()
    return prefix_sums[stops] - prefix_sums[stops - lengths]


def check_merges(graph: Graph, values: Int64Array) -> tuple[Int64Array, Int64Array]:
    """Validate the flattened merges (u, v, a, b) in `values`, and return the arrays u and v.

    A clustering that separates u and v has a move of only these two nodes that does not increase its cost: one joins
    the other (a + b > 0), or both leave to form a cluster (a = b = 0). If the cost decreases, every optimum joins them.
    Moves that may leave the cost unchanged must not undo each other, so their merges must not share a node.
    """
    require_valid(len(values) % 4 == 0, "a merge is incomplete")
    merges = values.reshape(-1, 4)
    u, v = parse_pairs(merges[:, :2], graph.n)
    factors = merges[:, 2:]
    require_valid(
        ((factors >= 0) & (factors <= MAX_TOTAL_WEIGHT)).all(), "a factor of a merge is not between 0 and 2^57"
    )
    uv_weights = graph.get_weights(compute_pair_keys(graph.n, u, v))
    require_valid((uv_weights > 0).all(), "a merged pair has no positive weight")
    adjacency = _Adjacency(graph)
    has_u_smaller_degree = adjacency.degrees[u] <= adjacency.degrees[v]
    u, v, a, b = np.where(has_u_smaller_degree[:, None], merges, merges[:, [1, 0, 3, 2]]).T
    divisors = np.maximum(np.gcd(a, b), 1)
    a, b = a // divisors, b // divisors

    # The rule for a = b = 0. Each of the two sums contains w_uv itself.
    slack_signs = np.sign(3 * uv_weights - adjacency.positive_weight_sums[u] - adjacency.positive_weight_sums[v])
    fits_int64 = a + b <= 2**61 // (adjacency.absolute_weight_sums[u] + adjacency.absolute_weight_sums[v])
    for mask, dtype in ((fits_int64 & (a + b > 0), np.int64), (~fits_int64, object)):
        selected = mask.nonzero()[0]
        for batch in split_into_batches(adjacency.degrees[u[selected]]):
            indices = selected[batch]
            slack = adjacency.compute_slack(u[indices], v[indices], a[indices].astype(dtype), b[indices].astype(dtype))
            slack_signs[indices] = np.sign(slack)
    require_valid((slack_signs >= 0).all(), "the weight of a merged pair is too small for its rule")
    tight_nodes = np.concatenate([u[slack_signs == 0], v[slack_signs == 0]])
    require_valid(
        len(sort_unique(tight_nodes)) == len(tight_nodes), "two merges that hold only with equality share a node"
    )
    return u, v
