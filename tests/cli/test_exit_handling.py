import errno
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from tests.command_line import run_cli, write_rows, write_weights

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes")
COMMAND = [sys.executable, "-m", "rbig_ilp"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_weights("a,b,3; b,c,1; a,c,-2")


def list_files():
    return sorted(path.name for path in Path().iterdir())


@pytest.fixture(params=[signal.default_int_handler, signal.SIG_IGN], ids=["foreground", "background"])
def send_signal(request):
    """Return a function that signals this process, with the SIGINT handler of a foreground or a background job."""
    previous_handler = signal.signal(signal.SIGINT, request.param)
    yield signal.raise_signal
    assert signal.signal(signal.SIGINT, previous_handler) == request.param
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize("arguments", ["--help", "solve pairs.csv -o - --pairs all.csv", "export pairs.csv --to lp"])
def test_broken_pipe_exits_silently_and_still_writes_files(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run([*COMMAND, *arguments.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.returncode, b"Error" in process.stderr) == (141, False)
    assert Path("all.csv").exists() == ("all.csv" in arguments)


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-"])
def test_a_job_without_a_standard_stream_runs_as_usual(closed):
    arguments = ["solve", "pairs.csv", "-o", "-", "--pairs", "all.csv"]
    process = subprocess.run(["sh", "-c", f'"$@" {closed}', "sh", *COMMAND, *arguments], capture_output=True)
    assert (process.returncode, list_files()) == (0, ["all.csv", "pairs.csv"])


def test_sigterm_during_a_solve_writes_the_best_result(send_signal, monkeypatch):
    signs = np.random.default_rng(0).choice([-1, 1], 4950)
    write_weights(";".join(f"{a},{b},{w}" for (a, b), w in zip(combinations(range(100), 2), signs, strict=True)))
    monkeypatch.setattr(
        "rbig_ilp.cli.output.display.show_solve_progress", lambda _: nullcontext(lambda _: send_signal(signal.SIGTERM))
    )
    run_cli("solve", "pairs.csv", "-o", "out.csv", "--certificate", "proof", "--threads", 1, status=130)
    assert list_files() == ["out.csv", "pairs.csv", "proof"]
    run_cli("verify", "pairs.csv", "proof", "--clusters", "out.csv")


def test_sigterm_while_writing_leaves_the_old_file_and_no_other(send_signal, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: send_signal(signal.SIGTERM))
    run_cli("export", "pairs.csv", "-o", write_rows("out.net", "old"), status=130)
    assert (list_files(), Path("out.net").read_text()) == (["out.net", "pairs.csv"], "old\n")


def test_ctrl_c_inside_a_finalizer_is_not_lost(monkeypatch):
    class Finalized:
        def __del__(self):
            signal.default_int_handler(signal.SIGINT, None)

    def compile_slowly(*_, **__):
        Finalized()
        for _ in range(1000):
            time.sleep(0.01)

    monkeypatch.setattr("rbig_ilp.solver.api.solve", compile_slowly)
    run_cli("solve", "pairs.csv", status=130)


def test_on_a_full_disk_the_result_is_saved_elsewhere(monkeypatch, tmp_path_factory):
    errors = [OSError(errno.ENOSPC, "No space left on device")]

    def fail_once(descriptor):
        if errors:
            raise errors.pop()

    monkeypatch.setattr(os, "fsync", fail_once)
    fallback_directory = tmp_path_factory.mktemp("fallback")
    monkeypatch.setattr(tempfile, "tempdir", str(fallback_directory))
    result = run_cli("solve", "pairs.csv", "-o", write_rows("out.csv", "old"), "--pairs", "all.csv", status=2)
    assert (list_files(), Path("out.csv").read_text()) == (["all.csv", "out.csv", "pairs.csv"], "old\n")
    (fallback_path,) = fallback_directory.glob("*/*.csv")
    assert fallback_path.read_text() == "node,cluster\na,0\nb,0\nc,1\n"
    assert all(phrase in result.output for phrase in (str(fallback_path), "optimal", "out.csv: No space left"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx", "out.graphml", "out.mtx", "out.lp"])
def test_a_full_disk_is_one_message_in_every_format(name):
    Path(name).symlink_to("/dev/full")
    assert "No space left" in run_cli("export", "pairs.csv", "-o", name, status=2).stderr


def test_lack_of_memory_is_one_message(monkeypatch):
    monkeypatch.setattr("rbig_ilp.solver.api.solve", lambda *_, **__: np.empty(2**59))
    assert run_cli("solve", "pairs.csv", status=2).stderr.startswith("Error: There is not enough memory")
