"""The text output of `grade` and `bench`."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean
from typing import TYPE_CHECKING, Any

from rbig_ilp.cli.output.display import escape_control_characters, format_number, format_table
from rbig_ilp.formats.messages import format_count
from rbig_ilp.grading.journal import Row
from rbig_ilp.grading.tasks import format_columns

if TYPE_CHECKING:
    from rbig_ilp.grading.metrics import SolutionMetrics
    from rbig_ilp.grading.report import Report

_MAX_LISTED_NODES = 60
_TRUTH_HEADERS = {"precision": "precision", "recall": "recall", "f1": "F1", "adjusted_rand": "ARI"}


def format_report(report: "Report", *, list_optima: bool) -> str:
    """Return the optimum, the table of solutions, the inputs' columns and each solution's costliest mistakes."""
    sections = [_format_optimum(report)]
    if report.solutions:
        sections.append(_format_solutions(report))
    sections.append(_format_inputs(report))
    if list_optima and report.optima.clusterings:
        sections.append(_format_optima(report))
    sections += [_format_mistakes(solution) for solution in report.solutions if solution.mistakes]
    return "\n\n".join(filter(None, sections))


def format_batch(rows: Sequence[Row]) -> str:
    """Return a table of all rows, a table of the totals per method, and the columns that were read."""
    readings = dict.fromkeys(f"Columns for {row['method']}: {row['columns']}" for row in rows if row["columns"])
    details = _format_sparse_table([_build_batch_cells(row) for row in rows], text_column_count=3)
    return "\n\n".join(filter(None, [details, _format_totals(rows), _join_lines(list(readings))]))


def _join_lines(lines: Sequence[str]) -> str:
    return "\n".join(map(escape_control_characters, lines))


def _format_interval(low: float | None, high: float | None) -> float | str | None:
    if low is None or high is None or low == high:
        return low
    return f"{format_number(low)} to {format_number(high)}"


def _format_fixed(value: float | None, digits: int) -> str | None:
    return None if value is None else f"{value:.{digits}f}"


def _format_sparse_table(rows: Sequence[Mapping[str, Any]], text_column_count: int) -> str:
    """Lay out the rows under the keys of the first, without the columns that are empty throughout."""
    header = [name for name in rows[0] if any(row.get(name) is not None for row in rows)]
    alignment = ("<" * text_column_count).ljust(len(header), ">")
    return format_table(header, [[row.get(name) for name in header] for row in rows], alignment)


def _format_optimum(report: "Report") -> str:
    optimum = format_number(report.optimum)
    if not report.proven:
        return (
            f"The optimum is not proven: it lies between {format_number(report.lower_bound)} and {optimum}.\n"
            "Excess and ratio are intervals; distances and mistakes refer to the best clustering found."
        )
    optima = report.optima
    if optima.unique is None:
        uniqueness = "Whether it is unique is undecided; --ties N searches within the time limit."
    elif optima.unique:
        uniqueness = "It is unique."
    elif len(optima.clusterings) == 1:
        uniqueness = "It is not unique; --ties N lists up to N optimal clusterings."
    else:
        qualifier = {False: "", True: "more than ", None: "at least "}[optima.more]
        uniqueness = f"It is not unique: there are {qualifier}{len(optima.clusterings):,} optimal clusterings."
    modularity = "" if report.result.modularity is None else f" (modularity {report.result.modularity:.6f})"
    return f"The optimum is {optimum}{modularity}, proven in {report.result.seconds:.2f} s. {uniqueness}"


def _format_inputs(report: "Report") -> str:
    lines = []
    if report.instance.columns:
        lines.append(f"Instance: read from the columns {format_columns(report.instance.columns)}")
    if report.truth is not None:
        lines.append(f"Truth: read as {report.truth.describe()}")
    lines += [f"{solution.name}: {solution.note}" for solution in report.solutions if solution.note]
    return _join_lines(lines)


def _build_truth_cells(metrics: Mapping[str, Any]) -> dict[str, Any]:
    fractions = {header: _format_fixed(metrics.get(key), 4) for key, header in _TRUTH_HEADERS.items()}
    return {"d(truth)": metrics.get("frobenius_to_truth"), **fractions}


def _build_solution_cells(solution: "SolutionMetrics") -> dict[str, Any]:
    metrics = solution.to_dict()
    ratios = [None if ratio is None else round(ratio, 4) for ratio in (solution.ratio, solution.ratio_at_most)]
    return {
        "name": solution.name,
        "cost": solution.cost,
        "excess": "failed" if solution.error else _format_interval(solution.excess, solution.excess_at_most),
        "ratio": _format_interval(*ratios),
        "modularity": solution.modularity,
        "clusters": metrics["clusters"],
        "d(optimum)": metrics["frobenius_to_optimum"],
        **_build_truth_cells(metrics),
        "seconds": _format_fixed(solution.seconds, 3),
    }


def _format_solutions(report: "Report") -> str:
    rows = [_build_solution_cells(solution) for solution in report.solutions]
    if report.truth is not None:
        cells = {"name": "(optimum)" if report.proven else "(best found)", "cost": report.optimum}
        rows.append(cells | _build_truth_cells(report.to_dict()["optimum_to_truth"]))
    return _format_sparse_table(rows, text_column_count=1)


def _format_mistakes(solution: "SolutionMetrics") -> str:
    lines = [f"Costliest mistakes of {solution.name}"]
    for block in solution.mistakes:
        nodes = ", ".join(block.nodes) + (", ..." if block.size > len(block.nodes) else "")
        pairs = [
            f"{'cuts' if weight > 0 else 'joins'} {left}, {right} ({format_number(weight)})"
            for left, right, weight in block.pairs
        ]
        lines.append(
            f"  +{format_number(block.excess)}: {format_count(block.size, 'node')} ({nodes}) in "
            f"{format_count(block.clusters, 'cluster')}, where the optimum has {block.optimal_clusters:,}"
        )
        lines.append(f"      {'; '.join(pairs)}")
    return _join_lines(lines)


def _format_optima(report: "Report") -> str:
    nodes = report.result.nodes
    if len(nodes) > _MAX_LISTED_NODES:
        return "--output FILE or --json gives the optimal clusterings."
    lines = ["Optimal clusterings"]
    for number, labels in enumerate(report.optima.clusterings, 1):
        clusters: dict[int, list[str]] = {}
        for node, label in zip(nodes, labels.tolist(), strict=True):
            clusters.setdefault(label, []).append(node)
        lines.append(f"  {number}: " + " ".join(f"{{{', '.join(cluster)}}}" for cluster in clusters.values()))
    return _join_lines(lines)


def _build_batch_cells(row: Row) -> dict[str, Any]:
    return {
        **{name: row[name] for name in ("file", "method", "status", "cost")},
        "bound": row["lower_bound"],
        "excess": _format_interval(row["excess"], row["excess_at_most"]),
        "d(truth)": row["frobenius_to_truth"],
        "F1": _format_fixed(row["f1"], 4),
        "seconds": _format_fixed(row["seconds"], 3),
    }


def _format_totals(rows: Sequence[Row]) -> str:
    totals = []
    for method in dict.fromkeys(row["method"] for row in rows):
        method_rows = [row for row in rows if row["method"] == method]
        statuses = [row["status"] for row in method_rows]
        ratios = [row["ratio"] for row in method_rows if row["ratio"] is not None]
        mean_ratio = _format_fixed(geometric_mean(ratios), 4) if ratios else None
        seconds = _format_fixed(sum(row["seconds"] or 0 for row in method_rows), 2)
        totals.append([method, len(statuses), statuses.count("optimal"), statuses.count("failed"), mean_ratio, seconds])
    return format_table(["method", "files", "optimal", "failed", "mean ratio", "seconds"], totals, "<>>>>>")
