"""Run rbig-ilp or its checks from a clone, creating the virtual environment on first use.

python3 scripts/run.py solve instances/people.csv     any rbig-ilp command
python3 scripts/run.py test                           ruff, mypy, all tests, and the kernel tests with bounds checks
python3 scripts/run.py test PYTEST_ARGUMENTS          ruff, mypy and one pytest run with these arguments
python3 scripts/run.py test-oldest [PYTEST_ARGUMENTS] the tests against the lower bounds in pyproject.toml
"""

from __future__ import annotations  # lets an unsupported Python reach the version check

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).resolve().parent.parent
PYPROJECT_PATH = PROJECT_DIRECTORY / "pyproject.toml"
DEFAULT_ENVIRONMENT = PROJECT_DIRECTORY / ".venv"
OLDEST_ENVIRONMENT = PROJECT_DIRECTORY / ".venv-oldest"
MIN_PYTHON_VERSION = (3, 11)
PYTEST_COMMAND = ("pytest", "-q", "-n", "2")
KERNEL_TEST_PATHS = (
    "tests/graph",
    "tests/solver",
    "tests/grading/test_heuristics.py",
    "tests/queries/posterior",
    "tests/queries/test_criteria.py",
    "tests/theory/test_distribution.py",
    "tests/theory/test_expectations.py",
)


def get_python_path(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install_project(environment: Path, extras: str, pins: Sequence[str] = ()) -> None:
    """Install the project with `extras` and `pins`, unless `environment` already has them for this pyproject.toml."""
    python_path = get_python_path(environment)
    digest = hashlib.sha256(PYPROJECT_PATH.read_bytes() + os.fsencode(PROJECT_DIRECTORY / extras)).hexdigest()
    stamp_path = environment / f"installed-{digest[:16]}"
    if stamp_path.exists() and python_path.exists():
        return
    print(f"Installing into {environment.name} (once) ...", file=sys.stderr)
    # Without a stamp file, the creation of the environment may have been interrupted.
    is_created = python_path.exists() and any(environment.glob("installed-*"))
    if not is_created and subprocess.call([sys.executable, "-m", "venv", environment], stdout=sys.stderr):
        sys.exit(f"Python could not create {environment.name}; its message is above.")
    pip_arguments = ["install", "--quiet", "--disable-pip-version-check", "-e", f".[{extras}]", *pins]
    if subprocess.call([python_path, "-m", "pip", *pip_arguments], cwd=PROJECT_DIRECTORY, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    stamp_path.touch()


def pin_lower_bounds(pyproject_text: str) -> list[str]:
    """Return each dependency of the project and its extras that has a lower bound, pinned to that bound."""
    import tomllib  # new in Python 3.11, so it must not precede the version check

    project = tomllib.loads(pyproject_text)["project"]
    pins = []
    for requirements in [project["dependencies"], *project["optional-dependencies"].values()]:
        for requirement in requirements:
            specifier, separator, marker = requirement.partition(";")
            if ">=" in specifier:
                pins.append(specifier.replace(">=", "==") + separator + marker)
    return pins


def run_module(environment: Path, arguments: Sequence[str], **variables: str) -> None:
    """Run `python -m` with `arguments` and extra environment `variables`. If it fails, exit with its status."""
    command = [str(get_python_path(environment)), "-m", *arguments]
    exit_status = subprocess.call(command, cwd=PROJECT_DIRECTORY, env=os.environ | variables)
    if exit_status:
        sys.exit(exit_status)


def run_checks(pytest_arguments: Sequence[str]) -> None:
    install_project(DEFAULT_ENVIRONMENT, "all,dev")
    run_module(DEFAULT_ENVIRONMENT, ["ruff", "check"])
    run_module(DEFAULT_ENVIRONMENT, ["ruff", "format", "--check"])
    run_module(DEFAULT_ENVIRONMENT, ["mypy"])
    run_module(DEFAULT_ENVIRONMENT, [*PYTEST_COMMAND, *pytest_arguments])
    if pytest_arguments:
        return
    print("Testing the kernels with bounds checks ...", file=sys.stderr)
    # The cache must be empty, because numba would load the unchecked kernels from it.
    with tempfile.TemporaryDirectory(prefix="rbig-ilp-") as cache_directory:
        arguments = [*PYTEST_COMMAND, *KERNEL_TEST_PATHS]
        run_module(DEFAULT_ENVIRONMENT, arguments, NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=cache_directory)


def run_tests_with_lower_bounds(pytest_arguments: Sequence[str]) -> None:
    if sys.version_info[:2] != MIN_PYTHON_VERSION:
        sys.exit("Run test-oldest with Python 3.11: the oldest dependencies lack wheels for later versions.")
    install_project(OLDEST_ENVIRONMENT, "all,dev", pin_lower_bounds(PYPROJECT_PATH.read_text(encoding="utf-8")))
    # Two versions of numba would overwrite each other's kernels in __pycache__.
    cache_directory = OLDEST_ENVIRONMENT / "numba-cache"
    run_module(OLDEST_ENVIRONMENT, [*PYTEST_COMMAND, *pytest_arguments], NUMBA_CACHE_DIR=str(cache_directory))


def run_cli(arguments: Sequence[str]) -> None:
    install_project(DEFAULT_ENVIRONMENT, "all")
    command = [str(get_python_path(DEFAULT_ENVIRONMENT)), "-m", "rbig_ilp", *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)  # replaces this process, so that only the solver receives SIGINT


def main(arguments: list[str]) -> None:
    if sys.version_info < MIN_PYTHON_VERSION:
        sys.exit("rbig-ilp needs Python 3.11 or later.")
    if arguments[:1] == ["test"]:
        run_checks(arguments[1:])
    elif arguments[:1] == ["test-oldest"]:
        run_tests_with_lower_bounds(arguments[1:])
    else:
        run_cli(arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
