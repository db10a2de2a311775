"""Detecting hard constraints that contradict each other."""

from collections.abc import Sequence
from itertools import pairwise

from rbig_ilp.arrays import Int32Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.model.pairs import enumerate_group_pairs, label_pair_components
from rbig_ilp.model.sources import get_source_cluster_keys

MAX_LISTED_LINKS = 20


def check_constraints(
    nodes: Sequence[str], must_link: Int32Array, cannot_link: Int32Array, source_ids: Int64Array | None = None
) -> None:
    """Raise an `InputError` that names two nodes which must be apart, but which must-links join."""
    if not len(cannot_link) and (source_ids is None or not len(must_link)):
        return
    groups = label_pair_components(len(nodes), must_link)
    if len(conflicts := cannot_link[groups[cannot_link[:, 0]] == groups[cannot_link[:, 1]]]):
        a, b = conflicts[0].tolist()
        if a == b:
            raise InputError(f"{nodes[a]} cannot be kept apart from itself", "Remove this cannot-link.")
        path = _format_path(nodes, must_link[groups[must_link[:, 0]] == groups[a]], a, b)
        raise InputError(
            f"the constraints contradict each other: cannot-link ({nodes[a]}, {nodes[b]}), but must-link {path}",
            "Remove one of these pairs.",
        )
    if source_ids is not None and len(
        conflicts := enumerate_group_pairs(*get_source_cluster_keys(source_ids, groups), 1)
    ):
        a, b = conflicts[0]
        raise InputError(
            f"{nodes[a]!r} and {nodes[b]!r} come from the same source, but must-links join them",
            "Remove one of those links, or restrict only the other sources.",
        )


def _format_path(nodes: Sequence[str], links: Int32Array, a: int, b: int) -> str:
    import networkx

    path = networkx.shortest_path(networkx.Graph(links.tolist()), a, b)
    text = ", ".join(f"({nodes[i]}, {nodes[j]})" for i, j in pairwise(path[: MAX_LISTED_LINKS + 1]))
    omitted_count = len(path) - 1 - MAX_LISTED_LINKS
    return f"{text} and {omitted_count} more" if omitted_count > 0 else text
