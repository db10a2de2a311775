import pytest

from rbig_ilp.formats import read


@pytest.mark.parametrize(
    ("content", "n", "expected"),
    [
        ("*Vertices 3;*Edges;1 2 1", 3, {"1 2": 1}),
        ('*Vertices 3;*Arcs :1 "p";1 2 1;*Arcs :2 "q";2 3 -1', 3, {"1 2": 1, "2 3": -1}),
        ("*Vertices;*Edges;2 1 1;4 3 1", 4, {"1 2": 1, "3 4": 1}),
        ("% a comment;*Network x;*vertices 2;*ARCS;1 2 1 c Black;2 1 -3;*Edges", 2, {"1 2": -2}),
        ('*Vertices 3;*Edges;1 2 c Red;2: 2 3;1 3 l "x # y"', 3, {"1 2": 1, "2 3": 1, "1 3": 1}),
        ("*Vertices 4;*Edgeslist;1 2 3;4;*Arcslist;2 1", 4, {"1 2": 2, "1 3": 1}),
        ("*Vertices 3;*Matrix;0 0.5 0;0.25 0 -1;0 0 0", 3, {"1 2": 0.75, "2 3": -1}),
        ("*Vertices 3 1;*Matrix;4 -5", 3, {"1 2": 4, "1 3": -5}),
        ('*Network n;*Description "d";*Vertices 2;*Edges;1 2 4', 2, {"1 2": 4}),
        ("*Vertices 2;*Edges;1 2 3;*Partition p;*Vertices 2;1;1", 2, {"1 2": 3}),
    ],
)
def test_all_sections_are_read_and_summed(write_input, get_weights, content, n, expected):
    instance = read(write_input(content.replace(";", "\n")))
    assert (instance.nodes, get_weights(instance)) == ([str(node + 1) for node in range(n)], expected)


def test_labels_are_names_and_become_ids_on_request(write_input, get_error_message):
    content = '*Vertices 3\n3 "C, D" 0.1 0.2\n1 A\n*Edges\n1 2\n3 3 5\n'
    instance = read(write_input(content))
    assert (instance.nodes, instance.display_names) == (["1", "2", "3"], ["A", "2", "C, D"])
    assert instance.self_loop_weights.tolist() == [0, 0, 5]
    assert read(write_input(content), vertex_labels=True).nodes == ["A", "2", "C, D"]
    twins = '*Vertices 2\n1 "A"\n2 "A"\n*Edges\n'
    assert read(write_input(twins)).n == 2
    assert "two nodes have the id 'A'" in get_error_message(twins, vertex_labels=True)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("*Vertices 2;*Edges;1 2;1 3", "line 4: node 3 is out of range"),
        ("*Vertices 2;3 x;*Edges", "line 2: node 3 is out of range"),
        ("*Vertices 2;*Edges;1 2 0,5", "'0,5' is not a number"),
        ("*Vertices 2;*Edges;1 2 nan", "line 3"),
        ("*Vertices 2;*Edges;1", "truncated"),
        ("*Vertices 3;1 a;2 b", "truncated"),
        ("*Vertices 2;1 a;2 b;1 2 1", "vertex 1 is repeated"),
        ("*Vertices 2;*Matrix;0 1 1", "needs 4 numbers, but 3 follow"),
        ("*Vertices 2;*Egdes;1 2", "not a section"),
        ("*Vertices 2;*Edges;*Vertices 2", "second network"),
        ("*Vertices two", "not a count"),
    ],
)
def test_invalid_networks_get_a_message(get_error_message, content, expected):
    assert expected in get_error_message(content.replace(";", "\n"))
