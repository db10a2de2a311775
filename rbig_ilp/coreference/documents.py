"""A local corpus of documents, such as CVs and publication lists, and an index of the citation titles in them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from rbig_ilp.coreference.citations import Citations
from rbig_ilp.coreference.columns import get_unique_ids, read_table_with_roles
from rbig_ilp.coreference.names import tokenize

MIN_TITLE_BYTES = 15  # a shorter title, such as "Editorial", would match too many documents
HEADING_TOKEN_COUNT = 12  # a family name among this many first tokens suggests that it is the document's owner
_COLUMN_ALIASES = {"id": ("document", "document_id", "url", "file"), "text": ("content", "body")}


@dataclass(frozen=True, eq=False)
class DocumentCorpus:
    """Documents sorted by id. Each text is its tokens with a space before and after each."""

    path: str | None
    ids: list[str]
    texts: list[str]
    notes: tuple[str, ...] = ()

    @classmethod
    def read(cls, source: Any, *, encoding: str | None = None) -> Self:
        """Read a path or a data frame with the columns id and text."""
        table, columns, notes = read_table_with_roles(source, _COLUMN_ALIASES, encoding)
        if columns.keys() != _COLUMN_ALIASES.keys():
            message = f"expected the columns id and text, but {table.describe_header()}"
            raise table.make_header_error(message, "Give one row per document.")
        ids = get_unique_ids(table, columns["id"])
        texts = dict(zip(ids, table.get_strings(columns["text"], optional=True), strict=True))
        ids.sort()
        return cls(table.path, ids, [_join_tokens(tokenize(texts[document_id])) for document_id in ids], notes)


class DocumentMatch(NamedTuple):
    """A document that contains the titles of at least two `citations` of one block.

    A document has a separate match for each block, so that a publication list cannot join its owner with a co-author.
    """

    document: int
    block: int
    citations: Int64Array


class TitleIndex:
    """Which documents contain the titles of which citations. It is built in one multi-pattern pass over the texts."""

    def __init__(self, citations: Citations, corpus: DocumentCorpus) -> None:
        self.citations = citations
        self.corpus = corpus
        self.matches = _find_matches(citations, corpus)

    def search_pairs(self, u: Int32Array, v: Int32Array) -> BoolArray:
        """Return, per pair, whether some document contains both titles."""
        if not (self.matches and len(u)):
            return np.zeros(len(u), bool)
        rows = np.concatenate([match.citations for match in self.matches])
        columns = np.repeat(np.arange(len(self.matches)), [len(match.citations) for match in self.matches])
        shape = (len(self.citations.ids), len(self.matches))
        incidence = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
        cooccurrences = incidence @ incidence.T
        cooccurrences.sort_indices()
        return np.asarray(cooccurrences[u, v] > 0)

    def compute_features(self, match: DocumentMatch, candidates: Int64Array) -> dict[str, Float64Array]:
        """Return the features of the pairs of one document with `candidates`, which are citations of its block."""
        citations = self.citations
        text = self.corpus.texts[match.document]
        tokens = text.split()
        vocabulary = set(tokens)
        has_title = np.isin(candidates, match.citations).astype(np.float64)
        has_name_in_heading = citations.names[match.citations[0]].family in tokens[:HEADING_TOKEN_COUNT]
        coauthor_hits = [[key.split()[0] in vocabulary for key in citations.coauthors[index]] for index in candidates]
        return {
            "title_found": has_title,
            "title_under_name": has_title * has_name_in_heading,
            "coauthors_found": np.array([sum(hits) / max(len(hits), 1) for hits in coauthor_hits]),
            "venue_found": np.array([float(_join_tokens(citations.venues[index]) in text) for index in candidates]),
        }


def _join_tokens(tokens: Iterable[str]) -> str:
    """The outer spaces make a substring search match complete tokens only."""
    return f" {' '.join(tokens)} "


def _find_matches(citations: Citations, corpus: DocumentCorpus) -> list[DocumentMatch]:
    citations_by_title = defaultdict(list)
    for citation, title in enumerate(map(_join_tokens, citations.titles)):
        if len(title.strip().encode()) >= MIN_TITLE_BYTES:
            citations_by_title[title].append(citation)
    if not citations_by_title:
        return []
    texts = pl.Series(corpus.texts, dtype=pl.String)
    citations_by_match = defaultdict(set)
    for document, titles in enumerate(texts.str.extract_many(list(citations_by_title), overlapping=True).to_list()):
        for title in titles:
            for citation in citations_by_title[title]:
                citations_by_match[document, int(citations.blocks[citation])].add(citation)
    return [
        DocumentMatch(document, block, np.array(sorted(members)))
        for (document, block), members in sorted(citations_by_match.items())
        if len(members) > 1
    ]
