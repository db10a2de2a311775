"""The built-in presolvers."""

from rbig_ilp.graph.components import join_pairs
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.parameters import SolverParameters
from rbig_ilp.solver.presolve.base import Merge, OptimalSolution, Presolver
from rbig_ilp.solver.presolve.blocks import BlockDecomposition, split_into_blocks
from rbig_ilp.solver.presolve.elimination import solve_by_elimination
from rbig_ilp.solver.presolve.enumeration import ROUNDING_TOLERANCE, solve_by_enumeration
from rbig_ilp.solver.presolve.merges import find_safe_merges


class MergePresolver(Presolver):
    name = "merges"
    is_certifiable = True

    def apply(self, graph: Graph, parameters: SolverParameters, token: CancellationToken) -> Merge | None:
        rows = find_safe_merges(graph, parameters.merges)
        return Merge(join_pairs(graph.n, rows[:, 0], rows[:, 1]), rows) if len(rows) else None


class EnumerationPresolver(Presolver):
    name = "enumeration"
    runs_at_every_node = True

    def apply(self, graph: Graph, parameters: SolverParameters, token: CancellationToken) -> OptimalSolution | None:
        labels = solve_by_enumeration(graph, parameters.enumeration)
        return None if labels is None else OptimalSolution(labels, ROUNDING_TOLERANCE)


class EliminationPresolver(Presolver):
    name = "elimination"
    solves_large_graphs = True

    def apply(self, graph: Graph, parameters: SolverParameters, token: CancellationToken) -> OptimalSolution | None:
        labels = solve_by_elimination(graph, token)
        return None if labels is None else OptimalSolution(labels)


class BlockPresolver(Presolver):
    name = "decomposition"
    is_certifiable = True
    runs_at_every_node = True

    def apply(self, graph: Graph, parameters: SolverParameters, token: CancellationToken) -> BlockDecomposition | None:
        return split_into_blocks(graph)
