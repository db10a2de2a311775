"""Reading and writing the tables of a query loop: batches of questions, answers, and question costs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from rbig_ilp.errors import InputError
from rbig_ilp.formats import read_table, write_spreadsheet
from rbig_ilp.formats.labels.node_ids import find_row_nodes
from rbig_ilp.formats.tables.table import Table
from rbig_ilp.model.instance import Instance
from rbig_ilp.queries.actions import Question
from rbig_ilp.queries.answers import Answer, convert_reply, get_refit_checkpoint, parse_reply
from rbig_ilp.queries.record_table import RecordTable
from rbig_ilp.queries.session import RejectedAnswerError, Session
from rbig_ilp.queries.validation import check_error_rate
from rbig_ilp.runtime.paths import StrPath


class ImportCounts(NamedTuple):
    """The numbers of rows that were saved, that the session had already, and that had no answer."""

    saved: int
    duplicate: int
    empty: int


def _read_pair_table(
    path: StrPath, instance: Instance, value_name: str, encoding: str | None
) -> tuple[Table, list[tuple[str, str]], int]:
    """Return a table with the columns left, right and `value_name`, its pairs of ids, and its value column."""
    names = ("left", "right", value_name)
    table = read_table(path, known=names, min_columns=len(names), encoding=encoding)
    left_column, right_column, value_column = (table.find_column(name) for name in names)
    if left_column is None or right_column is None or value_column is None:
        message = f"a column is missing: {table.describe_header()}"
        raise table.make_header_error(message, f"Name them left, right and {value_name}.")
    left, right = find_row_nodes(table, left_column, instance), find_row_nodes(table, right_column, instance)
    is_self_pair = left == right
    if is_self_pair.any():
        raise table.make_row_error(int(is_self_pair.argmax()), "a node is paired with itself", "Remove the row.")
    return table, [(instance.nodes[u], instance.nodes[v]) for u, v in zip(left, right, strict=True)], value_column


def read_costs(path: StrPath, instance: Instance, encoding: str | None = None) -> dict[tuple[str, str], float]:
    """Read question costs from a table with the columns left, right and cost."""
    table, pairs, cost_column = _read_pair_table(path, instance, "cost", encoding)
    costs: dict[tuple[str, str], float] = {}
    for row, (pair, cost) in enumerate(zip(pairs, table.get_numbers(cost_column).tolist(), strict=True)):
        if cost <= 0:
            raise table.make_row_error(row, f"the cost is {cost:g}", "Give a positive number.")
        if costs.setdefault((min(pair), max(pair)), cost) != cost:
            raise table.make_row_error(row, f"an earlier row gives {pair} another cost", "Keep one of its rows.")
    return costs


def check_batch_path(path: StrPath, imported_paths: Sequence[StrPath]) -> None:
    """Refuse to overwrite an existing file, unless this run imports its answers."""
    output = Path(path)
    if output.is_file() and not any(Path(other).is_file() and output.samefile(other) for other in imported_paths):
        hint = "Choose a new name, or also give it as `answers` so that its answers are saved first."
        raise InputError("this file exists, and may hold answers", hint, path)


def write_batch(path: StrPath, questions: Sequence[Question], round_id: int, records: RecordTable | None) -> None:
    """Write the columns left, right, an empty answer, each field of both records, and round."""
    ids = {"left": [question.left for question in questions], "right": [question.right for question in questions]}
    columns = {**ids, "answer": [""] * len(questions)}
    if records:
        rows = {side: [records.get_fields(node) for node in nodes] for side, nodes in ids.items()}
        for index, name in enumerate(records.field_names):
            unique_name = f"{name} {index + 1}" if name in records.field_names[:index] else name
            columns |= {f"{unique_name} ({side} record)": [fields[index] for fields in rows[side]] for side in ids}
    table = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    write_spreadsheet(path, table.with_columns(round=pl.lit(round_id, pl.Int64)))


def write_answers(path: StrPath, answers: Sequence[Answer]) -> None:
    """Write `answers` as a table that `import_answers` reads."""
    rows = []
    for index, answer in enumerate(answers):
        round_id = get_refit_checkpoint(index) if answer.context else None
        rows.append((answer.left, answer.right, answer.text, float(answer.error_rate), round_id))
    schema = {"left": pl.String, "right": pl.String, "answer": pl.String, "error_rate": pl.Float64, "round": pl.Int64}
    write_spreadsheet(path, pl.DataFrame(rows, schema, orient="row"))


def _group_by_round(session: Session, table: Table, answers_by_row: dict[int, Answer]) -> list[list[Answer]]:
    """Group consecutive answers by the column `round`, which is empty for pairs that a user added."""
    round_column = table.find_column("round")
    if round_column is None:
        # Proposing a superset of the batch again distinguishes the strategy's pairs from those of the user.
        session.questions(2 * len(table) + 1)
        return [list(answers_by_row.values())]
    round_ids = table.get_strings(round_column, optional=True).to_list()
    current_round_id = ""
    batches: list[list[Answer]] = [[]]
    for row, answer in answers_by_row.items():
        if not round_ids[row] or session.knowledge.find_edge(answer.left, answer.right) is None:
            batches[-1].append(replace(answer, context=()))
            continue
        if round_ids[row] != current_round_id:
            current_round_id = round_ids[row]
            batches.append([])
        batches[-1].append(answer)
        session.mark_proposed(answer.left, answer.right)
    session.add_edges_for(answers_by_row.values())
    return batches


def import_answers(
    session: Session, path: StrPath, error_rate: float = 0.0, encoding: str | None = None
) -> ImportCounts:
    """Record all new answers of a table with the columns left, right and answer, or none. They are not charged."""
    table, pairs, answer_column = _read_pair_table(path, session.knowledge.given, "answer", encoding)
    texts = table.get_strings(answer_column, optional=True).str.strip_chars()
    is_empty = (texts == "").to_numpy()
    rate_column = table.find_column("error_rate")
    rates = np.full(len(table), error_rate) if rate_column is None else table.get_numbers(rate_column, ignore=is_empty)
    seen_keys = {(frozenset((answer.left, answer.right)), answer.same) for answer in session.knowledge.answers}
    answers_by_row: dict[int, Answer] = {}
    for row in np.flatnonzero(~is_empty).tolist():
        reply = parse_reply(texts[row])
        if reply is None:
            hint = "Write yes, no or unsure, or leave it empty."
            raise table.make_row_error(row, f"the answer is {texts[row]!r:.80}", hint)
        try:
            check_error_rate(rates[row])
        except InputError as error:
            raise table.make_row_error(row, error.message, error.hint) from None
        answer = convert_reply(*pairs[row], reply, float(rates[row]))
        key = (frozenset(pairs[row]), answer.same)
        if key not in seen_keys:
            seen_keys.add(key)
            answers_by_row[row] = answer
    try:
        with session.suspend_budget():  # the run that wrote the batch was charged for it
            session.record_batches(_group_by_round(session, table, answers_by_row))
    except RejectedAnswerError as error:
        hint = f"{error.hint} No answer of this file was saved."
        raise table.make_row_error(list(answers_by_row)[error.index], error.message, hint) from None
    empty_count = int(is_empty.sum())
    return ImportCounts(len(answers_by_row), len(table) - empty_count - len(answers_by_row), empty_count)
