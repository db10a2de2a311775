"""Choosing among the plausible readings of one input."""

from collections.abc import Callable, Mapping

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList, merge_repeats


class AmbiguousInputError(InputError):
    """The input has several valid readings. The hint names the option that selects one."""


def choose_format(readers: Mapping[str, Callable[[], RawEdgeList]], path: str | None) -> RawEdgeList:
    """Read the input in each plausible format and return the only instance that results.

    If no reading is valid, the error of the first is raised. If valid readings differ, the error lists them.
    """
    readings: dict[str, RawEdgeList | None] = {}
    errors: list[InputError] = []
    for name, read_format in readers.items():
        try:
            readings[name] = read_format()
        except InputError as error:
            errors.append(error)
            if isinstance(error, AmbiguousInputError):
                readings[name] = None  # valid in more than one way
    valid = [reading for reading in readings.values() if reading is not None]
    if not valid:
        raise errors[0]
    if len(valid) < len(readings) or not all(_is_same_instance(valid[0], other) for other in valid[1:]):
        options = " or ".join(f'`format="{name}"`' for name in readings)
        raise AmbiguousInputError(f"this input is valid as {' and as '.join(readings)}", f"Set {options}.", path)
    return valid[0]


def _merge_edges(reading: RawEdgeList) -> tuple[Int32Array, Int32Array, Float64Array]:
    values = np.ones(len(reading.u)) if reading.values is None else reading.values
    return merge_repeats(reading, values, reading.repeats or "mean")[:3]


def _is_same_instance(first: RawEdgeList, second: RawEdgeList) -> bool:
    if first.nodes != second.nodes or first.absent != second.absent:
        return False
    return all(
        np.array_equal(np.asarray(a), np.asarray(b))
        for a, b in zip(_merge_edges(first), _merge_edges(second), strict=True)
    )
