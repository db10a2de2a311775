"""Exact sums, and lookups in sorted integer arrays."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int64Array

# The approximate number of elements in one vectorised operation, which bounds the size of temporary arrays.
BATCH_SIZE = 2**18


def sum_integers_exactly(values: Int64Array) -> int:
    """Sum up to 2^31 integers without overflow, by summing their high and low 32 bits separately."""
    return (int((values >> 32).sum()) << 32) + int((values & 0xFFFFFFFF).sum())


def sum_floats_exactly(values: Float64Array) -> Fraction:
    """Sum floats without rounding, by summing the integer significands of each exponent."""
    mantissas, exponents = np.frexp(values)
    significands = np.ldexp(mantissas, 53).astype(np.int64)
    total = Fraction(0)
    for exponent, indices in group_by_key(exponents):
        total += sum_integers_exactly(significands[indices]) * Fraction(2) ** (exponent - 53)
    return total


def _find_run_starts(sorted_keys: np.ndarray) -> Int64Array:
    is_start = np.ones(len(sorted_keys), bool)
    is_start[1:] = sorted_keys[1:] != sorted_keys[:-1]
    return is_start.nonzero()[0]


def group_by_key(keys: np.ndarray) -> Iterator[tuple[int, Int64Array]]:
    """Yield each distinct key with the indices at which it occurs."""
    order = keys.argsort(kind="stable")
    starts = _find_run_starts(keys[order]).tolist()
    for start, stop in zip(starts, [*starts[1:], len(keys)], strict=False):
        yield int(keys[order[start]]), order[start:stop]


def sum_by_key(keys: Int64Array, values: Int64Array) -> tuple[Int64Array, Int64Array]:
    """Return the distinct keys in ascending order, and the sum of the values of each."""
    order = keys.argsort()
    keys = keys[order]
    starts = _find_run_starts(keys)
    return keys[starts], np.add.reduceat(values[order], starts)


def sort_unique(keys: Int64Array) -> Int64Array:
    """Return the distinct keys in ascending order."""
    sorted_keys = np.sort(keys)
    return sorted_keys[_find_run_starts(sorted_keys)]


def contains_keys(sorted_keys: Int64Array, query_keys: Int64Array) -> BoolArray:
    """Return whether each of `query_keys` is in `sorted_keys`."""
    if not len(sorted_keys):
        return np.zeros(query_keys.shape, bool)
    return sorted_keys.take(sorted_keys.searchsorted(query_keys), mode="clip") == query_keys


def look_up_values(sorted_keys: Int64Array, values: Int64Array, query_keys: Int64Array) -> Int64Array:
    """Return the value of each of `query_keys`, or 0 if it is not in `sorted_keys`."""
    if not len(sorted_keys):
        return np.zeros(query_keys.shape, np.int64)
    indices = sorted_keys.searchsorted(query_keys)
    return values.take(indices, mode="clip") * (sorted_keys.take(indices, mode="clip") == query_keys)


def concatenate_ranges(starts: Int64Array, counts: Int64Array) -> tuple[Int64Array, Int64Array]:
    """Return the concatenation of all range(starts[i], starts[i] + counts[i]), and the i of each element."""
    range_indices = np.arange(len(counts)).repeat(counts)
    return np.arange(len(range_indices)) + (starts + counts - counts.cumsum())[range_indices], range_indices


def split_into_batches(sizes: Int64Array) -> list[slice]:
    """Return consecutive slices of items whose `sizes` sum to about `BATCH_SIZE`."""
    starts = _find_run_starts(sizes.cumsum() // BATCH_SIZE).tolist()
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(sizes)], strict=False)]
