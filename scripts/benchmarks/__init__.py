"""The workloads of `scripts/benchmark.py`, one module per area, and their measurement and input helpers."""
