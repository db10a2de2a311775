"""No command replaces a file that it reads, or writes two outputs to one file."""

import itertools
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import click
import pytest

from rbig_ilp.cli import COMMANDS, main
from rbig_ilp.cli.output import guard
from rbig_ilp.errors import InputError
from tests.command_line import run_cli, write_rows

EXAMPLE_DIRECTORY = Path(__file__).parents[2] / "instances"
CLUSTERING = "node,cluster; a,0; b,0; c,1"
FILE_CONTENTS = {
    "graphs/pairs.csv": "left,right,weight; a,b,3; b,c,1; a,c,-2",
    "graphs/other.csv": "left,right,weight; a,b,1; b,c,1; a,c,-1",
    "nodes.csv": "node; a; b; c",
    "must.csv": "left,right; a,b",
    "cannot.csv": "left,right; a,c",
    "previous.csv": CLUSTERING,
    "start.csv": CLUSTERING,
    "truths/pairs.csv": CLUSTERING,
    "truths/other.csv": CLUSTERING,
    "solutions/pairs.csv": CLUSTERING,
    "solutions/other.csv": CLUSTERING,
    "records.csv": "node,name; a,Ann; b,Anne; c,Bob",
    "costs.csv": "left,right,cost; a,b,2",
    "answers.csv": "left,right,answer; a,b,yes",
    "documents.csv": "document,node,weight; d,a,1",
    "log.db": "",
    "model.json": "{}",
}
EXAMPLE_NAMES = ["citations.csv", "citations-labelled.csv", "citations-documents.csv", "citations-truth.csv"]
PAIRS = "graphs/pairs.csv"
TRUTH = "truths/pairs.csv"
READ_INPUTS = {"--nodes": "nodes.csv", "--must-link": "must.csv", "--cannot-link": "cannot.csv"}
PROBLEM_INPUTS = READ_INPUTS | {"--previous": "previous.csv"}


@dataclass(frozen=True)
class Invocation:
    """A command line, the files that its `arguments` make it read, and its input and output flags."""

    arguments: str
    argument_files: list[str]
    input_flags: dict[str, str]
    output_flags: list[str]
    documented_replacements: list[tuple[str, str]] = field(default_factory=list)

    def iterate_inputs(self):
        """Yield (additional arguments, path) for each file that the command can read."""
        yield from (([], path) for path in self.argument_files)
        yield from (([flag, value], value.format(stem="pairs")) for flag, value in self.input_flags.items())


BENCH_INPUTS = PROBLEM_INPUTS | {"--clusters": "solutions/{stem}.csv", "--truth": "truths/{stem}.csv"}
BENCH_OUTPUTS = ["--output", "--plot", "--plot-profile", "--journal"]
INVOCATIONS = [
    Invocation(
        f"solve {PAIRS}",
        [PAIRS],
        PROBLEM_INPUTS | {"--start": "start.csv", "--truth": TRUTH, "--log": "log.db"},
        ["--output", "--certificate", "--pairs", "--overruled", "--plot-matrix", "--plot-progress"],
        [("--output", "start.csv"), ("--output", "previous.csv")],
    ),
    Invocation(
        f"grade {PAIRS} solutions/pairs.csv --ties 2",
        [PAIRS, "solutions/pairs.csv"],
        PROBLEM_INPUTS | {"--truth": TRUTH},
        ["--output"],
    ),
    Invocation(f"bench {PAIRS} --workers 1", [PAIRS], BENCH_INPUTS, BENCH_OUTPUTS),
    Invocation("bench graphs --workers 1", [PAIRS], BENCH_INPUTS, BENCH_OUTPUTS),
    Invocation(
        f"ask {PAIRS} --log new.db --budget 0",
        [PAIRS],
        READ_INPUTS | {"--records": "records.csv", "--costs": "costs.csv", "--answers": "answers.csv"},
        ["--log", "--output", "--batch", "--export"],
        [("--batch", "answers.csv")],
    ),
    Invocation(
        f"simulate {PAIRS} --truth {TRUTH} --budget 1",
        [PAIRS, TRUTH],
        READ_INPUTS | {"--truth": TRUTH, "--costs": "costs.csv", "--documents": "documents.csv"},
        ["--output", "--plot"],
    ),
    Invocation(f"export {PAIRS} --to lp", [PAIRS], READ_INPUTS, ["--output", "--node-table"]),
    Invocation(
        f"learn {PAIRS} costs.csv", [PAIRS, "costs.csv"], {"--truth": TRUTH, "--apply": "model.json"}, ["--output"]
    ),
    Invocation(
        "coreference citations.csv",
        ["citations.csv"],
        {
            "--train": "citations-labelled.csv",
            "--documents": "citations-documents.csv",
            "--train-documents": "documents.csv",
            "--truth": "citations-truth.csv",
        },
        ["--output", "--pairs"],
    ),
    Invocation("generate -n 6 --clusters 2 --format table", [], {}, ["--output", "--truth"]),
]
# `reproduce` and `examples` read no file of the user's, and the others write no file.
COMMANDS_WITHOUT_CONFLICTS = {"verify", "explain", "theory", "reproduce", "examples"}
for_each_invocation = pytest.mark.parametrize(
    "invocation", INVOCATIONS, ids=lambda invocation: " ".join(invocation.arguments.split()[:2])
)


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in FILE_CONTENTS.items():
        Path(name).parent.mkdir(exist_ok=True)
        write_rows(name, rows)
    for name in EXAMPLE_NAMES:
        shutil.copy(EXAMPLE_DIRECTORY / name, name)


