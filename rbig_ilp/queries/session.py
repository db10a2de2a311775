"""The state of a query loop: the answers, the budget, the strategy and the current clustering."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from rbig_ilp.arrays import BoolArray
from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.model.result import Result
from rbig_ilp.queries.actions import Question
from rbig_ilp.queries.answer_log import AnswerLog
from rbig_ilp.queries.answer_state import AnswerState
from rbig_ilp.queries.answers import Answer
from rbig_ilp.queries.cost_model import Budget, CostModel, Tariff
from rbig_ilp.queries.options import DEFAULT_SESSION_OPTIONS, SessionOptions
from rbig_ilp.queries.solver_adapter import SolverAdapter
from rbig_ilp.queries.strategies import StrategyLike, make_strategy
from rbig_ilp.queries.strategies.base import ActionType, BaseStrategy
from rbig_ilp.runtime.clock import get_work_time


class RejectedAnswerError(InputError):
    """An answer names an unknown node or contradicts the constraints. `index` counts the answers of the call."""

    index: int


class Session:
    """Proposes questions, records answers and maintains the optimal clustering. Use it from one thread at a time."""

    @expand_option_keywords
    def __init__(
        self,
        data: Any,
        *,
        strategy: StrategyLike = "auto",
        budget: float = math.inf,
        tariff: Tariff | None = None,
        answers: Iterable[Answer] = (),
        log: AnswerLog | None = None,
        session_options: SessionOptions = DEFAULT_SESSION_OPTIONS,
    ) -> None:
        """Start a session.

        Parameters
        ----------
        data
            An instance, or any input that `solve` reads.
        strategy
            The name of a strategy, "module:name", a `Strategy` or its class, or a function that selects a pair.
        budget
            The limit on the total cost.
        tariff
            The costs of node expansion.
        answers
            Earlier answers, which are free.
        log
            An open log. Its answers are free too, and each new answer is saved to it before the next solve.
        """
        self.options = session_options
        self.strategy = make_strategy(strategy)
        self.budget = Budget(budget)
        earlier_answers = [*answers, *log.read_answers()] if log else answers
        self.knowledge = AnswerState(as_instance(data), earlier_answers, session_options.signing)
        self.cost_model = CostModel(
            self.knowledge, session_options.costs, tariff or Tariff(), session_options.cost_per_second
        )
        self.rng = np.random.default_rng(session_options.seed)
        self.compute_seconds = 0.0  # work time of query selection and solving
        self._log = log
        self._solver = SolverAdapter(self.knowledge, session_options.threads, session_options.seed)
        self._result: Result | None = None
        self._is_measuring = False
        self._question_charges: list[tuple[Budget, float]] = []  # for refunds on undo
        self._proposed_pairs: set[frozenset[str]] = set()

    @property
    def result(self) -> Result:
        """The current clustering; the same as `solve()`."""
        return self.solve()

    def solve(self) -> Result:
        """Return the optimum under the strategy's weights and all constraints.

        The result is cached until the session changes, so any number of answers can be recorded for one solve.
        An interrupted solve caches its best clustering and raises KeyboardInterrupt.

        Returns
        -------
        Result
            The clustering of all nodes, including added ones.
        """
        if self._result is None:
            with self._measure_compute_time():
                self._result = self._solver.solve(self.strategy.weights(self), self.options.time_limit)
            if self._result.status == "interrupted":
                raise KeyboardInterrupt
        return self._result

    def questions(self, count: int = 1) -> list[Question]:
        """Propose the next questions.

        Parameters
        ----------
        count
            The maximum number of questions.

        Returns
        -------
        list of Question
            The best questions that the budget covers together; empty if none is left.
        """
        return self.propose(self.strategy, count)

    def propose(self, strategy: BaseStrategy[ActionType], count: int = 1) -> list[ActionType]:
        """Propose the next actions of any strategy.

        Parameters
        ----------
        strategy
            A strategy that selects questions, searches or both.
        count
            The maximum number of actions.

        Returns
        -------
        list
            The longest prefix of the strategy's actions that the budget covers.
        """
        with self._measure_compute_time():
            actions = strategy.propose(self, count)
        for action in actions:
            if isinstance(action, Question):
                self.mark_proposed(action.left, action.right)
        cumulative_costs = np.cumsum([action.cost for action in actions]).tolist()
        return [
            action for action, cost in zip(actions, cumulative_costs, strict=True) if self.budget.approve_cost(cost)
        ]

    def record(self, answer: Answer) -> Answer:
        """Apply an answer and charge its cost.

        Parameters
        ----------
        answer
            The answer. If it contradicts the constraints, `InputError` is raised and nothing changes.

        Returns
        -------
        Answer
            The answer as recorded, with its `context`.
        """
        return self.record_batches([[answer]])[0]

    def record_batches(self, batches: Iterable[Iterable[Answer]]) -> list[Answer]:
        """Apply all answers or none.

        Parameters
        ----------
        batches
            Groups of answers whose questions were selected together, given only the answers of earlier groups.

        Returns
        -------
        list of Answer
            The answers as recorded, with their `context`.
        """
        previous_result = self._result
        recorded: list[Answer] = []
        try:
            for batch in batches:
                for answer in [self._attach_context(answer) for answer in batch]:
                    try:
                        self._apply_answer(answer)
                    except InputError as error:
                        rejection = RejectedAnswerError(error.message, error.hint)
                        rejection.index = len(recorded)
                        raise rejection from None
                    recorded.append(answer)
            if self._log:
                self._log.append(*recorded)
        except BaseException:
            for _ in recorded:
                self._revert_last_answer()
            self._result = previous_result  # the rollback has restored its weights and constraints
            raise
        return recorded

    def undo(self) -> Answer:
        """Remove the latest answer and refund its cost.

        Returns
        -------
        Answer
            The removed answer.
        """
        if not self.knowledge.answers:
            raise InputError("there is no answer to undo")
        if self._log:
            self._log.remove_last()
        return self._revert_last_answer()

    def add_node(self, node: str, weights: Mapping[str, float], must_link: Sequence[str] = ()) -> None:
        """Add a node. Only the computation is charged.

        Parameters
        ----------
        node
            The new id.
        weights
            Its weights, by the id of an existing node.
        must_link
            The ids of the nodes that must share its cluster.
        """
        with self._measure_compute_time():
            self._solver.add_node(node, weights, must_link)
        self._result = None

    def solve_with_tentative_answer(self, answer: Answer) -> Result:
        """Solve with one more answer, and then revert it. Nothing is logged or charged.

        Parameters
        ----------
        answer
            The hypothetical answer.

        Returns
        -------
        Result
            The clustering that `answer` would give.
        """
        was_measuring = self._is_measuring
        self._is_measuring = True
        try:
            self._apply_answer(self._attach_context(answer))
            try:
                return self.solve()
            finally:
                self._revert_last_answer()
        finally:
            self._is_measuring = was_measuring

    def mark_proposed(self, left: str, right: str) -> None:
        """Declare that the strategy selected a pair, so that it may train on the answer.

        Parameters
        ----------
        left, right
            The node ids.
        """
        self._proposed_pairs.add(frozenset((left, right)))

    def add_edges_for(self, answers: Iterable[Answer]) -> None:
        """Add missing edges with weight 0 in one step, because each such step rebuilds a strategy's model.

        Parameters
        ----------
        answers
            The answers whose pairs must be edges.
        """
        self.knowledge.add_edges(self.knowledge.get_endpoint_array(answers))

    def set_time_limit(self, time_limit: float | None) -> None:
        """Change the time limit of all later solves.

        Parameters
        ----------
        time_limit
            The limit per solve in seconds, or None for no limit.
        """
        self.options = replace(self.options, time_limit=time_limit)

    @contextmanager
    def suspend_budget(self) -> Iterator[None]:
        """Neither limit nor charge the actions within the block."""
        budget = self.budget
        self.budget = Budget()
        try:
            yield
        finally:
            self.budget = budget

    def compute_askable_mask(self) -> BoolArray:
        """Find the edges that can be queried.

        Returns
        -------
        ndarray of bool
            Whether each edge of `knowledge.given` is unanswered, not implied and affordable.
        """
        return self.knowledge.compute_candidate_mask() & (self.cost_model.get_question_costs() <= self.budget.remaining)

    def compute_disagreement(self) -> float:
        """Evaluate the current clustering under `knowledge.weights`, which no strategy refits.

        Returns
        -------
        float
            The total absolute weight of the violated edges.
        """
        return replace(self.knowledge.given, w=self.knowledge.weights).cost(self.solve().labels)

    def _attach_context(self, answer: Answer) -> Answer:
        if answer.context is not None:
            return answer
        if frozenset((answer.left, answer.right)) not in self._proposed_pairs:
            # Users tend to pick pairs whose weights are wrong. Training on these would bias the model.
            return replace(answer, context=())
        with self._measure_compute_time():
            return replace(answer, context=self.strategy.compute_context(self, answer))

    def _apply_answer(self, answer: Answer) -> None:
        cost = self.cost_model.get_question_cost(*self.knowledge.get_endpoints(answer.left, answer.right))
        with self._measure_compute_time():
            self._solver.add_answer(answer)
        self.budget.charge("questions", cost, 1)
        self._question_charges.append((self.budget, cost))
        self._result = None

    def _revert_last_answer(self) -> Answer:
        answer = self._solver.remove_last_answer()
        if self._question_charges:
            budget, cost = self._question_charges.pop()
            budget.charge("questions", -cost, -1)
        self._result = None
        return answer

    @contextmanager
    def _measure_compute_time(self) -> Iterator[None]:
        """Add the work time of the block to `compute_seconds` and charge it. Nested blocks count once."""
        if self._is_measuring:
            yield
            return
        self._is_measuring = True
        start_time = get_work_time()
        try:
            yield
        finally:
            self._is_measuring = False
            seconds = get_work_time() - start_time
            self.compute_seconds += seconds
            if self.cost_model.cost_per_second:
                self.budget.charge("computation", seconds * self.cost_model.cost_per_second)
