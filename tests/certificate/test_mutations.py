"""The solver's certificates verify, and no mutation of one makes the checker accept a claim that is false."""

import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from rbig_ilp import read, solve
from rbig_ilp.certificate.checker.verifier import verify
from rbig_ilp.certificate.format import (
    RecordType,
    Rejected,
    compute_fingerprint,
    create_stream,
    encode_record,
    read_records,
    zstd,
)
from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from tests.brute_force import compute_optimum, generate_instance

SAMPLES = Path(__file__).parent / "samples"


def write_records(path, records):
    with create_stream(path) as stream:
        stream.write(b"".join(encode_record(record_type, *fields) for record_type, fields in records))
    return path


def mutate_value(values, rng):
    values = values.copy()
    index = rng.integers(len(values))
    if values.dtype.kind == "f":
        values[index] = rng.choice([values[index] + 1, values[index] * 1.001, values[index] / 2, -1, np.inf, np.nan])
    else:
        old_value = int(values[index])
        limits = np.iinfo(values.dtype)
        choices = [
            old_value + 1,
            old_value - 1,
            2 * old_value,
            old_value // 2,
            0,
            int(rng.choice(values)),
            -old_value,
            limits.max,
            limits.min,
        ]
        values[index] = max(limits.min, min(limits.max, choices[rng.integers(len(choices))]))
    return values


def mutate(instance, records, rng):
    """Change a weight, a number in a record, an array's length, or the order and number of the records."""
    records = [(record_type, list(fields)) for record_type, fields in records]
    index = int(rng.integers(1, len(records)))
    fields = records[index][1]
    kind = rng.integers(8)
    nonempty_fields = [field_index for field_index, field in enumerate(fields) if len(field)]
    if kind == 0:
        weights = instance.w.copy()
        weights[rng.integers(len(weights))] *= rng.choice([0, 0.5, -1])
        instance = replace(instance, w=weights)
        records[0][1][0] = compute_fingerprint(instance)  # so that only the proof can reveal the change
    elif kind == 1:
        del records[index : index + rng.integers(1, 4)]
    elif kind == 2:
        records.insert(int(rng.integers(1, len(records))), records[index])
    elif nonempty_fields:
        field_index = rng.choice(nonempty_fields)
        fields[field_index] = fields[field_index][:-1] if kind == 3 else mutate_value(fields[field_index], rng)
    return instance, records


def check_soundness(instance, path, get_optimum):
    """Return whether the certificate verifies, and assert that its claim is true if it does."""
    try:
        verification = verify(instance, path)
    except (Rejected, InputError):
        return False
    *_, (_, (labels, (cost, bound), _)) = read_records(path, instance)
    assert max(bound, verification.lower_bound) <= get_optimum() * (1 + 1e-11)
    assert cost == pytest.approx(instance.cost(labels), rel=1e-11)
    assert verification.status != "optimal" or cost <= get_optimum() * (1 + 2e-9)
    return True


@pytest.mark.parametrize("engine", ["auto", "highs", "ascent"])
def test_the_solvers_certificates_prove_the_optimum(tmp_path, engine):
    for seed in range(60):
        instance = generate_instance(seed, n=9, constraints=seed % 4)
        solve(instance, certificate=tmp_path / "proof", engine=engine)
        verification = verify(instance, tmp_path / "proof")
        assert verification.status == "optimal"
        assert float(verification.lower_bound) == pytest.approx(compute_optimum(instance), rel=1e-9)


def test_a_stopped_run_certifies_its_bound(tmp_path):
    u, v = np.triu_indices(60, 1)
    instance = Instance.from_pairs(list(map(str, range(60))), u, v, np.random.default_rng(0).choice([-1, 1], len(u)))
    for options in ({"time_limit": 0}, {"time_limit": 0.2}, {"gap": 0.5}):
        result = solve(instance, certificate=tmp_path / "proof", **options)
        verification = verify(instance, tmp_path / "proof")
        assert (verification.status, verification.cost) == (result.status, result.cost)
        assert result.lower_bound <= verification.lower_bound < verification.cost


def iterate_certificates(tmp_path):
    """Yield certificates of the solver, and the sample, which has every record type."""
    sample = read(SAMPLES / "version-1.csv")
    yield from [(sample, list(read_records(SAMPLES / "version-1.proof", sample)))] * 6
    for seed in range(24):
        instance = generate_instance(seed, n=8, constraints=seed % 3)
        if solve(instance, certificate=tmp_path / "proof").cost:
            yield instance, list(read_records(tmp_path / "proof", instance))


def test_no_mutation_gets_a_false_claim_accepted(tmp_path):
    rng = np.random.default_rng(0)
    outcome_counts = Counter()
    for instance, records in iterate_certificates(tmp_path):
        labels, _, _ = records[-1][1]
        # With a claimed bound of 0, more mutants verify, and their proven bound must still be valid.
        records_without_bound = [
            *records[:-1],
            (RecordType.CLAIM, [labels, np.array([instance.cost(labels), 0]), np.array([2], np.int32)]),
        ]
        for iteration in range(80):
            mutant_instance, mutant = mutate(instance, records_without_bound if iteration % 2 else records, rng)
            if len(mutant[-1][1]) == 3 and mutant_instance is not instance:
                mutant[-1][1][1] = np.array([mutant_instance.cost(labels), mutant[-1][1][1][1]])
            path = write_records(tmp_path / "mutant", mutant)
            outcome_counts[check_soundness(mutant_instance, path, partial(compute_optimum, mutant_instance))] += 1
    assert min(outcome_counts[True], outcome_counts[False]) > 200


def test_no_changed_byte_crashes_the_checker(tmp_path):
    instance = read(SAMPLES / "version-1.csv")
    rng = np.random.default_rng(0)
    decompressed = zstd.decompress((SAMPLES / "version-1.proof").read_bytes())
    optimum = compute_optimum(instance)
    rejection_count = 0
    for _ in range(600):
        data = bytearray(decompressed)
        data[rng.integers(len(data))] = rng.integers(256)
        (tmp_path / "mutant").write_bytes(zstd.compress(bytes(data)))
        rejection_count += not check_soundness(instance, tmp_path / "mutant", lambda: optimum)
    assert rejection_count > 300


def test_the_version_1_sample_verifies_without_the_solver():
    script = "import sys\nfrom rbig_ilp.cli import main\ntry: main()\nfinally: print(*sys.modules, file=sys.stderr)"
    arguments = ["verify", SAMPLES / "version-1.csv", SAMPLES / "version-1.proof", "--json"]
    run = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
    instance = read(SAMPLES / "version-1.csv")
    assert json.loads(run.stdout)["lower_bound"] == compute_optimum(instance)
    assert {record_type for record_type, _ in read_records(SAMPLES / "version-1.proof", instance)} == set(RecordType)
    assert "rbig_ilp.certificate.checker.verifier" in run.stderr.split()
    assert not {"rbig_ilp.solver", "highspy", "numba"} & set(run.stderr.split())
