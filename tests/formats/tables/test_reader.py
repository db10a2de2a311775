import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance, read
from rbig_ilp.formats.tables import ids

PAIRS = {"left": ["007", "NA"], "right": ["7", "7"], "weight": [1e-12, -2.5]}
EXPECTED = {"007 7": 1e-12, "7 NA": -2.5}


@pytest.mark.parametrize(
    "make",
    [
        pl.DataFrame,
        pl.LazyFrame,
        lambda pairs: pl.DataFrame(pairs).cast({"left": pl.Categorical}),
        pd.DataFrame,
        lambda pairs: pd.DataFrame(pairs, dtype=object),
        lambda pairs: pd.DataFrame(pairs).astype({"left": "category", "weight": "Float64"}),
        lambda pairs: pd.DataFrame(pairs).set_index(["left", "right"])["weight"],
    ],
)
def test_frames_are_read_like_files(get_weights, make):
    assert get_weights(as_instance(make(PAIRS))) == EXPECTED


def test_integer_ids_of_a_frame_keep_their_type():
    series = pd.Series([0.9, 0.2], pd.MultiIndex.from_tuples([(10, 2), (2, 3)]))
    instance = as_instance(series, values="probability", one_table=True)
    assert (instance.nodes, instance.node_objects) == (["2", "3", "10"], [2, 3, 10])
    assert as_instance(pd.DataFrame({"u": [1.0], "v": [2], "w": [1]})).nodes == ["1", "2"]


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("column", ["left", "weight"])
def test_a_missing_value_in_a_frame_is_named_by_its_row(library, column):
    with pytest.raises(InputError, match=f"in row 2, column '{column}'"):
        as_instance(library.DataFrame({**PAIRS, column: [PAIRS[column][0], None]}))


def test_parquet_is_detected_by_its_content(tmp_path, get_weights, get_error_message):
    pl.DataFrame(PAIRS).write_parquet(path := tmp_path / "pairs[1]")
    assert get_weights(read(path)) == EXPECTED
    assert "not a readable Parquet file" in get_error_message(path.read_bytes()[:-20])


def test_a_workbook_keeps_text_ids_and_every_digit(tmp_path, get_weights, get_error_message):
    book = openpyxl.Workbook()
    book.active.append(["Read me first", "please"])
    sheet = book.create_sheet("Pairs")
    for row in [[], [None, "Title"], [None, *PAIRS], [None, "007", 7, 1e-12], [], [None, "NA ", 7, -2.5]]:
        sheet.append(row)
    book.save(path := tmp_path / "pairs.xlsx")
    assert get_weights(read(path)) == get_weights(read(path, sheet="Pairs")) == EXPECTED
    assert "no sheet 'x'" in get_error_message(path.read_bytes(), sheet="x")
    assert "not a readable workbook" in get_error_message(path.read_bytes()[:-100])
    sheet["D6"] = "many"
    book.save(path)
    assert "line 6: column 'weight' holds 'many'" in get_error_message(path.read_bytes())


def test_ids_whose_hashes_collide_stay_apart(monkeypatch):
    monkeypatch.setattr(ids, "_ROW_BITS", 31)
    monkeypatch.setattr(pl.Series, "hash", lambda column: column.str.len_bytes().cast(pl.UInt64))
    column = pl.Series(np.random.default_rng(0).integers(0, 300, 1000).astype(str))
    nodes, numbers = ids.factorize_ids(column)
    assert nodes.to_list() == sorted(set(column), key=int)
    assert nodes.gather(numbers).equals(column)
