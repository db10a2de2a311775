import sys
from pathlib import Path

# `python scripts/benchmark.py` has this directory on its module search path.
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
