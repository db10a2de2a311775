"""Maximum a posteriori estimation of the base-2 logistic model under a Gaussian prior.

The objective is Σ [-y r + log2(1 + 2^r)] + λ ‖θ‖², where y = 1 means cut, r = ⟨θ, x⟩ and λ = log2(e) / (2σ²). It is
convex. scikit-learn minimises it by Newton's method, in O(pairs · features² + features³) per iteration, and a result is
accepted only if its Newton decrement shows that it is the minimum.
"""

import math
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from rbig_ilp.arrays import BoolArray, Float64Array
from rbig_ilp.errors import InputError, import_optional
from rbig_ilp.learning.features import Features, format_names, get_feature_values, get_query_outcomes
from rbig_ilp.learning.model import WeightModel

DEFAULT_SIGMA = 10.0
MAX_FEATURES = 2_000
MAX_MAGNITUDE = 1e100  # of a feature, of sigma and of 1 / sigma, so that their squares do not overflow
MIN_HESSIAN_SCALE = 1e-150  # avoids dividing by zero for a feature that is always 0
SOLVER_TOLERANCE = 1e-10
MAX_SUBOPTIMALITY_PER_ROW = 1e-9  # in bits
LN2 = math.log(2)


def fit(
    features: Features,
    *,
    cut: ArrayLike | None = None,
    same: ArrayLike | None = None,
    answers: Sequence[str] = (),
    sigma: float = DEFAULT_SIGMA,
    intercept: bool = True,
) -> WeightModel:
    """Fit a model to arrays of features and labels.

    Parameters
    ----------
    features
        One array per feature name, with one value per pair.
    cut, same
        The labels. Pass exactly one: in `cut`, 1 means different clusters; in `same`, 1 means one cluster.
    answers
        The entries of `features` that hold the outcomes of a query: "hit", "miss" or None.
    sigma
        The standard deviation of the prior on each coefficient, including the intercept; `math.inf` for no prior.
    intercept
        Whether to add a constant feature.

    Returns
    -------
    WeightModel
        The most probable model.
    """
    if not (1 / MAX_MAGNITUDE <= sigma <= MAX_MAGNITUDE or sigma == math.inf):
        hint = f"Choose a number from {1 / MAX_MAGNITUDE:g} to {MAX_MAGNITUDE:g}, or inf for no prior."
        raise InputError(f"`sigma` is {sigma:g}", hint)
    if missing := [name for name in answers if name not in features]:
        raise InputError(f"`answers` names {format_names(missing)}, which are not features", "Add them, or omit them.")
    is_cut = _validate_labels(cut, same)
    pair_count = len(is_cut)
    feature_names = [name for name in features if name not in answers]
    feature_count = len(feature_names) + len(answers)
    if not 1 <= feature_count <= MAX_FEATURES:
        raise InputError(f"there are {feature_count:,} features", f"Use from 1 to {MAX_FEATURES:,}.")
    feature_values = {name: get_feature_values(features, name) for name in feature_names}
    query_outcomes = {name: get_query_outcomes(features, name) for name in answers}
    columns = list(feature_values.values())
    if intercept:
        columns.append(np.ones(pair_count))  # scikit-learn's own intercept would have no prior
    design, targets = _build_design_matrix(columns, query_outcomes, is_cut)

    penalty = 1 / (2 * LN2 * sigma**2)
    theta = _minimize_objective(design, targets, sigma, penalty)
    if theta is None:
        raise _build_convergence_error(feature_values)
    weights = -(design @ theta)
    if not penalty and ((weights < 0) == targets).all():
        raise InputError("the features separate the labels, so the weights are infinite", "Choose a finite `sigma`.")

    losses = compute_log2_loss(weights, targets)
    query_coefficients = theta[len(columns) :].reshape(-1, 2).tolist()
    return WeightModel(
        theta=dict(zip(feature_names, theta[: len(feature_names)].tolist(), strict=True)),
        intercept=float(theta[len(feature_names)]) if intercept else 0.0,
        answers={
            name: {"hit": hit, "miss": miss}
            for name, (hit, miss) in zip(query_outcomes, query_coefficients, strict=True)
        },
        sigma=float(sigma),
        training={
            "pairs": pair_count,
            "cut": int(is_cut.sum()),
            "misclassified": int(((weights[:pair_count] <= 0) != is_cut).sum()),
            "bits_per_pair": float(losses[:pair_count].mean()),
            "objective": float(losses.sum() + penalty * theta @ theta),
        },
    )


def compute_log2_loss(weights: Float64Array, is_cut: BoolArray) -> Float64Array:
    """Return, per pair, -log2 of the probability that its base-2 weight assigns to its label."""
    return np.logaddexp2(0, np.where(is_cut, weights, -weights))


