"""Fitting the weight models for pairs of citations, and for pairs of a document and a citation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rbig_ilp.coreference.citations import Citations
from rbig_ilp.coreference.documents import TitleIndex
from rbig_ilp.coreference.features import compute_pair_features
from rbig_ilp.errors import InputError
from rbig_ilp.learning import WeightModel, fit

SEARCH_FEATURE = "search"
# Narrower than the default of `fit`: the features lie near [0, 1], and a few labelled citations are often separable.
PRIOR_SIGMA = 3.0


def fit_citation_model(tables: Sequence[Citations], indexes: Sequence[TitleIndex] = ()) -> WeightModel:
    """Fit the labelled pairs within blocks. With one index per table, the outcome of a title search is a feature."""
    feature_batches = []
    label_batches = []
    for table_index, citations in enumerate(tables):
        u, v = citations.enumerate_pairs(labelled_only=True)
        batch: dict[str, Any] = compute_pair_features(citations, u, v)
        if indexes:
            batch[SEARCH_FEATURE] = indexes[table_index].search_pairs(u, v)
        feature_batches.append(batch)
        label_batches.append(citations.known_people[u] == citations.known_people[v])
    features = _concatenate_features(feature_batches)
    is_same = np.concatenate(label_batches)
    if is_same.all() or not is_same.any():
        missing_class = "different people" if is_same.any() else "one person"
        raise InputError(
            f"there is nothing to learn from: no two labelled citations with similar names are by {missing_class}",
            "Fill in the column person for more citations, or give a labelled table as `train`.",
            tables[-1].path,
        )
    if indexes and not features[SEARCH_FEATURE].any():
        raise InputError(
            "no document contains the titles of two labelled citations, so the weight of a hit cannot be learned",
            "Add documents about the labelled citations, or give them as `train_documents`.",
            indexes[-1].corpus.path,
        )
    if indexes and features[SEARCH_FEATURE].all():
        raise InputError(
            "every search for two labelled citations finds a document, so a search is uninformative",
            "Remove the documents that list all citations.",
            indexes[-1].corpus.path,
        )
    return fit(features, same=is_same, answers=[SEARCH_FEATURE] if indexes else [], sigma=PRIOR_SIGMA)


def fit_document_model(indexes: Sequence[TitleIndex]) -> WeightModel:
    """Fit the pairs of a document and a labelled citation. A document belongs to the person with most titles in it."""
    feature_batches = []
    label_batches = []
    for index in indexes:
        people = index.citations.known_people
        for match in index.matches:
            matched_people = people[match.citations]
            matched_people = matched_people[matched_people >= 0]
            if len(matched_people) < 2:
                continue
            distinct_people, title_counts = np.unique(matched_people, return_counts=True)
            owner = distinct_people[title_counts.argmax()]
            block_members = index.citations.block_members[match.block]
            labelled_members = block_members[people[block_members] >= 0]
            feature_batches.append(index.compute_features(match, labelled_members))
            label_batches.append(people[labelled_members] == owner)
    is_same = np.concatenate(label_batches)
    if is_same.all():
        raise InputError(
            "the documents concern only names with one labelled person, so their weights cannot be learned",
            "Label citations of a second person with such a name.",
            indexes[-1].corpus.path,
        )
    return fit(_concatenate_features(feature_batches), same=is_same, sigma=PRIOR_SIGMA)


def _concatenate_features(batches: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
