from pathlib import Path

import pytest
from click.testing import CliRunner

import rbig_ilp
from rbig_ilp.cli import main
from rbig_ilp.formats.labels import read_clustering
from rbig_ilp.model.partition import compare_partitions


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, ["generate", *line.split()])


@pytest.mark.parametrize(
    "output", ["x.csv", "x.parquet", "x.gr", "x.net", "x.txt --format cplib", "x.txt --format multicut"]
)
def test_in_every_format_a_noiseless_instance_solves_to_its_truth(run, output):
    assert run(f"--sizes 4,2x3,1 --inside 1 --between 0 -o {output}").exit_code == 0
    instance = rbig_ilp.read(output.split()[0])
    assert (
        compare_partitions(rbig_ilp.solve(instance).labels, read_clustering("x.truth.csv", instance).labels).wrong_pairs
        == 0
    )


def test_a_sparse_file_keeps_the_nodes_without_pairs(run):
    run("--model generalized -n 200 --degree 1 -o x.csv --truth t.csv")
    instance = rbig_ilp.read("x.csv")
    assert (instance.n, len(instance.w), len(read_clustering("t.csv", instance).labels)) == (200, 100, 200)


def test_the_seed_determines_the_output(run):
    assert run("--max-n 9 --seed 1").stdout == run("--max-n 9 --seed 1").stdout != run("--max-n 9 --seed 2").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--inside 0.1", "between < inside"),
        ("-n 100000", "--degree"),
        ("-n 0", "cannot generate 0"),
        ("--sizes 3,a", "'a'"),
        ("--sizes 3 -n 3", "both set"),
        ("--law uniform", "--model generalized"),
        ("--truth x.csv", "both --output and --truth"),
        ("--truth missing/t.csv", "does not exist"),
    ],
)
def test_bad_options_are_explained_and_write_nothing(run, line, message):
    result = run(f"-o x.csv {line}")
    assert (result.exit_code, list(Path().iterdir())) == (2, [])
    assert message in result.stderr
