"""Runs each workload at a tiny size. No test asserts on a duration."""

import shlex
import shutil
from pathlib import Path

import click
import numpy as np
import polars as pl
import pytest
from benchmark import main
from benchmarks import measurement
from benchmarks.features import FEATURES
from benchmarks.shapes import SHAPES, generate_shape
from benchmarks.table import print_table
from click.testing import CliRunner

from rbig_ilp.model.partition import find_connected_components
from tests.command_line import run_cli

INSTANCES = Path(__file__).resolve().parents[2] / "instances"


@pytest.fixture(autouse=True)
def use_temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_workload(command):
    """Return the printed table as a dict from column name to cells."""
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in result.stdout.splitlines())
    return {name: list(cells) for name, cells in zip(header, zip(*rows, strict=True), strict=True)}


def write_files(directory, contents):
    Path(directory).mkdir()
    for name, text in contents.items():
        Path(directory, name).write_text(text)


@pytest.fixture
def labelled_directory():
    """The optimum cuts the edge (b, c), as the truth does; the components at 0.5 join all three records."""
    pairs = "left,right,probability\na,b,0.9\nb,c,0.6\na,c,0.1\n"
    write_files("triangle", {"pairs.csv": pairs, "truth.csv": "node,cluster\na,1\nb,1\nc,2\n"})
    return "triangle"


def test_table_is_markdown_with_thousands_separators(capsys):
    print_table([{"Name": "a", "Count": 1200}, {"Name": "b", "Count": 3}])
    assert capsys.readouterr().out == "| Name | Count |\n|---|--:|\n| a | 1,200 |\n| b | 3 |\n"


def test_growth_is_normalised_to_a_tenfold_size():
    growth = measurement.GrowthTracker()
    assert list(growth.add_measurement(10, 1.0, 1.0).values()) == ["", ""]
    assert list(growth.add_measurement(1000, 100.0, 4.0).values()) == ["10.0×", "2.0×"]


def test_peak_memory_excludes_the_harness():
    allocation = np.ones(300_000_000, np.uint8)
    assert 0 < measurement.run_cli("--help").peak_gigabytes < allocation.nbytes / 1e9


def test_unexpected_exit_status_aborts_with_the_error_output():
    with pytest.raises(click.ClickException, match=r"(?s)status 2, expected 0.*--unknown-option"):
        measurement.run_cli("--unknown-option")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("features unknown", "no feature name starts with 'unknown'"),
        ("suites . --suite unknown", "unknown suite 'unknown'"),
        ("suites .", "contains no instance"),
        ("coreference .", "expected at least 2 directories"),
    ],
)
def test_invalid_arguments_give_an_error_message(command, message):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code != 0
    assert message in result.stderr


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_are_connected_and_have_conflicts(shape):
    unit_instance = generate_shape(shape, 30, "unit")
    real_instance = generate_shape(shape, 30, "real")
    is_positive = unit_instance.w > 0
    assert find_connected_components(30, unit_instance.u[is_positive], unit_instance.v[is_positive]).max() == 0
    assert set(unit_instance.w) == {-1, 1}
    assert np.array_equal(np.sign(real_instance.w), unit_instance.w)
    assert len(set(real_instance.w)) == len(real_instance.w)


def test_shapes_reports_the_optimum_and_the_growth():
    table = run_workload("shapes chain --weights unit --size 100 --size 10")
    assert table["Status"] == ["optimal", "optimal"]
    assert table["Cost"] == ["4.0", "49.0"]  # clusters of two consecutive nodes cut n / 2 - 1 edges
    assert [cell.endswith("×") for cell in table["Memory per 10× size"]] == [False, True]


