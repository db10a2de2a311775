import struct
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from rbig_ilp.certificate.checker.verifier import verify
from rbig_ilp.certificate.format import RecordType, Rejected, compute_fingerprint, create_stream, encode_record, zstd
from rbig_ilp.certificate.writer import write_certificate
from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.solver.api import solve

TRIANGLE = Instance.from_pairs("abc", [0, 1, 0], [1, 2, 2], [3, 1, -2])
OPEN = ("open_component", [0, 1, 2], 0, np.inf)
END = ("close_proof",)
CYCLE = ("record_bound", [0, 3, 0, 0, 1, 2], [1])


def write_test_certificate(path, instance=TRIANGLE, calls=(OPEN, CYCLE, END), claim=([0, 0, 1], 1, 1, "optimal")):
    with write_certificate(path, instance) as writer:
        for name, *arguments in calls:
            getattr(writer, name)(*arguments)
        writer.record_claim(*claim)
    return path


@pytest.fixture
def get_proven_bound(tmp_path):
    """Return a function that makes writer calls such as ("open_branch", 0, 1), and returns the bound they prove."""

    def write_and_verify(instance, calls):
        labels = np.arange(instance.n)
        claim = (labels, instance.cost(labels), 0, "time_limit")
        return verify(instance, write_test_certificate(tmp_path / "proof", instance, calls, claim)).lower_bound

    return write_and_verify


@pytest.mark.parametrize(
    ("calls", "bound"),
    [
        ([], 0),
        ([OPEN, END], 0),
        ([OPEN, CYCLE, END], 1),
        ([OPEN, ("record_merges", [[0, 1, 0, 0]]), END], 1),
        ([OPEN, ("open_branch", 0, 1), END, END], 1),
        ([OPEN, ("open_branch", 0, 2), END, END], 0),
        ([OPEN, ("open_branch", 0, 2), END, CYCLE, END], 1),
        ([OPEN, ("record_split", [[0, 1, 2], [2]]), CYCLE, END, END, END], 1),
        ([OPEN, CYCLE, END, OPEN, CYCLE, END, OPEN, END], 1),
        ([OPEN, ("record_bound", [], [], [[1, 2]], []), END], 1),
        ([("open_component", [0, 1, 2], -1, np.inf), ("record_merges", [[0, 1, 0, 0]]), END], 0),
    ],
)
def test_records_prove_the_expected_bound(get_proven_bound, calls, bound):
    assert get_proven_bound(TRIANGLE, calls) == bound


@pytest.mark.parametrize(
    ("calls", "message"),
    [
        ([OPEN, CYCLE], "never closed"),
        ([OPEN, ("open_branch", 0, 1), END], "never closed"),
        ([OPEN, END, END], "no proof"),
        ([OPEN, ("open_branch", 1, 1), END, END], "two nodes"),
        ([OPEN, END, ("open_component", [1, 2], 0, 9), END], "overlap"),
        ([("open_component", [0, 0, 1], 0, 9), END], "ascending"),
        ([("open_component", [0, 1, 2], 57, 9), END], r"2\^57"),
        ([("open_component", [0, 1, 2], 1200, 9), END], r"2\^57"),
        ([("open_component", [0, 1, 2], 0, np.nan), END], "scale"),
        ([("open_component", [0, 1, 2], 0, -1), END], "scale"),
        ([OPEN, ("record_split", [[0, 1, 2]]), END, CYCLE, END], "only an end"),
        ([OPEN, ("record_split", [[0, 1, 2], [0, 1, 2]]), CYCLE, END, CYCLE, END, END], "share a pair"),
        ([OPEN, ("record_bound", [], [], [[0, 2]], []), END], "against the sign of its reduced cost"),
        ([OPEN, ("record_bound", [], [], [], [[1, 1]]), END], "against the sign of its reduced cost"),
    ],
)
def test_invalid_records_are_rejected(get_proven_bound, calls, message):
    with pytest.raises(Rejected, match=message):
        get_proven_bound(TRIANGLE, calls)


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (([0, 0, 0], 1, 1, "optimal"), "costs 2.0, not 1.0"),
        (([0, 0, 0], 2, 1, "optimal"), "status is optimal"),
        (([0, 0, 0], 2, 2, "time_limit"), "bound of 1.0, not 2.0"),
        (([0, 0], 1, 1, "optimal"), "2 labels for 3 nodes"),
        (([0, 0, 1], 1, np.nan, "optimal"), "not finite"),
    ],
)
def test_false_claims_are_rejected(tmp_path, claim, message):
    with pytest.raises(Rejected, match=message):
        verify(TRIANGLE, write_test_certificate(tmp_path / "proof", claim=claim))


def test_large_integer_weights_get_no_tolerance(tmp_path):
    instance = replace(TRIANGLE, w=np.array([1e14 + 1, -3e14, 1e14]))
    calls = [OPEN, ("record_bound", [0, 3, 0, 0, 1, 2], [10**14]), END]
    with pytest.raises(Rejected, match="status is optimal"):
        verify(
            instance,
            write_test_certificate(tmp_path / "proof", instance, calls, ([0, 1, 1], 1e14 + 1, 1e14, "optimal")),
        )


