"""Matching the ids of node lists and constraint tables to the nodes of an instance."""

import pandas as pd
import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance, read

PAIRS = "left,right,probability\na,b,0.9\nb,c,0.2\n"
TWO_SOURCE_PAIRS = "source_l,source_r,id_l,id_r,weight\nA,B,1,1,2\nA,B,2,1,1\n"


@pytest.mark.parametrize(
    "content",
    ["node\na\nb\nd\nc\n", "name,node\nx,d\ny,c\n", "My list\n\nid\nc\nd\nd", "person;age\nd;3\nc;4", "a\nc\nd\n"],
)
def test_records_without_a_pair_come_from_the_node_list(write_input, content):
    instance = read(write_input("left,right,probability\na,b,0.9\n"), nodes=write_input(content, "nodes"), absent=-1)
    assert (instance.nodes, len(instance.w)) == (list("abcd"), 6)


def test_a_node_list_needs_no_pairs_and_its_ids_may_hold_separators(write_input):
    assert read(write_input("left,right,weight\n"), nodes=write_input("node\na;b\nc;d\n", "nodes")).nodes == [
        "a;b",
        "c;d",
    ]


def test_the_node_list_gives_sources(write_input):
    nodes = write_input("node,source\na,shop\nb,web\nd,shop\n", "nodes")
    assert read(write_input(PAIRS), nodes=nodes).sources == ["shop", "web", "", "shop"]
    instance = read(write_input(TWO_SOURCE_PAIRS), nodes=write_input("source,id\nA,1\nB,2\n", "nodes"))
    assert (instance.nodes, instance.sources) == (["A:1", "A:2", "B:1", "B:2"], list("AABB"))
    with pytest.raises(InputError, match="'a' comes in two sources"):
        read(write_input(PAIRS), nodes=write_input("node,source\na,shop\na,web\n", "nodes"))


def test_links_come_from_files_frames_or_lists(write_input):
    must = write_input("first,second,why\nc,a,same phone\na,c,again\nb,b,\n", "must")
    instance = read(write_input(PAIRS), must_link=must, cannot_link=[("b", "a")])
    assert (instance.must_link.tolist(), instance.cannot_link.tolist()) == ([[0, 2]], [[0, 1]])
    extended = as_instance(instance, cannot_link=pd.DataFrame({"x": ["b"], "y": ["c"]}))
    assert (extended.cannot_link.tolist(), extended.reading) == ([[0, 1], [1, 2]], instance.reading)
    assert read(write_input(PAIRS), must_link=write_input("left,right\n", "must"), cannot_link=[]).must_link.shape == (
        0,
        2,
    )


@pytest.mark.parametrize("content", ["left,right\nA:2,B:1\n", "source_l,id_l,source_r,id_r\nA,2,B,1\n"])
def test_links_name_records_by_source_and_id(write_input, content):
    assert read(write_input(TWO_SOURCE_PAIRS), must_link=write_input(content, "must")).must_link.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("left,right\na,z\n", "links, line 2: 'z' is not a node"),
        ("a,b\nb,c\n", "header"),
        ("l,r\na,a\n", "from itself"),
    ],
)
def test_bad_links_get_a_message(write_input, get_error_message, content, message):
    assert message in get_error_message(PAIRS, cannot_link=write_input(content, "links"))
