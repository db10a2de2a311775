import igraph
import numpy as np
import pytest
from scipy import sparse

import rbig_ilp
from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance

UPPER = np.array([[0, 0.8, 0.2], [0, 0, 0.8], [0, 0, 0]])
LOG_ODDS = np.log(4) * np.array([1, -1, 1])


@pytest.mark.parametrize("matrix", [UPPER, UPPER.T, sparse.csr_array(UPPER), np.where(UPPER, UPPER, np.nan)])
@pytest.mark.parametrize("repeats", [None, "mean"])
def test_an_empty_triangle_has_no_values(matrix, repeats):
    assert as_instance(matrix, values="probability", repeats=repeats).w == pytest.approx(LOG_ODDS)


def test_masked_entries_are_unlisted_pairs(get_weights):
    matrix = np.ma.masked_equal(UPPER + UPPER.T, 0.2)
    assert set(get_weights(as_instance(matrix, values="probability"))) == {"0 1", "1 2"}


@pytest.mark.parametrize("id_type", ["i8", "U8", "S8"])
def test_dedupe_scores_are_probabilities(id_type):
    scores = np.array([((1, 2), 0.8), ((1, 3), 0.2), ((2, 3), 0.8)], [("pairs", id_type, 2), ("score", "f4")])
    instance = as_instance(scores)
    assert instance.nodes == ["1", "2", "3"]
    assert instance.w == pytest.approx(LOG_ODDS)


def test_edge_arrays_keep_node_order_and_isolated_nodes():
    result = rbig_ilp.solve((np.array([[11, 2], [2, 0]]), [3.0, -1.0]), nodes=13, threads=1)
    assert list(result.nodes) == [str(node) for node in range(13)]
    assert result.labels[11] == result.labels[2]
    assert len(set(result.labels)) == 12
    assert as_instance(([], []), nodes=2).n == 2


@pytest.mark.parametrize(
    ("edges", "values", "expected"),
    [([[0, 3]], [1], "from 0 to 2"), ([[0, 0.5]], [1], "integers"), ([[0, 1]], [1, 2], "shape")],
)
def test_invalid_edge_arrays_are_rejected(edges, values, expected):
    with pytest.raises(InputError, match=expected):
        as_instance((edges, values), nodes=3)


def test_an_igraph_graph_keeps_its_vertex_order(get_weights):
    graph = igraph.Graph(3, [(0, 1), (1, 0)], edge_attrs={"weight": [2, -5]})
    assert (as_instance(graph).nodes, get_weights(as_instance(graph))) == (["0", "1", "2"], {"0 1": -3})
    graph.vs["name"] = ["z", "y", "x"]
    assert as_instance(graph).nodes == ["z", "y", "x"]
