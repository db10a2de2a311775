"""The interface through which a strategy reads a session."""

from typing import Protocol

import numpy as np

from rbig_ilp.arrays import BoolArray
from rbig_ilp.model.result import Result
from rbig_ilp.queries.actions import Question
from rbig_ilp.queries.answer_state import AnswerState
from rbig_ilp.queries.cost_model import Budget, CostModel
from rbig_ilp.queries.options import SessionOptions


class QueryState(Protocol):
    """The part of a `Session` that strategies use. It references neither the oracle nor the ground truth."""

    knowledge: AnswerState
    cost_model: CostModel
    budget: Budget
    options: SessionOptions
    rng: np.random.Generator

    @property
    def result(self) -> Result: ...

    def solve(self) -> Result: ...

    def questions(self, count: int = 1) -> list[Question]: ...

    def compute_askable_mask(self) -> BoolArray: ...
