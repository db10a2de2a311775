"""Exit statuses and signal handling. An error gives one message, and never status 1, which is reserved for `verify`."""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType
from typing import Any

import click

from rbig_ilp.cli.output.parameter_names import translate_parameters
from rbig_ilp.errors import InputError, MissingExtraError

EXIT_REJECTED = 1
EXIT_USER_ERROR = 2
EXIT_INTERRUPTED = 130
EXIT_BROKEN_PIPE = 141

# The delay before a swallowed interrupt is raised again, so that the finalizer or callback can return first.
_INTERRUPT_RETRY_SECONDS = 0.01


class UserError(click.ClickException):
    """An error that the user can correct."""

    exit_code = EXIT_USER_ERROR

    def show(self, file: Any = None) -> None:
        with suppress(OSError):  # standard error may be a broken pipe too
            super().show(file)
        _discard_unwritable_output()


def _discard_unwritable_output() -> None:
    """Redirect broken streams to the null device; Python's flush at exit would fail and change the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def translate_errors() -> Iterator[None]:
    """Convert the exceptions that are not bugs into a message and an exit status."""
    try:
        yield
    except (InputError, MissingExtraError) as error:
        raise UserError(translate_parameters(str(error))) from error
    except MemoryError as error:
        raise UserError("There is not enough memory. Split the problem, or use fewer threads or workers.") from error
    except BrokenPipeError:
        _discard_unwritable_output()
        raise click.exceptions.Exit(EXIT_BROKEN_PIPE) from None
    except OSError as error:
        input_error = InputError(error.strerror or str(error), "Check the path and the free space.", error.filename)
        raise UserError(str(input_error)) from error
    except KeyboardInterrupt:
        raise click.exceptions.Exit(EXIT_INTERRUPTED) from None


def _forward_to_sigint_handler(signal_number: int, frame: FrameType | None) -> None:
    handler = signal.getsignal(signal.SIGINT)  # a running solve installs its own
    if not callable(handler):
        handler = signal.default_int_handler
    handler(signal.SIGINT, frame)


@contextmanager
def handle_termination_signals() -> Iterator[None]:
    """Handle SIGTERM and SIGHUP like SIGINT, so that the best result is written and temporary files are removed."""
    if os.name != "posix" or threading.current_thread() is not threading.main_thread():
        yield
        return
    with ExitStack() as stack:
        for signal_number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(signal_number) == signal.SIG_DFL:
                signal.signal(signal_number, _forward_to_sigint_handler)
                stack.callback(signal.signal, signal_number, signal.SIG_DFL)
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
            # A background job ignores SIGINT. Blocking it has the same effect, and lets a solve install its handler.
            previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, previous_mask)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGINT, signal.SIG_IGN)
        yield


@contextmanager
def reraise_swallowed_interrupt() -> Iterator[None]:
    """Raise `KeyboardInterrupt` again if Python discards it in a finalizer or C callback, as while numba compiles."""
    previous_hook = sys.unraisablehook
    swallowed = threading.Event()

    def handle_unraisable(unraisable: Any) -> None:
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            swallowed.set()
            threading.Timer(_INTERRUPT_RETRY_SECONDS, _thread.interrupt_main).start()
        elif not swallowed.is_set():
            previous_hook(unraisable)

    sys.unraisablehook = handle_unraisable
    try:
        yield
    except Exception:
        if swallowed.is_set():  # the error is a consequence of the aborted callback
            raise KeyboardInterrupt from None
        raise
    finally:
        sys.unraisablehook = previous_hook
