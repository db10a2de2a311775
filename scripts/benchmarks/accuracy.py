"""Clustering error on labelled data, in wrong pairs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks.inputs import read_labelled_instance
from benchmarks.parameters import add_directories_argument, add_time_limit_option
from benchmarks.table import Row
from rbig_ilp import Instance, gather, learning, solve
from rbig_ilp.arrays import Int64Array
from rbig_ilp.formats.labels import read_truth
from rbig_ilp.model.partition import compare_partitions, find_connected_components
from rbig_ilp.queries.expansion import Simulated, expand
from rbig_ilp.solver.heuristics import improve_by_kernighan_lin, run_greedy_contraction

PROBABILITY_THRESHOLDS = [percent / 100 for percent in range(1, 100)]
COREFERENCE_BUDGET_PER_CITATION = 0.25


def count_wrong_pairs(labels: Int64Array, truth: Int64Array) -> int:
    return compare_partitions(labels, truth).wrong_pairs


def run_heuristic(instance: Instance) -> Int64Array:
    """Return the labels of greedy contraction followed by Kernighan-Lin."""
    return improve_by_kernighan_lin(instance, run_greedy_contraction(instance))


def _cluster_by_threshold(instance: Instance, probability: float) -> Int64Array:
    is_linked = instance.w > np.log(probability / (1 - probability))
    return find_connected_components(instance.n, instance.u[is_linked], instance.v[is_linked])


@click.command("linkage")
@add_directories_argument()
def score_linkage(directories: list[Path]) -> Iterator[Row]:
    """Count the wrong pairs of the optimum and of simpler methods.

    Each directory contains pairs.csv and truth.csv.
    """
    for directory in directories:
        instance, truth = read_labelled_instance(directory)
        result = solve(instance)
        wrong_pairs, best_threshold = min(
            (count_wrong_pairs(_cluster_by_threshold(instance, threshold), truth), threshold)
            for threshold in PROBABILITY_THRESHOLDS
        )
        yield {
            "Data": directory.name,
            "Records": instance.n,
            "Components at 0.5": count_wrong_pairs(_cluster_by_threshold(instance, 0.5), truth),
            "at the best threshold": f"{wrong_pairs:,} ({best_threshold:.2f})",
            "Heuristic": count_wrong_pairs(run_heuristic(instance), truth),
            "Optimum": count_wrong_pairs(result.labels, truth),
            "Its cost": round(result.cost),
            "Truth's cost": round(instance.cost(truth)),
        }


def _score_held_out_name(directory: Path, training_directories: Sequence[Path], time_limit: float) -> dict[str, int]:
    model = learning.learn([training_directory / "features.csv" for training_directory in training_directories])
    instance = learning.apply(model, directory / "features.csv")
    truth = read_truth(directory / "truth.csv", instance).labels[: instance.n]
    budget = COREFERENCE_BUDGET_PER_CITATION * instance.n

    def answer_question(left: str, right: str) -> bool:
        return bool(truth[instance.index[left]] == truth[instance.index[right]])

    source = Simulated().bind(instance, truth)
    result = solve(instance, time_limit=time_limit)
    runs = {
        "questions": gather(instance, answer_question, budget, time_limit=time_limit),
        "`hybrid`": expand(instance, source, budget, strategy="hybrid", time_limit=time_limit),
        "`mixed`": expand(instance, source, budget, oracle=answer_question, time_limit=time_limit),
    }
    if {result.status, *(run.result.status for run in runs.values())} != {"optimal"}:
        click.echo(f"{directory.name}: a solve reached the time limit", err=True)
    clusterings = {
        "same name": np.zeros(instance.n, np.int64),
        "likely pairs joined": _cluster_by_threshold(instance, 0.5),
        "solved": result.labels,
        **{column: run.labels for column, run in runs.items()},
    }
    errors = {column: count_wrong_pairs(labels, truth) for column, labels in clusterings.items()}
    return {"citations": instance.n, "people": len(set(truth)), **errors}


@click.command("coreference")
@add_directories_argument()
@add_time_limit_option(10)
def score_coreference(directories: list[Path], time_limit: float) -> Iterator[Row]:
    """Cross-validate author coreference, holding out one name at a time.

    Each directory contains one name's features.csv (left, right, features, same) and truth.csv; those without
    features.csv are skipped. Questions and searches are simulated from the truth, with a budget of one per four
    citations.
    """
    directories = [directory for directory in directories if (directory / "features.csv").exists()]
    if len(directories) < 2:
        raise click.UsageError(f"expected at least 2 directories with a features.csv, got {len(directories)}")
    totals: Counter[str] = Counter()
    for directory in directories:
        counts = _score_held_out_name(directory, [other for other in directories if other != directory], time_limit)
        totals.update(counts)
        yield {"name": directory.name, **counts}
    yield {"name": "sum", **totals}
