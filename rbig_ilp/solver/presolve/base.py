"""The presolver interface, and the three kinds of reduction that the tree applies."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from rbig_ilp.arrays import Int32Array, Int64Matrix
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.parameters import SolverParameters
from rbig_ilp.solver.presolve.blocks import BlockDecomposition


@dataclass(frozen=True, eq=False)
class Merge:
    """Contract each of `groups`, which some optimum keeps together. `rows` justify it in a certificate."""

    groups: Int32Array
    rows: Int64Matrix

    def postsolve(self, reduced_labels: Int32Array) -> Int32Array:
        """Return the labels of the original graph. The tree composes `groups` into its node map to the same effect."""
        return reduced_labels[self.groups]


@dataclass(frozen=True, eq=False)
class OptimalSolution:
    """`labels` solve the graph, up to the relative rounding error `tolerance`."""

    labels: Int32Array
    tolerance: float = 0.0


Reduction = Merge | OptimalSolution | BlockDecomposition


class Presolver(ABC):
    """Finds a reduction that preserves the optimal cost of a graph.

    Attributes
    ----------
    name
        The name by which engines and constraint handlers disable it.
    is_certifiable
        Whether a certificate can justify its reductions. Otherwise it is skipped while one is written.
    runs_at_every_node
        Otherwise it runs only at root nodes, and after reduced-cost fixing has triggered a restart.
    solves_large_graphs
        Whether it may solve a large graph outright, and so is tried before the initial heuristics of one.
    """

    name: ClassVar[str]
    is_certifiable: ClassVar[bool] = False
    runs_at_every_node: ClassVar[bool] = False
    solves_large_graphs: ClassVar[bool] = False

    @abstractmethod
    def apply(self, graph: Graph, parameters: SolverParameters, token: CancellationToken) -> Reduction | None:
        """Return a reduction of `graph`, or None if there is none."""
