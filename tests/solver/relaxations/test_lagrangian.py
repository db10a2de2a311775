from dataclasses import replace

import numpy as np
import pytest

from rbig_ilp.solver.relaxations.lagrangian import add_cuts_to_bound, compute_lagrangian_bound, reweight_bound
from rbig_ilp.solver.separators.cuts import CutMatrix, CutPool
from rbig_ilp.solver.separators.triangles import separate_triangles, to_symmetric_matrix
from rbig_ilp.solver.separators.two_partitions import separate_two_partitions
from tests.solver.graphs import count_cuts, enumerate_graph_costs, enumerate_incidence_vectors, generate_graph


def generate_cut_pool(graph, seed, duals=(0, 0, 0, 1, 2)):
    rng = np.random.default_rng(seed)
    x = to_symmetric_matrix(graph.n, rng.random(graph.m))
    cuts = np.append(separate_triangles(x, 0.01, seed), separate_two_partitions(x, 0.01, rng.random(14)))
    return CutPool(cuts, rng.choice(duals, count_cuts(cuts)).astype(float))


@pytest.mark.parametrize("duals", [(0, 0, 0, 1, 2), (-5, np.nan, np.inf, 1e30, 2.0**58, 0.5, 1)])
def test_arbitrary_duals_give_a_valid_bound_and_valid_reduced_costs(duals):
    for seed in range(40):
        graph = generate_graph(seed, density=1.0)
        bound = compute_lagrangian_bound(graph, CutMatrix.from_pool(graph, generate_cut_pool(graph, seed, duals)))
        disagrees = (enumerate_incidence_vectors(graph) == 1) != (bound.reduced_costs > 0)
        assert (
            bound.value + (disagrees * np.abs(bound.reduced_costs)).max(axis=1) <= enumerate_graph_costs(graph)
        ).all()


def test_an_updated_bound_equals_a_recomputed_one():
    for seed in range(20):
        graph = generate_graph(seed, density=1.0)
        changed = replace(graph, w=np.where(graph.forbidden, graph.w, graph.w + np.arange(graph.m) % 3 - 1))
        first, second = generate_cut_pool(graph, seed), generate_cut_pool(graph, seed + 100)
        updated = reweight_bound(compute_lagrangian_bound(graph, CutMatrix.from_pool(graph, first)), graph, changed)
        updated = add_cuts_to_bound(updated, CutMatrix.from_pool(changed, second))
        expected = compute_lagrangian_bound(changed, CutMatrix.from_pool(changed, CutPool.concatenate([first, second])))
        assert (updated.value, updated.reduced_costs.tolist()) == (expected.value, expected.reduced_costs.tolist())
