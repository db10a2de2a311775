"""The actions that a strategy proposes to the query loop, and their outcomes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rbig_ilp.queries.answers import Answer

SearchQuery = tuple[int, ...]  # the indices of two or more original nodes
StopReason = Literal["budget", "exhausted", "target", "quit", "interrupted", "failed"]


@dataclass(frozen=True)
class Question:
    """A pairwise query: do two nodes belong to one cluster?

    Attributes
    ----------
    left, right
        The node ids.
    cost
        The cost of the answer.
    gain
        The score of the pair, in the units of the strategy that proposed it.
    """

    left: str
    right: str
    cost: float = 1.0
    gain: float = 0.0


@dataclass(frozen=True)
class SearchRound:
    """A sequence of searches for new nodes, which run in order while the budget covers them.

    Attributes
    ----------
    queries
        The searches. The iterable may be lazy, and is consumed once.
    cost
        The cost of the first search.
    pair
        The node ids that the outcome reports, if the strategy selected a single pair.
    """

    queries: Iterable[SearchQuery]
    cost: float
    pair: tuple[str, str] | tuple[None, None] = (None, None)


class SearchOutcome(NamedTuple):
    """The outcome of a `SearchRound`. Like an `Answer`, it has `left`, `right` and `text`."""

    added_node_count: int
    left: str | None = None
    right: str | None = None

    @property
    def text(self) -> str:
        return f"added {self.added_node_count}"


Action = Question | SearchRound
Outcome = Answer | SearchOutcome
