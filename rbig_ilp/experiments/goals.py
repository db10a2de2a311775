"""The paper's Goals 0 to 2, measured with the exact solver."""

import math

import numpy as np

from rbig_ilp import theory
from rbig_ilp.arrays import Float64Array
from rbig_ilp.experiments.runs import run_simulation
from rbig_ilp.experiments.study import Claim, Panel, Series, Settings, Study
from rbig_ilp.experiments.verdicts import (
    evaluate_conditions,
    evaluate_positive,
    find_zero_crossing,
    format_estimate,
    format_estimates,
    get_significant_sign,
)
from rbig_ilp.generators import BetaModel, PlantedPartitionGenerator, equal_clusters
from rbig_ilp.model.estimate import Estimate
from rbig_ilp.queries import Friendly, MeanShift

NODE_COUNT = 9
CLUSTER_COUNT = 3
PAIR_COUNT = math.comb(NODE_COUNT, 2)
MODEL = BetaModel()
GENERATOR = PlantedPartitionGenerator(equal_clusters(NODE_COUNT, CLUSTER_COUNT), MODEL)
MODEL_DESCRIPTION = (
    f"{NODE_COUNT} nodes in {CLUSTER_COUNT} clusters, m+ = {MODEL.inside}, m- = {MODEL.between}, weights 2p - 1"
)
RULES = ("random", "uncertainty")  # the first axis of the arrays of Goals 1 and 2

MEAN_SHIFTS = np.array([0, 0.25, 0.5])
MEAN_SHIFT_QUERY_COUNT = 4
MIN_GAIN = 2  # the ε of Goal 0: one wrong pair adds 2 to the error d
ERROR_RATE_THRESHOLD = 0.2  # the ε of Goal 2
BOUND_NODE_COUNT = 200  # bound (37) is vacuous at NODE_COUNT
BOUND_FRACTIONS = np.linspace(0, 1, 101)


def run_goal_0(settings: Settings) -> Study:
    """Measure the gain of each query to the mean-shift oracle."""

    def simulate_gains(intra_shift: float, inter_shift: float) -> Float64Array:
        simulation = run_simulation(
            GENERATOR,
            ["random"],
            MeanShift(intra_shift, inter_shift),
            query_count=MEAN_SHIFT_QUERY_COUNT,
            run_count=settings.samples,
            seed=settings.seed,
        )
        return -np.diff(simulation.get_values("random", np.arange(MEAN_SHIFT_QUERY_COUNT + 1)))

    unshifted_gains = simulate_gains(0, 0)
    positive_shifts = MEAN_SHIFTS[1:]
    gains_by_variant = {  # with the axes shift, instance and query
        "both means move": np.array([unshifted_gains, *(simulate_gains(shift, shift) for shift in positive_shifts)]),
        "only the intra-cluster mean moves": np.array(
            [unshifted_gains, *(simulate_gains(shift, 0) for shift in positive_shifts)]
        ),
    }
    claims = []
    mean_series = []
    frequency_series = []
    for variant, gains in gains_by_variant.items():
        improved_fraction = (gains[1:] >= MIN_GAIN).mean()
        worsened_fraction = (gains[1:] < 0).mean()
        estimates = [Estimate.from_samples(samples) for samples in gains[1:].mean(axis=2)]
        claims += [
            Claim(
                f"Every query gains at least ε = {MIN_GAIN}, one pair, if {variant}.",
                evaluate_conditions(improved_fraction == 1),
                f"With g > 0, {improved_fraction:.1%} of the queries do, and {worsened_fraction:.1%} raise the error.",
            ),
            Claim(
                f"A query gains on average, if {variant}.",
                evaluate_positive(*estimates),
                f"d0 - d1 is {format_estimates('g', positive_shifts, estimates)}.",
            ),
        ]
        mean_series.append(Series.from_samples(variant, MEAN_SHIFTS, gains.mean(axis=2)))
        frequency_series.append(Series.from_samples(variant, MEAN_SHIFTS, (gains >= MIN_GAIN).mean(axis=2)))
    return Study(
        "Goal 0: does every query gain?",
        f"{settings.samples} instances of {MODEL_DESCRIPTION}. Each gets {MEAN_SHIFT_QUERY_COUNT} random queries, "
        "which redraw a weight with its mean shifted by the gap g (the mean-shift oracle). Every solve is exact.",
        claims,
        [
            Panel("mean gain of a query", "g", "d0 - d1", mean_series),
            Panel("queries that gain", "g", f"P(d0 - d1 ≥ {MIN_GAIN})", frequency_series),
        ],
    )


def run_goals_1_and_2(settings: Settings) -> tuple[Study, Study]:
    """Compare uncertainty with random queries until all pairs are queried. Both goals use the same simulation."""
    simulation = run_simulation(
        GENERATOR, RULES, Friendly(hard=False), query_count=PAIR_COUNT, run_count=settings.samples, seed=settings.seed
    )
    query_counts = np.arange(PAIR_COUNT + 1)
    # The axes are rule, number of queries and instance.
    costs = np.array([simulation.get_values(rule, query_counts, "cost").T for rule in RULES])
    errors = np.array([simulation.get_values(rule, query_counts, "frobenius").T for rule in RULES])
    reductions = {"the cost D": costs[:, :1] - costs, "the error d": errors[:, :1] - errors}
    fractions = query_counts / PAIR_COUNT
    return _evaluate_goal_1(fractions, reductions, settings.samples), _evaluate_goal_2(fractions, errors)


