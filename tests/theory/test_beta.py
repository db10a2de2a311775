import numpy as np
import pytest

from rbig_ilp import InputError, theory
from rbig_ilp.generators import draw_beta


def test_the_printed_moments_are_wrong_from_the_second_power():
    assert [theory.compute_beta_moment(0.75, k) for k in (1, 2, 3)] == pytest.approx([3 / 4, 9 / 14, 81 / 140])
    assert [theory.compute_beta_moment(0.75, k, as_printed=True) for k in (1, 2, 3)] == pytest.approx(
        [3 / 4, 9 / 20, 81 / 338]
    )


@pytest.mark.parametrize("mean", [0, 0.1, 0.5, 0.9, 1])
def test_moments_agree_with_simulation_and_approach_their_asymptotic_form(mean):
    p = draw_beta(np.full(100_000, float(mean)), np.random.default_rng(0))
    assert [theory.compute_beta_moment(mean, k) for k in range(6)] == pytest.approx(
        [(p**k).mean() for k in range(6)], abs=0.004
    )
    assert theory.compute_asymptotic_moment(mean, 500) == pytest.approx(
        theory.compute_beta_moment(mean, 500), rel=1e-3, abs=0
    )


@pytest.mark.parametrize(("mean", "power"), [(1.1, 2), (np.nan, 2), (0.5, -1), (0.5, 1.5)])
def test_parameters_out_of_range_are_rejected(mean, power):
    with pytest.raises(InputError):
        theory.compute_beta_moment(mean, power)
