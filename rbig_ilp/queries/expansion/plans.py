"""The specification of a strategy that adds nodes, and the predefined ones."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, get_args

from rbig_ilp.errors import InputError
from rbig_ilp.queries.strategies import StrategyLike
from rbig_ilp.queries.validation import check_count

SearchRule = Literal["all", "inter", "intra", "mixed"]
KeepRule = Literal["all", "cover", "links"]


@dataclass(frozen=True)
class Plan:
    """Which searches to make, and which of the returned nodes to add.

    Parameters
    ----------
    name
        The name in results.
    search
        "all" searches every pair, "inter" pairs across clusters, and "intra" once within each cluster. "mixed" chooses
        between one intra-cluster search and one question at each step.
    keep
        "all" adds every returned node, "cover" a greedy set cover of the original nodes, and "links" the nodes that
        connect original nodes which no earlier added nodes connect.
    rounds
        How often to search, add nodes and re-solve. "mixed" ignores it.
    share
        The fraction of each cluster's most central members in inter-cluster searches; 0 means only the centroid.
    members
        The number of nodes in an intra-cluster search: its pair, and then the most central members.
    random_members
        The number of further, random members in an intra-cluster search.
    outward
        Search a cluster that has no unsearched pair, such as a singleton, together with its closest outside node.
    questions
        The strategy that proposes the questions of "mixed" and sets the weights to solve with. The default leaves the
        weights unchanged.
    """

    name: str
    search: SearchRule = "intra"
    keep: KeepRule = "all"
    rounds: int = 1
    share: float = 0.0
    members: int = 2
    random_members: int = 0
    outward: bool = False
    questions: StrategyLike = "uncertainty"

    def __post_init__(self) -> None:
        for parameter, choices in (("search", get_args(SearchRule)), ("keep", get_args(KeepRule))):
            if (value := getattr(self, parameter)) not in choices:
                raise InputError(f"`{parameter}` is {value!r}", f"Choose one of {', '.join(choices)}.")
        if not (isinstance(self.share, Real) and 0 <= self.share <= 1):
            raise InputError(f"`share` is {self.share!r}", "Give a number from 0 to 1.")
        check_count(self.rounds, "rounds")
        check_count(self.members, "members", minimum=2)
        check_count(self.random_members, "random_members", minimum=0)


PLANS = {
    plan.name: plan
    for plan in (
        Plan("everything", search="all"),
        Plan("inter-cluster", search="inter"),
        Plan("inter-cluster-top", search="inter", share=1.0),
        Plan("intra-cluster", search="intra"),
        Plan("intra-cluster-wide", search="intra", members=3, random_members=1),
        Plan("set-cover", search="all", keep="cover"),
        Plan("hybrid", search="intra", keep="cover", rounds=10),
        Plan("hybrid-linked", search="intra", keep="links", rounds=10, outward=True),
        Plan("mixed", search="mixed", keep="links", questions="auto"),
    )
}


def find_plan(strategy: Any) -> Plan | None:
    """Return the plan that `strategy` is or names, or None for any other value."""
    if isinstance(strategy, str):
        return PLANS.get(strategy)
    return strategy if isinstance(strategy, Plan) else None
