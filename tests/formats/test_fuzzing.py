"""Whatever is done to a file, reading gives a sound instance or an InputError."""

import csv
import io
import os
import random
from pathlib import Path

import numpy as np
import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.formats import read
from rbig_ilp.formats.labels import read_clustering
from rbig_ilp.model.read_options import FORMATS, REPEAT_RULES, VALUE_KINDS

EXAMPLES = Path(__file__).parents[2] / "instances"
ROUND_COUNT = int(os.environ.get("FUZZ_ROUNDS", "150"))
SAMPLES = {path.name: path.read_bytes() for path in [*EXAMPLES.glob("allies*"), EXAMPLES / "triangles.gr"]} | {
    "splink": b'Title\nsource_l;source_r;id_l;id_r;match_weight\nA;B;1;"1";2,5\n"A";B;2;1;-1\n',
    "standard dimacs": b"c x\np edge 3 2\ne 1 2\ne 2 3\n",
    "array": b"%%MatrixMarket matrix array real symmetric\n2 2\n0\n1\n0\n",
    "edge list": b"# comment\na b 1\nb c -2\n",
    "bare matrix": b"0 1 -1\n1 0 2\n-1 2 0\n",
    "sections": b"*Vertices 3 1\n*Matrix\n1 2\n*Arcslist\n1 2 3\n*Edges\n1: 1 2 c Red\n",
}
FRAGMENTS = [
    *(bytes([byte]) for byte in b"\n\r\t ,;|\"'#%*:-+.019ecx\0\xff\x0c\x1f"),
    *(
        text.encode()
        for text in ["nan", "inf", "1e999", "9" * 40, "9" * 5000, "²", "٣", "\ufeff", "\u2028", "\xa0", "\n\n"]
    ),
    *(b"*Vertices", b"*Matrix\n", b"sep=", b"left", b"weight", b"{}", b'""', b"0,5"),
]
OPTIONS = {"format": list(FORMATS), "repeats": REPEAT_RULES, "values": VALUE_KINDS, "threshold": [0.5], "absent": [-1]}
OPTIONS |= {"columns": ["1,2,3", "left,right", ""], "two_tables": [True], "decimal": ["comma"], "vertex_labels": [True]}
OPTIONS |= {"header": ["yes", "no"], "comments": ["yes", "no"], "signs": ["3"], "one_table": [True], "network": [True]}


def mutate_bytes(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        offset = rng.randrange(min(len(data), rng.choice([20, 10**6])) + 1)
        lines = data.splitlines(keepends=True)
        data = rng.choice([
            data[:offset] + rng.choice(FRAGMENTS) + data[offset + rng.choice([0, 1, 5]) :],
            data[:offset] + rng.choice(FRAGMENTS) + data[offset:],
            data[:offset] + data[offset + rng.choice([1, 8, 10**6]) :],
            b"".join(rng.choices(lines, k=rng.randrange(len(lines) + 1))),
        ])  # fmt: skip
    return data


def check_invariants(instance):
    keys = instance.u.astype(np.int64) * instance.n + instance.v
    assert len(set(instance.nodes)) == instance.n > 0
    assert ((instance.u >= 0) & (instance.u < instance.v) & (instance.v < instance.n)).all()
    assert (np.diff(keys) > 0).all()
    assert np.isfinite(instance.w).all()
    assert (instance.u.dtype, instance.v.dtype, instance.w.dtype) == (np.int32, np.int32, np.float64)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_a_mutated_instance_is_read_or_refused(write_input, name):
    rng = random.Random(name)
    for _ in range(ROUND_COUNT):
        data = mutate_bytes(SAMPLES[name], rng)
        options = {key: rng.choice(values) for key, values in OPTIONS.items() if rng.random() < 0.06}
        try:
            check_invariants(read(write_input(data), **options))
        except InputError as error:
            assert error.hint
            assert len(str(error)) < 1500, (data, options)
        except BaseException as error:
            error.add_note(repr((data, options))[:600])
            raise


@pytest.mark.parametrize("role", ["labels", "nodes", "must_link"])
def test_a_mutated_side_table_is_read_or_refused(write_input, role):
    rng, pairs = random.Random(role), EXAMPLES / "allies.csv"
    instance = read(pairs)
    header = {"labels": "node,cluster", "nodes": "node,source", "must_link": "left,right"}[role]
    sample = "\n".join([header, *(f"{node},Ada" for node in instance.nodes)]).encode()
    for _ in range(ROUND_COUNT):
        path = write_input(mutate_bytes(sample, rng))
        try:
            if role == "labels":
                assert read_clustering(path, instance).labels.shape == (instance.n,)
            else:
                check_invariants(read(pairs, **{role: path}))
        except InputError as error:
            assert error.hint


def test_any_ids_that_the_csv_module_writes_are_read_back(write_input, get_weights):
    rng = random.Random(0)
    for _ in range(ROUND_COUNT):
        ids = sorted({"".join(rng.choices("a1,;|\t \"'\n#%é", k=rng.randint(1, 4))).strip() or "x" for _ in range(5)})
        rows = [(left, right, rng.randint(-9, 9)) for left in ids for right in ids if left < right]
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t|"), quoting=quoting).writerows(
            [("left", "right", "weight"), *rows]
        )
        assert get_weights(read(write_input(text.getvalue()), comments="no")) == {
            f"{left} {right}": w for left, right, w in rows
        }
