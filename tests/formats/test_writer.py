from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.formats import read, write_instance
from rbig_ilp.formats.writer import FIRST_NODE_NUMBERS
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import FORMATS
from tests.brute_force import generate_instance

EXAMPLES = Path(__file__).parents[2] / "instances"


def to_matrix(instance, nodes):
    matrix = np.zeros((instance.n, instance.n))
    matrix[instance.u, instance.v] = matrix[instance.v, instance.u] = instance.w
    order = [instance.index[node] for node in nodes]
    return matrix[np.ix_(order, order)]


@pytest.mark.parametrize("format", [format for format in FORMATS if format != "pace"])
def test_every_format_is_read_back_with_the_same_weights(tmp_path, format):
    for seed in range(40):
        instance = generate_instance(seed, n=1 + seed % 8)
        if format == "metis":
            instance = replace(instance, w=np.rint(instance.w))
        if seed % 2:
            instance = replace(instance, nodes=["007", "NA", "a, b", "Zoë", "=x", "<&>", "node", "#"][: instance.n])
        notes = write_instance(instance, path := tmp_path / f"written.{format}", format)
        restored = read(path, **({"values": "weight"} if format == "matrix" else {}))
        assert restored.format == format
        assert format in FIRST_NODE_NUMBERS or not notes
        nodes = restored.nodes if notes else instance.nodes
        assert (restored.n, to_matrix(restored, nodes).tolist()) == (
            instance.n,
            to_matrix(instance, instance.nodes).tolist(),
        )


@pytest.mark.parametrize("suffix", ["tsv", "parquet", "xlsx"])
def test_the_suffix_chooses_the_kind_of_table(tmp_path, get_weights, suffix):
    instance = read(EXAMPLES / "people.csv")
    write_instance(instance, path := tmp_path / f"people.{suffix}")
    assert get_weights(read(path)) == pytest.approx(get_weights(instance), rel=1e-15)


def test_pace_holds_complete_unit_instances_alone(tmp_path, get_weights):
    instance = read(EXAMPLES / "triangles.gr")
    path = tmp_path / "copy.gr"
    assert write_instance(instance, path) == []
    with pytest.raises(InputError, match="every pair weighs 1 or -1"):
        write_instance(read(EXAMPLES / "allies.csv"), path)
    assert get_weights(read(path)) == get_weights(instance)
    assert list(tmp_path.iterdir()) == [path]


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    instance = Instance.from_pairs(['a"\nb', "c"], [0], [1], [1])
    for name in ("x.net", "x.cm", "x.graphml", "x.unknown"):
        with pytest.raises(InputError):
            write_instance(instance, tmp_path / name)
    with pytest.raises(InputError, match="must-link"):
        write_instance(replace(instance, must_link=np.array([[0, 1]], np.int32)), tmp_path / "x.csv")
    assert not list(tmp_path.iterdir())


def test_the_examples_hold_one_graph_in_every_format():
    examples = [read(path) for path in EXAMPLES.glob("allies*")]
    assert {example.format for example in examples} == set(FORMATS) - {"pace"}
    assert len({to_matrix(example, example.nodes).tobytes() for example in examples}) == 1
