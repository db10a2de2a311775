"""Whole command-line processes: start-up, large inputs, time limits and rejected inputs."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

import click

import rbig_ilp
from benchmarks.accuracy import run_heuristic
from benchmarks.inputs import add_giant_component, generate_small_components
from benchmarks.measurement import GrowthTracker, enter_temporary_directory, run_cli, warm_up_solver
from benchmarks.parameters import POSITIVE_INTEGER, add_cases_argument, add_sizes_option, add_time_limit_option
from benchmarks.table import Row

EXAMPLE_PATH = Path(__file__).resolve().parents[2] / "instances" / "people.csv"
ADDRESS_SPACE_LIMIT = 2 * 10**9
INPUT_ERROR_STATUS = 2


@click.command("command", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, required=True, type=click.UNPROCESSED)
def measure_command(arguments: list[str]) -> Iterator[Row]:
    """Measure one `rbig-ilp` process with the given arguments."""
    yield {"Command": shlex.join(arguments), **run_cli(*arguments).format_usage()}


@click.command("startup")
@add_cases_argument(["help", "solve", "compile"])
@click.option("--repeats", type=POSITIVE_INTEGER, default=3, help="Runs of help and solve; the fastest is reported.")
def measure_startup(cases: list[str], repeats: int) -> Iterator[Row]:
    """Time --help, a small solve, and the first compilation.

    The case `compile` is the small solve with an empty kernel cache.
    """
    if "solve" in cases:
        warm_up_solver()
    for case in cases:
        if case == "compile":
            with enter_temporary_directory():
                process = run_cli("solve", EXAMPLE_PATH, environment={"NUMBA_CACHE_DIR": str(Path.cwd())})
        else:
            arguments = ["--help"] if case == "help" else ["solve", str(EXAMPLE_PATH)]
            process = min((run_cli(*arguments) for _ in range(repeats)), key=lambda run: run.seconds)
        yield {"Case": case, **process.format_usage()}


@click.command("records")
@add_sizes_option((100_000, 1_000_000), "Number of records.")
def measure_records(sizes: list[int]) -> Iterator[Row]:
    """Read, solve and write records in small components."""
    warm_up_solver()
    growth = GrowthTracker()
    for record_count in sizes:
        edges, _ = generate_small_components(record_count)
        with enter_temporary_directory():
            edges.write_probabilities("input.csv")
            process = run_cli("solve", "input.csv", "-o", "clusters.csv")
        yield {
            "Records": record_count,
            "Pairs": len(edges.u),
            # The summary is parsed because --json would add the serialisation of all labels to the measurement.
            "Status": "optimal" if re.search(r"\soptimal:", process.stdout) else "not proven",
            **process.format_usage(),
            **growth.add_measurement(record_count, process.seconds, process.peak_gigabytes),
        }


@click.command("time-limit")
@add_sizes_option((100_000,), "Number of records in the giant component, and again in small components.")
@add_time_limit_option(10)
def measure_time_limit(sizes: list[int], time_limit: float) -> Iterator[Row]:
    """Solve a giant random component under a time limit.

    The heuristic is greedy contraction followed by Kernighan-Lin.
    """
    warm_up_solver()
    for record_count in sizes:
        edges, _ = generate_small_components(record_count)
        with enter_temporary_directory():
            add_giant_component(edges, record_count).write_probabilities("input.csv")
            process = run_cli("solve", "input.csv", "--time-limit", time_limit, "--json")
            instance = rbig_ilp.read("input.csv")
        result = json.loads(process.stdout)
        yield {
            "Records": instance.n,
            "Status": result["status"],
            "Cost": round(result["cost"]),
            "Lower bound": round(result["lower_bound"]),
            "Heuristic cost": round(instance.cost(run_heuristic(instance))),
            **process.format_usage(),
        }


@click.command("oversized-input")
@add_cases_argument(["node-count", "line-length", "absent-pairs"])
@click.option("--records", type=click.IntRange(min=20_000), default=1_000_000, help="Input size of absent-pairs.")
def measure_oversized_input(cases: list[str], records: int) -> Iterator[Row]:
    """Time the rejection of inputs that exceed a size limit.

    The process has 2 GB of address space. The cases are a header with a billion nodes, a line of 100 MB, and --absent
    on a large sparse table.
    """
    for case in cases:
        with enter_temporary_directory():
            arguments = ["export", "input.csv"]
            if case == "node-count":
                Path("input.csv").write_text("p cep 1000000000 0\n")
            elif case == "line-length":
                Path("input.csv").write_text("1 " * 50_000_000)
            else:
                edges, _ = generate_small_components(records)
                edges.write_probabilities("input.csv")
                arguments += ["--absent", "-1"]
            process = run_cli(*arguments, expected_status=INPUT_ERROR_STATUS, address_space_limit=ADDRESS_SPACE_LIMIT)
        if "limit" not in process.stderr:
            raise click.ClickException(f"{case}: expected an error about a size limit, got:\n{process.stderr}")
        yield {"Case": case, **process.format_usage()}
