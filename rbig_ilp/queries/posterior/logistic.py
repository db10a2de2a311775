"""Bayesian logistic regression with label noise, by damped Newton steps. One step takes O(examples · features²)."""

from typing import NamedTuple

import numpy as np

from rbig_ilp.arrays import Float64Array
from rbig_ilp.queries.posterior.parameters import NewtonParameters

_DEFAULT_PARAMETERS = NewtonParameters()


class GaussianPrior(NamedTuple):
    mean: Float64Array
    covariance: Float64Array


class Examples(NamedTuple):
    """Training data.

    Row i stands for `counts[i]` observations, of which the fraction `labels[i]` is positive. Each label is flipped
    with the probability `error_rates[i]`, and `offsets[i]` is added to the linear predictor.
    """

    features: Float64Array
    labels: Float64Array
    offsets: Float64Array | float = 0.0
    error_rates: Float64Array | float = 0.0
    counts: Float64Array | float = 1.0


def compute_sigmoid(log_odds: Float64Array) -> Float64Array:
    return (1 + np.tanh(log_odds / 2)) / 2


def fit_logistic_model(
    prior: GaussianPrior, examples: Examples, parameters: NewtonParameters = _DEFAULT_PARAMETERS
) -> tuple[Float64Array, float]:
    """Return the maximum a posteriori coefficients, and the log marginal likelihood by Laplace's approximation."""
    features, labels, offsets, error_rates, counts = examples
    precision = np.linalg.inv(prior.covariance)
    theta = prior.mean.copy()
    margin = parameters.probability_margin
    for _ in range(parameters.max_iterations):
        p_match = np.clip(compute_sigmoid(features @ theta + offsets), margin, 1 - margin)
        p_positive = error_rates + (1 - 2 * error_rates) * p_match
        variances = p_match * (1 - p_match)
        sensitivities = (1 - 2 * error_rates) * variances / (p_positive * (1 - p_positive))
        gradient = features.T @ (counts * sensitivities * (labels - p_positive)) - precision @ (theta - prior.mean)
        step = np.linalg.solve(precision + (features.T * (counts * variances)) @ features, gradient)
        step_length = np.abs(features @ step).max(initial=0)
        if step_length < parameters.tolerance:
            break
        theta += step * min(1, parameters.max_step_length / step_length)
    information = precision + (features.T * (counts * sensitivities * (1 - 2 * error_rates) * variances)) @ features
    log_likelihood = np.sum(counts * (labels * np.log(p_positive) + (1 - labels) * np.log1p(-p_positive)))
    deviation = theta - prior.mean
    log_determinant_ratio = np.linalg.slogdet(information)[1] - np.linalg.slogdet(precision)[1]
    return theta, float(log_likelihood - (deviation @ precision @ deviation + log_determinant_ratio) / 2)
