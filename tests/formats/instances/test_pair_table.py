import math
from itertools import permutations

import numpy as np
import pytest

from rbig_ilp.formats import read

EXPECTED_WEIGHTS = {"a b": 1.5, "b c": -2.0, "a c": 0.25}
BODY = "a,b,1.5\nb,c,-2\na,c,0.25\n"
TABLE = "left,right,weight\n" + BODY


def compute_logit(p):
    return math.log(p / (1 - p))


TABLE_VARIANTS = {
    "CRLF": TABLE.replace("\n", "\r\n"),
    "CR": TABLE.replace("\n", "\r"),
    "CR CR LF": TABLE.replace("\n", "\r\r\n"),
    "byte order mark": "\ufeff" + TABLE,
    "no last newline": TABLE.strip(),
    "tabs": TABLE.replace(",", "\t"),
    "bars": TABLE.replace(",", "|"),
    "aligned with spaces": TABLE.replace(",", "   "),
    "semicolons and decimal commas": TABLE.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'left,right,weight\na,b,"1,5"\nb,c,-2\na,c,"0,25"\n',
    "Excel's sep line": "sep=;\n" + TABLE.replace(",", ";"),
    "spaces around cells": TABLE.replace(",", " , "),
    "spaces before quotes": '"left", "right", "weight"\n"a", "b", 1.5\n"b", c , -2\n a, "c" ,0.25\n',
    "header in other words": "Node 1,NODE_2,Edge Weight\n" + BODY,
    "unknown id columns": "author,coauthor,weight\n" + BODY,
    "unknown columns with signed values": "author,coauthor,affinity\n" + BODY,
    "no header": BODY,
    "title": 'Pairs of "May, 2024\nExported,today\n\n' + TABLE,
    "title over unknown columns": "Pairs,,\n,,\nauthor,coauthor,affinity\n" + BODY,
    "comments": "# made by hand\n" + TABLE + "# the end\n",
    "header in a comment": "# " + TABLE,
    "empty rows": "\nleft,right,weight\n\na,b,1.5\n,,\n  \nb,c,-2\na,c,0.25\n\n\n",
    "empty columns at the sides": "".join(f",{line},\n" for line in TABLE.splitlines()),
    "other columns": 'weight,note,right,left\n1.5,,b,a\n-2,5" disk,c,b\n0.25,"two\nlines",c,a\n',
    "a frame's index": ",left,right,weight\n0,a,b,1.5\n1,b,c,-2\n2,a,c,0.25\n",
    "R's row names": '"left" "right" "weight"\n"1" "a" "b" 1.5\n"2" "b" "c" -2\n"3" "a" "c" 0.25\n',
    "pandas' numbered header": "0,1,2\n" + BODY,
    "title and no header": "My pairs\n" + BODY,
    "minus sign and percent": "left,right,weight\na,b,150%\nb,c,−2\na,c,+2.5E-1\n",
    "networkx edge list": "a b {'weight': 1.5}\nb c {'weight': -2}\na c {'weight': 0.25}\n",
    "commented edge list": "% sym\n# 3 nodes\na b 1.5 # friends\nb\tc -2\n\na c 0.25\n",
}


@pytest.mark.parametrize("content", TABLE_VARIANTS.values(), ids=TABLE_VARIANTS)
def test_a_table_as_people_save_it_gives_the_clean_result(write_input, get_weights, content):
    instance = read(write_input(content))
    assert (instance.format, instance.nodes, get_weights(instance)) == ("table", ["a", "b", "c"], EXPECTED_WEIGHTS)


def test_ids_that_look_like_numbers_or_missing_values_stay_text(write_input, get_weights):
    instance = read(write_input("left,right,probability\n007,NA,0.9\n7,NA,0.1\nnull,1e3,0.5\n#1,%2,0.5"))
    assert get_weights(instance) == pytest.approx(
        {"007 NA": compute_logit(0.9), "7 NA": compute_logit(0.1), "1e3 null": 0, "#1 %2": 0}
    )


