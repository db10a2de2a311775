import math

import numpy as np
import pytest

from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.thread_pool import WorkStealingPool
from rbig_ilp.solver.relaxations.column_generation import pricing
from rbig_ilp.solver.relaxations.column_generation.pool import ColumnSet
from rbig_ilp.solver.relaxations.column_generation.tabu import price_by_tabu_search
from tests.solver.graphs import generate_graph

N = 10
SUBSETS = (np.arange(1, 1 << N)[:, None] >> np.arange(N)) & 1


def generate_pricing_problem(seed):
    """Return weights, duals, (value, reduced cost) of each cohesive cluster, and the maximum reduced cost."""
    graph = generate_graph(seed, N, density=1.0)
    weights = np.zeros((N, N), np.int64)
    weights[graph.u, graph.v] = weights[graph.v, graph.u] = graph.w
    duals = np.random.default_rng(seed).integers(0, 5, N)
    affinities = (SUBSETS @ np.maximum(weights, -1000)) * SUBSETS
    values = affinities.sum(axis=1) // 2
    is_cohesive = ((affinities > 0) == SUBSETS).all(axis=1)
    reduced_costs = values - SUBSETS @ duals
    all_columns = {
        frozenset(np.flatnonzero(SUBSETS[k]).tolist()): (values[k], reduced_costs[k])
        for k in np.flatnonzero(is_cohesive)
    }
    return pricing.clip_negative_weights(weights), duals, all_columns, max(reduced_costs.max(), 0)


def convert_to_dict(clusters, duals):
    sets = [frozenset(nodes.tolist()) for nodes in np.split(clusters.members, clusters.indptr[1:])[:-1]]
    assert len(set(sets)) == len(sets)
    return dict(zip(sets, zip(clusters.values, clusters.compute_reduced_costs(duals), strict=True), strict=True))


@pytest.mark.parametrize("min_parallel_steps", [0, math.inf])
def test_exact_pricing_finds_the_maximum_reduced_cost_and_every_cohesive_cluster(min_parallel_steps):
    parameters = pricing.PricingParameters(min_parallel_steps=min_parallel_steps)
    for seed in range(60):
        weights, duals, all_columns, max_reduced_cost = generate_pricing_problem(seed)
        pricer = pricing.ExactPricer(weights, duals, CancellationToken(), WorkStealingPool(1), parameters)
        min_reduced_cost = max_reduced_cost - seed % 9
        assert convert_to_dict(pricer.find_improving_columns(math.inf), duals).items() <= all_columns.items()
        assert pricer.suffix_bounds[0] == max_reduced_cost
        expected = {nodes: entry for nodes, entry in all_columns.items() if entry[1] >= min_reduced_cost}
        assert convert_to_dict(pricer.enumerate_columns(min_reduced_cost, 10_000, math.inf), duals) == expected


def test_enumeration_returns_none_if_the_pool_overflows():
    weights, duals, all_columns, _ = generate_pricing_problem(0)
    pricer = pricing.ExactPricer(weights, duals, CancellationToken(), WorkStealingPool(1))
    pricer.find_improving_columns(math.inf)
    assert pricer.enumerate_columns(-1000, len(all_columns) - 1, math.inf) is None


def test_tabu_search_returns_cohesive_clusters_with_their_true_weight():
    column_count = 0
    for seed in range(30):
        weights, duals, all_columns, _ = generate_pricing_problem(seed)
        clusters = convert_to_dict(price_by_tabu_search(weights, duals, ColumnSet(), np.arange(N)), duals)
        assert clusters.items() <= all_columns.items()
        column_count += len(clusters)
    assert column_count > 20
