"""The benchmark harness: `python scripts/benchmark.py WORKLOAD [OPTIONS]`.

A workload is a click command that yields table rows. To add one, write it in `benchmarks/` and list it in `WORKLOADS`.
"""

import click
from benchmarks import accuracy, features, grading, processes, queries, reoptimization, shapes, suites
from benchmarks.table import print_table

WORKLOADS = [
    accuracy.score_coreference,
    accuracy.score_linkage,
    features.measure_features,
    grading.measure_batch,
    grading.measure_grading,
    processes.measure_command,
    processes.measure_oversized_input,
    processes.measure_records,
    processes.measure_startup,
    processes.measure_time_limit,
    queries.measure_query_latency,
    queries.score_expansion,
    queries.score_strategies,
    reoptimization.measure_reoptimization,
    shapes.measure_shapes,
    suites.measure_certificates,
    suites.measure_modularity,
    suites.measure_suites,
]

main = click.Group(
    commands=WORKLOADS,
    result_callback=print_table,
    subcommand_metavar="WORKLOAD [ARGS]...",
    context_settings={"show_default": True, "max_content_width": 120},
    help="Run one workload and print its results as a Markdown table.",
)

if __name__ == "__main__":
    main()