def test_blanks_inside_quotes_belong_to_the_id_and_lookalikes_are_noted(write_input):
    instance = read(write_input('left,right,weight\n" a",a ,1\n'))
    assert set(instance.nodes) == {" a", "a"}
    assert "look alike" in instance.notes[0]


@pytest.mark.parametrize("similar_id", ["ZOË 1", "Zoe\u0308 1", "Zoë\xa01", "Zoë 1.", "Zoë 1\u200b"])
def test_ids_that_look_alike_stay_apart_with_a_note(write_input, similar_id):
    instance = read(write_input(f"left,right,weight\nZoë 1,b,1\nb,{similar_id},1\n"))
    assert set(instance.nodes) == {"Zoë 1", "b", similar_id}
    assert "look alike" in instance.notes[0]


def test_a_column_of_ids_that_became_floats_matches_the_other(write_input, get_weights):
    assert get_weights(read(write_input("left,right,weight\n1,2.0,1\n2,3.0,-1\n"))) == {"1 2": 1, "2 3": -1}


def test_the_instance_does_not_depend_on_the_order_of_rows(write_input):
    rows = ["r10,r2,0.1", "r2,r10,0.2", "r10,r2,0.3", "r1,r2,-1"]
    for order in permutations(rows):
        instance = read(write_input("\n".join(["left,right,weight", *order])), repeats="sum")
        assert instance.nodes == ["r1", "r2", "r10"]
        assert instance.w.tolist() == pytest.approx([-1, 0.6])
        assert instance.w[1] == np.add.reduceat([0.1, 0.2, 0.3], [0])[0]


def test_two_tables_that_both_count_from_one_give_two_nodes(write_input, get_weights):
    header = "source_dataset_l,source_dataset_r,unique_id_l,unique_id_r,match_probability\n"
    instance = read(write_input(header + "A,B,1,1,0.9\n"))
    assert (instance.nodes, instance.sources) == (["A:1", "B:1"], ["A", "B"])
    assert get_weights(instance) == pytest.approx({"A:1 B:1": compute_logit(0.9)})
    assert read(write_input(header + "a:b,a,c,b:c,0.9\n")).n == 2
    assert read(write_input("x,y,sx,sy,p\n1,1,A,B,0.9\n"), columns="x,y,p", source_columns="sx,sy").nodes == [
        "A:1",
        "B:1",
    ]
    assert read(write_input("left,right,weight\n1,1,2\n"), two_tables=True).nodes == ["left:1", "right:1"]


def test_columns_that_share_no_id_are_two_sources(write_input):
    assert read(write_input("shop,catalogue,weight\nx,u,1\ny,u,1\n")).sources == ["catalogue", "shop", "shop"]
    assert read(write_input(TABLE)).sources is None


def test_a_repeat_counts_once_unless_it_differs(write_input, get_weights, get_error_message):
    assert get_weights(read(write_input("left,right,probability\na,b,0.9\nb,a,0.9"))) == pytest.approx(
        {"a b": compute_logit(0.9)}
    )
    message = get_error_message("left,right,probability\na,b,0.9\nc,d,0.1\nb,a,0.2")
    assert all(part in message for part in ("line 4", "'b', 'a'", "0.9 on line 2", "`repeats"))


@pytest.mark.parametrize(("rule", "weight"), [("sum", 3), ("mean", 1), ("min", -1), ("max", 2)])
def test_repeats_merge_by_the_chosen_rule(write_input, get_weights, rule, weight):
    instance = read(write_input("left,right,weight\na,b,2\nb,a,-1\nc,a,7\na,b,2"), repeats=rule)
    assert get_weights(instance) == {"a b": weight, "a c": 7}


def test_a_self_pair_only_declares_its_node(write_input, get_weights):
    instance = read(write_input("left,right,probability\na,b,0.5\nc,c,1\nd,d,\n"))
    assert (instance.nodes, get_weights(instance), instance.self_loop_weights) == (list("abcd"), {"a b": 0}, None)


