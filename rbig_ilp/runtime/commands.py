"""Command lines of external programs."""

import shlex
import sys

from rbig_ilp.errors import InputError


def split_command(command: str) -> list[str]:
    """Split a command line into arguments. On Windows a backslash separates directories and escapes nothing."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise InputError(f"the command cannot be split into arguments ({error})", "Check its quotes.") from error
