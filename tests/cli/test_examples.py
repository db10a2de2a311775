from pathlib import Path

from tests.command_line import run_cli, solve_to_json


def test_the_examples_are_copied_but_replace_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_cli("examples")
    run_cli("examples")
    assert solve_to_json("instances/people.csv")["status"] == "optimal"
    Path("instances/people.csv").write_text("mine")
    assert "people.csv" in run_cli("examples", status=2).stderr
    assert Path("instances/people.csv").read_text() == "mine"
