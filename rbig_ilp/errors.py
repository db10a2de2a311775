"""Errors that the user can correct. The command line prints them as one message and exits with status 2."""

from importlib import import_module
from os import PathLike
from types import ModuleType


class InputError(ValueError):
    """Invalid input or usage.

    Messages name Python parameters in backticks, as in `repeats` or `repeats="sum"`. The command line
    translates these to its flags.

    Parameters
    ----------
    message
        What is invalid.
    hint
        How to correct it.
    path, line
        The location, if the input is a file.
    """

    def __init__(
        self, message: str, hint: str = "", path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        super().__init__(message, hint, path, line)
        self.message = message
        self.hint = hint
        self.path = path
        self.line = line

    def __str__(self) -> str:
        location = ", ".join(filter(None, [str(self.path or ""), f"line {self.line}" if self.line else ""]))
        prefix = f"{location}: " if location else ""
        return f"{prefix}{self.message.rstrip('.')}. {self.hint}".rstrip()


class MissingExtraError(ImportError):
    """A feature needs an optional dependency that is not installed."""


def import_optional(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or raise an error that names the `extra` that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        raise MissingExtraError(f'This needs {package}. Run: pip install "rbig-ilp[{extra}]"') from error
