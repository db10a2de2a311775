import lzma

import pytest

from rbig_ilp.formats import read

SQUARE = "4 4\n2 4\n1 3\n2 4\n1 3\n"


@pytest.mark.parametrize(
    ("content", "node_count", "expected"),
    [
        ("% a comment|5 2 0|3||1 4|% another|3||", 5, {"1 3": 1, "3 4": 1}),
        ("3 2 1|2 5 3 -2|1 5|1 -2", 3, {"1 2": 5, "1 3": -2}),
        ("3 2 011 2|9 9 2 5 3 2|9 9 1 5|9 9 1 2", 3, {"1 2": 5, "1 3": 2}),
        ("3 1 110|4 7 2|4 7 1|4 7", 3, {"1 2": 1}),
        ("4 6|2 3 4|1 3 4|1 2 4|1 2 3", 4, dict.fromkeys(["1 2", "1 3", "1 4", "2 3", "2 4", "3 4"], 1)),
    ],
)
@pytest.mark.parametrize("newline", ["\n", " \r\n"])
def test_adjacency_lists_are_detected_and_read(write_input, get_weights, content, node_count, expected, newline):
    instance = read(write_input(content.replace("|", newline)))
    assert (instance.format, instance.n, get_weights(instance)) == ("metis", node_count, expected)


def test_a_cycle_needs_its_suffix_or_format(write_input, get_weights, get_error_message):
    expected = {"1 2": 1, "2 3": 1, "3 4": 1, "1 4": 1}
    assert '`format="metis"`' in get_error_message(SQUARE)
    assert get_weights(read(write_input(SQUARE), format="metis")) == expected
    assert get_weights(read(write_input(lzma.compress(SQUARE.encode()), "square.graph.xz"))) == expected


def test_an_edge_list_with_the_suffix_stays_a_table(write_input):
    assert read(write_input("1 2\n2 3\n3 4\n", "path.graph")).format == "table"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("4 4|2 4|1 3", "declares 4 edges, but the file contains 2"),
        ("3 2|2 3|1|2", "line 2: node 1 lists the neighbor 3"),
        ("2 1 1|2 5|1 6", "lists the neighbor"),
        ("2 1 1|2 5|1", "line 3: expected"),
        ("2 1|2|3", "line 3: node 3 is out of range"),
        ("2 1|2|1|1 2", "3 lines follow"),
    ],
)
def test_an_invalid_graph_is_rejected(get_error_message, content, expected):
    assert expected in get_error_message(content.replace("|", "\n"), "invalid.graph")
