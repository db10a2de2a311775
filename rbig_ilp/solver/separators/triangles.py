"""Triangle inequalities x_ik + x_kj - x_ij <= 1 on complete graphs (Grötschel and Wakabayashi 1989).

Each pair (i, j) gets at most one cut, with nearly the most violated apex k. One of x_ik and x_kj must exceed 1/2, so
only those k are tried: O(n^2) plus O(n) per such entry, up to a work limit.
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import Float32Matrix, Float64Array, Int32Array
from rbig_ilp.runtime.jit import as_int64, compile_kernel
from rbig_ilp.solver.separators.cuts import CYCLE, HEADER_SIZE

APEX_BITS = 13
MAX_NODES = 1 << APEX_BITS
FIXED_POINT_ONE = 1 << 16
ROW_HASH_MULTIPLIER = 2246822519
COLUMN_HASH_MULTIPLIER = 2654435761
FINAL_HASH_MULTIPLIER = 3266489917


@dataclass(frozen=True)
class TriangleParameters:
    """Limits of one round of triangle separation.

    Attributes
    ----------
    max_cuts
        Maximum number of cuts.
    max_work
        Maximum number of triples examined.
    """

    max_cuts: int = 400_000
    max_work: int = 2_000_000_000


DEFAULT_PARAMETERS = TriangleParameters()


def separate_triangles(
    x: Float32Matrix, min_violation: float, seed: int, parameters: TriangleParameters = DEFAULT_PARAMETERS
) -> Int32Array:
    """Return packed triangle cuts that the symmetric matrix x, of at most MAX_NODES rows, violates."""
    return _find_violated_triangles(x, min_violation, seed, parameters.max_cuts, parameters.max_work)


@compile_kernel
def to_symmetric_matrix(n: int, x: Float64Array) -> Float32Matrix:
    """Convert the edge values of a complete graph to a symmetric matrix with a zero diagonal."""
    matrix = np.empty((n, n), np.float32)
    edge = 0
    for i in range(n):
        matrix[i, i] = 0.0
        for j in range(i + 1, n):
            matrix[i, j] = matrix[j, i] = x[edge]
            edge += 1
    return matrix


@compile_kernel
def _find_violated_triangles(
    x: Float32Matrix, min_violation: float, seed: int, max_cuts: int, max_work: int
) -> Int32Array:
    # A key holds a fixed-point value in its high bits and the apex in its low bits, so that the argmax vectorizes.
    # Noise below `min_violation` spreads tied cuts over many apexes.
    n = len(x)
    noise_range = int(min_violation * FIXED_POINT_ONE) + 1
    keys = np.empty((n, n), np.int32)
    for k in range(n):
        salt = np.uint32(as_int64(seed + k) * ROW_HASH_MULTIPLIER)
        for j in range(n):
            salted_hash = np.uint32(np.uint32(as_int64(j) * COLUMN_HASH_MULTIPLIER) ^ salt)
            random_bits = np.uint32(salted_hash * np.uint32(FINAL_HASH_MULTIPLIER)) >> np.uint32(16)
            noise = np.int32(random_bits * noise_range >> 16)
            keys[k, j] = (np.int32(x[k, j] * np.float32(FIXED_POINT_ONE)) + noise) << APEX_BITS

    best_keys = np.zeros((n, n), np.int32)  # the maximum of x_ik + x_kj over k
    work = 0
    for rank in range(n):
        if work >= max_work:
            break
        i = (rank + seed) % n
        best_row = best_keys[i]
        for k in range(n):
            if x[i, k] > 0.5:
                apex_key = np.int32(keys[i, k] + k)
                apex_row = keys[k]
                for j in range(n):
                    best_row[j] = max(best_row[j], np.int32(apex_key + apex_row[j]))
                work += n

    cuts = np.empty((HEADER_SIZE + 3) * min(n * n // 2, max_cuts), np.int32)
    end = 0
    for rank in range(n):
        i = (rank + seed) % n
        for j in range(i):
            key = max(best_keys[i, j], best_keys[j, i])
            if key >> APEX_BITS > FIXED_POINT_ONE and end < len(cuts):
                k = key & (MAX_NODES - 1)
                if x[i, k] + x[j, k] - x[i, j] > 1 + min_violation:
                    cuts[end], cuts[end + 1], cuts[end + 2] = CYCLE, 3, 0
                    cuts[end + 3], cuts[end + 4], cuts[end + 5] = i, k, j
                    end += HEADER_SIZE + 3
    return cuts[:end]
