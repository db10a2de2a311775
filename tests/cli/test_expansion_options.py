import json

import pytest

from tests.command_line import run_cli, write_rows, write_weights

PLANTED = ("simulate", "-n", 18, "--clusters", 3, "--inside", 0.62, "--between", 0.38, "--budget", 500)


def test_simulate_prints_the_cost_benefit_table_only_for_searches():
    assert "nodes added" in run_cli(*PLANTED, "--strategy", "everything,hybrid").stdout
    assert "nodes added" not in run_cli(*PLANTED[:-1], 2, "--strategy", "random").stdout


def test_options_reach_the_source_the_tariff_and_the_plan():
    options = "--rounds", 1, "--returned", 1, "--search-cost", 2, "--node-cost", 3, "--weight-cost", 0.5
    (row,) = json.loads(run_cli(*PLANTED, "--strategy", "hybrid", *options, "--json").stdout)["cost_benefit"]
    assert 0 < row["nodes"] <= row["searches"]
    assert row["spent"] == pytest.approx(2 * row["searches"] + 3 * row["nodes"] + 0.5 * row["weights"])


def test_a_table_of_documents_is_a_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = (
        write_weights("a,b,2; c,d,2; b,c,-0.5"),
        "--truth",
        write_rows("truth.csv", "node,cluster; a,1; b,1; c,1; d,1"),
    )
    documents = write_rows("documents.csv", "document,node; cv,a; cv,b; cv,c")
    process = run_cli("simulate", *files, "--budget", 9, "--strategy", "hybrid", "--documents", documents, "--json")
    (row,) = json.loads(process.stdout)["cost_benefit"]
    assert (row["frobenius_before"], row["frobenius"], row["nodes"]) == (8, 0, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("random", "--coverage", 0.5), "needs a strategy that adds nodes"),
        (("hybrid", "--share", 0.5), "inter-cluster"),
        (("hybrid", "--coverage", 2), "--coverage is 2"),
        (("hybrid", "--weight-cost", "nan"), "the cost of a weight"),
        (("hybrid", "--documents", "d.csv"), "nodes of a file"),
    ],
)
def test_options_that_would_do_nothing_or_are_out_of_range_are_refused(options, message):
    assert message in run_cli(*PLANTED, "--strategy", *options, status=2).stderr
