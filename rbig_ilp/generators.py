"""Planted partition models: a true clustering, and edge weights drawn independently given that clustering.

The models are equations (4) and (36) of Kanani, McCallum and Sitaraman (2009). Time and memory are near-linear in the
number of nodes and edges.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import BoolArray, Float64Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import canonicalize_labels

Seed = int | np.random.Generator | np.random.SeedSequence | None
MAX_PLANTED_NODES = 10_000_000
MAX_PLANTED_EDGES = 50_000_000
MIN_PROBABILITY = 1e-12  # probabilities are clipped this far from 0 and 1, so that their log odds are finite


class WeightDistribution(Protocol):
    """The interface of a planted model."""

    def draw(self, together: BoolArray, rng: np.random.Generator) -> Float64Array:
        """Draw edge weights.

        Parameters
        ----------
        together
            Whether each pair lies within a true cluster.
        rng
            The generator of the random numbers.

        Returns
        -------
        ndarray
            One signed weight per element of `together`.
        """


def draw_beta(means: Float64Array, rng: np.random.Generator) -> Float64Array:
    """Draw from Beta(1, (1 - m) / m) by inverse transform sampling.

    Parameters
    ----------
    means
        The mean m of each sample. The means 0 and 1 give constants.
    rng
        The generator of the random numbers.

    Returns
    -------
    ndarray
        One sample per mean.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        samples = -np.expm1(np.log1p(-rng.random(means.shape)) * means / (1 - means))
    return np.where(means == 1, 1.0, samples)


@dataclass(frozen=True)
class BetaModel:
    """Each pair has a probability p ~ Beta(1, (1 - m) / m), which has the mean m.

    Parameters
    ----------
    inside, between
        The mean m within and between true clusters, with 0 <= between < inside <= 1.
    signing
        The transform from probability to weight: 2p - 1 ("linear") or ln(p / (1 - p)) ("log-odds").
    """

    inside: float = 0.75
    between: float = 0.25
    signing: Literal["linear", "log-odds"] = "linear"

    def __post_init__(self) -> None:
        if not 0 <= self.between < self.inside <= 1:
            raise InputError(
                f"the Beta model has `inside={self.inside}` and `between={self.between}`",
                "Choose 0 <= between < inside <= 1.",
            )
        if self.signing not in ("linear", "log-odds"):
            raise InputError(f"`signing` is {self.signing!r}", "Choose linear or log-odds.")

    def draw_probabilities(self, together: BoolArray, rng: np.random.Generator) -> Float64Array:
        """Draw edge probabilities.

        Parameters
        ----------
        together
            Whether each pair lies within a true cluster.
        rng
            The generator of the random numbers.

        Returns
        -------
        ndarray
            One probability per element of `together`.
        """
        return draw_beta(np.where(together, float(self.inside), float(self.between)), rng)

    def draw(self, together: BoolArray, rng: np.random.Generator) -> Float64Array:
        """Draw edge weights.

        Parameters
        ----------
        together
            Whether each pair lies within a true cluster.
        rng
            The generator of the random numbers.

        Returns
        -------
        ndarray
            One signed weight per element of `together`.
        """
        p = self.draw_probabilities(together, rng)
        if self.signing == "linear":
            return 2 * p - 1
        p = np.clip(p, MIN_PROBABILITY, 1 - MIN_PROBABILITY)
        return np.log(p) - np.log1p(-p)


