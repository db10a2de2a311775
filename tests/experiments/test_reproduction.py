import polars as pl
import pytest
from click.testing import CliRunner

from rbig_ilp.cli import main
from rbig_ilp.experiments import STUDY_NAMES, Settings, five_node_example, reproduce

SMALL_SETTINGS = {"samples": 10, "structures": 2, "nodes": 12, "repeats": 5, "queries": 5}


def test_every_study_gives_a_plot_its_data_and_its_claims_in_the_report(tmp_path):
    completed_names = []
    studies = reproduce(tmp_path, image_format="svg", progress=completed_names.append, **SMALL_SETTINGS)
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert list(studies) == completed_names == STUDY_NAMES
    for name, study in studies.items():
        assert (tmp_path / f"{name}.svg").stat().st_size and f"({name}.svg)" in report
        assert pl.read_csv(tmp_path / f"{name}.csv").height == len(study.to_rows())
        assert all(f"| {claim.text} | **{claim.verdict}** | {claim.evidence} |" in report for claim in study.claims)
    assert " nan" not in report
    assert (
        "m+ = 0.333" in studies["figure5"].claims[1].evidence and "m+ = 0.462" in studies["figure5"].claims[3].evidence
    )
    assert "turns positive at m+ = 0.50" in studies["figure6"].claims[1].evidence


def test_figure_2_has_the_reference_costs_and_its_verdicts_follow_the_weights(monkeypatch):
    study = five_node_example.run_figure_2(Settings())
    assert [row["D"] for row in study.to_rows()[::10]] == pytest.approx([0.5, 0.2, 0.3] * 2)
    assert [claim.verdict for claim in study.claims[2:]] == ["does not hold"] * 2 + ["holds"] * 2
    monkeypatch.setitem(five_node_example.WEIGHTS, "DE", -0.2)
    assert [claim.verdict for claim in five_node_example.run_figure_2(Settings()).claims[2:]] == ["holds"] * 4


def run_reproduce(output_directory, options):
    return CliRunner().invoke(main, ["reproduce", "-o", str(output_directory), *options.split()])


def test_the_seed_determines_the_files(tmp_path):
    def generate_files(seed):
        assert "1/1 five-criteria" in run_reproduce(tmp_path, f"--only five-criteria --samples 10 --seed {seed}").stderr
        return {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    assert generate_files(1) == generate_files(1) != generate_files(2)


@pytest.mark.parametrize(
    ("options", "message"), [("--only figure9", "figure7a"), ("--samples 1", "--samples is 1"), ("", "would be lost")]
)
def test_bad_usage_is_rejected_before_anything_is_written(tmp_path, options, message):
    (tmp_path / "report.md").write_text("mine")
    result = run_reproduce(tmp_path, options)
    assert result.exit_code == 2 and message in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_two_outputs_that_are_one_file_are_rejected(tmp_path):
    (tmp_path / "figure3.csv").write_text("mine")
    (tmp_path / "figure4.csv").hardlink_to(tmp_path / "figure3.csv")
    result = run_reproduce(tmp_path, "--only figure3,figure4")
    assert result.exit_code == 2 and "this file is both" in result.stderr
    assert (tmp_path / "figure3.csv").read_text() == "mine"


def test_worker_processes_return_the_same_studies_in_the_same_order(tmp_path):
    serial = reproduce(tmp_path / "serial", only=["figure4", "figure3"], workers=1)
    parallel = reproduce(tmp_path / "parallel", only=["figure4", "figure3"], workers=2)
    assert list(serial) == list(parallel) == ["figure3", "figure4"]
    assert (tmp_path / "serial" / "report.md").read_bytes() == (tmp_path / "parallel" / "report.md").read_bytes()
