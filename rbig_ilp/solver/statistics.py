"""Counters of one solve."""

from dataclasses import dataclass


@dataclass
class SearchStatistics:
    """Shared by all threads of a solve, so the counts include speculative work that was discarded.

    Attributes
    ----------
    node_count
        The number of times that a relaxation was solved.
    cut_round_count
        The number of rounds of separation.
    stopped_component_count
        The number of components that were left unproven before the deadline, because their time slice had ended.
    """

    node_count: int = 0
    cut_round_count: int = 0
    stopped_component_count: int = 0
