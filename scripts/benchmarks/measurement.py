"""Timing of Python calls, and time and peak memory of command-line processes."""

import json
import math
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

import rbig_ilp
from benchmarks.inputs import generate_complete_graph
from benchmarks.table import Row
from rbig_ilp.runtime.clock import get_work_time

Value = TypeVar("Value")

LAUNCHER_PATH = Path(__file__).resolve().with_name("launcher.py")


def time_call(function: Callable[..., Value], *args: Any, **kwargs: Any) -> tuple[float, Value]:
    """Return the wall-clock seconds of a call, excluding kernel compilation and loading, and its return value."""
    start_time = get_work_time()
    value = function(*args, **kwargs)
    return get_work_time() - start_time, value


@dataclass(frozen=True)
class ProcessMeasurement:
    """A finished process. `peak_gigabytes` is the largest resident set of it or of one of its workers."""

    seconds: float
    peak_gigabytes: float
    exit_status: int
    stdout: str
    stderr: str

    def format_usage(self) -> Row:
        return {"Process (s)": f"{self.seconds:.2f}", "Peak memory (GB)": f"{self.peak_gigabytes:.2f}"}


def run_cli(
    *arguments: object,
    expected_status: int = 0,
    address_space_limit: int = 0,
    environment: Mapping[str, str] | None = None,
) -> ProcessMeasurement:
    """Measure `rbig-ilp` from start to exit. `environment` adds variables; `address_space_limit` is in bytes."""
    command = [sys.executable, "-m", "rbig_ilp", *map(str, arguments)]
    launcher_output = subprocess.check_output(
        [sys.executable, "-I", "-S", LAUNCHER_PATH, str(address_space_limit), *command],
        env={**os.environ, **(environment or {})},
    )
    process = ProcessMeasurement(**json.loads(launcher_output))
    if process.exit_status != expected_status:
        raise click.ClickException(
            f"{shlex.join(command)} exited with status {process.exit_status}, expected {expected_status}:\n"
            f"{process.stderr}"
        )
    return process


def warm_up_solver() -> None:
    """Compile the kernels if necessary, and import the modules that each engine loads on first use."""
    instance = generate_complete_graph(500, flip_probability=0.2).instance
    for engine in ("ascent", "highs", "columns"):
        rbig_ilp.solve(instance, engine=engine)


@contextmanager
def enter_temporary_directory() -> Iterator[None]:
    """Make an empty directory the working directory, and delete it afterwards."""
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        yield


class GrowthTracker:
    """Compares each measurement of a series with the previous one, normalised to a tenfold input size."""

    def __init__(self) -> None:
        self._previous: tuple[int, float, float] | None = None

    def add_measurement(self, size: int, seconds: float, peak_gigabytes: float) -> Row:
        """Return the growth columns, which are empty for the first size. Sizes must be distinct."""
        time_growth = memory_growth = ""
        if self._previous is not None:
            previous_size, previous_seconds, previous_gigabytes = self._previous
            exponent = 1 / math.log10(size / previous_size)
            time_growth = f"{(seconds / previous_seconds) ** exponent:.1f}×" if previous_seconds else ""
            memory_growth = f"{(peak_gigabytes / previous_gigabytes) ** exponent:.1f}×"
        self._previous = (size, seconds, peak_gigabytes)
        return {"Time per 10× size": time_growth, "Memory per 10× size": memory_growth}
