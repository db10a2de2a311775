"""Path types, and the names of the standard streams."""

import os
from typing import TypeGuard

StrPath = str | os.PathLike[str]
STANDARD_INPUT = "-"
STANDARD_OUTPUT = ("-", "/dev/stdout")


def is_path(value: object) -> TypeGuard[StrPath]:
    return isinstance(value, str | os.PathLike)
