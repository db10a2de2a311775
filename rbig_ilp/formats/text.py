"""Loading and writing files, and parsing lines of numbers with errors that name the line."""

import bz2
import gzip
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.messages import FORMAT_HINT, quote_value
from rbig_ilp.model import limits
from rbig_ilp.runtime.atomic_write import atomic_write
from rbig_ilp.runtime.paths import STANDARD_OUTPUT, StrPath

COMMENT_PREFIXES = ("#", "%")
NUMBER_PATTERN = re.compile(
    r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf|infinity|nan)", re.ASCII | re.IGNORECASE
)
COUNT_PATTERN = re.compile(r"\d{1,30}", re.ASCII)

_CONTAINER_BY_MAGIC = {b"PAR1": "parquet", b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook"}
_COMPRESSION_MAGICS = (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_OPENER_BY_SUFFIX: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_HEAD_LINE_COUNT = 3
_PROBED_TOKEN_COUNT = 8


@dataclass(frozen=True)
class InputFile:
    """The bytes of a file or of standard input."""

    path: str
    data: bytes

    @property
    def container(self) -> str | None:
        """The binary table format, "parquet" or "workbook", or None for text."""
        container = _CONTAINER_BY_MAGIC.get(self.data[:4])
        if container == "parquet" and b"\0" not in self.data[:4096]:
            return None  # text that starts with "PAR1"
        return container

    def decode(self, encoding: str | None) -> "InputText":
        hint = 'Save the file as UTF-8, or set its encoding, such as `encoding="cp1252"` or `encoding="utf-16"`.'
        try:
            content = self.data.decode(encoding or "utf-8").removeprefix("\ufeff")
        except LookupError:
            raise InputError(f"{quote_value(encoding)} is not a text encoding", "Try cp1252 or utf-16.") from None
        except UnicodeError as error:
            line = self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(f"this is not {encoding or 'UTF-8'} text", hint, self.path, line) from None
        if "\n" not in content.rstrip("\n"):
            content = content.replace("\r", "\n")
        if (offset := content.find("\0")) >= 0:
            raise InputError("the text contains a NUL character", hint, self.path, content.count("\n", 0, offset) + 1)
        return InputText(self.path, content)


def load_file(path: StrPath) -> InputFile:
    """Read and decompress a file, or standard input for "-". Reading stops as soon as a limit is exceeded."""
    limits.limit_malloc_arenas()
    is_stdin = os.fspath(path) == "-"
    name = "standard input" if is_stdin else os.fspath(path)
    opener = _OPENER_BY_SUFFIX.get(Path(path).suffix.lower(), open)
    try:
        with nullcontext(sys.stdin.buffer) if is_stdin else opener(path, "rb") as stream:
            return InputFile(name, _read_within_limits(stream, name, is_compressed=opener is not open))
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if reason := getattr(error, "strerror", None):
            raise InputError(f"cannot read this file: {reason}", "Check the path.", name) from error
        hint = "Check whether it is truncated or has the wrong suffix."
        raise InputError(f"cannot decompress this file: {error}", hint, name) from error


def _read_within_limits(stream: BinaryIO, name: str, *, is_compressed: bool) -> bytes:
    chunks: list[bytes] = []
    line_count = 0
    open_line_length = 0
    while chunk := stream.read(limits.MAX_LINE_BYTES):
        chunks.append(chunk)
        if chunks[0].startswith(_COMPRESSION_MAGICS):
            raise InputError("the file is compressed", "Decompress it, or end its name with .gz, .bz2 or .xz.", name)
        if is_compressed and sum(map(len, chunks)) > limits.MAX_DECOMPRESSED_BYTES:
            message = f"the file decompresses to more than the limit of {limits.MAX_DECOMPRESSED_BYTES:,} bytes"
            raise InputError(message, "Decompress it first.", name)
        if chunks[0][:4] in _CONTAINER_BY_MAGIC:
            continue
        # A line inside one chunk is short enough, so only the line that spans chunks is measured.
        terminator = b"\n" if b"\n" in chunk else b"\r"
        first, last = chunk.find(terminator), chunk.rfind(terminator)
        if open_line_length + (first if first >= 0 else len(chunk)) > limits.MAX_LINE_BYTES:
            message = f"the line is longer than the limit of {limits.MAX_LINE_BYTES:,} bytes"
            raise InputError(message, "Put each pair or matrix row on its own line.", name, line_count + 1)
        open_line_length = len(chunk) - last - 1 if last >= 0 else open_line_length + len(chunk)
        line_count += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == terminator[0]))
        if line_count > limits.MAX_LINES:
            raise InputError(f"the file has more than the limit of {limits.MAX_LINES:,} lines", limits.SPLIT_HINT, name)
    return b"".join(chunks)


