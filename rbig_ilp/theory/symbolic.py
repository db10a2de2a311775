"""Recovery probability and expected error as SymPy expressions in the means: m within true clusters, b between them.

The exact formulas enumerate all 2^(n (n - 1) / 2) edge sets. The printed ones integrate the expansion of formula (10).
"""

import math
from collections import Counter
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import BoolArray, Int64Array
from rbig_ilp.errors import import_optional
from rbig_ilp.model.partition import canonicalize_labels, compare_partitions
from rbig_ilp.theory.expectations import condition_on_answer
from rbig_ilp.theory.partitioner import label_sampled_components
from rbig_ilp.theory.printed_formula import expand_printed_formula, iterate_small_partitions
from rbig_ilp.theory.validation import check_node_count

MAX_SYMBOLIC_NODES = 6
Pair = tuple[int, int]


def derive_recovery_formula(truth: ArrayLike, *, queried_pair: Pair | None = None, as_printed: bool = False) -> Any:
    """Derive the recovery probability as a function of the means.

    Parameters
    ----------
    truth
        The true cluster of each node.
    queried_pair
        A pair whose edge probability is set to its true value.
    as_printed
        Use formula (10). One true cluster of three nodes then gives the paper's (16), and with a query (18).

    Returns
    -------
    sympy.Expr
        A factored expression in the symbols m and b.
    """
    labels = canonicalize_labels(truth)
    if as_printed:
        return _integrate_expansion(labels, queried_pair, expand_printed_formula(tuple(labels.tolist())))
    return _sum_over_edge_sets(labels, queried_pair, "recovery")


def derive_error_formula(truth: ArrayLike, *, queried_pair: Pair | None = None, as_printed: bool = False) -> Any:
    """Derive the expected error d as a function of the means.

    Parameters
    ----------
    truth
        The true cluster of each node.
    queried_pair
        A pair whose edge probability is set to its true value.
    as_printed
        Weight the partitions by formula (10) instead of the exact distribution.

    Returns
    -------
    sympy.Expr
        A factored expression in the symbols m and b.
    """
    labels = canonicalize_labels(truth)
    if not as_printed:
        return _sum_over_edge_sets(labels, queried_pair, "error")
    weighted_expansions = [
        compare_partitions(partition, labels).frobenius * expand_printed_formula(partition)
        for partition in iterate_small_partitions(len(labels))
    ]
    return _integrate_expansion(labels, queried_pair, np.sum(weighted_expansions, axis=0))


def _build_pair_masks(labels: Int64Array, queried_pair: Pair | None) -> tuple[BoolArray, BoolArray]:
    """Return, per pair, whether it lies within a true cluster and whether its edge is still random."""
    u, v = np.triu_indices(len(labels), 1)
    means = np.full((len(labels), len(labels)), 0.5)
    if queried_pair is not None:
        means = condition_on_answer(means, labels, queried_pair)
    return labels[u] == labels[v], ~np.isin(means[u, v], (0, 1))


def _sum_over_edge_sets(labels: Int64Array, queried_pair: Pair | None, measure: Literal["recovery", "error"]) -> Any:
    """Sum the measure over all edge sets, grouped by their numbers of intra-cluster and inter-cluster edges."""
    hint = "Evaluate the exact distribution at given means instead."
    check_node_count("the exact formula", len(labels), MAX_SYMBOLIC_NODES, hint)
    sympy = import_optional("sympy", "symbolic")
    m, b = sympy.symbols("m b")
    is_intra, is_random = _build_pair_masks(labels, queried_pair)
    random_count = int(is_random.sum())
    edge_masks = np.tile(is_intra, (2**random_count, 1))
    edge_masks[:, is_random] = np.arange(len(edge_masks))[:, None] >> np.arange(random_count) & 1
    partitions = label_sampled_components(len(labels), edge_masks)
    u, v = np.triu_indices(len(labels), 1)
    errors = 2 * ((partitions[:, u] == partitions[:, v]) != is_intra).sum(axis=1)
    intra_edges = edge_masks[:, is_random & is_intra]
    inter_edges = edge_masks[:, is_random & ~is_intra]
    intra_count = intra_edges.shape[1]
    inter_count = inter_edges.shape[1]
    totals = np.zeros((intra_count + 1, inter_count + 1), np.int64)
    np.add.at(totals, (intra_edges.sum(axis=1), inter_edges.sum(axis=1)), errors if measure == "error" else errors == 0)
    terms = (
        int(total) * m**i * (1 - m) ** (intra_count - i) * b**j * (1 - b) ** (inter_count - j)
        for (i, j), total in np.ndenumerate(totals)
    )
    return sympy.factor(sympy.Poly(sum(terms), m, b).as_expr())


def _integrate_expansion(labels: Int64Array, queried_pair: Pair | None, coefficients: Int64Array) -> Any:
    """Replace each power of an edge probability by its Beta moment, over a common denominator."""
    sympy = import_optional("sympy", "symbolic")
    ring, m, b = sympy.ring("m b", sympy.ZZ)
    is_intra, is_random = _build_pair_masks(labels, queried_pair)
    random_is_intra = is_intra[is_random].tolist()
    # Monomials with the same multiset of (is_intra, power) factors have the same integral.
    monomials: Counter[tuple[tuple[bool, int], ...]] = Counter()
    for powers in np.argwhere(coefficients):
        if not powers[~is_random & ~is_intra].any():  # a queried inter-cluster pair has p = 0
            factors = tuple(sorted(zip(random_is_intra, powers[is_random].tolist(), strict=True)))
            monomials[factors] += int(coefficients[tuple(powers)])
    max_power = 2 * len(labels) - 3
    numerators = {
        (intra, power): math.factorial(power) * mean**power * math.prod(1 + k * mean for k in range(power, max_power))
        for intra, mean in ((True, m), (False, b))
        for power in range(max_power + 1)
    }
    numerator = ring.zero
    for factors, coefficient in monomials.items():
        numerator += coefficient * math.prod(numerators[factor] for factor in factors)
    denominator: Any = math.prod((numerators[intra, 0] for intra in random_is_intra), start=ring.one)
    numerator, denominator = numerator.cancel(denominator)
    return sympy.factor(numerator.as_expr()) / sympy.factor(denominator.as_expr())
