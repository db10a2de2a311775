import signal
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import rbig_ilp
from rbig_ilp.certificate.checker.verifier import verify
from rbig_ilp.formats.problem_loader import load_problem
from rbig_ilp.model.problem import Problem
from rbig_ilp.solver.constraints.one_per_source import OnePerSourceHandler
from rbig_ilp.solver.parameters import SolverParameters
from rbig_ilp.solver.search_parameters import OnePerSourceParameters
from tests.brute_force import compute_optimum, generate_instance


def add_source_links(instance, source_ids):
    same_source_pairs = [(a, b) for a, b in combinations(range(instance.n), 2) if source_ids[a] == source_ids[b] >= 0]
    return replace(instance, cannot_link=np.array([*instance.cannot_link, *same_source_pairs], np.int32).reshape(-1, 2))


def generate_giant_component(n, seed=0):
    """One sparse component with three sources."""
    rng = np.random.default_rng(seed)
    u, v = np.repeat(np.arange(n), 3), rng.integers(0, n, 3 * n)
    instance = rbig_ilp.Instance.from_pairs([str(i) for i in range(n)], u, v, rng.integers(1, 9, 3 * n))
    return replace(instance, sources=["abc"[i % 3] for i in range(n)])


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_the_constraint_is_solved_exactly_and_certified(seed, lazy, tmp_path):
    instance = generate_instance(seed, 8, constraints=seed % 4)
    sources = list(np.random.default_rng(seed).permutation(list("aaabbbcc")))
    options = {"one_per_source": True if seed % 2 else ["a", "c"], "sources": sources}
    if lazy:
        options["parameters"] = SolverParameters(one_per_source=OnePerSourceParameters(0, 0, max_clique_size=0))
    source_ids = np.array([-1 if name == "b" and not seed % 2 else "abc".index(name) for name in sources])
    best = compute_optimum(add_source_links(instance, source_ids))
    if best == np.inf:
        with pytest.raises(rbig_ilp.InputError, match="must-links join them"):
            rbig_ilp.solve(instance, **options)
        return
    start = np.zeros(8) if seed % 5 == 0 else None
    result = rbig_ilp.solve(instance, start=start, certificate=tmp_path / "proof", **options)
    assert (result.status, result.cost, result.lower_bound) == ("optimal", pytest.approx(best), pytest.approx(best))
    assert not Problem(instance, source_ids).find_violating_nodes(result.labels).any()
    assert verify(instance, tmp_path / "proof", source_ids=source_ids).status == "optimal"


@pytest.mark.parametrize("limits", [{"time_limit": 0}, {"time_limit": 0.3}, {"gap": 0.9}])
def test_a_stopped_solve_still_satisfies_the_constraint(limits, tmp_path):
    instance = generate_giant_component(600)
    result = rbig_ilp.solve(instance, one_per_source=True, certificate=tmp_path / "proof", **limits)
    assert result.status == ("gap_limit" if "gap" in limits else "time_limit")
    assert len(set(zip(result.labels, instance.sources, strict=True))) == instance.n
    assert result.lower_bound < result.cost == instance.cost(result.labels) < 0.8 * instance.w.sum()
    assert verify(instance, tmp_path / "proof", source_ids=np.arange(instance.n) % 3).cost == result.cost


def test_a_giant_component_gets_links_in_proportion_to_its_pairs():
    problem = load_problem(generate_giant_component(20_000), one_per_source=True)
    propagation = OnePerSourceHandler.from_problem(problem, SolverParameters()).propagate(problem.instance)
    assert propagation.incomplete_mask.any()
    assert len(propagation.cannot_links) < 5 * len(problem.instance.w)


def test_a_long_chain_is_proven():
    n = 600
    weights = np.random.default_rng(0).integers(1, 20, n - 1)
    chain = rbig_ilp.Instance.from_pairs([str(i) for i in range(n)], range(n - 1), range(1, n), weights)
    kept = [0, 0, weights[0]]  # the most weight that runs of up to three nodes can keep
    for end in range(3, n + 1):
        kept.append(max(kept[end - size] + weights[end - size : end - 1].sum() for size in (1, 2, 3)))
    result = rbig_ilp.solve(chain, one_per_source=True, sources=np.arange(n) % 3)
    assert (result.status, result.cost) == ("optimal", weights.sum() - kept[-1])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"one_per_source": True}, "which source"),
        ({"one_per_source": ["z"], "sources": "aab"}, "no source 'z'"),
        ({"one_per_source": True, "sources": {0: "a", 1: "b"}}, "no source, such as '2'"),
        ({"one_per_source": True, "sources": "ab"}, "2 sources for 3 nodes"),
    ],
)
def test_unclear_sources_are_rejected(options, words):
    with pytest.raises(rbig_ilp.InputError, match=words):
        rbig_ilp.solve(np.ones((3, 3)), **options)


def test_ctrl_c_gives_labels_that_satisfy_the_constraint():
    instance = generate_giant_component(600)
    result = rbig_ilp.solve(instance, one_per_source=True, progress=lambda _: signal.raise_signal(signal.SIGINT))
    assert result.status == "interrupted"
    assert len(set(zip(result.labels, instance.sources, strict=True))) == instance.n


def test_a_record_without_pairs_needs_no_source():
    matrix = np.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    assert rbig_ilp.solve(matrix, one_per_source=True, sources={0: "a", 1: "b"}).clusters() == [{0, 1}, {2}]
