"""An approximate solution of the cycle LP of a whole instance, for heuristics that round it."""

import math

import numpy as np

from rbig_ilp.arrays import Float64Array
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.pairs import compute_pair_keys
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.compilation import ensure_compiled
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.parameters import SolverParameters
from rbig_ilp.solver.relaxations.cut_rounds import CutRounds
from rbig_ilp.solver.relaxations.cutting_planes import DualAscentRelaxation
from rbig_ilp.solver.scaling import ScaledInstance
from rbig_ilp.solver.separators.plugins import CycleSeparator
from rbig_ilp.solver.tree.subproblem import Subproblem

# After MIN_ROUNDS, dual ascent has converged when the last CONVERGENCE_ROUNDS values are this close, relatively.
MIN_ROUNDS = 20
CONVERGENCE_ROUNDS = 10
CONVERGENCE_TOLERANCE = 1e-5


def solve_cycle_relaxation(instance: Instance, time_limit: float | None = None) -> Float64Array:
    """Return one value per edge of `instance`, where 1 means together."""
    if not len(instance.w):
        return np.empty(0)
    ensure_compiled()
    token = CancellationToken(math.inf if time_limit is None else time_limit)
    context = SolveContext(SolverParameters(), token, separators=[CycleSeparator()])
    graph, node_map, _, _ = ScaledInstance.from_instance(instance)
    subproblem = Subproblem.from_graph(graph)
    dual_solver = DualAscentRelaxation().create_dual_solver(subproblem, context)
    rounds = CutRounds(subproblem, dual_solver, np.random.default_rng(0), context)
    while not token.poll_should_stop() and not _has_converged(rounds.bound_history):
        rounds.run_round()
    ends = node_map[np.column_stack((instance.u, instance.v))]
    edge_keys = compute_pair_keys(graph.n, np.column_stack((graph.u, graph.v)))
    edges = edge_keys.searchsorted(compute_pair_keys(graph.n, ends))
    return np.append(rounds.x, 1.0)[np.where(ends[:, 0] == ends[:, 1], -1, edges)]


def _has_converged(history: list[int]) -> bool:
    if len(history) < MIN_ROUNDS:
        return False
    return history[-1] - history[-CONVERGENCE_ROUNDS] <= CONVERGENCE_TOLERANCE * abs(history[-1])
