from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rbig_ilp
from rbig_ilp import InputError, Instance
from rbig_ilp.formats.labels import read_clustering, read_truth

u, v = np.triu_indices(5, 1)
EDGES = {(0, 1), (1, 2), (2, 3), (3, 4)}
PATH = Instance.from_pairs("12345", u, v, [1 if pair in EDGES else -1 for pair in zip(u, v, strict=True)])
PACE = replace(PATH, format="pace")
EXPECTED = [0, 0, 0, 1, 1]


def read_text(tmp_path, text, instance=PACE, layout=None):
    (tmp_path / "clusters").write_bytes(text.encode())
    return read_clustering(tmp_path / "clusters", instance, layout=layout).labels.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "node,cluster\n5,b\n1,a\n2,a\n3,a\n4,b\n",
        "\ufeffCluster;Node\r\nb;5\r\na;1\r\na;2\r\na;3\r\nb;4\r\n",
        "Results\nnode\tcluster\n5\tb\n1\ta\n2\ta\n3\ta\n4\tb\n",
        ",node,cluster\n0,5,b\n1,1,a\n2,2,a\n3,3,a\n4,4,b\n",
        "who which\n5 b\n1 a\n2 a\n3 a\n4 b\n",
        "5,b\n1,a\n2,a\n3,a\n4,b",
        "1 1\n2 1\n3 1\n4 2\n5 2\n",
        "7\n7\n7\n0\n0\n\n",
        "label\nx\nx\nx\ny\ny\n",
        "guess\n7\n7\n7\n0\n0\n",
        "x\nx\nx\n0\n0\n",
        "# two clusters\n5 4\n  3  1 2\n",
        "1,2,3\r\n4,5,\r\n",
        "c two edits\n3 1\n3 4\n",
        "CP-Lib instance: tests/path\nOptimal value: 2\nClusters:\n{ 1 2 3 }\n{ 4 5 }\n",
        "*Vertices 5\n1\n1\n1\n2\n2\n",
        "# node cluster\n1 1\n2 1\n3 1\n4 2\n5 2\n",
        "# node and cluster follow\n1 1\n2 1\n3 1\n4 2\n5 2\n",
    ],
)
def test_every_layout_gives_the_same_labels(tmp_path, text):
    assert read_text(tmp_path, text) == EXPECTED


def test_ids_may_hold_spaces_commas_and_comment_prefixes(tmp_path):
    instance = replace(PATH, nodes=["#a", "b c", "d, e", "007", "7"])
    assert read_text(tmp_path, '#a,b c,"d, e"\n007,7\n', instance) == EXPECTED
    assert read_text(tmp_path, "#a\tb c\td, e\n007\t7\n", instance) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node,cluster\n1,a\n2,a\n3,a\n", "missing 2 nodes: '4', '5'"),
        ("node,cluster\n1,a\n2,a\n3,a\n4,a\n5,a\n9,a\n", "line 7.*'9'"),
        ("node,cluster\n1,a\n2,a\n3,a\n4,a\n5,a\n2,a\n", "line 7.*'2'"),
        ("1 2 3\n4\n", "missing 1 node: '5'"),
        ("1 2 3\n\n4 5 x y\n", "line 3.*2 nodes: 'x', 'y'"),
        ("1 2 3\n4 5 2\n", "line 2.*repeated 1 node: '2'"),
        ("0\n0\n0\n", "3 labels for 5 nodes, so none for 2 nodes: '4', '5'"),
        ("cluster\n0\n0\n0\n1\n", "4 labels for 5 nodes"),
        ("0\n" * 6, "6 labels for 5 nodes"),
        ("3 4\n", "no disjoint cliques: '2' is joined to '1' and to '3'"),
        ("3 4\n1 3\n4 3\n", "line 3.*'4 3' is repeated"),
        ("", "empty"),
    ],
)
def test_errors_name_the_invalid_nodes(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text)


def test_an_empty_edit_list_keeps_a_cluster_graph(tmp_path):
    assert read_text(tmp_path, "", replace(PACE, w=-np.ones(10))) == [0, 1, 2, 3, 4]


def test_two_different_readings_need_a_layout(tmp_path):
    pairs = replace(Instance.from_pairs("1234", [0, 2], [1, 3], [1, 1]), format="pace")
    with pytest.raises(InputError, match=r"edit list or one cluster per line.*clusters_format"):
        read_text(tmp_path, "1 2\n3 4\n", pairs)
    assert read_text(tmp_path, "1 2\n3 4\n", pairs, "edits") == [0, 1, 2, 3]
    assert read_text(tmp_path, "1 2\n3 4\n", replace(pairs, format="table")) == [0, 0, 1, 1]


