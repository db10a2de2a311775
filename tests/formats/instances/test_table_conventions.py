"""Tables as other programs write them give the right instance, or an error whose advice leads to it."""

import networkx as nx
import pandas as pd
import pytest

import rbig_ilp
from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance, read

# Two 4-cliques joined by one edge: Q = 2 * (6 / 13 - 1 / 4).
BARBELL_EDGES = [(u + 1, v + 1) for u, v in nx.barbell_graph(4, 0).edges]
BARBELL_MODULARITY = 11 / 26


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.sif", "1 0.5 2|2 -1 3", {"1 2": 0.5, "2 3": -1}),
        ("a.sif", "1 1 2|2 -1 3|1 1 3|3 1 4", {"1 2": 1, "2 3": -1, "1 3": 1, "3 4": 1}),
        ("a.sif", "p binds q|q binds r", {"p q": 1, "q r": 1}),
        ("out.a", "% asym signed|1 2 -1 9000|2 3 1 9001", {"1 2": -1, "2 3": 1}),
        ("a", '"X","V1","V2"|1,5,6|2,6,7|3,5,7|4,7,8', {"5 6": 1, "6 7": 1, "5 7": 1, "7 8": 1}),
        ("a", ",V1,V2,V3|1,5,6,2|2,6,7,3|3,5,7,-4|4,7,8,1", {"5 6": 2, "6 7": 3, "5 7": -4, "7 8": 1}),
        ("a", "r1 r2|r3 r4", {"r1 r2": 1, "r3 r4": 1}),
        ("a", "ann bob|bob eve", {"ann bob": 1, "bob eve": 1}),
        ("a", "0,1|1,0|1,2|2,1", {"0 1": 1, "1 2": 1}),
        ("a", "# edges|0,1|0,2|1,2", {"0 1": 1, "0 2": 1, "1 2": 1}),
        ("a", "0,1,2|1,2,-0.5|0,3,1|2,3,1|3,4,1", {"0 1": 2, "1 2": -0.5, "0 3": 1, "2 3": 1, "3 4": 1}),
        ("a", "0,1,2|0,1,-1.0", {"0 1": -1}),
        ("a", "0\t1|0\t2|1\t2", {"0 1": 1, "0 2": 1, "1 2": 1}),
        ("a", "0 1|2 3", {"0 1": 1, "2 3": 1}),
        ("a", "V1,V2|eve,vic|vic,tom", {"eve vic": 1, "tom vic": 1}),
        ("a", "\t0\t1|0\t5\t6|1\t6\t7|2\t7\t9", {"5 6": 1, "6 7": 1, "7 9": 1}),
        ("a", ",0,1,2|0,5,6,-1|1,6,7,2", {"5 6": -1, "6 7": 2}),
        ("a", ",0,1,2|0,5,6,-1|1,6,7,2|2,5,7,1", {"5 6": -1, "6 7": 2, "5 7": 1}),
        ("a", ",0,1,2|0,0,6,1|1,6,0,2|2,1,2,0", {"0 1": 6, "0 2": 1, "1 2": 2}),
        ("a", ",0,1,2|0,p,q,-1|1,q,r,2|2,p,r,1", {"p q": -1, "q r": 2, "p r": 1}),
        ("a", "user_id,friend_id,weight|1,2,1|2,3,-1", {"1 2": 1, "2 3": -1}),
    ],
)
def test_an_unambiguous_table_needs_no_option(write_input, get_weights, name, content, expected):
    assert get_weights(read(write_input(content.replace("|", "\n"), name))) == expected


