"""The results of each component, kept between solves."""

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import BoolArray, Int32Array, Int64Array
from rbig_ilp.solver.scaling import MAX_EXACT_SUM, is_proven
from rbig_ilp.solver.separators.cuts import CutPool

RELATIVE_ROUNDING_ERROR = 1e-15  # more than one sum of floats can lose, relative to its terms

NodeIndices = int | Int32Array | Int64Array


class ComponentCache:
    """Clusters and components are named by one of their nodes.

    Invariant: unless one of them is dirty, no positive edge joins two components, and the clustering of a component is
    optimal with the stored cost and bound.

    Attributes
    ----------
    labels, components
        The cluster and the component of each node.
    costs, lower_bounds, dirty
        Stored at the node that names a component, and 0 elsewhere. It is dirty if it has changed since its last solve,
        or was not proven by it.
    cuts
        By component: the root cuts of its last solve, with duals in real weights.
    """

    def __init__(self, n: int) -> None:
        self.labels = np.arange(n, dtype=np.int32)
        self.components = np.arange(n, dtype=np.int32)
        self.costs = np.zeros(n)
        self.lower_bounds = np.zeros(n)
        self.dirty = np.ones(n, np.bool_)
        self.cuts: dict[int, CutPool] = {}

    @property
    def dirty_node_mask(self) -> BoolArray:
        return self.dirty[self.components]

    def copy(self) -> "ComponentCache":
        clone = ComponentCache(0)
        vars(clone).update({name: value.copy() for name, value in vars(self).items()})
        return clone

    def add_node(self) -> None:
        """Append a node as a solved component of its own."""
        node = np.int32(len(self.labels))
        self.labels = np.append(self.labels, node)
        self.components = np.append(self.components, node)
        self.costs = np.append(self.costs, 0)
        self.lower_bounds = np.append(self.lower_bounds, 0)
        self.dirty = np.append(self.dirty, False)

    def invalidate_components(self, nodes: NodeIndices) -> None:
        """Mark the components of `nodes` as dirty."""
        self.dirty[self.components[nodes]] = True

    def store_clustering(self, nodes: NodeIndices, components: NodeIndices, labels: NodeIndices) -> None:
        """Assign `nodes` to components that are clean and cost nothing, until `store_result` says otherwise."""
        self.components[nodes] = components
        self.labels[nodes] = labels
        self.store_result(nodes, 0, 0, True)

    def store_result(
        self, components: NodeIndices, costs: ArrayLike, lower_bounds: ArrayLike, proven: ArrayLike
    ) -> None:
        self.costs[components] = costs
        self.lower_bounds[components] = lower_bounds
        self.dirty[components] = np.logical_not(proven)

    def merge_components(self, i: int, j: int) -> None:
        """Merge the components of nodes i and j, whose clusterings are optimal together."""
        survivor, absorbed = int(self.components[i]), int(self.components[j])
        if survivor == absorbed:
            return
        both = [survivor, absorbed]
        self.components[self.components == absorbed] = survivor
        self.store_result(survivor, self.costs[both].sum(), self.lower_bounds[both].sum(), not self.dirty[both].any())
        self.store_result(absorbed, 0, 0, True)
        self.cuts[survivor] = CutPool.concatenate([self.cuts.pop(component, CutPool()) for component in both])

    def pop_dirty_cuts(self) -> dict[int, CutPool]:
        """Remove and return the cuts of each dirty component."""
        dirty_components = np.flatnonzero(self.dirty).tolist() if self.cuts else []
        return {component: self.cuts.pop(component) for component in dirty_components if component in self.cuts}

    def preserves_optimality(self, i: int, j: int, weight_change: float) -> bool:
        """Return whether the change favours no clustering more than the current one."""
        return weight_change >= 0 if self.labels[i] == self.labels[j] else weight_change <= 0

    def apply_weight_change(self, i: int, j: int, old_weight: float, new_weight: float) -> None:
        """Update the cost and the bound after a change that keeps the clustering's distance to the optimum."""
        sign = -1 if self.labels[i] == self.labels[j] else 1
        cost_change = max(sign * new_weight, 0) - max(sign * old_weight, 0)
        if not cost_change:
            return
        component = self.components[i]
        cost = self.costs[component] + cost_change
        rounding_error = RELATIVE_ROUNDING_ERROR * (self.costs[component] + abs(cost_change))
        lower_bound = self.lower_bounds[component] + cost_change - rounding_error
        proven = not self.dirty[component] and is_proven(max(cost, 0), lower_bound, integral=False)
        self.store_result(component, cost, lower_bound, proven)

    def round_to_integers(self) -> None:
        """With integral weights, costs are integers, and only a bound that reaches its cost is a proof."""
        is_exact = self.costs < MAX_EXACT_SUM
        self.costs = np.rint(self.costs)
        self.lower_bounds = np.minimum(np.ceil(self.lower_bounds), self.costs)
        self.dirty |= is_exact & (self.lower_bounds < self.costs)


class WarmCuts:
    """Takes the cuts of the dirty components out of a cache, and hands them to the components that replace those."""

    def __init__(self, cache: ComponentCache) -> None:
        self._pools = cache.pop_dirty_cuts()
        node_count = len(cache.components) if self._pools else 0
        self._old_components = cache.components[:node_count].copy()
        self._local_indices = np.full(node_count, -1, np.int32)

    def extract(self, nodes: Int32Array) -> CutPool:
        """Return the cuts that lie within `nodes`, on the indices into `nodes`."""
        if not self._pools:
            return CutPool()
        old_components = np.unique(self._old_components[nodes]).tolist()
        pools = [self._pools[component] for component in old_components if component in self._pools]
        self._local_indices[nodes] = np.arange(len(nodes))
        cuts = CutPool.concatenate(pools).remap_nodes(self._local_indices)
        self._local_indices[nodes] = -1
        return cuts
