import gzip
import os
import re
import subprocess
import sys
import time

import pytest

from rbig_ilp import InputError, Program, grade, read
from rbig_ilp.grading import programs
from rbig_ilp.runtime.commands import split_command


@pytest.fixture
def instance_path(tmp_path):
    path = tmp_path / "a $(b) 'c'.csv"
    path.write_text("left,right,weight\na,b,3\nb,c,1\na,c,-2\n")
    return path


def build_shell_program(script, *arguments, **options):
    return Program(["sh", "-c", script, *arguments], **options)


def wait_for_exit(pid):
    """Return whether a process exits soon; it may remain a zombie where nothing reaps orphans."""
    for _ in range(200):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
        if not state or "Z" in state:
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(
    "program",
    [
        build_shell_program("grep -q b,c,1 && echo a b c"),
        build_shell_program('grep -q b,c,1 "$0" && echo a b c', "{}"),
        build_shell_program('echo log; grep -q b,c,1 "${0#--in=}" && echo a b c > "$1"', "--in={file}", "{output}"),
        Program("echo 'a b' c"),
    ],
)
def test_a_program_gets_the_instance_and_is_graded(instance_path, program):
    for data in (instance_path, read(instance_path)):
        solution = grade(data, program).solutions[0]
        assert (solution.error, solution.excess) == (None, 1)


@pytest.mark.parametrize(
    ("program", "error"),
    [
        (build_shell_program("echo a b c; echo out of memory >&2; exit 3"), "exited with status 3: out of memory"),
        (build_shell_program("kill -KILL $$"), "killed by signal 9"),
        (build_shell_program("sleep 600", time_limit=0.1), "no result within 0.1 s"),
        (build_shell_program("trap '' TERM; sleep 600", time_limit=0.1, grace_period=0.1), "no result within 0.1 s"),
        (build_shell_program("echo a b unknown"), "the program's output, line 1: .*'unknown'"),
        (build_shell_program(r"printf '\377\376'"), "not UTF-8"),
        (build_shell_program("true"), "empty"),
        (build_shell_program("true", "{output}"), "wrote nothing"),
        (Program("yes"), "more than 1 MiB"),
        (Program("./no-such-program"), "cannot be started"),
    ],
)
def test_a_failing_program_is_recorded_and_the_next_is_graded(instance_path, program, error, monkeypatch):
    monkeypatch.setattr(programs, "MAX_OUTPUT_BYTES", 2**20)
    failed, graded = grade(instance_path, program, [0, 0, 1]).solutions
    assert re.search(error, failed.error)
    assert (failed.cost, graded.excess) == (None, 0)


@pytest.mark.parametrize(
    ("script", "options"),
    [
        ("trap 'echo a b c; exit 0' TERM; sleep 600 & wait", {}),
        ("trap 'echo a b c; exit 143' TERM; sleep 600 & wait", {}),
        ("trap 'echo a b c; trap - TERM; kill $$' TERM; sleep 600 & wait", {}),
        ("trap 'sleep 2.5; echo a b c; exit 130' TERM; sleep 600 & wait", {}),
        # SIGTERM ends the wrapper before its child prints.
        ("""sh -c "trap 'sleep 0.5; echo a b c' TERM; sleep 600 & wait"; true""", {}),
        ("trap '' TERM; echo a b c; sleep 600", {"grace_period": 0.1}),
    ],
)
def test_output_after_sigterm_counts_whatever_the_exit_status(instance_path, script, options):
    solution = grade(instance_path, build_shell_program(script, time_limit=1, **options)).solutions[0]
    assert solution.excess == 1
    assert "stopped at its time limit" in solution.note


def test_children_of_a_program_do_not_outlive_it(instance_path, tmp_path):
    grade(instance_path, build_shell_program('sleep 600 & echo $! > "$0"; echo a b c', tmp_path / "pid"))
    assert wait_for_exit(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize("signal", ["TERM", "KILL"])
def test_a_program_ends_with_its_grader(instance_path, tmp_path, signal):
    script = (
        "import sys, pathlib; from rbig_ilp import Program\n"
        f"command = ['sh', '-c', 'echo $$ > pid; sleep 0.3; kill -s {signal} $PPID; exec sleep 600']\n"
        "with Program(command).run(pathlib.Path(sys.argv[1]), 600): pass"
    )
    subprocess.run(
        [sys.executable, "-c", script, instance_path], cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    assert wait_for_exit(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize("command", ["", "solve 'open", "solve {} | head", "solve < {}"])
def test_commands_that_cannot_work_are_refused(command):
    with pytest.raises(InputError):
        Program(command)


def test_a_compressed_instance_reaches_the_program_as_text(tmp_path):
    path = tmp_path / "graph.gr.gz"
    path.write_bytes(gzip.compress(b"p cep 3 2\n1 2\n2 3\n"))
    script = 'grep -qx "p cep 3 2" && grep -qx "p cep 3 2" "$0" && test "${0##*/}" = graph.gr && echo 1 3'
    solution = grade(path, build_shell_program(script, "{}")).solutions[0]
    assert (solution.error, solution.excess) == (None, 0)


def test_backslashes_are_kept_on_windows_and_escape_elsewhere(monkeypatch):
    program = Program(r'C:\bin\solve.exe "D:\my data\\" {} #1')
    assert split_command(r"a\ b #1") == ["a b", "#1"]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        arguments = program.arguments
    assert arguments == [r"C:\bin\solve.exe", r"D:\my data\\", "{}", "#1"]
