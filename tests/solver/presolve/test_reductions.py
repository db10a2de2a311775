import numpy as np

from rbig_ilp.graph.components import join_pairs
from rbig_ilp.graph.graph import Graph
from rbig_ilp.model.instance import Instance
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.api import solve
from rbig_ilp.solver.presolve.base import Merge
from rbig_ilp.solver.presolve.blocks import split_into_blocks
from rbig_ilp.solver.presolve.elimination import solve_by_elimination
from rbig_ilp.solver.presolve.merges import MergeParameters, find_safe_merges
from rbig_ilp.solver.scaling import ScaledInstance
from tests.brute_force import enumerate_partitions
from tests.solver.graphs import enumerate_graph_costs, generate_graph


def generate_twin_graph(seed):
    """Seven nodes that are copies of four, of different sizes, with one weight disturbed."""
    rng = np.random.default_rng(seed)
    kind, size, signs = rng.integers(4, size=7), rng.integers(1, 4, 7), np.triu(rng.choice([-1, 1], (4, 4)), 1)
    u, v = np.triu_indices(7, 1)
    w = (signs + signs.T + np.eye(4, dtype=int))[kind[u], kind[v]] * size[u] * size[v]
    w[rng.integers(len(w))] += rng.integers(-3, 4)
    return Graph(7, u.astype(np.int32), v.astype(np.int32), w)


def test_all_merges_at_once_keep_the_optimum():
    rules = set()
    for seed in range(1500):
        graph = generate_twin_graph(seed) if seed % 3 == 0 else generate_graph(seed)
        rows = find_safe_merges(graph, MergeParameters())
        merge = Merge(join_pairs(graph.n, rows[:, 0], rows[:, 1]), rows)
        smaller, offset, _ = graph.contract(merge.groups)
        reduced_costs = enumerate_graph_costs(smaller)
        labels = merge.postsolve(enumerate_partitions(smaller.n)[reduced_costs.argmin()].astype(np.int32))
        assert graph.compute_cost(labels) == reduced_costs.min() + offset == enumerate_graph_costs(graph).min()
        rules.update(map(tuple, np.sign(rows[:, 2:]).tolist()))
    assert rules == {(0, 0), (0, 1), (1, 0), (1, 1)}


def test_the_optima_of_the_parts_combine_to_an_optimum():
    part_counts = set()
    for seed in range(400):
        graph = generate_graph(seed, n=8, density=0.35 if seed % 4 else 1.0)
        if (blocks := split_into_blocks(graph)) is None:
            continue
        uncut_mask = np.zeros(graph.m, np.bool_)
        cost_sum = 0
        for part in range(blocks.part_count):
            edges = blocks.get_edges(part)
            subgraph = graph.select_edges(edges)
            assert blocks.get_nodes(part).tolist() == sorted({*subgraph.u, *subgraph.v})
            costs = enumerate_graph_costs(subgraph)
            uncut_mask[edges] = subgraph.to_incidence_vector(enumerate_partitions(graph.n)[costs.argmin()])
            cost_sum += costs.min()
        assert graph.compute_cost(blocks.postsolve(uncut_mask)) == cost_sum == enumerate_graph_costs(graph).min()
        part_counts.add(blocks.part_count)
    assert max(part_counts) > 1


def test_elimination_finds_the_enumerated_optimum_or_declines():
    outcomes = []
    for seed in range(600):
        graph = generate_graph(seed, n=2 + seed % 7)
        labels = solve_by_elimination(graph, CancellationToken())
        outcomes.append(labels is not None)
        if graph.n <= 6 or labels is not None:
            assert graph.compute_cost(labels) == enumerate_graph_costs(graph).min()
    assert 500 < sum(outcomes) < 600


def test_elimination_agrees_with_the_tree_on_random_partial_k_trees():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        width, n = 2 + seed % 4, 60
        cliques = [list(range(width))]
        edges = []
        for node in range(width, n):
            clique = cliques[rng.integers(len(cliques))]
            edges += [(neighbor, node) for neighbor in clique]
            cliques.append([*rng.permutation(clique)[1:], node])
        u, v = rng.permutation(n)[np.array(edges).T]
        instance = Instance.from_pairs([str(i) for i in range(n)], u, v, rng.integers(-5, 7, len(u)))
        labels = solve_by_elimination(ScaledInstance.from_instance(instance).graph, CancellationToken())
        assert instance.cost(labels) == solve(instance, engine="highs").cost
