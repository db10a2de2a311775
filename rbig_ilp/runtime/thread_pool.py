"""A work-stealing thread pool.

The owner of a task runs it inline unless another thread has stolen it. So one thread executes exactly the tasks that
many would, and results cannot depend on the thread count.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

ResultType = TypeVar("ResultType")

POLL_INTERVAL_SECONDS = 0.05  # a waiting main thread still reports progress
MAX_THREADS_PER_CORE = 4
MAX_NESTED_STEALS = 16  # a thread that steals while it waits deepens its call stack


@cache
def count_available_cores() -> int:
    """Return the number of cores that the affinity mask and a container's CPU quota allow."""
    import loky  # slow to import, and small solves never start a thread

    return int(loky.cpu_count())


def resolve_thread_count(requested: int | None) -> int:
    """Return the number of threads for the option `threads`."""
    if requested is None:
        return count_available_cores()
    return min(int(requested), MAX_THREADS_PER_CORE * (os.cpu_count() or 1))


class Task(Generic[ResultType]):
    """A function that was submitted to a `WorkStealingPool`."""

    def __init__(self, function: Callable[[], ResultType]) -> None:
        self.function = function
        self.future: Future[ResultType] = Future()


class WorkStealingPool:
    """Starts up to `thread_count` - 1 threads on demand; the submitting thread is the remaining one."""

    def __init__(self, thread_count: int | None) -> None:
        self._requested_thread_count = thread_count
        self._condition = threading.Condition()
        self._queue: dict[Task[Any], None] = {}  # oldest first, which in a tree is the largest subtree
        self._threads: list[threading.Thread] = []
        self._thread_state = threading.local()
        self._is_closed = False

    @cached_property
    def thread_count(self) -> int:
        return resolve_thread_count(self._requested_thread_count)

    def submit(self, function: Callable[[], ResultType]) -> Task[ResultType]:
        """Make `function` available to idle threads. The caller must later cancel it or wait for its result."""
        task = Task(function)
        with self._condition:
            self._queue[task] = None
            if len(self._threads) < self.thread_count - 1 and not self._is_closed:
                thread = threading.Thread(target=self._run_worker_loop, args=(lambda: self._is_closed,), daemon=True)
                self._threads.append(thread)
                thread.start()
            self._condition.notify_all()
        return task

    def try_cancel(self, task: Task[Any]) -> bool:
        """Remove `task` from the queue; return False if a thread has already started it."""
        with self._condition:
            is_queued = task in self._queue
            self._queue.pop(task, None)
            return is_queued

    def wait_for_result(self, task: Task[ResultType], on_wait: Callable[[], object] | None = None) -> ResultType:
        """Run `task` inline, or wait for the thread that stole it.

        With `on_wait`, the waiting thread calls it periodically and steals other tasks.
        """
        if self.try_cancel(task):
            return task.function()
        if on_wait:
            self._run_worker_loop(task.future.done, on_wait)
        return task.future.result()

    def run_all(
        self, functions: Iterable[Callable[[], ResultType]], on_wait: Callable[[], object] | None = None
    ) -> list[ResultType]:
        """Return the results in order. The caller runs every task that is not stolen before it waits for any."""
        tasks = [self.submit(function) for function in functions]
        for task in tasks:
            if self.try_cancel(task):
                task.future.set_result(task.function())
        return [self.wait_for_result(task, on_wait) for task in tasks]

    def close(self) -> None:
        """Join the threads. The tasks that they run must already have been told to stop."""
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()
        for thread in self._threads:
            thread.join()

    def _run_worker_loop(self, is_done: Callable[[], bool], on_wait: Callable[[], object] | None = None) -> None:
        nesting_depth = getattr(self._thread_state, "nesting_depth", 0)
        while True:
            with self._condition:
                if is_done():
                    return
                task = next(iter(self._queue), None) if nesting_depth < MAX_NESTED_STEALS else None
                if task:
                    del self._queue[task]
                else:
                    self._condition.wait(POLL_INTERVAL_SECONDS)
            if task:
                self._thread_state.nesting_depth = nesting_depth + 1
                self._run_stolen_task(task)
                self._thread_state.nesting_depth = nesting_depth
            if on_wait:
                on_wait()

    def _run_stolen_task(self, task: Task[Any]) -> None:
        try:
            task.future.set_result(task.function())
        except BaseException as error:
            task.future.set_exception(error)
        with self._condition:
            self._condition.notify_all()
