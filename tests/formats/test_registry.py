"""A format can be added from outside the package, in one file."""

from pathlib import Path

import numpy as np
import pytest

import rbig_ilp
from rbig_ilp.formats import FormatSpec, RawEdgeList, register_format, registry, write_instance
from rbig_ilp.model.read_options import FORMATS


def read_arrows(text, options):
    rows = [line.replace("->", " ").split() for line in text.lines.texts[1:]]
    nodes = sorted({node for row in rows for node in row[:2]})
    u, v = (np.array([nodes.index(row[side]) for row in rows]) for side in (0, 1))
    values = np.array([float(row[2]) for row in rows])
    return RawEdgeList("arrows", text.path, nodes, u, v, values, notes=["Directions were ignored."])


def write_arrows(instance, path):
    edges = zip(instance.u, instance.v, instance.w, strict=True)
    Path(path).write_text("ARROWS\n" + "".join(f"{instance.nodes[u]}->{instance.nodes[v]} {w}\n" for u, v, w in edges))


ARROWS = FormatSpec("arrows", lambda text: text.head[0] == "ARROWS", read_arrows, write_arrows, suffixes=(".arrows",))


@pytest.fixture
def registered_arrows(monkeypatch):
    monkeypatch.setattr(registry, "_registry", registry.get_formats())
    register_format(ARROWS)
    yield
    del FORMATS["arrows"]


def test_a_registered_format_is_detected_read_and_written(registered_arrows, write_input, get_weights, tmp_path):
    instance = rbig_ilp.read(write_input("ARROWS\na->b 2\nc->b -1\n"))
    assert (instance.format, instance.notes) == ("arrows", ("Directions were ignored.",))
    write_instance(instance, path := tmp_path / "copy.arrows")
    assert get_weights(rbig_ilp.read(path, format="arrows")) == {"a b": 2, "b c": -1}
    with pytest.raises(ValueError, match="already registered"):
        register_format(ARROWS)


def test_every_built_in_format_has_a_description():
    assert set(registry.get_formats()) == set(FORMATS)
