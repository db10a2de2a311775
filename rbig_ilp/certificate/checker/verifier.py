"""Checking a certificate against an instance in exact arithmetic, trusting nothing in the file."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from rbig_ilp.arrays import Int64Array
from rbig_ilp.certificate.checker.array_operations import contains_keys, sort_unique, sum_floats_exactly
from rbig_ilp.certificate.checker.components import ComponentBounds
from rbig_ilp.certificate.checker.graph import compute_pair_keys, parse_pairs
from rbig_ilp.certificate.format import (
    STATUSES,
    Record,
    RecordType,
    Rejected,
    compute_fingerprint,
    read_records,
    require_valid,
)
from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.model.result import Status
from rbig_ilp.runtime.paths import StrPath

# Relative tolerances, for weights that are not integers: the gap that counts as optimal, and the rounding error that
# the claimed floats may have.
OPTIMALITY_TOLERANCE = Fraction(1, 10**9)
ROUNDING_TOLERANCE = Fraction(1, 10**12)


@dataclass(frozen=True, eq=False)
class VerificationResult:
    """What a certificate proves.

    Attributes
    ----------
    labels
        The certified clustering.
    cost
        Its exact cost.
    lower_bound
        No feasible clustering costs less.
    status
        The status of the solve that wrote the certificate.
    record_count
        The number of records that were checked.
    """

    labels: Int64Array
    cost: Fraction
    lower_bound: Fraction
    status: Status
    record_count: int

    @property
    def gap(self) -> Fraction:
        """(cost - lower_bound) / cost."""
        return (self.cost - self.lower_bound) / self.cost if self.cost else Fraction(0)


class _RecordCursor(Iterator[Record]):
    """An iterator over records that tracks the number and type of the last one, for error messages."""

    def __init__(self, records: Iterator[Record]) -> None:
        self._records = records
        self.count = 0
        self.record_type = RecordType.HEADER

    def __next__(self) -> Record:
        self.record_type, fields = next(self._records)
        self.count += 1
        return self.record_type, fields


def _parse_link_keys(pairs: np.ndarray, n: int) -> Int64Array:
    return sort_unique(compute_pair_keys(n, *parse_pairs(pairs, n)))


def _check_header(
    instance: Instance, source_ids: Int64Array, fields: list[np.ndarray]
) -> tuple[Int64Array, Int64Array]:
    """Return the keys of the must-links and cannot-links that the proof assumes, if the problem implies them all."""
    fingerprint, must_link, cannot_link = fields
    require_valid(
        np.array_equal(fingerprint, compute_fingerprint(instance)),
        "it was written for other nodes or weights; give verify the same file and input options as solve",
    )
    n = instance.n
    must_link_keys = _parse_link_keys(must_link, n)
    cannot_link_keys = _parse_link_keys(cannot_link, n)
    is_must_link_implied = contains_keys(_parse_link_keys(instance.must_link, n), must_link_keys)
    u, v = np.divmod(cannot_link_keys, n)
    is_listed = contains_keys(_parse_link_keys(instance.cannot_link, n), cannot_link_keys)
    is_same_source = (source_ids[u] == source_ids[v]) & (source_ids[u] >= 0)
    is_cannot_link_implied = (u != v) & (is_listed | is_same_source)
    for kind, is_implied in (("must-link", is_must_link_implied), ("cannot-link", is_cannot_link_implied)):
        require_valid(
            is_implied.all(),
            f"the proof assumes {(~is_implied).sum()} {kind}(s) that were not given; "
            "give verify the same constraint options as solve",
        )
    return must_link_keys, cannot_link_keys


def _check_feasibility(instance: Instance, source_ids: Int64Array, labels: Int64Array) -> None:
    require_valid(np.equal(*labels[instance.must_link].T).all(), "the clustering violates a must-link")
    require_valid(np.not_equal(*labels[instance.cannot_link].T).all(), "the clustering violates a cannot-link")
    source_cluster_keys = (source_ids * instance.n + labels)[source_ids >= 0]
    require_valid(
        len(sort_unique(source_cluster_keys)) == len(source_cluster_keys), "a cluster contains two nodes of one source"
    )


def _compute_exact_cost(instance: Instance, labels: Int64Array) -> Fraction:
    is_disagreement = (labels[instance.u] == labels[instance.v]) != (instance.w > 0)
    return sum_floats_exactly(np.abs(instance.w[is_disagreement]))


def _check_claim(
    instance: Instance, source_ids: Int64Array, bounds: list[Fraction], fields: list[np.ndarray], record_count: int
) -> VerificationResult:
    labels, claimed_values, status_code = fields
    require_valid(len(labels) == instance.n, f"there are {len(labels)} labels for {instance.n} nodes")
    require_valid(
        len(claimed_values) == 2 and np.isfinite(claimed_values).all(), "the claimed cost or bound is not finite"
    )
    require_valid(len(status_code) == 1 and 0 <= status_code[0] < len(STATUSES), "the status is unknown")
    labels = canonicalize_labels(labels)
    status = STATUSES[status_code[0]]
    claimed_cost, claimed_bound = claimed_values.tolist()
    _check_feasibility(instance, source_ids, labels)
    cost = _compute_exact_cost(instance, labels)
    require_valid(cost < 2**1023, "the cost is too large for a float")

    is_integral = bool((instance.w == np.trunc(instance.w)).all())
    bound = Fraction(sum(map(math.ceil, bounds) if is_integral else bounds))
    is_exact = is_integral and cost < 2**53  # a float cannot represent every larger integer
    rounding_tolerance = 0 if is_exact else ROUNDING_TOLERANCE
    optimality_tolerance = 0 if is_exact else OPTIMALITY_TOLERANCE
    cost_text = f"the clustering costs {float(cost)!r}"
    bound_text = f"the proof establishes a bound of {float(bound)!r}"
    require_valid(abs(Fraction(claimed_cost) - cost) <= rounding_tolerance * cost, f"{cost_text}, not {claimed_cost!r}")
    require_valid(claimed_bound <= bound * (1 + rounding_tolerance), f"{bound_text}, not {claimed_bound!r}")
    require_valid(
        status != "optimal" or cost - bound <= optimality_tolerance * cost,
        f"the status is optimal, but {cost_text} and {bound_text}",
    )
    return VerificationResult(labels, cost, bound, status, record_count)


def _check_records(instance: Instance, source_ids: Int64Array, records: _RecordCursor) -> VerificationResult | None:
    """Return the verified claim, or None if the records end before it."""
    components = None
    for record_type, fields in records:
        if components is None:
            require_valid(record_type == RecordType.HEADER, "the header is missing")
            components = ComponentBounds(instance, *_check_header(instance, source_ids, fields))
        elif record_type == RecordType.COMPONENT:
            components.check_proof(fields, records)
        else:
            require_valid(record_type == RecordType.CLAIM, "this record belongs to no proof")
            result = _check_claim(instance, source_ids, components.lower_bounds, fields, records.count)
            require_valid(next(records, None) is None, "a record follows the claim")
            return result
    return None


def verify(instance: Instance, certificate: StrPath, *, source_ids: Int64Array | None = None) -> VerificationResult:
    """Return what `certificate` proves. Raise `Rejected` if its claim does not follow, `InputError` if unreadable.

    Nodes with the same non-negative entry of `source_ids` must be in different clusters.
    """
    if source_ids is None:
        canonical_source_ids = np.full(instance.n, -1)
    else:
        canonical_source_ids = np.where(source_ids < 0, -1, canonicalize_labels(source_ids))
    with closing(read_records(certificate, instance)) as stream:
        records = _RecordCursor(stream)
        try:
            result = _check_records(instance, canonical_source_ids, records)
        except Rejected as error:
            raise Rejected(f"record {records.count} ({records.record_type.name.lower()}): {error}") from None
    if result is None:
        raise InputError("the certificate ends before its claim", "Solve again to write a new one.", certificate)
    return result