def evaluate_eventual_advantage(statement: str, fractions: Float64Array, advantages: Float64Array) -> Claim:
    """Evaluate the claim that `advantages`, with one row of samples per fraction γ, are positive beyond some γ.

    One significant point among dozens is weak evidence. So the test is on the mean over the later half of the points
    that follow the last significantly negative one.
    """
    estimates = [Estimate.from_samples(samples) for samples in advantages]
    means = np.array([estimate.mean for estimate in estimates])
    negative_indices = [index for index, estimate in enumerate(estimates) if get_significant_sign(estimate) < 0]
    tail_start = min((max(negative_indices, default=0) + len(fractions)) // 2, len(fractions) - 1)
    tail_estimate = Estimate.from_samples(advantages[tail_start:].mean(axis=0))
    min_index = means.argmin()
    max_index = means.argmax()
    evidence = (
        f"From γ = {fractions[tail_start]:.2f} on, its advantage averages {format_estimate(tail_estimate)}. "
        f"It ranges from {format_estimate(estimates[min_index])} at γ = {fractions[min_index]:.2f} "
        f"to {format_estimate(estimates[max_index])} at γ = {fractions[max_index]:.2f}"
    )
    crossing = find_zero_crossing(fractions[: tail_start + 1], means[: tail_start + 1])
    if negative_indices and crossing is not None:
        evidence += f", and turns positive at γ = {crossing:.2f}"
    return Claim(statement, evaluate_positive(tail_estimate), f"{evidence}.")


def _evaluate_goal_1(fractions: Float64Array, reductions: dict[str, Float64Array], sample_count: int) -> Study:
    panels = []
    claims = []
    for name, values in reductions.items():
        panels.append(Panel(f"reduction of {name}", "γ", f"fall in {name}", _build_rule_series(fractions, values)))
        # The rules coincide with no query and with all pairs queried.
        advantages = (values[1] - values[0])[1:-1]
        statement = f"Beyond some γ, uncertainty lowers {name} more than random."
        claims.append(evaluate_eventual_advantage(statement, fractions[1:-1], advantages))
    method = (
        f"{sample_count} instances of {MODEL_DESCRIPTION}. Each answer sets a weight to ±1, and an exact solve follows."
    )
    return Study("Goal 1: uncertainty against random, over many queries", method, claims, panels)


def _evaluate_goal_2(fractions: Float64Array, errors: Float64Array) -> Study:
    intra_fraction = (BOUND_NODE_COUNT / CLUSTER_COUNT - 1) / (BOUND_NODE_COUNT - 1)
    initial_margin = min(2 * MODEL.inside - 1, 1 - 2 * MODEL.between)
    margins = (
        [theory.compute_margin_after_random(initial_margin, fraction) for fraction in BOUND_FRACTIONS],
        [theory.compute_margin_after_uncertainty(MODEL, fraction, intra_fraction) for fraction in BOUND_FRACTIONS],
    )
    exact = np.array([_compute_exponents(rule_margins, as_printed=False) for rule_margins in margins])
    printed = np.array([_compute_exponents(rule_margins, as_printed=True) for rule_margins in margins])
    thresholds = [f"{_describe_threshold(exponents)} for {rule}" for rule, exponents in zip(RULES, exact, strict=True)]
    is_tighter = (exact[1] < exact[0])[1:-1]
    failures = (errors / (2 * PAIR_COUNT) >= ERROR_RATE_THRESHOLD).astype(np.float64)
    failure_reduction = Estimate.from_samples((failures[0] - failures[1]).mean(axis=0))
    claims = [
        Claim(
            "Uncertainty gives the tighter bound on P(Err ≥ ε).",
            evaluate_conditions(is_tighter),
            f"Its exponent is the lower one at {is_tighter.sum()} of {len(is_tighter)} values of γ. "
            f"The bound falls below 1 {' and '.join(thresholds)}.",
        ),
        Claim(
            "Err ≥ ε is rarer with uncertainty.",
            evaluate_positive(failure_reduction),
            f"Averaged over γ, its frequency is {failures[1].mean():.4f} against {failures[0].mean():.4f}: "
            f"lower by {format_estimate(failure_reduction)}.",
        ),
    ]
    bound_series = [Series(rule, BOUND_FRACTIONS, exponents) for rule, exponents in zip(RULES, exact, strict=True)]
    bound_series += [
        Series(f"{rule}, as printed", BOUND_FRACTIONS, exponents, style="dashed", color_key=rule)
        for rule, exponents in zip(RULES, printed, strict=True)
    ]
    failure_series = _build_rule_series(fractions, failures)
    return Study(
        "Goal 2: the error bound after queries",
        f"ε = {ERROR_RATE_THRESHOLD}. The frequencies come from the runs of Goal 1. Bound (37) is vacuous there, "
        f"so it is shown for the same model on {BOUND_NODE_COUNT} nodes; it is below 1 where its exponent is negative.",
        claims,
        [
            Panel(f"bound (37), {BOUND_NODE_COUNT} nodes", "γ", "exponent of the bound", bound_series),
            Panel(f"observed, {NODE_COUNT} nodes", "γ", f"P(Err ≥ {ERROR_RATE_THRESHOLD})", failure_series),
        ],
    )


def _compute_exponents(margins: list[float], *, as_printed: bool) -> list[float | None]:
    return [
        theory.compute_error_bound(BOUND_NODE_COUNT, ERROR_RATE_THRESHOLD, margin, as_printed=as_printed).exponent
        for margin in margins
    ]


def _describe_threshold(exponents: Float64Array) -> str:
    crossing = find_zero_crossing(BOUND_FRACTIONS, -exponents)
    return "never" if crossing is None else f"at γ = {crossing:.2f}"


def _build_rule_series(fractions: Float64Array, values: Float64Array) -> list[Series]:
    return [Series.from_samples(rule, fractions, samples) for rule, samples in zip(RULES, values, strict=True)]
