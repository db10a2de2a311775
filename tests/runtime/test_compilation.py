import importlib
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from rbig_ilp import solve
from rbig_ilp.runtime import compilation
from rbig_ilp.runtime.clock import get_work_time
from tests.solver.graphs import generate_frustrated_instance

KERNEL = (
    "from rbig_ilp.runtime.jit import compile_kernel\n\n@compile_kernel\ndef double(x: int) -> int:\n    return 2 * x\n"
)
SCRIPT = """
import sys
from rbig_ilp.runtime import compilation
compilation.count_available_cores = lambda: 2
sys.executable = sys.argv[1]
compilation.ensure_compiled("toy", "the toy")
print([len(kernel.signatures) for kernel in compilation.find_kernels("toy")])
"""


@pytest.mark.parametrize("executable", [sys.executable, "no-such-python"], ids=["two processes", "one process"])
def test_all_kernels_are_compiled_once_with_or_without_the_second_process(executable, tmp_path):
    (tmp_path / "toy").mkdir()
    for name, source in {"__init__": "", "first": KERNEL, "second": KERNEL}.items():
        (tmp_path / "toy" / f"{name}.py").write_text(source)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, "-c", SCRIPT, executable]
    first, second = (
        subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True) for _ in "12"
    )
    assert (first.stdout.strip(), "compiling the toy" in first.stderr) == ("[1, 1]", True)
    assert (second.returncode, second.stderr) == (0, "")
    environment["NUMBA_CPU_NAME"] = "generic"
    other_cpu = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "compiling the toy" in other_cpu.stderr


def test_a_module_that_another_process_has_claimed_is_skipped(tmp_path, monkeypatch):
    compiled_modules = []
    monkeypatch.setattr(compilation, "_compile_kernels", lambda kernels: compiled_modules.append(kernels[0].__module__))
    (tmp_path / "rbig_ilp.graph.components").touch()
    for _ in range(2):
        compilation.compile_unclaimed_modules("rbig_ilp.graph", str(tmp_path))
    assert compiled_modules == ["rbig_ilp.graph.graph"]


def test_the_work_clock_excludes_compilation():
    @numba.njit
    def add_one(x):
        return x + 1

    pause_times = []

    class ClockProbe(numba.core.event.Listener):
        def on_start(self, _):
            pause_times.append(get_work_time())

        on_end = on_start

    importlib.import_module("rbig_ilp.runtime.jit")
    with numba.core.event.install_listener("numba:compile", ClockProbe()):
        add_one(1)
    assert pause_times[0] == pause_times[-1] < get_work_time()


@pytest.mark.parametrize("engine", ["auto", "highs", "columns"])
def test_the_solver_runs_without_compilation(engine):
    script = (
        "from rbig_ilp import solve; from tests.solver.graphs import generate_frustrated_instance as generate;"
        f"print(*(solve(generate(0, n, density), engine={engine!r}).cost for n, density in ((17, 1), (40, 0.2))))"
    )
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    root = Path(__file__).parents[2]
    output = subprocess.check_output([sys.executable, "-c", script], cwd=root, env=environment, text=True)
    expected = [solve(generate_frustrated_instance(0, n, density)).cost for n, density in ((17, 1), (40, 0.2))]
    assert list(map(float, output.split())) == expected
