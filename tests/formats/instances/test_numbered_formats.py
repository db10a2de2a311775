import subprocess
import sys

import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.formats import read
from rbig_ilp.model import limits

FROM_0, FROM_1 = {"0 1": 2, "0 2": -1.5, "1 2": 4}, {"1 2": 2, "1 3": -1.5, "2 3": 4}
SAMPLES = [
    ("pace", "c a comment\np cep 3 2\n1 2\nc another\n3 2\n", {"1 2": 1, "1 3": -1, "2 3": 1}),
    ("cplib", "3\n2 -1.5\n4\n", FROM_1),
    ("cplib", "3\n2\n-1.5\n4\n", FROM_1),
    ("cplib", "3\n2 -1.5 4\n", FROM_1),
    ("cplib", "4\n1 2 3\n4 5\n6\n", {"1 2": 1, "1 3": 2, "1 4": 3, "2 3": 4, "2 4": 5, "3 4": 6}),
    ("multicut", "MULTICUT\n0 1 2\n2 0 -1.5\n1 2 1\n2 1 3\n", FROM_0),
    ("g", "3 4\n0 1 1\n1 0 1\n0\t2\t-1.5\n1 2 4\n", FROM_0),
    ("dimacs", "3\n1 2 2\n1 3 -1.5\n2 3 4\n", FROM_1),
    ("signed", "# 3\n0\t1\t2\n0\t2\t-1.5\n1\t2\t4\n", FROM_0),
    ("transclust", "3\na b\n#c\nd\n2\t-1.5\n4\n\n", {"#c a b": 2, "a b d": -1.5, "#c d": 4}),
    ("transclust", "3\n0\n1\n2\n2\t-1.5\n4\n", FROM_0),
    ("pajek", "*Vertices 3\n*Edges\n1 2 2\n1 3 -1.5\n2 3 4\n", FROM_1),
]


@pytest.mark.parametrize(("format", "content", "expected"), SAMPLES)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", " \n\n"])
def test_each_format_is_detected_by_its_content(write_input, get_weights, format, content, expected, end):
    instance = read(write_input(content.replace("\n", end)))
    assert (instance.format, get_weights(instance)) == (format, expected)


@pytest.mark.parametrize(
    ("content", "nodes"),
    [
        ("1\n", ["1"]),
        ("p cep 1 0", ["1"]),
        ("# 2\n", ["0", "1"]),
        ("3 1\n0 1 1", ["0", "1", "2"]),
        ("3 0", ["0", "1", "2"]),
    ],
)
def test_nodes_without_pairs_are_kept(write_input, content, nodes):
    assert read(write_input(content)).nodes == nodes


def test_an_edge_list_that_could_be_a_triangle_needs_its_suffix_or_format(write_input, get_weights, get_error_message):
    assert '`format="dimacs"`' in get_error_message("3\n1 2 3\n")
    assert get_weights(read(write_input("3\n1 2 3\n", "a.dimacs"))) == {"1 2": 3}
    assert len(read(write_input("3\n1 2 3\n"), format="cplib").w) == 3


def test_absent_overrides_the_weight_of_unlisted_pace_pairs(write_input, get_weights):
    assert get_weights(read(write_input("p cep 3 1\n1 2\n"), absent=0)) == {"1 2": 1}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("p cep 3 2\n1 2\n", "line 1: the header declares 2 edges, but the file contains 1"),
        ("p cep 3 1\n1 2\n2 3\n", "declares 1 edge, but the file contains 2"),
        ("p cep 3 1\nc\n1 4\n", "line 3: node 4 is out of range"),
        ("p cep 3 1\n0 1\n", "node 0 is out of range"),
        ("p cep 3\n", "expected 'p cep"),
        ("115 6555\n0 2 -0.5\n", "6,555 edges, but the file contains 1"),
        ("3 1\n0 3 1\n", "line 2: node 3 is out of range"),
        ("3 2\n0 1 1\n0 2", "line 3: expected 'node node weight', found '0 2'. The file seems to be truncated"),
        ("5\n1 2 3 4\n1 2 3\n1", "5 nodes need 10 weights, but the file contains 8"),
        ("5\n", "need 10 weights"),
        ("3\n1 2\nnan\n", "line 3: the pair '2', '3' has the value nan"),
        ("3\n1 2\nx\n", "line 3: 'x' is not a number"),
        ("MULTICUT\n0 1 1\n\n1 2 -inf\n", "line 4: the pair '1', '2' has the value -inf"),
        ("MULTICUT\n0 1.5 1\n", "node 1.5"),
        ("MULTICUT\n0 -1 1\n", "node -1"),
        ("MULTICUT\n0 1 0,5\n", "'0,5' is not a number"),
        ("MULTICUT\n", "no nodes"),
        ("3\na\nb\na\n1 2\n3\n", "line 4: the name 'a' is repeated"),
        ("3\na\nb\nc\n1 2\n", "need 3 weights"),
    ],
)
def test_invalid_files_get_a_message(get_error_message, content, expected):
    assert expected in get_error_message(content)


