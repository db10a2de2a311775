from pathlib import Path

import pytest
from click.testing import CliRunner

from rbig_ilp.cli import main
from rbig_ilp.formats import read

ALLIES = Path(__file__).parents[2] / "instances" / "allies.csv"


def run_export(*arguments, input=None):
    return CliRunner().invoke(main, ["export", *map(str, arguments)], input=input)


def test_standard_input_is_converted_to_standard_output():
    result = run_export("-", "--threshold", "0.5", input="left;right;score\nZoë;b;0,75\n")
    assert (result.exit_code, result.stdout) == (0, "left,right,weight\nZoë,b,0.25\n")
    assert "similarities" in result.stderr


def test_a_numbered_format_comes_with_the_id_of_each_number(tmp_path):
    result = run_export(ALLIES, "-o", tmp_path / "a.txt", "--to", "multicut", "--node-table", tmp_path / "ids.csv")
    assert result.exit_code == 0
    assert read(tmp_path / "a.txt").w.tolist() == read(ALLIES).w.tolist()
    assert (tmp_path / "ids.csv").read_text().splitlines()[:2] == ["number,node", "0,Ada"]


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_the_suffix_selects_the_model_format_and_the_model_contains_the_links(tmp_path, suffix):
    links = tmp_path / "links.csv"
    links.write_text("left,right\nAda,Gus\n")
    model = tmp_path / f"a.{suffix}"
    assert run_export(ALLIES, "-o", model, "--must-link", links).exit_code == 0
    assert "must_link_1_7" in model.read_text()
    assert run_export(ALLIES, "--to", suffix, "--must-link", links).stdout == model.read_text()


def test_the_input_is_never_overwritten(tmp_path):
    path = tmp_path / "pairs.csv"
    content = "left,right,probability\na,b,0.9\n"
    path.write_text(content)
    assert run_export(path, "-o", path).exit_code == 2
    assert path.read_text() == content


def test_bad_input_is_one_message_and_status_two():
    result = run_export("-", input="3 2\n0 1 1\n")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "standard input, line 1" in result.stderr
