"""Sources of new nodes: a table of documents, and a simulated source."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import Any, Self

import numpy as np

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.queries.expansion.nodes import NewNode, NodeSource
from rbig_ilp.queries.validation import check_count, check_error_rate

_DOCUMENT_COLUMN_NAMES = ("document", "document_id", "doc", "doc_id")
_NODE_COLUMN_NAMES = ("node", "node_id", "record", "record_id")
# Seed components that separate the random streams of a simulated source.
_ID_STREAM, _RELATION_STREAM, _WEIGHT_STREAM, _SEARCH_STREAM = range(2, 6)


class Documents:
    """A source whose search returns each document that is related to at least two of the queried nodes.

    Parameters
    ----------
    documents
        One `NewNode` per document.
    """

    def __init__(self, documents: Iterable[NewNode]) -> None:
        self.documents = list(documents)
        self._inverted_index: defaultdict[str, list[int]] = defaultdict(list)
        for index, document in enumerate(self.documents):
            for node in set(map(str, document.related)):
                self._inverted_index[node].append(index)

    def __call__(self, *nodes: str) -> list[NewNode]:
        match_counts = Counter(index for node in nodes for index in self._inverted_index.get(node, ()))
        return [self.documents[index] for index in sorted(match_counts) if match_counts[index] > 1]

    @classmethod
    def read(
        cls,
        path: Any,
        instance: Instance,
        *,
        error_rate: float | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
    ) -> Self:
        """Read documents from a table with the columns `document`, `node` and, optionally, `weight`.

        Parameters
        ----------
        path
            A path or a data frame. A row relates a document to a node, unless its weight is 0 or less.
        instance
            The instance whose nodes the table names.
        error_rate
            The `error_rate` of each `NewNode`.
        encoding, sheet, decimal
            As in `read`.

        Returns
        -------
        Documents
            A source for `expand`.
        """
        from rbig_ilp.formats import read_table
        from rbig_ilp.formats.labels.node_ids import find_row_nodes

        column_names = (*_DOCUMENT_COLUMN_NAMES, *_NODE_COLUMN_NAMES, "weight")
        table = read_table(path, known=column_names, encoding=encoding, sheet=sheet, decimal=decimal)
        document_column = table.find_column(*_DOCUMENT_COLUMN_NAMES)
        node_column = table.find_column(*_NODE_COLUMN_NAMES)
        weight_column = table.find_column("weight")
        if document_column is None or node_column is None:
            message = f"expected the columns document and node, but {table.describe_header()}"
            raise table.make_header_error(message, "Give one row for each node that a document mentions.")
        row_weights = np.ones(len(table)) if weight_column is None else table.get_numbers(weight_column)
        row_nodes = [instance.nodes[index] for index in find_row_nodes(table, node_column, instance).tolist()]
        rows = zip(table.get_strings(document_column), row_nodes, row_weights.tolist(), strict=True)
        weights_by_document: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for row, (document, node, weight) in enumerate(rows):
            if weights_by_document[document].setdefault(node, weight) != weight:
                message = f"the document {document!r} has two weights to {node!r}"
                raise table.make_row_error(row, message, "Keep one of the rows.")
        return cls(
            NewNode(
                id=document,
                related=[node for node, weight in weights.items() if weight > 0],
                weights=None if weight_column is None else weights,
                error_rate=error_rate,
            )
            for document, weights in sorted(weights_by_document.items())
        )


@dataclass(frozen=True)
class Simulated:
    """A model of a source: a search for two nodes of one true cluster returns documents of that cluster.

    A document's weights are drawn from the instance's weights within or between true clusters.

    Parameters
    ----------
    per_cluster
        The number of documents of each true cluster.
    returned
        The number of documents that a search returns.
    coverage
        The probability that a document is related to a given node of its cluster. It is related to at least one.
    noise
        The probability that a search wrongly succeeds or fails, and that a related node is of another cluster.
    trusted
        If True, the relation is evidence with the error rate `noise`. Otherwise it serves only to select documents.
    """

    per_cluster: int = 10
    returned: int = 5
    coverage: float = 0.5
    noise: float = 0.0
    trusted: bool = True

    def __post_init__(self) -> None:
        check_count(self.per_cluster, "per_cluster")
        check_count(self.returned, "returned")
        check_error_rate(self.noise)
        if not (isinstance(self.coverage, Real) and 0 < self.coverage <= 1):
            raise InputError(f"`coverage` is {self.coverage!r}", "Give a probability above 0 and at most 1.")

    def bind(self, instance: Instance, truth: Int64Array, seed: int = 0) -> NodeSource:
        """Create the source for one run.

        Parameters
        ----------
        instance
            The instance, from whose weights those of new nodes are drawn.
        truth
            The true cluster of each node.
        seed
            The seed of the source's random choices.

        Returns
        -------
        callable
            A source for `expand`. Its reply depends only on the queried nodes and on `seed`.
        """
        labels = canonicalize_labels(truth)
        is_inside = labels[instance.u] == labels[instance.v]
        intra_weights = instance.w[is_inside] if is_inside.any() else np.zeros(1)
        inter_weights = np.zeros(1) if is_inside.all() else instance.w[~is_inside]
        document_count = int(labels.max(initial=0) + 1) * self.per_cluster
        # Ids are shuffled, so that they do not reveal the cluster.
        document_ids = np.random.default_rng([seed, _ID_STREAM]).permutation(document_count)

        @cache
        def create_document(cluster: int, number: int) -> NewNode:
            rng = np.random.default_rng([seed, _RELATION_STREAM, cluster, number])
            is_member = labels == cluster
            members = np.flatnonzero(is_member)
            related = rng.choice(members, max(rng.binomial(len(members), self.coverage), 1), replace=False)
            is_wrong = rng.random(len(related)) < self.noise
            if is_wrong.any() and not is_member.all():
                related[is_wrong] = rng.choice(np.flatnonzero(~is_member), is_wrong.sum())

            def draw_weights(ids: Sequence[str]) -> Float64Array:
                weight_rng = np.random.default_rng([seed, _WEIGHT_STREAM, cluster, number])
                intra_draws = weight_rng.choice(intra_weights, len(ids))
                inter_draws = weight_rng.choice(inter_weights, len(ids))
                return np.where(labels[[instance.index[node] for node in ids]] == cluster, intra_draws, inter_draws)

            return NewNode(
                id=f"document {document_ids[cluster * self.per_cluster + number]}",
                related=[instance.nodes[node] for node in related],
                weights=draw_weights,
                error_rate=self.noise if self.trusted else None,
            )

        def search(*nodes: str) -> list[NewNode]:
            indices = sorted(instance.index[node] for node in nodes)
            clusters = labels[indices].tolist()
            hit_clusters = [cluster for cluster, count in Counter(clusters).items() if count > 1]
            if not (hit_clusters or self.noise):
                return []
            rng = np.random.default_rng([seed, _SEARCH_STREAM, *indices])
            if rng.random() < self.noise:
                hit_clusters = [] if hit_clusters else [clusters[rng.integers(len(clusters))]]
            return [
                create_document(cluster, int(number))
                for cluster in hit_clusters
                for number in rng.choice(self.per_cluster, min(self.returned, self.per_cluster), replace=False)
            ]

        return search