def test_an_option_that_cannot_apply_is_rejected(get_error_message):
    assert "`columns" in get_error_message("MULTICUT\n0 1 1\n", columns="1,2,3")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.gr: cannot read"):
        read(tmp_path / "nowhere.gr")


@pytest.mark.parametrize(
    "content",
    [
        "p cep {} 0",
        "p cep 20000 0",
        "{}\n1 2 3 4",
        "{}\n1 2 3\n",
        "{} 1\n0 1 1",
        "# {}\n0 1 1",
        "*Vertices {}\n*Edges\n",
    ],
)
def test_a_header_past_the_limits_is_refused(get_error_message, content):
    assert "limit" in get_error_message(content.format(10**9))


def test_a_node_number_past_the_limit_is_refused(get_error_message):
    assert "9999999" in get_error_message("MULTICUT\n0 1000000000 1\n")


def test_absent_is_refused_on_too_many_nodes_before_a_large_file_is_read_to_its_end(get_error_message):
    assert "limit of 50,000,000 pairs" in get_error_message("20000 0\n", absent=-1)
    rows = "".join(f"record-{row:030},record-{row + 1:030},1\n" for row in range(110_000))
    assert "limit of 50,000,000 pairs" in get_error_message(f"left,right,weight\n{rows}\0", absent=-1)


def test_the_limits_on_lines_hold_to_the_byte(write_input, get_error_message, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 10)
    assert read(write_input("MULTICUT\n0 1 123456\n1 2 1\n")).w[0] == 123456
    assert "line 2: the line is longer" in get_error_message("MULTICUT\n0 1 1234567\n")
    monkeypatch.setattr(limits, "MAX_LINES", 2)
    assert "2 lines" in get_error_message("MULTICUT\n0 1 1\n1 2 1\n")


def test_benchmark_files_load_no_table_or_graph_library(write_input):
    script = "import sys, rbig_ilp; rbig_ilp.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, write_input("p cep 2 0")], text=True).split()
    assert not {"polars", "scipy", "networkx", "pandas", "numba"} & set(loaded)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("c a path|p edge 4 2|e 1 2|e 3 2", {"1 2": 1, "2 3": 1}),
        ("p col 4 1|n 1 7|e 1 2|e 2 1", {"1 2": 1}),
        ("p edge 4 1|e 1 2 -3", {"1 2": -3}),
        ("p sp 4 2|a 1 2 3|a 2 1 4", {"1 2": 7}),
        ("4|1 2|2 3", {"1 2": 1, "2 3": 1}),
    ],
)
def test_dimacs_variants_keep_isolated_nodes(write_input, get_weights, content, expected):
    instance = read(write_input(content.replace("|", "\n")))
    assert (instance.format, instance.n, get_weights(instance)) == ("dimacs", 4, expected)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("DL n=2|format = edgelist1|data:|1 2", "UCINET DL"),
        ("MULTICUT|0 1 1|LIFTED|0 2 -1", "line 3: a LIFTED section"),
        ("graph {|a -- b|}", "DOT"),
        ('{"nodes": [], "edges": []}', "JSON"),
        ("# a|b 1|c 2|# b|c 3", "LGL"),
        ("4|1 2|2 3|3 4", '`format="cplib"`'),
        ("p edge 3 2|e 1 2", "declares 2 edges"),
    ],
)
def test_an_unsupported_or_ambiguous_format_is_named(get_error_message, content, expected):
    assert expected in get_error_message(content.replace("|", "\n"))
