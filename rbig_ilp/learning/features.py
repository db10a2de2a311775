"""Validation of the feature arrays that models are fitted to and evaluated on."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError

Features = Mapping[str, ArrayLike]
MAX_LISTED_NAMES = 20
_OUTCOME_CODES = {"hit": 1, "miss": 0, "": None, "not asked": None}


def format_names(names: Sequence[str]) -> str:
    """Quote and join `names` for a message."""
    text = ", ".join(map(repr, names[:MAX_LISTED_NAMES]))
    return text if len(names) <= MAX_LISTED_NAMES else f"{text} and {len(names) - MAX_LISTED_NAMES} more"


def get_feature_values(features: Features, name: str) -> Float64Array:
    """Return one feature as finite numbers."""
    try:
        values = np.asarray(features[name], np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the feature {name!r} is not numeric", "Convert it to numbers, or omit it.") from error
    if not np.isfinite(values).all():
        raise InputError(
            f"the feature {name!r} has no finite value at index {np.isfinite(values).argmin()}",
            "Fill in a number such as 0, and add a feature that marks the value as missing.",
        )
    return values


def get_query_outcomes(features: Features, name: str) -> Float64Array:
    """Return the outcomes of one query as 1 (hit), 0 (miss) and NaN (not asked)."""
    values = features[name]
    if not isinstance(values, np.ndarray):
        values = np.asarray(values, object)  # NumPy would convert a mix of strings and numbers to strings
    if values.dtype.kind in "OU":
        values = np.array([_OUTCOME_CODES.get(value, value) for value in values.flat], object).reshape(values.shape)
    message = f"the query {name!r} has an unknown answer"
    hint = "Use hit or 1, miss or 0, and None if not asked."
    try:
        outcomes = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(message, hint) from error
    if not (np.isnan(outcomes) | (outcomes == 0) | (outcomes == 1)).all():
        raise InputError(message, hint)
    return outcomes
