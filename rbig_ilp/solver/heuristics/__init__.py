"""Primal heuristics. The submodules work on the solver's graphs; the functions here take a constrained instance."""

from rbig_ilp.arrays import Int64Array
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.heuristics.greedy_contraction import contract_greedily
from rbig_ilp.solver.heuristics.kernighan_lin import run_kernighan_lin
from rbig_ilp.solver.scaling import ScaledInstance


def run_greedy_contraction(instance: Instance) -> Int64Array:
    """Return the labels that greedy additive edge contraction finds."""
    scaled = ScaledInstance.from_instance(instance)
    return canonicalize_labels(contract_greedily(scaled.graph, CancellationToken())[scaled.node_map])


def improve_by_kernighan_lin(instance: Instance, labels: Int64Array) -> Int64Array:
    """Return the labels that Kernighan–Lin reaches from `labels`."""
    if not instance.n:
        return labels
    scaled = ScaledInstance.from_instance(instance)
    improved = run_kernighan_lin(scaled.graph, scaled.project_labels(canonicalize_labels(labels)), CancellationToken())
    return canonicalize_labels(improved[scaled.node_map])
