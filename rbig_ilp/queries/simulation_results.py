"""The error curves of simulated runs, and their summary statistics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.model.estimate import Estimate
from rbig_ilp.model.partition import compare_partitions
from rbig_ilp.queries.actions import Outcome, StopReason
from rbig_ilp.queries.cost_model import BUDGET_TOLERANCE
from rbig_ilp.queries.session import Session


class Step(NamedTuple):
    """The state of a run after an action. Counts, `spent` and `seconds` are cumulative.

    Attributes
    ----------
    queries
        The number of questions and searches.
    spent
        The amount charged to the budget.
    frobenius
        The squared Frobenius distance to the truth, which is twice the number of wrong pairs.
    cost
        The clustering's disagreement with the answered weights.
    status
        The status of the re-solve.
    seconds
        The time of query selection and solving, without loading or compiling kernels.
    left, right, answer
        The pair and the outcome of the action.
    questions, searches, nodes, weights
        The number of questions, searches, added nodes and weights computed for added nodes.
    """

    queries: int
    spent: float
    frobenius: int
    cost: float
    status: str
    seconds: float
    left: str | None = None
    right: str | None = None
    answer: str | None = None
    questions: int = 0
    searches: int = 0
    nodes: int = 0
    weights: int = 0

    @classmethod
    def from_session(cls, session: Session, truth: Int64Array, outcome: Outcome | None = None) -> Self:
        """Re-solve, and score the original nodes.

        Parameters
        ----------
        session
            The session after the action.
        truth
            The true cluster of each original node.
        outcome
            The outcome of the action; None for the initial state.

        Returns
        -------
        Step
            The current state of the run.
        """
        result = session.solve()
        counts = session.budget.counts
        return cls(
            queries=counts["questions"] + counts["searches"],
            spent=session.budget.spent,
            frobenius=compare_partitions(result.labels[: len(truth)], truth).frobenius,
            cost=session.compute_disagreement(),
            status=result.status,
            seconds=session.compute_seconds,
            left=None if outcome is None else outcome.left,
            right=None if outcome is None else outcome.right,
            answer=None if outcome is None else outcome.text,
            questions=counts["questions"],
            searches=counts["searches"],
            nodes=counts["nodes"],
            weights=counts["weights"],
        )


@dataclass(frozen=True)
class Curve:
    """One run of one strategy on `nodes` nodes. `steps[0]` is the state before any query."""

    strategy: str
    repeat: int
    nodes: int
    steps: Sequence[Step]
    stop: StopReason

    def get_values(self, amounts: ArrayLike, field: str = "frobenius") -> Float64Array:
        """Evaluate the curve as a step function of the amount spent.

        Parameters
        ----------
        amounts
            Amounts spent.
        field
            The name of a numeric field of `Step`.

        Returns
        -------
        ndarray
            For each amount, `field` of the last step that has spent at most that amount.
        """
        limits = np.multiply(amounts, 1 + BUDGET_TOLERANCE)
        step_counts = np.searchsorted([step.spent for step in self.steps], limits, side="right")
        return np.array([getattr(step, field) for step in self.steps], np.float64)[np.maximum(step_counts - 1, 0)]

    def compute_area(self, budget: float) -> float:
        """Compute the normalised area under the accuracy curve.

        Parameters
        ----------
        budget
            The upper limit of the amount spent.

        Returns
        -------
        float
            The pairwise accuracy, averaged over the amounts spent from 0 to `budget`.
        """
        accuracies = 1 - np.array([step.frobenius for step in self.steps]) / max(self.nodes * (self.nodes - 1), 1)
        breakpoints = np.minimum([0, *(step.spent for step in self.steps[1:]), budget], budget)
        return float(accuracies @ np.diff(breakpoints) / budget if budget else accuracies[0])

    def count_queries_to_target(self, target: float) -> int | None:
        """Count the queries until the error first reached a target.

        Parameters
        ----------
        target
            The maximum Frobenius error.

        Returns
        -------
        int or None
            The number of queries, or None if the error stayed above `target`.
        """
        return next((step.queries for step in self.steps if step.frobenius <= target), None)


class Summary(NamedTuple):
    """The statistics of one strategy over all repeats.

    Attributes
    ----------
    strategy, repeats
        The name of the strategy and the number of its runs.
    frobenius_before, frobenius
        The error before the first and after the last query.
    cost, spent
        The disagreement and the amount spent after the last query.
    area
        The pairwise accuracy, averaged over the budget.
    queries_to_target, reached
        The queries needed to reach the target error, over the `reached` runs that did.
    unproven_steps
        The number of solves that the time limit stopped.
    seconds_per_query
        The mean time of query selection and re-solving.
    """

    strategy: str
    repeats: int
    frobenius_before: Estimate
    frobenius: Estimate
    cost: Estimate
    spent: Estimate
    area: Estimate
    queries_to_target: Estimate
    reached: int
    unproven_steps: int
    seconds_per_query: float


@dataclass(frozen=True)
class Simulation:
    """The result of `simulate`.

    Attributes
    ----------
    curves
        All runs, ordered by repeat and then by strategy.
    budget, target
        The arguments of `simulate`. Summaries treat a `target` of None as 0.
    interrupted
        Whether KeyboardInterrupt ended the simulation early.
    """

    curves: Sequence[Curve]
    budget: float
    target: float | None = None
    interrupted: bool = False

    @property
    def strategies(self) -> list[str]:
        return list(dict.fromkeys(curve.strategy for curve in self.curves))

    def get_curves(self, strategy: str) -> list[Curve]:
        """Select the runs of one strategy.

        Parameters
        ----------
        strategy
            One of `strategies`.

        Returns
        -------
        list of Curve
            One curve per repeat.
        """
        return [curve for curve in self.curves if curve.strategy == strategy]

    def get_values(self, strategy: str, amounts: ArrayLike, field: str = "frobenius") -> Float64Array:
        """Evaluate all curves of one strategy.

        Parameters
        ----------
        strategy
            One of `strategies`.
        amounts
            Amounts spent.
        field
            The name of a numeric field of `Step`.

        Returns
        -------
        ndarray
            One row per repeat and one column per amount. Row r has the same seed for every strategy.
        """
        return np.array([curve.get_values(amounts, field) for curve in self.get_curves(strategy)])

    def summary(self, strategy: str) -> Summary:
        """Summarise the runs of one strategy.

        Parameters
        ----------
        strategy
            One of `strategies`.

        Returns
        -------
        Summary
            Means and standard errors over the repeats.
        """
        curves = self.get_curves(strategy)
        last_steps = [curve.steps[-1] for curve in curves]
        query_counts = [curve.count_queries_to_target(self.target or 0) for curve in curves]
        reached_counts = [count for count in query_counts if count is not None]
        seconds = sum(curve.steps[-1].seconds - curve.steps[0].seconds for curve in curves)
        return Summary(
            strategy=strategy,
            repeats=len(curves),
            frobenius_before=Estimate.from_samples([curve.steps[0].frobenius for curve in curves]),
            frobenius=Estimate.from_samples([step.frobenius for step in last_steps]),
            cost=Estimate.from_samples([step.cost for step in last_steps]),
            spent=Estimate.from_samples([step.spent for step in last_steps]),
            area=Estimate.from_samples([curve.compute_area(self.budget) for curve in curves]),
            queries_to_target=Estimate.from_samples(reached_counts),
            reached=len(reached_counts),
            unproven_steps=sum(step.status != "optimal" for curve in curves for step in curve.steps),
            seconds_per_query=seconds / max(sum(step.queries for step in last_steps), 1),
        )

    def to_rows(self) -> list[dict[str, Any]]:
        """Convert the curves to a table.

        Returns
        -------
        list of dict
            One row per step of every curve, with its strategy and repeat.
        """
        return [
            {"strategy": curve.strategy, "repeat": curve.repeat, **step._asdict()}
            for curve in self.curves
            for step in curve.steps
        ]
