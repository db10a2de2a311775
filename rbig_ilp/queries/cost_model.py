"""The cost of every action of a query loop, and the budget that pays for them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.queries.answer_state import AnswerState
from rbig_ilp.queries.validation import check_non_negative

QuestionCosts = float | Mapping[tuple[str, str], float] | Callable[[str, str], float]
CostKind = Literal["questions", "searches", "nodes", "weights", "computation"]

BUDGET_TOLERANCE = 1e-12  # relative; despite rounding, a budget of 0.3 covers three questions of cost 0.1
_DEFAULT_QUESTION_COST = 1.0


@dataclass(frozen=True)
class Tariff:
    """The unit costs of node expansion.

    Parameters
    ----------
    search
        The cost of a search for two nodes. A search for m nodes costs m - 1 times as much.
    node
        The cost of adding a node.
    weight
        The cost of each weight that is computed for an added node.
    """

    search: float = 1.0
    node: float = 0.0
    weight: float = 0.01

    def __post_init__(self) -> None:
        for name, cost in vars(self).items():
            if not (isinstance(cost, Real) and 0 <= float(cost) < math.inf):
                raise InputError(f"the cost of a {name} is {cost!r}", "Give a finite, non-negative number.")
        if not self.search:
            raise InputError("the cost of a search is 0", "Give a positive number, so that the budget ends the run.")


class CostModel:
    """The cost of questions, searches, added nodes and computation, in the units of the budget."""

    def __init__(self, answer_state: AnswerState, costs: QuestionCosts, tariff: Tariff, cost_per_second: float) -> None:
        self.tariff = tariff
        self.cost_per_second = cost_per_second
        self._answer_state = answer_state
        self._cost_function = costs if callable(costs) else None
        self._default_cost = _DEFAULT_QUESTION_COST
        self._costs_by_endpoints: dict[tuple[int, int], float] = {}
        self._cached_costs = np.empty(0)
        if isinstance(costs, Mapping):
            for pair, cost in costs.items():
                self._costs_by_endpoints[answer_state.get_endpoints(*pair)] = _validate_question_cost(cost, pair)
        elif not callable(costs):
            self._default_cost = _validate_question_cost(costs, "a question")

    def get_question_cost(self, u: int, v: int) -> float:
        """Return the cost of a question about the node indices u < v."""
        is_original_pair = v < self._answer_state.original_node_count
        if self._cost_function and is_original_pair and (u, v) not in self._costs_by_endpoints:
            nodes = self._answer_state.given.nodes
            pair = (nodes[u], nodes[v])
            self._costs_by_endpoints[u, v] = _validate_question_cost(self._cost_function(*pair), pair)
        return self._costs_by_endpoints.get((u, v), self._default_cost)

    def get_question_costs(self) -> Float64Array:
        """Return the cost of a question about each edge."""
        instance = self._answer_state.given
        if len(self._cached_costs) != len(instance.w):  # edges are only ever added
            costs = np.full(len(instance.w), self._default_cost)
            if self._cost_function or self._costs_by_endpoints:
                costs[:] = list(map(self.get_question_cost, instance.u.tolist(), instance.v.tolist()))
            self._cached_costs = costs
        return self._cached_costs

    def get_search_cost(self, node_count: int) -> float:
        """Return the cost of one search for `node_count` nodes."""
        return self.tariff.search * (node_count - 1)

    def get_node_cost(self, weight_count: int) -> float:
        """Return the cost of adding a node with `weight_count` weights."""
        return self.tariff.node + self.tariff.weight * weight_count


def _validate_question_cost(cost: float, subject: object) -> float:
    if not (isinstance(cost, Real) and 0 < cost < math.inf):
        raise InputError(f"the cost of {subject} is {cost!r}", "Give a positive, finite number.")
    return float(cost)


class Budget:
    """A spending limit, with the amount spent and the number of units charged of each kind.

    `was_insufficient` becomes True once `approve_cost` has refused a cost.
    """

    def __init__(self, limit: float = math.inf) -> None:
        self.spent_by_kind: defaultdict[str, float] = defaultdict(float)
        self.counts: Counter[str] = Counter()
        self.set_limit(limit)

    def set_limit(self, limit: float) -> None:
        check_non_negative(limit, "budget")
        self.limit = float(limit)
        self.was_insufficient = False

    @property
    def spent(self) -> float:
        return sum(self.spent_by_kind.values(), 0.0)

    @property
    def remaining(self) -> float:
        return self.limit * (1 + BUDGET_TOLERANCE) - self.spent

    def approve_cost(self, cost: float) -> bool:
        """Return whether the remaining budget covers `cost`, and else set `was_insufficient`. Nothing is charged."""
        if cost > self.remaining:
            self.was_insufficient = True
            return False
        return True

    def charge(self, kind: CostKind, cost: float, count: int | None = None) -> None:
        """Charge `cost` for `count` units. Negative values refund, and None is for a kind without units."""
        self.spent_by_kind[kind] += cost
        if count is not None:
            self.counts[kind] += count
