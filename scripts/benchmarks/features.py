"""Every feature at three input sizes, through the Python API and the command line."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import click

from benchmarks import feature_cases as cases
from benchmarks.inputs import generate_complete_graph, generate_records
from benchmarks.measurement import enter_temporary_directory, run_cli, time_call, warm_up_solver
from benchmarks.parameters import add_sizes_option
from benchmarks.table import Row
from rbig_ilp.queries import STRATEGIES
from rbig_ilp.queries.expansion import PLANS


class Feature(NamedTuple):
    """`prepare` takes a size in `unit`. The last of the default `sizes` is about ten times the work of the second."""

    unit: str
    sizes: tuple[int, int, int]
    prepare: Callable[[int], cases.Case]


def _define_format(format_name: str, suffix: str, pair_count: int, is_dense: bool = False) -> Feature:
    prepare = partial(cases.prepare_conversion, format_name, suffix, is_dense)
    return Feature("pairs", (100, pair_count, 10 * pair_count), prepare)


def _define_simulation(strategies: Sequence[str]) -> Feature:
    return Feature("pairs", (45, 2000, 20_000), partial(cases.prepare_simulate, strategies))


RECORD_COUNTS = (100, 20_000, 200_000)
SMALL_RECORD_COUNTS = (100, 5000, 50_000)
DENSE_PAIR_COUNTS = (100, 50_000, 500_000)
LABELLED_PAIR_COUNTS = (100, 30_000, 300_000)
SPARSE_TEXT_FORMATS = ("multicut", "g", "signed", "pajek", "mtx")
DENSE_TEXT_FORMATS = ("pace", "dimacs", "cplib", "transclust")

FEATURES = {
    **{f"format-{suffix}": _define_format("table", suffix, 100_000) for suffix in ("csv", "parquet")},
    "format-xlsx": _define_format("table", "xlsx", 2000),
    **{f"format-{name}": _define_format(name, "txt", 20_000) for name in SPARSE_TEXT_FORMATS},
    **{f"format-{name}": _define_format(name, "txt", 50_000, is_dense=True) for name in DENSE_TEXT_FORMATS},
    "format-matrix": _define_format("matrix", "csv", 50_000, is_dense=True),
    **{f"format-{name}": _define_format(name, name, 2000) for name in ("graphml", "gml")},
    "export-lp": Feature("nodes", (7, 18, 38), partial(cases.prepare_model_export, "lp")),
    "export-mps": Feature("nodes", (7, 18, 38), partial(cases.prepare_model_export, "mps")),
    "solve-records": Feature("records", RECORD_COUNTS, partial(cases.prepare_solve, generate_records)),
    "solve-dense": Feature("pairs", DENSE_PAIR_COUNTS, partial(cases.prepare_solve, generate_complete_graph)),
    "solve-one-per-source": Feature("records", SMALL_RECORD_COUNTS, cases.prepare_one_per_source),
    "solve-modularity": Feature("nodes", SMALL_RECORD_COUNTS, cases.prepare_modularity),
    "solve-certificate": Feature("records", RECORD_COUNTS, cases.prepare_certificate),
    "explain": Feature("records", RECORD_COUNTS, cases.prepare_explain),
    "verify-records": Feature("records", RECORD_COUNTS, partial(cases.prepare_verify, generate_records)),
    "verify-dense": Feature("pairs", DENSE_PAIR_COUNTS, partial(cases.prepare_verify, generate_complete_graph)),
    "grade-file": Feature("records", RECORD_COUNTS, cases.prepare_grade_file),
    "grade-heuristics": Feature("records", SMALL_RECORD_COUNTS, cases.prepare_grade_heuristics),
    "grade-ties": Feature("records", SMALL_RECORD_COUNTS, cases.prepare_optima),
    "bench": Feature("files", (2, 30, 300), cases.prepare_bench),
    **{f"simulate-{name}": _define_simulation([name]) for name in (*STRATEGIES, *PLANS)},
    "simulate-all-questions": _define_simulation(list(STRATEGIES)),
    "simulate-all-expansions": _define_simulation(list(PLANS)),
    "ask": Feature("records", SMALL_RECORD_COUNTS, cases.prepare_ask),
    "learn-fit": Feature("pairs", LABELLED_PAIR_COUNTS, cases.prepare_learn),
    "learn-apply": Feature("pairs", LABELLED_PAIR_COUNTS, cases.prepare_apply),
    "coreference": Feature("names", (3, 10, 100), cases.prepare_coreference),
    "generate": Feature("pairs", (100, 100_000, 1_000_000), cases.prepare_generate),
    "theory-exact": Feature("nodes", (4, 14, 16), partial(cases.prepare_expected_error, None)),
    "theory-two-step": Feature("nodes", (4, 464, 1000), partial(cases.prepare_expected_error, 2)),
    "theory-sampled": Feature("samples", (10, 2000, 20_000), cases.prepare_sampled_error),
    "plot-result": Feature("records", RECORD_COUNTS, cases.prepare_result_plots),
    "plot-curves": Feature("runs", (2, 5, 50), cases.prepare_curve_plot),
    "reproduce-figure6": Feature("samples", (50, 500, 5000), cases.prepare_reproduce),
}


def _measure_feature(feature: Feature, sizes: Sequence[int]) -> Row:
    with enter_temporary_directory():
        for call in feature.prepare(feature.sizes[0]).calls:
            call()  # imports the modules that load on first use
    call_cells = []
    processes = []
    for size in sizes:
        with enter_temporary_directory():
            case = feature.prepare(size)
            call_cells.append(" + ".join(f"{time_call(call)[0]:.3f}" for call in case.calls))
            if case.command:
                processes.append(run_cli(*shlex.split(case.command)))
    return {
        "Sizes": " / ".join(f"{size:,}" for size in sizes) + f" {feature.unit}",
        "Python (s)": " / ".join(call_cells),
        "Process (s)": " / ".join(f"{process.seconds:.2f}" for process in processes),
        "Peak memory (GB)": f"{processes[-1].peak_gigabytes:.2f}" if processes else "",
    }


@click.command("features", epilog=f"Features: {', '.join(FEATURES)}")
@click.argument("prefixes", nargs=-1)
@add_sizes_option((), "Replaces the feature's three default sizes.")
def measure_features(prefixes: tuple[str, ...], sizes: list[int]) -> Iterator[Row]:
    """Time each feature through Python and the command line.

    PREFIXES selects the features whose names start with one of them. Peak memory refers to the largest size.
    """
    for prefix in prefixes:
        if not any(name.startswith(prefix) for name in FEATURES):
            raise click.UsageError(f"no feature name starts with {prefix!r}")
    warm_up_solver()
    for name, feature in FEATURES.items():
        if not prefixes or name.startswith(prefixes):
            yield {"Feature": name, **_measure_feature(feature, sizes or feature.sizes)}
