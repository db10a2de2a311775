"""The initial incumbent: greedy contraction, then an improvement heuristic. It is feasible even when cancelled."""

from dataclasses import dataclass, field

import numpy as np

from rbig_ilp.arrays import Int32Array
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.heuristics.greedy_contraction import contract_greedily
from rbig_ilp.solver.heuristics.kernighan_lin import KernighanLinParameters, run_kernighan_lin
from rbig_ilp.solver.heuristics.local_search import LocalSearchParameters, run_local_search


@dataclass(frozen=True)
class InitialSolutionParameters:
    """Parameters of the initial solution.

    Attributes
    ----------
    large_edge_count
        From this many edges on, Kernighan–Lin is used, because the first rounding comes late. Smaller graphs get local
        search, which is fast enough to finish even if the token has expired.
    greedy_seconds_per_edge
        Estimated time of greedy contraction. It is skipped if it cannot finish: a partial result is a poor start.
    local_search, kernighan_lin
        Parameters of the improvement heuristics.
    """

    large_edge_count: int = 200_000
    greedy_seconds_per_edge: float = 1.5e-6
    local_search: LocalSearchParameters = field(default_factory=LocalSearchParameters)
    kernighan_lin: KernighanLinParameters = field(default_factory=KernighanLinParameters)


DEFAULT_PARAMETERS = InitialSolutionParameters()


def construct_initial_solution(
    graph: Graph, token: CancellationToken, parameters: InitialSolutionParameters = DEFAULT_PARAMETERS
) -> Int32Array:
    """Return cluster labels that separate all forbidden pairs."""
    if graph.m < parameters.large_edge_count:
        unlimited = CancellationToken()
        return run_local_search(graph, contract_greedily(graph, unlimited), unlimited, parameters.local_search)
    if token.poll_should_stop() or token.remaining < graph.m * parameters.greedy_seconds_per_edge:
        labels = np.arange(graph.n, dtype=np.int32)
    else:
        labels = contract_greedily(graph, token)
    return run_kernighan_lin(graph, labels, token, parameters.kernighan_lin)
