import csv
import json
import os
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from rbig_ilp.cli import main


@pytest.fixture(autouse=True)
def write_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=large.gr").write_text("c the larger file runs first\np cep 3 2\n1 2\n2 3\n")
    (tmp_path / "small.gr").write_text("p cep 3 1\n1 2\n")


def test_ctrl_c_writes_what_is_finished_and_the_same_command_resumes(tmp_path):
    program = """sh -c 'grep -q larger || test -e waiting || { touch waiting; sleep 600; }; echo 1 2 3'"""
    arguments = ["bench", "=large.gr", "small.gr", "--workers", "1", "--command", program, "-o", "rows.csv"]
    with subprocess.Popen(
        [sys.executable, "-m", "rbig_ilp", *arguments], stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        journal = tmp_path / "rows.csv.journal"
        while process.poll() is None and not ((tmp_path / "waiting").exists() and "rows" in journal.read_text()):
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate()[1].endswith("Stopped after 1 of 2; the same command resumes.\n")
    assert process.returncode == 130
    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    assert [(row["file"], row["status"]) for row in rows] == [("'=large.gr", "optimal")] * 2

    extra_arguments = [
        "missing.gr",
        "-o",
        "rows.json",
        "--json",
        "--plot",
        "solved.svg",
        "--plot-profile",
        "profile.svg",
    ]
    result = CliRunner().invoke(main, [*arguments, *extra_arguments], catch_exceptions=False)
    assert (result.exit_code, "Took 1 of 3" in result.stderr) == (0, True)
    assert json.loads(result.stdout) == json.loads((tmp_path / "rows.json").read_text())
    assert [row["cost"] for row in json.loads(result.stdout)] == [1, 1, 0, 2, None, None]
    assert all("<svg" in (tmp_path / name).read_text() for name in ("solved.svg", "profile.svg"))


@pytest.mark.parametrize(
    "options",
    [["-o", "small.gr"], ["-o", "nowhere/rows.csv"], ["--plot", "a.txt"], ["--clusters", "a.csv"], ["--function", "f"]],
)
def test_invalid_options_are_refused_before_any_work(tmp_path, options):
    assert CliRunner().invoke(main, ["bench", "small.gr", *options], catch_exceptions=False).exit_code == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["=large.gr", "small.gr"]


def test_a_function_is_graded_over_a_generated_directory(tmp_path):
    (tmp_path / "graphs").mkdir()
    CliRunner().invoke(main, ["generate", "-n", "6", "--inside", "1", "--between", "0", "-o", "graphs/a.csv"])
    (tmp_path / "graphs" / "README.md").write_text("Planted graphs.\n")
    (tmp_path / "mine.py").write_text(
        "def singletons(instance):\n    print('log')\n    return range(6)\ndef broken(instance):\n    instance.edges\n"
    )
    options = ["--function", "mine:singletons", "--function", "mine:broken", "--truth", "graphs/{stem}.truth.csv"]
    process = subprocess.run(
        [sys.executable, "-m", "rbig_ilp", "bench", "graphs", *options, "--json"], capture_output=True, text=True
    )
    solver, singletons, broken = json.loads(process.stdout)
    assert (solver["f1"], singletons["f1"], singletons["frobenius_to_truth"]) == (1, 0, 12)
    assert broken["error"].endswith("(mine.py, line 5)")
    assert broken["error"] in process.stderr


@pytest.mark.parametrize(
    "options",
    [
        ["-o", "./small.gr"],
        ["--journal", "small.gr"],
        ["--clusters", "out/{stem}.csv", "-o", "out/small.csv"],
        ["--truth", "out/{stem}.csv", "-o", "out/../out/small.csv"],
        ["--previous", "out/small.csv", "-o", "out/small.csv"],
    ],
)
def test_no_file_of_a_directory_or_a_template_is_overwritten(tmp_path, options):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "small.csv").write_text("node,cluster\n1,a\n2,a\n3,b\n")
    contents = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    result = CliRunner().invoke(main, ["bench", ".", *options], catch_exceptions=False)
    assert (result.exit_code, "this file is both" in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == contents
