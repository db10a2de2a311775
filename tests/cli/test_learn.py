import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import rbig_ilp
from rbig_ilp.cli import main

TABLE = "left,right,title,same\na,b,0.9,1\na,c,0.2,0\nb,c,0.3,0\nc,d,0.8,1\nb,d,0.1,0\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("features.csv").write_text(TABLE)
    return lambda line: CliRunner().invoke(main, ["learn", *line.split()])


def test_a_learned_and_applied_model_gives_an_instance_that_solves_to_the_labels(run):
    assert "together" in run("features.csv -o model.json").stdout
    assert json.loads(run("features.csv --json").stdout) == json.loads(Path("model.json").read_text())
    assert run("features.csv --apply model.json -o pairs.csv").exit_code == 0
    assert rbig_ilp.solve(rbig_ilp.read("pairs.csv")).labels.tolist() == [0, 0, 1, 1]
    assert rbig_ilp.read("pairs.csv").value_kind == "match-weight"  # so that query loops get the right odds
    assert run("features.csv --apply model.json").stdout == Path("pairs.csv").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("features.csv -o features.csv", "both the input and --output"),
        ("other.csv features.csv -o features.csv", "both the input and --output"),
        ("other.csv --truth features.csv -o features.csv", "both --truth and --output"),
        ("other.csv --apply features.csv -o features.csv", "both --apply and --output"),
        ("features.csv --ids left", "--ids is 'left'"),
        ("features.csv --sigma nan", "sigma is nan"),
        ("features.csv --sigma 0", "sigma is 0"),
        ("features.csv --same same --cut same", "given twice"),
        ("features.csv --apply features.csv", "not JSON"),
        ("features.csv --apply model.json -o pairs.gr", "writes a table"),
        ("features.csv --apply none.json", "none.json"),
        ("features.csv --apply model.json --sigma 1", "--sigma is for learning"),
    ],
)
def test_bad_usage_is_one_message_and_overwrites_nothing(run, line, message):
    result = run(line)
    assert (result.exit_code, Path("features.csv").read_text()) == (2, TABLE)
    assert message in result.stderr
