"""An instance together with its objective and constraints. The checker uses it too, so it never imports the solver."""

from dataclasses import dataclass, replace

import numpy as np

from rbig_ilp.arrays import BoolArray, Int64Array
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.modularity import Modularity
from rbig_ilp.model.partition import canonicalize_labels, join_partitions
from rbig_ilp.model.previous import PreviousClustering
from rbig_ilp.model.sources import RestrictedSources, find_source_conflicts


@dataclass(frozen=True, eq=False)
class Problem:
    """What a solve minimises, and subject to what.

    Attributes
    ----------
    original_instance
        The input as it was read.
    source_ids
        Two nodes with the same non-negative id must be in different clusters. None if there is no such constraint.
    modularity
        The objective, if it is modularity and not the instance's own cost.
    previous
        The earlier clustering whose cluster ids are carried over.
    restricted_sources
        The names behind `source_ids`.
    """

    original_instance: Instance
    source_ids: Int64Array | None = None
    modularity: Modularity | None = None
    previous: PreviousClustering | None = None
    restricted_sources: RestrictedSources = RestrictedSources()

    @property
    def instance(self) -> Instance:
        """The instance whose cost is minimised."""
        return self.original_instance if self.modularity is None else self.modularity.instance

    def compute_cost(self, labels: Int64Array) -> float:
        """Return the cost of any clustering, including the pairs that modularity omits from `instance`."""
        return self.original_instance.cost(labels) if self.modularity is None else self.modularity.compute_cost(labels)

    def extract_subproblem(self, node_mask: BoolArray) -> "Problem":
        """Return the problem of minimising the cost of `instance` on the nodes in `node_mask`, with all constraints."""
        source_ids = None if self.source_ids is None else self.source_ids[node_mask]
        return Problem(self.instance.extract_subgraph(node_mask), source_ids)

    def replace_instance(self, instance: Instance) -> "Problem":
        """Return the problem with the same objective and options for another input on the same nodes."""
        modularity = self.modularity and Modularity.from_network(instance, self.modularity.resolution)
        return replace(self, original_instance=instance, modularity=modularity)

    def append_node_attributes(self, source: str) -> "Problem":
        """Extend the per-node arrays by a new record from `source`. `replace_instance` must follow."""
        restricted_sources = self.restricted_sources.add_source(source)
        source_ids = (
            None if self.source_ids is None else np.append(self.source_ids, restricted_sources.to_ids([source]))
        )
        previous = self.previous and replace(
            self.previous, cluster_indices=np.append(self.previous.cluster_indices, -1)
        )
        return replace(self, source_ids=source_ids, previous=previous, restricted_sources=restricted_sources)

    def find_violating_nodes(self, labels: Int64Array) -> BoolArray:
        """Return a mask of the nodes at which `labels` violates a constraint."""
        mask = np.zeros(len(labels), np.bool_)
        if self.source_ids is not None:
            mask = find_source_conflicts(self.source_ids, labels)
        instance = self.original_instance
        for links, expected_together in ((instance.must_link, True), (instance.cannot_link, False)):
            mask[links[(labels[links[:, 0]] == labels[links[:, 1]]) != expected_together]] = True
        return mask

    def crossover_partitions(self, labels: Int64Array, preferred: Int64Array) -> Int64Array:
        """Replace blocks of the feasible `labels` by `preferred` wherever that is feasible and costs no more.

        The blocks are those of the join of the two partitions. Both cut all edges between blocks, so each block
        can be chosen independently.
        """
        instance = self.instance
        labels = canonicalize_labels(labels)
        preferred = canonicalize_labels(preferred)
        blocks = join_partitions(labels, preferred)
        u, v = instance.u, instance.v
        difference = (preferred[u] == preferred[v]).astype(np.int8) - (labels[u] == labels[v])
        changed = np.flatnonzero(difference)
        savings = np.bincount(blocks[u[changed]], difference[changed] * instance.w[changed], len(labels))
        use_preferred = savings >= 0
        use_preferred[blocks[self.find_violating_nodes(preferred)]] = False
        return canonicalize_labels(np.where(use_preferred[blocks], preferred + len(labels), labels))
