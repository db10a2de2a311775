"""An oracle that runs an external program once per question."""

import shutil
import subprocess
from collections.abc import Sequence

from rbig_ilp.errors import InputError
from rbig_ilp.queries.answers import Reply, parse_reply
from rbig_ilp.runtime.commands import split_command

_PROTOCOL_HINT = "It gets two ids as its last arguments, prints yes, no or unsure as its last line, and exits with 0."


class SubprocessOracle:
    """Runs a program with two node ids as its last arguments, and parses the last line of its output.

    Parameters
    ----------
    command
        The arguments, or a string that is split by shell rules. No shell runs, so ids reach the program unchanged.
    command_timeout
        The limit per question, in seconds.
    """

    def __init__(self, command: str | Sequence[str], command_timeout: float | None = None) -> None:
        self.timeout = command_timeout
        self.arguments = split_command(command) if isinstance(command, str) else list(command)
        executable = self.arguments[0] if self.arguments else ""
        if shutil.which(executable) is None:
            hint = "Give the path of an executable, or put its interpreter first, as in 'python judge.py'."
            raise InputError(f"there is no program {executable!r} to run", hint)

    def __call__(self, left: str, right: str) -> Reply:
        subject = f"asked about {left!r} and {right!r}, the program"
        try:
            process = subprocess.run(
                [*self.arguments, left, right], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=self.timeout
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"{subject} took more than {self.timeout:g} s", "Increase `command_timeout`.") from None
        if process.returncode:
            raise InputError(f"{subject} exited with status {process.returncode}", _PROTOCOL_HINT)
        last_line = process.stdout.decode(errors="replace").strip().rpartition("\n")[2]
        reply = parse_reply(last_line)
        if reply is None:
            raise InputError(f"{subject} printed {last_line!r:.80}", _PROTOCOL_HINT)
        return reply
