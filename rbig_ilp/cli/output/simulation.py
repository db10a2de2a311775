"""The text and JSON reports of `rbig-ilp simulate`."""

import math
from typing import TYPE_CHECKING, Any

from rbig_ilp.cli.output.display import format_number, format_table
from rbig_ilp.formats.messages import format_count

if TYPE_CHECKING:
    from rbig_ilp.model.estimate import Estimate
    from rbig_ilp.queries import Simulation

_MIN_AREA_DIGITS = 4
_NEGLIGIBLE_ERROR = 1e-12


def _format_estimate(estimate: "Estimate", digits: int = 1) -> str:
    if math.isnan(estimate.mean):
        return "-"
    if math.isnan(estimate.standard_error):
        return f"{estimate.mean:,.{digits}f}".removesuffix(".0")
    return f"{estimate.mean:,.{digits}f} ± {estimate.standard_error:,.{digits}f}"


def format_summary(simulation: "Simulation") -> str:
    """Return a headline and a table with one row per strategy."""
    summaries = [simulation.summary(name) for name in simulation.strategies]
    headline = (
        f"{format_count(summaries[0].repeats, 'run')} with a budget of {format_number(simulation.budget)}. "
        f"Frobenius error (twice the wrong pairs) before any query: {_format_estimate(summaries[0].frobenius_before)}"
    )
    # With many records the area is close to 1, so show three significant digits of its distance from 1.
    max_error = max(1 - summary.area.mean for summary in summaries)
    area_digits = _MIN_AREA_DIGITS
    if max_error > _NEGLIGIBLE_ERROR:
        area_digits = max(area_digits, 2 - math.floor(math.log10(max_error)))
    target_header = f"queries to error {format_number(simulation.target or 0)}"
    header = ["strategy", "error", "cost", "spent", "area", target_header, "reached", "ms/query"]
    rows = [
        [
            summary.strategy,
            _format_estimate(summary.frobenius),
            _format_estimate(summary.cost, 2),
            _format_estimate(summary.spent),
            _format_estimate(summary.area, area_digits),
            _format_estimate(summary.queries_to_target),
            f"{summary.reached}/{summary.repeats}",
            f"{1000 * summary.seconds_per_query:.1f}",
        ]
        for summary in summaries
    ]
    return f"{headline}\n\n{format_table(header, rows, '<'.ljust(len(header), '>'))}"


def format_cost_benefit(simulation: "Simulation") -> str | None:
    """Return the cost-benefit table, or None if no strategy searched."""
    from rbig_ilp.queries.expansion import compute_cost_benefit

    results = compute_cost_benefit(simulation)
    if not any(result.searches for result in results):
        return None
    title = "Cost and benefit"
    header = [
        "strategy",
        "questions",
        "searches",
        "nodes added",
        "weights",
        "seconds",
        "spent",
        "error before",
        "after",
    ]
    has_baseline = not math.isnan(results[0].share_of_cost)
    if has_baseline:
        title += "; gain and cost are relative to the strategy everything"
        header += ["gain", "cost"]
    rows = []
    for result in results:
        row = [result.strategy]
        row += [f"{count:,.1f}" for count in (result.questions, result.searches, result.nodes, result.weights)]
        row.append(f"{result.seconds:,.3f}")
        row += [f"{value:,.1f}" for value in (result.spent, result.frobenius_before, result.frobenius)]
        if has_baseline:
            fractions = (result.share_of_reduction, result.share_of_cost)
            row += ["" if math.isnan(fraction) else f"{fraction:.1%}" for fraction in fractions]
        rows.append(row)
    return f"{title}\n{format_table(header, rows, '<'.ljust(len(header), '>'))}"


def build_json_report(simulation: "Simulation") -> dict[str, Any]:
    from rbig_ilp.queries.expansion import compute_cost_benefit

    summaries = [
        {name: value._asdict() if hasattr(value, "_asdict") else value for name, value in summary._asdict().items()}
        for summary in map(simulation.summary, simulation.strategies)
    ]
    return {
        "budget": simulation.budget,
        "target": simulation.target,
        "interrupted": simulation.interrupted,
        "strategies": summaries,
        "cost_benefit": [result._asdict() for result in compute_cost_benefit(simulation)],
        "curves": [{**vars(curve), "steps": [step._asdict() for step in curve.steps]} for curve in simulation.curves],
    }
