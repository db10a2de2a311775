"""A pool of local worker processes in which a crash fails only its own task."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

import loky
from loky.backend import get_context

Value = TypeVar("Value")

_PARENT_POLL_SECONDS = 0.5
_FEEDER_THREAD_NAME = "QueueFeederThread"  # of every multiprocessing queue
_FEEDER_JOIN_TIMEOUT = 1.0


def _initialize_worker(parent_pid: int) -> None:
    """Leave Ctrl-C and standard output to the parent, and terminate when the parent dies."""
    with suppress(OSError):
        os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(_PARENT_POLL_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    if os.name == "posix":
        threading.Thread(target=watch_parent, daemon=True).start()


def _block_interrupts() -> None:
    """Block SIGINT in this thread. A process that it starts inherits the mask, and so is safe during its imports."""
    if os.name == "posix":
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


class _RecordingContext:
    """loky's multiprocessing context, with a list of the processes that it created."""

    def __init__(self) -> None:
        self._context = get_context()
        self.processes: list[BaseProcess] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def Process(self, *arguments: Any, **keywords: Any) -> BaseProcess:  # the name that multiprocessing prescribes
        process = self._context.Process(*arguments, **keywords)
        self.processes.append(process)
        return process


class IsolatedProcessPool(ThreadPoolExecutor):
    """An executor whose worker processes are replaced when they die.

    A shared process pool would fail every pending task, so each thread drives its own pool of one process. These are
    loky's, which accept lambdas and functions from notebooks, and never run the caller's script a second time.
    """

    def __init__(self, worker_count: int | None = None) -> None:
        super().__init__(worker_count or loky.cpu_count(), initializer=_block_interrupts)
        self._context = _RecordingContext()
        self._pools: dict[int, loky.ProcessPoolExecutor] = {}
        self._lock = threading.Lock()
        self._is_cancelled = False
        self._unrelated_threads = set(threading.enumerate())
        warnings.filterwarnings("ignore", "A worker was restarted", module="loky")  # usual after a large instance

    def submit(self, fn: Callable[..., Value], /, *args: Any, **kwargs: Any) -> Future[Value]:
        return super().submit(self._run_in_process, fn, args, kwargs)

    def _run_in_process(self, function: Callable[..., Value], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Value:
        thread_id = threading.get_ident()
        try:
            with self._lock:
                if self._is_cancelled:
                    raise CancelledError
                if thread_id not in self._pools:
                    self._pools[thread_id] = loky.ProcessPoolExecutor(
                        1, context=self._context, initializer=_initialize_worker, initargs=[os.getpid()]
                    )
                future = self._pools[thread_id].submit(function, *args, **kwargs)
            return future.result()
        except BrokenProcessPool:
            with self._lock:
                self._pools.pop(thread_id).shutdown()
            raise

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Shut down like any executor, but with `cancel_futures` also terminate the running tasks."""
        if cancel_futures:
            with self._lock:
                self._is_cancelled = True
                # loky's kill_workers would also kill descendants, such as a watchdog that removes temporary files.
                for process in self._context.processes:
                    if process.pid is not None:
                        process.terminate()
        super().shutdown(wait, cancel_futures=cancel_futures)
        if wait:
            for pool in self._pools.values():
                pool.shutdown()
            self._context.processes.clear()  # they hold semaphores
            self._join_feeder_threads()

    def _join_feeder_threads(self) -> None:
        """If Python exits while one of these daemon threads releases its semaphores, loky warns of a leak."""
        deadline = time.monotonic() + _FEEDER_JOIN_TIMEOUT
        for thread in set(threading.enumerate()) - self._unrelated_threads:
            if thread.name == _FEEDER_THREAD_NAME:
                thread.join(max(0.0, deadline - time.monotonic()))
