"""The certificate file format: one Zstandard frame that holds a version line and then records of typed arrays."""

import hashlib
import struct
import sys
from collections.abc import Generator, Iterator
from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.result import Status
from rbig_ilp.runtime.paths import StrPath

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAGIC = b"rbig-ilp certificate "
VERSION = 1
STATUSES: tuple[Status, ...] = ("optimal", "gap_limit", "time_limit", "interrupted")

# Limits on untrusted files. An element is a node, an edge or a link constraint of the instance.
MAX_COMPRESSION_RATIO = 1000
MAX_RECORD_BYTES = 2**30
_BASE_TOTAL_BYTES = 2**20
_TOTAL_BYTES_PER_ELEMENT = 256
_BASE_RECORD_BYTES = 2**27
_RECORD_BYTES_PER_ELEMENT = 1024
_MAX_VERSION_LINE_BYTES = 64

# The fingerprint rounds away this many low bits of each weight, since platforms differ in the last bit of a logarithm.
_FINGERPRINT_IGNORED_BITS = 28


class Rejected(Exception):
    """The certificate can be read, but does not prove its claim."""


def require_valid(condition: object, message: str) -> None:
    """Raise `Rejected` with `message` unless `condition` is true."""
    if not condition:
        raise Rejected(message)


class RecordType(IntEnum):
    """The first byte of a record."""

    HEADER = ord("H")
    COMPONENT = ord("C")
    MERGE = ord("M")
    BOUND = ord("L")
    BRANCH = ord("B")
    SPLIT = ord("S")
    END = ord("E")
    CLAIM = ord("Q")


_INT32 = np.dtype("<i4")
_INT64 = np.dtype("<i8")
_FLOAT64 = np.dtype("<f8")
FIELD_DTYPES: dict[int, tuple[np.dtype, ...]] = {
    RecordType.HEADER: (np.dtype("u1"), _INT32, _INT32),  # fingerprint, must-links, cannot-links
    RecordType.COMPONENT: (_INT32, _INT32, _FLOAT64),  # nodes, exponent, cap
    RecordType.MERGE: (_INT64,),  # rows of u, v, a, b
    RecordType.BOUND: (_INT32, _INT32, _INT64, _INT32, _INT32),  # (kind, size, split), nodes, y, joined, separated
    RecordType.BRANCH: (_INT32,),  # u, v
    RecordType.SPLIT: (_INT32, _INT32),  # sizes, nodes
    RecordType.END: (),
    RecordType.CLAIM: (_INT64, _FLOAT64, _INT32),  # labels, (cost, lower bound), status
}
Record = tuple[RecordType, list[np.ndarray]]


def compute_fingerprint(instance: Instance) -> np.ndarray:
    """Return a hash of the instance. It only improves the error message for a wrong input; no proof depends on it."""
    mask = instance.w != 0
    weight_bits = instance.w[mask].view(np.uint64)
    rounded_bits = (weight_bits + 2 ** (_FINGERPRINT_IGNORED_BITS - 1)) >> _FINGERPRINT_IGNORED_BITS
    digest = hashlib.sha256(struct.pack("<q", instance.n))
    for column in (instance.u[mask].astype("<i4"), instance.v[mask].astype("<i4"), rounded_bits.astype("<u8")):
        digest.update(column.data)
    return np.frombuffer(digest.digest(), np.uint8)


def create_stream(path: StrPath) -> zstd.ZstdFile:
    """Open a certificate file for writing, and write its version line."""
    options: dict[int, int] = {
        zstd.CompressionParameter.compression_level: 1,
        zstd.CompressionParameter.checksum_flag: 1,
    }
    stream = zstd.ZstdFile(path, "w", options=options)
    stream.write(MAGIC + b"%d\n" % VERSION)
    return stream


def encode_record(record_type: RecordType, *fields: ArrayLike) -> bytes:
    """Serialise a record. Arrays are byte-shuffled, so that small integers compress well and fast."""
    arrays = [np.asarray(field, dtype).ravel() for field, dtype in zip(fields, FIELD_DTYPES[record_type], strict=True)]
    shuffled_arrays = [array.view(np.uint8).reshape(-1, array.itemsize).T.tobytes() for array in arrays]
    return b"".join([struct.pack(f"<B{len(arrays)}I", record_type, *map(len, arrays)), *shuffled_arrays])


def read_records(path: StrPath, instance: Instance) -> Generator[Record, None, None]:
    """Yield the records of an untrusted file, limiting its decompressed size by its own size and that of `instance`."""
    element_count = instance.n + len(instance.w) + len(instance.must_link) + len(instance.cannot_link)
    max_record_bytes = min(_BASE_RECORD_BYTES + _RECORD_BYTES_PER_ELEMENT * element_count, MAX_RECORD_BYTES)
    max_total_bytes = _BASE_TOTAL_BYTES + _TOTAL_BYTES_PER_ELEMENT * element_count
    max_total_bytes += MAX_COMPRESSION_RATIO * Path(path).stat().st_size
    try:
        with zstd.ZstdFile(path) as stream:
            _check_version(stream.readline(_MAX_VERSION_LINE_BYTES), path)
            yield from _decode_records(stream, max_total_bytes, max_record_bytes)
    except (zstd.ZstdError, EOFError) as error:
        message = f"this is not a certificate, or it is damaged or truncated ({error})"
        raise InputError(message, "Give the complete file that the solve wrote.", path) from error


def _check_version(line: bytes, path: StrPath) -> None:
    version = line.removeprefix(MAGIC).strip()
    if not line.startswith(MAGIC) or not version.isdigit():
        raise EOFError("the version line is missing")
    if int(version) != VERSION:
        raise InputError(f"the certificate has version {int(version)}, not {VERSION}", "Update rbig-ilp.", path)


def _read_exactly(stream: zstd.ZstdFile, byte_count: int) -> bytes:
    data = stream.read(byte_count)
    if len(data) < byte_count:
        raise EOFError("a record is incomplete")
    return data


def _read_array(stream: zstd.ZstdFile, length: int, dtype: np.dtype) -> np.ndarray:
    array = np.empty(length, dtype)
    if length:
        byte_planes = np.frombuffer(_read_exactly(stream, array.nbytes), np.uint8).reshape(array.itemsize, -1)
        for offset, plane in enumerate(byte_planes):
            array.view(np.uint8)[offset :: array.itemsize] = plane
    return array


def _decode_records(stream: zstd.ZstdFile, max_total_bytes: int, max_record_bytes: int) -> Iterator[Record]:
    total_bytes = 0
    while code := stream.read(1):
        dtypes = FIELD_DTYPES.get(code[0])
        if dtypes is None:
            raise EOFError(f"no record has the code {code[0]}")
        lengths = struct.unpack(f"<{len(dtypes)}I", _read_exactly(stream, 4 * len(dtypes)))
        record_bytes = sum(length * dtype.itemsize for length, dtype in zip(lengths, dtypes, strict=True))
        total_bytes += 1 + 4 * len(dtypes) + record_bytes
        if record_bytes > max_record_bytes or total_bytes > max_total_bytes:
            raise EOFError(
                f"it decompresses to over {MAX_COMPRESSION_RATIO} times its size, "
                f"or has a record over {max_record_bytes >> 20} MiB"
            )
        arrays = [_read_array(stream, length, dtype) for length, dtype in zip(lengths, dtypes, strict=True)]
        yield RecordType(code[0]), arrays
