import json
from pathlib import Path

import pytest

from rbig_ilp import InputError
from rbig_ilp.learning import WeightModel

SAMPLE = Path(__file__).with_name("model-v1.json")


def test_a_version_1_model_is_read():
    model = WeightModel.load(SAMPLE)
    assert model.weights({"title": 1, "years": 4, "search": ["hit", "miss", None]}).tolist() == [4, 0, 1]
    assert model.probabilities({"title": 1, "years": 4}) == pytest.approx(2 / 3)


def test_a_version_1_model_is_written_with_the_same_keys_in_the_same_order(tmp_path):
    WeightModel.load(SAMPLE).save(tmp_path / "model.json")
    assert (tmp_path / "model.json").read_text() == json.dumps(json.loads(SAMPLE.read_text()), indent=2) + "\n"


def test_a_saved_model_loads_as_an_equal_model(tmp_path):
    for model in (WeightModel.load(SAMPLE), WeightModel({"é": 1 / 3})):
        model.save(tmp_path / "model.json")
        assert WeightModel.load(tmp_path / "model.json") == model


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2"),
        ("rbig-ilp model", "other", "not a model"),
        ("-4.0", "NaN", "damaged"),
        ("-4.0", '"x"', "damaged"),
        ('"miss"', '"mis"', "lacks the entry 'miss'"),
        ("2.0,", "2.0", "line 6: this is not JSON"),
    ],
)
def test_a_damaged_model_is_rejected(tmp_path, old, new, message):
    (tmp_path / "model.json").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        WeightModel.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("features", "message"),
    [({"title": 1}, "'years' are missing"), ({"title": 1, "years": 1, "x": 1}, "no features 'x'")],
)
def test_features_that_differ_from_the_models_are_named(features, message):
    with pytest.raises(InputError, match=message):
        WeightModel.load(SAMPLE).weights(features)
