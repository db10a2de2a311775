import pandas as pd
import polars as pl
import pytest

from rbig_ilp import InputError
from rbig_ilp.learning import apply, learn

TABLE = """left,right,title,venue,search,same
007,b,0.9,1,hit,1
007,c,0.2,0,miss,0
b,c,0.6,1,,0
c,d,0.5,0,,1
b,d,0.1,0,hit,0
007,d,0.3,1,miss,0
"""


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="features.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write_file


def get_coefficients(model):
    return [model.intercept, model.theta["title"], model.theta["venue"], model.answers["search"]["hit"]]


def test_similar_pairs_attract_and_ids_stay_text(write):
    model = learn(write(TABLE))
    instance = apply(model, write(TABLE))
    assert model.theta["title"] < 0
    assert list(instance.nodes) == ["007", "b", "c", "d"]
    assert instance.w[0] == pytest.approx(model.log_odds({"title": 0.9, "venue": 1, "search": "hit"}))
    assert instance.w[0] > 0 > instance.w[1]


def test_every_way_to_give_the_same_pairs_gives_the_same_model(write):
    frame = pl.read_csv(write(TABLE), schema_overrides={"left": pl.String})
    header, *rows = TABLE.splitlines(keepends=True)
    truth = write("node,cluster\n007,x\nb,x\nc,y\nd,y\nunused,z\n", "truth.csv")
    boolean_frame = pd.DataFrame(frame.with_columns(pl.col("venue", "same") == 1).to_dict(as_series=False))
    models = [
        learn(frame),
        learn(boolean_frame),
        learn(write(boolean_frame.to_csv())),
        learn(frame.with_columns(y=1 - pl.col("same")).drop("same"), cut="y"),
        learn(frame.with_columns(cut=1 - pl.col("same")).drop("same")),
        learn(frame.drop("same"), truth=truth),
        learn(frame, truth=truth),
        learn([write(header + "".join(rows[:2]), "first.csv"), write(header + "".join(rows[2:]))]),
        learn(write("\ufeff" + TABLE.replace(",", ";").replace(".", ",").replace("\n", "\r\n"))),
        learn(write(TABLE.replace("hit", "1").replace("miss", "0")), answers="search"),
        learn(write(TABLE + "d,e,0.5,1,,\n")),
        learn(frame.rename({"left": "p", "right": "q"}).with_columns(note=pl.lit("x")), ids="p,q", ignore="note"),
    ]
    expected = get_coefficients(learn(write(TABLE)))
    for model in models:
        assert get_coefficients(model) == pytest.approx(expected)


def test_a_missing_query_column_means_not_asked(write):
    model = learn(write(TABLE))
    instance = apply(model, write("left,right,venue,title\na,b,1,0.6\n"))
    assert instance.w[0] == pytest.approx(model.log_odds({"title": 0.6, "venue": 1, "search": None}))


def test_equal_ids_from_two_sources_stay_two_nodes(write):
    table = "unique_id_l,unique_id_r,source_dataset_l,source_dataset_r,title,venue\n1,1,a,b,0.5,1\n"
    assert list(apply(learn(write(TABLE)), write(table)).nodes) == ["a:1", "b:1"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("same", "label", "`same` if 1 means together"),
        ("hit,1", "hit,2", "line 2: column 'same' holds '2'"),
        (",1\n", ",0\n", "both kinds"),
        ("0.6", "", "line 4: column 'title' is empty"),
        ("0.6,1,", "0.6,1,perhaps", "line 4: column 'search' holds 'perhaps'"),
        ("venue", "title", "repeats 'title'"),
        ("left,right", "one,two", "`ids="),
    ],
)
def test_a_bad_training_table_is_explained(write, old, new, message):
    with pytest.raises(InputError, match=message):
        learn(write(TABLE.replace(old, new)))


def test_training_tables_must_share_their_features(write):
    with pytest.raises(InputError, match=r"other\.csv.*'city', 'venue'"):
        learn([write(TABLE), write(TABLE.replace("venue", "city"), "other.csv")])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("left,right,title\na,b,1\n", "'venue' are missing"),
        ("left,right,title,venue,year\na,b,1,1,1\n", "no features 'year'"),
        ("left,right,title,venue\na,b,1,1\nb,a,0,1\n", r"features\.csv.*repeats"),
    ],
)
def test_a_table_that_does_not_match_the_model_is_explained(write, table, message):
    with pytest.raises(InputError, match=message):
        apply(learn(write(TABLE)), write(table))


def add_columns(**columns):
    frame = pl.read_csv(TABLE.encode(), schema_overrides={"left": pl.String})
    return frame.with_columns(pl.Series(name, values) for name, values in columns.items())


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id_1": range(6), "id_2": range(1, 7)}, "'id_1,id_2' and 'left,right' could each hold the ids.*`ids="),
        ({"node1": range(6), "node2": range(1, 7)}, "'left,right' and 'node1,node2' could each hold the ids"),
        ({"Left": range(6)}, "'left,right' and 'Left,right' could each hold the ids"),
        ({"match": [0, 1] * 3}, "'same', 'match' could each hold the labels.*`same`"),
        ({"Same": [0, 1] * 3}, "'same', 'Same' could each hold the labels"),
    ],
)
def test_two_plausible_columns_are_an_error_that_names_the_option(columns, message):
    with pytest.raises(InputError, match=message):
        learn(add_columns(**columns))


def test_ids_ignore_and_the_model_each_resolve_two_plausible_id_pairs():
    frame = add_columns(id_1=range(6), id_2=[3, 1, 4, 1, 5, 9])
    with_features = learn(frame, ids="left,right")
    without_features = learn(frame, ignore="id_1,id_2")
    assert list(with_features.theta) == ["title", "venue", "id_1", "id_2"]
    assert list(without_features.theta) == ["title", "venue"]
    for model in (with_features, without_features):
        assert list(apply(model, frame).nodes) == ["007", "b", "c", "d"]


def test_fractional_columns_named_like_ids_are_features():
    model = learn(add_columns(a=[0.5, 0.1, 0.2, 1, 0, 0], b=[0.0, 0.25, 1, 0, 1, 0]))
    assert list(model.theta) == ["title", "venue", "a", "b"]


def test_notes_report_skipped_lines_excluded_rows_and_unused_label_columns(write):
    path = write("Exported pairs\n" + TABLE + "d,e,0.5,1,,\n")
    model = learn(path)
    assert "Exported pairs" in model.notes[0] and "Exported pairs" in apply(model, path).notes[0]
    assert model.notes[1:] == (
        "Read the ids from 'left', 'right' and the labels from 'same'.",
        "Excluded 1 row without a label.",
    )
    assert learn(add_columns(match=[0, 1] * 3), same="same").notes[0].endswith("named like labels: 'match'.")


def test_cluster_column_selects_the_clusters_of_the_truth(write):
    truth = write("node,cluster,community\n007,x,p\nb,x,q\nc,y,q\nd,y,p\n", "truth.csv")
    expected = get_coefficients(learn(write(TABLE)))
    assert get_coefficients(learn(write(TABLE), truth=truth, cluster_column="cluster")) == pytest.approx(expected)
    assert get_coefficients(learn(write(TABLE), truth=truth, cluster_column="community")) != pytest.approx(expected)
