"""Figures 3 and 4, which compare formulas with each other."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rbig_ilp import theory
from rbig_ilp.arrays import Float64Array
from rbig_ilp.experiments.study import Claim, Panel, Series, Settings, Study
from rbig_ilp.experiments.verdicts import evaluate_conditions

MOMENT_MEANS = np.linspace(0, 1, 101)
HIGH_POWERS = (3, 5, 10, 30, 100)
POWERS = (1, 2, *HIGH_POWERS)
ROUNDING_TOLERANCE = 1e-9
SINGLE_CURVE_TOLERANCE = 0.05  # the absolute error allowed to one curve that replaces all high powers

# The name, the true labels and the mean m- of each panel of Figure 4.
APPROXIMATION_CASES = (("ABC", [0, 0, 0], 0), ("ABCD", [0, 0, 0, 0], 0), ("AB, CD with m- = 0.25", [0, 0, 1, 1], 0.25))
# The method and its reference, and how the claim names each of them.
COMPARISONS = (
    ("exchange", "as printed", "Exchanging product and integral", "(10)"),
    ("high powers", "as printed", "Replacing the high powers", "(10)"),
    ("as printed", "exact", "(10)", "the true recovery probability"),
)
GRID_INTERVALS = 40
RELATIVE_TOLERANCE = 0.1
MIN_REFERENCE_VALUE = 0.01  # relative errors against smaller values are not counted


def run_figure_3(settings: Settings) -> Study:
    """Compare the Beta moments with the printed equation (15) and with their asymptotic form."""
    exact = {k: _compute_moment_curve(theory.compute_beta_moment, k) for k in POWERS}
    printed = {k: _compute_moment_curve(partial(theory.compute_beta_moment, as_printed=True), k) for k in POWERS}
    printed_error = max(np.abs(printed[k] - exact[k]).max() for k in POWERS)
    successor_distances = [
        np.abs(exact[k] - _compute_moment_curve(theory.compute_beta_moment, k + 1)).max() for k in POWERS
    ]
    high_power_spread = np.abs(exact[HIGH_POWERS[0]] - exact[HIGH_POWERS[-1]]).max()
    asymptotic_error = max(
        np.abs(_compute_moment_curve(theory.compute_asymptotic_moment, k) - exact[k]).max() for k in HIGH_POWERS
    )
    claims = [
        Claim(
            "(15) as printed gives the moments.",
            evaluate_conditions(printed_error < ROUNDING_TOLERANCE),
            f"Its error is up to {printed_error:.3f}.",
        ),
        Claim(
            "The curves converge as k rises.",
            evaluate_conditions((np.diff(successor_distances) < 0).all()),
            f"The curves of k and k + 1 are {successor_distances[0]:.3f} apart at k = 1 and "
            f"{successor_distances[-1]:.4f} at k = {POWERS[-1]}.",
        ),
        Claim(
            f"One curve can replace all powers k ≥ {HIGH_POWERS[0]}, to within {SINGLE_CURVE_TOLERANCE}.",
            evaluate_conditions(high_power_spread / 2 < SINGLE_CURVE_TOLERANCE),
            f"Those of k = {HIGH_POWERS[0]} and {HIGH_POWERS[-1]} are {high_power_spread:.3f} apart. The asymptotic "
            f"form Γ(1 + β) (k + (1 + β) / 2)^-β, which depends on k, is within {asymptotic_error:.4f}.",
        ),
    ]
    panels = [
        Panel(title, "m", "E p^k", [Series(f"k = {k}", MOMENT_MEANS, curves[k]) for k in POWERS])
        for title, curves in (("exact", exact), ("(15) as printed", printed))
    ]
    method = "The k-th moment of Beta(1, (1 - m) / m), by formula."
    return Study("Figure 3: moments of a planted edge probability", method, claims, panels)


def run_figure_4(settings: Settings) -> Study:
    """Compare formula (10) with its approximations and with the exact recovery probability."""
    panels = []
    claims = []
    for case_name, truth, between in APPROXIMATION_CASES:
        means = np.arange(round(GRID_INTERVALS * between), GRID_INTERVALS + 1) / GRID_INTERVALS
        points = [
            {result.name: result.value for result in theory.compare_approximations(truth, inside, between)}
            for inside in means
        ]
        curves = {
            name: np.array([point[name] for point in points])
            for name in ("exact", "as printed", "exchange", "high powers")
        }
        series = [
            Series(name, means, curve, style="dashed" if name == "high powers" else "line")
            for name, curve in curves.items()
        ]
        panels.append(Panel(f"truth {case_name}", "m+", "P(S = S*)", series))
        for name, reference, subject, target in COMPARISONS:
            statement = f"{subject} stays within {RELATIVE_TOLERANCE:.0%} of {target}, for the truth {case_name}."
            claims.append(_evaluate_approximation(statement, means, curves[name], curves[reference]))
    method = (
        f"All curves are by formula. Relative errors are taken where the reference is at least {MIN_REFERENCE_VALUE}."
    )
    return Study("Figure 4: formula (10) and its approximations", method, claims, panels)


def _compute_moment_curve(compute_moment: Callable[[float, int], float], power: int) -> Float64Array:
    return np.array([compute_moment(mean, power) for mean in MOMENT_MEANS])


def _evaluate_approximation(statement: str, means: Float64Array, curve: Float64Array, reference: Float64Array) -> Claim:
    is_counted = reference >= MIN_REFERENCE_VALUE
    relative_errors = curve[is_counted] / reference[is_counted] - 1
    is_close = np.abs(relative_errors) <= RELATIVE_TOLERANCE
    worst_index = np.abs(relative_errors).argmax()
    return Claim(
        statement,
        evaluate_conditions(is_close),
        f"It does at {is_close.sum()} of {len(is_close)} points. The worst is {relative_errors[worst_index]:+.1%} at "
        f"m+ = {means[is_counted][worst_index]:g}; the absolute error is up to {np.abs(curve - reference).max():.2g}.",
    )