def _validate_labels(cut: ArrayLike | None, same: ArrayLike | None) -> BoolArray:
    """Return whether each pair is cut."""
    if (cut is None) == (same is None):
        raise InputError(
            "the labels must be given once", "Pass either `cut` (1 means apart) or `same` (1 means together)."
        )
    labels = np.asarray(same if cut is None else cut)
    if labels.ndim != 1 or not len(labels) or not ((labels == 0) | (labels == 1)).all():
        raise InputError("there must be a label of 0 or 1 for each pair", "Give one row per labelled pair.")
    is_cut = labels == (0 if cut is None else 1)
    if is_cut.all() or not is_cut.any():
        raise InputError(
            f"all {len(is_cut):,} pairs are labelled as {'cut' if is_cut[0] else 'together'}",
            "Learning needs labelled pairs of both kinds.",
        )
    return is_cut


def _build_design_matrix(
    columns: list[Float64Array], query_outcomes: dict[str, Float64Array], is_cut: BoolArray
) -> tuple[Float64Array, BoolArray]:
    """Return the design matrix and its targets. Each query adds two indicator columns: hit and miss.

    Every pair has a row without its query outcomes, and every queried pair has a second row with them. The first rows
    calibrate the weights of unqueried pairs, even if all training pairs were queried.
    """
    if any(column.shape != is_cut.shape for column in (*columns, *query_outcomes.values())):
        raise InputError("the features and labels differ in length", "Give each of them one value per pair.")
    pair_count = len(is_cut)
    is_queried = np.zeros(pair_count, bool)
    for name, outcomes in query_outcomes.items():
        if not ((outcomes == 0).any() and (outcomes == 1).any()):
            raise InputError(f"the query {name!r} needs both hits and misses", "Add such pairs, or omit the query.")
        is_queried |= ~np.isnan(outcomes)
    queried_pairs = np.flatnonzero(is_queried)
    design = np.zeros((pair_count + len(queried_pairs), len(columns) + 2 * len(query_outcomes)), order="F")
    for index, column in enumerate(columns):
        design[:pair_count, index] = column
        design[pair_count:, index] = column[queried_pairs]
    for index, outcomes in enumerate(query_outcomes.values()):
        hit_column = len(columns) + 2 * index
        design[pair_count:, hit_column] = outcomes[queried_pairs] == 1
        design[pair_count:, hit_column + 1] = outcomes[queried_pairs] == 0
    return np.ascontiguousarray(design), np.concatenate([is_cut, is_cut[queried_pairs]])


def _minimize_objective(design: Float64Array, targets: BoolArray, sigma: float, penalty: float) -> Float64Array | None:
    """Return the optimal coefficients, or None if the solver does not converge."""
    # scikit-learn works with natural logarithms, so its coefficients and their prior are scaled by ln 2.
    regression = import_optional("sklearn.linear_model", "learn").LogisticRegression(
        C=(sigma * LN2) ** 2, fit_intercept=False, solver="newton-cholesky", tol=SOLVER_TOLERANCE
    )
    if np.abs(design).max() >= MAX_MAGNITUDE:
        return None
    with warnings.catch_warnings(action="ignore"):  # they depend on the feature scales, unlike the check below
        theta = regression.fit(design, targets).coef_[0] / LN2
    suboptimality = _estimate_suboptimality(design, targets, theta, penalty)
    return theta if suboptimality <= MAX_SUBOPTIMALITY_PER_ROW * len(targets) else None


def _estimate_suboptimality(design: Float64Array, targets: BoolArray, theta: Float64Array, penalty: float) -> float:
    """Return half the squared Newton decrement: a scale-invariant estimate of the objective minus its minimum."""
    cut_probabilities = expit(LN2 * (design @ theta))
    variances = cut_probabilities * (1 - cut_probabilities)
    gradient = (cut_probabilities - targets) @ design + 2 * penalty * theta
    hessian = LN2 * (design.T * variances) @ design + 2 * penalty * np.eye(len(theta))
    scales = np.sqrt(np.diag(hessian)) + MIN_HESSIAN_SCALE
    scaled_gradient = gradient / scales
    return float(scaled_gradient @ np.linalg.pinv(hessian / np.outer(scales, scales)) @ scaled_gradient) / 2


def _build_convergence_error(feature_values: dict[str, Float64Array]) -> InputError:
    message = "the fit does not converge"
    if feature_values:
        magnitudes = {name: np.abs(values).max() for name, values in feature_values.items()}
        largest = max(magnitudes, key=lambda name: magnitudes[name])
        message += f": the feature {largest!r} reaches {magnitudes[largest]:g}"
    return InputError(message, "Scale the features to similar magnitudes, or choose a smaller `sigma`.")
