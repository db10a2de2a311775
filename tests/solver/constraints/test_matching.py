from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import rbig_ilp
from rbig_ilp.certificate.checker.verifier import verify
from rbig_ilp.formats.problem_loader import load_problem
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.constraints import assignment
from rbig_ilp.solver.constraints.matching import MatchingSolution
from tests.brute_force import compute_optimum, generate_instance
from tests.solver.constraints.test_one_per_source import add_source_links


def build_bipartite_instance(matrix):
    u, v = np.nonzero(matrix)
    nodes = [str(i) for i in range(sum(matrix.shape))]
    instance = rbig_ilp.Instance.from_pairs(nodes, u, v + len(matrix), matrix[u, v])
    return replace(instance, sources=["a"] * len(matrix) + ["b"] * matrix.shape[1])


def solve_and_verify(instance, path, one_per_source=True, **options):
    result = rbig_ilp.solve(instance, one_per_source=one_per_source, certificate=path, **options)
    verification = verify(instance, path, source_ids=load_problem(instance, one_per_source=one_per_source).source_ids)
    assert (verification.status, list(verification.labels)) == (result.status, list(result.labels))
    return result


@pytest.mark.parametrize("seed", range(90))
def test_two_sources_agree_with_enumeration(seed, tmp_path):
    instance = generate_instance(seed, 8, constraints=seed % 4)
    side = np.random.default_rng(seed).permutation(8) < 4
    one_per_source = True if seed % 2 else ["True"]
    instance = replace(instance, sources=list(map(str, side)))
    if seed % 5:  # no pairs within a source
        instance = replace(instance, w=instance.w * (side[instance.u] != side[instance.v]))
    best = compute_optimum(add_source_links(instance, np.where(side, 0, 1 if seed % 2 else -1)))
    if best == np.inf:
        with pytest.raises(rbig_ilp.InputError):
            rbig_ilp.solve(instance, one_per_source=one_per_source)
    else:
        result = solve_and_verify(instance, tmp_path / "proof", one_per_source)
        assert (result.status, result.cost) == ("optimal", pytest.approx(best))


@pytest.mark.parametrize("seed", range(12))
def test_large_matchings_agree_with_scipy_and_need_no_search(seed, tmp_path):
    rng = np.random.default_rng(seed)
    shape = rng.integers(60, 120, 2)
    values = [np.ones(shape), rng.integers(1, 9, shape), rng.normal(1, 1, shape) * 1e-9][seed % 3]
    matrix = values * (rng.random(shape) < [0.04, 0.1, 1, 0.02][seed % 4])
    result, gains = solve_and_verify(build_bipartite_instance(matrix), tmp_path / "proof"), np.maximum(matrix, 0)
    best = gains.sum() - gains[linear_sum_assignment(gains, maximize=True)].sum()
    assert (result.status, result.cost, result.tree_nodes) == ("optimal", pytest.approx(best, 1e-9, 0), 0)


def test_a_stopped_matching_has_a_valid_bound(monkeypatch, tmp_path):
    instance = build_bipartite_instance(np.random.default_rng(0).random((30, 30)))
    best = rbig_ilp.solve(instance, one_per_source=True).cost
    monkeypatch.setattr(assignment, "WORK_PER_CALL", 100)
    result = solve_and_verify(instance, tmp_path / "proof", time_limit=0)
    assert (result.status, result.cluster_count, result.unproven_nodes) == ("time_limit", 30, 60)
    assert result.lower_bound < best <= result.cost


def test_a_component_of_tiny_weights_is_left_to_the_solver(tmp_path):
    instance = build_bipartite_instance(np.array([[1e12, 0, 0], [0, 3.1e-9, 2.1e-9], [0, 2.2e-9, 0]]))
    source_ids = np.repeat([0, 1], 3)
    assert list(np.flatnonzero(MatchingSolution(instance, source_ids, CancellationToken(), None).solved_mask)) == [0, 3]
    result = solve_and_verify(instance, tmp_path / "proof")
    assert (result.status, result.cost) == ("optimal", 3.1e-9)
