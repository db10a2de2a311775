"""Query loops: the error that strategies and node expansion leave, and the latency of a question."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import click
import numpy as np

from benchmarks.accuracy import count_wrong_pairs
from benchmarks.inputs import generate_blocked_records, read_labelled_instance
from benchmarks.measurement import time_call
from benchmarks.parameters import POSITIVE_INTEGER, add_cases_argument, add_directories_argument
from benchmarks.table import Row
from rbig_ilp import simulate
from rbig_ilp.generators import (
    BetaModel,
    GeneralizedModel,
    PlantedInstance,
    PlantedPartitionGenerator,
    equal_clusters,
    make_sized_clusters,
    planted,
)
from rbig_ilp.queries import STRATEGIES, Friendly, Noisy, Question, Session
from rbig_ilp.queries.expansion import PLANS, Simulated, Tariff, compute_cost_benefit
from rbig_ilp.queries.loop import QuestionExecutor

DEFAULT_STRATEGIES = ("auto", "gain", "likeliest", "uncertainty", "entropy", "force", "derivative", "random")
PLANTED_GENERATORS = [
    PlantedPartitionGenerator(equal_clusters(30, 5), BetaModel(0.7, 0.3)),
    PlantedPartitionGenerator(equal_clusters(24, 3), GeneralizedModel(0.5, -0.5)),
    PlantedPartitionGenerator(make_sized_clusters([16, 8, 4, 2, 2, 1, 1, 1, 1]), BetaModel(0.7, 0.25, "log-odds")),
]
FIRST_PLANTED_SEED = 100


def _count_errors_by_budget(
    problem: PlantedInstance, strategy: str, budgets: Sequence[float], error_rate: float
) -> Iterator[int]:
    """Yield the wrong pairs at each of the ascending `budgets`, which are in questions per record."""
    session = Session(problem.instance, strategy=strategy, threads=1, seed=1)
    ask_question = QuestionExecutor(session, Noisy(error_rate).bind(problem.truth, session, 0), error_rate)
    for budget in budgets:
        question_count = int(budget * problem.instance.n)
        while len(session.knowledge.answers) < question_count and (questions := session.questions()):
            ask_question(questions[0])
        yield count_wrong_pairs(session.solve().labels, problem.truth)


@click.command("strategies")
@add_directories_argument(required=False)
@click.option(
    "--strategy", "strategies", type=click.Choice(list(STRATEGIES)), multiple=True, default=DEFAULT_STRATEGIES
)
@click.option(
    "--budget", "budgets", type=float, multiple=True, default=(0, 0.25, 0.5, 1, 2), help="Questions per record."
)
@click.option("--error-rate", default=0.0, help="Probability of a wrong answer.")
@click.option("--scale", default=1.0, help="Miscalibrate the weights by this factor.")
@click.option("--shift", default=0.0, help="Add this to the scaled weights.")
@click.option("--repeats", type=POSITIVE_INTEGER, default=10, help="Planted instances per model.")
def score_strategies(
    directories: list[Path],
    strategies: list[str],
    budgets: list[float],
    error_rate: float,
    scale: float,
    shift: float,
    repeats: int,
) -> Iterator[Row]:
    """Count the wrong pairs that query strategies leave.

    Counts are summed over DIRECTORIES, each with pairs.csv and truth.csv, or else over planted instances of three
    models. --strategy and --budget are repeatable.
    """
    problems = [read_labelled_instance(directory) for directory in directories] or [
        generate(seed=FIRST_PLANTED_SEED + repeat) for generate in PLANTED_GENERATORS for repeat in range(repeats)
    ]
    problems = [PlantedInstance(replace(instance, w=scale * instance.w + shift), truth) for instance, truth in problems]
    budgets = sorted(budgets)
    for strategy in strategies:
        errors = [list(_count_errors_by_budget(problem, strategy, budgets, error_rate)) for problem in problems]
        totals = np.sum(errors, axis=0).tolist()
        yield {"Strategy": strategy, **{f"{budget:g}": total for budget, total in zip(budgets, totals, strict=True)}}


class ExpansionCase(NamedTuple):
    title: str
    generator: PlantedPartitionGenerator = PlantedPartitionGenerator(equal_clusters(30, 5), BetaModel(0.65, 0.35))
    source: Simulated = Simulated()
    tariff: Tariff = Tariff()


EXPANSION_CASES = {
    "beta": ExpansionCase("Beta"),
    "signs": ExpansionCase("±1", PlantedPartitionGenerator(equal_clusters(30, 5), GeneralizedModel(0.5, -0.5))),
    "large": ExpansionCase(
        "Beta, 48 nodes in 8 clusters", PlantedPartitionGenerator(equal_clusters(48, 8), BetaModel(0.65, 0.35))
    ),
    "coverage": ExpansionCase("Beta, coverage 0.25", source=Simulated(coverage=0.25)),
    "noise": ExpansionCase("Beta, noise 0.1", source=Simulated(noise=0.1)),
    "soft-relation": ExpansionCase("Beta, soft relation", source=Simulated(trusted=False)),
    "weight-cost": ExpansionCase("Beta, a weight costs 1", tariff=Tariff(weight=1)),
}
EXPANSION_PLANS = [
    PLANS["everything"],
    PLANS["hybrid"],
    replace(PLANS["hybrid"], name="one round", rounds=1),
    PLANS["hybrid-linked"],
]
NON_BINDING_BUDGET = 1e6


@click.command("expansion")
@add_cases_argument(EXPANSION_CASES)
@click.option("--repeats", type=POSITIVE_INTEGER, default=40, help="Planted instances per case.")
def score_expansion(cases: list[str], repeats: int) -> Iterator[Row]:
    """Compare node expansion strategies with `everything`.

    Each cell is a strategy's share of the error reduction, for its share of the cost.
    """
    for case_name in cases:
        case = EXPANSION_CASES[case_name]
        simulation = simulate(
            case.generator,
            budget=NON_BINDING_BUDGET,
            strategies=EXPANSION_PLANS,
            source=case.source,
            tariff=case.tariff,
            repeats=repeats,
            seed=1000,
        )
        baseline, *others = compute_cost_benefit(simulation)
        yield {
            "case": case.title,
            "error before": f"{baseline.frobenius_before:.1f}",
            "`everything`": f"{baseline.frobenius:.1f}",
            **{f"`{row.strategy}`": f"{row.share_of_reduction:.1%} for {row.share_of_cost:.1%}" for row in others},
        }


def _measure_latencies(problem: PlantedInstance, strategy: str) -> Iterator[float]:
    """Yield the seconds from each answer to the next question: the update, the re-solve and the selection."""
    session = Session(problem.instance, strategy=strategy)
    ask_question = QuestionExecutor(session, Friendly().bind(problem.truth, session, 0))

    def run_step(question: Question) -> list[Question]:
        ask_question(question)
        session.solve()
        return session.questions()

    session.solve()
    questions = session.questions()
    while questions:
        seconds, questions = time_call(run_step, questions[0])
        yield seconds


def _summarize_latencies(title: str, strategy: str, problem: PlantedInstance, max_questions: int) -> Row:
    latencies = list(islice(_measure_latencies(problem, strategy), max_questions))
    return {
        "Data": title,
        "Strategy": strategy,
        "Questions": len(latencies),
        "Mean (ms)": f"{1000 * mean(latencies):.1f}" if latencies else "",
        "Maximum (ms)": f"{1000 * max(latencies):.1f}" if latencies else "",
    }


@click.command("query-latency")
@add_directories_argument(required=False)
@click.option("--questions", "max_questions", type=POSITIVE_INTEGER, help="Questions per instance.")
@click.option("--nodes", type=click.IntRange(min=8), default=200, help="Size of the complete graph.")
@click.option("--records", type=click.IntRange(min=10), default=100_000, help="Size of the sparse instance.")
def measure_query_latency(
    directories: list[Path], max_questions: int | None, nodes: int, records: int
) -> Iterator[Row]:
    """Time the step from an answer to the next question.

    Each directory contains pairs.csv and truth.csv, and gets one question per record by default. Without DIRECTORIES,
    a planted complete graph gets 20 questions, and records in small components get 60.
    """
    next(_measure_latencies(generate_blocked_records(100), "auto"))  # imports the modules that load on first use
    for directory in directories:
        problem = read_labelled_instance(directory)
        yield _summarize_latencies(directory.name, "auto", problem, max_questions or problem.instance.n)
    if directories:
        return
    complete_graph = planted(equal_clusters(nodes, 8), BetaModel())
    for strategy in ("auto", "entropy", "derivative"):
        yield _summarize_latencies(f"complete graph, {nodes:,} nodes", strategy, complete_graph, max_questions or 20)
    yield _summarize_latencies(f"{records:,} records", "auto", generate_blocked_records(records), max_questions or 60)
