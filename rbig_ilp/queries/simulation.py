"""Comparing strategies on the same instances and seeds, against a simulated oracle."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rbig_ilp.arrays import Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance
from rbig_ilp.formats.labels import read_truth
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.queries.actions import Outcome, StopReason
from rbig_ilp.queries.answers import Oracle
from rbig_ilp.queries.cost_model import Tariff
from rbig_ilp.queries.expansion.api import PlanRunner
from rbig_ilp.queries.expansion.nodes import NodeSource
from rbig_ilp.queries.expansion.plans import PLANS, Plan, find_plan
from rbig_ilp.queries.expansion.sources import Simulated
from rbig_ilp.queries.loop import QuestionExecutor, run_query_loop
from rbig_ilp.queries.options import DEFAULT_SESSION_OPTIONS, SessionOptions
from rbig_ilp.queries.oracles import Friendly, OracleModel
from rbig_ilp.queries.session import Session
from rbig_ilp.queries.simulation_results import Curve, Simulation, Step
from rbig_ilp.queries.strategies import STRATEGIES, StrategyLike, get_strategy_name
from rbig_ilp.queries.validation import check_error_rate, check_non_negative
from rbig_ilp.runtime.executors import map_capturing_errors, open_executor

InstanceGenerator = Callable[..., tuple[Instance, Int64Array]]
ProgressCallback = Callable[[float], None]


@dataclass(frozen=True)
class Trial:
    """One strategy on one repeat, as a picklable task. The fields are the arguments of `simulate`."""

    problem: tuple[Instance, Int64Array] | InstanceGenerator
    strategy: StrategyLike | Plan
    repeat: int
    oracle: OracleModel | Oracle
    error_rate: float
    budget: float
    target: float | None
    source: Simulated | NodeSource
    tariff: Tariff | None
    session_options: SessionOptions

    def run(self, on_step: Callable[[Step], None] | None = None) -> Curve:
        seed = self.session_options.seed + self.repeat
        instance, truth = self.problem(seed=seed) if callable(self.problem) else self.problem
        # The strategy's random stream must be independent of the one that generated the truth.
        session_seed = int(np.random.SeedSequence([seed, 1]).generate_state(1)[0] >> 1)
        strategy = find_plan(self.strategy) or self.strategy
        session = Session(
            instance,
            strategy=strategy.questions if isinstance(strategy, Plan) else strategy,
            budget=self.budget,
            tariff=self.tariff,
            session_options=replace(self.session_options, seed=session_seed),
        )
        oracle = self.oracle.bind(truth, session, seed) if isinstance(self.oracle, OracleModel) else self.oracle
        executor = QuestionExecutor(session, oracle, self.error_rate)
        steps = [Step.from_session(session, truth)]

        def record_step(outcome: Outcome) -> StopReason | None:
            steps.append(Step.from_session(session, truth, outcome))
            if on_step:
                on_step(steps[-1])
            return "target" if self._has_reached_target(steps[-1]) else None

        stop: StopReason
        if self._has_reached_target(steps[0]):
            stop = "target"
        elif isinstance(strategy, Plan):
            source = self.source
            if isinstance(source, Simulated):
                source = source.bind(session.knowledge.given, truth, seed)
            stop = PlanRunner(session, strategy, source, executor).run(record_step)
        else:
            stop = run_query_loop(session, session.strategy, executor, on_outcome=record_step)
        return Curve(_get_name(self.strategy), self.repeat, len(truth), steps, stop)

    def _has_reached_target(self, step: Step) -> bool:
        return self.target is not None and step.frobenius <= self.target


def _get_name(strategy: StrategyLike | Plan) -> str:
    if isinstance(strategy, Plan):
        return strategy.name
    if isinstance(strategy, str) and ":" not in strategy:
        names = [*STRATEGIES, *PLANS]
        if strategy not in names:
            raise InputError(f"there is no strategy {strategy!r}", f"Choose one of {', '.join(names)}, or MODULE:NAME.")
        return strategy
    return get_strategy_name(strategy)


def _load_problem(data: Any, truth: Any) -> tuple[Instance, Int64Array]:
    """Return the instance, with an isolated node for each further record of `truth`, and the true labels."""
    if truth is None:
        raise InputError("a simulation needs the true clusters", "Give `truth`, or generate planted instances.")
    instance = as_instance(data)
    parsed_truth = read_truth(truth, instance)
    return instance.add_nodes(parsed_truth.extra_nodes), parsed_truth.labels


@expand_option_keywords
def simulate(
    data: Any,
    truth: Any = None,
    *,
    budget: float,
    strategies: Sequence[StrategyLike | Plan] = ("auto", "uncertainty", "random"),
    oracle: OracleModel | Oracle | None = None,
    error_rate: float | None = None,
    source: Simulated | NodeSource | None = None,
    tariff: Tariff | None = None,
    target: float | None = None,
    repeats: int = 1,
    workers: int | None = 1,
    executor: Executor | None = None,
    progress: ProgressCallback | None = None,
    session_options: SessionOptions = DEFAULT_SESSION_OPTIONS,
) -> Simulation:
    """Run query strategies against a simulated oracle, and record the error after each query.

    Parameters
    ----------
    data
        Any input that `solve` reads, or a function that takes `seed=` and returns an instance and its true labels.
    truth
        The true clustering of `data`: labels, a mapping, a frame or a path. Its further records become isolated nodes.
    budget
        The limit on the total cost of each run.
    strategies
        Strategies as in `gather`, and plans as in `expand`.
    oracle
        An oracle model or a function; None means `Friendly()`.
    error_rate
        The error rate that strategies assume; None means that of `oracle`.
    source
        The source of new nodes for plans; None means `Simulated()`.
    tariff
        The costs of searches, added nodes and their weights.
    target
        Stop a run once its Frobenius error is at most this.
    repeats
        The number of runs per strategy. Repeat r uses the seed `seed + r` for every strategy.
    workers
        The number of processes; None means one per core. Each uses one thread, unless `threads` is given.
    executor
        An executor to use instead of local processes.
    progress
        Called with each increment of progress, in runs.

    Returns
    -------
    Simulation
        The curves. After KeyboardInterrupt: the repeats that all strategies finished, or else all finished runs.
    """
    check_non_negative(budget, "budget")
    check_non_negative(target or 0, "target")
    if math.isinf(budget):
        raise InputError("`budget` is infinite", "Give a finite one: the area under the curve is divided by it.")
    if repeats < 1:
        raise InputError(f"the number of repeats is {repeats}", "Give 1 or more.")
    strategies = [strategies] if isinstance(strategies, str | Plan) else list(strategies)
    names = [_get_name(strategy) for strategy in strategies]
    if not names or len(set(names)) < len(names):
        raise InputError(f"the strategies are {names}", "Give at least one, each with a distinct name.")
    oracle = oracle or Friendly()
    error_rate = getattr(oracle, "error_rate", 0.0) if error_rate is None else error_rate
    check_error_rate(error_rate)
    problem = data if callable(data) else _load_problem(data, truth)
    source = Simulated() if source is None else source
    in_process = executor is None and (workers == 1 or repeats * len(strategies) == 1)
    if not in_process and session_options.threads is None:
        session_options = replace(session_options, threads=1)
    trials = [
        Trial(problem, strategy, repeat, oracle, error_rate, budget, target, source, tariff, session_options)
        for repeat in range(repeats)
        for strategy in strategies
    ]
    progress = progress or _ignore_progress
    curves: dict[int, Curve] = {}
    interrupted = False
    try:
        if in_process:
            for index, trial in enumerate(trials):
                curves[index] = _run_with_progress(trial, progress)
        else:
            with nullcontext(executor) if executor else open_executor(workers) as pool:
                for index, curve in _run_in_parallel(pool, trials):
                    curves[index] = curve
                    progress(1.0)
    except KeyboardInterrupt:
        interrupted = True
    finished_curves = [curves[index] for index in sorted(curves)]
    run_counts = Counter(curve.repeat for curve in finished_curves)
    paired_curves = [curve for curve in finished_curves if run_counts[curve.repeat] == len(names)]
    return Simulation(paired_curves or finished_curves, budget, target, interrupted)


def _ignore_progress(increment: float) -> None:
    """The default `ProgressCallback`."""


def _run_in_parallel(executor: Executor, trials: Sequence[Trial]) -> Iterator[tuple[int, Curve]]:
    for task_result in map_capturing_errors(executor, Trial.run, trials):
        if task_result.value is None:
            raise InputError(f"a run of {_get_name(trials[task_result.index].strategy)} failed: {task_result.error}")
        yield task_result.index, task_result.value


def _run_with_progress(trial: Trial, progress: ProgressCallback) -> Curve:
    reported_fraction = 0.0

    def report_step(step: Step) -> None:
        nonlocal reported_fraction
        fraction = min(step.spent / trial.budget, 1.0)
        progress(fraction - reported_fraction)
        reported_fraction = fraction

    curve = trial.run(report_step)
    progress(1 - reported_fraction)
    return curve
