"""What the options and the engine imply for the search of every component."""

from dataclasses import dataclass

from rbig_ilp.solver.engines import DirectSolver
from rbig_ilp.solver.relaxations.base import Relaxation


@dataclass(frozen=True)
class SearchConfiguration:
    """`relaxation` bounds the nodes of the tree, unless `direct_solver` replaces the tree."""

    relaxation: Relaxation
    direct_solver: DirectSolver | None = None
    disabled_presolvers: frozenset[str] = frozenset()
    gap: float = 0.0
    seed: int = 0
