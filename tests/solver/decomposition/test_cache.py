import numpy as np
import pytest

from rbig_ilp.solver.decomposition.cache import ComponentCache, WarmCuts
from rbig_ilp.solver.separators.base import encode_cut
from rbig_ilp.solver.separators.cuts import CYCLE, CutPool


@pytest.fixture
def cache():
    """Two proven components: the clusters {0, 1} {2} at cost 5, and the cluster {3, 4, 5} at cost 2."""
    cache = ComponentCache(6)
    cache.store_clustering(np.arange(6), np.array([0, 0, 0, 3, 3, 3]), np.array([0, 0, 2, 3, 3, 3]))
    cache.store_result(np.array([0, 3]), [5, 2], [5, 2], True)
    cache.cuts = {first: CutPool(encode_cut(CYCLE, range(first, first + 3)), np.ones(1)) for first in (0, 3)}
    return cache


def test_invalidation_affects_only_the_component_of_the_node(cache):
    cache.invalidate_components(4)
    assert cache.dirty_node_mask.tolist() == [False] * 3 + [True] * 3
    assert WarmCuts(cache).extract(np.array([2, 3, 4, 5], np.int32)).packed_cuts[-3:].tolist() == [1, 2, 3]
    assert list(cache.cuts) == [0]


def test_merging_adds_costs_bounds_and_cuts_and_stays_dirty(cache):
    cache.invalidate_components(3)
    cache.merge_components(1, 5)
    assert (cache.costs.sum(), cache.costs[0], cache.lower_bounds[0], len(cache.cuts[0].duals)) == (7, 7, 7, 2)
    assert cache.dirty_node_mask.all()


def test_only_a_change_towards_the_clustering_preserves_optimality(cache):
    changes = [(0, 1, 1), (0, 1, -1), (0, 2, 1), (0, 2, -1)]
    assert [cache.preserves_optimality(*change) for change in changes] == [True, False, False, True]


def test_weakening_a_cut_edge_lowers_cost_and_bound_alike(cache):
    cache.apply_weight_change(0, 2, 3.0, 1.0)
    assert 3 - 1e-12 < cache.lower_bounds[0] <= cache.costs[0] == 3
    cache.round_to_integers()
    assert (cache.lower_bounds[0], cache.dirty.any()) == (3, False)


def test_a_change_that_cancels_the_digits_of_the_bound_invalidates_the_component(cache):
    cache.store_result(0, 1e20, 1e20, True)
    cache.apply_weight_change(0, 2, 1e20, 1.0)
    assert cache.dirty[0]


def test_a_copy_is_independent_and_a_new_node_is_solved(cache):
    clone = cache.copy()
    clone.add_node()
    clone.invalidate_components(0)
    clone.pop_dirty_cuts()
    assert (clone.labels[6], clone.dirty_node_mask[6]) == (6, False)
    assert (len(cache.labels), cache.dirty.any(), len(cache.cuts)) == (6, False, 2)