@pytest.mark.parametrize(
    ("name", "content", "option", "value", "expected"),
    [
        ("a", "gene partner|g1 g2|g2 g3", "header", "yes", {"g1 g2": 1, "g2 g3": 1}),
        ("a", "ann bob|eve tom", "header", "no", {"ann bob": 1, "eve tom": 1}),
        ("a", "0,1|0,2|1,2", "header", "no", {"0 1": 1, "0 2": 1, "1 2": 1}),
        ("a", "0\t1\t2|7\t8\t-0.5", "header", "yes", {"7 8": -0.5}),
        ("a", "0\t1|7\t8|8\t9", "header", "yes", {"7 8": 1, "8 9": 1}),
        ("a", ",0,1|0,7,8|1,8,9", "format", "table", {"7 8": 1, "8 9": 1}),
        ("a", "3 2|p q|q r", "header", "yes", {"p q": 1, "q r": 1}),
        ("a", "4 3|1 2|2 3|3 1|2 1", "header", "yes", {"1 2": 1, "2 3": 1, "1 3": 1}),
        ("a", "3 3 1|1 2 -1", "header", "yes", {"1 2": -1}),
        ("a", "1 -0.5 2|2 0.25 3", "columns", "1,3,2", {"1 2": -0.5, "2 3": 0.25}),
        ("a.sif", "p binds q|q inhibits r", "columns", "1,3", {"p q": 1, "q r": 1}),
        ("a", "from,to,cor,p|x,y,-0.5,0.01", "columns", "from,to,cor", {"x y": -0.5}),
        ("a", "from,to,weight,kind|x,y,2,negative|y,z,3,positive", "signs", "kind", {"x y": -2, "y z": 3}),
        (
            "a",
            "shop_id,web_id,prob|1,2,0.5|2,3,0.5",
            "two_tables",
            True,
            {"left:1 right:2": 0, "left:2 right:3": 0},
        ),
    ],
)
def test_the_advised_option_gives_the_expected_instance(
    write_input, get_weights, get_error_message, name, content, option, value, expected
):
    content = content.replace("|", "\n")
    assert f"`{option}" in get_error_message(content, name)
    assert get_weights(read(write_input(content, name), **{option: value})) == expected


def test_sheets_with_different_tables_need_the_option_sheet(tmp_path, get_weights):
    def write_workbook(second_weight):
        with pd.ExcelWriter(path := tmp_path / "pairs.xlsx", engine="xlsxwriter") as writer:
            for name, weight in (("old", 1), ("new", second_weight)):
                pd.DataFrame({"left": ["p"], "right": ["q"], "weight": [weight]}).to_excel(writer, sheet_name=name)
        return path

    assert get_weights(read(write_workbook(1))) == {"p q": 1}
    with pytest.raises(InputError, match=r"'old', 'new'.*`sheet`"):
        read(write_workbook(-2))
    assert get_weights(read(write_workbook(-2), sheet="new")) == {"p q": -2}


def test_a_multi_index_lists_pairs(get_weights):
    assert get_weights(as_instance(pd.MultiIndex.from_tuples([("p", "q"), ("q", "r")]))) == {"p q": 1, "q r": 1}


def test_an_edge_attribute_of_signs_is_not_ignored(get_weights):
    graph = nx.Graph([("p", "q", {"weight": 2, "kind": "negative"}), ("q", "r", {"weight": 3, "kind": "positive"})])
    with pytest.raises(InputError, match='`signs="kind"`'):
        as_instance(graph)
    instance = as_instance(graph, signs="kind")
    assert get_weights(instance) == {"p q": -2, "q r": 3}
    assert instance.columns == {"value": "weight"}


@pytest.mark.parametrize(
    ("header", "row_format", "options"),
    [('"","V1","V2"', '"{row}",{u},{v}', {}), ("8 13", "{u} {v}", {"header": "yes"})],
    ids=["row numbers", "count line"],
)
def test_modularity_ignores_row_numbers_and_counts(write_input, header, row_format, options):
    rows = [row_format.format(row=row, u=u, v=v) for row, (u, v) in enumerate(BARBELL_EDGES, 1)]
    result = rbig_ilp.solve(write_input("\n".join([header, *rows])), modularity=True, **options)
    assert len(result.labels) == 8
    assert result.modularity == pytest.approx(BARBELL_MODULARITY)


def test_modularity_keeps_the_sides_of_a_bipartite_network_apart(write_input):
    result = rbig_ilp.solve(write_input("% bip unweighted\n1 2\n1 3\n2 1\n"), modularity=True)
    assert len(result.labels) == 5
    assert result.modularity == pytest.approx(1 - (2 / 3) ** 2 - (1 / 3) ** 2)


def test_modularity_sums_opposite_arcs_on_request(write_input):
    path = write_input("Source,Target\np,q\nq,p\nr,s\n")
    assert rbig_ilp.solve(path, modularity=True, repeats="sum").modularity == pytest.approx(4 / 9)
    assert rbig_ilp.solve(path, modularity=True, repeats="max").modularity == pytest.approx(1 / 2)
