"""Running an external program on an instance file, under the protocol of the PACE challenge.

At its time limit the program's process group receives SIGTERM, and after a grace period SIGKILL. Whatever it has
written by then is its solution, regardless of its exit status.
"""

import os
import shlex
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rbig_ilp.errors import InputError
from rbig_ilp.grading.process_group import ProcessGroup, start_process_group
from rbig_ilp.runtime.commands import split_command

DEFAULT_TIME_LIMIT = 60.0
DEFAULT_GRACE_PERIOD = 30.0
MAX_OUTPUT_BYTES = 2**29
_STDERR_TAIL_BYTES = 300
_SHELL_OPERATORS = {"|", "||", "&&", "<", ">", ">>", "2>", "2>&1"}


@dataclass(frozen=True)
class ProgramRun:
    """The file with a program's solution, its wall time, and whether it ran until its time limit."""

    output_path: Path
    seconds: float
    timed_out: bool


@dataclass(frozen=True)
class Program:
    """A command that reads an instance and prints a clustering.

    The instance comes on standard input, and its path replaces an argument {} or {file}. If an argument is {output},
    the clustering is read from the path that replaces it. All three also work in the form --option={}.

    Parameters
    ----------
    command
        A list of arguments, or a line that is split like a shell's. No shell runs.
    time_limit
        The seconds after which the program receives SIGTERM. By default, the `time_limit` of the solve, or else 60.
    grace_period
        The seconds between SIGTERM and SIGKILL, in which the program can print its best clustering.
    """

    command: str | Sequence[str]
    time_limit: float | None = None
    grace_period: float = DEFAULT_GRACE_PERIOD

    def __post_init__(self) -> None:
        if not self.arguments:
            raise InputError("the command is empty", "Name a program, as in './heuristic {}'.")
        if isinstance(self.command, str):
            operators = _SHELL_OPERATORS.intersection(shlex.split(self.command, posix=False))
            if operators:
                raise InputError(
                    f"the command contains {min(operators)}, but it is run without a shell",
                    """Start one explicitly, as in: sh -c 'first "$0" | second' {}""",
                )
        for name, seconds in (("time limit", self.time_limit), ("grace period", self.grace_period)):
            if seconds is not None and not seconds >= 0:
                raise InputError(f"the program's {name} is {seconds}", "Give a non-negative number of seconds.")

    def __str__(self) -> str:
        return self.command if isinstance(self.command, str) else shlex.join(self.arguments)

    @property
    def arguments(self) -> list[str]:
        if isinstance(self.command, str):
            return split_command(self.command)
        return list(map(str, self.command))

    def list_files(self) -> list[Path]:
        """List the files that the command names, such as the executable and a script.

        Returns
        -------
        list of Path
            Those that exist.
        """
        executable, *arguments = self.arguments
        values = [shutil.which(executable) or executable, *(_split_option(argument)[1] for argument in arguments)]
        # Unlike Path.is_file, os.path.isfile accepts an argument that is too long for a file name.
        return [Path(value) for value in values if os.path.isfile(value)]  # noqa: PTH113

    @contextmanager
    def run(self, instance_path: Path, default_time_limit: float) -> Iterator[ProgramRun]:
        """Run the program, as a context manager. A failure raises `InputError`.

        Parameters
        ----------
        instance_path
            The instance file.
        default_time_limit
            The limit in seconds if `time_limit` is None.

        Yields
        ------
        ProgramRun
            The result. Its output file is deleted when the block ends.
        """
        time_limit = default_time_limit if self.time_limit is None else self.time_limit
        with tempfile.TemporaryDirectory(prefix="rbig-ilp-") as directory:
            solution_path = Path(directory, "solution")
            paths = {"{}": instance_path.absolute(), "{file}": instance_path.absolute(), "{output}": solution_path}
            arguments = [_substitute_placeholder(argument, paths) for argument in self.arguments]
            with start_process_group(arguments, instance_path, Path(directory), MAX_OUTPUT_BYTES) as group:
                start_time = time.perf_counter()
                timed_out = not group.wait_for_leader(time_limit)
                if timed_out:
                    group.send_signal(signal.SIGTERM)
                    group.wait_for_all(self.grace_period)
                seconds = time.perf_counter() - start_time
            has_output_argument = any(_split_option(argument)[1] == "{output}" for argument in self.arguments)
            run = ProgramRun(solution_path if has_output_argument else group.stdout_path, seconds, timed_out)
            _check_run(run, group, time_limit)
            yield run


def _split_option(argument: str) -> tuple[str, str]:
    """Split --option=value after the equals sign; any other argument is a value without a prefix."""
    if argument.startswith("-") and "=" in argument:
        option, _, value = argument.partition("=")
        return f"{option}=", value
    return "", argument


def _substitute_placeholder(argument: str, paths: dict[str, Path]) -> str:
    """Replace only entire values, so that a file name never becomes part of a script."""
    prefix, value = _split_option(argument)
    return f"{prefix}{paths[value]}" if value in paths else argument


def _check_run(run: ProgramRun, group: ProcessGroup, time_limit: float) -> None:
    exit_status = group.leader.returncode
    if run.timed_out:
        if not run.output_path.exists() or not run.output_path.stat().st_size:
            raise InputError(f"the program gave no result within {time_limit:g} s, nor after SIGTERM")
    elif exit_status:
        reason = f"was killed by signal {-exit_status}" if exit_status < 0 else f"exited with status {exit_status}"
        raise InputError(f"the program {reason}{_read_stderr_tail(group.stderr_path)}")
    elif not run.output_path.exists():
        raise InputError("the program wrote nothing to {output}")


def _read_stderr_tail(stderr_path: Path) -> str:
    """Return the last line as a suffix for a message."""
    with stderr_path.open("rb") as stream:
        stream.seek(max(0, stderr_path.stat().st_size - _STDERR_TAIL_BYTES))
        lines = stream.read().decode(errors="replace").strip().splitlines()
    return f": {lines[-1]}" if lines else ""
