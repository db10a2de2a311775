"""A child process and its descendants, which never outlive the process that started them."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from rbig_ilp.errors import InputError

if sys.platform != "win32":
    import fcntl

_POLL_SECONDS = 0.01
# Reads a process group id and waits for the end of its input; then kills that group and removes the directory $0.
_WATCHDOG_SCRIPT = 'read group && { read rest; kill -s KILL -- "-$group"; }; rm -rf -- "$0"'


@dataclass(frozen=True)
class ProcessGroup:
    """The running `leader` and its descendants. Waiting fails once `directory` exceeds `max_output_bytes`."""

    leader: subprocess.Popen[bytes]
    directory: Path
    stdout_path: Path
    stderr_path: Path
    max_output_bytes: int

    def send_signal(self, signal_number: int) -> None:
        """Signal every process of the group. Windows has no signals, so there the leader is killed."""
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self.leader.kill()
            else:
                os.killpg(self.leader.pid, signal_number)

    def wait_for_leader(self, timeout: float) -> bool:
        """Return whether the leader exited within `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while True:
            with suppress(subprocess.TimeoutExpired):
                self.leader.wait(_POLL_SECONDS)
            self._check_output_size()
            if self.leader.returncode is not None or time.monotonic() >= deadline:
                return self.leader.returncode is not None

    def wait_for_all(self, timeout: float) -> None:
        """Also wait for descendants that can still print: SIGTERM ends a wrapper script before the program it runs."""
        deadline = time.monotonic() + timeout
        self.wait_for_leader(timeout)
        while time.monotonic() < deadline and self._is_stdout_open():
            time.sleep(_POLL_SECONDS)
            self._check_output_size()

    def _is_stdout_open(self) -> bool:
        # The lock on standard output lasts until the last process that inherited the descriptor closes it.
        with self.stdout_path.open("rb") as stream:
            try:
                _lock_file(stream)
            except BlockingIOError:
                return True
        return False

    def _check_output_size(self) -> None:
        with suppress(FileNotFoundError):
            if sum(path.stat().st_size for path in self.directory.iterdir()) > self.max_output_bytes:
                raise InputError(f"the program wrote more than {self.max_output_bytes / 2**20:g} MiB")


def _lock_file(stream: BinaryIO) -> None:
    """Lock the open file, or raise `BlockingIOError` if it is locked. Does nothing where there are no locks."""
    if sys.platform != "win32":
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:  # the file system does not support locks
            return


@contextmanager
def start_process_group(
    arguments: list[str], stdin_path: Path, directory: Path, max_output_bytes: int
) -> Iterator[ProcessGroup]:
    """Start a program with its output streams in `directory`, and kill its process group when the block ends."""
    stdout_path = directory / "stdout"
    stderr_path = directory / "stderr"
    with _start_watchdog(directory) as watch_group:
        with stdin_path.open("rb") as stdin, stdout_path.open("wb") as stdout, stderr_path.open("wb") as stderr:
            _lock_file(stdout)
            try:
                leader = subprocess.Popen(arguments, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True)
            except OSError as error:
                hint = "Check the name and that it is executable; a program in the working directory needs ./ first."
                raise InputError(f"{arguments[0]} cannot be started: {error.strerror}", hint) from error
        group = ProcessGroup(leader, directory, stdout_path, stderr_path, max_output_bytes)
        try:
            watch_group(leader.pid)
            yield group
        finally:
            group.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
            leader.wait()


@contextmanager
def _start_watchdog(directory: Path) -> Iterator[Callable[[int], object]]:
    """Yield a function that registers a process group, which is removed with `directory` if this process dies.

    No handler runs after SIGKILL, so a shell waits for the end of a pipe that only this process holds.
    """
    if sys.platform == "win32":
        yield lambda group_id: None
        return
    arguments = ["/bin/sh", "-c", _WATCHDOG_SCRIPT, str(directory)]
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0, start_new_session=True
    ) as watchdog:
        pipe = watchdog.stdin
        assert pipe is not None
        try:
            yield lambda group_id: pipe.write(b"%d\n" % group_id)
        finally:
            watchdog.kill()
