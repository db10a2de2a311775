"""Tracking the total cost and lower bound of a solve over time."""

import threading
from collections.abc import Callable

from rbig_ilp.model.result import Progress
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.statistics import SearchStatistics

REPORT_INTERVAL_SECONDS = 0.1
MIN_HISTORY_TIME_RATIO = 1.02  # between every second entry, so that the history grows with the logarithm of the time

ProgressListener = Callable[[float, float], None]


class ProgressTracker:
    """Sums the progress of all components, and calls `callback` from the thread that created it."""

    def __init__(
        self, token: CancellationToken, statistics: SearchStatistics, callback: Callable[[Progress], None] | None
    ) -> None:
        self.cost = 0.0
        self.lower_bound = 0.0
        self.history: list[Progress] = []
        self._token = token
        self._statistics = statistics
        self._callback = callback
        self._last_report_time = 0.0
        self._owner_thread = threading.get_ident()
        self._lock = threading.Lock()
        if callback:
            token.on_poll = self._report_if_due

    def create_listener(self, cost: float) -> ProgressListener:
        """Return the listener of a component that the totals so far include with `cost` and the bound 0."""
        lower_bound = 0.0

        def update_totals(new_cost: float, new_lower_bound: float) -> None:
            nonlocal cost, lower_bound
            with self._lock:
                if new_cost >= cost and new_lower_bound <= lower_bound:
                    return
                self.cost += min(new_cost - cost, 0)
                self.lower_bound += max(new_lower_bound - lower_bound, 0)
                cost = min(cost, new_cost)
                lower_bound = max(lower_bound, new_lower_bound)
                progress = self._get_progress()
                if len(self.history) > 1 and progress.seconds < MIN_HISTORY_TIME_RATIO * self.history[-2].seconds:
                    self.history.pop()
                self.history.append(progress)

        return update_totals

    def finish(self, cost: float, lower_bound: float) -> None:
        """Record and report the final values."""
        self.cost = cost
        self.lower_bound = lower_bound
        self.history.append(self._get_progress())
        if self._callback:
            self._callback(self.history[-1])

    def _get_progress(self) -> Progress:
        return Progress(self._token.elapsed, self.cost, min(self.lower_bound, self.cost), self._statistics.node_count)

    def _report_if_due(self) -> None:
        is_due = self._token.elapsed > self._last_report_time + REPORT_INTERVAL_SECONDS
        if is_due and self._callback and threading.get_ident() == self._owner_thread:
            self._last_report_time = self._token.elapsed
            self._callback(self._get_progress())
