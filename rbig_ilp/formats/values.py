"""Converting probabilities, scores and distances to weights."""

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Float64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList
from rbig_ilp.formats.messages import quote_value
from rbig_ilp.model.limits import MAX_WEIGHT
from rbig_ilp.model.read_options import ReadOptions

MAX_LOG_ODDS = 53 * np.log(2)  # of the largest float below 1
_DESCRIPTION_BY_KIND = {
    "weight": "weights",
    "probability": "probabilities p, weighing ln(p / (1 - p))",
    "match-weight": "base-2 log odds m, weighing m ln 2",
    "similarity": "similarities s, weighing s - {threshold}",
    "distance": "distances d, weighing {threshold} - d",
}


def compute_log_odds(probabilities: ArrayLike) -> Float64Array:
    """Return ln(p / (1 - p)). For 0 and 1 it is finite, and at least as large in magnitude as for any other p."""
    p = np.asarray(probabilities, np.float64)
    with np.errstate(divide="ignore"):
        log_odds = np.log(p / (1 - p))
    return np.clip(log_odds, np.min(log_odds, initial=-MAX_LOG_ODDS, where=p > 0), MAX_LOG_ODDS)


def is_zero_unlisted(options: ReadOptions) -> bool:
    """Return whether a matrix entry of 0 gets the weight 0, and so need not be stored."""
    return options.values in (None, "weight") and options.threshold is None


def _scale_values(values: ArrayLike, kind: str) -> Float64Array:
    if kind == "probability":
        return compute_log_odds(values)
    return np.asarray(values, np.float64) * {"match-weight": np.log(2), "distance": -1.0}.get(kind, 1.0)


def _choose_kind(edge_list: RawEdgeList, values: Float64Array, options: ReadOptions) -> str:
    if kind := options.values or edge_list.value_kind:
        return kind
    if options.threshold is not None:
        return "similarity"
    # Signed values can only be weights. Unnamed values are weights unless they could be probabilities.
    if not len(values) or (values < 0).any():
        return "weight"
    if not edge_list.value_name and (values.max() > 1 or np.isin(values, (0, 1)).all()):
        return "weight"
    subject = f"the values in column {quote_value(edge_list.value_name)}" if edge_list.value_name else "the values"
    raise InputError(
        f"{subject} range from {values.min():g} to {values.max():g}, and their kind is unknown",
        'Set `values="probability"`, `values="weight"`, or `threshold` for similarities.',
        edge_list.path,
    )


def convert_to_weights(edge_list: RawEdgeList, options: ReadOptions) -> tuple[Float64Array, str, str]:
    """Return the weight of each entry, the kind of the values, and a description of the conversion."""
    values = np.ones(len(edge_list.u)) if edge_list.values is None else edge_list.values
    is_edge = edge_list.u != edge_list.v
    if (is_invalid := is_edge & ~(np.abs(values) <= MAX_WEIGHT)).any():
        entry = int(is_invalid.argmax())
        hint = f"Give a finite number of magnitude at most {MAX_WEIGHT:g}; `must_link` and `cannot_link` force a pair."
        raise edge_list.make_error(
            entry, f"the pair {edge_list.format_pair(entry)} has the value {values[entry]}", hint
        )
    kind = _choose_kind(edge_list, values[is_edge], options)
    threshold = options.threshold
    if kind == "probability":
        if (is_invalid := is_edge & ((values < 0) | (values > 1))).any():
            entry = int(is_invalid.argmax())
            pair = edge_list.format_pair(entry)
            message = f"the probability {values[entry]:.15g} of the pair {pair} is not between 0 and 1"
            raise edge_list.make_error(entry, message, 'Correct it, or set `values="weight"` if these are weights.')
        if threshold is not None and not 0 < threshold < 1:
            message = f"`threshold` is {threshold:g}, and the values are probabilities"
            raise InputError(message, "Give a value strictly between 0 and 1.")
    if kind in ("similarity", "distance") and threshold is None:
        hint = "Set `threshold` to the value that gets the weight 0, or set `values`."
        raise InputError(f"a {kind} needs a threshold", hint, edge_list.path)

    weights = _scale_values(values if is_edge.all() else np.where(is_edge, values, 0.5), kind)
    description = _DESCRIPTION_BY_KIND[kind].format(threshold=f"{threshold or 0:g}")
    if edge_list.values is None:
        description = "each listed pair weighs 1"
    elif edge_list.value_name:
        description = f"column {quote_value(edge_list.value_name)} as {description}"
    if threshold is not None:
        # Splink's users state thresholds as probabilities, although its match weights are read.
        is_probability = kind == "match-weight" and options.values is None and 0 < threshold < 1
        weights -= _scale_values(threshold, "probability" if is_probability else kind)
        if kind not in ("similarity", "distance"):
            description += f", shifted so that {'the probability ' if is_probability else ''}{threshold:g} weighs 0"
    return weights, kind, description


def apply_signs(edge_list: RawEdgeList, signs: Float64Array, name: str) -> None:
    """Multiply each value, which must be an unsigned weight, by its sign."""
    values = np.ones(len(signs)) if edge_list.values is None else edge_list.values
    if (values < 0).any() or edge_list.value_kind not in (None, "weight"):
        hint = "Omit `signs`, or select other values with `columns`."
        raise InputError("`signs` needs weights that are not negative", hint, edge_list.path)
    edge_list.values = values * np.sign(signs)
    edge_list.value_kind = "weight"
    edge_list.notes.append(f"Each weight was multiplied by the sign of {quote_value(name)}.")
