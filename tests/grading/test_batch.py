import hashlib
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import pytest

from rbig_ilp import InputError, Program, bench
from rbig_ilp.grading.candidate_specs import FunctionReference
from rbig_ilp.grading.journal import Journal
from rbig_ilp.runtime.executors import open_executor


@pytest.fixture
def directory(tmp_path):
    """A directory of triangles with the optima 1, 2 and 3."""
    (tmp_path / "in").mkdir()
    for cost in (1, 2, 3):
        (tmp_path / "in" / f"{cost}.csv").write_text(f"left,right,weight\na,b,9\nb,c,{cost}\na,c,-5\n")
    return tmp_path / "in"


@pytest.fixture
def run_batch():
    with ThreadPoolExecutor(1) as executor:
        yield lambda *arguments, **options: bench(*arguments, executor=executor, **options)


def get_column(batch, name, method="rbig-ilp"):
    return [row[name] for row in batch.rows if row["method"] == method]


def test_failures_stay_in_their_rows(run_batch, directory, tmp_path):
    (directory / "0.csv").write_text("left,right,weight\na,b,heavy\n")
    (tmp_path / "2.txt").write_text("a b c\n")
    candidates = tmp_path / "{stem}.txt", Program("false")
    batch = run_batch(
        directory, *candidates, names=["mine", "broken"], heuristics="threshold", engines=["auto", "highs"]
    )
    assert get_column(batch, "cost") == get_column(batch, "cost", "rbig-ilp highs") == [None, 1, 2, 3]
    assert "line 2" in get_column(batch, "error")[0]
    assert get_column(batch, "excess", "threshold") == [None, 4, 3, 2]
    assert get_column(batch, "excess", "mine") == [None, None, 3, None]
    assert get_column(batch, "status", "broken") == ["failed"] * 4


def test_an_interrupted_batch_resumes(run_batch, directory, tmp_path):
    def interrupt(batch):
        if len(batch.finished) == 2:
            raise KeyboardInterrupt

    journal = directory / "journal"
    first = run_batch(directory, journal=journal, progress=interrupt)
    assert (first.interrupted, get_column(first, "cost")) == (True, [1, 2])
    with journal.open("a") as stream:
        stream.write('{"key": "truncated')
    second = run_batch(directory, journal=journal)
    assert (second.resumed_count, second.rows[:2], get_column(second, "cost")) == (2, first.rows, [1, 2, 3])
    assert run_batch(directory, journal=journal).resumed_count == 3
    assert run_batch(directory, journal=journal, fresh=True).resumed_count == 0


def test_nothing_stale_is_resumed(run_batch, directory, tmp_path):
    journal = tmp_path / "journal"
    links = tmp_path / "links.csv"
    run_batch(directory, journal=journal)
    (directory / "1.csv").write_text("left,right,weight\na,b,9\nb,c,0.5\na,c,-5\n")
    batch = run_batch(directory, journal=journal)
    assert (batch.resumed_count, get_column(batch, "cost")) == (2, [0.5, 2, 3])
    for pair, cost in (("a,c", 5), ("b,a\n", 3)):
        links.write_text(f"left,right\n{pair}\n")
        assert get_column(run_batch(directory, journal=journal, must_link=links), "cost")[2] == cost
    for labels, cost in (([0, 0, 0], 5), ([0, 1, 2], 12)):
        batch = run_batch(directory, lambda instance, labels=labels: labels, journal=journal)
        assert get_column(batch, "cost", "<lambda>")[2] == cost


def test_another_file_is_never_taken_for_a_journal(run_batch, directory, tmp_path):
    (tmp_path / "notes").write_text("unrelated\n")
    with pytest.raises(InputError, match="not a journal"):
        run_batch(directory, journal=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "unrelated\n"


def test_a_version_1_journal_is_read(tmp_path):
    shutil.copy(Path(__file__).parent / "samples" / "version-1.journal", tmp_path / "journal")
    (rows,) = Journal(tmp_path / "journal").rows.values()
    assert [(row["status"], row["cost"]) for row in rows] == [("optimal", 2), ("feasible", 5)]


def test_a_dask_worker_that_dies_fails_only_its_file(directory):
    import distributed

    def crash_worker(instance):
        if 2 in instance.w:
            os._exit(1)
        return [0, 0, 0]

    settings = {"scheduler_kwargs": {"dashboard": False, "allowed_failures": 0}, "silence_logs": 100}
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", **settings
        ) as cluster,
        open_executor(scheduler=cluster.scheduler_address) as executor,
    ):
        batch = bench(directory, crash_worker, executor=executor)
    assert get_column(batch, "excess", "crash_worker") == [4, None, 2]
    assert "died" in get_column(batch, "error")[1]


