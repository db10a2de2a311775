"""Clusterings as lines without a header: labels, clusters, node-cluster pairs, or PACE's edit lists."""

import csv
from pathlib import Path

import numpy as np
import polars as pl

from rbig_ilp.arrays import Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.labels.clustering import (
    ParsedClustering,
    align_labels,
    check_label_count,
    describe_suspicious_labels,
    factorize_strings,
    find_duplicates,
    require_known_ids,
)
from rbig_ilp.formats.labels.columns import is_cluster_name, is_label_name
from rbig_ilp.formats.labels.node_ids import match_node_ids
from rbig_ilp.formats.messages import quote_value
from rbig_ilp.formats.text import COMMENT_PREFIXES, NUMBER_PATTERN, InputText, NumberedLines
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import find_connected_components
from rbig_ilp.model.read_options import LAYOUTS

PACE_COMMENT_PREFIX = "c "
_PACE_SOLUTION_SUFFIX = ".sol"


def split_tokens(texts: list[str]) -> tuple[list[str], Int64Array]:
    """Return all tokens and their count per line. The separator is a tab, comma or semicolon, or else whitespace."""
    content = "\n".join(texts)
    separator = next((character for character in "\t,;" if character in content), None)
    if separator is None:
        return content.split(), np.fromiter(map(len, map(str.split, texts)), np.int64, len(texts))
    tokens: list[str] = []
    offsets = [0]
    for row in csv.reader(texts, delimiter=separator, skipinitialspace=True):
        tokens += filter(None, map(str.strip, row))
        offsets.append(len(tokens))
    return tokens, np.diff(offsets)


def parse_lines(
    text: InputText, instance: Instance, layout: str | None, *, is_truth: bool
) -> tuple[ParsedClustering, bool]:
    """Parse `text` in `layout`, or else in the only layout that is valid. Also return whether it has a header."""
    lines = _remove_comments(text, instance)
    if layout in (None, "clusters") and (cluster_lines := _extract_cplib_clusters(lines)) is not None:
        lines = cluster_lines
        layout = "clusters"
    elif len(lines) and lines.texts[0].lower().startswith("*vertices"):  # a Pajek partition
        lines = lines[1:]
    parser = _LineParser(lines, instance, is_truth)
    readings = []
    errors = []
    for candidate in [layout] if layout else parser.list_plausible_layouts():
        try:
            readings.append(parser.parse(candidate))
        except InputError as error:
            message = f"read as {LAYOUTS[candidate]}, {error.message}"
            errors.append(InputError(message, error.hint, error.path, error.line))
    if not readings:
        raise errors[0] if parser.tokens else InputError("it is empty", "Give a clustering.", text.path)
    first = readings[0]
    is_pace_solution = first.layout == "edits" and _PACE_SOLUTION_SUFFIX in Path(text.path.lower()).suffixes
    if not is_pace_solution and any(not np.array_equal(first.labels, other.labels) for other in readings):
        message = f"this could be {' or '.join(LAYOUTS[reading.layout] for reading in readings)}"
        options = " or ".join(f'`clusters_format="{reading.layout}"`' for reading in readings)
        raise InputError(message, f"Choose with {options}.", text.path)
    return first, first.layout == "labels" and len(parser.tokens) > instance.n


def _remove_comments(text: InputText, instance: Instance) -> NumberedLines:
    """Drop comment lines. A prefix with which a node id starts does not mark a comment."""
    prefixes = [prefix for prefix in COMMENT_PREFIXES if prefix in text.content]
    prefixes = [prefix for prefix in prefixes if not any(node.startswith(prefix) for node in instance.nodes)]
    if instance.format == "pace":
        prefixes.append(PACE_COMMENT_PREFIX)
    return text.split_lines(tuple(prefixes))


def is_cplib_solution(first_lines: list[str]) -> bool:
    """Return whether the lines start a solution of CP-Lib, in which clusters like { 1 2 } follow "Clusters:"."""
    return "Clusters:" in first_lines[:-1] and first_lines[first_lines.index("Clusters:") + 1].startswith("{")


def _extract_cplib_clusters(lines: NumberedLines) -> NumberedLines | None:
    if not is_cplib_solution(lines.texts):
        return None
    body = lines[lines.texts.index("Clusters:") + 1 :]
    return NumberedLines(body.path, [line.strip("{ }") for line in body.texts], body.numbers)


