"""The nodes that a search returns."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from rbig_ilp.errors import InputError
from rbig_ilp.queries.validation import check_error_rate

DEFAULT_ERROR_RATE = 0.05
WeightFunction = Callable[[Sequence[str]], ArrayLike]


@dataclass(frozen=True, eq=False)
class NewNode:
    """A node that a search returns.

    Parameters
    ----------
    id
        Its id. A node whose id was returned before is ignored.
    related
        The ids of the original nodes that an inexpensive test relates it to.
    weights
        A mapping from original nodes to weights, or a function from a list of their ids to as many weights. The
        function is called only if the node is added, with the related nodes and their neighbors.
    error_rate
        The fraction of wrong entries in `related`. With 0 they are must-links; otherwise their log odds are added to
        the weights. None means 0.05 for a node without `weights`; with `weights`, it means that `related` serves only
        to select among nodes.
    """

    id: str
    related: Collection[str]
    weights: Mapping[str, float] | WeightFunction | None = None
    error_rate: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.related, str) or not isinstance(self.related, Collection):
            raise InputError(f"the node {self.id!r} is related to {self.related!r:.80}", "Give a list of ids.")
        if not (self.weights is None or isinstance(self.weights, Mapping) or callable(self.weights)):
            hint = "Give a mapping from ids to weights, or a function of a list of ids."
            raise InputError(f"the weights of {self.id!r} are {self.weights!r:.80}", hint)
        if self.error_rate is not None:
            check_error_rate(self.error_rate)

    @property
    def relation_log_odds(self) -> float:
        """The amount added to the weight of each related node; infinite for must-links."""
        if self.error_rate is None and self.weights is not None:
            return 0.0
        error_rate = DEFAULT_ERROR_RATE if self.error_rate is None else self.error_rate
        return math.log((1 - error_rate) / error_rate) if error_rate else math.inf


NodeSource = Callable[..., Iterable[NewNode] | None]
"""Takes the ids of two or more original nodes, and returns new nodes that are related to at least two of them."""
