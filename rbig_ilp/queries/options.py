"""The options that `Session`, `gather`, `simulate` and `expand` share."""

from dataclasses import dataclass

from rbig_ilp.model.options import SolveOptions
from rbig_ilp.queries.answer_state import Signing
from rbig_ilp.queries.cost_model import QuestionCosts
from rbig_ilp.queries.validation import check_non_negative


@dataclass(frozen=True)
class SessionOptions:
    """The costs, the weight scale and the solver resources of a session.

    Parameters
    ----------
    costs
        The cost of a question: a number, a function of two ids, or a mapping from pairs of ids with the default 1.
    cost_per_second
        The cost of a second spent on selecting queries and solving.
    signing
        How weights encode probabilities: "linear" (2p - 1) or "log-odds". None selects "linear" for plain weights
        within [-1, 1], and "log-odds" otherwise.
    time_limit
        The limit of each solve, in seconds. None means no limit.
    threads
        The number of threads; None means one per available core.
    seed
        The seed of all random choices.
    """

    costs: QuestionCosts = 1.0
    cost_per_second: float = 0.0
    signing: Signing | None = None
    time_limit: float | None = None
    threads: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_non_negative(self.cost_per_second, "cost_per_second")
        # Constructed for its validation, so that an invalid value fails before the first question.
        SolveOptions(time_limit=self.time_limit, threads=self.threads, seed=self.seed)


DEFAULT_SESSION_OPTIONS = SessionOptions()