def test_npy_files_are_read_but_never_unpickled(tmp_path):
    path = tmp_path / "labels.npy"
    np.save(path, [9.0, 9, 9, -1, -1])
    assert read_clustering(path, PATH).labels.tolist() == EXPECTED
    path.write_bytes(path.read_bytes().replace(b"(5,), }" + b" " * 12, b"(5000000000000,), }"))
    with pytest.raises(InputError, match="not a readable"):
        read_clustering(path, PATH)
    np.save(path, np.array([{}] * 5))
    with pytest.raises(InputError, match="not a readable"):
        read_clustering(path, PATH)


@pytest.mark.parametrize(
    "clustering",
    [
        list("xxxyy"),
        np.array([[4], [4], [4], [2], [2]]),
        {5: "b", 4: "b", 3: "a", 2: "a", 1: "a"},
        (cluster for cluster in [{4, 5}, ["1", "2", "3"]]),
        pd.Series(list("xxxyy")),
        pd.Series(list("yyxxx"), index=list("54321")),
        pd.DataFrame({"node": [5, 4, 3, 2, 1], "cluster": list("yyxxx")}),
        pl.Series([1, 1, 1, 0, 0]),
    ],
)
def test_python_objects_give_the_same_labels(clustering):
    assert read_clustering(clustering, PATH).labels.tolist() == EXPECTED


@pytest.mark.parametrize(
    "clustering",
    [
        None,
        "xxxyy",
        [0, 0, 0, 1],
        [0, 0, 0, 1, None],
        [0, 0, 0, 1, np.nan],
        [0, 0, 0, 1, 0.5],
        np.eye(5),
        {1: 0, 2: 0, 3: 0, 4: None, 5: None},
        {0: [1, 2, 3], 1: [4, 5]},
        [{1, 2, 3}, 4, 5],
        pd.Series([0, 0, 0, 1, None], index=list("54321")),
    ],
)
def test_invalid_objects_are_refused(clustering):
    with pytest.raises(InputError):
        read_clustering(clustering, PATH)


def test_a_pace_solution_file_is_an_edit_list(write_input):
    cycle = rbig_ilp.read(write_input("p cep 4 4\n1 2\n2 3\n3 4\n1 4\n", "cycle.gr"))
    clustering = read_clustering(write_input("1 2\n3 4\n", "cycle.sol"), cycle)
    assert (clustering.layout, clustering.labels.tolist()) == ("edits", [0, 1, 1, 0])


def test_labels_of_text_ids_are_not_matched_by_position_unless_confirmed(write_input):
    instance = rbig_ilp.read(write_input("left,right,weight\nzoe,al,1\nal,kim,-1\n"))
    with_header = write_input("cluster\nx\nx\ny\n", "with-header.csv")
    without_header = write_input("x\nx\ny\n", "without-header.txt")
    for reader, path in ((read_truth, with_header), (read_clustering, with_header), (read_truth, without_header)):
        with pytest.raises(InputError, match=r"no node ids.*'al', 'kim', 'zoe'.*clusters_format"):
            reader(path, instance)
        assert reader(path, instance, layout="labels").labels.tolist() == [0, 0, 1]
    assert "in the order 'al', 'kim', 'zoe'" in read_clustering(without_header, instance).notes[0]


def test_labels_of_numeric_ids_that_are_out_of_order_are_ambiguous(write_input):
    with pytest.raises(InputError, match="order is not evident"):
        read_clustering(write_input("0\n0\n1\n"), Instance.from_pairs(["2", "0", "1"], [], [], []))


def test_a_truth_mapping_may_have_extra_nodes_but_must_have_all_others():
    truth = read_truth({9: "b", 1: "a", 2: "a", 3: "a", 4: "b", 5: "b"}, PATH)
    assert (truth.labels.tolist(), truth.extra_nodes) == ([*EXPECTED, 1], ("9",))
    with pytest.raises(InputError, match="missing 1 node: '5'; the instance does not have '9'"):
        read_truth({9: "b", 1: "a", 2: "a", 3: "a", 4: "b"}, PATH)


def test_an_array_of_labels_matches_an_edge_list_from_savetxt(tmp_path):
    tails = np.arange(13)
    np.savetxt(tmp_path / "edges.txt", np.column_stack([tails, tails + 1, np.where(tails == 3, -1, 1)]))
    np.save(tmp_path / "labels.npy", np.arange(14) > 3)
    instance = rbig_ilp.read(tmp_path / "edges.txt")
    assert instance.cost(read_clustering(tmp_path / "labels.npy", instance).labels) == 0
