import numpy as np
import pytest

from rbig_ilp.experiments.verdicts import evaluate_positive, find_zero_crossing, format_estimate
from rbig_ilp.model.estimate import Estimate

POSITIVE = Estimate(1, 0.1)
NEGATIVE = Estimate(-1, 0.1)
INSIGNIFICANT = Estimate(0.2, 0.1)


@pytest.mark.parametrize(
    ("estimates", "expected"),
    [
        ([POSITIVE, POSITIVE], "holds"),
        ([POSITIVE, NEGATIVE], "holds in part"),
        ([INSIGNIFICANT, NEGATIVE], "does not hold"),
        ([INSIGNIFICANT], "undecided"),
        ([Estimate(0, 0)], "does not hold"),
    ],
)
def test_a_verdict_follows_the_data(estimates, expected):
    assert evaluate_positive(*estimates) == expected


@pytest.mark.parametrize(
    ("y", "expected"), [([0, -1, 3, 0], 1.25), ([-1, 0, 1, 1], 1), ([1, 1, 1, 1], None), ([-1, 1, -1, 0], None)]
)
def test_the_zero_crossing_is_the_last_change_from_negative_to_positive(y, expected):
    assert find_zero_crossing(np.arange(4.0), np.array(y, float)) == expected


def test_an_estimate_shows_the_digits_that_its_error_supports():
    assert format_estimate(Estimate(1.23456, 0.0123)) == "1.235 ± 0.012"
