import signal


def pytest_sessionstart():
    """Restore the SIGINT handler: a background job inherits SIG_IGN, but tests interrupt solves with SIGINT."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
