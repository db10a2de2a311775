"""Grading of a large clustering, and the parallel speed-up of a batch."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks.inputs import EdgeList, generate_records
from benchmarks.measurement import enter_temporary_directory, run_cli, time_call, warm_up_solver
from benchmarks.parameters import POSITIVE_INTEGER
from benchmarks.table import Row
from rbig_ilp import grade, solve
from rbig_ilp.arrays import Int64Array
from rbig_ilp.formats import write_instance, write_labels

MISASSIGNED_FRACTION = 0.1


def _write_clustering_files(node_ids: Sequence[str], labels: Int64Array, order: Int64Array) -> list[str]:
    """Write `labels` in four formats, and return the file names. Formats with ids list the nodes in `order`."""
    write_labels("table.csv", [node_ids[node] for node in order], labels[order])
    Path("labels.txt").write_text("\n".join(map(str, labels.tolist())))
    np.save("labels.npy", labels)
    clusters: dict[int, list[str]] = {}
    for node in order.tolist():
        clusters.setdefault(labels[node], []).append(node_ids[node])
    Path("clusters.txt").write_text("\n".join(" ".join(members) for members in clusters.values()))
    return ["table.csv", "labels.txt", "labels.npy", "clusters.txt"]


@click.command("grading")
@click.option("--records", type=POSITIVE_INTEGER, default=1_000_000)
def measure_grading(records: int) -> Iterator[Row]:
    """Grade a clustering with a tenth of the records misassigned."""
    rng = np.random.default_rng(0)
    instance, truth = generate_records(records)
    labels = truth + 2 * (rng.random(instance.n) < MISASSIGNED_FRACTION)  # a label of the next component
    warm_up_solver()
    solve_seconds, _ = time_call(solve, instance)
    with enter_temporary_directory():
        for file_name in _write_clustering_files(instance.nodes, labels, rng.permutation(instance.n)):
            grade_seconds, report = time_call(grade, instance, file_name, truth=truth)
            yield {
                "Clustering file": file_name,
                "Excess cost": f"{report.solutions[0].excess:,.1f}",
                "Solve (s)": f"{solve_seconds:.2f}",
                "Grading beyond the solve (s)": f"{grade_seconds - solve_seconds:.2f}",
            }


@click.command("batch")
@click.option("--files", "file_count", type=POSITIVE_INTEGER, default=60)
@click.option("--nodes", "node_count", type=click.IntRange(min=2), default=44)
def measure_batch(file_count: int, node_count: int) -> Iterator[Row]:
    """Run `rbig-ilp bench` with one worker and with two.

    The files are complete graphs with standard normal weights.
    """
    warm_up_solver()
    u, v = np.triu_indices(node_count, 1)
    with enter_temporary_directory():
        for seed in range(file_count):
            weights = np.random.default_rng(seed).normal(size=len(u))
            write_instance(EdgeList(u, v, weights).build_instance(node_count), f"{seed}.csv")
        serial_seconds, parallel_seconds = (run_cli("bench", ".", "--workers", count).seconds for count in (1, 2))
    yield {
        "Files": file_count,
        "One worker (s)": f"{serial_seconds:.2f}",
        "Two workers (s)": f"{parallel_seconds:.2f}",
        "Speed-up": f"{serial_seconds / parallel_seconds:.2f}×",
    }
