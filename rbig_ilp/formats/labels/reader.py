"""The entry points for reading a clustering or a ground truth, and the detection of a file's layout."""

import csv
import re
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rbig_ilp.errors import InputError
from rbig_ilp.formats.labels.clustering import ParsedClustering
from rbig_ilp.formats.labels.columns import CLUSTER_NAMES
from rbig_ilp.formats.labels.lines import PACE_COMMENT_PREFIX, is_cplib_solution, parse_lines, split_tokens
from rbig_ilp.formats.labels.node_ids import NODE_NAMES
from rbig_ilp.formats.labels.objects import parse_label_array, parse_object
from rbig_ilp.formats.labels.table import parse_table
from rbig_ilp.formats.messages import format_sample
from rbig_ilp.formats.tables.reader import is_frame
from rbig_ilp.formats.text import COMMENT_PREFIXES, InputText, load_file
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.model.read_options import LAYOUTS, check_choice
from rbig_ilp.runtime.paths import StrPath, is_path

_UNNAMED_INDEX_HEADER = re.compile(r'("")?[,;\t]"?\w')  # as pandas and R write it
_HEADER_SEARCH_LINES = 20
_HEADER_SEARCH_CHARACTERS = 1000  # per line


def read_clustering(
    source: Any,
    instance: Instance,
    *,
    layout: str | None = None,
    cluster_column: str | int | None = None,
    encoding: str | None = None,
) -> ParsedClustering:
    """Read a clustering that lists each node of `instance` exactly once.

    An ambiguous input raises an `InputError` whose hint names `clusters_format` (for `layout`) or `cluster_column`.
    A command that calls this function offers both as flags.

    Parameters
    ----------
    source
        A path, a data frame, an array of labels, a mapping from nodes to labels, a collection of node sets,
        or a `Result`.
    instance
        The instance whose nodes are clustered.
    layout
        The layout of a file: "table", "labels", "clusters", "edits" or "npy". By default it is detected.
    cluster_column
        The name or the position from 1 of a table's column of cluster labels. By default it is detected.
    encoding
        The text encoding of a file; UTF-8 by default.

    Returns
    -------
    ParsedClustering
        The labels in the order of `instance.nodes`, with the layout, the columns used and any notes.
    """
    return _read_source(source, instance, layout, cluster_column, encoding, is_truth=False)


def read_truth(
    source: Any,
    instance: Instance,
    *,
    layout: str | None = None,
    cluster_column: str | int | None = None,
    encoding: str | None = None,
) -> ParsedClustering:
    """Read a ground truth, which may hold records that `instance` lacks.

    The parameters are those of `read_clustering`.

    Returns
    -------
    ParsedClustering
        Its `labels` has one entry per node of `instance`, followed by one for each of its `extra_nodes`.
    """
    return _read_source(source, instance, layout, cluster_column, encoding, is_truth=True)


def _read_source(
    source: Any,
    instance: Instance,
    layout: str | None,
    cluster_column: str | int | None,
    encoding: str | None,
    *,
    is_truth: bool,
) -> ParsedClustering:
    check_choice("`clusters_format`", layout, LAYOUTS)
    if is_frame(source) and hasattr(source, "columns"):
        return parse_table(source, instance, cluster_column, encoding, is_truth=is_truth)
    if not is_path(source):
        return parse_object(source, instance, is_truth=is_truth)
    if layout == "npy" or Path(source).suffix.lower() == ".npy":
        clustering = ParsedClustering(parse_label_array(_load_array(source), instance, source), "npy")
        return clustering if layout else _resolve_node_order(clustering, instance, source, expects_ids=is_truth)
    file = load_file(source)
    if file.container:
        return parse_table(file, instance, cluster_column, encoding, is_truth=is_truth)
    text = file.decode(encoding)
    try:
        if layout in (None, "table"):
            text = _uncomment_header(text)
            if layout or _is_table(text, instance, cluster_column):
                return parse_table(text, instance, cluster_column, encoding, is_truth=is_truth)
        clustering, has_header = parse_lines(text, instance, layout, is_truth=is_truth)
    except csv.Error as error:
        raise InputError(f"the lines cannot be split ({error})", "Check the quotes.", source) from error
    if layout is None and clustering.layout == "labels":
        return _resolve_node_order(clustering, instance, source, expects_ids=is_truth or has_header)
    return clustering


