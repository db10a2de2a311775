import numpy as np
import pytest
from scipy import stats

from rbig_ilp import InputError
from rbig_ilp.generators import (
    BetaModel,
    GeneralizedModel,
    PlantedPartitionGenerator,
    equal_clusters,
    make_sized_clusters,
    planted,
    random_structure,
)


def split_weights(instance, truth):
    """Return the intra-cluster and the inter-cluster weights."""
    together = truth[instance.u] == truth[instance.v]
    return instance.w[together], instance.w[~together]


@pytest.mark.parametrize(
    ("signing", "to_probability"), [("linear", lambda w: (w + 1) / 2), ("log-odds", stats.logistic.cdf)]
)
def test_the_beta_model_draws_from_its_two_distributions(signing, to_probability):
    inside, between = split_weights(*planted(equal_clusters(100, 3), BetaModel(0.6, 0.2, signing)))
    assert stats.kstest(to_probability(inside), stats.beta(1, 0.4 / 0.6).cdf).pvalue > 0.001
    assert stats.kstest(to_probability(between), stats.beta(1, 4).cdf).pvalue > 0.001


def test_the_means_zero_and_one_are_constants_with_finite_weights():
    inside, between = split_weights(*planted([0, 0, 1, 1], BetaModel(1, 0)))
    assert (set(inside), set(between)) == ({1}, {-1})
    assert np.isfinite(planted([0, 0, 1], BetaModel(1, 0, "log-odds")).instance.w).all()


@pytest.mark.parametrize("law", ["two-point", "uniform"])
def test_the_generalized_model_keeps_its_means_and_range(law):
    instance, truth = planted(equal_clusters(300, 2), GeneralizedModel(0.5, -0.25, -2, 1, law))
    assert [weights.mean() for weights in split_weights(instance, truth)] == pytest.approx([0.5, -0.25], abs=0.04)
    assert -2 <= instance.w.min() < instance.w.max() <= 1


def test_random_structures_are_equal_clusters_and_singletons():
    observed_sizes = {tuple(np.bincount(random_structure(5, seed))) for seed in range(200)}
    assert observed_sizes == {(2,), (3,), (4,), (2, 2), (5,), (2, 2, 1)}


@pytest.mark.parametrize(
    ("sizes", "degree", "inside", "between"),
    [([20] * 50, 8, 2000, 2000), ([2] * 500, 8, 500, 3500), ([100], 4, 200, 0), ([3, 2], 99, 4, 6), ([1], 3, 0, 0)],
)
def test_a_sparse_instance_has_its_degree_in_distinct_sorted_pairs(sizes, degree, inside, between):
    instance, truth = planted(make_sized_clusters(sizes), BetaModel(), degree=degree)
    assert tuple(map(len, split_weights(instance, truth))) == (inside, between)
    assert (instance.u < instance.v).all() and (np.diff(instance.u * instance.n + instance.v) > 0).all()
    assert sorted(np.bincount(truth)) == sorted(sizes)


def test_the_seed_determines_the_instance_and_the_node_order():
    generator = PlantedPartitionGenerator(equal_clusters(30, 3), BetaModel())
    assert np.array_equal(generator(1).instance.w, generator(1).instance.w)
    assert not np.array_equal(generator(1).truth, generator(2).truth)


@pytest.mark.parametrize(
    "call",
    [
        lambda: BetaModel(0.3, 0.3),
        lambda: BetaModel(np.nan),
        lambda: GeneralizedModel(0.5, 0.1),
        lambda: GeneralizedModel(high=np.inf),
        lambda: equal_clusters(3, 4),
        lambda: make_sized_clusters([2, 0]),
        lambda: random_structure(1),
        lambda: planted([0, 1], BetaModel(), degree=0),
        lambda: planted(equal_clusters(20_000, 2), BetaModel()),
    ],
)
def test_parameters_out_of_range_are_rejected(call):
    with pytest.raises(InputError):
        call()
