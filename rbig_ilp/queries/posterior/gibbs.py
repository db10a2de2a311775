"""The posterior for weights with independent errors, as in planted models, estimated from samples of the partition.

The prior on cluster sizes and the likelihood ratio of each weight are fitted to the samples themselves. The latter
has the form of beta calibration: it is linear in ln p and ln (1 - p). The random stream depends only on the seed and
the number of answers, so a resumed session equals an uninterrupted one. An update takes O(sweeps · n²) time.
"""

import math
from collections.abc import Sequence

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array, Int64Array
from rbig_ilp.queries.answer_state import AnswerState, label_linked_nodes
from rbig_ilp.queries.answers import Answer
from rbig_ilp.queries.posterior.logistic import Examples, GaussianPrior, fit_logistic_model
from rbig_ilp.queries.posterior.markov_chain import compute_match_frequencies, run_chain
from rbig_ilp.queries.posterior.parameters import GibbsParameters
from rbig_ilp.runtime.jit import compile_fastmath_kernel

_IDENTITY_CALIBRATION = np.array([0.0, 1.0, 1.0])  # the coefficients of 1, ln p and -ln (1 - p)
_MIN_LOG_RATE, _MAX_LOG_RATE = -8.0, 10.0  # the initial bracket of `_solve_tilt_parameter`
_BISECTION_STEPS = 18
_MIN_EXPONENT = -100.0  # avoids subnormal results, which are slow


@compile_fastmath_kernel
def _solve_tilt_parameter(log_weights: Float64Array, mean: float) -> tuple[float, float]:
    """Find r such that sizes s = 1, 2, ... with weights exp(log_weights[s - 1]) r^s have the given mean.

    Returns ln r and the logarithm of the total weight.
    """
    low, high = _MIN_LOG_RATE, _MAX_LOG_RATE
    for _ in range(_BISECTION_STEPS):
        log_rate = (low + high) / 2
        max_exponent = log_weights[0] + low
        for size in range(1, len(log_weights) + 1):
            max_exponent = max(max_exponent, log_weights[size - 1] + log_rate * size)
        total = 0.0
        first_moment = 0.0
        for size in range(1, len(log_weights) + 1):
            weight = math.exp(max(log_weights[size - 1] + log_rate * size - max_exponent, _MIN_EXPONENT))
            total += weight
            first_moment += weight * size
        if first_moment > mean * total:
            high = log_rate
        else:
            low = log_rate
    return log_rate, max_exponent + math.log(total)


def _fit_size_prior(supernode_sizes: Int64Array, samples: Int32Array, exponents: Sequence[float]) -> Float64Array:
    """Return the log weight a + g ln (s - 1)! of a cluster of each size s, with a and g fitted to `samples`.

    g = 1 is the Chinese restaurant process, and a lower g favours equal sizes. About exp(log weight) r^s / s! clusters
    of size s are expected, with r such that they hold all nodes.
    """
    observed_sizes = np.concatenate([np.bincount(labels, supernode_sizes) for labels in samples]).astype(np.int64)
    observed_sizes = observed_sizes[observed_sizes > 0]
    sizes = np.arange(1, int(supernode_sizes.sum()) + 1)
    log_factorials = np.r_[0, np.cumsum(np.log(sizes[:-1]))]  # of sizes - 1
    log_weights = (np.array(exponents)[:, None] - 1) * log_factorials - np.log(sizes)
    log_rates, log_totals = np.array([_solve_tilt_parameter(row, observed_sizes.mean()) for row in log_weights]).T
    log_likelihoods = (
        log_weights[:, observed_sizes - 1].sum(axis=1)
        + log_rates * observed_sizes.sum()
        - log_totals * len(observed_sizes)
    )
    best = log_likelihoods.argmax()
    return np.r_[0, math.log(len(observed_sizes) / len(samples)) - log_totals[best] + exponents[best] * log_factorials]