def test_the_match_weight_is_preferred_and_converted_from_base_two(write_input, get_weights):
    path = write_input("match_weight,match_probability,unique_id_l,unique_id_r,match_key\n70,1.0,a,b,0\n55,1.0,b,c,0\n")
    assert get_weights(read(path)) == pytest.approx({"a b": 70 * math.log(2), "b c": 55 * math.log(2)})
    assert "'match_weight'" in read(path).reading
    assert "'match_probability'" in read(path, values="probability").reading


def test_certain_probabilities_are_finite_and_outweigh_all_others(write_input):
    w = read(write_input("left,right,p\na,b,0\na,c,1e-30\na,d,0.9999999999999996\na,e,1\n")).w
    assert np.isfinite(w).all()
    assert w[0] <= w[1] == pytest.approx(math.log(1e-30))
    assert w[2] < w[3]


@pytest.mark.parametrize(
    ("column", "options", "weight"),
    [
        ("similarity", {"threshold": 0.6}, 0.2),
        ("score", {"threshold": 0.9}, -0.1),
        ("distance", {"threshold": 0.5}, -0.3),
        ("probability", {"threshold": 0.9}, compute_logit(0.8) - compute_logit(0.9)),
        ("score", {"values": "probability"}, compute_logit(0.8)),
        ("probability", {"values": "weight"}, 0.8),
    ],
)
def test_values_become_weights_as_the_user_says(write_input, column, options, weight):
    assert read(write_input(f"left,right,{column}\na,b,0.8\n"), **options).w == pytest.approx([weight])


def test_a_series_with_a_two_level_index_is_read_once_its_values_are_named(write_input, get_weights, get_error_message):
    content = ",,0\n20,0,0.25\n38,11,0.75\n"
    assert '`values="probability"`' in get_error_message(content)
    assert get_weights(read(write_input(content), values="probability")) == pytest.approx(
        {"0 20": -compute_logit(0.75), "11 38": compute_logit(0.75)}
    )


@pytest.mark.parametrize("content", ["source,target\n1,2\n2,3\n", "# FromNodeId\tToNodeId\n1\t2\n2\t3\n", "1 2\n2 3"])
def test_pairs_without_values_weigh_one_and_absent_fills_the_rest(write_input, get_weights, content):
    assert get_weights(read(write_input(content))) == {"1 2": 1, "2 3": 1}
    assert get_weights(read(write_input(content), absent=-0.5)) == {"1 2": 1, "2 3": 1, "1 3": -0.5}


def test_a_first_row_of_ids_is_not_lost_as_a_header(write_input, get_weights, get_error_message):
    assert get_weights(read(write_input("ann,bob\nbob,cy\n"))) == {"ann bob": 1, "bob cy": 1}
    assert get_weights(read(write_input("ann,bob,x,-1\ncy,di,y,2\n"), columns="1,2,4")) == {"ann bob": -1, "cy di": 2}
    assert get_weights(read(write_input("head tail\n1 2\n"), columns="1,2")) == {"1 2": 1}
    assert "`header" in get_error_message("ann,bob\ncy,di\n")


def test_very_wide_tables_are_refused(get_error_message):
    assert "limit of 20,000" in get_error_message("x," * 30_000)
    assert "far fewer" in get_error_message("left,right," + "x," * 10_000 + "\na,b" * 10_000)


def test_columns_are_chosen_by_name_or_position(write_input, get_weights):
    assert get_weights(read(write_input("x,y,z,t\nk,a,b,-3\n"), columns="Y,z,4")) == {"a b": -3}
    assert get_weights(read(write_input("1,2,-3,1407470400\n"), columns="1,2,3")) == {"1 2": -3}


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1,234.5", "2,000"], {}, [1234.5, 2000]),
        (["1.234,5", "2.000"], {}, [1234.5, 2000]),
        (["1 234,5", "-2"], {}, [1234.5, -2]),
        (["1,234", "2"], {"decimal": "comma"}, [1.234, 2]),
        (["1,234", "2"], {"decimal": "point"}, [1234, 2]),
    ],
)
def test_thousands_are_told_from_fractions(write_input, cells, options, expected):
    assert (
        read(write_input("left\tright\tweight\na\tb\t{}\na\tc\t{}\n".format(*cells)), **options).w.tolist() == expected
    )


