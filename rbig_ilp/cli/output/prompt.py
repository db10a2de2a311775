"""The interactive prompt of `rbig-ilp ask`. All of its output goes to standard error."""

import shutil
import sys
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import click

from rbig_ilp.cli.output.display import echo_stderr, escape_control_characters
from rbig_ilp.formats.messages import format_count

if TYPE_CHECKING:
    from rbig_ilp.arrays import Int64Array
    from rbig_ilp.queries import Answer, Question, Session
    from rbig_ilp.queries.record_table import RecordTable

_PROMPT = "Same? [y]es, [n]o, [?] unsure, [z] undo, [q]uit: "
_UNDO_COMMANDS = ("z", "undo")
_QUIT_COMMANDS = ("q", "quit", "exit")


def _show_question(question: "Question", number: int, records: "RecordTable | None") -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, show_header=False, pad_edge=False)
    for _ in range(3):
        table.add_column(overflow="fold")
    rows = [("id", question.left, question.right)]
    if records:
        left_fields, right_fields = records.get_fields(question.left), records.get_fields(question.right)
        rows += zip(records.field_names, left_fields, right_fields, strict=True)
    for index, (name, left, right) in enumerate(rows):
        style = "bold" if index > 0 and left != right else ""
        cells = [Text(escape_control_characters(" ".join(value.splitlines())), style) for value in (left, right)]
        table.add_row(Text(escape_control_characters(name), "dim"), *cells)
    console = Console(stderr=True, width=shutil.get_terminal_size().columns, highlight=False)
    with console.capture() as capture:  # writing to a closed pipe, rich itself would exit with status 1
        console.print(table)
    echo_stderr(f"\nQuestion {number:,}\n{capture.get().rstrip()}")


def _read_input() -> str:
    """Return the next valid reply or command. The end of the input means "quit"."""
    from rbig_ilp.queries.answers import parse_reply

    while True:
        click.echo(_PROMPT, nl=False, err=True)
        line = sys.stdin.buffer.readline().decode(errors="replace")
        if not (line and sys.stdin.isatty()):
            echo_stderr(escape_control_characters(line.strip()))
        text = line.strip().lower() if line else "quit"
        if text in (*_UNDO_COMMANDS, *_QUIT_COMMANDS) or parse_reply(text) is not None:
            return text
        echo_stderr("Type yes, no, unsure, undo or quit, or the character in brackets, and press Enter.")


def describe_change(previous_labels: "Int64Array", session: "Session") -> str:
    """Re-solve, and describe how the clustering differs from `previous_labels`."""
    from rbig_ilp.model.partition import compare_partitions

    result = session.solve()
    confusion = compare_partitions(result.labels, previous_labels)
    change = "No pair changed"
    if confusion.wrong_pairs:
        change = f"{format_count(confusion.false, 'pair')} joined, {confusion.missed:,} separated"
    warning = "" if result.status == "optimal" else " The time limit stopped the solve."
    return f"{change}; {format_count(int(result.labels.max(initial=-1)) + 1, 'cluster')}.{warning}"


def undo_answer(session: "Session") -> "Answer":
    """Undo the latest answer and report it."""
    answer = session.undo()
    echo_stderr(escape_control_characters(f"Undid '{answer.text}' about {answer.left} and {answer.right}."))
    return answer


@dataclass(frozen=True)
class PromptExecutor:
    """The executor of the query loop that asks the user at the terminal."""

    session: "Session"
    records: "RecordTable | None"
    error_rate: float

    def __call__(self, question: "Question") -> "Answer | None":
        """Record one answer, or return None if the user quits. After an undo, the undone pair is asked instead."""
        from rbig_ilp.queries.answers import convert_reply, parse_reply

        session = self.session
        while True:
            previous_labels = session.solve().labels
            _show_question(question, len(session.knowledge.answers) + 1, self.records)
            text = _read_input()
            if text in _QUIT_COMMANDS:
                return None
            if text not in _UNDO_COMMANDS:
                answer = session.record(
                    convert_reply(question.left, question.right, parse_reply(text), self.error_rate)
                )
                echo_stderr(f"Saved. {describe_change(previous_labels, session)}")
                return answer
            if not session.knowledge.answers:
                echo_stderr("There is no answer to undo.")
                continue
            undone = undo_answer(session)
            echo_stderr(describe_change(previous_labels, session))
            question = replace(question, left=undone.left, right=undone.right)
            if undone.context:  # an earlier run proposed it
                session.mark_proposed(undone.left, undone.right)
