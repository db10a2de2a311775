"""A scikit-learn estimator for precomputed affinities."""

import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rbig_ilp.errors import InputError, import_optional
from rbig_ilp.model.instance import Instance
from rbig_ilp.solver.api import solve

if not TYPE_CHECKING:
    import_optional("sklearn", "learn")

from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

# The accepted asymmetry, relative to the largest entry. Kernel matrices computed in float32 have errors of this order.
_SYMMETRY_TOLERANCE = 1e-6


class CorrelationClustering(ClusterMixin, BaseEstimator):
    """Exact correlation clustering of a symmetric affinity matrix; the number of clusters is not an input.

    Parameters
    ----------
    threshold
        The weight of a pair is its affinity minus this. Entries absent from a sparse matrix have the weight 0, and the
        diagonal is ignored.
    time_limit, gap, threads, engine
        As in `rbig_ilp.solve`. A fit that reaches the time limit emits a `ConvergenceWarning`.
    random_state
        The seed of the solver, which determines the choice among alternative optima.

    Attributes
    ----------
    labels_
        The cluster of each sample.
    n_clusters_
        The number of clusters.
    cost_, lower_bound_, status_
        As in `rbig_ilp.Result`.
    """

    def __init__(
        self,
        threshold: float = 0.0,
        *,
        time_limit: float | None = None,
        gap: float = 0.0,
        threads: int | None = None,
        engine: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.threshold = threshold
        self.time_limit = time_limit
        self.gap = gap
        self.threads = threads
        self.engine = engine
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        tags.input_tags.sparse = True
        return tags

    def _build_instance(self, matrix: Any) -> Instance:
        n = matrix.shape[0]
        if matrix.shape != (n, n):
            raise InputError(f"the affinities have the shape {matrix.shape}", "Give a square matrix.")
        if not np.isfinite(self.threshold):
            raise InputError(f"`threshold` is {self.threshold}", "Give a finite number.")
        if abs(matrix - matrix.T).max() > _SYMMETRY_TOLERANCE * abs(matrix).max():
            raise InputError("the affinities are not symmetric", "Average the matrix with its transpose.")
        if sparse.issparse(matrix):
            pattern = sparse.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
            u, v = sparse.triu(pattern + pattern.T, 1).nonzero()
            matrix = sparse.csr_array(matrix)
        else:
            u, v = np.triu_indices(n, 1)
        affinity = (matrix[u, v] + matrix[v, u]) / 2 if len(u) else np.empty(0)
        return Instance.from_pairs([str(node) for node in range(n)], u, v, affinity - self.threshold)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the samples.

        Parameters
        ----------
        X
            The symmetric affinity matrix of shape (n_samples, n_samples), dense or sparse.
        y
            Ignored; present for API consistency.

        Returns
        -------
        CorrelationClustering
            The fitted estimator.
        """
        instance = self._build_instance(validate_data(self, X, accept_sparse="csr", dtype=np.float64))
        seed = self.random_state
        if not isinstance(seed, int):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        result = solve(
            instance, time_limit=self.time_limit, gap=self.gap, threads=self.threads, engine=self.engine, seed=seed
        )
        if result.status == "interrupted":
            raise KeyboardInterrupt  # so that a surrounding parameter search stops too
        if result.status == "time_limit":
            warnings.warn(f"The time limit left a gap of {result.gap:.2%}.", ConvergenceWarning, stacklevel=2)
        self.labels_ = result.labels
        self.n_clusters_ = result.cluster_count
        self.cost_ = result.cost
        self.lower_bound_ = result.lower_bound
        self.status_ = result.status
        return self
