import csv

import openpyxl
import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.formats import read_clusters, write_labels, write_spreadsheet
from rbig_ilp.formats.labels import read_clustering, read_partial_truth, read_truth
from rbig_ilp.model.instance import Instance

FORMULA_IDS = ["=1+1", "+a", "-2", "@x", "\t=1", " =cmd|' /C calc'!A0"]
NUMBER_LIKE_IDS = ["007", "1e5", "1.50", "3/4", "MARCH1", "12345678901234567890"]
SPECIAL_IDS = [
    "NA",
    "null",
    "7",
    "a,b",
    "a;=b",
    'say "hi"',
    '"',
    "two\nlines",
    "cr\r\nlf",
    " a",
    "a ",
    "# c",
    "node",
    "Zoë",
    "'x",
]


def build_instance(nodes):
    return Instance.from_pairs(nodes, [], [], [])


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "xlsx"])
def test_ids_round_trip_exactly(tmp_path, suffix):
    all_ids = [*FORMULA_IDS, *NUMBER_LIKE_IDS, *SPECIAL_IDS]
    for nodes in [all_ids, *([[node] for node in all_ids] if suffix == "csv" else [])]:
        write_labels(path := tmp_path / f"clusters.{suffix}", nodes, labels := list(range(len(nodes))))
        assert list(read_clusters(path)) == nodes
        assert read_clustering(path, build_instance(nodes)).labels.tolist() == labels


def test_ids_in_a_spreadsheet_stay_text_and_are_matched_when_read_back(tmp_path):
    nodes = [*FORMULA_IDS, *NUMBER_LIKE_IDS, "7", "Zoë"]
    columns = {"node": nodes, "cluster": range(-1, len(nodes) - 1)}
    write_spreadsheet(path := tmp_path / "table.csv", columns)
    with path.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.reader(stream))[1:]
    assert [row[0] for row in rows] == [*(f"'{node}" for node in FORMULA_IDS + NUMBER_LIKE_IDS), "7", "Zoë"]
    assert rows[0][1] == "-1"
    assert read_clustering(path, build_instance(nodes)).labels.tolist() == list(range(len(nodes)))

    write_spreadsheet(path := tmp_path / "table.xlsx", columns)
    cells = openpyxl.load_workbook(path).active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(node, "s") for node in nodes]


@pytest.mark.parametrize(
    "content",
    [
        "node,cluster\nc,y\na,x\nb,x\n",
        "Truth\n\nCluster ID;ID\n5;a\n5;b\n05;c\n",
        "a,1\nb,1\nc,2\n",
        "x\ty\na\t1\nb\t1\nc\t0",
    ],
)
def test_clusterings_are_matched_by_id(write_input, content):
    assert read_clustering(write_input(content), build_instance(list("abc"))).labels.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1\n", "missing 2 nodes: 'b', 'c'"),
        ("a,1\nb,1\nc,1\nd,1\n", "line 5: 'd' is not a node"),
        ("a,1\nb,1\nc,1\na,2\n", "line 5: the node 'a' is repeated"),
        ("a,1\nb,\nc,1\n", "line 3: column 'cluster' is empty"),
    ],
)
def test_missing_unknown_and_repeated_ids_are_named(write_input, rows, message):
    with pytest.raises(InputError, match=message):
        read_clustering(write_input("node,cluster\n" + rows), build_instance(list("abc")))


def test_a_partial_table_may_omit_and_repeat_nodes_but_a_clustering_may_not(write_input):
    path = write_input("node,cluster\nz,1\nb,2\nb,2\n")
    assert (read_partial_truth(path, build_instance(list("ab"))).labels >= 0).tolist() == [False, True]
    with pytest.raises(InputError, match="repeated 1 node: 'b'"):
        read_clustering(path, build_instance(list("zb")))


ABCD = build_instance(list("abcd"))


def format_table(header, *columns):
    """Return a CSV text whose columns are given as space-separated cells, with _ for an empty cell."""
    rows = zip(*(column.split() for column in columns), strict=True)
    return "\n".join([header, *(",".join(row).replace("_", "") for row in rows)]) + "\n"


