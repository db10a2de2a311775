"""The query loop: a strategy proposes actions, an executor performs them, and the session records the outcomes.

`gather`, `simulate`, `expand`, the command `ask` and author coreference differ only in their strategy and executor.
The executor alone holds the oracle and the source of new nodes, so a strategy cannot reach the ground truth.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, Self

from rbig_ilp.arrays import Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.model.result import Result
from rbig_ilp.queries.actions import Outcome, Question, StopReason
from rbig_ilp.queries.answer_log import AnswerLog
from rbig_ilp.queries.answers import Answer, Oracle, convert_reply
from rbig_ilp.queries.options import DEFAULT_SESSION_OPTIONS, SessionOptions
from rbig_ilp.queries.session import Session
from rbig_ilp.queries.strategies import StrategyLike
from rbig_ilp.queries.strategies.base import ActionType, BaseStrategy
from rbig_ilp.queries.validation import check_error_rate
from rbig_ilp.runtime.paths import StrPath


def run_query_loop(
    session: Session,
    strategy: BaseStrategy[ActionType],
    execute: Callable[[ActionType], Outcome | None],
    *,
    batch_size: int = 1,
    on_outcome: Callable[[Outcome], StopReason | None] | None = None,
) -> StopReason:
    """Execute the actions of `strategy` until it has none left that the budget covers.

    Parameters
    ----------
    session
        The state that the strategy reads and `execute` updates.
    strategy
        `session.strategy` for questions, or a strategy that also searches for nodes.
    execute
        Performs one action and returns its outcome, or None if the user quits.
    batch_size
        The number of actions to propose at a time.
    on_outcome
        Called after each action. It returns a stop reason to end the loop.

    Returns
    -------
    str
        The stop reason.
    """
    while actions := session.propose(strategy, batch_size):
        for action in actions:
            outcome = execute(action)
            if outcome is None:
                return "quit"
            strategy.observe(session, outcome)
            if on_outcome and (stop_reason := on_outcome(outcome)):
                return stop_reason
    return strategy.get_stop_reason(session)


@dataclass(frozen=True, eq=False)
class Run:
    """The final state of a query loop.

    Attributes
    ----------
    nodes, labels
        `labels[i]` is the cluster of the original node `nodes[i]`.
    answers
        All answers, oldest first.
    spent, spent_by_kind
        The total cost, and its parts such as "questions" and "computation".
    stop
        Why the loop ended: "budget", "exhausted" (no query is left), "interrupted" or "failed".
    result
        The last solve.
    """

    nodes: Sequence[str] = field(repr=False)
    labels: Int64Array
    answers: Sequence[Answer] = field(repr=False)
    spent: float
    spent_by_kind: Mapping[str, float]
    stop: StopReason
    result: Result = field(repr=False)

    @classmethod
    def from_session(cls, session: Session, stop: StopReason) -> Self:
        """Solve if the session has changed, and copy its state.

        Parameters
        ----------
        session
            The session of the loop.
        stop
            Why the loop ended. An interruption of the solve replaces it with "interrupted".

        Returns
        -------
        Run
            The state, which later changes to `session` do not affect.
        """
        try:
            result = session.solve()
        except KeyboardInterrupt:  # the session keeps the best clustering of an interrupted solve
            result = session.solve()
            stop = "interrupted"
        node_count = session.knowledge.original_node_count
        return cls(
            nodes=session.knowledge.given.nodes[:node_count],
            labels=canonicalize_labels(result.labels[:node_count]),
            answers=tuple(session.knowledge.answers),
            spent=session.budget.spent,
            spent_by_kind=dict(session.budget.spent_by_kind),
            stop=stop,
            result=result,
        )


class OracleError(InputError):
    """An oracle or a source raised an exception or returned an invalid value.

    Attributes
    ----------
    run
        All earlier answers and their clustering.
    """

    run: Run


@dataclass(frozen=True)
class QuestionExecutor:
    """Sends a question to `oracle` and records the answer. `error_rate` applies to Boolean replies."""

    session: Session
    oracle: Oracle
    error_rate: float = 0.0

    def __call__(self, question: Question) -> Answer:
        try:
            reply = self._call_oracle(question)
            return self.session.record(convert_reply(question.left, question.right, reply, self.error_rate))
        except InputError as error:
            failure = OracleError(error.message, f"{error.hint} All earlier answers are kept.".lstrip(), error.path)
            failure.run = Run.from_session(self.session, "failed")
            raise failure from error.__cause__ or error

    def _call_oracle(self, question: Question) -> object:
        try:
            return self.oracle(question.left, question.right)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the oracle failed on {question.left!r} and {question.right!r}: {error!r}") from error


@expand_option_keywords
def gather(
    data: Any,
    oracle: Oracle,
    budget: float,
    *,
    strategy: StrategyLike = "auto",
    error_rate: float = 0.0,
    log: StrPath | None = None,
    session_options: SessionOptions = DEFAULT_SESSION_OPTIONS,
) -> Run:
    """Spend a budget on questions to an oracle, and cluster with its answers.

    Parameters
    ----------
    data
        An instance, or any input that `solve` reads.
    oracle
        A function of two node ids that returns True, False, `UNSURE` or `Evidence`.
    budget
        The limit on the total cost.
    strategy
        The name of a strategy, "module:name", a `Strategy` or its class, or a function that selects a pair.
    error_rate
        The probability that a yes or no is wrong. With 0, answers are constraints.
    log
        The path of an answer log. Each answer is saved to it at once, and its earlier answers are free.

    Returns
    -------
    Run
        The clustering and the answers; after KeyboardInterrupt, those so far.

    Raises
    ------
    OracleError
        If the oracle raises an exception or returns an invalid value.
    """
    check_error_rate(error_rate)
    if not callable(oracle):
        raise InputError(f"`oracle` is {oracle!r:.80}", "Give a function of two ids that returns True or False.")
    instance = as_instance(data)
    with nullcontext() if log is None else AnswerLog(log, instance) as answer_log:
        session = Session(
            instance,
            strategy=strategy,
            budget=budget,
            log=answer_log,
            session_options=session_options,
        )
        try:
            stop = run_query_loop(session, session.strategy, QuestionExecutor(session, oracle, error_rate))
        except KeyboardInterrupt:
            stop = "interrupted"
    return Run.from_session(session, stop)
