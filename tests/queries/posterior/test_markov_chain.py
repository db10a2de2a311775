import numpy as np
import pytest

from rbig_ilp.queries.posterior.markov_chain import compute_match_frequencies, run_chain
from tests.brute_force import enumerate_partitions


def compute_exact_marginals(log_ratios, sizes, size_prior):
    labels = enumerate_partitions(len(sizes))
    u, v = np.triu_indices(len(sizes), 1)
    together = labels[:, u] == labels[:, v]
    priors = [size_prior[np.bincount(row, sizes).astype(int)].sum() for row in labels]
    weights = np.exp(together @ log_ratios[u, v] + priors)
    return weights @ together / weights.sum()


def sample_marginals(log_ratios, sizes, size_prior):
    u, v = (side.astype(np.int32) for side in np.triu_indices(len(sizes), 1))
    samples = run_chain(log_ratios, sizes, np.zeros(len(sizes), np.int32), size_prior, 20_000, np.random.default_rng(0))
    return compute_match_frequencies(np.ascontiguousarray(samples.T), u, v)


@pytest.mark.parametrize("seed", range(4))
def test_the_chain_samples_the_posterior_that_enumeration_gives(seed):
    rng = np.random.default_rng(seed)
    log_ratios = np.triu(rng.normal(0, 1.5, (6, 6)), 1)
    sizes = rng.integers(1, 4, 6)
    model = (log_ratios + log_ratios.T, sizes, np.r_[0, rng.normal(size=sizes.sum())])
    assert sample_marginals(*model) == pytest.approx(compute_exact_marginals(*model), abs=0.02)


def test_two_dense_clusters_merge_and_split_though_no_single_member_would_move():
    side = np.arange(6) // 3
    log_ratios = np.where(side[:, None] == side, 15.0, -0.4) * (1 - np.eye(6))
    model = (log_ratios, np.ones(6, np.int64), np.r_[0.0, 0, 0, 0, 0, 0, 3.6])
    assert 0.3 < compute_exact_marginals(*model).min() < 0.7
    assert sample_marginals(*model) == pytest.approx(compute_exact_marginals(*model), abs=0.02)
