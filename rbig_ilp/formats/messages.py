"""Formatting of values in errors and notes, and the hints that several readers share."""

from collections.abc import Iterable
from itertools import islice

FORMAT_HINT = "Correct the line, or set `format`."
TRUNCATION_HINT = "Check whether the file is truncated, correct the count, or set `format`."

_MAX_VALUE_LENGTH = 60
_SAMPLE_SIZE = 5


def quote_value(value: object) -> str:
    """Quote a part of the input, shortened to fit in a message."""
    text = str(value)
    return repr(text if len(text) <= _MAX_VALUE_LENGTH else text[: _MAX_VALUE_LENGTH - 3] + "...")


def format_sample(values: Iterable[object]) -> str:
    """List the first few values, quoted."""
    head = list(islice(values, _SAMPLE_SIZE + 1))
    listed = ", ".join(map(quote_value, head[:_SAMPLE_SIZE]))
    return f"{listed}, ..." if len(head) > _SAMPLE_SIZE else listed


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def summarize_exception(error: BaseException) -> str:
    """Return the start of a library's error message, on one line."""
    return str(error).partition("\n")[0][:200]