@dataclass(frozen=True)
class GeneralizedModel:
    """Each pair has a bounded weight whose mean is positive within true clusters and negative between them.

    Parameters
    ----------
    inside, between
        The mean weight within and between true clusters, with low <= between < 0 < inside <= high.
    low, high
        The range of the weights.
    law
        The distribution: "two-point" draws only `low` and `high`; "uniform" draws from the largest interval in the
        range that is centred on the mean.
    """

    inside: float = 0.5
    between: float = -0.5
    low: float = -1.0
    high: float = 1.0
    law: Literal["two-point", "uniform"] = "two-point"

    def __post_init__(self) -> None:
        if not (self.low <= self.between < 0 < self.inside <= self.high and math.isfinite(self.high - self.low)):
            raise InputError(
                f"the generalized model has `inside={self.inside}`, `between={self.between}`, `low={self.low}` "
                f"and `high={self.high}`",
                "Choose finite numbers with low <= between < 0 < inside <= high.",
            )
        if self.law not in ("two-point", "uniform"):
            raise InputError(f"`law` is {self.law!r}", "Choose two-point or uniform.")

    def draw(self, together: BoolArray, rng: np.random.Generator) -> Float64Array:
        """Draw edge weights.

        Parameters
        ----------
        together
            Whether each pair lies within a true cluster.
        rng
            The generator of the random numbers.

        Returns
        -------
        ndarray
            One signed weight per element of `together`.
        """
        means = np.where(together, self.inside, self.between)
        uniforms = rng.random(np.shape(together))
        if self.law == "two-point":
            return np.where(uniforms < (means - self.low) / (self.high - self.low), float(self.high), float(self.low))
        return means + (2 * uniforms - 1) * np.minimum(self.high - means, means - self.low)


class PlantedInstance(NamedTuple):
    """An instance and the true cluster of each of its nodes."""

    instance: Instance
    truth: Int64Array


def make_sized_clusters(sizes: ArrayLike) -> Int64Array:
    """Label consecutive clusters of the given sizes.

    Parameters
    ----------
    sizes
        One positive integer per cluster.

    Returns
    -------
    ndarray
        The cluster of each node.
    """
    sizes = np.ravel(sizes)
    if not len(sizes) or sizes.dtype.kind not in "iu" or sizes.min() < 1:
        raise InputError("`sizes` must be positive integers", "Give one size per cluster, such as 3,2.")
    _check_node_count(sum(sizes.tolist()))
    return np.repeat(np.arange(len(sizes)), sizes)


def equal_clusters(n: int, clusters: int) -> Int64Array:
    """Label consecutive clusters whose sizes differ by at most one.

    Parameters
    ----------
    n
        The number of nodes.
    clusters
        The number of clusters.

    Returns
    -------
    ndarray of shape (n,)
        The cluster of each node.
    """
    _check_node_count(n)
    if not 1 <= clusters <= n:
        raise InputError(f"{n} nodes cannot form {clusters} clusters", f"Set `clusters` to a value from 1 to {n}.")
    return np.arange(n) * clusters // n


