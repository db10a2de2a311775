import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.runtime.executors import map_capturing_errors, open_executor


def run_tasks(executor, items):
    def divide(item):
        if item == "die":
            os._exit(1)
        if not item:
            raise ZeroDivisionError("no parts")
        return 6 // item

    return [
        (result.value, result.error)
        for result in sorted(map_capturing_errors(executor, divide, items), key=lambda result: result.index)
    ]


def test_any_executor_works_and_an_exception_is_recorded():
    with ThreadPoolExecutor(2) as executor:
        assert run_tasks(executor, [2, 0]) == [(3, None), (None, "ZeroDivisionError: no parts")]


def test_a_local_worker_that_dies_fails_only_its_own_task():
    with open_executor(2) as executor:
        results = run_tasks(executor, [1, "die", 2, 3, 6])
    assert [value for value, _ in results] == [6, None, 3, 2, 1]
    assert "died" in results[1][1]


def test_an_interrupt_ends_running_workers():
    with pytest.raises(KeyboardInterrupt), open_executor(1) as executor:
        worker = executor.submit(os.getpid).result()
        futures = [executor.submit(time.sleep, 600) for _ in range(2)]
        raise KeyboardInterrupt
    assert all(future.done() for future in futures)
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_no_thread_is_left_to_race_with_the_exit(monkeypatch):
    run_thread = threading.Thread.run
    initial_threads = set(threading.enumerate())

    def run_with_slow_feeder_exit(thread):
        run_thread(thread)
        if thread.name == "QueueFeederThread":
            time.sleep(0.2)

    monkeypatch.setattr(threading.Thread, "run", run_with_slow_feeder_exit)
    with open_executor(1) as executor:
        executor.submit(int).result()
    assert set(threading.enumerate()) <= initial_threads


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "from rbig_ilp.runtime.executors import open_executor\n"
        "with open_executor(1) as executor:\n"
        "    print(executor.submit(lambda: 42).result())\n"
    )
    run = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, check=True)
    assert (run.stdout, run.stderr) == ("42\n", "")


@pytest.mark.parametrize("options", [{"workers": 0}, {"workers": 2, "scheduler": ""}])
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError), open_executor(**options):
        pass
