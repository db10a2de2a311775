"""The oracle for all tests: enumeration of every partition, and seeded random instances to use it on."""

from dataclasses import replace
from functools import cache

import numpy as np

from rbig_ilp.model.instance import Instance


@cache
def enumerate_partitions(n):
    """One row of canonical labels per partition of n nodes."""
    rows = [()]
    for _ in range(n):
        rows = [(*row, label) for row in rows for label in range(max(row, default=-1) + 2)]
    return np.array(rows, np.int64).reshape(len(rows), n)


def enumerate_costs(instance):
    """The cost of each row of `enumerate_partitions`; infinite where it breaks a constraint."""
    labels = enumerate_partitions(instance.n)
    costs = ((labels[:, instance.u] == labels[:, instance.v]) != (instance.w > 0)) @ np.abs(instance.w)
    for pairs, expected in ((instance.must_link, True), (instance.cannot_link, False)):
        costs[((labels[:, pairs[:, 0]] == labels[:, pairs[:, 1]]) != expected).any(axis=1)] = np.inf
    return costs


def compute_optimum(instance):
    return float(enumerate_costs(instance).min())


def generate_instance(seed, n=None, constraints=0):
    """Dense or sparse, with unit, integral or real weights, ties, zeros and isolated nodes; always feasible."""
    rng = np.random.default_rng(seed)
    n = n or int(rng.integers(2, 10))
    u, v = np.triu_indices(n, 1)
    edge_mask = rng.random(len(u)) < rng.choice([0.3, 0.6, 1.0])
    u, v = u[edge_mask], v[edge_mask]
    choices = [rng.choice([-1, 1], len(u)), rng.integers(-4, 5, len(u)), rng.normal(size=len(u))]
    instance = Instance.from_pairs([str(i) for i in range(n)], u, v, choices[seed % 3])
    planted_labels = rng.integers(0, 3, n)
    pairs = np.array([rng.choice(n, 2, replace=False) for _ in range(constraints)], np.int32).reshape(-1, 2)
    together = planted_labels[pairs[:, 0]] == planted_labels[pairs[:, 1]]
    return replace(instance, must_link=pairs[together], cannot_link=pairs[~together])
