import numpy as np
import pytest

from rbig_ilp.queries import criteria

PAIRS = ["AB", "AC", "AD", "AE", "BC", "BD", "BE", "CD", "CE", "DE"]
W0 = np.array([0.8, 0.9, 0.3, -0.9, -0.2, -0.7, -0.7, -0.9, -0.7, 0.2])
FIGURE = (5, *np.triu_indices(5, 1), (W0 + 1) / 2)


def compute_marginals(n, u, v, p):
    """The 2-step marginals of all pairs, straight from their definition."""
    matrix = np.zeros((n, n))
    matrix[u, v] = matrix[v, u] = p
    complement = (1 - matrix) * np.prod(1 - matrix[:, None, :] * matrix[None, :, :], axis=2)
    return 1 - complement[np.triu_indices(n, 1)]


def compute_marginals_after_answer(n, u, v, p, answer):
    return np.array([compute_marginals(n, u, v, np.where(np.arange(len(p)) == e, answer, p)) for e in range(len(p))])


def test_the_criteria_pick_the_reference_pairs_of_the_papers_figure():
    p = FIGURE[3]
    assert compute_marginals(*FIGURE)[0] == pytest.approx(75557173 / 80000000)
    entropy = criteria.compute_uncertainty(compute_marginals(*FIGURE)).sum()
    assert entropy == pytest.approx(7.23060, abs=1e-5)

    uncertainty = criteria.compute_uncertainty(p)
    force = criteria.compute_weak_force(*FIGURE[:3], W0)
    for scores in (uncertainty, force):
        assert [PAIRS[e] for e in np.flatnonzero(np.isclose(scores, scores.max()))] == ["BC", "DE"]
        assert PAIRS[criteria.find_best_index(scores)] == "BC"
    assert criteria.compute_force(*FIGURE[:3], W0)[[4, 9]].tolist() == [0, 0]

    gain = criteria.compute_entropy_gain(*FIGURE)
    derivative = criteria.compute_derivative(*FIGURE)
    assert (PAIRS[gain.argmax()], entropy - gain.max()) == ("AD", pytest.approx(5.64812, abs=1e-5))
    assert (PAIRS[derivative.argmax()], derivative.max()) == ("AD", pytest.approx(0.615713, abs=1e-6))

    printed = criteria.compute_printed_expected_entropy(*FIGURE)
    assert PAIRS[criteria.compute_printed_uncertainty(p).argmax()] == "BC"
    assert (PAIRS[printed.argmin()], printed.min()) == ("AC", pytest.approx(-3.71066, abs=1e-5))


@pytest.mark.parametrize("seed", range(30))
def test_the_criteria_match_their_definitions_with_certain_pairs_and_non_edges(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(3, 12))
    u, v = np.triu_indices(n, 1)
    is_edge = (rng.random(len(u)) < rng.choice([0.2, 0.6, 1])) | (np.arange(len(u)) == 0)
    u, v = u[is_edge], v[is_edge]
    p = np.clip(rng.uniform(-0.2, 1.2, len(u)), 0, 1)
    graph = (n, u, v, p)
    yes, no = compute_marginals_after_answer(*graph, 1), compute_marginals_after_answer(*graph, 0)

    entropy_after_yes = criteria.compute_uncertainty(yes).sum(axis=1)
    entropy_after_no = criteria.compute_uncertainty(no).sum(axis=1)
    expected_entropy = p * entropy_after_yes + (1 - p) * entropy_after_no
    gain = criteria.compute_uncertainty(compute_marginals(*graph)).sum() - expected_entropy
    assert criteria.compute_entropy_gain(*graph) == pytest.approx(gain, abs=1e-8)
    assert (criteria.compute_entropy_gain_bound(*graph) >= gain - 1e-8).all()
    assert criteria.compute_derivative(*graph) == pytest.approx(p * (1 - p) * (yes - no).sum(axis=1), abs=1e-8)
    printed = -(criteria.compute_printed_uncertainty(yes) + criteria.compute_printed_uncertainty(no)).sum(axis=1) / 2
    assert criteria.compute_printed_expected_entropy(*graph) == pytest.approx(printed, abs=1e-3)

    signs = np.zeros((n, n))
    signs[u, v] = signs[v, u] = np.sign(p - 0.5)
    votes = signs + 1.0 * (signs > 0) @ (signs > 0) - 1.0 * (signs > 0) @ (signs < 0) - 1.0 * (signs < 0) @ (signs > 0)
    assert criteria.compute_force(n, u, v, p - 0.5).tolist() == votes[u, v].tolist()
