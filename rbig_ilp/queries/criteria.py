"""The query selection criteria of Kanani, McCallum and Sitaraman (2009), as one score per edge.

They use the 2-step marginal P_ik = 1 - Q_ik, with Q_ik = (1 - p_ik) Π_j (1 - p_ij p_jk). An answer about ij changes
one factor of each Q_ik and Q_jk, so one row of Q at a time suffices: O(Σ degree²) time and O(edges) memory.
Non-edges have p = 0. Where a function takes `mask`, it scores only those edges and returns 0 for the others.
"""

import math

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.runtime.jit import compile_fastmath_kernel

_GAIN, _GAIN_BOUND, _DERIVATIVE, _AS_PRINTED = range(4)  # the criteria that `_compute_term` evaluates
_MAX_PROBABILITY = 1 - 1e-12  # keeps every factor of Q positive, so that it can be divided out
_MIN_DIVISOR = 1e-300
_MAX_SERIES_RATIO = 1e-3  # below it, the Taylor series of the divergence is more accurate than the closed form
_TIE_TOLERANCE = 1e-12  # relative


@compile_fastmath_kernel
def _build_adjacency(n: int, u: Int32Array, v: Int32Array) -> tuple[Int64Array, np.ndarray, Int64Array]:
    """Return the CSR row pointers, and the neighbor and the edge of each entry."""
    indptr = np.zeros(n + 2, np.int64)
    for edge in range(len(u)):
        indptr[u[edge] + 2] += 1
        indptr[v[edge] + 2] += 1
    indptr = np.cumsum(indptr)
    neighbors = np.empty(2 * len(u), np.uint32)  # unsigned indices need no wraparound check
    edges = np.empty(2 * len(u), np.int64)
    for edge in range(len(u)):
        for node, neighbor in ((u[edge], v[edge]), (v[edge], u[edge])):
            neighbors[indptr[node + 1]] = neighbor
            edges[indptr[node + 1]] = edge
            indptr[node + 1] += 1
    return indptr[:-1], neighbors, edges


@compile_fastmath_kernel
def _compute_divergence(mass: float, change: float) -> float:
    """Return (mass + change) ln(1 + change / mass) - change, without cancellation for a small change."""
    ratio = change / max(mass, _MIN_DIVISOR)
    if abs(ratio) < _MAX_SERIES_RATIO:
        return change * ratio * (1 / 2 - ratio * (1 / 6 - ratio * (1 / 12 - ratio / 20)))
    return (mass + change) * math.log1p(ratio) - change if ratio > -1 else mass


@compile_fastmath_kernel
def _compute_p_log_p(p: float) -> float:
    return p * math.log2(p) if p > 0 else 0.0


@compile_fastmath_kernel
def _compute_term(criterion: int, p: float, q: float, p_next: float) -> float:
    """Return the effect of querying an edge of probability p on a marginal whose Q = q has the factor 1 - p p_next."""
    slope = q * p_next / (1 - p * p_next)  # P after a yes minus P after a no
    if criterion == _DERIVATIVE:
        return p * (1 - p) * slope
    if criterion == _GAIN_BOUND:  # mutual information is at most the chi-squared divergence
        return p * (1 - p) * slope * (slope / max(q * (1 - q), _MIN_DIVISOR))
    increase = (1 - p) * slope
    decrease = p * slope
    marginal = 1 - q
    if criterion == _AS_PRINTED:
        mean_after_answer = (_compute_p_log_p(marginal + increase) + _compute_p_log_p(marginal - decrease)) / 2
        return mean_after_answer - _compute_p_log_p(marginal)
    after_yes = _compute_divergence(marginal, increase) + _compute_divergence(q, -increase)
    after_no = _compute_divergence(marginal, -decrease) + _compute_divergence(q, decrease)
    return p * after_yes + (1 - p) * after_no


@compile_fastmath_kernel
def _sum_terms(criterion: int, p: float, q_row: Float64Array, neighbors: np.ndarray, p_next: Float64Array) -> float:
    total = 0.0
    if criterion == _GAIN_BOUND:  # a loop with a constant criterion vectorises
        for k in range(len(neighbors)):
            total += _compute_term(_GAIN_BOUND, p, q_row[neighbors[k]], p_next[k])
    elif criterion == _DERIVATIVE:
        for k in range(len(neighbors)):
            total += _compute_term(_DERIVATIVE, p, q_row[neighbors[k]], p_next[k])
    else:
        for k in range(len(neighbors)):
            total += _compute_term(criterion, p, q_row[neighbors[k]], p_next[k])
    return total


