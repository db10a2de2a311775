"""The primal heuristic interface."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import Enum, auto
from typing import ClassVar, NamedTuple

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.parameters import SolverParameters


class HeuristicTiming(Enum):
    """The points of the search at which heuristics are called."""

    INITIAL = auto()  # a root node has no incumbent yet; the token may already have expired
    AFTER_RELAXATION = auto()  # there is a new fractional solution
    ROOT_TAILING_OFF = auto()  # the cut loop of a root node has tailed off for the first time
    BEFORE_BRANCHING = auto()  # a large tree is expected


class HeuristicCall(NamedTuple):
    """What a heuristic may read.

    Attributes
    ----------
    graph
        The current graph, after presolve, fixing and branching.
    x
        The fractional solution, or None before the first round of cuts.
    incumbent
        The best labels so far, mapped to `graph`; singletons if there are none. They may join forbidden edges.
    work_limit
        For improvement heuristics: the suggested effort, in nonzeros that the dual solver would sweep meanwhile.
    rng, parameters, token
        The only permitted source of randomness, the solver's parameters, and the cancellation token.
    """

    graph: Graph
    x: Float64Array | None
    incumbent: Int32Array
    work_limit: float
    rng: np.random.Generator
    parameters: SolverParameters
    token: CancellationToken


class PrimalHeuristic(ABC):
    """Proposes clusterings. The solver computes their costs, so a heuristic cannot make a result wrong.

    Attributes
    ----------
    timings
        When it is called.
    """

    timings: ClassVar[frozenset[HeuristicTiming]]

    @abstractmethod
    def run(self, call: HeuristicCall) -> Iterator[Int32Array]:
        """Yield label arrays with one integer per node of `call.graph`. Iteration ends once the node is solved."""
