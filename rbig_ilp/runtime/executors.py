"""Running many tasks on local processes, a Dask cluster or any other `Executor`, with failures recorded."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from rbig_ilp.errors import InputError, MissingExtraError, import_optional
from rbig_ilp.runtime.process_pool import IsolatedProcessPool

Item = TypeVar("Item")
Value = TypeVar("Value")

_CONNECT_TIMEOUT = 10
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class TaskResult(Generic[Value]):
    """The `value` computed for the item at `index`, or else the `error` as text."""

    index: int
    value: Value | None = None
    error: str | None = None


@contextmanager
def open_executor(workers: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """Yield `workers` local processes (default: one per core), or the Dask cluster at the address `scheduler`.

    Local tasks that are unfinished when the block ends are terminated.
    """
    if workers is not None and workers < 1:
        raise InputError(f"`workers` is {workers}", "Give 1 or more.")
    if scheduler is None:
        executor = IsolatedProcessPool(workers)
        try:
            yield executor
        finally:
            executor.shutdown(cancel_futures=True)
        return
    if workers is not None:
        raise InputError("a Dask cluster has its own workers", "Give `workers` or `scheduler`, not both.")
    distributed = import_optional("distributed", "dask")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        hint = "Start one with 'dask scheduler' and give the address that it prints, such as tcp://127.0.0.1:8786."
        raise InputError(f"no Dask scheduler answers at {scheduler}", hint) from error
    with client:
        yield client.get_executor(pure=False)  # by default, equal calls would run only once


def describe_failure(error: BaseException) -> str:
    """Return one line for the error column of a table."""
    if isinstance(error, BrokenProcessPool) or _is_killed_dask_worker(error):
        return "the worker process died, perhaps for lack of memory"
    if isinstance(error, InputError | MissingExtraError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def map_capturing_errors(
    executor: Executor, function: Callable[[Item], Value], items: Iterable[Item]
) -> Generator[TaskResult[Value], None, None]:
    """Yield one result per item, in order of completion. A task that raises or kills its worker stops no other."""
    indexed_items = dict(enumerate(items))
    retry_indices = []
    with closing(_iterate_completed(executor, function, indexed_items)) as futures:
        for index, future in futures:
            if _is_killed_dask_worker(_get_exception(future)) and len(indexed_items) > 1:
                retry_indices.append(index)
            else:
                yield _build_result(index, future)
    # Dask also fails the tasks that were only queued on a killed worker, so each of them runs again in isolation.
    for index in retry_indices:
        with closing(_iterate_completed(executor, function, {index: indexed_items[index]})) as futures:
            yield _build_result(*next(futures))


def _is_killed_dask_worker(error: BaseException | None) -> bool:
    return type(error).__name__ == "KilledWorker"


def _get_exception(future: Future[Value]) -> BaseException | None:
    return CancelledError() if future.cancelled() else future.exception()


def _build_result(index: int, future: Future[Value]) -> TaskResult[Value]:
    error = _get_exception(future)
    return TaskResult(index, future.result()) if error is None else TaskResult(index, error=describe_failure(error))


def _iterate_completed(
    executor: Executor, function: Callable[[Item], Value], items: dict[int, Item]
) -> Generator[tuple[int, Future[Value]], None, None]:
    """Submit all items and yield their futures as they complete. Closing the generator cancels the rest."""
    pending_indices: dict[Future[Value], int] = {}
    completed: SimpleQueue[Future[Value]] = SimpleQueue()
    try:
        for index, item in items.items():
            try:
                future = executor.submit(function, item)
            except BrokenExecutor as error:  # the caller's own pool may break during submission
                future = Future()
                future.set_exception(error)
            pending_indices[future] = index
            future.add_done_callback(completed.put)
        while pending_indices:
            with suppress(Empty):  # once polars is imported, Ctrl-C does not interrupt a wait without a timeout
                future = completed.get(timeout=_POLL_SECONDS)
                yield pending_indices.pop(future), future
    finally:
        for future in pending_indices:
            future.cancel()
