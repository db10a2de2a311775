"""Keeps one incremental `Solver` consistent with an `AnswerState`."""

from collections.abc import Mapping, Sequence

import numpy as np

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.model.result import Result
from rbig_ilp.queries.answer_state import AnswerState
from rbig_ilp.queries.answers import Answer
from rbig_ilp.solver.solver import Solver


class SolverAdapter:
    """Applies each change to the solver and to `answer_state`.

    Constraints and nodes reach the solver at once, so that it rejects a contradiction before `answer_state` changes.
    Weights reach it in one update before each solve. The solver is created on first use.
    """

    def __init__(self, answer_state: AnswerState, threads: int | None, seed: int) -> None:
        self._answer_state = answer_state
        self._threads = threads
        self._seed = seed
        self._solver: Solver | None = None
        # The edges and weights that the solver holds.
        self._edge_keys = answer_state.edge_keys
        self._weights = answer_state.weights

    def _ensure_solver(self) -> Solver:
        if self._solver is None:
            instance = self._answer_state.build_instance()
            self._solver = Solver(instance, threads=self._threads, seed=self._seed)
            self._edge_keys = self._answer_state.edge_keys
            self._weights = instance.w.copy()
        return self._solver

    def add_answer(self, answer: Answer) -> None:
        if answer.is_hard:
            solver = self._ensure_solver()
            add_constraint = solver.must_link if answer.same else solver.cannot_link
            try:
                add_constraint(answer.left, answer.right)
            except InputError as error:
                hint = "Correct an answer or, if answers can be wrong, give an error rate."
                raise InputError(error.message, hint) from None
        self._answer_state.add_answer(answer)

    def remove_last_answer(self) -> Answer:
        answer = self._answer_state.remove_last_answer()
        if answer.is_hard and self._solver is not None:
            endpoints = self._answer_state.get_endpoints(answer.left, answer.right)
            remaining_links = np.sort(self._answer_state.get_links(same=bool(answer.same)))
            if not (remaining_links == endpoints).all(axis=1).any():  # the input or another answer may repeat it
                self._solver.unlink(answer.left, answer.right)
        return answer

    def add_node(self, node: str, weights: Mapping[str, float], must_link: Sequence[str]) -> None:
        solver = self._ensure_solver()
        solver.add_node(node)
        for neighbor in must_link:
            solver.must_link(node, neighbor)
        self._answer_state.add_node(node, weights, must_link)

    def solve(self, weights: Float64Array, time_limit: float | None) -> Result:
        """Solve with `weights`, which has one entry per edge of `answer_state.given`."""
        solver = self._ensure_solver()
        instance = self._answer_state.given
        previous_weights = self._weights
        if len(previous_weights) != len(weights):
            previous_weights = np.zeros(len(weights))
            previous_weights[np.searchsorted(self._answer_state.edge_keys, self._edge_keys)] = self._weights
        changed_edges = np.flatnonzero(weights != previous_weights)
        if len(changed_edges):
            solver.set_weights(instance.u[changed_edges], instance.v[changed_edges], weights[changed_edges])
        self._edge_keys = self._answer_state.edge_keys
        self._weights = weights.copy()
        return solver.solve(time_limit=time_limit)
