"""The column names that are recognized, and tests on single cells."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from rbig_ilp.formats.messages import quote_value
from rbig_ilp.formats.text import NUMBER_PATTERN
from rbig_ilp.model.read_options import ReadOptions

ENDPOINT_NAMES = [
    ("left", "right"), ("source", "target"), ("from", "to"), ("src", "dst"), ("fromnodeid", "tonodeid"),
    ("u", "v"), ("i", "j"), ("a", "b"),
]  # fmt: skip
# None marks a name that is used for several kinds of value.
KIND_BY_VALUE_NAME: dict[str, str | None] = {
    "matchweight": "match-weight",
    **dict.fromkeys(["weight", "weights", "w", "edgeweight", "logodds", "sign", "rating"], "weight"),
    **dict.fromkeys(["probability", "matchprobability", "prob", "proba", "p"], "probability"),
    **dict.fromkeys(["similarity", "sim"], "similarity"),
    **dict.fromkeys(["distance", "dist"], "distance"),
    **dict.fromkeys(["score", "confidence", "confidencescore", "matchscore", "linkscore"], None),
}
SOURCE_NAMES = ("sourcedataset", "source", "dataset", "sourcefile", "datasetname", "sourcedatasetname")
SIGN_BY_WORD = {"+": 1.0, "positive": 1.0, "-": -1.0, "negative": -1.0}
MISSING_VALUE_PATTERN = r"(?i)^(|#?n/?a|nan|null|none)$"

_SIDE_AFFIXES = [
    ("l", "r"), ("left", "right"), ("1", "2"), ("a", "b"), ("x", "y"), ("ltable", "rtable"), ("source", "target"),
]  # fmt: skip


class HasHeader(Protocol):
    @property
    def header(self) -> list[str]: ...


def _add_side_affixes(*stems: str) -> list[tuple[str, str]]:
    return [
        names
        for stem in stems
        for left, right in _SIDE_AFFIXES
        for names in ((stem + left, stem + right), (left + stem, right + stem))
    ]


_ID_NAME_PAIRS = [
    *_add_side_affixes("uniqueid", "id"),
    *ENDPOINT_NAMES,
    ("level0", "level1"),
    *_add_side_affixes("recordid", "recid", "record", "node", "nodeid", "vertex", "index"),
]
_SOURCE_NAME_PAIRS = _add_side_affixes(*SOURCE_NAMES)
# One-letter names are omitted: in a row of a table they are more likely ids.
KNOWN_NAMES = frozenset(name for names in (*_ID_NAME_PAIRS, KIND_BY_VALUE_NAME) for name in names if len(name) > 1)


def normalize_column_name(name: str) -> str:
    """Remove case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def split_column_names(names: str | Sequence[str | int]) -> list[str]:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else [str(name) for name in names]


def is_numeric_cell(cell: object) -> bool:
    return bool(NUMBER_PATTERN.fullmatch(str(cell).removesuffix("%").replace(",", ".").replace("−", "-")))


def has_both_signs(cells: Iterable[object]) -> bool:
    """Return whether the cells are all signs, as words or as 1 and -1, and both signs occur."""
    sign_by_cell = {**SIGN_BY_WORD, "1": 1.0, "+1": 1.0, "-1": -1.0, "1.0": 1.0, "-1.0": -1.0}
    return {sign_by_cell.get(str(cell).lower()) for cell in cells} == {1.0, -1.0}


def _find_column_pairs(table: HasHeader, name_pairs: list[tuple[str, str]]) -> list[tuple[int, int]]:
    columns = {normalize_column_name(name): column for column, name in reversed(list(enumerate(table.header)))}
    return [(columns[left], columns[right]) for left, right in name_pairs if left in columns and right in columns]


def find_id_column_pairs(table: HasHeader) -> list[tuple[int, int]]:
    """Return all pairs of columns with known names for ids, the most specific first."""
    return _find_column_pairs(table, _ID_NAME_PAIRS)


def find_id_columns(table: HasHeader) -> tuple[int, int] | None:
    return next(iter(find_id_column_pairs(table)), None)


def find_source_columns(table: HasHeader) -> tuple[int, int] | None:
    return next(iter(_find_column_pairs(table, _SOURCE_NAME_PAIRS)), None)


def find_common_stem(left_name: str, right_name: str) -> str | None:
    """Return the stem of two names that differ only in a side affix, such as V1 and V2, or name_l and name_r."""
    first, second = normalize_column_name(left_name), normalize_column_name(right_name)
    for left, right in (*_SIDE_AFFIXES, ("0", "1")):
        if first.endswith(left) and second == first.removesuffix(left) + right:
            return first.removesuffix(left)
        if first.startswith(left) and second == right + first.removeprefix(left):
            return first.removeprefix(left)
    return None


def find_value_names(
    names: Sequence[str], options: ReadOptions, kind_by_name: Mapping[str, str | None] = KIND_BY_VALUE_NAME
) -> list[int]:
    """Return the indices of the names that plausibly hold the values. `options.values` narrows them to its kind."""
    keys = [normalize_column_name(name) for name in names]
    candidates = [index for index, key in enumerate(keys) if key in kind_by_name]
    if options.values and (selected := [index for index in candidates if kind_by_name[keys[index]] == options.values]):
        return selected
    if "matchweight" in keys:
        # Splink's probability is the same value, with less precision: strong scores all round to 1.
        return [index for index in candidates if kind_by_name[keys[index]] != "probability"]
    return candidates


def describe_value_choice(
    noun: str, names: Sequence[str], placeholder: str, sign_names: Sequence[str] = ()
) -> tuple[str, str]:
    """Return the message and the hint for an input with several plausible value columns or attributes."""
    message = f"the {noun} {' and '.join(map(quote_value, names[:5]))} could each hold the values"
    hint = f'Select one with `columns="{placeholder}"`.'
    for name in names:
        if name in sign_names or normalize_column_name(name) == "sign":
            return message, f'{hint} To multiply the weights by the signs, set `signs="{name}"`.'
    return message, hint
