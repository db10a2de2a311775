"""Sorting, factorizing and qualifying columns of node ids."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rbig_ilp.arrays import Int32Array

EXPONENT_PATTERN = r"^\d(\.\d+)?[eE]\+\d\d$"  # as C, R and NumPy print large numbers

_ROW_BITS = 27  # enough for 2 * limits.MAX_PAIRS ids
_MAX_UINT64_DIGITS = 18  # after a leading 1


def qualify_ids(sources: pl.Series, ids: pl.Series) -> pl.Series:
    """Return source:id. A colon in the source is escaped, so that different records never share an id."""
    return sources.str.replace_many(["%", ":"], ["%25", "%3A"]) + ":" + ids


def _argsort_naturally(ids: pl.Series) -> pl.Series:
    """Return the indices that sort ids by text, with a trailing number compared by value: r2 before r10."""
    if len(ids) and "." in ids[0] and ids.str.contains(r"^[0-9]+\.0+$").all():  # 2.0 before 10.0
        frame = pl.DataFrame({"number": ids.cast(pl.Float64), "id": ids})
        return frame.select(pl.arg_sort_by(frame.columns)).to_series()
    stems = ids.str.strip_chars_end("0123456789")
    digits = ids.str.slice(stems.str.len_chars())
    keys = [stems] if stems.n_unique() > 1 else []  # comparing equal strings would dominate the time
    if (digits.str.len_bytes() <= _MAX_UINT64_DIGITS).all():  # the leading 1 puts longer numbers last
        keys.append(("1" + digits).cast(pl.UInt64))
    else:
        keys += [digits.str.len_bytes(), digits]
    frame = pl.DataFrame({str(index): key for index, key in enumerate(keys)})
    return frame.select(pl.arg_sort_by(frame.columns)).to_series()


def find_node_indices(ids: pl.Series, nodes: pl.Series | Sequence[str]) -> pl.Series:
    """Return the index of each id among the distinct `nodes`, or null."""
    index = pl.Series("id", nodes, pl.String).to_frame().with_row_index("index")
    return ids.to_frame("id").join(index, on="id", how="left", maintain_order="left")["index"]


def factorize_ids(ids: pl.Series) -> tuple[pl.Series, Int32Array]:
    """Return the distinct ids in natural order, and the index of each of `ids` among them.

    Sorting short hashes takes half the time of a hash table of strings; the few ids that collide are looked up.
    """
    packed = ids.hash().to_numpy() << _ROW_BITS
    packed |= np.arange(len(ids), dtype=np.uint64)
    packed.sort()
    rows = (packed & (2**_ROW_BITS - 1)).astype(np.int32)
    packed >>= _ROW_BITS
    is_first = np.ones(len(ids), np.bool_)
    is_first[1:] = packed[1:] != packed[:-1]
    group = np.empty(len(ids), np.int32)
    group[rows] = np.cumsum(is_first, dtype=np.int32) - 1
    nodes = ids.gather(rows[is_first])
    if len(collided := (nodes.gather(group) != ids).arg_true()):
        others = ids.gather(collided).unique()
        group[collided.to_numpy()] = len(nodes) + find_node_indices(ids.gather(collided), others).to_numpy()
        nodes = pl.concat([nodes, others])
    order = _argsort_naturally(nodes)
    rank = np.empty(len(nodes), np.int32)
    rank[order.to_numpy()] = np.arange(len(nodes))
    return nodes.gather(order), rank[group]


def describe_confusable_ids(nodes: pl.Series) -> list[str]:
    """Return a note if ids differ only in case, whitespace, Unicode form or number notation. They stay distinct."""
    if not nodes.str.contains(r"[^ -~]|[A-Z]|^ | $|  |\.0?$|e\+").any():
        return []
    keys = nodes.str.to_lowercase()
    if len(irregular := keys.str.contains(r"[^ -~]|^ | $|  |\.0?$").arg_true()):
        normalized = (
            keys.gather(irregular).str.normalize("NFKC").str.replace_all(r"\p{Cf}", "").str.replace_all(r"\s+", " ")
        )
        keys.scatter(irregular, normalized.str.strip_chars().str.replace(r"\.0?$", ""))
    if len(exponents := nodes.str.contains(EXPONENT_PATTERN).arg_true()):
        numbers = nodes.gather(exponents).cast(pl.Float64, strict=False).cast(pl.String).fill_null("")
        keys.scatter(exponents, numbers.str.strip_suffix(".0"))
    if not (is_confusable := keys.is_duplicated()).any():
        return []
    first, second = nodes.filter(keys == keys[is_confusable.arg_true()[0]])[:2]
    example = f"{first[:60]!a} and {second[:60]!a}"
    return [f"Ids that look alike were kept apart, such as {example} ({is_confusable.sum():,} in total)."]
