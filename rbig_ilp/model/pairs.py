"""Arrays of node pairs, with one pair per row, and groups of nodes. Everything here uses NumPy alone."""

import numpy as np

from rbig_ilp.arrays import BoolArray, Int32Array, Int64Array
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import find_connected_components


def label_pair_components(n: int, *pair_arrays: Int32Array | Int64Array) -> Int64Array:
    """Return `find_connected_components` of the union of `pair_arrays`."""
    return find_connected_components(n, *np.concatenate(pair_arrays).T)


def select_edges(instance: Instance, edge_mask: BoolArray) -> Int32Array:
    """Return the edges in `edge_mask` as pairs."""
    return np.column_stack((instance.u[edge_mask], instance.v[edge_mask]))


def compute_pair_keys(n: int, pairs: Int32Array) -> Int64Array:
    """Return one integer per unordered pair, in the order of the edges of an instance."""
    return np.minimum(pairs[:, 0], pairs[:, 1]).astype(np.int64) * n + np.maximum(pairs[:, 0], pairs[:, 1])


def deduplicate_pairs(n: int, *pair_arrays: Int32Array) -> Int32Array:
    """Return the union of unordered pairs, in ascending order."""
    keys = np.sort(compute_pair_keys(n, np.concatenate(pair_arrays)))
    return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], max(n, 1))).astype(np.int32)


def split_disconnected_clusters(instance: Instance, labels: Int64Array) -> Int64Array:
    """Split clusters that neither positive edges nor must-links connect, which never costs more."""
    edge_mask = (instance.w > 0) & (labels[instance.u] == labels[instance.v])
    return label_pair_components(instance.n, select_edges(instance, edge_mask), instance.must_link)


def enumerate_group_pairs(
    members: Int32Array | Int64Array, groups: Int64Array, max_successors: int | Int64Array | None = None
) -> Int32Array:
    """Pair each member with those after it in its group: all of them, or the next `max_successors`."""
    order = np.argsort(groups, kind="stable")
    members = members[order].astype(np.int32)
    groups = groups[order]
    indices = np.arange(len(members))
    successor_counts = np.searchsorted(groups, groups, side="right") - indices - 1
    if max_successors is not None:
        successor_counts = np.minimum(successor_counts, np.broadcast_to(max_successors, indices.shape)[order])
    successors = np.repeat(indices + 1 - (np.cumsum(successor_counts) - successor_counts), successor_counts)
    successors += np.arange(len(successors))
    return np.column_stack((np.repeat(members, successor_counts), members[successors]))


def count_group_sizes(groups: Int64Array) -> Int64Array:
    """Return the size of its group for each entry."""
    _, group_indices, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return sizes[group_indices]
