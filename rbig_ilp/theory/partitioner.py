"""Simulation of the stochastic partitioner: sample each edge independently and take the connected components."""

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import BoolArray, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.generators import Seed
from rbig_ilp.theory.validation import check_range, validate_labels, validate_probability_matrix

MAX_ERROR_SAMPLES = 100_000_000
# Limits on memory, in matrix entries: samples times n².
MAX_SAMPLED_ENTRIES = 400_000_000
ENTRIES_PER_COMPONENT_BATCH = 100_000
ENTRIES_PER_RANDOM_BATCH = 2**20
ENTRIES_PER_ERROR_BATCH = 2**22


def sample_partitions(p: ArrayLike, samples: int = 1, seed: Seed = 0) -> Int64Array:
    """Run the partitioner with full closure.

    Parameters
    ----------
    p
        Symmetric matrix of edge probabilities.
    samples
        The number of runs.
    seed
        The seed or generator of the random numbers.

    Returns
    -------
    ndarray of shape (samples, n)
        The cluster labels of each run.
    """
    node_count, edge_masks = _sample_edge_masks(p, samples, seed)
    return label_sampled_components(node_count, edge_masks)


def sample_relations(p: ArrayLike, steps: int = 2, samples: int = 1, seed: Seed = 0) -> BoolArray:
    """Run the partitioner with a bounded path length. The resulting relation need not be transitive.

    Parameters
    ----------
    p
        Symmetric matrix of edge probabilities.
    steps
        The maximum path length.
    samples
        The number of runs.
    seed
        The seed or generator of the random numbers.

    Returns
    -------
    ndarray of shape (samples, n, n)
        True for the pairs that are at most `steps` sampled edges apart.
    """
    check_range("the number of steps", steps, 1, np.inf)
    node_count, edge_masks = _sample_edge_masks(p, samples, seed)
    u, v = np.triu_indices(node_count, 1)
    adjacency = np.tile(np.eye(node_count, dtype=np.float32), (samples, 1, 1))
    adjacency[:, u, v] = adjacency[:, v, u] = edge_masks
    reachability = adjacency
    for _ in range(1, min(steps, node_count - 1)):
        reachability = np.minimum(reachability @ adjacency, 1)
    return reachability > 0


def sample_errors(
    means: ArrayLike, truth: ArrayLike, samples: int, *, steps: int | None = None, seed: Seed = 0
) -> Int64Array:
    """Run the partitioner in batches, and measure the error of each run.

    Parameters
    ----------
    means
        Symmetric matrix of mean edge probabilities.
    truth
        The true cluster of each node.
    samples
        The number of runs.
    steps
        The maximum path length; None means full closure.
    seed
        The seed or generator of the random numbers.

    Returns
    -------
    ndarray of shape (samples,)
        The error d of each run. It is 0 if the run recovered the truth.
    """
    check_range("the number of samples", samples, 1, MAX_ERROR_SAMPLES)
    matrix = validate_probability_matrix(means)
    true_labels = validate_labels(truth, len(matrix))
    rng = np.random.default_rng(seed)
    errors = np.empty(samples, np.int64)
    batch_count = min(samples, 1 + samples * matrix.size // ENTRIES_PER_ERROR_BATCH)
    for batch in np.array_split(errors, batch_count):
        if steps is None:
            labels = sample_partitions(matrix, len(batch), rng)
            relations = labels[:, :, None] == labels[:, None, :]
        else:
            relations = sample_relations(matrix, steps, len(batch), rng)
        batch[:] = (relations != (true_labels[:, None] == true_labels)).sum(axis=(1, 2))
    return errors


def label_sampled_components(node_count: int, edge_masks: BoolArray) -> Int64Array:
    """Return canonical component labels for each row of `edge_masks`, whose columns follow `np.triu_indices`."""
    from rbig_ilp.graph.components import label_components  # loads numba

    sample_count = len(edge_masks)
    batch_size = max(min(sample_count, ENTRIES_PER_COMPONENT_BATCH // max(node_count**2, 1)), 1)
    # A batch is the disjoint union of its samples, so that it needs a single kernel call.
    node_offsets = node_count * np.arange(batch_size)
    pair_u, pair_v = np.triu_indices(node_count, 1)
    u = np.add.outer(node_offsets, pair_u).ravel().astype(np.int32)
    v = np.add.outer(node_offsets, pair_v).ravel().astype(np.int32)
    labels = np.empty((sample_count, node_count), np.int64)
    for start in range(0, sample_count, batch_size):
        masks = np.array(edge_masks[start : start + batch_size], np.bool_)
        union_labels = label_components(len(masks) * node_count, u[: masks.size], v[: masks.size], masks.ravel())
        batch_labels = union_labels.reshape(len(masks), node_count)
        labels[start : start + batch_size] = batch_labels - batch_labels[:, :1]
    return labels


def _sample_edge_masks(p: ArrayLike, samples: int, seed: Seed) -> tuple[int, BoolArray]:
    """Return the number of nodes, and one row per sample that marks its edges."""
    check_range("the number of samples", samples, 1, np.inf)
    matrix = validate_probability_matrix(p)
    if samples * matrix.size > MAX_SAMPLED_ENTRIES:
        raise InputError(
            f"{samples:,} samples of {len(matrix):,} nodes need too much memory",
            f"Set `samples` to at most {MAX_SAMPLED_ENTRIES // matrix.size:,}.",
        )
    rng = np.random.default_rng(seed)
    probabilities = matrix[np.triu_indices(len(matrix), 1)]
    edge_masks = np.empty((samples, len(probabilities)), np.bool_)
    for batch in np.array_split(edge_masks, 1 + edge_masks.size // ENTRIES_PER_RANDOM_BATCH):
        batch[:] = rng.random(batch.shape) < probabilities
    return len(matrix), edge_masks
