"""Two-partition inequalities x(S, T) - x(S) - x(T) <= |S| (Grötschel and Wakabayashi 1990), by greedy search.

Invariant: gains[k] = x(k, S) - x(k, T). Adding k to T raises the violation by gains[k], and adding it to S by
-gains[k] - 1. Each search starts from a fractional pair, grows T greedily, then tries a further node in S. It takes
O(n) per node added.
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import Float32Array, Float32Matrix, Float64Array, Int32Array
from rbig_ilp.runtime.jit import compile_fastmath_kernel
from rbig_ilp.solver.separators.cuts import HEADER_SIZE, TWO_PARTITION

FIXED_POINT_ONE = 1 << 11
NODE_BITS = 13
MEMBER_PENALTY = 64.0  # exceeds every gain, so no member is selected again; a larger one would overflow the keys
MAX_CUT_SIZE = 48
SIDE_S = 1.0
SIDE_T = -1.0


@dataclass(frozen=True)
class TwoPartitionParameters:
    """Parameters of two-partition separation.

    Attributes
    ----------
    integrality_tolerance
        A search starts from a pair whose value is farther than this from 0 and 1.
    min_t_gain
        A node joins T if its gain exceeds this. Even a small gain strengthens the cut.
    min_s_gain
        A node joins S if its gain is at least this. Further nodes in T may offset the loss.
    max_s_size
        Maximum size of S. Larger sets give smaller trees, but slower solves.
    max_cut_size
        Maximum number of nodes in a cut, at most MAX_CUT_SIZE.
    max_nonzeros
        A round ends once its cuts have this many coefficients.
    max_work
        A round ends once it has updated this many gains.
    """

    integrality_tolerance: float = 0.04
    min_t_gain: float = 0.002
    min_s_gain: float = -0.6
    max_s_size: int = 2
    max_cut_size: int = MAX_CUT_SIZE
    max_nonzeros: int = 2_000_000
    max_work: int = 2_000_000_000

    def __post_init__(self) -> None:
        if not 2 < self.max_cut_size <= MAX_CUT_SIZE:
            raise ValueError(f"max_cut_size must be between 3 and {MAX_CUT_SIZE}, got {self.max_cut_size}")


DEFAULT_PARAMETERS = TwoPartitionParameters()


def separate_two_partitions(
    x: Float32Matrix, min_violation: float, draws: Float64Array, parameters: TwoPartitionParameters = DEFAULT_PARAMETERS
) -> Int32Array:
    """Return packed cuts from one search per random number in `draws`, spread evenly over the first nodes of S."""
    return _find_violated_two_partitions(
        x,
        min_violation,
        draws,
        parameters.integrality_tolerance,
        parameters.min_t_gain,
        parameters.min_s_gain,
        parameters.max_s_size,
        parameters.max_cut_size,
        parameters.max_nonzeros,
        parameters.max_work,
    )


@compile_fastmath_kernel
def _update_gains(gains: Float32Array, row: Float32Array, sign: float) -> None:
    for k in range(len(gains)):
        gains[k] += np.float32(sign) * row[k]


@compile_fastmath_kernel
def _find_best_node(gains: Float32Array, penalties: Float32Array, sign: float) -> int:
    """Return the argmax of sign * gains - penalties. Value and node share one integer, so that the loop vectorizes."""
    key = np.int32(-(1 << 30))
    for k in range(len(gains)):
        value = np.int32((np.float32(sign) * gains[k] - penalties[k]) * np.float32(FIXED_POINT_ONE))
        key = max(key, np.int32(np.int32(value << NODE_BITS) | np.int32(k)))
    return int(key) & ((1 << NODE_BITS) - 1)


@compile_fastmath_kernel
def _find_violated_two_partitions(
    x: Float32Matrix,
    min_violation: float,
    draws: Float64Array,
    integrality_tolerance: float,
    min_t_gain: float,
    min_s_gain: float,
    max_s_size: int,
    max_cut_size: int,
    max_nonzeros: int,
    max_work: int,
) -> Int32Array:
    n = len(x)
    searches_per_node = len(draws) // n
    cuts = np.empty((HEADER_SIZE + max_cut_size) * len(draws), np.int32)
    gains = np.empty(n, np.float32)
    penalties = np.zeros(n, np.float32)
    members = np.empty(max_cut_size, np.int32)
    sides = np.empty(max_cut_size, np.float64)
    candidates = np.empty(n, np.int32)
    end = nonzero_count = work = 0
    for rank in range(n):
        if nonzero_count >= max_nonzeros or work >= max_work:
            break
        center = (rank + int(draws[0] * n)) % n
        candidate_count = 0
        for k in range(n):  # branch-free filter
            candidates[candidate_count] = k
            candidate_count += (x[center, k] > integrality_tolerance) & (x[center, k] < 1 - integrality_tolerance)
        for search in range(min(searches_per_node, candidate_count - 2)):
            # Sample the first node of T without replacement.
            index = search + int(draws[rank * searches_per_node + search] * (candidate_count - search))
            leaf = candidates[index]
            candidates[index] = candidates[search]
            for k in range(n):
                gains[k] = x[center, k] - x[leaf, k]
            members[0], members[1] = center, leaf
            sides[0], sides[1] = SIDE_S, SIDE_T
            penalties[center] = penalties[leaf] = MEMBER_PENALTY
            size = 2
            s_size = 1
            violation = x[center, leaf] - 1.0

            # Grow the cut, and record its prefix with the best score.
            best_size = 0
            best_score = 0.0
            while size < max_cut_size:
                side = SIDE_T
                node = _find_best_node(gains, penalties, 1.0)
                gain = gains[node] - penalties[node]
                if gain <= min_t_gain:
                    score = violation / size**0.5
                    if violation > min_violation and score > best_score and size > 3:
                        best_size = size
                        best_score = score
                    side = SIDE_S
                    node = _find_best_node(gains, penalties, -1.0)
                    gain = -gains[node] - penalties[node] - 1.0
                    if s_size == max_s_size or gain < min_s_gain:
                        break
                    s_size += 1
                members[size] = node
                sides[size] = side
                penalties[node] = MEMBER_PENALTY
                size += 1
                violation += gain
                _update_gains(gains, x[node], side)
            if size == max_cut_size and not best_size and violation > min_violation:
                best_size = size
            for k in range(size):
                penalties[members[k]] = 0.0
            work += size * n
            if not best_size:
                continue

            split = 0
            for k in range(best_size):
                split += sides[k] == SIDE_S
            cuts[end], cuts[end + 1], cuts[end + 2] = TWO_PARTITION, best_size, split
            end += HEADER_SIZE
            for side in (SIDE_S, SIDE_T):
                for k in range(best_size):
                    if sides[k] == side:
                        cuts[end] = members[k]
                        end += 1
            nonzero_count += best_size * best_size // 2
    return cuts[:end]
