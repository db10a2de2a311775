"""Lazy greedy set cover, which selects few new nodes that together are related to the original nodes.

A greedy cover has at most 1 + ln(size of the largest set) times as many sets as a minimum cover (Johnson 1974,
Lovász 1975). Gains never increase, so a set's gain is recomputed only when it reaches the top of the heap.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from rbig_ilp.arrays import Int64Array


class Coverage:
    """The elements that the selected sets contain. The gain of a set is its number of uncovered elements."""

    def __init__(self, element_count: int) -> None:
        self.covered_mask = np.zeros(element_count, bool)

    def compute_gain(self, members: Int64Array) -> int:
        return int(np.count_nonzero(~self.covered_mask[members]))

    def add_set(self, members: Int64Array) -> None:
        self.covered_mask[members] = True


class ConnectivityCoverage(Coverage):
    """The gain of a set is the decrease in the number of connected components.

    Of {1, 2}, {3, 4} and {2, 3}, plain coverage omits the last set, which alone connects the others.
    """

    def __init__(self, element_count: int) -> None:
        super().__init__(element_count)
        self._components = np.arange(element_count)

    def compute_gain(self, members: Int64Array) -> int:
        return max(len(np.unique(self._components[members])) - 1, 0)

    def add_set(self, members: Int64Array) -> None:
        super().add_set(members)
        if len(members):
            self._components[np.isin(self._components, self._components[members])] = self._components[members[0]]


def iterate_greedy_cover(
    sets: Sequence[Int64Array], coverage: Coverage, is_allowed: Callable[[int], bool] = lambda index: True
) -> Iterator[int]:
    """Add the allowed set of largest gain to `coverage` and yield its index, until no set has a positive gain.

    Ties go to the lowest index.
    """
    heap = [(-coverage.compute_gain(members), index) for index, members in enumerate(sets)]
    heapq.heapify(heap)
    while heap and heap[0][0] < 0:
        heap_key, index = heapq.heappop(heap)
        gain = coverage.compute_gain(sets[index])
        if gain < -heap_key:
            heapq.heappush(heap, (-gain, index))
        elif is_allowed(index):
            coverage.add_set(sets[index])
            yield index