@pytest.mark.parametrize(
    ("content", "node_column", "cluster_column"),
    [
        (
            format_table("Id,Label,timeset,modularity_class", "a b c d", "A B C D", "_ _ _ _", "0 0 1 1"),
            "Id",
            "modularity_class",
        ),
        (format_table("Id,Label,louvainCommunity", "1 2 3 4", "a b c d", "0 0 1 1"), "Label", "louvainCommunity"),
        (format_table("node,cluster,name", "a b c d", "0 0 1 1", "w x x z"), "node", "cluster"),
        (format_table("node,cluster_size,cluster_id", "a b c d", "2 2 2 2", "0 0 1 1"), "node", "cluster_id"),
        (format_table("node,cluster,truth", "a b c d", "0 0 1 1", "x x y y"), "node", "cluster"),
        (format_table("id,label,score", "a b c d", "0 0 1 1", "0.5 0.1 0.2 0.9"), "id", "label"),
        (format_table(",name,family", "0 1 2 3", "a b c d", "x x y y"), "name", "family"),
        (format_table("0,1", "a b c d", "0 0 1 1"), "0", "1"),
        (format_table(",0", "a b c d", "0 0 1 1"), "1", "0"),
        (format_table("id,record,cluster", "1 2 3 4", "a b c d", "0 0 1 1"), "record", "cluster"),
        ("# v2.8\n# module level 1\n# node_id module flow\nd 2 0.4\nc 2 0.3\na 1 0.2\nb 1 0.1\n", "node_id", "module"),
    ],
)
def test_the_only_plausible_columns_are_used_and_recorded(write_input, content, node_column, cluster_column):
    clustering = read_clustering(write_input(content), ABCD)
    assert clustering.labels.tolist() == [0, 0, 1, 1]
    assert clustering.columns == {"node": node_column, "cluster": cluster_column}


@pytest.mark.parametrize("header", ["node,cluster,truth", "Id,Label,modularity_class", "id,first,second", "id,label,x"])
def test_two_different_cluster_columns_need_cluster_column(write_input, header):
    path = write_input(format_table(header, "a b c d", "0 0 1 1", "0 1 1 1"))
    with pytest.raises(InputError, match=r"line 1: the clusters could be in .* or .*`cluster_column`"):
        read_truth(path, ABCD)
    assert read_truth(path, ABCD, cluster_column=header.split(",")[1]).labels.tolist() == [0, 0, 1, 1]
    assert read_truth(path, ABCD, cluster_column=3).labels.tolist() == [0, 1, 1, 1]
    with pytest.raises(InputError, match="no column 'other'"):
        read_truth(path, ABCD, cluster_column="other")


def test_two_different_id_columns_are_refused(write_input):
    with pytest.raises(InputError, match="node ids could be in column 'id' or column 'record'"):
        read_clustering(write_input(format_table("id,record,cluster", "a b c d", "a c b d", "0 0 1 1")), ABCD)


def test_a_column_position_selects_from_a_table_without_a_header(write_input):
    clustering = read_clustering(write_input("a 5 0\nb 6 0\nc 6 1\nd 7 1\n"), ABCD, cluster_column=3)
    assert (clustering.labels.tolist(), clustering.columns) == ([0, 0, 1, 1], {"node": "1", "cluster": "3"})


@pytest.mark.parametrize(
    ("labels", "expected_labels", "expected_note"),
    [("Kim kim x x", [0, 1, 2, 2], "'Kim' and 'kim'"), ("NA NA 1 1", [0, 0, 1, 1], "2 nodes with the label 'NA'")],
)
def test_suspicious_cluster_labels_get_a_note(write_input, labels, expected_labels, expected_note):
    truth = read_truth(write_input(format_table("node,cluster", "a b c d", labels)), ABCD)
    assert truth.labels.tolist() == expected_labels
    assert [expected_note in note for note in truth.notes] == [True]


@pytest.mark.parametrize("header", ["node,cluster\n", ""])
def test_a_truth_keeps_its_extra_records_even_in_the_first_row(write_input, header):
    truth = read_truth(write_input(header + "z,1\na,1\nb,1\nc,2\nd,2\ny,3\na,1\n"), ABCD)
    assert (truth.labels.tolist(), truth.extra_nodes) == ([0, 0, 1, 1, 0, 2], ("z", "y"))


@pytest.mark.parametrize(
    "content",
    [
        ",0\n0,1\n1,1\n2,0\n",
        "0,1\n0,1\n1,1\n2,0\n",
        '"","x"\n"0",1\n"1",1\n"2",2\n',
        '"x"\n"0" 1\n"1" 1\n"2" 2\n',
    ],
)
def test_default_headers_of_pandas_and_r_are_not_rows(write_input, content):
    assert read_clustering(write_input(content), build_instance(list("012"))).labels.tolist() == [0, 0, 1]


def test_only_a_ground_truth_may_repeat_a_row(write_input):
    path = write_input("node,cluster\na,5\nb,5\nc,6\na,5\n")
    assert read_truth(path, build_instance(list("abc"))).labels.tolist() == [0, 0, 1]
    with pytest.raises(InputError, match="repeated 1 node"):
        read_clustering(path, build_instance(list("abc")))