def random_structure(max_nodes: int, seed: Seed = 0) -> Int64Array:
    """Draw a random true partition, as in section 2.7 of the paper.

    The number of nodes n is uniform on 2..`max_nodes`, and the number of equal clusters on 1..n // 2. The remaining
    nodes are singletons.

    Parameters
    ----------
    max_nodes
        The maximum number of nodes.
    seed
        The seed or generator of the random numbers.

    Returns
    -------
    ndarray
        The cluster of each node.
    """
    _check_node_count(max_nodes, min_nodes=2)
    rng = np.random.default_rng(seed)
    node_count = int(rng.integers(2, max_nodes + 1))
    cluster_count = int(rng.integers(1, node_count // 2 + 1))
    cluster_size, singleton_count = divmod(node_count, cluster_count)
    return make_sized_clusters([cluster_size] * cluster_count + [1] * singleton_count)


def planted(
    truth: ArrayLike, model: WeightDistribution, *, seed: Seed = 0, degree: float | None = None, shuffle: bool = True
) -> PlantedInstance:
    """Draw an instance from a planted partition model.

    Parameters
    ----------
    truth
        The true cluster of each node.
    model
        Any object with a method `draw(together, rng)`, such as `BetaModel` or `GeneralizedModel`.
    seed
        The seed or generator of the random numbers.
    degree
        The mean degree of a sparse graph. Half of its edges lie within true clusters, if these have enough pairs.
        None gives the complete graph.
    shuffle
        Permute `truth` at random, so that the node order carries no information.

    Returns
    -------
    PlantedInstance
        The instance, on the nodes "0", "1", ..., and its true labels.
    """
    rng = np.random.default_rng(seed)
    labels = np.ravel(truth)
    node_count = len(labels)
    _check_node_count(node_count)
    labels = canonicalize_labels(rng.permutation(labels) if shuffle else labels)
    if degree is None:
        _check_edge_count(math.comb(node_count, 2), "Choose fewer nodes, or set `degree` for a sparse graph.")
        u, v = np.triu_indices(node_count, 1)
    else:
        u, v = _sample_sparse_edges(labels, degree, rng)
    weights = np.asarray(model.draw(labels[u] == labels[v], rng), np.float64)
    nodes = list(map(str, range(node_count)))
    return PlantedInstance(Instance(nodes, u.astype(np.int32), v.astype(np.int32), weights), labels)


@dataclass(frozen=True, eq=False)
class PlantedPartitionGenerator:
    """A picklable function from a seed to a `PlantedInstance`.

    Parameters
    ----------
    truth
        The true labels, or the maximum number of nodes of a `random_structure` that is drawn per seed.
    model, degree
        As for `planted`.
    """

    truth: Int64Array | int
    model: WeightDistribution
    degree: float | None = None

    def __call__(self, seed: Seed = 0) -> PlantedInstance:
        rng = np.random.default_rng(seed)
        truth = random_structure(self.truth, rng) if isinstance(self.truth, int) else self.truth
        return planted(truth, self.model, seed=rng, degree=self.degree)


def _sample_sparse_edges(labels: Int64Array, degree: float, rng: np.random.Generator) -> tuple[Int64Array, Int64Array]:
    """Return distinct edges with u < v, in lexicographic order."""
    if not 0 < degree < math.inf:
        raise InputError(f"`degree` is {degree}", "Choose a positive number.")
    node_count = len(labels)
    edge_count = round(node_count * min(degree, node_count - 1) / 2)
    _check_edge_count(edge_count, "Choose fewer nodes or a lower `degree`.")
    # With the nodes sorted by cluster, the later intra-cluster and inter-cluster partners of a node are two ranges.
    order = np.argsort(labels, kind="stable")
    next_indices = np.arange(1, node_count + 1)
    cluster_ends = np.cumsum(np.bincount(labels))[labels[order]]
    inter_partner_counts = node_count - cluster_ends
    intra_edge_count = max(edge_count // 2, edge_count - int(inter_partner_counts.sum()))
    intra_u, intra_v = _sample_pairs(next_indices, cluster_ends - next_indices, intra_edge_count, rng)
    inter_u, inter_v = _sample_pairs(cluster_ends, inter_partner_counts, edge_count - len(intra_u), rng)
    u = order[np.concatenate([intra_u, inter_u])]
    v = order[np.concatenate([intra_v, inter_v])]
    return np.divmod(np.sort(np.minimum(u, v) * node_count + np.maximum(u, v)), node_count)


def _sample_pairs(
    first_partners: Int64Array, partner_counts: Int64Array, max_pairs: int, rng: np.random.Generator
) -> tuple[Int64Array, Int64Array]:
    """Draw distinct pairs (i, j) uniformly, where j is among the `partner_counts[i]` nodes from `first_partners[i]`."""
    end_offsets = np.cumsum(partner_counts)
    pair_count = int(end_offsets[-1])
    pair_indices = np.sort(rng.choice(pair_count, min(max_pairs, pair_count), replace=False, shuffle=False))
    u = np.searchsorted(end_offsets, pair_indices, side="right")
    return u, first_partners[u] + pair_indices - (end_offsets - partner_counts)[u]


def _check_node_count(node_count: int, min_nodes: int = 1) -> None:
    if not min_nodes <= node_count <= MAX_PLANTED_NODES:
        raise InputError(f"cannot generate {node_count:,} nodes", f"Choose from {min_nodes} to {MAX_PLANTED_NODES:,}.")


def _check_edge_count(edge_count: int, hint: str) -> None:
    if edge_count > MAX_PLANTED_EDGES:
        raise InputError(f"the instance would have {edge_count:,} edges; the limit is {MAX_PLANTED_EDGES:,}", hint)
