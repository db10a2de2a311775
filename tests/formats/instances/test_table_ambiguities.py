"""A table with two plausible readings gives the right one, or an error that names the option that selects it."""

import math

import pandas as pd
import pytest

import rbig_ilp
from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance, read

SIGNED = {"p q": 2, "q r": 3, "p r": -4}
NUMBERED = {"7 8": 2, "8 9": 3, "7 9": -4}
ARCS = "from,to|p,q|q,r|r,q|r,s"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('"","V1","V2"|"1",7,8|"2",8,9|"3",7,9|"4",9,5', {"7 8": 1, "8 9": 1, "7 9": 1, "5 9": 1}),
        (",0,1,2|0,7,8,2|1,8,9,3|5,7,9,-4", NUMBERED),
        ("Unnamed: 0,gene1,gene2|0,p,q|1,q,r", {"p q": 1, "q r": 1}),
        ("Source,Target,Id|p,q,1|q,r,2", {"p q": 1, "q r": 1}),
        ("from to weight|1 p q 2|2 q r 3|3 p r -4", SIGNED),
        ("# u v weight|p q 2|q r 3|p r -4", SIGNED),
        ("0,1,2|7,8,-0.5|8,9,0.25", {"7 8": -0.5, "8 9": 0.25}),
        ("p q 2|source target 1|q r 3", {"p q": 2, "source target": 1, "q r": 3}),
        ("#p q 2|q #r 3|#p #r -4", {"#p q": 2, "#r q": 3, "#p #r": -4}),
        ("7 8 2|#7 5 1|8 9 3|7 9 -4|# the end, at last", NUMBERED),
        ("left,right,weight|p,q,2|# p,s,9|q,r,3|# a, b, c, d, e|p,r,-4", SIGNED),
        ("from,to,weight|7,2e+05,2|200000,8,-1", {"200000 7": 2, "200000 8": -1}),
        ("% bip unweighted|1 1|1 2|2 2", {"left:1 right:1": 1, "left:1 right:2": 1, "left:2 right:2": 1}),
        ("dataset_name_l,dataset_name_r,id_l,id_r,weight|A,B,1,2,1|A,B,2,3,1", {"A:1 B:2": 1, "A:2 B:3": 1}),
        ('"","p","q","r"|"p",NA,2,-4|"q",NA,NA,3|"r",NA,NA,NA', SIGNED),
        ("p q r|p 0 2 -4|q 2 0 3|r -4 3 0", SIGNED),
        (",X1st,a.b,c|1st,0,2,-4|a-b,2,0,3|c,-4,3,0", {"1st a-b": 2, "a-b c": 3, "1st c": -4}),
        (",V1,V2,V3,V4|p,0,2,-4,0|q,2,0,3,0|r,-4,3,0,0|s,0,0,0,0", SIGNED),
    ],
)
def test_the_only_plausible_reading_is_used(write_input, get_weights, content, expected):
    assert get_weights(read(write_input(content.replace("|", "\n")))) == expected


