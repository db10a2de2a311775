"""Decomposing a clustering's excess over an optimum into independent blocks.

The blocks are those of the join of the two partitions. Both cut every edge between blocks, so the difference in cost
is a sum over the blocks, and each block can be replaced on its own.
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import Int64Array
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import join_partitions

MAX_REPORTED_NODES = 10
MAX_REPORTED_PAIRS = 3


@dataclass(frozen=True)
class SuboptimalBlock:
    """A minimal set of nodes whose reclustering lowers the cost. The fields are the JSON keys of a mistake.

    Attributes
    ----------
    excess
        The cost that reclustering saves.
    size
        The number of nodes.
    clusters, optimal_clusters
        The number of clusters that the clustering and the optimum form on these nodes.
    nodes
        The first few node ids.
    pairs
        The heaviest edges that the clustering violates and the optimum does not, as (left, right, weight).
    """

    excess: float
    size: int
    clusters: int
    optimal_clusters: int
    nodes: list[str]
    pairs: list[tuple[str, str, float]]


class BlockComparison:
    """The excess of `labels` over `optimum` in each block. All labels must be less than the node count."""

    def __init__(self, instance: Instance, labels: Int64Array, optimum: Int64Array, tolerance: float) -> None:
        self.instance = instance
        self.labels = labels
        self.optimum = optimum
        u, v = instance.u, instance.v
        joined_mask = labels[u] == labels[v]
        self.differing_edges = np.flatnonzero(joined_mask != (optimum[u] == optimum[v]))
        self.edge_excesses = np.where(joined_mask[self.differing_edges], -1, 1) * instance.w[self.differing_edges]
        self.node_blocks = join_partitions(labels, optimum)
        self.edge_blocks = self.node_blocks[u[self.differing_edges]]
        self.block_excesses = np.bincount(self.edge_blocks, self.edge_excesses, 2 * instance.n)
        # The tolerance is relative to each block's own weight, so that errors cannot accumulate over blocks.
        block_weights = np.bincount(self.edge_blocks, np.abs(self.edge_excesses), 2 * instance.n)
        self.block_excesses[self.block_excesses <= tolerance * block_weights] = 0

    def build_nearest_optimum(self) -> Int64Array:
        """Return the optimum, changed to agree with the clustering in every block without excess."""
        return np.where(self.block_excesses[self.node_blocks] > 0, self.optimum, self.labels + self.instance.n)

    def list_suboptimal_blocks(self, max_count: int) -> list[SuboptimalBlock]:
        """Return the blocks with the largest excess, in descending order."""
        blocks = np.flatnonzero(self.block_excesses)
        order = np.argsort(-self.block_excesses[blocks], kind="stable")
        return [self._describe_block(block) for block in blocks[order[:max_count]]]

    def _describe_block(self, block: int) -> SuboptimalBlock:
        instance = self.instance
        members = np.flatnonzero(self.node_blocks == block)
        violated = np.flatnonzero((self.edge_blocks == block) & (self.edge_excesses > 0))
        order = np.argsort(-self.edge_excesses[violated], kind="stable")
        reported_edges = self.differing_edges[violated[order[:MAX_REPORTED_PAIRS]]]
        return SuboptimalBlock(
            excess=float(self.block_excesses[block]),
            size=len(members),
            clusters=int(np.count_nonzero(np.bincount(self.labels[members]))),
            optimal_clusters=int(np.count_nonzero(np.bincount(self.optimum[members]))),
            nodes=[instance.nodes[node] for node in members[:MAX_REPORTED_NODES].tolist()],
            pairs=[
                (instance.nodes[instance.u[edge]], instance.nodes[instance.v[edge]], float(instance.w[edge]))
                for edge in reported_edges
            ],
        )
