"""Run a command, and print its exit status, output and resource usage as JSON.

Usage: python launcher.py ADDRESS_SPACE_LIMIT COMMAND...    (the limit is in bytes; 0 means none)

A child's peak resident set size starts at that of its parent, so the harness cannot be the parent of a measured
process. This program imports only the standard library and takes its place.
"""

import json
import resource
import subprocess
import sys
import time

BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def main() -> None:
    address_space_limit = int(sys.argv[1])
    if address_space_limit:
        resource.setrlimit(resource.RLIMIT_AS, (address_space_limit, address_space_limit))
    start_time = time.perf_counter()
    process = subprocess.run(sys.argv[2:], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    measurement = {
        "seconds": time.perf_counter() - start_time,
        "peak_gigabytes": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * BYTES_PER_RSS_UNIT / 1e9,
        "exit_status": process.returncode,
        "stdout": process.stdout,
        "stderr": process.stderr,
    }
    json.dump(measurement, sys.stdout)


if __name__ == "__main__":
    main()
