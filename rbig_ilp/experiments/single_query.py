"""Figures 5 to 7: the effect of one correct answer, in simulation and by formula."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import bdtr, ndtr

from rbig_ilp import theory
from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.experiments.batch import CLUSTERING_METHODS, NO_QUERY, ErrorFunction, SampleBatch
from rbig_ilp.experiments.study import Claim, Panel, Series, Settings, Study, Style
from rbig_ilp.experiments.verdicts import (
    SIGNIFICANCE_Z,
    evaluate_conditions,
    evaluate_positive,
    find_zero_crossing,
    format_estimate,
    format_estimates,
    get_significant_sign,
)
from rbig_ilp.generators import BetaModel, random_structure
from rbig_ilp.model.estimate import Estimate

Measure = Callable[..., float]

RULES = (NO_QUERY, "random", "uncertainty")  # the first axis of every array of results
TRIANGLE = np.zeros(3, np.int64)
SIMULATED_MEANS = np.arange(1, 10) / 10
FORMULA_MEANS = np.linspace(0, 1, 51)
PEAK_TOLERANCE = 0.05
MAX_STRUCTURE_NODES = 10
STRUCTURE_STREAM = 100  # the random stream of the structures, apart from the streams 0 to 9 of the weights
SOLVER_INSIDE_MEANS = np.array([0.3, 0.5, 0.7, 0.9])
SOLVER_BETWEEN_MEAN = 0.2


def run_figure_5(settings: Settings) -> Study:
    """Compare the exact and the printed recovery probability on three nodes with simulation."""
    recovered = (_simulate_triangle_errors(settings)[:2, :, 0] == 0).astype(np.float64)
    recovery_series = []
    gain_series = []
    claims = []
    for form in ("exact", "printed"):
        measure = partial(theory.recovery, as_printed=form == "printed")
        style: Style = "line" if form == "exact" else "dashed"
        before, after = _compute_triangle_curves(measure, RULES[:2], FORMULA_MEANS)
        for name, curve in (("before", before), ("after", after)):
            recovery_series.append(Series(f"{name}, {form}", FORMULA_MEANS, curve, style=style, color_key=name))
        gain_series.append(Series(form, FORMULA_MEANS, after - before, style=style, color_key="gain"))
        claims += [_evaluate_agreement(form, measure, recovered), _evaluate_gain_peak(form, measure)]
    for name, samples in zip(("before", "after"), recovered, strict=True):
        recovery_series.append(_build_simulated_series(f"{name}, simulated", samples, name))
    gain_series.append(_build_simulated_series("simulated", recovered[1] - recovered[0], "gain"))
    return Study(
        "Figure 5: one query on three nodes",
        f"One true cluster of three nodes, the stochastic partitioner, and {settings.samples} samples per point.",
        claims,
        [
            Panel("recovery", "m+", "P(S = S*)", recovery_series),
            Panel("gain from the query", "m+", "gain in P(S = S*)", gain_series),
        ],
    )


def run_figure_6(settings: Settings) -> Study:
    """Compare the expected error on three nodes after a random query and after an uncertainty query."""
    simulated_errors = _simulate_triangle_errors(settings)
    exact_errors = _compute_triangle_curves(theory.expected_error, RULES, FORMULA_MEANS)
    random_recovery, uncertainty_recovery = _compute_triangle_curves(theory.recovery, RULES[1:], FORMULA_MEANS)
    advantage = exact_errors[1] - exact_errors[2]
    interior_gains = (exact_errors[0] - exact_errors[1:])[:, 1:-1]
    simulated_gain = Estimate.from_samples(simulated_errors[0] - simulated_errors[1])
    claims = [
        Claim(
            "Either query lowers the expected error for 0 < m+ < 1.",
            evaluate_conditions(interior_gains > 0),
            f"It falls by {interior_gains.min():.3f} to {interior_gains.max():.2f}; in simulation by "
            f"{format_estimate(simulated_gain)} on average for random.",
        ),
        Claim(
            "Uncertainty beats random at high m+ only.",
            evaluate_conditions(find_zero_crossing(FORMULA_MEANS, advantage) is not None),
            f"Its advantage in d ranges from {advantage.min():.3f} to {advantage.max():.3f} and "
            f"{_describe_crossing(FORMULA_MEANS, advantage)}; its advantage in recovery "
            f"{_describe_crossing(FORMULA_MEANS, uncertainty_recovery - random_recovery)}.",
        ),
    ]
    return Study(
        "Figure 6: random against uncertainty on three nodes",
        f"As Figure 5. Lines are exact; dots have {settings.samples} samples.",
        claims,
        [
            Panel("expected error", "m+", "E d", _build_rule_series(FORMULA_MEANS, exact_errors, simulated_errors)),
            _build_advantage_panel("E d saved", FORMULA_MEANS, advantage, simulated_errors[1] - simulated_errors[2]),
        ],
    )


def run_figure_7(settings: Settings, averaged: bool) -> Study:
    """Compare the rules on random structures, with m- = 0 or `averaged` over m- = 0, 0.1, ... below m+."""
    truths = _draw_structures(settings)
    simulated = np.empty((len(RULES), len(SIMULATED_MEANS), settings.samples))
    exact = np.empty((len(RULES), len(SIMULATED_MEANS)))
    for index, inside in enumerate(SIMULATED_MEANS):
        between_means = [0.0, *SIMULATED_MEANS[:index]] if averaged else [0.0]
        models = [BetaModel(inside, between) for between in between_means]
        simulated[:, index] = (_simulate_errors(truths, models, settings, stream=index + 1) == 0).mean(axis=(1, 2))
        for rule_index, rule in enumerate(RULES):
            recoveries = [
                _compute_expectation(theory.recovery, truth, rule, inside, between)
                for truth in truths
                for between in between_means
            ]
            exact[rule_index, index] = np.mean(recoveries)
    advantage = exact[2] - exact[1]
    simulated_advantage = simulated[2] - simulated[1]
    is_claimed = np.greater(SIMULATED_MEANS, 0 if averaged else 0.5)
    signs = [get_significant_sign(Estimate.from_samples(samples)) for samples in simulated_advantage[is_claimed]]
    claim = Claim(
        f"Uncertainty recovers the truth more often than random{'' if averaged else ' for m+ above 0.5'}.",
        evaluate_conditions(advantage[is_claimed] > 0),
        f"Its exact advantage ranges from {advantage[is_claimed].min():.4f} to {advantage[is_claimed].max():.4f} and "
        f"{_describe_crossing(SIMULATED_MEANS, advantage)}. Simulated, it is significantly better at {signs.count(1)} "
        f"of {len(signs)} points and significantly worse at {signs.count(-1)}.",
    )
    return Study(
        f"Figure 7{'b' if averaged else 'a'}: one query on random structures",
        f"{len(truths)} random structures of up to {MAX_STRUCTURE_NODES} nodes, with {settings.samples} samples each, "
        f"for {'the mean over m- = 0, 0.1, ... below m+' if averaged else 'm- = 0'}. Lines are exact for these "
        "structures.",
        [claim],
        [
            Panel("recovery", "m+", "P(S = S*)", _build_rule_series(SIMULATED_MEANS, exact, simulated)),
            _build_advantage_panel("gain in P(S = S*)", SIMULATED_MEANS, advantage, simulated_advantage),
        ],
    )


def run_exact_solver_study(settings: Settings) -> Study:
    """Repeat Figure 7 with the optimal clustering instead of the stochastic partitioner."""
    truths = _draw_structures(settings)
    means = SOLVER_INSIDE_MEANS
    models = [BetaModel(inside, SOLVER_BETWEEN_MEAN) for inside in means]
    errors = {
        name: _simulate_errors(truths, models, settings, compute_errors).mean(axis=2)
        for name, compute_errors in CLUSTERING_METHODS.items()
    }
    no_query, random, uncertainty = errors["exact solver"]
    partitioner = errors["stochastic partitioner"][0]
    claims = []
    for statement, reductions in (
        ("The exact solver has a lower error than the stochastic partitioner.", partitioner - no_query),
        ("With the exact solver, a random query lowers the error.", no_query - random),
        ("With the exact solver, uncertainty beats random.", random - uncertainty),
    ):
        estimates = [Estimate.from_samples(samples) for samples in reductions]
        evidence = f"d is lower by {format_estimates('m+', means, estimates)}."
        claims.append(Claim(statement, evaluate_positive(*estimates), evidence))
    error_series = [Series.from_samples(name, means, errors_by_rule[0]) for name, errors_by_rule in errors.items()]
    gain_series = [
        Series.from_samples("random", means, no_query - random),
        Series.from_samples("uncertainty", means, no_query - uncertainty),
    ]
    return Study(
        "Beyond the paper: the exact solver in place of the partitioner",
        f"The structures of Figure 7 with m- = {SOLVER_BETWEEN_MEAN}; the solver gets the weights 2p - 1.",
        claims,
        [
            Panel("before any query", "m+", "E d", error_series),
            Panel("one query, exact solver", "m+", "E d saved", gain_series),
        ],
    )


def _draw_structures(settings: Settings) -> list[Int64Array]:
    rng = np.random.default_rng([settings.seed, STRUCTURE_STREAM])
    return [random_structure(MAX_STRUCTURE_NODES, rng) for _ in range(settings.structures)]


def _simulate_errors(
    truths: Sequence[Int64Array],
    models: Sequence[BetaModel],
    settings: Settings,
    compute_errors: ErrorFunction = SampleBatch.compute_partitioner_errors,
    stream: int = 0,
) -> Float64Array:
    """Return the error d after one query, with the axes rule, model, structure and sample."""
    rng = np.random.default_rng([settings.seed, stream])
    errors = np.empty((len(RULES), len(models), len(truths), settings.samples))
    for model_index, model in enumerate(models):
        for truth_index, truth in enumerate(truths):
            batch = SampleBatch(truth, model, settings.samples, rng)
            errors[:, model_index, truth_index] = [compute_errors(batch, batch.apply_one_query(rule)) for rule in RULES]
    return errors


def _simulate_triangle_errors(settings: Settings) -> Float64Array:
    return _simulate_errors([TRIANGLE], [BetaModel(inside, 0) for inside in SIMULATED_MEANS], settings)


def _compute_expectation(measure: Measure, truth: Int64Array, rule: Any, inside: float, between: float = 0) -> float:
    if rule == NO_QUERY:
        return measure(theory.planted_means(truth, inside, between), truth)
    return theory.after_query(measure, truth, inside, between, rule)


def _compute_triangle_curves(measure: Measure, rules: Sequence[str], means: Float64Array) -> Float64Array:
    return np.array([[_compute_expectation(measure, TRIANGLE, rule, inside) for inside in means] for rule in rules])


def _evaluate_agreement(form: str, measure: Measure, recovered: Float64Array) -> Claim:
    """Test each simulated frequency against the formula: a binomial test with the Bonferroni correction."""
    predicted = _compute_triangle_curves(measure, RULES[:2], SIMULATED_MEANS)
    success_counts = recovered.sum(axis=-1)
    sample_count = recovered.shape[-1]
    lower_tails = bdtr(success_counts, sample_count, predicted)
    upper_tails = bdtr(sample_count - success_counts, sample_count, 1 - predicted)
    rejected_count = int((np.minimum(lower_tails, upper_tails) < ndtr(-SIGNIFICANCE_Z) / predicted.size).sum())
    return Claim(
        f"The {form} formulas agree with simulation.",
        evaluate_conditions(rejected_count == 0),
        f"A binomial test rejects {rejected_count} of {predicted.size} points; the largest difference is "
        f"{np.abs(success_counts / sample_count - predicted).max():.3f}.",
    )


def _evaluate_gain_peak(form: str, measure: Measure) -> Claim:
    def compute_negated_gain(inside: float) -> float:
        before = _compute_expectation(measure, TRIANGLE, NO_QUERY, inside)
        return before - _compute_expectation(measure, TRIANGLE, "random", inside)

    peak = minimize_scalar(compute_negated_gain, bounds=(0, 1))
    return Claim(
        f"By the {form} formulas, the gain peaks within {PEAK_TOLERANCE} of m+ = 1/2, where an edge is least certain.",
        evaluate_conditions(abs(peak.x - 0.5) <= PEAK_TOLERANCE),
        f"It peaks at m+ = {peak.x:.3f}, with {-peak.fun:.3f}.",
    )


def _describe_crossing(means: Float64Array, advantage: Float64Array) -> str:
    crossing = find_zero_crossing(means, advantage)
    return "does not change from negative to positive" if crossing is None else f"turns positive at m+ = {crossing:.2f}"


def _build_simulated_series(name: str, samples: Float64Array, color_key: str) -> Series:
    return Series.from_samples(name, SIMULATED_MEANS, samples, style="dots", color_key=color_key)


def _build_rule_series(means: Float64Array, exact: Float64Array, simulated: Float64Array) -> list[Series]:
    series = []
    for rule, curve, samples in zip(RULES, exact, simulated, strict=True):
        series += [Series(rule, means, curve), _build_simulated_series(f"{rule}, simulated", samples, rule)]
    return series


def _build_advantage_panel(y_label: str, means: Float64Array, exact: Float64Array, simulated: Float64Array) -> Panel:
    series = [
        Series("exact", means, exact, color_key="uncertainty"),
        _build_simulated_series("simulated", simulated, "uncertainty"),
    ]
    return Panel("lead of uncertainty over random", "m+", y_label, series)