def test_another_encoding_is_read_when_named(write_input, get_error_message):
    for encoding in ("cp1252", "utf-16"):
        content = "left,right,weight\nZoë,b,1\n".encode(encoding)
        assert "`encoding" in get_error_message(content)
        assert "Zoë" in read(write_input(content), encoding=encoding).nodes


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("", {}, "empty"),
        ("left,right,weight\n", {}, "no nodes"),
        (TABLE + "c,d,nan\n", {}, "line 5: column 'weight' holds 'nan'"),
        (TABLE + '"x\ny",d,1\n\nc,d,inf\n', {}, "line 8: column 'weight' holds 'inf'"),
        (TABLE + "c,d,1e200\n", {}, "line 5"),
        (TABLE + "c,d", {}, "line 5: column 'weight' is empty"),
        (TABLE + ",d,1", {}, "line 5: column 'left' is empty"),
        (TABLE + "c,d,0,5\n", {}, "line 5: this row has more"),
        (TABLE + BODY * 30 + "c,d,0,5\n", {}, "line 95: this row has more"),
        (TABLE + 'c,"d,1\ne,f,2\n', {}, "line 5: a quote opens"),
        (TABLE + TABLE, {}, "line 5: column 'weight' holds 'weight'"),
        ("left,right,weight\n-,-,-\n" + BODY, {}, "line 2"),
        ("a,b\nb,c,-1\nc,d,1\n", {}, "line 2"),
        ("left,right,probability\na,b,1.2\n", {}, "line 2: the probability 1.2"),
        ("left,right,probability\na,b,0.2\n", {"threshold": 1}, "`threshold"),
        ("left,right,similarity\na,b,0.2\n", {}, "`threshold"),
        ("left,right,score\na,b,0.2\n", {}, "`values"),
        ("a,b,0.2\nb,c,0.9\n", {}, "`values"),
        ("left,right,weight,probability\na,b,1,0.2\n", {}, "`columns"),
        ("left,right,name,street\na,b,1,0.2\n", {}, "`columns"),
        ("left\tright\tweight\na\tb\t1,234\n", {}, "`decimal"),
        ("left;right;weight\na;b;1.234\n", {}, "`decimal"),
        ("left;right;weight\na;b;1.5\nb;c;2,5\n", {}, "one decimal mark"),
        (TABLE, {"columns": "left,right,score"}, "no column 'score'"),
        (TABLE, {"columns": "left,left,weight"}, "different columns"),
        (TABLE, {"repeats": "first"}, "`repeats"),
        (TABLE, {"absent": math.nan}, "`absent"),
        (TABLE, {"encoding": "klingon"}, "not a text encoding"),
        (b"\x1f\x8b\x08\x00", {}, "compressed"),
    ],
)
def test_bad_or_ambiguous_tables_get_a_message(get_error_message, content, options, expected):
    assert expected in get_error_message(content, **options)


def test_a_threshold_on_match_weights_may_be_a_probability(write_input):
    path = write_input("unique_id_l,unique_id_r,match_weight\na,b,3\n")  # odds of 8 to 1
    assert [read(path, threshold=value).w[0] for value in (0.8, 2)] == pytest.approx([math.log(2)] * 2)
    assert read(path, threshold=0.5, values="match-weight").w[0] == pytest.approx(2.5 * math.log(2))


@pytest.mark.parametrize(
    ("column", "first", "second", "weight"),
    [("sign", "+", "−", -1), ("tie", "Positive", "negative", -1), ("Type", "Undirected", "Undirected", 1)],
)
def test_networks_may_have_words_for_values(write_input, get_weights, column, first, second, weight):
    assert get_weights(read(write_input(f"Source,Target,{column}\na,b,{first}\nb,c,{second}\n"))) == {
        "a b": 1,
        "b c": weight,
    }


def test_a_table_of_records_serves_as_nodes_wherever_its_ids_stand(write_input):
    records = write_input("name,unique_id\nAnn,1\n,2\nCy,3\n", "records.csv")
    assert list(read(write_input("left,right,weight\n1,2,1\n"), nodes=records).nodes) == ["1", "2", "3"]
