"""The similarity features of pairs of citations."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from rbig_ilp.arrays import Float64Array, Int32Array, Int64Array
from rbig_ilp.coreference.citations import Citations
from rbig_ilp.model.partition import canonicalize_labels

MAX_YEAR_GAP = 20  # larger gaps are clipped, and the feature is scaled to [0, 1]


def compute_pair_features(citations: Citations, u: Int32Array, v: Int32Array) -> dict[str, Float64Array]:
    """Compute the features of pairs of citations. A feature is 0 if either citation lacks its data.

    Parameters
    ----------
    citations
        The citations.
    u, v
        The indices of the two citations of each pair, which must be in one block.

    Returns
    -------
    dict
        One array per feature name.
    """
    blocks = citations.blocks
    full_given_names = [name.given if len(name.given) > 1 else "" for name in citations.names]
    same_given_name, different_given_name = _compare_strings(full_given_names, u, v)
    same_venue, _ = _compare_strings([" ".join(venue) for venue in citations.venues], u, v)
    year_gaps = np.nan_to_num(np.abs(citations.years[u] - citations.years[v]))
    return {
        "shared_coauthors": np.log1p(_compute_overlaps(citations.coauthors, blocks, u, v, cosine=False)),
        "coauthor_cosine": _compute_overlaps(citations.coauthors, blocks, u, v, cosine=True),
        "title_cosine": _compute_overlaps(citations.titles, blocks, u, v, cosine=True),
        "same_venue": same_venue,
        "venue_cosine": _compute_overlaps(citations.venues, blocks, u, v, cosine=True),
        "same_given_name": same_given_name,
        "other_given_name": different_given_name,
        "year_gap": np.minimum(year_gaps, MAX_YEAR_GAP) / MAX_YEAR_GAP,
    }


def _compute_overlaps(
    term_lists: Sequence[Sequence[str]], blocks: Int64Array, u: Int32Array, v: Int32Array, *, cosine: bool
) -> Float64Array:
    """Return, per pair, the number of shared terms, or their `cosine` under inverse document frequency weights."""
    rows = np.repeat(np.arange(len(term_lists)), [len(set(terms)) for terms in term_lists])
    if not (len(rows) and len(u)):
        return np.zeros(len(u))
    vocabulary: dict[str, int] = {}
    term_indices = np.array(
        [vocabulary.setdefault(term, len(vocabulary)) for terms in term_lists for term in dict.fromkeys(terms)]
    )
    values = np.ones(len(rows))
    if cosine:
        values = np.log((len(term_lists) + 1) / np.bincount(term_indices))[term_indices]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
    # With one column per term and block, the Gram matrix has entries within blocks only.
    columns = canonicalize_labels(blocks[rows] * len(vocabulary) + term_indices)
    matrix = sparse.csr_array((values, (rows, columns)), shape=(len(term_lists), columns.max() + 1))
    gram_matrix = matrix @ matrix.T
    gram_matrix.sort_indices()
    return np.asarray(gram_matrix[u, v], np.float64)


def _compare_strings(strings: Sequence[str], u: Int32Array, v: Int32Array) -> tuple[Float64Array, Float64Array]:
    """Return two indicators per pair: both strings are non-empty and equal; both are non-empty and different."""
    vocabulary = {"": 0}
    codes = np.array([vocabulary.setdefault(string, len(vocabulary)) for string in strings])
    are_present = (codes[u] > 0) & (codes[v] > 0)
    are_equal = codes[u] == codes[v]
    return (are_present & are_equal).astype(np.float64), (are_present & ~are_equal).astype(np.float64)
