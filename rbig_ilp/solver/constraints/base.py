"""The constraint handler interface."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.problem import Problem
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.parameters import SolverParameters

COMPONENT_PRESOLVER = "constraint-components"  # the name by which an engine disables `solve_components`


class Propagation(NamedTuple):
    """Cannot-links that a constraint implies, and the nodes of the components where they are weaker than it."""

    cannot_links: Int32Array
    incomplete_mask: BoolArray


@dataclass(frozen=True, eq=False)
class SolvedComponents:
    """Components that a handler has solved by an algorithm of its own. Each array has one entry per node of `nodes`.

    Attributes
    ----------
    nodes
        The ascending nodes of these components.
    components, labels
        A member of the node's component, and one of its cluster.
    costs, lower_bounds
        The values of the component at the member that names it, and 0 elsewhere.
    unproven_mask
        The nodes of the components whose bound does not prove their clustering optimal.
    """

    nodes: Int64Array
    components: Int64Array
    labels: Int64Array
    costs: Float64Array
    lower_bounds: Float64Array
    unproven_mask: BoolArray


class ConstraintHandler(ABC):
    """Enforces a constraint that survives the splitting of clusters, by generating cannot-links lazily.

    Any subset of the cannot-links that the constraint implies gives a relaxation: its bound is valid, and an optimum of
    it that passes `check` is optimal. A handler is immutable. Pairs are arrays with one row of two nodes each.

    Attributes
    ----------
    disabled_presolvers
        The names of the presolvers that the constraint invalidates; "decomposition" is the split into blocks.
    """

    disabled_presolvers: ClassVar[frozenset[str]] = frozenset()

    @classmethod
    @abstractmethod
    def from_problem(cls, problem: Problem, parameters: SolverParameters) -> Self | None:
        """Return the handler for `problem`, or None if it has no such constraint."""

    @abstractmethod
    def restrict(self, nodes: Int32Array) -> Self:
        """Return the handler for the instance on `nodes`."""

    @abstractmethod
    def check(self, labels: Int64Array) -> BoolArray:
        """Return the mask of the nodes at which `labels` violate the constraint."""

    @abstractmethod
    def propagate(self, instance: Instance) -> Propagation:
        """Return the cannot-links to start from, in a number that is linear in the size of `instance`."""

    @abstractmethod
    def separate(self, labels: Int64Array) -> Int32Array:
        """Return implied cannot-links, at least one of which the infeasible `labels` violate."""

    @abstractmethod
    def repair(self, instance: Instance, labels: Int64Array) -> tuple[Int64Array, Int32Array]:
        """Return a feasible clustering near `labels`, and implied cannot-links that came up on the way."""

    def solve_components(self, instance: Instance, context: SolveContext) -> SolvedComponents | None:
        """Solve and certify the components on which the constraint leaves an easier problem, if there are any."""
        return None