def test_the_journal_keeps_results_if_writing_the_output_fails(run_batch, directory, tmp_path):
    (tmp_path / "out").mkdir()
    options = {"journal": tmp_path / "journal", "outputs": tmp_path / "out" / "rows.csv"}
    with pytest.raises(InputError, match="does not exist"):
        run_batch(
            directory, Program("echo a b c"), progress=lambda batch: shutil.rmtree(tmp_path / "out", True), **options
        )
    (tmp_path / "out").mkdir()
    assert run_batch(directory, Program("echo a b c"), **options).resumed_count == 3
    assert len((tmp_path / "out" / "rows.csv").read_text().splitlines()) == 7


def test_an_edited_function_is_not_resumed(run_batch, directory, tmp_path, monkeypatch):
    def interrupt(batch):
        if batch.finished:
            raise KeyboardInterrupt

    monkeypatch.syspath_prepend(tmp_path)
    source = tmp_path / "edited.py"
    function = FunctionReference("edited:cluster", tmp_path)
    source.write_text("cluster = lambda instance: [0, 0, 0]\n")
    run_batch(directory, function, journal=tmp_path / "journal", progress=interrupt)
    assert run_batch(directory, function, journal=tmp_path / "journal", progress=interrupt).resumed_count == 1
    source.write_text("cluster = lambda instance: range(3)\n")
    assert run_batch(directory, function, journal=tmp_path / "journal").resumed_count == 0


@pytest.mark.parametrize(
    "stored_options",
    [
        {},
        dict.fromkeys(["modularity", "one_per_source", "keep_together", "drop_missing"], "False")
        | dict.fromkeys(["resolution", "previous"], "None"),
    ],
    ids=["python", "command line"],
)
def test_the_cache_keys_of_version_1_resume(run_batch, directory, tmp_path, stored_options):
    path = directory / "1.csv"
    components = [
        version("rbig-ilp"),
        ["rbig-ilp", "pivot"],
        None,
        {"time_limit": 5.0, "gap": 0.0, "threads": 1, "seed": 0},
        stored_options | {"repeats": "'sum'"},
        [str(path), path.stat().st_size, path.stat().st_mtime_ns],
        "Heuristic(name='pivot')",
    ]
    header, line = (Path(__file__).parent / "samples" / "version-1.journal").read_text().splitlines()
    entry = json.loads(line) | {"key": hashlib.sha256(json.dumps(components, sort_keys=True).encode()).hexdigest()}
    (tmp_path / "journal").write_text(f"{header}\n{json.dumps(entry)}\n")
    batch = run_batch(path, heuristics="pivot", time_limit=5.0, repeats="sum", journal=tmp_path / "journal")
    assert (batch.resumed_count, [row["cost"] for row in batch.rows]) == (1, [2, 5])


@pytest.mark.parametrize("parameter", ["outputs", "journal"])
@pytest.mark.parametrize("target", ["in/1.csv", "link.csv", "2.truth", "3.txt", "nodes.csv", "script.sh"])
def test_no_input_is_overwritten(run_batch, directory, tmp_path, parameter, target):
    for name in ("2.truth", "3.txt", "nodes.csv", "script.sh"):
        (tmp_path / name).touch()
    (tmp_path / "link.csv").hardlink_to(directory / "2.csv")
    content = (tmp_path / target).read_bytes()
    candidates = tmp_path / "{stem}.txt", Program(["sh", tmp_path / "script.sh"])
    options = {"truth": tmp_path / "{stem}.truth", "nodes": tmp_path / "nodes.csv", parameter: tmp_path / target}
    with pytest.raises(InputError, match="would overwrite"):
        run_batch(directory, *candidates, **options)
    assert (tmp_path / target).read_bytes() == content


def test_write_refuses_the_inputs_and_the_journal(run_batch, directory, tmp_path):
    batch = run_batch(directory, journal=tmp_path / "journal")
    for path in (directory / "1.csv", tmp_path / "journal"):
        with pytest.raises(InputError, match="would overwrite"):
            batch.write(path)


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "xlsx"])
def test_an_earlier_output_in_the_directory_is_replaced_and_not_solved(run_batch, directory, suffix):
    for _ in range(2):
        assert get_column(run_batch(directory, outputs=directory / f"rows.{suffix}"), "cost") == [1, 2, 3]


def test_rows_name_the_columns_and_carry_the_notes(run_batch, directory, tmp_path):
    (tmp_path / "1.txt").write_text("id,guess,truth\na,1,x\nb,1,X\nc,2,y\n")
    template = tmp_path / "{stem}.txt"
    solver, graded = run_batch(directory / "1.csv", template, truth=template, cluster_column="guess").rows
    assert "truth cluster = 'truth'" in solver["columns"]
    assert "'x' and 'X'" in solver["notes"]
    assert (graded["columns"], graded["excess"]) == ("node = 'id', cluster = 'guess'", 0)
