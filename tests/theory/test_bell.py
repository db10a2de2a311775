from fractions import Fraction

import pytest

from rbig_ilp import InputError, theory
from tests.brute_force import enumerate_partitions


def test_bell_numbers_and_ratios_match_the_reference_values():
    assert [theory.compute_bell_number(n) for n in (0, 1, 2, 10)] == [1, 1, 2, 115_975]
    assert [theory.compute_bell_ratio(n) for n in (3, 4, 5)] == [Fraction(6, 15), Fraction(30, 90), Fraction(150, 520)]


@pytest.mark.parametrize("n", range(2, 9))
def test_the_ratio_is_the_fraction_of_partitions_that_join_a_pair(n):
    labels = enumerate_partitions(n)
    assert theory.compute_bell_ratio(n) == Fraction(int((labels[:, 0] == labels[:, 1]).sum()), len(labels))


@pytest.mark.parametrize("n", [1, 10**6])
def test_sizes_out_of_range_are_rejected(n):
    with pytest.raises(InputError):
        theory.compute_bell_ratio(n)
