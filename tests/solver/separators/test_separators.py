"""Every run_separator cut is valid for all clusterings and violated by the fractional solution."""

from itertools import product

import numpy as np
import pytest

from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.separators.cuts import CYCLE, HEADER_SIZE, ODD_WHEEL, CutPool
from rbig_ilp.solver.separators.cycles import CycleParameters, pack_cycles, separate_cycles
from rbig_ilp.solver.separators.odd_wheels import separate_odd_wheels
from rbig_ilp.solver.separators.shrunk_wheels import separate_shrunk_wheels
from rbig_ilp.solver.separators.triangles import separate_triangles, to_symmetric_matrix
from rbig_ilp.solver.separators.two_partitions import separate_two_partitions
from tests.brute_force import enumerate_partitions
from tests.solver.graphs import count_cuts, enumerate_incidence_vectors, generate_graph, to_inequalities

SEPARATORS = {
    "triangles": lambda graph, x, rng: separate_triangles(to_symmetric_matrix(graph.n, x), 0.01, 5),
    "two-partitions": lambda graph, x, rng: separate_two_partitions(
        to_symmetric_matrix(graph.n, x), 0.01, rng.random(40)
    ),
    "wheels": lambda graph, x, rng: separate_odd_wheels(
        *[to_symmetric_matrix(graph.n, x)] * 2, 0.01, 3, rng.random(graph.n)
    ),
    "cycles": lambda graph, x, rng: separate_cycles(graph, x, 0.01, 5),
}


def run_separator(name, seed):
    rng = np.random.default_rng(seed)
    graph = generate_graph(2 * seed, n=8, density=0.45 if name == "cycles" else 1.0)
    x = rng.choice([0, 0, 0.5, 0.5, 0.4, 1, 0.9], graph.m)
    return graph, x, SEPARATORS[name](graph, x, rng)


@pytest.mark.parametrize("name", SEPARATORS)
def test_cuts_are_valid_and_violated(name):
    cut_count = 0
    for seed in range(25):
        graph, x, cuts = run_separator(name, seed)
        matrix, rhs = to_inequalities(graph, cuts)
        assert len(rhs) == count_cuts(cuts)
        assert (enumerate_incidence_vectors(graph) @ matrix.T <= rhs).all()
        assert (matrix @ x > rhs).all()
        cut_count += len(rhs)
    assert cut_count > 10


@pytest.mark.parametrize("name", SEPARATORS)
def test_cuts_stay_valid_through_a_contraction(name):
    cut_count = 0
    for seed in range(25):
        graph, _, cuts = run_separator(name, seed)
        groups = enumerate_partitions(8)[-1 - 7 * seed].astype(np.int32)
        contracted = graph.contract(groups).graph
        matrix, rhs = to_inequalities(
            contracted, CutPool(cuts, np.ones(count_cuts(cuts))).remap_nodes(groups).packed_cuts
        )
        assert (enumerate_incidence_vectors(contracted) @ matrix.T <= rhs).all()
        cut_count += len(rhs)
    assert cut_count > 5


@pytest.mark.parametrize(("name", "density"), [("triangles", 1.0), ("cycles", 0.7)])
def test_an_integral_point_has_no_cut_iff_it_is_a_clustering(name, density):
    graph = generate_graph(4, n=5, density=density)
    clusterings = set(map(tuple, enumerate_incidence_vectors(graph).tolist()))
    for x in product([0, 1], repeat=graph.m):
        assert (len(SEPARATORS[name](graph, np.array(x, float), None)) == 0) == (x in clusterings)


def test_cycles_have_no_chord():
    for seed in range(25):
        graph, _, cuts = run_separator("cycles", seed)
        while len(cuts):
            nodes, cuts = cuts[HEADER_SIZE:][: cuts[1]], cuts[HEADER_SIZE + cuts[1] :]
            assert (np.isin(graph.u, nodes) & np.isin(graph.v, nodes)).sum() == len(nodes)


@pytest.mark.parametrize("hub_degree", [3, 100])
def test_packing_respects_the_weights_and_leaves_no_conflicted_cycle(hub_degree):
    for seed in range(25):
        graph = generate_graph(2 * seed, n=12, density=0.4)
        pool = pack_cycles(graph, CancellationToken(), CycleParameters(hub_degree=hub_degree))
        residuals = graph.w - pool.duals @ to_inequalities(graph, pool.packed_cuts)[0]
        assert (residuals * graph.w >= 0).all()
        residual_graph = Graph(graph.n, graph.u, graph.v, residuals.astype(np.int64))
        assert residual_graph.compute_cost(residual_graph.split_disconnected_clusters(np.zeros(graph.n, np.int32))) == 0


def test_a_wheel_whose_hub_is_a_supernode_is_found_on_added_pairs():
    spokes, rim, hub = [(0, 2), (0, 3), (1, 4)], [(2, 3), (2, 4), (3, 4)], [(0, 1)]
    u, v = np.array(sorted(spokes + rim + hub), np.int32).T.copy()
    x = np.array([0.5 if pair in spokes else float(pair in hub) for pair in zip(u, v, strict=True)])
    graph = Graph(5, u, v, np.ones(7, np.int64))
    wheels = separate_shrunk_wheels(graph, x, np.random.default_rng(0))
    extended, _, edge_map = graph.add_edges(wheels.u, wheels.v, 0, np.arange(5, dtype=np.int32))
    extended_x = np.empty(extended.m)
    extended_x[edge_map[graph.m :]] = wheels.x
    extended_x[edge_map[: graph.m]] = x
    matrix, rhs = to_inequalities(extended, wheels.packed_cuts)
    assert (wheels.packed_cuts[0], len(rhs)) == (ODD_WHEEL, 1)
    assert (enumerate_incidence_vectors(extended) @ matrix.T <= rhs).all()
    assert (matrix @ extended_x > rhs).all()


def test_cycles_stay_valid_and_violated_when_chord_removal_hits_its_work_limit():
    cut_count = 0
    for seed in range(25):
        graph, x, _ = run_separator("cycles", seed)
        matrix, rhs = to_inequalities(graph, separate_cycles(graph, x, 0.01, 5, CycleParameters(max_chord_work=5)))
        assert (enumerate_incidence_vectors(graph) @ matrix.T <= rhs).all()
        assert (matrix @ x > rhs).all()
        cut_count += len(rhs)
    assert cut_count > 10


def test_remapping_a_cycle_of_a_million_nodes_removes_closed_subwalks():
    n = 1_000_000
    nodes = np.arange(n, dtype=np.int32)
    pool = CutPool(np.append(np.array([CYCLE, n, 0], np.int32), nodes), np.ones(1))
    node_map = nodes.copy()
    node_map[20] = 10
    expected = np.delete(nodes, np.s_[11:21])
    np.testing.assert_array_equal(pool.remap_nodes(node_map).packed_cuts, np.append([CYCLE, n - 10, 0], expected))


def test_packing_a_windmill_does_not_scan_the_hub_once_per_triangle():
    triangle_count = 50_000
    leaves = np.arange(1, 2 * triangle_count + 1, dtype=np.int32)
    u = np.append(np.zeros_like(leaves), leaves[::2])
    v = np.append(leaves, leaves[1::2])
    token = CancellationToken()
    polls = []
    token.on_check = lambda: polls.append(None)
    pool = pack_cycles(Graph(len(leaves) + 1, u, v, np.where(u == 0, 1, -2).astype(np.int64)), token)
    assert pool.duals.sum() == triangle_count
    assert len(polls) < 10  # one poll per kernel call
