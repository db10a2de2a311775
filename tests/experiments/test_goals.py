import numpy as np
import pytest

from rbig_ilp.experiments.goals import evaluate_eventual_advantage


@pytest.mark.parametrize(
    ("means", "expected"),
    [
        ([-1, -1, -1, -1, 1, 1], "holds"),
        ([1, 1, 1, 1, 1, 1], "holds"),
        ([1, 1, 1, 1, 1, -1], "does not hold"),
        ([1, 0, 0, 0, 0, 0], "undecided"),
    ],
)
def test_only_an_advantage_at_the_last_points_counts(means, expected):
    advantages = np.array(means)[:, None] + np.tile([-0.5, 0.5], 50)
    assert evaluate_eventual_advantage("", np.arange(1, 7) / 7, advantages).verdict == expected
