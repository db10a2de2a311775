"""The decorators that compile hot loops with numba."""

import tempfile
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from rbig_ilp.runtime.clock import WORK_CLOCK

Function = TypeVar("Function", bound=Callable[..., Any])
Scalar = TypeVar("Scalar", bound=np.generic)

# Widens an index in a kernel, where `int` would keep its 32 bits and compile each callee a second time.
as_int64 = cast(Callable[[Any], int], np.int64)


def to_kernel_layout(array: NDArray[Any], dtype: type[Scalar]) -> NDArray[Scalar]:
    """Return a contiguous, writable array of `dtype`. Any other layout would compile a kernel again."""
    return np.require(array, dtype, ["C", "W"])


class _CompilerLockListener(event.Listener):
    """Pauses the work clock: numba holds its compiler lock both to compile and to load from the cache."""

    def on_start(self, _: event.Event) -> None:
        WORK_CLOCK.start_pause()

    def on_end(self, _: event.Event) -> None:
        WORK_CLOCK.finish_pause()


event.register("numba:compiler_lock", _CompilerLockListener())


@cache
def _create_temporary_cache() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="rbig-ilp-")


def _compile(function: Function, fastmath: bool) -> Function:
    if numba.config.DISABLE_JIT:  # hashes rely on integer wraparound, about which NumPy would warn
        return np.errstate(over="ignore")(function)
    decorate = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, fastmath=fastmath)
    try:
        return cast(Function, decorate(function))
    except RuntimeError:  # neither the package directory nor the user's cache is writable
        numba.config.CACHE_DIR = _create_temporary_cache().name
        return cast(Function, decorate(function))


def compile_kernel(function: Function) -> Function:
    """Compile with strict arithmetic, cached and without the GIL.

    The cache does not detect edits to a callee in another file, so kernels call only kernels of their own file.
    """
    return _compile(function, fastmath=False)


def compile_fastmath_kernel(function: Function) -> Function:
    """Like `compile_kernel`, but float operations may be reordered. Never use it for a bound."""
    return _compile(function, fastmath=True)
