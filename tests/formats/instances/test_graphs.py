import networkx as nx
import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance, read


def test_parallel_edges_and_opposite_arcs_are_summed(get_weights):
    graph = nx.MultiDiGraph()
    graph.add_node((0, 0))
    graph.add_weighted_edges_from([(2, 1, 1.5), (2, 1, 1), (1, 2, -4), (1, 1, 3)])
    graph.add_edge(1, "x")
    instance = as_instance(graph)
    assert (instance.node_objects, get_weights(instance)) == ([(0, 0), 2, 1, "x"], {"1 2": -1.5, "1 x": 1})
    assert instance.self_loop_weights.tolist() == [0, 0, 3, 0]


def test_the_attribute_that_holds_the_value_is_found_or_named():
    assert as_instance(nx.Graph([(0, 1, {"sign": -1})])).w == [-1]
    assert as_instance(nx.Graph([(0, 1, {"probability": 0.5})])).w == [0]
    graph = nx.Graph([(0, 1, {"trust": -2})])
    assert "'trust'" in as_instance(graph).notes[0]
    assert as_instance(graph, columns="trust").w == [-2]


@pytest.mark.parametrize(
    ("edges", "expected"),
    [([(1, "1")], "two nodes have the id '1'"), ([(0, 1, {"weight": "x"})], "weight 'x'"), ([], "no nodes")],
)
def test_bad_graphs_are_refused(edges, expected):
    with pytest.raises(InputError, match=expected):
        as_instance(nx.Graph(edges))


def test_gml_uses_labels_as_ids_when_they_are_distinct(write_input, get_weights):
    content = (
        'Creator "x"\ngraph [ node [ id 5 label "a" ] node [ id 6 label "b" ] edge [ source 5 target 6 value -2 ] ]'
    )
    assert get_weights(read(write_input(content))) == {"a b": -2}
    assert get_weights(read(write_input(content.replace('"b"', '"a"')))) == {"5 6": -2}


def test_graphml_edges_take_the_declared_default(write_input, get_weights):
    content = """<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
        <key id="d" for="edge" attr.name="weight" attr.type="double"><default>-3</default></key>
        <graph edgedefault="undirected"><node id="007"/><node id="b"/><node id="c"/>
        <edge source="007" target="b"/><edge source="b" target="c"><data key="d">2</data></edge></graph></graphml>"""
    assert get_weights(read(write_input(content))) == {"007 b": -3, "b c": 2}


def test_a_file_that_is_cut_short_gets_a_message(get_error_message):
    assert "not valid GraphML" in get_error_message('<?xml version="1.0"?>\n<graphml><graph')
    assert "not valid GML" in get_error_message("graph [ node [ id 1")


def test_gml_reads_exponents_and_undeclared_parallel_edges(write_input, get_weights):
    edges = "edge [ source 0 target 1 weight 2e-03 ] edge [ source 1 target 0 weight 1 ]"
    assert get_weights(read(write_input(f"Version 1\ngraph\n[ node [ id 0 ] node [ id 1 ] {edges} ]"))) == {
        "0 1": 1.002
    }


def test_graphml_keeps_nested_edges_and_edges_that_share_an_id(write_input, get_weights):
    content = """<graphml><graph><node id="x"/><node id="group"><graph><node id="y"/><node id="z"/>
        <edge source="y" target="z"/></graph></node>
        <edge id="e" source="x" target="y"/><edge id="e" source="x" target="y"/></graph></graphml>"""
    assert get_weights(read(write_input(content))) == {"y z": 1, "x y": 2}


def test_a_sign_beside_an_unsigned_weight_needs_an_option(tmp_path):
    nx.write_graphml(nx.Graph([(0, 1, {"weight": 3, "sign": -1})]), path := tmp_path / "signed.graphml")
    with pytest.raises(InputError, match='`signs="sign"`'):
        read(path)
    assert read(path, signs="sign").w == [-3]
    assert read(path, columns="weight").w == [3]
    assert as_instance(nx.Graph([(0, 1, {"weight": -3, "sign": -1})])).w == [-3]
