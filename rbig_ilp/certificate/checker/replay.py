"""Replaying the records that prove a lower bound for one graph.

Invariant: each clustering of a proof's initial graph is either pruned, and costs at least `pruned_lower_bound`, or is a
clustering of the current graph. Nested proofs are kept on an explicit stack, so their depth is not limited by Python's.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import Int32Array, Int64Array
from rbig_ilp.certificate.checker.graph import Cost, Graph, compute_pair_keys, parse_pairs
from rbig_ilp.certificate.checker.inequalities import compute_lagrangian_bound
from rbig_ilp.certificate.checker.merges import check_merges
from rbig_ilp.certificate.format import Record, RecordType, Rejected, require_valid

# The limit on the pairs in the graphs of all open proofs, which bounds the memory that an untrusted file can claim.
MAX_ANCESTOR_PAIRS = 2**27


@dataclass(eq=False)
class _ProofState:
    """The state of one open proof.

    Attributes
    ----------
    graph
        The current graph.
    ancestor_pair_count
        The number of pairs in the graphs of the enclosing proofs.
    offset
        The cost fixed so far: a clustering of `graph` costs this much more in the initial graph.
    local_lower_bound
        A lower bound on `offset` plus the optimum of `graph`.
    pruned_lower_bound
        The least lower bound of the clusterings that were pruned.
    open_branch
        While the x = 1 branch is being proven: the key of its pair, and the cost that contracting it fixed.
    remaining_parts, parts_lower_bound
        After a split: the parts that await their proofs, and the sum of the bounds of the others.
    """

    graph: Graph
    ancestor_pair_count: int = 0
    offset: Cost = 0
    local_lower_bound: Cost = 0
    pruned_lower_bound: Cost = math.inf
    open_branch: tuple[Int64Array, Cost] | None = None
    remaining_parts: Iterator[Graph] | None = None
    parts_lower_bound: Cost = 0

    @property
    def lower_bound(self) -> Cost:
        """The proven lower bound on the optimum of the initial graph."""
        return min(self.pruned_lower_bound, self.local_lower_bound)

    def update_lower_bound(self, graph_bound: Cost) -> None:
        self.local_lower_bound = max(self.local_lower_bound, self.offset + graph_bound)

    def record_pruned_bound(self, graph_bound: Cost) -> None:
        self.pruned_lower_bound = min(self.pruned_lower_bound, max(self.local_lower_bound, self.offset + graph_bound))

    def replace_graph(self, graph: Graph, fixed_cost: Cost) -> None:
        self.graph = graph
        self.offset += fixed_cost
        self.update_lower_bound(0)

    def apply_merges(self, merges: Int64Array) -> None:
        self.replace_graph(*self.graph.contract_pairs(*check_merges(self.graph, merges)))

    def apply_bound(self, fields: list[np.ndarray], component_node_count: int) -> None:
        """Raise the lower bound, and apply the record's reduced-cost fixings."""
        graph = self.graph
        headers, nodes, multipliers, joined, separated = fields
        bound = compute_lagrangian_bound(graph, headers, nodes, multipliers, component_node_count)
        self.update_lower_bound(graph.round_up_bound(bound.value))
        if not len(joined) and not len(separated):
            return
        joined_u, joined_v = parse_pairs(joined, graph.n)
        joined_keys = compute_pair_keys(graph.n, joined_u, joined_v)
        separated_keys = compute_pair_keys(graph.n, *parse_pairs(separated, graph.n))
        penalties = np.concatenate([bound.get_reduced_costs(joined_keys), -bound.get_reduced_costs(separated_keys)])
        require_valid(penalties.min() > 0, "a pair is fixed against the sign of its reduced cost")
        self.record_pruned_bound(graph.round_up_bound(bound.value + int(penalties.min())))
        self.replace_graph(*graph.forbid_pairs(separated_keys))
        self.replace_graph(*self.graph.contract_pairs(joined_u, joined_v))

    def start_branch(self, pair: Int32Array) -> Graph:
        """Return the graph of the x = 1 branch."""
        u, v = parse_pairs(pair, self.graph.n)
        require_valid(len(u) == 1 and u[0] != v[0], "a branch needs two nodes")
        contracted_graph, fixed_cost = self.graph.contract_pairs(u, v)
        self.open_branch = compute_pair_keys(self.graph.n, u, v), fixed_cost
        return contracted_graph

    def start_split(self, sizes: Int32Array, nodes: Int32Array) -> Graph | None:
        """Return the graph of the first part, if there is one."""
        self.remaining_parts = self.graph.split_into_parts(sizes.astype(np.int64), nodes.astype(np.int64))
        return next(self.remaining_parts, None)

    def finish_child(self, child_bound: Cost) -> Graph | None:
        """Apply the bound of a finished nested proof, and return the graph of the next part, if there is one."""
        if self.remaining_parts is not None:
            self.parts_lower_bound += child_bound
            self.update_lower_bound(self.parts_lower_bound)
            return next(self.remaining_parts, None)
        assert self.open_branch is not None
        pair_key, fixed_cost = self.open_branch
        self.record_pruned_bound(fixed_cost + child_bound)
        self.replace_graph(*self.graph.forbid_pairs(pair_key))
        return None


def replay_proof(graph: Graph, records: Iterator[Record]) -> Cost:
    """Consume `records` up to the end of the proof for `graph`, and return the lower bound that they establish."""
    stack = [_ProofState(graph)]
    for record_type, fields in records:
        proof = stack[-1]
        require_valid(
            proof.remaining_parts is None or record_type == RecordType.END,
            "only an end may follow the parts of a split",
        )
        child_graph = None
        if record_type == RecordType.MERGE:
            proof.apply_merges(*fields)
        elif record_type == RecordType.BOUND:
            proof.apply_bound(fields, graph.n)
        elif record_type == RecordType.BRANCH:
            child_graph = proof.start_branch(*fields)
        elif record_type == RecordType.SPLIT:
            child_graph = proof.start_split(*fields)
        elif record_type == RecordType.END:
            stack.pop()
            if not stack:
                return proof.lower_bound
            child_graph = stack[-1].finish_child(proof.lower_bound)
        else:
            break
        if child_graph is not None:
            ancestor_pair_count = stack[-1].ancestor_pair_count + stack[-1].graph.pair_count
            require_valid(ancestor_pair_count <= MAX_ANCESTOR_PAIRS, "the open proofs contain over 2^27 pairs")
            stack.append(_ProofState(child_graph, ancestor_pair_count))
    raise Rejected("a proof is never closed")
