"""Streaming the steps of a search into a certificate. docs/certificates.md defines each step."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Int32Array
from rbig_ilp.certificate.format import STATUSES, RecordType, compute_fingerprint, create_stream, encode_record
from rbig_ilp.certificate.sink import CertificateSink
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.pairs import deduplicate_pairs
from rbig_ilp.model.result import Status
from rbig_ilp.runtime.atomic_write import atomic_write
from rbig_ilp.runtime.jit import compile_kernel
from rbig_ilp.runtime.paths import StrPath

CUT_HEADER_SIZE = 3
COPY_CHUNK_BYTES = 1 << 20


@compile_kernel
def _split_headers(packed_cuts: Int32Array, cut_count: int) -> tuple[Int32Array, Int32Array]:
    """Split records [kind, size, split, nodes...] into headers and nodes, which the checker reads without a loop."""
    headers = np.empty((CUT_HEADER_SIZE, cut_count), np.int32)
    nodes = np.empty(len(packed_cuts), np.int32)
    offset = 0
    node_count = 0
    for cut in range(cut_count):
        nodes_offset = offset + CUT_HEADER_SIZE
        if nodes_offset > len(packed_cuts) or not 0 <= packed_cuts[offset + 1] <= len(packed_cuts) - nodes_offset:
            raise ValueError("packed_cuts has fewer cuts than there are duals")
        for field in range(CUT_HEADER_SIZE):
            headers[field, cut] = packed_cuts[offset + field]
        offset = nodes_offset + headers[1, cut]
        for index in range(nodes_offset, offset):
            nodes[node_count] = packed_cuts[index]
            node_count += 1
    if offset != len(packed_cuts):
        raise ValueError("packed_cuts has more cuts than there are duals")
    return headers, nodes[:node_count]


class CertificateWriter(CertificateSink):
    """Writes each record at once, so arrays may be reused after a call. One thread at a time may write."""

    is_recording = True

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        self.has_claim = False

    def open_component(self, nodes: ArrayLike, exponent: int, cap: float) -> None:
        self._write(encode_record(RecordType.COMPONENT, nodes, exponent, cap))

    def record_merges(self, rows: ArrayLike) -> None:
        self._write(encode_record(RecordType.MERGE, rows))

    def record_bound(
        self, packed_cuts: ArrayLike, duals: ArrayLike, joined: ArrayLike = (), separated: ArrayLike = ()
    ) -> None:
        headers, nodes = _split_headers(np.ascontiguousarray(packed_cuts, np.int32), np.size(duals))
        self._write(encode_record(RecordType.BOUND, headers, nodes, duals, joined, separated))

    def open_branch(self, u: int, v: int) -> None:
        self._write(encode_record(RecordType.BRANCH, (u, v)))

    def record_split(self, parts: Sequence[ArrayLike]) -> None:
        nodes = np.concatenate(parts) if len(parts) else ()
        self._write(encode_record(RecordType.SPLIT, [np.size(part) for part in parts], nodes))

    def close_proof(self) -> None:
        self._write(encode_record(RecordType.END))

    def record_claim(self, labels: ArrayLike, cost: float, lower_bound: float, status: Status) -> None:
        self._write(encode_record(RecordType.CLAIM, labels, (cost, lower_bound), STATUSES.index(status)))
        self.has_claim = True


class _DeferredHeaderWriter(CertificateWriter):
    """Spools the records, because the header must list cannot-links that are generated during the search."""

    def __init__(self, spool: IO[bytes]) -> None:
        super().__init__(spool.write)
        self._spool = spool
        self.assumed_links: list[Int32Array] = []
        self._proof_offsets: list[int] = []
        self._proofs_by_first_node: dict[int, list[int]] = {}
        self._discarded_proofs: set[int] = set()

    def open_component(self, nodes: ArrayLike, exponent: int, cap: float) -> None:
        self._proofs_by_first_node.setdefault(int(np.ravel(nodes)[0]), []).append(len(self._proof_offsets))
        self._proof_offsets.append(self._spool.tell())
        super().open_component(nodes, exponent, cap)

    def assume_cannot_links(self, links: Int32Array) -> None:
        self.assumed_links.append(links)

    def discard_component(self, nodes: Int32Array) -> None:
        self._discarded_proofs.update(self._proofs_by_first_node.pop(int(nodes[0]), ()))

    def record_claim(self, labels: ArrayLike, cost: float, lower_bound: float, status: Status) -> None:
        self._proof_offsets.append(self._spool.tell())  # the claim is copied like a proof that is never discarded
        super().record_claim(labels, cost, lower_bound, status)

    def copy_records(self, write: Callable[[bytes], object]) -> None:
        end_offsets = [*self._proof_offsets[1:], self._spool.tell()]
        for proof, (start, end) in enumerate(zip(self._proof_offsets, end_offsets, strict=True)):
            if proof not in self._discarded_proofs:
                self._spool.seek(start)
                for offset in range(start, end, COPY_CHUNK_BYTES):
                    write(self._spool.read(min(COPY_CHUNK_BYTES, end - offset)))


def _require_claim(writer: CertificateWriter) -> None:
    if not writer.has_claim:
        raise RuntimeError("a certificate must end with a claim")


@contextmanager
def write_certificate(path: StrPath, instance: Instance, has_lazy_links: bool = False) -> Iterator[CertificateWriter]:
    """Yield a writer. The file appears only if the block succeeds and has recorded its claim.

    `has_lazy_links` must be set if the search will call `assume_cannot_links`.
    """
    fingerprint = compute_fingerprint(instance)
    with atomic_write(path) as temporary_path, create_stream(temporary_path) as stream:
        if not has_lazy_links:
            stream.write(encode_record(RecordType.HEADER, fingerprint, instance.must_link, instance.cannot_link))
            writer = CertificateWriter(stream.write)
            yield writer
            _require_claim(writer)
            return
        with tempfile.TemporaryFile() as spool:
            deferred_writer = _DeferredHeaderWriter(spool)
            yield deferred_writer
            _require_claim(deferred_writer)
            cannot_link = deduplicate_pairs(instance.n, instance.cannot_link, *deferred_writer.assumed_links)
            stream.write(encode_record(RecordType.HEADER, fingerprint, instance.must_link, cannot_link))
            deferred_writer.copy_records(stream.write)
