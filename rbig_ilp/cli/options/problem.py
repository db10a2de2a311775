"""The flags that define the objective and constraints, shared by the commands that solve or verify a problem."""

from dataclasses import dataclass, replace
from functools import wraps
from typing import TYPE_CHECKING, Any

from rbig_ilp.cli.options.groups import Command, add_dataclass_options, add_option_group
from rbig_ilp.cli.options.input import add_input_options
from rbig_ilp.cli.options.solver import FiniteFloatRange
from rbig_ilp.errors import InputError
from rbig_ilp.model.options import ProblemOptions
from rbig_ilp.model.read_options import ReadOptions

if TYPE_CHECKING:
    from rbig_ilp.model.problem import Problem

REFIT_NOTE = "With --refit, costs and weights here are the refitted ones, not those of the input."

_PROBLEM_FLAG_SETTINGS: dict[str, dict[str, Any]] = {
    "modularity": {"is_flag": True, "help": "Treat the input as a network and maximise its modularity Q."},
    "resolution": {
        "type": FiniteFloatRange(min=0),
        "metavar": "R",
        "help": "The resolution of modularity; above 1 favours small communities. Default: 1.",
    },
    "one_per_source": {"is_flag": True, "help": "No cluster may contain two records of one source."},
    "one_from": {"multiple": True, "metavar": "SOURCE", "help": "The same for this source only; repeatable."},
    "previous": {"metavar": "FILE", "help": "An earlier result, whose clusters keep their ids."},
    "keep_together": {"is_flag": True, "help": "Never split an earlier cluster, so new pairs suffice as input."},
    "drop_missing": {"is_flag": True, "help": "Omit earlier records that the input no longer has."},
}
_ANSWER_FLAG_SETTINGS: dict[str, dict[str, Any]] = {
    "log": {"metavar": "FILE", "help": "Use the answers that `rbig-ilp ask` saved here."},
    "refit": {"is_flag": True, "help": "With --log: also refit all weights to the answers, as `ask` does."},
}


@dataclass(frozen=True)
class AnswerOptions:
    """The path of an answer log, and whether to refit the weights to its answers."""

    log: str | None = None
    refit: bool = False

    def __post_init__(self) -> None:
        if self.refit and self.log is None:
            raise InputError("--refit needs answers", "Name their log with --log.")


def add_problem_options(command: Command) -> Command:
    """Add the flags of `ProblemOptions` and `ReadOptions`; the command receives `problem_options`, `read_options`."""

    @wraps(command)
    def call_with_options(*arguments: Any, problem_options: dict[str, Any], **keywords: Any) -> Any:
        if source_names := problem_options.pop("one_from", ()):
            problem_options["one_per_source"] = source_names
        return command(*arguments, problem_options=ProblemOptions(**problem_options), **keywords)

    return add_option_group(add_input_options(call_with_options), "problem_options", _PROBLEM_FLAG_SETTINGS)


def add_answer_options(command: Command) -> Command:
    """Add --log and --refit; the command receives the parameter `answer_options`."""
    return add_dataclass_options(command, "answer_options", AnswerOptions, _ANSWER_FLAG_SETTINGS)


def load_problems(
    file: str,
    read_options: ReadOptions,
    problem_options: ProblemOptions,
    answer_options: AnswerOptions,
    cluster_column: str | None = None,
) -> tuple["Problem", "Problem"]:
    """Return the problem to solve and the problem to report on.

    They are the same object, except with --refit: then the first has the refitted weights and the second the input's.
    `cluster_column` applies to the file of --previous.
    """
    from rbig_ilp.formats import as_instance
    from rbig_ilp.formats.problem_loader import load_problem

    if problem_options.previous is not None:
        from rbig_ilp.formats.labels import read_clusters  # imports polars

        clusters = read_clusters(
            problem_options.previous, cluster_column=cluster_column, encoding=read_options.encoding
        )
        problem_options = replace(problem_options, previous=clusters)
    log = answer_options.log
    if log is None:
        problem = load_problem(file, read_options, problem_options)
        return problem, problem
    if problem_options.modularity:
        raise InputError("an answer log does not apply to modularity", "Use --must-link and --cannot-link.", log)
    from rbig_ilp.queries import with_answers

    # A log is bound to the ids and weights as they were read, so it is applied before `problem_options`.
    instance = as_instance(file, read_options=read_options)
    answered_instance = with_answers(instance, log, refit=answer_options.refit)
    problem = load_problem(answered_instance, problem_options=problem_options)
    if not answer_options.refit:
        return problem, problem
    instance = replace(instance, must_link=answered_instance.must_link, cannot_link=answered_instance.cannot_link)
    return problem, load_problem(instance, problem_options=problem_options)
