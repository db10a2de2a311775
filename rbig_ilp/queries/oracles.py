"""Simulated oracles. A model is bound to a ground truth for one run, and only the executor holds the result."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.model.partition import compare_partitions
from rbig_ilp.queries.answer_state import AnswerState
from rbig_ilp.queries.answers import Answer, Evidence, Oracle
from rbig_ilp.queries.session import Session
from rbig_ilp.queries.validation import check_error_rate, check_non_negative

_MAX_REPORTED_ERROR_RATE = 0.49  # error rates must be below 0.5


class OracleModel(ABC):
    """A model of how an oracle answers. `error_rate` is the rate that strategies assume for a Boolean reply."""

    error_rate: float = 0.0

    @abstractmethod
    def bind(self, truth: Int64Array, session: Session, seed: int) -> Oracle:
        """Create the oracle for one run.

        Parameters
        ----------
        truth
            The true cluster of each original node.
        session
            The session that the oracle answers.
        seed
            The seed of the oracle's random choices.

        Returns
        -------
        callable
            A function of two node ids, as `gather` takes.
        """


def _get_max_weight(answer_state: AnswerState) -> float:
    """Return the weight that stands for a certain match."""
    if answer_state.signing == "linear":
        return 1.0
    return max(float(np.abs(answer_state.given.w).max(initial=0)), 1.0)


@dataclass(frozen=True)
class Friendly(OracleModel):
    """An oracle that is always right.

    Parameters
    ----------
    hard
        If True, answers are constraints. Otherwise they set the pair's weight to ±1 or, for log odds, to the largest
        absolute weight of the instance.
    """

    hard: bool = True

    def bind(self, truth: Int64Array, session: Session, seed: int) -> Oracle:
        node_index = session.knowledge.given.index
        max_weight = _get_max_weight(session.knowledge)

        def answer_question(left: str, right: str) -> bool | Evidence:
            same = bool(truth[node_index[left]] == truth[node_index[right]])
            return same if self.hard else Evidence(max_weight if same else -max_weight, 0.0)

        return answer_question


@dataclass(frozen=True)
class Noisy(OracleModel):
    """An oracle that is wrong about a random set of pairs, which is the same for every strategy.

    Parameters
    ----------
    error_rate
        The probability that the answer about a pair is wrong.
    """

    error_rate: float = 0.1

    def __post_init__(self) -> None:
        check_error_rate(self.error_rate)

    def bind(self, truth: Int64Array, session: Session, seed: int) -> Oracle:
        def answer_question(left: str, right: str) -> bool:
            u, v = session.knowledge.get_endpoints(left, right)
            is_flipped = np.random.default_rng([seed, u, v]).random() < self.error_rate
            return bool((truth[u] == truth[v]) != is_flipped)

        return answer_question


@dataclass(frozen=True)
class MeanShift(OracleModel):
    """An oracle that redraws the pair's weight from a distribution whose mean is shifted towards the truth.

    The distribution is a mixture of the instance's weights of the same class (within or between true clusters) and
    a point mass at the maximum weight. For weights of ±1, that is the two-point distribution with the shifted mean.

    Parameters
    ----------
    inside
        The increase of the mean within true clusters.
    between
        The decrease of the mean between true clusters.
    """

    inside: float = 0.25
    between: float = 0.25

    def __post_init__(self) -> None:
        check_non_negative(self.inside, "inside")
        check_non_negative(self.between, "between")

    def bind(self, truth: Int64Array, session: Session, seed: int) -> Oracle:
        instance = session.knowledge.given
        max_weight = _get_max_weight(session.knowledge)
        is_inside = truth[instance.u] == truth[instance.v]
        # Per class: the weights, signed so that positive is correct, and the probability of the point mass.
        mixtures: dict[bool, tuple[Float64Array, float]] = {}
        error_rate = 0.0
        for same, weights, shift in (
            (True, instance.w[is_inside], self.inside),
            (False, -instance.w[~is_inside], self.between),
        ):
            weights = weights if len(weights) else np.zeros(1)
            max_shift = max_weight - weights.mean()
            point_mass = shift / max_shift if shift < max_shift else 1.0
            mixtures[same] = (weights, point_mass)
            error_rate += (1 - point_mass) * float(np.mean(weights < 0)) / 2
        # One rate serves both classes, because separate rates would reveal the class.
        error_rate = min(error_rate, _MAX_REPORTED_ERROR_RATE)

        def answer_question(left: str, right: str) -> Evidence:
            u, v = session.knowledge.get_endpoints(left, right)
            rng = np.random.default_rng([seed, u, v])
            same = bool(truth[u] == truth[v])
            weights, point_mass = mixtures[same]
            weight = max_weight if rng.random() < point_mass else float(rng.choice(weights))
            return Evidence(weight if same else -weight, error_rate)

        return answer_question


@dataclass(frozen=True)
class Adversarial(OracleModel):
    """An oracle that answers wrongly whenever the re-solve then has more wrong pairs than with the true answer.

    Parameters
    ----------
    lies
        The maximum number of wrong answers.
    error_rate
        The error rate that strategies assume. It must be positive.
    """

    lies: int = 1
    error_rate: float = 0.1

    def __post_init__(self) -> None:
        check_non_negative(self.lies, "lies")
        check_error_rate(self.error_rate)
        if self.error_rate == 0:
            raise InputError("wrong answers cannot be constraints", "Give the adversary an `error_rate` above 0.")

    def bind(self, truth: Int64Array, session: Session, seed: int) -> Oracle:
        wrong_answer_count = 0

        def count_wrong_pairs(left: str, right: str, same: bool) -> int:
            result = session.solve_with_tentative_answer(Answer(left, right, same, self.error_rate))
            return compare_partitions(result.labels[: len(truth)], truth).wrong_pairs

        def answer_question(left: str, right: str) -> bool:
            nonlocal wrong_answer_count
            u, v = session.knowledge.get_endpoints(left, right)
            same = bool(truth[u] == truth[v])
            if wrong_answer_count >= self.lies:
                return same
            if count_wrong_pairs(left, right, not same) <= count_wrong_pairs(left, right, same):
                return same
            wrong_answer_count += 1
            return not same

        return answer_question
