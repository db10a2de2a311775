"""`rbig-ilp ask`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from rbig_ilp.cli.exit_handling import EXIT_INTERRUPTED
from rbig_ilp.cli.options.input import add_input_options
from rbig_ilp.cli.options.query import ERROR_RATE_RANGE, STRATEGY_NAMES, add_session_options
from rbig_ilp.cli.options.solver import FiniteFloatRange, add_json_option, add_selected_solver_options
from rbig_ilp.cli.output.display import echo_json, echo_stderr, escape_control_characters, show_notes
from rbig_ilp.cli.output.guard import check_outputs
from rbig_ilp.cli.output.prompt import PromptExecutor, describe_change, undo_answer
from rbig_ilp.cli.output.summary import format_members
from rbig_ilp.formats.messages import format_count
from rbig_ilp.model.options import SolveOptions
from rbig_ilp.model.read_options import ReadOptions

if TYPE_CHECKING:
    from rbig_ilp.model.instance import Instance
    from rbig_ilp.queries import Oracle, Run, Session
    from rbig_ilp.queries.actions import Outcome, StopReason
    from rbig_ilp.queries.record_table import RecordTable

_DEFAULT_BATCH_BUDGET = 50
_INTERRUPTED_SOLVE_SECONDS = 2.0  # the time limit of the final solve after Ctrl-C
_STOP_MESSAGES = {
    "budget": "The budget is spent.",
    "exhausted": "Nothing is left to ask: every pair of the input is answered or implied.",
}


def _read_records(path: str, instance: "Instance", encoding: str | None) -> "RecordTable":
    from rbig_ilp.queries.record_table import RecordTable

    records = RecordTable(path, instance, encoding)
    if ids := records.missing_ids:
        echo_stderr(f"Note: {path} has no row for {format_count(len(ids), 'id')}: {format_members(ids)}")
    if ids := records.extra_ids:
        summary = f"{path} has {format_count(len(ids), 'record')} without a pair"
        echo_stderr(f"Note: {summary}; each is a cluster of its own: {format_members(ids)}")
    return records


def _undo_answers(session: "Session", count: int) -> None:
    answer_count = len(session.knowledge.answers)
    if count > answer_count:
        raise click.UsageError(f"--undo {count}, but the log has {format_count(answer_count, 'answer')}.")
    for _ in range(count):
        undo_answer(session)


def _import_answers(session: "Session", path: str, error_rate: float, encoding: str | None) -> None:
    from rbig_ilp.queries.batch_io import import_answers

    previous_labels = session.solve().labels
    counts = import_answers(session, path, error_rate, encoding)
    echo_stderr(
        f"{path}: {format_count(counts.saved, 'answer')} saved, {counts.duplicate:,} known already, "
        f"{format_count(counts.empty, 'row')} left empty."
    )
    echo_stderr(describe_change(previous_labels, session))


def _ask_program(session: "Session", oracle: "Oracle", error_rate: float) -> "StopReason":
    from rbig_ilp.queries.loop import QuestionExecutor, run_query_loop

    previous_labels = session.solve().labels

    def report_answer(answer: "Outcome") -> None:
        nonlocal previous_labels
        line = f"{len(session.knowledge.answers):,}. {answer.left} | {answer.right}: {answer.text}."
        echo_stderr(f"{escape_control_characters(line)} {describe_change(previous_labels, session)}")
        previous_labels = session.solve().labels

    executor = QuestionExecutor(session, oracle, error_rate)
    return run_query_loop(session, session.strategy, executor, on_outcome=report_answer)


def _write_batch(session: "Session", path: str, records: "RecordTable | None") -> None:
    from rbig_ilp.queries.batch_io import write_batch

    affordable_count = session.budget.remaining / session.cost_model.get_question_costs().min(initial=math.inf)
    # The questions of a batch form a forest, so there are fewer of them than nodes.
    questions = session.questions(max(int(min(affordable_count, session.knowledge.given.n)), 1))
    write_batch(path, questions, len(session.knowledge.answers), records)
    advice = "Fill in yes, no or unsure, and give the file as --answers."
    if not questions:
        advice = _STOP_MESSAGES[session.strategy.get_stop_reason(session)]
    echo_stderr(f"Wrote {format_count(len(questions), 'question')}. {advice}")


@dataclass(frozen=True)
class _Reporter:
    """Writes the outputs and the summary of a run.

    The `extra_ids` of --records become singletons here and never enter the session, because a log is bound to the
    instance as read.
    """

    outputs: dict[str, str | None]
    as_json: bool
    extra_ids: Sequence[str]

    def report(self, run: "Run") -> None:
        import numpy as np

        from rbig_ilp.formats import write_labels
        from rbig_ilp.queries.batch_io import write_answers

        nodes = [*run.nodes, *self.extra_ids]
        labels = np.concatenate([run.labels, run.labels.max(initial=-1) + 1 + np.arange(len(self.extra_ids))])
        if self.outputs["export"] is not None:
            write_answers(self.outputs["export"], run.answers)
        if self.outputs["output"] is not None:
            write_labels(self.outputs["output"], nodes, labels)
        counts = {text: sum(answer.text == text for answer in run.answers) for text in ("yes", "no", "unsure")}
        cluster_count = int(labels.max(initial=-1)) + 1
        if self.as_json:
            metrics = {"status": run.result.status, "answers": counts, "spent": run.spent, "clusters": cluster_count}
            echo_json({**metrics, "labels": dict(zip(nodes, labels.tolist(), strict=True))})
            return
        breakdown = ", ".join(f"{count:,} {text}" for text, count in counts.items())
        status = "" if run.result.status == "optimal" else ", not proven optimal"
        click.echo(
            f"The log has {format_count(len(run.answers), 'answer')} ({breakdown}): "
            f"{format_count(len(nodes), 'record')} in {format_count(cluster_count, 'cluster')}{status}.",
            err="-" in self.outputs.values(),
        )
        if not any(self.outputs.values()):
            echo_stderr("To write the clustering, run the same command with --budget 0 -o clusters.csv.")


@click.command("ask")
@click.argument("file")
@click.option("--log", required=True, metavar="FILE", help="Where answers are saved, and resumed from.")
@click.option("--records", metavar="FILE", help="A table of all records; their fields are shown side by side.")
@click.option("-o", "--output", metavar="FILE", help="Write the table node,cluster here at the end.")
@click.option(
    "--budget",
    type=FiniteFloatRange(min=0),
    metavar="B",
    help=f"For this run. Default: none; {_DEFAULT_BATCH_BUDGET} for a batch.",
)
@click.option("--strategy", default="auto", metavar="NAME", help=f"{STRATEGY_NAMES}. Default: auto.")
@click.option(
    "--error-rate",
    type=ERROR_RATE_RANGE,
    default=0.0,
    metavar="FRACTION",
    help="Of new answers. Default: 0, which makes them constraints.",
)
@click.option("--command", "program", metavar="PROGRAM", help="It gets two ids and prints yes, no or unsure.")
@click.option("--command-timeout", type=FiniteFloatRange(min=0, min_open=True), metavar="SECONDS", help="Per question.")
@click.option("--batch", metavar="FILE", help="Write questions to a table (.csv, .xlsx) instead of asking.")
@click.option("--answers", multiple=True, metavar="FILE", help="Save the answers of a completed batch; repeatable.")
@click.option("--undo", type=click.IntRange(min=0), default=0, metavar="N", help="Remove the latest N answers.")
@click.option("--export", metavar="FILE", help="Write the log's answers as a table that --answers reads.")
@add_session_options
@add_selected_solver_options("time_limit", "threads", "seed")
@add_json_option
@add_input_options
def command(
    file: str,
    log: str,
    records: str | None,
    output: str | None,
    budget: float | None,
    strategy: str,
    error_rate: float,
    program: str | None,
    command_timeout: float | None,
    batch: str | None,
    answers: tuple[str, ...],
    undo: int,
    export: str | None,
    costs: str | None,
    cost_per_second: float,
    signing: str | None,
    solve_options: SolveOptions,
    as_json: bool,
    read_options: ReadOptions,
) -> None:
    """Ask whether pairs of FILE match, most useful first, and re-solve after each answer.

    Every answer is saved at once, so you can stop at any time; a restart repeats no question. With --answers, --undo
    or --export, there is no interactive prompt.

    \b
    Examples:
      rbig-ilp ask instances/people.csv --log answers.db -o clusters.csv
      rbig-ilp ask pairs.csv --log answers.db --records people.csv --batch questions.csv
      rbig-ilp ask pairs.csv --log answers.db --answers questions.csv -o clusters.csv
      rbig-ilp ask pairs.csv --log answers.db --command "python judge.py" --budget 200
    """
    is_interactive = program is None and not (batch or answers or undo or export) and budget != 0
    if program is not None and batch:
        raise click.UsageError("--command and --batch both take the questions. Give one of them.")
    if log == "-" or (is_interactive and "-" in (file, records, costs)):
        raise click.UsageError("The log is a file, and standard input is needed for your answers. Give file names.")
    outputs = {"output": output, "batch": batch, "export": export}
    inputs = {"file": file, "records": records, "costs": costs, "answers": answers, "read_options": read_options}
    check_outputs({"log": log, **outputs}, inputs, as_json, may_replace={"batch": ["answers"]})

    from rbig_ilp.formats import read
    from rbig_ilp.queries import AnswerLog, OracleError, Run, Session, SubprocessOracle
    from rbig_ilp.queries.batch_io import check_batch_path, read_costs
    from rbig_ilp.queries.loop import run_query_loop
    from rbig_ilp.queries.strategies import make_strategy

    strategy_object = make_strategy(strategy)
    oracle = None if program is None else SubprocessOracle(program, command_timeout)
    if batch:
        check_batch_path(batch, answers)
    instance = read(file, read_options=read_options)
    show_notes(instance.notes)
    encoding = read_options.encoding
    record_table = None if records is None else _read_records(records, instance, encoding)
    question_costs = 1.0 if costs is None else read_costs(costs, instance, encoding)
    reporter = _Reporter(outputs, as_json, record_table.extra_ids if record_table else ())
    if budget is None:
        budget = _DEFAULT_BATCH_BUDGET if batch else math.inf
    asks_questions = bool(oracle or batch or is_interactive)
    with AnswerLog(log, instance, create=bool(asks_questions or answers or not (undo or export))) as answer_log:
        session = Session(
            instance,
            strategy=strategy_object,
            budget=budget,
            log=answer_log,
            costs=question_costs,
            cost_per_second=cost_per_second,
            signing=signing,
            time_limit=solve_options.time_limit,
            threads=solve_options.threads,
            seed=solve_options.seed,
        )
        if asks_questions and session.knowledge.answers:
            echo_stderr(f"Resuming from {format_count(len(session.knowledge.answers), 'saved answer')}.")
        try:
            _undo_answers(session, undo)
            for path in answers:
                _import_answers(session, path, error_rate, encoding)
            stop: StopReason = "quit"
            if batch:
                _write_batch(session, batch, record_table)
            elif oracle:
                stop = _ask_program(session, oracle, error_rate)
            elif is_interactive:
                stop = run_query_loop(session, session.strategy, PromptExecutor(session, record_table, error_rate))
            if stop in _STOP_MESSAGES:
                echo_stderr(_STOP_MESSAGES[stop])
            run = Run.from_session(session, stop)
        except KeyboardInterrupt:
            echo_stderr("\nStopped. Your answers are saved.")
            session.set_time_limit(min(solve_options.time_limit or math.inf, _INTERRUPTED_SOLVE_SECONDS))
            run = Run.from_session(session, "interrupted")
        except OracleError as error:
            reporter.report(error.run)
            raise
    reporter.report(run)
    if run.stop == "interrupted":
        raise click.exceptions.Exit(EXIT_INTERRUPTED)
