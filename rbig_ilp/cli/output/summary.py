"""The metrics and the text summary of `rbig-ilp solve`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rbig_ilp.cli.output.display import (
    escape_control_characters,
    format_labeled_lines,
    format_number,
    format_percent,
)
from rbig_ilp.formats.messages import format_count
from rbig_ilp.model.read_options import FORMATS

if TYPE_CHECKING:
    from rbig_ilp.arrays import Int64Array
    from rbig_ilp.formats.labels import ParsedClustering
    from rbig_ilp.model.problem import Problem
    from rbig_ilp.model.result import Result

LabeledLines = list[tuple[str, str]]

_STOP_REASONS = {
    "time_limit": "the time limit ended the search",
    "gap_limit": "the gap limit ended the search",
    "interrupted": "Ctrl-C ended the search",
}
# Per format: the form of the objective that its community reports, and its key in the metrics.
_CONVENTIONAL_OBJECTIVES = {
    "pace": ("edits", "cost"),
    "dimacs": ("cost of the edits", "cost"),
    "transclust": ("cost of the edits", "cost"),
    "multicut": ("multicut objective", "multicut_objective"),
    "g": ("imbalance", "cost"),
    "signed": ("imbalance", "cost"),
    "pajek": ("imbalance", "cost"),
}
_DEFAULT_OBJECTIVE = ("within-cluster weight", "within_cluster_weight")
_TRUTH_METRICS = ("frobenius", "wrong_pairs", "missed", "false", "precision", "recall", "f1", "adjusted_rand")
_MAX_SHOWN_CLUSTERS = 10
_MAX_MEMBERS_WIDTH = 90


def build_status_metrics(result: "Result") -> dict[str, Any]:
    return {"status": result.status, "cost": result.cost, "lower_bound": result.lower_bound, "gap": result.gap}


def build_metrics(problem: "Problem", result: "Result", true_labels: "Int64Array | None") -> dict[str, Any]:
    """Return the metrics of `result` under the keys of `solve --json`."""
    from rbig_ilp.model.partition import compare_to_truth

    instance = problem.instance
    original = problem.original_instance
    labels = result.labels
    is_joined = labels[instance.u] == labels[instance.v]
    is_original_joined = labels[original.u] == labels[original.v] if problem.modularity else is_joined
    metrics = build_status_metrics(result) | {
        "seconds": result.seconds,
        "nodes": original.n,
        "pairs": len(original.w),
        "clusters": result.cluster_count,
        "proven_share": 1 - result.unproven_nodes / max(original.n, 1),
        "tree_nodes": result.tree_nodes,
        "cut_pairs": int((~is_original_joined & (original.w > 0)).sum()),
        "joined_pairs": int((is_original_joined & (original.w < 0)).sum()),
        "objective_31": 2 * result.cost,
        "within_cluster_weight": float(instance.w[is_joined].sum()),
        "multicut_objective": float(instance.w[~is_joined].sum()),
        "columns": dict(original.columns),
    }
    if problem.modularity:
        metrics |= {"modularity": result.modularity, "modularity_bound": result.modularity_bound}
    if problem.previous:
        metrics["changes"] = problem.previous.count_changes(labels)
    if true_labels is not None:
        confusion = compare_to_truth(labels, true_labels)
        metrics |= {name: getattr(confusion, name) for name in _TRUTH_METRICS}
    return metrics


def build_input_notes(problem: "Problem") -> list[str]:
    """Return the reader's notes, and a warning if the optimum is trivially the connected components."""
    instance = problem.instance
    notes = list(instance.notes)
    has_repulsion = problem.source_ids is not None or len(instance.cannot_link) or (instance.w < 0).any()
    if not has_repulsion and instance.w.any() and not problem.modularity:
        notes.append(
            "No pair has a negative weight, so the clusters are just the connected components. For evidence "
            "against a pair, see --threshold and --absent; for communities in a network, --modularity."
        )
    return notes


def format_members(names: Sequence[str], total: int | None = None) -> str:
    """Join as many `names` as fit on a line, and count the rest. `total` is for `names` that are already truncated."""
    shown_names: list[str] = []
    width = 0
    for name in names:
        width += len(name) + len(", ")
        if shown_names and width > _MAX_MEMBERS_WIDTH:
            break
        shown_names.append(escape_control_characters(name))
    hidden_count = (total or len(names)) - len(shown_names)
    return ", ".join(shown_names) + (f" and {hidden_count:,} more" if hidden_count else "")


def _build_input_lines(problem: "Problem", clusterings: Mapping[str, "ParsedClustering"]) -> LabeledLines:
    instance = problem.original_instance
    size = (
        f"{format_count(instance.n, 'node')}, {format_count(len(instance.w), 'edge' if problem.modularity else 'pair')}"
    )
    constraints = [
        format_count(len(links), kind)
        for kind, links in (("must-link", instance.must_link), ("cannot-link", instance.cannot_link))
        if len(links)
    ]
    if problem.source_ids is not None:
        source_count = int(problem.source_ids.max()) + 1
        constraints.append(f"one record per source and cluster, for {format_count(source_count, 'source')}")
    lines = [
        ("Input", f"{FORMATS.get(instance.format, instance.format)}: {size}"),
        ("Columns", ", ".join(f"{role} = {name!r}" for role, name in instance.columns.items())),
        ("Values", instance.reading),
        ("Constraints", ", ".join(constraints)),
        *((f"{role.capitalize()} file", clustering.describe()) for role, clustering in clusterings.items()),
    ]
    return [(label, escape_control_characters(text)) for label, text in lines]