def test_real_weights_get_their_exact_gap(tmp_path):
    instance = replace(TRIANGLE, w=TRIANGLE.w / 10)
    calls = [("open_component", [0, 1, 2], 40, 1), ("record_merges", [[0, 1, 0, 0]]), END]
    bound = Fraction(int(0.1 * 2**40), 2**40)
    verification = verify(
        instance, write_test_certificate(tmp_path / "proof", instance, calls, ([0, 0, 1], 0.1, float(bound), "optimal"))
    )
    assert (verification.cost, verification.lower_bound, verification.gap) == (
        Fraction(0.1),
        bound,
        1 - bound / Fraction(0.1),
    )


def test_a_proof_may_assume_only_constraints_that_were_given(tmp_path):
    separated = replace(TRIANGLE, cannot_link=np.array([[1, 0]], np.int32))
    path = write_test_certificate(tmp_path / "proof", separated, [OPEN, END], ([0, 1, 1], 3, 3, "optimal"))
    assert (
        verify(separated, path).lower_bound == verify(TRIANGLE, path, source_ids=np.array([4, 4, -1])).lower_bound == 3
    )
    for source_ids in (None, np.array([-1, -1, 0]), np.array([0, 1, 2])):
        with pytest.raises(Rejected, match="assumes 1 cannot-link"):
            verify(TRIANGLE, path, source_ids=source_ids)
    with pytest.raises(Rejected, match="two nodes of one source"):
        verify(TRIANGLE, path, source_ids=np.array([0, 0, 0]))
    joined = replace(TRIANGLE, must_link=np.array([[0, 2]], np.int32))
    with pytest.raises(Rejected, match="assumes 1 must-link"):
        verify(TRIANGLE, write_test_certificate(path, joined, [OPEN, END], ([0, 0, 0], 2, 2, "optimal")))
    with pytest.raises(Rejected, match="violates a must-link"):
        verify(joined, write_test_certificate(path))
    with pytest.raises(Rejected, match="violates a cannot-link"):
        verify(separated, path)


def test_another_instance_is_named_as_the_cause(tmp_path):
    with pytest.raises(Rejected, match="other nodes or weights"):
        verify(replace(TRIANGLE, w=TRIANGLE.w * 2), write_test_certificate(tmp_path / "proof"))


def test_proofs_nest_deeper_than_the_call_stack(get_proven_bound):
    assert get_proven_bound(TRIANGLE, [OPEN, *[("record_split", [[0, 1, 2]])] * 1500, CYCLE, *[END] * 1501]) == 1


def test_a_suboptimal_claim_verifies_with_its_gap(tmp_path):
    write_test_certificate(tmp_path / "proof", claim=([0, 0, 0], 2, 1, "time_limit"))
    assert verify(TRIANGLE, tmp_path / "proof").gap == Fraction(1, 2)


def test_a_failed_write_keeps_the_older_file(tmp_path):
    original_bytes = write_test_certificate(tmp_path / "proof").read_bytes()
    with pytest.raises(RuntimeError), write_certificate(tmp_path / "proof", TRIANGLE) as writer:
        writer.close_proof()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [original_bytes]


def test_a_file_truncated_anywhere_is_unreadable(tmp_path):
    content = write_test_certificate(tmp_path / "proof").read_bytes()
    for length in range(len(content)):
        (tmp_path / "proof").write_bytes(content[:length])
        with pytest.raises(InputError):
            verify(TRIANGLE, tmp_path / "proof")


@pytest.mark.parametrize("count", [2**23, 2**32 - 1])
def test_oversized_records_are_refused_before_decompression(tmp_path, count):
    with create_stream(tmp_path / "proof") as stream:
        stream.write(encode_record(RecordType.HEADER, compute_fingerprint(TRIANGLE), [], []))
        stream.write(struct.pack("<BI", RecordType.MERGE, count) + bytes(2**26))
    with pytest.raises(InputError, match="decompresses to over"):
        verify(TRIANGLE, tmp_path / "proof")


def test_a_later_version_asks_for_an_update(tmp_path):
    (tmp_path / "proof").write_bytes(zstd.compress(b"rbig-ilp certificate 2\n"))
    with pytest.raises(InputError, match="version 2"):
        verify(TRIANGLE, tmp_path / "proof")


@pytest.mark.parametrize("time_limit", [None, 0])
def test_many_positive_components_with_negative_edges_between_them_are_certified(tmp_path, time_limit):
    rng = np.random.default_rng(0)
    n = 2400
    u, v = (np.add.outer(np.arange(0, n, 12), side).ravel() for side in np.triu_indices(12, 1))
    w = np.where(u // 6 == v // 6, rng.normal(1, 2, len(u)), -rng.random(len(u)) * 5)
    instance = Instance.from_pairs(list(map(str, range(n))), u, v, w)
    instance = replace(instance, cannot_link=np.arange(n, dtype=np.int32).reshape(-1, 12)[::3, ::11])
    result = solve(instance, certificate=tmp_path / "proof", time_limit=time_limit)
    assert verify(instance, tmp_path / "proof").status == result.status
