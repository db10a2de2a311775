"""docs/api.md is current, and its generator renders signatures and NumPy-style docstrings."""

import re
from dataclasses import dataclass

import rbig_ilp
from rbig_ilp.model.options import SolveOptions
from scripts.build_api_reference import (
    REFERENCE_PATH,
    build_reference,
    format_docstring,
    format_option_entries,
    format_signature,
    get_docstring,
)


def test_reference_matches_the_docstrings():
    actual_lines = REFERENCE_PATH.read_text(encoding="utf-8").splitlines()
    assert actual_lines == build_reference().splitlines(), "Run `python scripts/build_api_reference.py`."


def test_reference_has_every_top_level_name():
    headings = re.findall(r"^### rbig_ilp\.(\w+)$", build_reference(), re.MULTILINE)
    assert sorted(headings) == dir(rbig_ilp)


def test_every_anchor_has_exactly_one_heading():
    reference = build_reference()
    headings = re.findall(r"^#+ (.+)$", reference, re.MULTILINE)
    anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r"\]\(#(.+?)\)", reference)) <= set(anchors)


def test_signature_omits_annotations_and_object_defaults():
    def method(self, data: list[int], limit: int = 3, *, name: str = "a", options=SolveOptions()) -> int: ...

    assert format_signature("method", method) == "method(data, limit=3, *, name='a', options=...)"


def test_docstring_sections_become_markdown():
    docstring = "Add.\n\nParameters\n----------\na, b\n    Two\n    terms.\n\nReturns\n-------\nint\n    The sum."
    assert format_docstring(docstring, []) == ["Add.", "Parameters:\n- `a, b`: Two terms.", "Returns `int`: The sum."]


def test_option_keywords_link_to_their_class():
    entries = format_option_entries(rbig_ilp.solve, {SolveOptions: "module.SolveOptions"})
    assert entries[0].startswith("- `solve_options`: [SolveOptions](#modulesolveoptions), or the keywords `time_limit`")


def test_generated_dataclass_docstring_is_ignored():
    @dataclass
    class Point:
        x: float

    assert get_docstring(Point) == ""
