"""Compiling all kernels of some packages at once, so that no later solve stops to compile one."""

import gc
import os
import pkgutil
import sys
import tempfile
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from subprocess import DEVNULL, Popen
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numba
import numpy as np
from llvmlite import binding as llvm

from rbig_ilp.runtime.clock import WORK_CLOCK
from rbig_ilp.runtime.jit import compile_kernel
from rbig_ilp.runtime.thread_pool import count_available_cores

Packages = str | tuple[str, ...]

SOLVER_PACKAGES = ("rbig_ilp.graph", "rbig_ilp.solver")
# Few solves need its kernels, so it is compiled only when it is named itself.
CONSTRAINT_PACKAGE = "rbig_ilp.solver.constraints"

_compilation_lock = threading.Lock()


@compile_kernel
def _locate_cache() -> None:
    """Never called: numba reports its cache directory only for a kernel."""


def _to_numba_type(annotation: Any, dimension_count: int = 1) -> Any:
    if get_origin(annotation) is Annotated:
        return _to_numba_type(*get_args(annotation))
    if annotation is np.random.Generator:
        return numba.typeof(np.random.default_rng(0))
    if annotation in (int, float, bool):
        return numba.typeof(annotation())
    last_argument = get_args(annotation)[-1]  # the scalar type from NumPy 2.5 on, and its dtype before
    scalar_type = (get_args(last_argument) or [last_argument])[0]
    return numba.types.Array(numba.from_dtype(np.dtype(scalar_type)), dimension_count, "C")


def _to_package_names(packages: Packages) -> tuple[str, ...]:
    return (packages,) if isinstance(packages, str) else packages


def get_kernel_signature(kernel: Any) -> tuple[Any, ...]:
    """Return the argument types that the annotations of `kernel` declare."""
    hints = get_type_hints(kernel.py_func, include_extras=True)
    return tuple(_to_numba_type(annotation) for name, annotation in hints.items() if name != "return")


def find_kernels(packages: Packages = SOLVER_PACKAGES) -> list[Any]:
    """Import every module of `packages` and return the kernels that they define."""
    modules = [
        import_module(module_info.name)
        for package in _to_package_names(packages)
        for module_info in pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
        if package == CONSTRAINT_PACKAGE or not module_info.name.startswith(CONSTRAINT_PACKAGE)
    ]
    return [
        value
        for module in modules
        for value in vars(module).values()
        if numba.extending.is_jitted(value) and value.__module__ == module.__name__
    ]


def compile_unclaimed_modules(packages: Packages, claim_directory: str) -> None:
    """Compile each module that no other process has claimed, so that no two write the cache of one kernel.

    The largest modules come first, which lets the processes finish at about the same time.
    """
    kernels_by_module: dict[str, list[Any]] = {}
    for kernel in find_kernels(packages):
        kernels_by_module.setdefault(kernel.__module__, []).append(kernel)
    for module in sorted(kernels_by_module, key=lambda name: -_count_bytecode(kernels_by_module[name])):
        try:
            Path(claim_directory, module).touch(exist_ok=False)
        except FileExistsError:
            continue
        _compile_kernels(kernels_by_module[module])


def _count_bytecode(kernels: list[Any]) -> int:
    return sum(len(kernel.py_func.__code__.co_code) for kernel in kernels)


def _compile_kernels(kernels: list[Any]) -> None:
    for kernel in kernels:
        kernel.compile(get_kernel_signature(kernel))


@contextmanager
def _compile_in_subprocess(packages: Packages, claim_directory: str) -> Iterator[None]:
    """Fill the cache from a subprocess while the block runs. If the subprocess fails, only time is lost."""
    script = (
        f"import gc; gc.set_threshold(*{gc.get_threshold()}); from {__name__} import compile_unclaimed_modules;"
        f"compile_unclaimed_modules({packages!r}, {claim_directory!r}); gc.freeze()"
    )
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
        "NUMBA_CACHE_DIR": numba.config.CACHE_DIR,
    }
    process = None
    if count_available_cores() > 1 and not hasattr(sys, "frozen"):  # a frozen program's executable is not Python
        with suppress(OSError):
            command = [sys.executable, "-P", "-c", script]
            process = Popen(command, env=environment, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
    try:
        yield
        if process:
            process.wait()
    finally:
        if process:
            process.kill()
            process.wait()


def _get_marker_path(packages: Packages) -> Path:
    """Return a path whose name changes with everything that invalidates numba's cache, the target CPU included."""
    directories = [Path(import_module(package).__path__[0]) for package in _to_package_names(packages)]
    statuses = [path.stat() for directory in directories for path in sorted(directory.rglob("*.py"))]
    timestamps = [(status.st_mtime_ns, status.st_size) for status in statuses]
    target = [numba.config.CPU_NAME, numba.config.CPU_FEATURES, llvm.get_process_triple(), llvm.get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot list the features of every CPU
        target.append(llvm.get_host_cpu_features().flatten())
    checksum = zlib.crc32(repr((timestamps, target, numba.__version__, sys.version)).encode())
    return Path(_locate_cache.stats.cache_path) / f"compiled-{checksum:08x}"  # type: ignore[attr-defined]


@cache
def ensure_compiled(packages: Packages = SOLVER_PACKAGES, subject: str = "the solver") -> None:
    """Compile the kernels of `packages` unless they are cached, announcing it on standard error as `subject`."""
    if numba.config.DISABLE_JIT:
        return
    marker_path = _get_marker_path(packages)
    with _compilation_lock:
        if marker_path.exists():
            return
        print(f"rbig-ilp: compiling {subject}. This happens once and takes up to half a minute.", file=sys.stderr)
        WORK_CLOCK.start_pause()
        try:
            with tempfile.TemporaryDirectory(prefix="rbig-ilp-") as claims, _compile_in_subprocess(packages, claims):
                compile_unclaimed_modules(packages, claims)
            _compile_kernels(find_kernels(packages))
        finally:
            WORK_CLOCK.finish_pause()
        marker_path.touch()
