"""Deciding which cached components a change invalidates."""

import copy

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array, Int64Array
from rbig_ilp.model.instance import Instance
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.decomposition.cache import ComponentCache
from rbig_ilp.solver.reoptimization.sensitivity import SensitivityAnalysis, is_analysis_worthwhile


class ChangeTracker:
    """Keeps `cache` valid while the instance changes.

    A change that agrees with the clustering updates the cache at once. A weight change that disagrees is pending until
    the next solve, where sensitivity analysis may show that the clustering is still optimal.
    """

    def __init__(self, n: int) -> None:
        self.cache = ComponentCache(n)
        self._pending_weights: dict[tuple[int, int], tuple[float, float]] = {}  # the old and the new weight
        self._analysis: SensitivityAnalysis | None = None

    def copy(self) -> "ChangeTracker":
        clone = copy.copy(self)
        clone.cache = self.cache.copy()
        clone._pending_weights = dict(self._pending_weights)
        return clone

    def record_weight_change(self, i: int, j: int, old_weight: float, new_weight: float) -> None:
        cache = self.cache
        if (i, j) in self._pending_weights:
            self._pending_weights[i, j] = (self._pending_weights[i, j][0], new_weight)
        elif cache.preserves_optimality(i, j, new_weight - old_weight):
            cache.apply_weight_change(i, j, old_weight, new_weight)
        elif new_weight > 0 or cache.components[i] == cache.components[j]:
            self._pending_weights[i, j] = (old_weight, new_weight)

    def record_bulk_change(
        self, u: Int64Array, v: Int64Array, old_weights: Float64Array, new_weights: Float64Array
    ) -> None:
        """Invalidate the components of all changes but those that strengthen an edge which the clustering satisfies."""
        signs = np.where(self.cache.labels[u] == self.cache.labels[v], 1, -1)
        is_strengthened = (signs * old_weights >= 0) & (signs * new_weights >= signs * old_weights)
        is_invalidating = (old_weights != new_weights) & ~is_strengthened
        self.cache.invalidate_components(np.append(u[is_invalidating], v[is_invalidating]))
        self._invalidate_pending_changes()  # their new weights may be among those changed

    def record_constraints(self, pairs: Int32Array, together: bool) -> None:
        labels = self.cache.labels[pairs]
        self.cache.invalidate_components(pairs[(labels[:, 0] == labels[:, 1]) != together])

    def resolve_pending_changes(self, instance: Instance, context: SolveContext, may_analyze: bool) -> None:
        """Confirm the clustering for the pending changes, or invalidate their components."""
        pairs = list(self._pending_weights)
        if (
            pairs
            and may_analyze
            and not self.cache.dirty.any()
            and is_analysis_worthwhile(instance, len(pairs), context)
        ):
            analysis = SensitivityAnalysis.from_instance(instance, self._analysis, context.parameters.sensitivity)
            self._analysis, is_optimal = analysis.confirm_optimality(instance, self.cache.labels, pairs, context)
            if is_optimal:
                for i, j in pairs:
                    self.cache.merge_components(i, j)
                    self.cache.apply_weight_change(i, j, *self._pending_weights.pop((i, j)))
        self._invalidate_pending_changes()

    def _invalidate_pending_changes(self) -> None:
        if self._pending_weights:
            self.cache.invalidate_components(np.array(list(self._pending_weights), np.int32))
            self._pending_weights.clear()