class GibbsPosterior:
    """After `update`, `probabilities` and `gains` hold the match probability and the query gain of each edge."""

    def __init__(
        self, answer_state: AnswerState, initial_labels: Int64Array, seed: int, parameters: GibbsParameters
    ) -> None:
        self._answer_state = answer_state
        self._initial_labels = initial_labels
        self._seed = seed
        self._parameters = parameters
        self._u, self._v = np.array(answer_state.given.u), np.array(answer_state.given.v)
        p = answer_state.to_probabilities(answer_state.given.w)
        margin = parameters.probability_margin if ((p > 0) & (p < 1)).any() else parameters.binary_probability_margin
        p = np.clip(p, margin, 1 - margin)
        self._features = np.column_stack([np.ones(len(p)), np.log(p), -np.log1p(-p)])
        quantiles = np.unique(np.quantile(p, np.linspace(0, 1, parameters.calibration_bin_count + 1)[1:-1]))
        # A value that equals a quantile gets a bin of its own, which keeps discrete weights apart.
        bin_keys = np.searchsorted(quantiles, p) + np.searchsorted(quantiles, p, "right")
        _, self._edge_bins = np.unique(bin_keys, return_inverse=True)
        self._bin_counts = np.bincount(self._edge_bins).astype(np.float64)
        self._bin_features = np.column_stack([self._average_by_bin(column) for column in self._features.T])
        self._applied_answers: list[Answer] | None = None
        self._node_samples = np.empty((0, 0), np.int32)
        self.probabilities = p
        self.gains = np.zeros(len(p))

    def get_context(self, edge: int) -> tuple[float, ...]:
        """Return no features, because this model is fitted to its samples and not to past answers."""
        return ()

    def update(self) -> None:
        """Condition on the current answers."""
        answers = self._answer_state.answers
        if answers == self._applied_answers:
            return
        self._node_samples = self._draw_samples(np.random.default_rng([self._seed, len(answers)]), use_answers=True)
        self.probabilities = compute_match_frequencies(self._node_samples, self._u, self._v)
        self.gains = self._compute_gains()
        self._applied_answers = list(answers)

    def measure_dependence(self) -> float:
        """Return about 1 if the weights are independent given the clusters, and more if their errors have structure.

        The statistic is the spectral norm of the standardised rank residuals, divided by that of a random matrix.
        """
        instance = self._answer_state.given
        labels = self._draw_samples(np.random.default_rng(self._seed), use_answers=False)[:, -1]
        is_inside = labels[self._u] == labels[self._v]
        _, value_indices, tie_counts = np.unique(instance.w, return_inverse=True, return_counts=True)
        ranks = (np.cumsum(tie_counts) - tie_counts / 2)[value_indices]
        residuals = np.zeros((instance.n, instance.n))
        for mask in (is_inside, ~is_inside):
            if mask.any() and ranks[mask].std() > 0:
                residuals[self._u[mask], self._v[mask]] = (ranks[mask] - ranks[mask].mean()) / ranks[mask].std()
        random_matrix_norm = 2 * math.sqrt(2 * len(instance.w) / instance.n)
        return float(np.abs(np.linalg.eigvalsh(residuals, "U")).max() / random_matrix_norm)

    def compute_batch_gains(self, question_costs: Float64Array) -> Float64Array:
        """Return `gains`, each times 1 - r², where r is the edge's highest correlation with a better question."""
        gains = self.gains.copy()
        is_uncertain = (self.probabilities > 0) & (self.probabilities < 1)
        edges = np.flatnonzero(self._answer_state.compute_candidate_mask() & is_uncertain)
        order = np.argsort(-gains[edges] / question_costs[edges], kind="stable")
        edges = edges[order[: self._parameters.max_scored_edges]]
        indicators = self._compute_centered_indicators(edges)
        indicators /= np.linalg.norm(indicators, axis=1, keepdims=True)
        gains[edges] *= (1 - np.tril((indicators @ indicators.T) ** 2, -1).max(axis=1, initial=0)).clip(0)
        return gains

    def _average_by_bin(self, values: Float64Array) -> Float64Array:
        return np.bincount(self._edge_bins, values) / self._bin_counts

    def _fit_log_ratios(self, node_samples: Int32Array) -> Float64Array:
        """Fit the calibration to `node_samples`, and return the log likelihood ratio of each edge's weight."""
        bin_frequencies = self._average_by_bin(compute_match_frequencies(node_samples, self._u, self._v))
        base_rate = (bin_frequencies @ self._bin_counts + 1) / (len(self._u) + 2)
        base_log_odds = math.log(base_rate / (1 - base_rate))
        # Declared probabilities may or may not include the base rate already, so the prior covers both cases.
        intercept_shift = base_log_odds / 2 if self._answer_state.has_log_odds else 0.0
        variance = self._parameters.calibration_deviation**2
        prior = GaussianPrior(
            _IDENTITY_CALIBRATION - [intercept_shift, 0, 0],
            np.diag([variance + intercept_shift**2, variance, variance]),
        )
        examples = Examples(self._bin_features, bin_frequencies, base_log_odds, counts=self._bin_counts)
        theta, _ = fit_logistic_model(prior, examples)
        return self._features @ theta

    def _draw_samples(self, rng: np.random.Generator, *, use_answers: bool) -> Int32Array:
        """Return sampled labels, with one row per node and one column per sample."""
        answer_state = self._answer_state
        parameters = self._parameters
        must_links = answer_state.given.must_link
        evidence = np.zeros(len(self._u))
        if use_answers:
            must_links = answer_state.get_links(same=True)
            evidence = np.clip(answer_state.compute_soft_evidence(), -parameters.max_evidence, parameters.max_evidence)
            evidence[answer_state.get_implied_signs() < 0] = -parameters.max_evidence
        supernodes = label_linked_nodes(answer_state.given.n, must_links)
        sizes = np.bincount(supernodes)
        k = len(sizes)
        flat_indices = supernodes[self._u] * k + supernodes[self._v]
        _, first_members = np.unique(supernodes, return_index=True)
        labels = np.unique(self._initial_labels[first_members], return_inverse=True)[1].astype(np.int32)
        samples = labels[None]
        node_samples = labels[supernodes, None]
        for sweep_count in [parameters.burn_in_sweeps] * parameters.burn_in_rounds + [parameters.sample_count]:
            edge_log_ratios = self._fit_log_ratios(node_samples) + evidence
            log_ratios = np.bincount(flat_indices, edge_log_ratios, k * k).astype(np.float64).reshape(k, k)
            log_ratios = log_ratios + log_ratios.T
            np.fill_diagonal(log_ratios, 0)
            size_prior = _fit_size_prior(sizes, samples, parameters.size_prior_exponents)
            samples = run_chain(log_ratios, sizes, labels, size_prior, sweep_count, rng)
            node_samples = np.ascontiguousarray(samples.T[supernodes])
        return node_samples

    def _compute_centered_indicators(self, edges: Int64Array) -> Float64Array:
        """Return one row per edge: its match indicator in each sample, minus the mean."""
        is_match = self._node_samples[self._u[edges]] == self._node_samples[self._v[edges]]
        return (is_match - self.probabilities[edges, None]).astype(np.float32)

    def _compute_gains(self) -> Float64Array:
        """Return twice the variance of all edges that each answer explains.

        For probabilities near 1/2, this approximates the number of wrong pairs that the answer corrects.
        """
        answer_state = self._answer_state
        parameters = self._parameters
        variances = self.probabilities * (1 - self.probabilities)
        input_probabilities = answer_state.to_probabilities(answer_state.given.w)
        gains = parameters.fallback_gain_scale * np.abs(input_probabilities - self.probabilities)
        uncertain_edges = np.flatnonzero(variances)
        stride = 1 + len(uncertain_edges) // parameters.max_scored_edges
        candidates = np.flatnonzero(variances * answer_state.compute_candidate_mask())
        candidates = candidates[np.argsort(-variances[candidates], kind="stable")[: parameters.candidate_pool_size]]
        candidates = candidates[:: 1 + len(candidates) // parameters.max_scored_edges]
        affected = self._compute_centered_indicators(uncertain_edges[::stride])
        queried = self._compute_centered_indicators(candidates)
        squared_products = np.einsum("ps,ps->p", queried @ (affected.T @ affected), queried)
        squared_covariances = squared_products * stride / parameters.sample_count**2
        error_rate = answer_state.answers[-1].error_rate if answer_state.answers else 0.0
        p_yes = error_rate + (1 - 2 * error_rate) * self.probabilities[candidates]
        gains[candidates] += 2 * (1 - 2 * error_rate) ** 2 * squared_covariances.clip(0) / (p_yes * (1 - p_yes))
        return gains