@pytest.mark.parametrize(
    ("command", "column", "expected_cells"),
    [
        ("startup help solve --repeats 1", "Case", ["help", "solve"]),
        ("command theory error --sizes 2x2 --steps 2", "Command", ["theory error --sizes 2x2 --steps 2"]),
        ("records --size 200", "Status", ["optimal"]),
        ("time-limit --size 300 --time-limit 0.05", "Status", ["time_limit"]),
        ("oversized-input node-count absent-pairs --records 20000", "Case", ["node-count", "absent-pairs"]),
        ("batch --files 2 --nodes 5", "Files", ["2"]),
        ("features format-pace --size 10", "Sizes", ["10 pairs"]),
        ("reoptimization --size 20 --changes 2", "Change", ["weight", "constraint"] * 2),
        ("query-latency --nodes 16 --records 50 --questions 2", "Questions", ["2"] * 4),
        ("expansion beta --repeats 1", "`everything`", ["0.0"]),
    ],
)
def test_workloads_run_on_generated_inputs(command, column, expected_cells):
    assert run_workload(command)[column] == expected_cells


def test_grading_gives_the_same_excess_cost_in_every_format():
    excess_costs = run_workload("grading --records 200")["Excess cost"]
    assert excess_costs == [excess_costs[0]] * 4
    assert float(excess_costs[0]) > 0


def test_strategies_reduce_the_error_on_planted_instances():
    table = run_workload("strategies --strategy likeliest --budget 1 --budget 0 --repeats 1")
    assert list(table) == ["Strategy", "0", "1"]
    assert int(table["1"][0]) < int(table["0"][0])


# `bench` starts worker processes and `reproduce` is slow at any size; all simulations share `prepare_simulate`.
FAST_FEATURES = [name for name in FEATURES if not name.startswith(("bench", "reproduce", "simulate"))]


@pytest.mark.parametrize("name", [*FAST_FEATURES, "simulate-all-expansions"])
def test_feature_commands_and_calls_accept_their_inputs(name):
    feature = FEATURES[name]
    case = feature.prepare(feature.sizes[0])
    input_files = set(Path().iterdir())
    result = run_cli(*shlex.split(case.command))
    assert result.stdout or set(Path().iterdir()) > input_files
    for call in case.calls:
        call()


def test_suites_follow_directories_or_a_manifest():
    write_files("data", {"empty.txt": ""})
    shutil.copy(INSTANCES / "triangles.gr", "data")
    shutil.copy(INSTANCES / "people.csv", "data")
    assert run_workload("suites data")["Proven"] == ["2 of 2"]
    Path("data/known.csv").write_text("suite,file\npace,triangles.gr\nrecords,people.csv\n")
    assert run_workload("suites data --suite records")["Suite"] == ["records"]
    assert run_workload("certificates data")["Verified optimal"] == ["1 of 1", "1 of 1", "2 of 2"]


def test_modularity_of_two_disjoint_edges_is_one_half():
    write_files("networks", {"two-edges.net": "*Vertices 4\n*Edges\n1 2\n3 4\n"})
    assert run_workload("modularity networks")["Q"] == ["0.50000"]


def test_linkage_counts_the_wrong_pairs_of_each_method(labelled_directory):
    table = run_workload(f"linkage {labelled_directory}")
    assert table["Components at 0.5"] == ["2"]
    assert table["Heuristic"] == table["Optimum"] == ["0"]


def test_strategies_shift_the_weights_of_labelled_data(labelled_directory):
    table = run_workload(f"strategies {labelled_directory} --strategy auto --shift 10 --budget 0 --budget 1")
    assert (table["0"], table["1"]) == (["2"], ["0"])


def test_coreference_sums_the_held_out_names():
    truth = np.arange(8) // 4
    u, v = np.triu_indices(8, 1)
    same = (truth[u] == truth[v]).astype(int)
    features = pl.DataFrame({"left": u, "right": v, "similarity": 4 * same + u / 10, "same": same}).write_csv()
    labels = pl.DataFrame({"node": np.arange(8), "cluster": truth}).write_csv()
    for name in ("first", "second"):
        write_files(name, {"features.csv": features, "truth.csv": labels})
    table = run_workload("coreference first second")
    assert table["same name"] == ["16", "16", "32"]
    assert table["solved"] == ["0", "0", "0"]
