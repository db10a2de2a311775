"""Running a `Plan` in the query loop."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rbig_ilp.errors import InputError
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.queries.actions import Action, Outcome, SearchRound, StopReason
from rbig_ilp.queries.answers import Oracle
from rbig_ilp.queries.cost_model import Tariff
from rbig_ilp.queries.expansion.executor import SearchExecutor
from rbig_ilp.queries.expansion.mixed import MixedStrategy
from rbig_ilp.queries.expansion.nodes import NodeSource
from rbig_ilp.queries.expansion.plans import PLANS, Plan, find_plan
from rbig_ilp.queries.expansion.rounds import RoundStrategy
from rbig_ilp.queries.loop import QuestionExecutor, Run, run_query_loop
from rbig_ilp.queries.options import DEFAULT_SESSION_OPTIONS, SessionOptions
from rbig_ilp.queries.session import Session
from rbig_ilp.queries.strategies.base import BaseStrategy
from rbig_ilp.queries.validation import check_error_rate


class PlanRunner:
    """The strategy and the executors of `plan` on one session. Only "mixed" uses `question_executor`."""

    def __init__(
        self, session: Session, plan: Plan, source: NodeSource, question_executor: QuestionExecutor | None = None
    ) -> None:
        self._session = session
        self._question_executor = question_executor
        self._search_executor = SearchExecutor(session, source, plan.keep)
        self.history = self._search_executor.history
        self.strategy: BaseStrategy[Action]
        if plan.search == "mixed":
            self.strategy = MixedStrategy(self.history, has_oracle=question_executor is not None)
        else:
            self.strategy = RoundStrategy(plan, self.history)

    def run(self, on_outcome: Callable[[Outcome], StopReason | None] | None = None) -> StopReason:
        """Run the query loop, and return why it stopped."""
        return run_query_loop(self._session, self.strategy, self._execute_action, on_outcome=on_outcome)

    def _execute_action(self, action: Action) -> Outcome:
        if isinstance(action, SearchRound):
            return self._search_executor(action)
        assert self._question_executor is not None
        return self._question_executor(action)


@dataclass(frozen=True, eq=False)
class ExpansionRun(Run):
    """A `Run` that added nodes. `nodes` and `labels` omit these, and `result` includes them.

    Attributes
    ----------
    added
        The ids of the added nodes.
    counts
        The number of "questions", "searches", "nodes" and "weights" that were charged.
    """

    added: Sequence[str] = field(default=(), repr=False)
    counts: Mapping[str, int] = field(default_factory=dict)


@expand_option_keywords
def expand(
    data: Any,
    source: NodeSource,
    budget: float = math.inf,
    *,
    strategy: str | Plan | None = None,
    oracle: Oracle | None = None,
    error_rate: float = 0.0,
    tariff: Tariff | None = None,
    session_options: SessionOptions = DEFAULT_SESSION_OPTIONS,
) -> ExpansionRun:
    """Spend a budget on searches for new nodes, add these, and cluster the original nodes.

    Parameters
    ----------
    data
        An instance, or any input that `solve` reads.
    source
        A function of two or more node ids that returns a list of `NewNode`.
    budget
        The limit on the total cost.
    strategy
        A `Plan` or the name of one. None means "hybrid-linked", or "mixed" if there is an `oracle`.
    oracle
        For "mixed": answers questions, as in `gather`.
    error_rate
        The probability that a yes or no of `oracle` is wrong.
    tariff
        The costs of searches, added nodes and their weights.

    Returns
    -------
    ExpansionRun
        The clustering and the added nodes; after KeyboardInterrupt, those so far.

    Raises
    ------
    OracleError
        If the source or the oracle raises an exception or returns an invalid value.
    """
    check_error_rate(error_rate)
    plan = find_plan(strategy or ("hybrid-linked" if oracle is None else "mixed"))
    if plan is None:
        raise InputError(f"there is no strategy {strategy!r}", f"Choose one of {', '.join(PLANS)}, or give a Plan.")
    if oracle is not None and not (callable(oracle) and plan.search == "mixed"):
        message = f"the strategy {plan.name} cannot use the oracle {oracle!r:.80}"
        raise InputError(message, "Give the strategy mixed a function of two ids that returns True or False.")
    session = Session(data, strategy=plan.questions, budget=budget, tariff=tariff, session_options=session_options)
    runner = PlanRunner(
        session, plan, source, None if oracle is None else QuestionExecutor(session, oracle, error_rate)
    )
    try:
        stop = runner.run()
    except KeyboardInterrupt:
        stop = "interrupted"
    run = Run.from_session(session, stop)
    return ExpansionRun(**vars(run), added=tuple(runner.history.added_ids), counts=dict(session.budget.counts))