@contextmanager
def open_output(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file that is replaced atomically, or standard output for "-"."""
    if os.fspath(path) in STANDARD_OUTPUT:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with atomic_write(path) as temporary_path, temporary_path.open("wb") as stream:
            yield stream


def write_lines(path: StrPath, lines: Iterable[str]) -> None:
    with open_output(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)


def format_number(value: float) -> str:
    """Return the shortest text that parses to the same float."""
    return repr(value).removesuffix(".0")


def count_numbers(line: str) -> int:
    """Return the number of tokens on a line if its first tokens are numbers, else 0."""
    tokens = line.partition("#")[0].replace(",", ".").split()
    return len(tokens) if all(map(NUMBER_PATTERN.fullmatch, tokens[:_PROBED_TOKEN_COUNT])) else 0


@dataclass(frozen=True)
class InputText:
    """A decoded file."""

    path: str
    content: str

    @property
    def suffix(self) -> str:
        """The file's suffix in lower case, ignoring a compression suffix."""
        path = Path(self.path.lower())
        return Path(path.stem).suffix if path.suffix in _OPENER_BY_SUFFIX else path.suffix

    @cached_property
    def head(self) -> list[str]:
        """The first three lines that are neither blank nor comments, padded with empty strings."""
        lines = list(islice(self.iter_data_lines(), _HEAD_LINE_COUNT))
        return lines + [""] * (_HEAD_LINE_COUNT - len(lines))

    @cached_property
    def header_counts(self) -> list[int]:
        """The integers on the first line, or an empty list if it holds anything else."""
        tokens = self.head[0].partition("#")[0].split()
        return list(map(int, tokens)) if all(map(COUNT_PATTERN.fullmatch, tokens)) else []

    @cached_property
    def lines(self) -> "NumberedLines":
        """All lines that are neither blank nor comments."""
        return self.split_lines(COMMENT_PREFIXES)

    def iter_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the offset and content of each non-blank line, without splitting the whole text."""
        for match in re.finditer(r"[^\n]+", self.content):
            if not match[0].isspace():
                yield match.start(), match[0].rstrip("\r")

    def iter_data_lines(self, comment_prefixes: tuple[str, ...] = COMMENT_PREFIXES) -> Iterator[str]:
        stripped_lines = (line.strip() for _, line in self.iter_lines())
        return (line for line in stripped_lines if not line.startswith(comment_prefixes))

    def get_line_number(self, offset: int) -> int:
        return self.content.count("\n", 0, offset) + 1

    def split_lines(self, comment_prefixes: tuple[str, ...]) -> "NumberedLines":
        texts = [line.strip() for line in self.content.split("\n")]
        indices = [index for index, line in enumerate(texts) if line and not line.startswith(comment_prefixes)]
        return NumberedLines(self.path, [texts[index] for index in indices], np.array(indices, np.int64) + 1)


@dataclass(frozen=True)
class NumberedLines:
    """Selected lines of a file, with their line numbers."""

    path: str
    texts: list[str]
    numbers: Int64Array

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: slice) -> "NumberedLines":
        return NumberedLines(self.path, self.texts[rows], self.numbers[rows])

    def make_error(self, row: int, message: str, hint: str) -> InputError:
        return InputError(message, hint, self.path, int(self.numbers[row]) if len(self) else None)

    def split_tokens(self, row: int) -> list[str]:
        return self.texts[row].partition("#")[0].split()

    def parse_header(self, pattern: str, description: str) -> list[int]:
        """Return the counts on the first line, which must match `pattern` with # for each count."""
        first = " ".join(self.split_tokens(0)) if len(self) else ""
        match = re.fullmatch(pattern.replace("#", f"({COUNT_PATTERN.pattern})"), first, re.ASCII | re.IGNORECASE)
        if not match:
            raise self.make_error(0, f"expected {description}, found {quote_value(first)}", FORMAT_HINT)
        return [int(count) for count in match.groups()]

    def parse_number(self, row: int, token: str) -> float:
        if not NUMBER_PATTERN.fullmatch(token):
            hint = "Write numbers like -1.5, separated by spaces."
            raise self.make_error(row, f"{quote_value(token)} is not a number", hint)
        return float(token)

    def parse_rows(self, field_names: str) -> Float64Array:
        """Return one row per line, with one number for each of the space-separated `field_names`."""
        width = len(field_names.split())
        if not self.texts:
            return np.empty((0, width))
        try:
            rows = np.loadtxt(self.texts, ndmin=2)
            if rows.shape == (len(self), width):
                return rows
        except ValueError:
            pass  # the slow path locates the error
        return np.array([self._parse_row(row, width, field_names) for row in range(len(self))])

    def _parse_row(self, row: int, width: int, field_names: str) -> list[float]:
        numbers = [self.parse_number(row, token) for token in self.split_tokens(row)]
        if len(numbers) != width:
            is_truncated = row == len(self) - 1 and len(numbers) < width
            hint = "The file seems to be truncated." if is_truncated else "Correct or remove the line."
            raise self.make_error(row, f"expected '{field_names}', found {quote_value(self.texts[row])}", hint)
        return numbers

    def parse_all_numbers(self) -> tuple[Float64Array, Int64Array]:
        """Return the numbers of all lines in one array, and the offset in it at which each line ends."""
        parts = []
        for row in range(len(self)):
            try:
                parts.append(np.array(self.split_tokens(row), np.float64))
            except ValueError:
                parts.append(np.array([self.parse_number(row, token) for token in self.split_tokens(row)]))
        return np.concatenate([np.empty(0), *parts]), np.cumsum([len(part) for part in parts], dtype=np.int64)
