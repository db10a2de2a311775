"""The handler of the constraint that no cluster holds two records of one source.

Small components get all their cannot-links before the search, and large ones round by round.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rbig_ilp.arrays import BoolArray, Int32Array, Int64Array
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.pairs import (
    count_group_sizes,
    deduplicate_pairs,
    enumerate_group_pairs,
    label_pair_components,
    select_edges,
)
from rbig_ilp.model.problem import Problem
from rbig_ilp.model.sources import find_source_conflicts, get_source_cluster_keys
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.compilation import CONSTRAINT_PACKAGE, ensure_compiled
from rbig_ilp.solver.constraints.base import ConstraintHandler, Propagation, SolvedComponents
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.parameters import SolverParameters
from rbig_ilp.solver.search_parameters import OnePerSourceParameters


@dataclass(frozen=True, eq=False)
class OnePerSourceHandler(ConstraintHandler):
    """Two nodes with the same non-negative entry of `source_ids` must be in different clusters."""

    source_ids: Int64Array
    parameters: OnePerSourceParameters

    @classmethod
    def from_problem(cls, problem: Problem, parameters: SolverParameters) -> Self | None:
        if problem.source_ids is None:
            return None
        ensure_compiled(CONSTRAINT_PACKAGE, "the one-per-source constraint")
        return cls(problem.source_ids, parameters.one_per_source)

    def restrict(self, nodes: Int32Array) -> Self:
        return replace(self, source_ids=self.source_ids[nodes])

    def check(self, labels: Int64Array) -> BoolArray:
        return find_source_conflicts(self.source_ids, labels)

    def propagate(self, instance: Instance) -> Propagation:
        n, source_ids = instance.n, self.source_ids
        is_same_source = (source_ids[instance.u] >= 0) & (source_ids[instance.u] == source_ids[instance.v])
        joinable_edges = select_edges(instance, (instance.w > 0) & ~is_same_source)
        components = label_pair_components(n, joinable_edges, instance.must_link)
        members, keys = get_source_cluster_keys(source_ids, components)
        link_counts = np.bincount(components[members], (count_group_sizes(keys) - 1) / 2, n)
        link_limits = self.parameters.links_per_node * np.bincount(components, minlength=n)
        link_limits += self.parameters.links_per_edge * np.bincount(components[instance.u], minlength=n)
        is_large = (link_counts > link_limits)[components]
        is_small_member = ~is_large[members]
        # In a large component, the likeliest conflicts are between records that are attracted by the same node.
        centers, leaves = np.concatenate((joinable_edges, joinable_edges[:, ::-1])).T
        leaf_mask = is_large[centers] & (source_ids[leaves] >= 0)
        star_keys = centers[leaf_mask] * (source_ids.max(initial=0) + 1) + source_ids[leaves[leaf_mask]]
        links = deduplicate_pairs(
            n,
            select_edges(instance, is_same_source & (instance.w > 0)),
            enumerate_group_pairs(members[is_small_member], keys[is_small_member]),
            self._link_groups(leaves[leaf_mask], star_keys),
        )
        return Propagation(links, is_large)

    def separate(self, labels: Int64Array) -> Int32Array:
        return self._link_groups(*get_source_cluster_keys(self.source_ids, labels))

    def repair(self, instance: Instance, labels: Int64Array) -> tuple[Int64Array, Int32Array]:
        from rbig_ilp.solver.constraints.repair import Repairer  # every solve imports this module; few get here

        return Repairer(instance, self.source_ids).repair(labels, self.check(labels))

    def solve_components(self, instance: Instance, context: SolveContext) -> SolvedComponents | None:
        from rbig_ilp.solver.constraints.matching import MatchingSolution

        token = CancellationToken(self.parameters.matching_time_fraction * context.token.remaining, context.token)
        max_links = self.parameters.max_certified_links if context.certificate.is_recording else None
        matching = MatchingSolution(instance, self.source_ids, token, max_links)
        if not matching.solved_mask.any():
            return None
        if context.certificate.is_recording:
            matching.certify(context.certificate)
        return matching.to_components()

    def _link_groups(self, members: Int32Array | Int64Array, groups: Int64Array) -> Int32Array:
        """Return all pairs of each small group, and a path through each large one."""
        is_small = count_group_sizes(groups) <= self.parameters.max_clique_size
        return enumerate_group_pairs(members, groups, np.where(is_small, len(members), 1))
