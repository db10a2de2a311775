from itertools import combinations

import numpy as np
import pytest

from rbig_ilp import InputError
from rbig_ilp.generators import BetaModel, equal_clusters, planted
from rbig_ilp.queries.expansion import Documents, Simulated

INSTANCE, TRUTH = planted(equal_clusters(40, 4), BetaModel(), seed=1)
PAIRS = list(combinations(range(40), 2))


def test_a_simulated_search_returns_nodes_of_the_shared_cluster_or_nothing():
    source = Simulated(per_cluster=30, returned=3).bind(INSTANCE, TRUTH)
    seen = {}
    for a, b in PAIRS:
        nodes = source(str(a), str(b))
        assert nodes == source(str(b), str(a)) and len(nodes) == 3 * (TRUTH[a] == TRUTH[b])
        for node in nodes:
            assert {TRUTH[int(other)] for other in node.related} == {TRUTH[a]}
            seen[node] = node.weights(INSTANCE.nodes)[TRUTH[a] == TRUTH].mean()
    assert np.mean([len(node.related) for node in seen]) == pytest.approx(5, abs=0.5)
    assert np.mean(list(seen.values())) == pytest.approx(0.5, abs=0.12)


def test_noise_flips_searches_and_mentions_at_its_rate():
    source = Simulated(per_cluster=50, noise=0.2, coverage=1).bind(INSTANCE, TRUTH)
    replies = [source(str(a), str(b)) for a, b in PAIRS]
    flipped = [bool(reply) != (TRUTH[a] == TRUTH[b]) for reply, (a, b) in zip(replies, PAIRS, strict=True)]
    correct_fractions = [
        np.bincount(TRUTH[list(map(int, node.related))]).max() / 10 for reply in replies for node in reply
    ]
    assert np.mean(flipped) == pytest.approx(0.2, abs=0.05)
    assert np.mean(correct_fractions) == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(
    "invalid_fields", [{"coverage": 0}, {"coverage": float("nan")}, {"noise": 0.5}, {"returned": 0}]
)
def test_parameters_out_of_range_are_refused(invalid_fields):
    with pytest.raises(InputError):
        Simulated(**invalid_fields)


def read_documents(tmp_path, text):
    (path := tmp_path / "documents.csv").write_text(text.replace(";", "\n"))
    return Documents.read(path, INSTANCE)


def test_a_table_returns_the_documents_that_mention_two_of_the_nodes(tmp_path):
    source = read_documents(tmp_path, "document,node,weight;x,1,2;x,2,3;x,3,-1;y,2,1;y,3,1;y,3,1")
    assert [(node.id, node.weights) for node in source("1", "2")] == [("x", {"1": 2, "2": 3, "3": -1})]
    assert source("1", "3") == []
    assert [node.id for node in source("1", "2", "3")] == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,text;x,1", "columns document and node"),
        ("document,node;x,1;x,nobody", "line 3: 'nobody' is not a node"),
        ("document,node,weight;x,1,2;x,1,3", "line 3: the document 'x' has two weights"),
    ],
)
def test_a_bad_table_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_documents(tmp_path, text)
