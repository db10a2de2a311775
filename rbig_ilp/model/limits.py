"""Size limits, which are checked before time or memory is spent on an input."""

import sys

from rbig_ilp.errors import InputError

MAX_NODES = 10_000_000
MAX_PAIRS = 50_000_000
MAX_LINES = MAX_NODES + MAX_PAIRS
MAX_LINE_BYTES = 20_000_000
MAX_DECOMPRESSED_BYTES = 1_000_000_000
MAX_COLUMNS = 20_000
MAX_WEIGHT = 1e100  # sums and squares of weights stay finite

SPLIT_HINT = "Split the problem into independent blocks."

_M_ARENA_MAX = -8  # the parameter number in glibc's malloc.h


def limit_malloc_arenas() -> None:
    """Under `ulimit -v`, keep glibc from reserving 64 MB for each of polars' threads, which would abort the process."""
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            import ctypes

            if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
                mallopt(_M_ARENA_MAX, 2)


def check_node_count(node_count: int, path: str | None, line: int | None = None) -> None:
    if node_count > MAX_NODES:
        raise InputError(f"{node_count:,} nodes exceed the limit of {MAX_NODES:,}", SPLIT_HINT, path, line)


def check_pair_count(pair_count: int, path: str | None, line: int | None = None) -> None:
    if pair_count > MAX_PAIRS:
        raise InputError(f"{pair_count:,} pairs exceed the limit of {MAX_PAIRS:,}", SPLIT_HINT, path, line)


def check_absent_pair_count(
    node_count: int, absent: float | None, path: str | None, *, is_lower_bound: bool = False
) -> None:
    """Check that all pairs can be stored with the weight `absent`. `node_count` may come from a prefix of the file."""
    if absent and node_count * (node_count - 1) // 2 > MAX_PAIRS:
        nodes = f"at least {node_count:,}" if is_lower_bound else f"{node_count:,}"
        message = f"`absent={absent:g}` weighs all pairs of {nodes} nodes, more than the limit of {MAX_PAIRS:,} pairs"
        raise InputError(message, "Omit `absent`, or split the problem.", path)


def check_complete_graph(
    node_count: int, subject: str, path: str | None, line: int | None = None, hint: str = SPLIT_HINT
) -> None:
    """Check that all pairs can be stored. `subject` names the format that needs them."""
    pair_count = node_count * (node_count - 1) // 2
    if pair_count > MAX_PAIRS:
        message = (
            f"{subject} weighs all {pair_count:,} pairs of {node_count:,} nodes,"
            f" more than the limit of {MAX_PAIRS:,} pairs"
        )
        raise InputError(message, hint, path, line)
