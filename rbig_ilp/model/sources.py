"""The constraint that no cluster holds two records of one source.

It is stated as an array `source_ids`: two nodes with the same non-negative id must be in different clusters.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rbig_ilp.arrays import BoolArray, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.pairs import count_group_sizes, select_edges

MAX_LISTED_SOURCES = 10


@dataclass(frozen=True)
class RestrictedSources:
    """The sources that the constraint applies to; the id of each is its index in `names`.

    If `includes_all`, a source that appears later is restricted too.
    """

    names: tuple[str, ...] = ()
    includes_all: bool = False

    def add_source(self, name: str) -> Self:
        return type(self)((*self.names, name), True) if self.includes_all and name not in self.names else self

    def to_ids(self, names: Sequence[str]) -> Int64Array:
        ids = {name: index for index, name in enumerate(self.names)}
        return np.array([ids.get(name, -1) for name in names], np.int64)


def build_source_ids(
    instance: Instance, one_per_source: bool | str | Collection[str], sources: Any = None, carried_count: int = 0
) -> tuple[Int64Array, RestrictedSources]:
    """Return `source_ids` for the options `one_per_source` and `sources`.

    The last `carried_count` nodes come from an earlier result alone, and might belong to any source.
    """
    names = _get_source_names(instance, sources)
    distinct_names = sorted(set(names) - {""})
    is_joinable = np.zeros(instance.n, np.bool_)
    is_joinable[select_edges(instance, instance.w > 0)] = is_joinable[instance.must_link] = True
    first_checked = 0 if isinstance(one_per_source, bool) else instance.n - carried_count
    nodes = [node for node in np.flatnonzero(is_joinable).tolist() if node >= first_checked and not names[node]]
    if nodes:
        raise InputError(
            f"{len(nodes):,} of the records have no source, such as {instance.nodes[nodes[0]]!r}",
            "Give `nodes` a table of all records with a column 'source'.",
        )
    if isinstance(one_per_source, bool):
        restricted = RestrictedSources(tuple(distinct_names), includes_all=True)
    else:
        selected = [one_per_source] if isinstance(one_per_source, str) else one_per_source
        restricted = RestrictedSources(tuple(dict.fromkeys(map(str, selected))))
    if unknown_names := sorted(set(restricted.names).difference(distinct_names)):
        choices = ", ".join(map(repr, distinct_names[:MAX_LISTED_SOURCES]))
        raise InputError(f"there is no source {unknown_names[0]!r}", f"Choose from {choices}.")
    return restricted.to_ids(names), restricted


def _get_source_names(instance: Instance, sources: Any) -> list[str]:
    if sources is None:
        if instance.sources is None or not any(instance.sources):
            raise InputError(
                "the input does not say which source each record comes from",
                "Use `two_tables=True` if the left and right ids come from two tables, name the columns with "
                "`source_columns`, or give `nodes` a table with a column 'source'.",
            )
        return list(instance.sources)
    if hasattr(sources, "items"):
        sources_by_id = {str(node): source for node, source in sources.items()}
        sources = [sources_by_id.get(node) for node in instance.nodes]
    if len(sources) != instance.n:
        raise InputError(f"there are {len(sources)} sources for {instance.n} nodes", "Map each node to its source.")
    return list(map(format_source_name, sources))


def format_source_name(source: Any) -> str:
    """Return the name of a source given as any object, or "" for None and nan."""
    return "" if source is None or source != source else str(source)


def get_source_cluster_keys(source_ids: Int64Array, labels: Int64Array) -> tuple[Int64Array, Int64Array]:
    """Return the nodes of restricted sources, and for each an integer that encodes its cluster and its source."""
    members = np.flatnonzero(source_ids >= 0)
    return members, labels[members] * (source_ids.max(initial=0) + 1) + source_ids[members]


def find_source_conflicts(source_ids: Int64Array, labels: Int64Array) -> BoolArray:
    """Return the mask of the nodes that share their cluster with another node of their source."""
    members, keys = get_source_cluster_keys(source_ids, labels)
    mask = np.zeros(len(labels), np.bool_)
    mask[members] = count_group_sizes(keys) > 1
    return mask
