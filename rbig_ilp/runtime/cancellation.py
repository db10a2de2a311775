"""Cooperative cancellation: by a deadline, by Ctrl-C, or by the owner of speculative work."""

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rbig_ilp.runtime.clock import get_work_time


class CancellationToken:
    """Expires `seconds` after its creation, when it is cancelled, or when its `parent` expires.

    Attributes
    ----------
    cancelled
        Set it to make this token and its descendants expire.
    on_poll
        On a token without a parent: called whenever it or a descendant is polled.
    """

    def __init__(self, seconds: float = math.inf, parent: "CancellationToken | None" = None) -> None:
        self.start_time = get_work_time()
        self.deadline: float = min(self.start_time + seconds, parent.deadline if parent else math.inf)
        self.cancelled = False
        self.on_poll: Callable[[], None] | None = None
        self._ancestors: tuple[CancellationToken, ...] = (*parent._ancestors, parent) if parent else ()

    @property
    def elapsed(self) -> float:
        """The seconds since its creation."""
        return get_work_time() - self.start_time

    @property
    def remaining(self) -> float:
        """The seconds until the deadline; infinite if there is none."""
        return self.deadline - get_work_time()

    @property
    def is_expired(self) -> bool:
        """Whether work under this token should stop."""
        for ancestor in self._ancestors:
            if ancestor.cancelled:
                return True
        return self.cancelled or get_work_time() >= self.deadline

    def poll_should_stop(self) -> bool:
        """Return `is_expired`, at a point where progress may be reported."""
        root = self._ancestors[0] if self._ancestors else self
        if root.on_poll:
            root.on_poll()
        return self.is_expired

    @contextmanager
    def cancel_on_interrupt(self) -> Iterator[None]:
        """Let Ctrl-C cancel this token, unless the program has installed its own handler."""
        is_main_thread = threading.current_thread() is threading.main_thread()
        if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        signal.signal(signal.SIGINT, lambda *_: setattr(self, "cancelled", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