def read_all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_conflict_is_refused(*arguments):
    contents = read_all_files()
    assert "this file is both" in run_cli(*arguments, status=2).stderr, arguments
    assert read_all_files() == contents, arguments


def get_valid_suffix(*output_flags):
    return ".png" if any(flag.startswith("--plot") for flag in output_flags) else ".csv"


def test_invocations_cover_every_command_and_file_option():
    covered_flags = {}
    for invocation in INVOCATIONS:
        flags = covered_flags.setdefault(invocation.arguments.split()[0], set())
        flags.update(invocation.input_flags, invocation.output_flags)
    assert covered_flags.keys() | COMMANDS_WITHOUT_CONFLICTS == set(COMMANDS)
    for name, flags in covered_flags.items():
        parameters = main.get_command(click.Context(main), name).params
        options = [parameter for parameter in parameters if isinstance(parameter, click.Option)]
        assert {option.opts[-1] for option in options if option.metavar in ("FILE", "PATTERN", "MODEL")} == flags


@for_each_invocation
@pytest.mark.parametrize("create_link", [None, os.symlink, os.link], ids=["same name", "symlink", "hard link"])
def test_no_output_replaces_an_input(invocation, create_link):
    pytest.importorskip("matplotlib")
    for (input_arguments, path), flag in itertools.product(invocation.iterate_inputs(), invocation.output_flags):
        if (flag, path) in invocation.documented_replacements:
            continue
        output_path = path
        if create_link:
            output_path = f"link{get_valid_suffix(flag)}"
            Path(output_path).unlink(missing_ok=True)
            create_link(path, output_path)
        assert_conflict_is_refused(*shlex.split(invocation.arguments), *input_arguments, flag, output_path)


@for_each_invocation
def test_no_output_replaces_another_output(invocation):
    pytest.importorskip("matplotlib")
    for first_flag, second_flag in itertools.combinations(invocation.output_flags, 2):
        path = f"out{get_valid_suffix(first_flag, second_flag)}"
        assert_conflict_is_refused(*shlex.split(invocation.arguments), first_flag, path, second_flag, f"./{path}")


@pytest.mark.parametrize("command", ["solve -", "export -", "grade - --ties 2"])
def test_no_output_replaces_the_file_behind_standard_input(command):
    contents = read_all_files()
    with Path(PAIRS).open("rb") as stream:
        arguments = [sys.executable, "-m", "rbig_ilp", *command.split(), "-o", PAIRS]
        process = subprocess.run(arguments, stdin=stream, capture_output=True, text=True)
    assert process.returncode == 2
    assert "standard input" in process.stderr
    assert read_all_files() == contents


def test_documented_replacement_does_not_extend_to_another_role_of_the_file():
    run_cli("solve", PAIRS, "--start", "start.csv", "-o", "start.csv")
    assert_conflict_is_refused("solve", PAIRS, "--start", "start.csv", "--truth", "start.csv", "-o", "start.csv")


def test_new_outputs_that_differ_in_case_conflict_iff_the_file_system_ignores_case():
    outputs = {"output": "out.csv", "pairs": "OUT.csv"}
    if Path("NODES.csv").exists():
        with pytest.raises(InputError, match="this file is both"):
            guard.check_outputs(outputs, {})
    else:
        guard.check_outputs(outputs, {})
    assert not list(Path().glob(".*"))


def test_new_outputs_that_differ_in_case_conflict_on_a_case_insensitive_file_system(monkeypatch):
    def exists_ignoring_case(path):
        return path.parent.is_dir() and path.name.lower() in {entry.name.lower() for entry in path.parent.iterdir()}

    monkeypatch.setattr(Path, "exists", exists_ignoring_case)
    with pytest.raises(InputError, match="this file is both"):
        guard.check_outputs({"output": "out.csv", "pairs": "OUT.csv"}, {})


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/null")
def test_several_outputs_may_go_to_the_null_device():
    assert "optimal" in run_cli("solve", PAIRS, "-o", os.devnull, "--pairs", os.devnull).stdout
