from fractions import Fraction

import numpy as np

from rbig_ilp.certificate.checker.array_operations import sum_floats_exactly, sum_integers_exactly


def test_sums_are_exact_at_every_scale():
    rng = np.random.default_rng(0)
    integers = rng.integers(-(2**63), 2**63, 500)
    floats = np.append(rng.normal(size=500) * 10.0 ** rng.integers(-300, 300, 500), [0, 5e-324])
    assert sum_integers_exactly(integers) == sum(integers.tolist())
    assert sum_floats_exactly(floats) == sum(map(Fraction, floats.tolist()))
