"""The base-2 logistic model of a pair's label, and its file format."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.learning.features import Features, format_names, get_feature_values, get_query_outcomes
from rbig_ilp.runtime.atomic_write import atomic_write
from rbig_ilp.runtime.paths import StrPath

FORMAT_NAME = "rbig-ilp model"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class WeightModel:
    """A logistic model: P(cut) = 1 / (1 + 2^-r) with r = `intercept` + Σ `theta[name]` · feature. The weight is -r.

    Attributes
    ----------
    theta
        The coefficient of each feature.
    intercept
        The constant term.
    answers
        Per query, the terms that a "hit" and a "miss" add to r. A query that was not asked adds nothing.
    sigma
        The standard deviation of the Gaussian prior; infinite for none.
    ignored
        The columns of the training tables that were not features.
    training
        The counts and losses of the fit.
    notes
        Remarks on how the training tables were read. They are neither saved nor compared.
    """

    theta: dict[str, float]
    intercept: float = 0.0
    answers: dict[str, dict[str, float]] = field(default_factory=dict)
    sigma: float = math.inf
    ignored: Sequence[str] = ()
    training: dict[str, float] = field(default_factory=dict)
    notes: Sequence[str] = field(default=(), compare=False, repr=False)

    def weights(self, features: Features) -> Float64Array:
        """Predict the base-2 log odds that each pair is in one cluster.

        Parameters
        ----------
        features
            A number or an array per feature name. The outcomes of a query go under its name, as "hit", "miss" or
            None. An omitted query counts as not asked.

        Returns
        -------
        ndarray
            One weight per pair.
        """
        if missing := [name for name in self.theta if name not in features]:
            raise InputError(f"the model's features {format_names(missing)} are missing", "Add them, or refit.")
        if unknown := [name for name in features if name not in (*self.theta, *self.answers, *self.ignored)]:
            raise InputError(f"the model has no features {format_names(unknown)}", "Omit them, or refit.")
        with np.errstate(over="ignore", invalid="ignore"):
            terms = [coefficient * get_feature_values(features, name) for name, coefficient in self.theta.items()]
            for name, coefficients in self.answers.items():
                if name in features:
                    outcomes = get_query_outcomes(features, name)
                    terms.append(coefficients["hit"] * (outcomes == 1) + coefficients["miss"] * (outcomes == 0))
            if len({term.shape for term in terms if term.ndim}) > 1:
                raise InputError("the features differ in length", "Give each feature one value per pair.")
            weights = -np.asarray(sum(terms, self.intercept), np.float64)
        if not np.isfinite(weights).all():
            raise InputError("a weight overflows float64", "Use features on the scale of the training data.")
        return weights

    def log_odds(self, features: Features) -> Float64Array:
        """Predict the natural log odds that each pair is in one cluster: the scale of instances and query loops.

        Parameters
        ----------
        features
            As for `weights`.

        Returns
        -------
        ndarray
            `weights` times ln 2.
        """
        return math.log(2) * self.weights(features)

    def probabilities(self, features: Features) -> Float64Array:
        """Predict the probability that each pair is in one cluster.

        Parameters
        ----------
        features
            As for `weights`.

        Returns
        -------
        ndarray
            One probability per pair.
        """
        return np.exp2(-np.logaddexp2(0, -self.weights(features)))

    def to_dict(self) -> dict[str, Any]:
        """Convert the model to JSON types.

        Returns
        -------
        dict
            The content of a model file.
        """
        return {
            "format": FORMAT_NAME,
            "version": FORMAT_VERSION,
            "theta": dict(self.theta),
            "intercept": self.intercept,
            "answers": {name: dict(coefficients) for name, coefficients in self.answers.items()},
            "sigma": None if math.isinf(self.sigma) else self.sigma,
            "ignored": list(self.ignored),
            "training": dict(self.training),
        }

    def save(self, path: StrPath) -> None:
        """Write the model as JSON, atomically.

        Parameters
        ----------
        path
            The file to create or replace.
        """
        with atomic_write(path) as temporary_path:
            temporary_path.write_text(json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a model that `save` wrote.

        Parameters
        ----------
        path
            The model file.

        Returns
        -------
        WeightModel
            A model equal to the one saved.
        """
        hint = "Use a model written by `rbig-ilp learn`."
        try:
            content = json.loads(Path(path).read_text(encoding="utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise InputError("this is not JSON", hint, path, getattr(error, "lineno", None)) from error
        if not isinstance(content, dict) or content.get("format") != FORMAT_NAME:
            raise InputError("this is not a model", hint, path)
        if content.get("version") != FORMAT_VERSION:
            message = f"the model has version {content.get('version')!r}; this release reads version {FORMAT_VERSION}"
            raise InputError(message, "Upgrade rbig-ilp, or refit the model.", path)
        try:
            return cls(
                theta={name: _parse_finite_number(value) for name, value in content["theta"].items()},
                intercept=_parse_finite_number(content["intercept"]),
                answers={
                    name: {outcome: _parse_finite_number(coefficients[outcome]) for outcome in ("hit", "miss")}
                    for name, coefficients in content["answers"].items()
                },
                sigma=math.inf if content["sigma"] is None else _parse_finite_number(content["sigma"]),
                ignored=tuple(content["ignored"]),
                training=dict(content["training"]),
            )
        except KeyError as error:
            raise InputError(f"the model lacks the entry {error}", hint, path) from error
        except (AttributeError, OverflowError, TypeError, ValueError) as error:
            raise InputError(f"the model is damaged: {error}", hint, path) from error


def _parse_finite_number(value: Any) -> float:
    if isinstance(value, bool) or not math.isfinite(value):
        raise ValueError(f"{value!r} is not a finite number")
    return float(value)
