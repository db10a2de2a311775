import networkx as nx
import polars as pl
import pytest

import rbig_ilp

ROWS = {"left": ["007", "007", "7"], "right": ["NA", "7", "NA"], "probability": [0.9, 0.6, 0.1]}


def test_clusters_are_sets_of_the_graphs_own_nodes_largest_first():
    graph = nx.Graph([((0, 0), 1, {"weight": -1}), (1, "x", {"weight": 1})])
    assert rbig_ilp.solve(graph).clusters() == [{1, "x"}, {(0, 0)}]


@pytest.mark.parametrize("library", ["polars", "pandas"])
def test_frames_go_in_and_come_out(library):
    module = pytest.importorskip(library)
    result = rbig_ilp.solve(module.DataFrame(ROWS))
    frame = getattr(result, f"to_{library}")()
    assert isinstance(frame, module.DataFrame)
    assert dict(zip(frame["node"], frame["cluster"], strict=True)) == result.to_dict() == {"7": 0, "007": 1, "NA": 1}
    table = getattr(result, f"pairs_to_{library}")(overruled_only=True)
    assert [list(table[name]) for name in ("left", "probability", "overruled")] == [["7"], [0.6], ["cut"]]
    assert rbig_ilp.solve(module.DataFrame(ROWS), start=frame).cost == result.cost


def test_integer_ids_come_back_as_numbers_to_join_on():
    pairs = pl.DataFrame({"left": [10, 2], "right": [2, 5], "weight": [1, -1]})
    assert len(pairs.join(rbig_ilp.solve(pairs).to_polars(), left_on="left", right_on="node")) == 2


@pytest.mark.parametrize("start", [[{"7", "007"}, {"NA"}], {"NA": "x", "007": "y", "7": "y"}, [4, 4, 9]])
def test_a_start_may_be_any_clustering_and_must_list_every_node(start):
    assert rbig_ilp.solve(pl.DataFrame(ROWS), start=start).labels.tolist() == [0, 1, 1]
    with pytest.raises(rbig_ilp.InputError, match="'extra'"):
        rbig_ilp.solve(pl.DataFrame(ROWS), start=start, nodes=["7", "007", "NA", "extra"])