@compile_fastmath_kernel
def _sum_over_marginals(
    criterion: int, n: int, u: Int32Array, v: Int32Array, p: Float64Array, mask: BoolArray
) -> tuple[Float64Array, float]:
    """Return, per edge of `mask`, `_compute_term` summed over all marginals; and Σ P log P for `_AS_PRINTED`."""
    indptr, neighbors, edges = _build_adjacency(n, u, v)
    entry_p = np.minimum(p, _MAX_PROBABILITY)[edges]
    q_row = np.ones(n)
    scores = np.zeros(len(p))
    p_log_p_sum = 0.0
    for i in range(n):
        start, end = indptr[i], indptr[i + 1]
        if not mask[edges[start:end]].any():
            continue
        path_count = 0
        for entry in range(start, end):
            j = neighbors[entry]
            p_ij = entry_p[entry]
            q_row[j] *= 1 - p_ij
            next_nodes = neighbors[indptr[j] : indptr[j + 1]]
            p_next = entry_p[indptr[j] : indptr[j + 1]]
            path_count += len(next_nodes)
            for k in range(len(next_nodes)):
                q_row[next_nodes[k]] *= 1 - p_ij * p_next[k]
        q_row[i] = 0  # a path back to i has no marginal, and this makes its terms vanish
        for entry in range(start, end):
            if mask[edges[entry]]:
                j = neighbors[entry]
                next_nodes = neighbors[indptr[j] : indptr[j + 1]]
                p_next = entry_p[indptr[j] : indptr[j + 1]]
                own_term = _compute_term(criterion, entry_p[entry], q_row[j], 1.0) / 2  # both endpoints add it
                scores[edges[entry]] += own_term + _sum_terms(criterion, entry_p[entry], q_row, next_nodes, p_next)
        if path_count > n and criterion != _AS_PRINTED:
            q_row[:] = 1
            continue
        # Reset only the entries that were changed: each neighbor j, and then the neighbors of j.
        for j in neighbors[start:end]:
            p_log_p_sum += _compute_p_log_p(1 - q_row[j]) / 2
            q_row[j] = 1
            for entry in range(indptr[j], indptr[j + 1]):
                next_node = neighbors[entry]
                p_log_p_sum += _compute_p_log_p(1 - q_row[next_node]) / 2
                q_row[next_node] = 1
    return scores, p_log_p_sum


@compile_fastmath_kernel
def _sum_triangle_votes(n: int, u: Int32Array, v: Int32Array, signs: Float64Array) -> Float64Array:
    indptr, neighbors, edges = _build_adjacency(n, u, v)
    entry_signs = signs[edges]
    sign_row = np.zeros(n)
    votes = signs.copy()
    for i in range(n):
        start, end = indptr[i], indptr[i + 1]
        sign_row[neighbors[start:end]] = entry_signs[start:end]
        for entry in range(start, end):
            j = neighbors[entry]
            if j > i:
                next_nodes = neighbors[indptr[j] : indptr[j + 1]]
                next_signs = entry_signs[indptr[j] : indptr[j + 1]]
                total = 0.0
                for k in range(len(next_nodes)):
                    sign = sign_row[next_nodes[k]]
                    total += sign * next_signs[k] * (max(sign, next_signs[k]) > 0)  # two negative edges do not vote
                votes[edges[entry]] += total
        sign_row[neighbors[start:end]] = 0
    return votes


def _evaluate_criterion(
    criterion: int, n: int, u: Int32Array, v: Int32Array, p: Float64Array, mask: BoolArray | None
) -> tuple[Float64Array, float]:
    mask = np.ones(len(p), bool) if mask is None else mask
    return _sum_over_marginals(
        criterion, n, np.array(u, np.int32), np.array(v, np.int32), np.array(p, np.float64), mask
    )


def compute_printed_uncertainty(p: Float64Array) -> Float64Array:
    """Return -p log p, equation (25) as printed, whose maximum is at 1/e."""
    return -p * np.log2(np.maximum(p, _MIN_DIVISOR))


def compute_uncertainty(p: Float64Array) -> Float64Array:
    """Return the entropy of each answer, in bits."""
    return compute_printed_uncertainty(p) + compute_printed_uncertainty(1 - p)


def compute_entropy_gain(
    n: int, u: Int32Array, v: Int32Array, p: Float64Array, mask: BoolArray | None = None
) -> Float64Array:
    """Return H - EE: the expected reduction of the summed entropy of the marginals, in bits."""
    return _evaluate_criterion(_GAIN, n, u, v, p, mask)[0] / math.log(2)


def compute_entropy_gain_bound(
    n: int, u: Int32Array, v: Int32Array, p: Float64Array, mask: BoolArray | None = None
) -> Float64Array:
    """Return an upper bound on the entropy gain that needs no logarithm."""
    return _evaluate_criterion(_GAIN_BOUND, n, u, v, p, mask)[0] / math.log(2)


def compute_printed_expected_entropy(n: int, u: Int32Array, v: Int32Array, p: Float64Array) -> Float64Array:
    """Return EE' of equation (29) as printed, which is negative. Equation (30) samples an edge in proportion to it."""
    changes, p_log_p_sum = _evaluate_criterion(_AS_PRINTED, n, u, v, p, None)
    return p_log_p_sum + changes


def compute_derivative(
    n: int, u: Int32Array, v: Int32Array, p: Float64Array, mask: BoolArray | None = None
) -> Float64Array:
    """Return p (1 - p) times the derivative of the summed marginals with respect to p."""
    return _evaluate_criterion(_DERIVATIVE, n, u, v, p, mask)[0]


def compute_force(n: int, u: Int32Array, v: Int32Array, w: Float64Array) -> Float64Array:
    """Return the edge's sign, plus 1 per node that attracts both endpoints, minus 1 per node with opposite signs."""
    return _sum_triangle_votes(n, np.array(u, np.int32), np.array(v, np.int32), np.sign(w).astype(np.float64))


def compute_weak_force(n: int, u: Int32Array, v: Int32Array, w: Float64Array) -> Float64Array:
    """Return a score that is highest for the smallest |force|, with ties broken by the smallest |w|."""
    magnitudes = np.abs(w)
    return 1 / (1 + np.abs(compute_force(n, u, v, w)) + magnitudes / (2 * magnitudes.max(initial=_MIN_DIVISOR)))


def find_best_index(scores: Float64Array) -> int:
    """Return the lowest index whose non-negative score equals the maximum up to rounding."""
    return int(np.argmax(scores >= scores.max() * (1 - _TIE_TOLERANCE)))