class _LineParser:
    """The tokens of each line, and their meaning in each layout."""

    def __init__(self, lines: NumberedLines, instance: Instance, is_truth: bool) -> None:
        self.lines = lines
        self.instance = instance
        self.is_truth = is_truth
        self.tokens, self.token_counts = split_tokens(lines.texts)

    def list_plausible_layouts(self) -> list[str]:
        """Return the layouts that the token counts allow. If none is valid, the first one's error is reported."""
        line_count = len(self.token_counts)
        if line_count and (self.token_counts == 1).all():
            return ["labels"]
        if (self.token_counts != 2).any():
            return ["clusters"]
        # A table has n lines, and clusters of two nodes have n / 2.
        has_table_length = line_count > 0.75 * self.instance.n
        is_likely_table = has_table_length or (line_count > 0 and self.tokens[1] not in self.instance.nodes)
        layouts = ["table", "clusters"] if is_likely_table else ["clusters", "table"]
        return ["edits", *layouts] if self.instance.format == "pace" else layouts

    def parse(self, layout: str) -> ParsedClustering:
        parsers = {
            "labels": self._parse_labels,
            "clusters": self._parse_clusters,
            "table": self._parse_table,
            "edits": self._parse_edits,
        }
        return parsers[layout]()

    def _make_error(self, token_index: int | None, message: str, hint: str) -> InputError:
        if token_index is None:
            return InputError(message, hint, self.lines.path)
        return self.lines.make_error(int(self.token_counts.cumsum().searchsorted(token_index, "right")), message, hint)

    def _check_token_count(self, token_count: int, expected: str) -> None:
        if len(invalid_rows := np.flatnonzero(self.token_counts != token_count)):
            row = int(invalid_rows[0])
            message = f"expected {expected}, found {quote_value(self.lines.texts[row])}"
            raise self.lines.make_error(row, message, "Correct the line, or choose another `clusters_format`.")

    def _has_label_header(self) -> bool:
        """Return whether the first token is a column name: a known one, or unique text above numbers."""
        first = self.tokens[0]
        if first in self.tokens[1:]:
            return False
        if first.isalpha() and (is_cluster_name(first) or is_label_name(first)):
            return True
        if len(self.tokens) == self.instance.n + 1 and (is_cluster_name(first) or is_label_name(first)):
            return True
        return bool(NUMBER_PATTERN.fullmatch(self.tokens[-1])) and not NUMBER_PATTERN.fullmatch(first)

    def _parse_labels(self) -> ParsedClustering:
        self._check_token_count(1, "one label")
        tokens = self.tokens[1:] if self.tokens and self._has_label_header() else self.tokens
        check_label_count(self.instance, len(tokens), self.lines.path)
        labels = pl.Series(tokens, dtype=pl.String)
        notes = describe_suspicious_labels(labels, self.lines.path)
        return ParsedClustering(factorize_strings(labels), "labels", notes=notes)

    def _parse_clusters(self) -> ParsedClustering:
        clusters = np.arange(len(self.token_counts)).repeat(self.token_counts)
        return ParsedClustering(align_labels(self.instance, self.tokens, clusters, self._make_error)[0], "clusters")

    def _parse_table(self) -> ParsedClustering:
        def make_row_error(row: int | None, message: str, hint: str) -> InputError:
            return self._make_error(None if row is None else 2 * row, message, hint)

        clusters = pl.Series(self.tokens[1::2], dtype=pl.String)
        labels, extra_nodes = align_labels(
            self.instance, self.tokens[::2], factorize_strings(clusters), make_row_error, is_truth=self.is_truth
        )
        notes = describe_suspicious_labels(clusters, self.lines.path)
        return ParsedClustering(labels, "table", {"node": "1", "cluster": "2"}, notes, extra_nodes)

    def _parse_edits(self) -> ParsedClustering:
        """Toggle each listed pair in the graph of positive edges; the result must be a disjoint union of cliques."""
        self._check_token_count(2, "two nodes")
        instance = self.instance
        indices = match_node_ids(pl.Series(self.tokens, dtype=pl.String), instance.nodes)
        require_known_ids(self.tokens, indices, self._make_error)
        u, v = np.sort(indices.reshape(-1, 2)).T
        edit_keys = u * instance.n + v
        if len(invalid_rows := np.append(find_duplicates(edit_keys), np.flatnonzero(u == v))):
            row = int(invalid_rows[0])
            message = f"the edit {quote_value(self.lines.texts[row])} is repeated or joins a node to itself"
            raise self.lines.make_error(row, message, "List each pair of two nodes at most once.")
        edge_keys = (instance.u.astype(np.int64) * instance.n + instance.v)[instance.w > 0]
        u, v = np.divmod(np.setxor1d(edge_keys, edit_keys, assume_unique=True), instance.n)
        labels = find_connected_components(instance.n, u, v)
        if path := _find_induced_path(labels, u, v):
            start, middle, end = (quote_value(instance.nodes[node]) for node in path)
            raise InputError(
                f"the edits leave no disjoint cliques: {middle} is joined to {start} and to {end}, but they are apart",
                "Complete the edit list, or choose another `clusters_format`.",
                self.lines.path,
            )
        return ParsedClustering(labels, "edits")


def _find_induced_path(components: Int64Array, u: Int64Array, v: Int64Array) -> tuple[int, int, int] | None:
    """Return an induced path on three nodes, which exists unless every connected component is a clique."""
    tails = np.append(u, v)
    heads = np.append(v, u)
    degrees = np.bincount(tails, minlength=len(components))
    deficient_nodes = np.flatnonzero(degrees < np.bincount(components)[components] - 1)
    if not len(deficient_nodes):
        return None
    start = int(deficient_nodes[0])
    neighbors = heads[tails == start]
    arc = np.argmax(np.isin(tails, neighbors) & ~np.isin(heads, neighbors) & (heads != start))
    return start, int(tails[arc]), int(heads[arc])
