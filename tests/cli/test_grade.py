import json
import sys

import pytest
from click.testing import CliRunner

from rbig_ilp.cli import main


def run_grade(*arguments):
    return CliRunner().invoke(main, ["grade", "path.gr", *arguments], catch_exceptions=False)


@pytest.fixture(autouse=True)
def write_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "path.gr").write_text("p cep 3 2\n1 2\n2 3\n")
    (tmp_path / "apart.csv").write_text("node,cluster\n1,a\n2,b\n3,c\n")
    (tmp_path / "short.csv").write_text("node,cluster\n1,a\n")


def test_json_has_a_row_for_every_candidate(tmp_path):
    (tmp_path / "printing_heuristic.py").write_text(
        "def cluster(instance):\n    print('hello')\n    return [0, 0, 1]\n"
    )
    options = ["--command", "echo 1 3", "--function", "printing_heuristic:cluster", "--heuristic", "threshold"]
    result = run_grade("apart.csv", "short.csv", *options, "--truth", "apart.csv", "--json")
    document = json.loads(result.stdout)
    assert (result.exit_code, document["optimum"], document["lower_bound"], document["unique"]) == (0, 1, 1, False)
    assert [
        (row["name"], row["cost"], row["excess"], row.get("frobenius_to_truth")) for row in document["solutions"]
    ] == [
        ("apart.csv", 2, 1, 0),
        ("short.csv", None, None, None),
        ("echo 1 3", 1, 0, 6),
        ("printing_heuristic:cluster", 1, 0, 2),
        ("threshold", 1, 0, 6),
    ]
    assert "missing 2 nodes: '2', '3'" in result.stderr


def test_the_report_names_the_mistakes():
    text = run_grade("apart.csv").stdout
    assert "The optimum is 1" in text
    assert "+1: " in text
    assert "cuts " in text


def test_an_unreadable_clustering_is_an_input_error_but_a_failing_program_is_a_result():
    result = run_grade("short.csv")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "short.csv: missing 2 nodes" in result.stderr
    result = run_grade("--command", "false")
    assert (result.exit_code, "failed" in result.stdout) == (0, True)


def test_ties_are_listed_and_written(tmp_path):
    assert "there are 3 optimal clusterings" in run_grade("--ties", "5").stdout
    assert "more than 2 optimal" in run_grade("--ties", "2", "-o", "optima.csv").stdout
    assert (tmp_path / "optima.csv").read_text().startswith("node,optimum_1,optimum_2\n1,0,0\n")
    assert len(json.loads(run_grade("--ties", "5", "--json").stdout)["optima"]) == 3


@pytest.mark.parametrize(
    "options", [["apart.csv"], ["--truth", "apart.csv"], ["--nodes", "apart.csv"], ["--command", "cat apart.csv"]]
)
def test_no_input_is_overwritten(tmp_path, options):
    result = run_grade(*options, "--ties", "2", "-o", "apart.csv")
    assert (result.exit_code, "this file is both" in result.stderr) == (2, True)
    assert (tmp_path / "apart.csv").read_text().startswith("node,cluster")


def test_ambiguous_columns_name_their_flags_and_the_output_names_the_columns(tmp_path):
    (tmp_path / "two.csv").write_text("id,cluster,truth\n1,a,x\n2,a,y\n3,b,y\n")
    assert "--cluster-column" in run_grade("two.csv").stderr
    assert "--truth-column" in run_grade("apart.csv", "--truth", "two.csv").stderr
    options = ["two.csv", "--cluster-column", "cluster", "--truth", "two.csv", "--truth-column", "truth"]
    summary = run_grade(*options).stdout
    assert "two.csv: read as a table with the columns node = 'id', cluster = 'cluster'" in summary
    assert "Truth: read as a table with the columns node = 'id', cluster = 'truth'" in summary
    document = json.loads(run_grade(*options, "--json").stdout)
    assert document["solutions"][0]["columns"] == {"node": "id", "cluster": "cluster"}
    assert document["truth"]["columns"] == {"node": "id", "cluster": "truth"}


def test_the_grace_period_limits_the_wait_after_sigterm():
    command = """sh -c 'trap "" TERM; sleep 20; echo 1 3'"""
    result = run_grade("--command", command, "--command-time-limit", "0.5", "--grace-period", "0")
    assert "gave no result" in result.stderr
