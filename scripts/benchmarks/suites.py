"""Public benchmark suites: solve times, certificate sizes and modularity."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

from benchmarks.measurement import enter_temporary_directory, time_call, warm_up_solver
from benchmarks.parameters import POSITIVE_INTEGER, add_directories_argument, add_time_limit_option
from benchmarks.table import Row
from rbig_ilp import InputError, Instance, read, solve, verify

MANIFEST_NAME = "known.csv"
CERTIFICATE_TIME_LIMIT_FACTOR = 4  # a certified solve cannot use the columns engine, and may be slower

add_suite_option = click.option("--suite", "suite_names", multiple=True, help="Run only this suite. Repeatable.")


def find_suites(directories: Sequence[Path], suite_names: Sequence[str] = ()) -> dict[str, list[Path]]:
    """Return the files of each suite. A directory is one suite, unless its manifest assigns its files to suites."""
    suites: dict[str, list[Path]] = {}
    for directory in directories:
        manifest_path = directory / MANIFEST_NAME
        if manifest_path.exists():
            for entry in csv.DictReader(manifest_path.read_text(encoding="utf-8").splitlines()):
                suites.setdefault(entry["suite"], []).append(directory / entry["file"])
        else:
            paths = sorted(path for path in directory.rglob("*") if path.is_file())
            suites.setdefault(directory.name, []).extend(paths)
    for name in suite_names:
        if name not in suites:
            raise click.UsageError(f"unknown suite {name!r}; expected one of {', '.join(suites)}")
    return {name: suites[name] for name in suite_names or suites}


def read_instances(suite_name: str, paths: Sequence[Path]) -> Iterator[tuple[Path, Instance]]:
    """Yield one instance at a time, and report the files that are not instances on stderr."""
    instance_count = 0
    for path in paths:
        try:
            instance = read(path)
        except InputError as error:
            click.echo(f"skipped {error}", err=True)
            continue
        instance_count += 1
        yield path, instance
    if instance_count == 0:
        raise click.ClickException(f"suite {suite_name!r} contains no instance")


@click.command("suites")
@add_directories_argument()
@add_suite_option
@add_time_limit_option(10)
@click.option("--threads", type=POSITIVE_INTEGER, default=1)
@click.option("--engine", default="auto")
def measure_suites(
    directories: list[Path], suite_names: list[str], time_limit: float, threads: int, engine: str
) -> Iterator[Row]:
    """Solve every instance in DIRECTORIES.

    A directory is one suite, unless it contains known.csv with the columns `suite` and `file`. Times exclude reading.
    The result of each file goes to stderr.
    """
    suites = find_suites(directories, suite_names)
    warm_up_solver()
    for suite_name, paths in suites.items():
        durations = []
        optimal_count = 0
        for path, instance in read_instances(suite_name, paths):
            result = solve(instance, time_limit=time_limit, threads=threads, engine=engine)
            bounds = f"cost {result.cost:.10g}, lower bound {result.lower_bound:.10g}"
            click.echo(f"{path}: {result.status}, {bounds}, {result.seconds:.3f} s", err=True)
            durations.append(result.seconds)
            optimal_count += result.status == "optimal"
        yield {
            "Suite": suite_name,
            "Proven": f"{optimal_count} of {len(durations)}",
            "Median (s)": f"{median(durations):.3f}",
            "Slowest (s)": f"{max(durations):.3f}",
            "Total (s)": f"{sum(durations):.3f}",
        }


class CertificateMeasurement(NamedTuple):
    proves_optimality: bool
    kilobytes: float
    write_overhead: float  # relative to the solve without a certificate
    verify_seconds: float


def _measure_certificate(instance: Instance, time_limit: float) -> CertificateMeasurement | None:
    """Return None if the instance is not proven within `time_limit` without a certificate."""
    plain_seconds, result = time_call(solve, instance, time_limit=time_limit, threads=1)
    if result.status != "optimal":
        return None
    with enter_temporary_directory():
        certified_seconds, _ = time_call(
            solve, instance, time_limit=CERTIFICATE_TIME_LIMIT_FACTOR * time_limit, threads=1, certificate="proof"
        )
        verify_seconds, verification = time_call(verify, instance, "proof")
        return CertificateMeasurement(
            proves_optimality=verification.status == "optimal",
            kilobytes=Path("proof").stat().st_size / 1000,
            write_overhead=certified_seconds / plain_seconds - 1,
            verify_seconds=verify_seconds,
        )


def _summarize_certificates(suite_name: str, measurements: Sequence[CertificateMeasurement]) -> Row:
    proves_optimality, kilobytes, write_overheads, verify_seconds = zip(*measurements, strict=True)
    return {
        "Suite": suite_name,
        "Verified optimal": f"{sum(proves_optimality)} of {len(measurements)}",
        "Median kB": round(median(kilobytes)),
        "Largest kB": round(max(kilobytes)),
        "Median write overhead": f"{median(write_overheads):.0%}",
        "Median verify (s)": f"{median(verify_seconds):.3f}",
    }


@click.command("certificates")
@add_directories_argument()
@add_suite_option
@add_time_limit_option(10)
def measure_certificates(directories: list[Path], suite_names: list[str], time_limit: float) -> Iterator[Row]:
    """Write and verify a certificate for each instance in DIRECTORIES.

    Suites are defined as in `suites`. Instances that one thread does not prove within the time limit are skipped.
    A rejected certificate aborts the run.
    """
    suites = find_suites(directories, suite_names)
    warm_up_solver()
    all_measurements = []
    for suite_name, paths in suites.items():
        measurements = []
        for path, instance in read_instances(suite_name, paths):
            measurement = _measure_certificate(instance, time_limit)
            click.echo(f"{path}: {measurement or 'skipped, not proven within the time limit'}", err=True)
            if measurement is not None:
                measurements.append(measurement)
        if measurements:
            yield _summarize_certificates(suite_name, measurements)
        all_measurements += measurements
    if all_measurements:
        yield _summarize_certificates("all", all_measurements)


@click.command("modularity")
@add_directories_argument()
@add_time_limit_option(10)
def measure_modularity(directories: list[Path], time_limit: float) -> Iterator[Row]:
    """Maximise the modularity of every network in DIRECTORIES."""
    warm_up_solver()
    for suite_name, paths in find_suites(directories).items():
        for path, network in read_instances(suite_name, paths):
            seconds, result = time_call(solve, network, modularity=True, time_limit=time_limit)
            yield {
                "Network": path.stem,
                "Status": result.status,
                "Q": f"{result.modularity:.5f}",
                "Upper bound": f"{result.modularity_bound:.5f}",
                "Solve (s)": f"{seconds:.2f}",
            }
