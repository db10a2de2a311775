"""Clusterings given as Python objects: arrays, mappings, series, results and collections of node sets."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from rbig_ilp.arrays import Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.labels.clustering import (
    ParsedClustering,
    align_labels,
    check_label_count,
    factorize_labels,
    format_node_sample,
)
from rbig_ilp.formats.messages import quote_value
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.model.result import Result
from rbig_ilp.runtime.paths import StrPath

_HINT = "Give an array of labels, a mapping from nodes to labels, or a list of sets of nodes."


def parse_object(clustering: Any, instance: Instance, *, is_truth: bool) -> ParsedClustering:
    """Convert any in-memory clustering other than a data frame."""
    if isinstance(clustering, Result):
        return _align_by_id(instance, clustering.nodes, clustering.labels, "table", is_truth)
    if _is_indexed_series(clustering):
        return _align_by_id(instance, clustering.index, clustering.factorize()[0], "table", is_truth)
    if isinstance(clustering, Mapping):
        return _align_by_id(instance, clustering, _factorize_objects(clustering.values()), "table", is_truth)
    if isinstance(clustering, bytes) or not isinstance(clustering, Iterable):
        raise InputError(f"{quote_value(clustering)} is not a clustering", _HINT)
    if hasattr(clustering, "__array__"):
        return ParsedClustering(parse_label_array(np.asarray(clustering), instance), "labels")
    items = list(clustering)
    are_collections = [isinstance(item, Collection) and not isinstance(item, str) for item in items]
    if not any(are_collections):
        return ParsedClustering(parse_label_array(np.array(items), instance), "labels")
    if not all(are_collections):
        raise InputError("the clustering mixes labels and collections of nodes", _HINT)
    clusters = np.arange(len(items)).repeat([len(item) for item in items])
    return _align_by_id(instance, chain.from_iterable(items), clusters, "clusters", is_truth)


def parse_label_array(array: np.ndarray, instance: Instance, path: StrPath | None = None) -> Int64Array:
    """Validate an array with one label per node, and number its clusters from 0."""
    if array.ndim == 0 or array.size != max(array.shape) or array.dtype.kind not in "biufUSO":
        raise InputError(f"expected one label per node, found {array.dtype} of shape {array.shape}", _HINT, path)
    check_label_count(instance, array.size, path)
    labels = _factorize_objects(array.ravel().tolist()) if array.dtype == object else array.ravel()
    missing = np.flatnonzero(labels < 0 if array.dtype == object else labels != labels)
    if len(missing):
        message = f"there is no label for {format_node_sample(instance.nodes, missing)}"
        raise InputError(message, "Give every node a cluster.", path)
    if labels.dtype.kind == "f" and (labels != np.trunc(labels)).any():
        raise InputError("the labels are not integers", "Round the solution to a clustering.", path)
    return canonicalize_labels(labels)


def _is_indexed_series(value: Any) -> bool:
    """Return whether `value` is a pandas series whose index holds ids, and not just row numbers."""
    is_series = type(value).__module__.startswith("pandas") and hasattr(value, "index")
    return is_series and type(value.index).__name__ != "RangeIndex"


def _factorize_objects(labels: Collection[Any]) -> Int64Array:
    """Number the labels from 0, with -1 for None and NaN."""
    if not all(isinstance(label, Hashable) for label in labels):
        raise InputError("a cluster label is a list, set or other unhashable object", _HINT)
    is_missing = [label is None or (isinstance(label, float | np.floating) and np.isnan(label)) for label in labels]
    return np.where(is_missing, -1, factorize_labels(labels))


def _align_by_id(
    instance: Instance, nodes: Iterable[Any], clusters: Int64Array, layout: str, is_truth: bool
) -> ParsedClustering:
    labels, extra_nodes = align_labels(
        instance, list(map(str, nodes)), clusters, lambda _, message, hint: InputError(message, hint), is_truth=is_truth
    )
    return ParsedClustering(labels, layout, extra_nodes=extra_nodes)
