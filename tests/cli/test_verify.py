import json
from dataclasses import replace
from fractions import Fraction

import pytest

import rbig_ilp
from rbig_ilp.certificate.writer import write_certificate
from rbig_ilp.formats.problem_loader import load_problem
from tests.command_line import run_cli, write_rows


@pytest.fixture(autouse=True)
def solved_instance(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs.csv").write_text("left,right,weight\na,b,0.3\nb,c,0.1\na,c,-0.2\n")
    run_cli("solve", "pairs.csv", "--certificate", "proof", "-o", "clusters.csv")


def test_what_was_proven_is_printed_exactly():
    output = json.loads(run_cli("verify", "pairs.csv", "proof", "--json").stdout)
    cost, bound, gap = (Fraction(output["exact"][name]) for name in ("cost", "lower_bound", "gap"))
    assert (cost, gap, output["labels"]) == (Fraction(0.1), 1 - bound / cost, {"a": 0, "b": 0, "c": 1})
    assert f"costs less than {bound}" in run_cli("verify", "pairs.csv", "proof", "--clusters", "clusters.csv").stdout


def test_a_rejection_exits_with_1(tmp_path):
    (tmp_path / "other.csv").write_text("node,cluster\na,0\nb,0\nc,0\n")
    run_cli("verify", "pairs.csv", "proof", "--clusters", "other.csv", status=1)
    (tmp_path / "pairs.csv").write_text("left,right,weight\na,b,0.3\nb,c,0.1\na,c,-0.01\n")
    result = run_cli("verify", "pairs.csv", "proof", "--json", status=1)
    assert json.loads(result.stdout)["verified"] is False


@pytest.mark.parametrize("name", ["short", "pairs.csv", "missing", "."])
def test_an_unreadable_certificate_exits_with_2(tmp_path, name):
    (tmp_path / "short").write_bytes((tmp_path / "proof").read_bytes()[:-1])
    run_cli("verify", "pairs.csv", name, status=2)


@pytest.mark.parametrize("options", [["--two-tables", "--one-per-source"], ["--modularity"]])
def test_a_proof_holds_only_with_the_options_of_its_solve(tmp_path, options):
    (tmp_path / "links.csv").write_text("left,right,weight\nx,u,5\nx,v,4\ny,u,3\nz,v,1\n")
    run_cli("solve", "links.csv", "--certificate", "proof", *options)
    run_cli("verify", "links.csv", "proof", *options)
    run_cli("verify", "links.csv", "proof", *options[:-1], status=1)


def test_a_modularity_claim_may_not_hide_the_cost_of_joining_components(tmp_path):
    (tmp_path / "graph.csv").write_text("left,right,weight\na,b,1\nc,d,1\ne,e,0\n")
    instance = load_problem("graph.csv", modularity=True).instance

    def write_claim_of_zero_cost(labels):
        with write_certificate("proof", instance) as writer:
            writer.record_claim(labels, 0, 0, "optimal")

    write_claim_of_zero_cost([0, 0, 1, 1, 1])  # a node without an edge may go anywhere
    assert rbig_ilp.verify("graph.csv", "proof", modularity=True).status == "optimal"
    write_claim_of_zero_cost([0, 0, 0, 0, 1])  # Q is 0 here, and 1/2 at best
    run_cli("verify", "graph.csv", "proof", "--modularity", status=1)
    with pytest.raises(rbig_ilp.Rejected, match="separate components"):
        rbig_ilp.verify("graph.csv", "proof", modularity=True)


def test_an_instance_whose_pairs_are_out_of_order_is_refused():
    instance = rbig_ilp.read("pairs.csv")
    shuffled = replace(instance, u=instance.u[::-1], v=instance.v[::-1])
    with write_certificate("proof", shuffled) as writer:
        writer.record_claim([0, 0, 0], 0.2, 0, "time_limit")
    with pytest.raises(rbig_ilp.InputError, match="sorted"):
        rbig_ilp.verify(shuffled, "proof")


def test_the_columns_of_the_clusters_file_are_named_and_can_be_chosen():
    table = write_rows("table.csv", "node,first,second; a,1,1; b,1,2; c,2,2")
    arguments = ["verify", "pairs.csv", "proof", "--clusters", table]
    assert "--cluster-column" in run_cli(*arguments, status=2).stderr
    assert "cluster = 'first'" in run_cli(*arguments, "--cluster-column", "first").stdout
    assert "cluster = 'second'" in run_cli(*arguments, "--cluster-column", "second", status=1).stdout
    output = json.loads(run_cli(*arguments, "--cluster-column", "first", "--json").stdout)
    assert output["clusters_file"]["columns"] == {"node": "node", "cluster": "first"}
