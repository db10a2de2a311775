"""The built-in primal heuristics of the search."""

from collections.abc import Iterator

from rbig_ilp.arrays import Int32Array
from rbig_ilp.solver.heuristics.annealing import Annealer
from rbig_ilp.solver.heuristics.base import HeuristicCall, HeuristicTiming, PrimalHeuristic
from rbig_ilp.solver.heuristics.initial_solution import construct_initial_solution
from rbig_ilp.solver.heuristics.kernighan_lin import run_kernighan_lin
from rbig_ilp.solver.heuristics.local_search import round_fractional_solution
from rbig_ilp.solver.presolve.elimination import solve_by_elimination


class ConstructionHeuristic(PrimalHeuristic):
    """Greedy contraction and local search, unless there is a fractional solution and time to round it."""

    timings = frozenset({HeuristicTiming.INITIAL})

    def run(self, call: HeuristicCall) -> Iterator[Int32Array]:
        if call.x is None or call.token.poll_should_stop():
            yield construct_initial_solution(call.graph, call.token, call.parameters.initial_solution)
        else:
            yield round_fractional_solution(call.graph, call.x, call.token, call.parameters.local_search)


class RoundingHeuristic(PrimalHeuristic):
    timings = frozenset({HeuristicTiming.AFTER_RELAXATION})

    def run(self, call: HeuristicCall) -> Iterator[Int32Array]:
        x = call.graph.to_incidence_vector(call.incumbent) if call.x is None else call.x
        yield round_fractional_solution(call.graph, x, call.token, call.parameters.local_search)


class KernighanLinHeuristic(RoundingHeuristic):
    """Rounding, followed by Kernighan–Lin."""

    timings = frozenset({HeuristicTiming.ROOT_TAILING_OFF})

    def run(self, call: HeuristicCall) -> Iterator[Int32Array]:
        for labels in super().run(call):
            yield run_kernighan_lin(call.graph, labels, call.token, call.parameters.kernighan_lin)


class EliminationHeuristic(PrimalHeuristic):
    """The optimum of a graph of small treewidth, for solves that cannot use it as a proof, such as certified ones."""

    timings = frozenset({HeuristicTiming.ROOT_TAILING_OFF})

    def run(self, call: HeuristicCall) -> Iterator[Int32Array]:
        if (labels := solve_by_elimination(call.graph, call.token)) is not None:
            yield labels


class AnnealingHeuristic(PrimalHeuristic):
    timings = frozenset({HeuristicTiming.ROOT_TAILING_OFF, HeuristicTiming.BEFORE_BRANCHING})

    def run(self, call: HeuristicCall) -> Iterator[Int32Array]:
        if call.graph.is_complete:
            annealer = Annealer(call.graph, call.rng, call.token, call.parameters.annealing)
            yield from annealer.iterate_runs(call.incumbent, call.work_limit)
