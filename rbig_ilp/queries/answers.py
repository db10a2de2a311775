"""The replies that an oracle may give, and their validated form."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from numbers import Integral, Real

import numpy as np

from rbig_ilp.errors import InputError
from rbig_ilp.queries.validation import check_error_rate

# Models are refitted at answer counts with this many significant bits: after each of the first 32 answers, and
# then 16 times per doubling of the count.
_REFIT_SIGNIFICANT_BITS = 5


class Unsure(Enum):
    """The type of `UNSURE`. It differs from None, so that a missing return statement is detected."""

    UNSURE = "unsure"


UNSURE = Unsure.UNSURE


@dataclass(frozen=True)
class Evidence:
    """A reply that replaces the weight of the queried pair. It is not a constraint.

    Parameters
    ----------
    weight
        The new weight.
    error_rate
        The probability that the sign of `weight` is wrong. If None, it is derived by reading `weight` as log odds.
    """

    weight: float
    error_rate: float | None = None


Reply = bool | Unsure | Evidence
Oracle = Callable[[str, str], Reply]


@dataclass(frozen=True)
class Answer:
    """The answer to one question.

    Parameters
    ----------
    left, right
        The node ids.
    same
        Whether both nodes belong to one cluster; None means unsure.
    error_rate
        The probability that `same` is wrong.
    weight
        The new weight of the pair if the reply was `Evidence`, else None.
    context
        The strategy's features of the pair before the answer, which make it a training example. It is empty for a
        pair that the strategy did not propose, and None until the answer is recorded.
    """

    left: str
    right: str
    same: bool | None
    error_rate: float = 0.0
    weight: float | None = None
    context: tuple[float, ...] | None = field(default=None, compare=False, repr=False)

    @property
    def is_hard(self) -> bool:
        """Whether the answer is a constraint. Noisy answers are not, because they can contradict each other."""
        return self.same is not None and self.error_rate == 0 and self.weight is None

    @property
    def log_odds(self) -> float:
        """The log likelihood ratio in favour of "same"; infinite if `error_rate` is 0."""
        if self.same is None:
            return 0.0
        magnitude = math.log((1 - self.error_rate) / self.error_rate) if self.error_rate else math.inf
        return magnitude if self.same else -magnitude

    @property
    def text(self) -> str:
        """The answer as "yes", "no" or "unsure"."""
        return {True: "yes", False: "no", None: "unsure"}[self.same]


def get_refit_checkpoint(answer_count: int) -> int:
    """Return the largest answer count up to `answer_count` at which models are refitted."""
    dropped_bits = max(answer_count.bit_length() - _REFIT_SIGNIFICANT_BITS, 0)
    return answer_count >> dropped_bits << dropped_bits


def convert_reply(left: str, right: str, reply: object, error_rate: float) -> Answer:
    """Convert an oracle's return value to an answer. `error_rate` applies to a Boolean reply."""
    if reply is UNSURE:
        return Answer(left, right, None)
    if isinstance(reply, np.bool_ | Integral) and reply in (0, 1):
        return Answer(left, right, bool(reply), error_rate)
    if isinstance(reply, Evidence) and isinstance(reply.weight, Real) and math.isfinite(reply.weight):
        weight = float(reply.weight)
        sign_error_rate = reply.error_rate
        if sign_error_rate is None:
            sign_error_rate = (1 - math.tanh(abs(weight) / 2)) / 2
        else:
            check_error_rate(sign_error_rate)
        return Answer(left, right, weight > 0 if weight else None, sign_error_rate, weight)
    raise InputError(
        f"the reply about {left!r} and {right!r} was {reply!r:.80}",
        "An oracle returns True, False, UNSURE or Evidence(weight).",
    )


_REPLIES_BY_TEXT: dict[str, Reply] = {
    **dict.fromkeys(["y", "yes", "true", "1", "same"], True),
    **dict.fromkeys(["n", "no", "false", "0", "different"], False),
    **dict.fromkeys(["?", "unsure"], UNSURE),
}


def parse_reply(text: str) -> Reply | None:
    """Parse a typed or printed reply; return None if `text` is not recognised."""
    return _REPLIES_BY_TEXT.get(text.strip().lower())
