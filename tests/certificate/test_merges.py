import math

import numpy as np
import pytest

from rbig_ilp.certificate.checker.graph import Graph
from rbig_ilp.certificate.checker.merges import check_merges
from rbig_ilp.certificate.format import Rejected
from tests.certificate.graphs import enumerate_costs, generate_graph


def compute_slack(graph, u, v, a, b):
    """Return the slack of the rule as docs/certificates.md states it."""
    weights = dict(zip(graph.keys.tolist(), graph.weights.tolist(), strict=True))
    weights |= dict.fromkeys(graph.forbidden.tolist())

    def get_weight(i, j):
        return weights.get(min(i, j) * graph.n + max(i, j), 0)

    def compute_term(uk_weight, vk_weight):
        if uk_weight is None and vk_weight is None:
            return 0
        if uk_weight is None:
            return math.inf if a else b * max(vk_weight, 0)
        if vk_weight is None:
            return math.inf if b else a * max(uk_weight, 0)
        return abs(a * uk_weight - b * vk_weight)

    neighbour_weights = [(get_weight(u, k), get_weight(v, k)) for k in range(graph.n) if k not in (u, v)]
    if (get_weight(u, v) or 0) <= 0:
        return -1
    if a == b == 0:
        return get_weight(u, v) - sum(max(weight or 0, 0) for pair in neighbour_weights for weight in pair)
    return (a + b) * get_weight(u, v) - sum(compute_term(*pair) for pair in neighbour_weights)


def is_accepted(graph, merges):
    try:
        check_merges(graph, np.array(merges, np.int64).ravel())
    except Rejected:
        return False
    return True


@pytest.mark.parametrize(("scale", "factors"), [(1, [0, 0, 1, 1, 2]), (2**49, [0, 2**57, 2**57 - 1, 2**56 + 1])])
def test_merges_are_accepted_iff_they_satisfy_the_rule_and_preserve_an_optimum(scale, factors):
    rng = np.random.default_rng(0)
    merge_count = 0
    for _ in range(150):
        graph = generate_graph(rng, scale)
        merges = []
        for _ in range(12):
            merge = [*rng.choice(graph.n, 2, replace=False).tolist(), *rng.choice(factors, 2).tolist()]
            assert is_accepted(graph, [merge]) == (compute_slack(graph, *merge) >= 0)
            if compute_slack(graph, *merge) >= 0 and is_accepted(graph, [*merges, merge]):
                merges.append(merge)
        reduced_graph, offset = graph.contract_pairs(*check_merges(graph, np.array(merges, np.int64).ravel()))
        assert enumerate_costs(reduced_graph).min() + offset == enumerate_costs(graph).min()
        merge_count += len(merges)
    assert merge_count > 100


def test_merges_that_hold_with_equality_may_not_overlap():
    fork = Graph(3, np.array([1, 2, 5]), np.array([1, 1, -5]), np.empty(0, np.int64))
    assert is_accepted(fork, [[0, 1, 1, 0]])
    assert is_accepted(fork, [[0, 2, 1, 0]])
    assert not is_accepted(fork, [[0, 1, 1, 0], [0, 2, 1, 0]])