@pytest.mark.parametrize(
    ("content", "option", "value", "expected"),
    [
        ("left,right,weight|p,q,2|#p,r,-4", "comments", "yes", {"p q": 2}),
        ("left,right,weight|p,q,2|#p,r,-4", "comments", "no", {"p q": 2, "#p r": -4}),
        ("#p q 2|q r 3", "comments", "no", {"#p q": 2, "q r": 3}),
        ("4 3|1 2|2 3|3 4", "header", "yes", {"1 2": 1, "2 3": 1, "3 4": 1}),
        ("5 3|1 2|2 3|3 4", "header", "no", {"3 5": 1, "1 2": 1, "2 3": 1, "3 4": 1}),
        ("0,1,2|1,2,-3", "header", "yes", {"1 2": -3}),
        ("0,1,2|1,2,-3", "header", "no", {"0 1": 2, "1 2": -3}),
        ("left right 2|up down -1", "header", "no", {"left right": 2, "down up": -1}),
        ("up down|left right|up top", "header", "no", {"down up": 1, "left right": 1, "top up": 1}),
        ("A 2 B|B -1 C", "columns", "1,3,2", {"A B": 2, "B C": -1}),
        ("0,5,6|1,6,7|2,5,7|3,7,8", "columns", "2,3", {"5 6": 1, "6 7": 1, "5 7": 1, "7 8": 1}),
        ("left,right,weight,distance|p,q,2,7", "columns", "left,right,weight", {"p q": 2}),
        ("from,to,id_l,id_r,weight|p,q,1,2,3", "columns", "id_l,id_r,weight", {"1 2": 3}),
        ("left,right,weight,sign|p,q,2,-1", "signs", "sign", {"p q": -2}),
        ("shop_l,shop_r,id_l,id_r,w|A,B,1,2,1|A,B,2,3,1", "one_table", True, {"1 2": 1, "2 3": 1}),
        ("shop_l,shop_r,id_l,id_r,w|A,B,1,2,1|A,B,2,3,1", "source_columns", "1,2", {"A:1 B:2": 1, "A:2 B:3": 1}),
        ("0 1 2|1 2 3|2 3 1", "format", "table", {"0 1": 2, "1 2": 3, "2 3": 1}),
        ("0 1 2|1 2 3|2 3 1", "format", "matrix", {"0 1": 1, "0 2": 2, "1 2": 3}),
    ],
)
def test_an_ambiguous_table_names_the_option_that_settles_it(
    write_input, get_weights, get_error_message, content, option, value, expected
):
    content = content.replace("|", "\n")
    assert f"`{option}" in get_error_message(content)
    assert get_weights(read(write_input(content), **{option: value})) == expected


def test_a_series_of_row_numbers_may_link_two_tables():
    links = pd.Series([0.8, 0.7], pd.MultiIndex.from_tuples([(3, 4), (4, 5)]))
    with pytest.raises(InputError, match="`two_tables"):
        as_instance(links, values="probability")
    assert as_instance(links, values="probability", two_tables=True).n == 4
    assert as_instance(links.swaplevel(), values="probability").n == 3


def test_opposite_arcs_of_a_network_need_a_rule_unless_all_pairs_have_them(write_input, get_weights, get_error_message):
    content = ARCS.replace("|", "\n")
    assert get_weights(read(write_input(content))) == {"p q": 1, "q r": 1, "r s": 1}
    assert '`repeats="sum"`' in get_error_message(content, network=True)
    assert rbig_ilp.solve(write_input(content), modularity=True, repeats="sum").modularity == pytest.approx(
        0, abs=1e-12
    )
    assert get_weights(read(write_input("from,to\np,q\nq,p\n"), network=True)) == {"p q": 1}


@pytest.mark.parametrize("number_format", ["{:.18e}", "{:.1f}"])
def test_integer_ids_written_as_floats_sort_by_value(write_input, number_format):
    lines = [" ".join(map(number_format.format, (node, node + 1, -1))) for node in range(12)]
    assert [float(node) for node in read(write_input("\n".join(lines))).nodes] == list(range(13))


def test_an_infinite_match_weight_outweighs_the_finite_ones(write_input):
    instance = read(write_input("unique_id_l,unique_id_r,match_weight\n1,2,inf\n1,3,-90\n2,3,-inf\n"))
    assert instance.w / math.log(2) == pytest.approx([91, -90, -91])
    assert "infinite" in instance.notes[0]


def test_used_and_unused_columns_are_reported(write_input):
    instance = read(write_input("src,dst,year,weight\np,q,1999,2\n"))
    assert instance.columns == {"left": "src", "right": "dst", "value": "weight"}
    assert instance.notes == ("Unused columns: 'year'.",)
    assert read(write_input("p q 2\n")).columns == {"left": "1", "right": "2", "value": "3"}
