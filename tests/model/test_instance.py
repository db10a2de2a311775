import numpy as np
import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance


def test_pairs_are_sorted_and_summed_and_the_cost_counts_each_once():
    instance = Instance.from_pairs("abc", [2, 1, 0, 1], [0, 0, 1, 1], [-4, 1, 2, 9])
    assert (instance.u.tolist(), instance.v.tolist(), instance.w.tolist()) == ([0, 0], [1, 2], [3, -4])
    assert instance.cost(np.array([0, 1, 0])) == 7


@pytest.mark.parametrize(
    ("v", "w", "words"),
    [([2], [1], "out of range"), ([-1], [1], "out of range"), ([1], [np.nan], "nan"), ([1], [], "shape")],
)
def test_bad_pairs_are_rejected(v, w, words):
    with pytest.raises(InputError, match=words):
        Instance.from_pairs("ab", [0], v, w)