def _format_cluster_sizes(result: "Result") -> str:
    import numpy as np

    sizes = np.bincount(result.labels, minlength=1)
    largest = format_count(int(sizes.max()), "node")
    return f"{result.cluster_count:,}; the largest has {largest}; singletons: {int((sizes == 1).sum()):,}"


def _build_cost_line(problem: "Problem", metrics: dict[str, Any]) -> tuple[str, str]:
    if problem.modularity:
        value = f"Q = {metrics['modularity']:.6f} at resolution {format_number(problem.modularity.resolution)}"
        return "Modularity", f"{value}; edges between clusters: {metrics['cut_pairs']:,}"
    cut = format_count(metrics["cut_pairs"], "positive pair")
    joined = format_count(metrics["joined_pairs"], "negative pair")
    return "Cost", f"{format_number(metrics['cost'])}, the weight of the disagreements: {cut} cut, {joined} joined"


def _build_status_lines(problem: "Problem", result: "Result", metrics: dict[str, Any]) -> LabeledLines:
    effort = f"{result.seconds:.2f} s, {format_count(result.tree_nodes, 'tree node')}"
    if problem.modularity:
        optimality_claim = "no clustering has a higher Q"
        bound_claim = f"no clustering has a Q above {metrics['modularity_bound']:.6f}"
    else:
        optimality_claim = "no clustering costs less"
        bound_claim = f"no clustering costs less than {format_number(result.lower_bound)}"
    if result.status == "optimal":
        return [("Status", f"optimal: {optimality_claim} ({effort})")]
    if "refitted" in metrics:
        refitted = metrics["refitted"]
        outcome = _STOP_REASONS.get(refitted["status"], "solved to optimality")
        values = f"cost {format_number(refitted['cost'])}, lower bound {format_number(refitted['lower_bound'])}"
        return [
            ("Status", f"not proven for the input's weights, since the search used the refitted ones ({effort})"),
            ("Refitted", f"{values}: {outcome}"),
        ]
    node_count = problem.original_instance.n
    proven_nodes = f"{node_count - result.unproven_nodes:,} of {format_count(node_count, 'node')}"
    proven_percent = format_percent(metrics["proven_share"])
    return [
        ("Status", f"not proven: {_STOP_REASONS[result.status]} ({effort})"),
        ("Bound", f"{bound_claim}; the gap is {format_percent(result.gap)} of the cost"),
        ("Proven", f"{proven_nodes} ({proven_percent}) are in components solved to optimality"),
    ]


def _format_objectives(problem: "Problem", metrics: dict[str, Any]) -> str:
    if problem.modularity:
        objective = f"cost {format_number(metrics['cost'])} on scaled weights"
    else:
        name, key = _CONVENTIONAL_OBJECTIVES.get(problem.original_instance.format, _DEFAULT_OBJECTIVE)
        objective = f"{name} {format_number(metrics[key])}"
    return f"{objective}; objective (31), which counts each pair twice, {format_number(metrics['objective_31'])}"


def _format_truth_metrics(metrics: dict[str, Any]) -> str:
    wrong_pairs = format_count(metrics["wrong_pairs"], "wrong pair")
    errors = f"{wrong_pairs} ({metrics['missed']:,} missed, {metrics['false']:,} false)"
    scores = f"precision {metrics['precision']:.3f}, recall {metrics['recall']:.3f}, F1 {metrics['f1']:.3f}"
    return f"{errors}, d = {metrics['frobenius']:,}; {scores}"


def format_summary(
    problem: "Problem", result: "Result", metrics: dict[str, Any], clusterings: Mapping[str, "ParsedClustering"]
) -> str:
    """Return the text summary. `clusterings` holds the clustering files that were read, by their option's name."""
    lines = [
        *_build_input_lines(problem, clusterings),
        ("Clusters", _format_cluster_sizes(result)),
        _build_cost_line(problem, metrics),
        *_build_status_lines(problem, result, metrics),
        ("Objectives", _format_objectives(problem, metrics)),
    ]
    if "changes" in metrics:
        lines.append(("Changes", ", ".join(f"{count:,} {kind}" for kind, count in metrics["changes"].items())))
    if "wrong_pairs" in metrics:
        lines.append(("Truth", _format_truth_metrics(metrics)))
    return format_labeled_lines(lines)


def format_largest_clusters(problem: "Problem", result: "Result") -> str:
    """Return a preview of the clustering, for a run that does not write it."""
    import numpy as np

    sizes = np.bincount(result.labels)
    cluster_ids = result.cluster_ids
    names = problem.original_instance.display_names or result.nodes
    lines = []
    for cluster in np.argsort(-sizes, kind="stable")[:_MAX_SHOWN_CLUSTERS]:
        members = np.flatnonzero(result.labels == cluster)
        member_names = [names[node] or result.nodes[node] for node in members[:_MAX_MEMBERS_WIDTH]]
        label = escape_control_characters(f"cluster {cluster_ids[members[0]]}")
        lines.append((label, format_members(member_names, len(members))))
    if not lines:
        return ""
    hidden_count = len(sizes) - len(lines)
    remainder = f"... and {format_count(hidden_count, 'cluster')} more. " if hidden_count else ""
    return f"{format_labeled_lines(lines)}\n{remainder}-o clusters.csv writes them all."
