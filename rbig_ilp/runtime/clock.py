"""A monotonic clock that excludes the time spent compiling kernels or loading them from the cache."""

import threading
from time import perf_counter


class _PausableClock:
    """Pauses may nest and may overlap across threads; the clock runs while none is active."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pause_count = 0
        # One tuple, so that readers need no lock: the excluded seconds, and the start of the active pause.
        self._state: tuple[float, float | None] = (0.0, None)

    def get_time(self) -> float:
        excluded_seconds, pause_start = self._state
        return (perf_counter() if pause_start is None else pause_start) - excluded_seconds

    def start_pause(self) -> None:
        with self._lock:
            self._pause_count += 1
            if self._pause_count == 1:
                self._state = (self._state[0], perf_counter())

    def finish_pause(self) -> None:
        with self._lock:
            self._pause_count -= 1
            excluded_seconds, pause_start = self._state
            if self._pause_count == 0 and pause_start is not None:
                self._state = (excluded_seconds + perf_counter() - pause_start, None)


WORK_CLOCK = _PausableClock()


def get_work_time() -> float:
    """Return seconds since an arbitrary origin. Every reported duration and every time limit uses this clock."""
    return WORK_CLOCK.get_time()
