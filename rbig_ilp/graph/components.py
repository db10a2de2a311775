"""Connected components by union-find with path halving, and grouping by counting sort. Both are near-linear."""

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import BoolArray, Int32Array
from rbig_ilp.runtime.jit import compile_kernel


@compile_kernel
def label_components(n: int, u: Int32Array, v: Int32Array, edge_mask: BoolArray) -> Int32Array:
    """Number the components of the edges in `edge_mask` in the order of their first members."""
    parent = np.empty(n, np.int32)
    for node in range(n):
        parent[node] = node
    for edge in range(len(u)):
        if edge_mask[edge]:
            a, b = u[edge], v[edge]
            while parent[a] != a:
                parent[a] = parent[parent[a]]
                a = parent[a]
            while parent[b] != b:
                parent[b] = parent[parent[b]]
                b = parent[b]
            parent[max(a, b)] = min(a, b)
    component_count = 0
    for node in range(n):  # a parent precedes its child, so it already holds its label
        if parent[node] == node:
            parent[node] = component_count
            component_count += 1
        else:
            parent[node] = parent[parent[node]]
    return parent


def join_pairs(n: int, u: ArrayLike, v: ArrayLike) -> Int32Array:
    """Return `label_components` of all pairs (u, v), which may have any integer type and layout."""
    left, right = np.array(u, np.int32), np.array(v, np.int32)
    return label_components(n, left, right, np.ones(len(left), np.bool_))


def find_representatives(groups: Int32Array) -> Int32Array:
    """Return one member of each group; groups are numbered from 0 without gaps."""
    members = np.empty(groups.max(initial=-1) + 1, np.int32)
    members[groups] = np.arange(len(groups))
    return members


@compile_kernel
def group_by_key(keys: Int32Array, key_count: int) -> tuple[Int32Array, Int32Array]:
    """Return (indptr, order): key k occurs at the ascending indices `order[indptr[k]:indptr[k + 1]]`.

    Negative keys are omitted.
    """
    indptr = np.zeros(key_count + 2, np.int32)
    for key in keys:
        if key >= 0:
            indptr[key + 2] += 1
    for key in range(key_count):
        indptr[key + 2] += indptr[key + 1]
    order = np.empty(indptr[key_count + 1], np.int32)
    for index in range(len(keys)):
        if keys[index] >= 0:
            order[indptr[keys[index] + 1]] = index
            indptr[keys[index] + 1] += 1
    return indptr[: key_count + 1], order
