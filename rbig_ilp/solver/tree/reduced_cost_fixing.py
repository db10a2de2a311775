"""Reduced-cost fixing.

A clustering that disagrees with the sign of an edge's reduced cost r costs at least the Lagrangian bound plus |r|. If
that reaches the cutoff, the edge is fixed. Takes O(n + m).
"""

import numpy as np

from rbig_ilp.certificate.sink import CertificateSink
from rbig_ilp.graph.components import join_pairs
from rbig_ilp.solver.relaxations.lagrangian import LagrangianBound, compute_fixing_threshold
from rbig_ilp.solver.tree.node import TreeNode

_NO_EDGES = np.empty(0, np.int64)


def fix_by_reduced_cost(node: TreeNode, bound: LagrangianBound, certificate: CertificateSink, is_open: bool) -> None:
    """Certify `bound`, and if the node `is_open`, contract and forbid the edges that it decides."""
    graph = node.graph
    joined = separated = _NO_EDGES
    if is_open:
        threshold = compute_fixing_threshold(graph, bound, node.cutoff - node.offset)
        joined = np.flatnonzero(bound.reduced_costs > threshold)
        separated = np.flatnonzero(bound.reduced_costs < -threshold)
    if certificate.is_recording:
        pairs = [np.stack([graph.u[edges], graph.v[edges]], axis=1) for edges in (joined, separated)]
        certificate.record_bound(bound.packed_cuts, bound.duals, *pairs)
    if len(joined) or len(separated):
        min_reduced_cost = int(np.abs(bound.reduced_costs[np.append(joined, separated)]).min())
        node.record_pruned_bound(node.offset + graph.round_up(bound.value + min_reduced_cost))
    if len(separated):
        node.replace_subproblem(*node.subproblem.forbid_edges(separated))
    if len(joined):
        node.contract(join_pairs(graph.n, graph.u[joined], graph.v[joined]))
