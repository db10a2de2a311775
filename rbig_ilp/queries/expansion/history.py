"""The searches made and the nodes added so far, which the executor writes and a strategy reads."""

from dataclasses import dataclass, field

from rbig_ilp.queries.actions import SearchQuery
from rbig_ilp.queries.expansion.cover import Coverage


@dataclass(eq=False)
class SearchHistory:
    """The progress of node expansion. It does not reference the source.

    Attributes
    ----------
    coverage
        The original nodes that the added nodes are related to.
    queries
        The searches made, each with its node indices sorted.
    hit_count
        The number of searches that returned a node.
    added_ids
        The ids of the added nodes, in order.
    """

    coverage: Coverage
    queries: set[SearchQuery] = field(default_factory=set)
    hit_count: int = 0
    added_ids: list[str] = field(default_factory=list)

    def has_searched(self, query: SearchQuery) -> bool:
        return tuple(sorted(query)) in self.queries

    def record_search(self, query: SearchQuery, *, is_hit: bool) -> None:
        self.queries.add(tuple(sorted(query)))
        if is_hit:
            self.hit_count += 1