def _load_array(path: StrPath) -> np.ndarray:
    try:
        # A memory map neither unpickles nor allocates the size that the header claims.
        return np.asarray(np.lib.format.open_memmap(path, "r"))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"this is not a readable .npy file ({error})", "Save labels with numpy.save.", path) from error


def _is_header(line: str) -> bool:
    words = set(re.split(r'[\s,;|"]+', line[:_HEADER_SEARCH_CHARACTERS].lower()))
    return not words.isdisjoint(NODE_NAMES) and not words.isdisjoint(CLUSTER_NAMES)


def _uncomment_header(text: InputText) -> InputText:
    """Restore a header that is the last of the leading comments, as Infomap and numpy.savetxt write it."""
    comments = list(takewhile(lambda entry: entry[1].startswith(COMMENT_PREFIXES), text.iter_lines()))
    first_row = next(islice(text.iter_lines(), len(comments), None), None)
    if not comments or first_row is None:
        return text
    offset, comment = comments[-1]
    header = comment.lstrip("".join(COMMENT_PREFIXES) + " ")
    names = split_tokens([header])[0]
    is_column_list = bool(names) and names[0].lower() in (*NODE_NAMES, *CLUSTER_NAMES) and _is_header(header)
    if not is_column_list or _is_header(first_row[1]) or len(names) != len(split_tokens([first_row[1]])[0]):
        return text
    blank_lines = "\n" * (text.get_line_number(offset) - 1)  # keeps the line numbers in messages
    return replace(text, content=blank_lines + header + text.content[offset + len(comment) :])


def _is_table(text: InputText, instance: Instance, cluster_column: str | int | None) -> bool:
    """Return whether the text has a header row, or the columns from which `cluster_column` selects one."""
    lines = [line for _, line in islice(text.iter_lines(), _HEADER_SEARCH_LINES)]
    lines = [line for line in lines if not line.startswith((*COMMENT_PREFIXES, PACE_COMMENT_PREFIX))]
    if any(map(_is_header, lines)):
        return True
    if not lines or is_cplib_solution([line.strip() for line in lines]) or lines[0].startswith("*"):
        return False
    first_tokens = split_tokens(lines[:1])[0]
    if str(cluster_column).isdecimal() and (len(first_tokens) > 2 or str(cluster_column) == "1"):
        return True
    if _UNNAMED_INDEX_HEADER.match(lines[0]) and len(lines) > 1:
        return True
    if lines[0].strip() == "0,1" and any(line.startswith("0,") for line in lines[1:]):
        return True  # pandas' names of unnamed columns, since node 0 has a row of its own
    # R's write.table gives the row names no header cell.
    has_row_names = lines[0].startswith('"') and len(lines) > 1 and len(split_tokens(lines[1:2])[0]) == 2
    return (len(first_tokens) > 1 or has_row_names) and {token.strip('"') for token in first_tokens}.isdisjoint(
        instance.nodes
    )


def _resolve_node_order(
    clustering: ParsedClustering, instance: Instance, path: StrPath, *, expects_ids: bool
) -> ParsedClustering:
    """Check that a file of labels without ids has only one plausible order of the nodes.

    Numeric ids suggest their ascending order. The ids of a pair table are sorted by the reader, so a file from another
    origin is unlikely to follow that order: `expects_ids` marks a ground truth, or a table that lacks its id column.
    """
    labels = clustering.labels
    if labels.max(initial=0) in (0, instance.n - 1):  # one cluster, or only singletons, in any order
        return clustering
    first_nodes = format_sample(instance.nodes)
    numbers = pl.Series(list(instance.nodes), dtype=pl.String).cast(pl.Float64, strict=False)
    if numbers.has_nulls():
        is_ambiguous = expects_ids and instance.format == "table"
    else:
        ranks = numbers.rank("ordinal").to_numpy() - 1
        if np.array_equal(canonicalize_labels(labels[ranks]), labels):
            return clustering
        is_ambiguous = True
    if is_ambiguous:
        raise InputError(
            "the labels have no node ids, and their order is not evident",
            f"Give a table with the columns node and cluster; or, if the order is {first_nodes}, "
            f'confirm it with `clusters_format="{clustering.layout}"`.',
            path,
        )
    note = f"{path} has no node ids; its labels were assigned in the order {first_nodes}."
    return replace(clustering, notes=(*clustering.notes, note))
