"""Many small planted graphs as one disjoint union, so that a criterion or the solver runs once for all of them."""

from collections.abc import Callable, Iterator

import numpy as np

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.generators import BetaModel
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.options import SolveOptions
from rbig_ilp.queries import criteria
from rbig_ilp.solver.api import solve
from rbig_ilp.theory.partitioner import label_sampled_components

NO_QUERY = "no query"


class SampleBatch:
    """Samples of the Beta model with one true partition. All criteria share the random numbers, so results are paired.

    Attributes
    ----------
    nodes_per_sample, node_count
        The number of nodes of one sample, and of the union.
    pair_u, pair_v, is_intra
        The pairs of one sample, and whether each lies within a true cluster.
    u, v
        The edges of the union.
    p
        The edge probabilities, with one row per sample.
    edge_uniforms
        The partitioner samples an edge if this is below its probability.
    random_scores
        The priorities of the random criterion.
    """

    def __init__(self, truth: Int64Array, model: BetaModel, sample_count: int, rng: np.random.Generator) -> None:
        self.nodes_per_sample = len(truth)
        self.node_count = sample_count * self.nodes_per_sample
        self.pair_u, self.pair_v = np.triu_indices(self.nodes_per_sample, 1)
        self.is_intra = truth[self.pair_u] == truth[self.pair_v]
        node_offsets = self.nodes_per_sample * np.arange(sample_count)[:, None]
        self.u = (node_offsets + self.pair_u).ravel().astype(np.int32)
        self.v = (node_offsets + self.pair_v).ravel().astype(np.int32)
        self.p = model.draw_probabilities(np.tile(self.is_intra, (sample_count, 1)), rng)
        self.edge_uniforms = rng.random(self.p.shape)
        self.random_scores = rng.random(self.p.shape)

    def iterate_queries(self, criterion: str) -> Iterator[Float64Array]:
        """Yield the probabilities after each further correct answer per sample, until all pairs are queried."""
        p = self.p.copy()
        is_queried = np.zeros(p.shape, bool)
        sample_indices = np.arange(len(p))
        for _ in range(len(self.is_intra)):
            scores = CRITERIA[criterion](self, p.ravel()).reshape(p.shape)
            pairs = np.where(is_queried, -np.inf, scores).argmax(axis=1)
            p[sample_indices, pairs] = self.is_intra[pairs]
            is_queried[sample_indices, pairs] = True
            yield p.copy()

    def apply_one_query(self, criterion: str) -> Float64Array:
        """Return the probabilities after one query per sample, or the initial ones for `NO_QUERY`."""
        return self.p if criterion == NO_QUERY else next(self.iterate_queries(criterion))

    def compute_partitioner_errors(self, p: Float64Array) -> Int64Array:
        """Return, per sample, the error d of the stochastic partitioner with full closure."""
        return self._compute_errors(label_sampled_components(self.nodes_per_sample, self.edge_uniforms < p))

    def compute_solver_errors(self, p: Float64Array) -> Int64Array:
        """Return, per sample, the error d of the optimal clustering under the weights 2p - 1."""
        instance = Instance(list(map(str, range(self.node_count))), self.u, self.v, 2 * p.ravel() - 1)
        result = solve(instance, solve_options=SolveOptions(threads=1))
        if result.status == "interrupted":
            raise KeyboardInterrupt
        return self._compute_errors(result.labels.reshape(len(p), self.nodes_per_sample))

    def _compute_errors(self, labels: Int64Array) -> Int64Array:
        return 2 * ((labels[:, self.pair_u] == labels[:, self.pair_v]) != self.is_intra).sum(axis=1)


# Each criterion scores the edges of the union, given their current probabilities. The highest score is queried.
CRITERIA: dict[str, Callable[[SampleBatch, Float64Array], Float64Array]] = {
    "random": lambda batch, p: batch.random_scores,
    "uncertainty": lambda batch, p: criteria.compute_uncertainty(p),
    "entropy": lambda batch, p: criteria.compute_entropy_gain(batch.node_count, batch.u, batch.v, p),
    "force": lambda batch, p: criteria.compute_weak_force(batch.node_count, batch.u, batch.v, 2 * p - 1),
    "derivative": lambda batch, p: criteria.compute_derivative(batch.node_count, batch.u, batch.v, p),
}

ErrorFunction = Callable[[SampleBatch, Float64Array], Int64Array]
CLUSTERING_METHODS: dict[str, ErrorFunction] = {
    "stochastic partitioner": SampleBatch.compute_partitioner_errors,
    "exact solver": SampleBatch.compute_solver_errors,
}
