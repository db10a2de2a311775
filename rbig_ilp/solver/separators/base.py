"""The separator interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from rbig_ilp.arrays import Float32Matrix, Float64Array, Int32Array
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.parameters import SolverParameters
from rbig_ilp.solver.separators.cuts import CYCLE, ODD_WHEEL, TWO_PARTITION


class SeparationRound(NamedTuple):
    """What a separator may read.

    Attributes
    ----------
    graph, x
        The current graph, and the fractional solution with one value per edge; 1 means together.
    x_matrix
        `x` as a symmetric matrix if the graph is complete and small enough for the dense separators, else None.
    round_index
        The number of earlier rounds, those at ancestors included.
    min_violation
        The dual solver gains nothing from a cycle cut that is violated by less.
    is_lp_exact
        Whether `x` is optimal for the cuts so far. Rounds are then expensive and few.
    is_below_branching
        Whether an ancestor of the tree node has branched.
    seed, rng, parameters, token
        The only permitted sources of randomness, the solver's parameters, and the cancellation token.
    """

    graph: Graph
    x: Float64Array
    x_matrix: Float32Matrix | None
    round_index: int
    min_violation: float
    is_lp_exact: bool
    is_below_branching: bool
    seed: int
    rng: np.random.Generator
    parameters: SolverParameters
    token: CancellationToken


class Separator(ABC):
    """Finds cuts that a fractional solution violates.

    A cut is named by its kind and its nodes, and the solver derives the inequality. So a separator cannot make a
    bound invalid, and its cuts can be certified.

    Attributes
    ----------
    runs_concurrently
        Whether it is slow enough on large dense graphs to be handed to another thread.
    """

    runs_concurrently: ClassVar[bool] = False

    @abstractmethod
    def separate(self, separation_round: SeparationRound) -> Int32Array:
        """Return the concatenation of cuts from `encode_cut`, or `NO_CUTS`. Cuts on non-edges are ignored."""


def encode_cut(kind: int, nodes: Sequence[int], split: int = 0) -> Int32Array:
    """Return one cut in the packed form that `rbig_ilp.solver.separators.cuts` defines.

    Parameters
    ----------
    kind
        `CYCLE`, `TWO_PARTITION` or `ODD_WHEEL`.
    nodes
        At least three distinct nodes: a path, the sets S and T in turn, or a hub followed by its rim.
    split
        For a two-partition cut, the size of S.

    Returns
    -------
    numpy.ndarray
    """
    is_valid_for_kind = {CYCLE: not split, TWO_PARTITION: 0 < split < len(nodes), ODD_WHEEL: len(nodes) % 2 == 0}
    if not is_valid_for_kind.get(kind) or not 3 <= len(nodes) == len(set(nodes)) or min(nodes) < 0:
        raise ValueError(f"nodes={list(nodes)} and split={split} define no cut of kind {kind}")
    return np.array([kind, len(nodes), split, *nodes], np.int32)
