import csv
import json
import math
import os
import signal
import subprocess
import sys
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from rbig_ilp.cli import main
from rbig_ilp.solver.api import solve
from tests.command_line import format_clusters, run_cli, solve_to_json, write_probabilities, write_rows, write_weights

COMMAND = [sys.executable, "-m", "rbig_ilp", "solve"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_hard_instance():
    signs = np.random.default_rng(0).choice([-1, 1], 19900)
    return write_weights(";".join(f"{a},{b},{w}" for (a, b), w in zip(combinations(range(200), 2), signs, strict=True)))


def recompute_cost(labels):
    rows = list(csv.reader(Path("pairs.csv").read_text().splitlines()))[1:]
    return sum(abs(float(w)) for a, b, w in rows if (labels[a] == labels[b]) != (float(w) > 0))


def write_links(name, rows):
    return f"--{name}", write_rows(f"{name}.csv", f"left,right;{rows}")


def read_pair_table(path):
    rows = csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines())
    return [
        (row["left"], row["right"], float(row["weight"]), row["left_cluster"], row["right_cluster"], row["overruled"])
        for row in rows
    ]


def test_the_summary_says_what_was_found_and_proven():
    text = run_cli("solve", write_weights("a,b,3; b,c,1; a,c,-2")).stdout
    assert "1, the weight of the disagreements: 1 positive pair cut, 0 negative pairs joined" in text
    assert "optimal: no clustering costs less" in text
    assert "cluster 0  a, b\ncluster 1  c\n" in text


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("p cep 3 2; 1 2; 2 3", "edits 1; objective (31), which counts each pair twice, 2"),
        ("3; 3 -2; 1", "within-cluster weight 3;"),
        ("MULTICUT; 0 1 3; 1 2 1; 0 2 -2", "multicut objective -1;"),
    ],
)
def test_summary_shows_the_conventional_objective_of_the_format(rows, expected):
    assert expected in run_cli("solve", write_rows("input.txt", rows)).stdout


def test_json_holds_the_result_and_the_distance_from_the_truth():
    output = solve_to_json(
        write_weights("a,b,3; b,c,1; a,c,-2"), "--truth", write_rows("truth.csv", "node,cluster;a,x;b,y;c,y")
    )
    assert [output[key] for key in ("status", "cost", "lower_bound", "gap")] == ["optimal", 1, 1, 0]
    assert (output["labels"], output["wrong_pairs"], output["frobenius"]) == ({"a": 0, "b": 0, "c": 1}, 2, 4)


def test_the_truth_may_hold_records_without_a_pair_but_must_hold_all_nodes():
    result = run_cli(
        "solve", write_weights("a,b,1; b,c,-1"), "--truth", write_rows("truth.csv", "node,cluster;a,x;b,x;c,y;dee,y")
    )
    assert "1 wrong pair (1 missed, 0 false)" in result.stdout
    assert "dee" in result.stderr
    assert (
        "'c'"
        in run_cli("solve", "pairs.csv", "--truth", write_rows("truth.csv", "node,cluster;a,x;b,x"), status=2).stderr
    )


def test_piped_clusters_are_not_mixed_with_the_summary():
    result = run_cli("solve", "-", "-o", "-", stdin="left,right,weight\n007,NA,1\n7,NA,-1\n")
    assert sorted(result.stdout.splitlines()) == ["007,1", "7,0", "NA,1", "node,cluster"]
    assert "optimal" in result.stderr


def test_written_clusters_serve_as_start_and_truth():
    run_cli("solve", write_weights("=1+1,007,2; 007,[/a],1; =1+1,[/a],-3"), "-o", "out.csv")
    output = solve_to_json("pairs.csv", "--start", "out.csv", "--truth", "out.csv")
    assert (format_clusters(output), output["wrong_pairs"]) == ("007 =1+1|[/a]", 0)


def test_control_characters_in_ids_are_escaped():
    assert "a\\x07b" in run_cli("solve", write_weights("a\x07b,c,1; c,d,-1")).stdout


def test_scores_that_round_to_one_are_distinguished_by_their_match_weights():
    file = write_rows("pairs.csv", "unique_id_l,unique_id_r,match_probability,match_weight;a,b,1.0,70;b,c,1.0,55")
    output = solve_to_json(file, *write_links("cannot-link", "a,c"))
    assert (format_clusters(output), output["cost"]) == ("a b|c", pytest.approx(55 * math.log(2)))


def test_a_non_edge_has_weight_zero():
    assert format_clusters(solve_to_json(write_probabilities("a,b,0.8; b,c,0.7"))) == "a b c"


def test_without_negative_evidence_a_note_names_connected_components():
    result = run_cli("solve", write_weights("a,b,1; b,c,1; d,e,1"), "--json")
    assert format_clusters(json.loads(result.stdout)) == "a b c|d e"
    assert "connected components" in result.stderr
    assert "connected components" not in run_cli("solve", "pairs.csv", *write_links("cannot-link", "a,c")).stderr


def test_a_link_that_chains_two_entities_is_cut():
    output = solve_to_json(write_probabilities("a,b,0.95; b,c,0.7; a,c,0.02"))
    assert (format_clusters(output), round(output["cost"], 3)) == ("a b|c", 0.847)


def test_one_to_one_linking_may_discard_the_best_score():
    file = write_probabilities("x,u,0.9; x,v,0.85; y,u,0.8")
    assert format_clusters(solve_to_json(file, *write_links("cannot-link", "x,y;u,v"))) == "u y|v x"
    assert format_clusters(solve_to_json(file, "--one-per-source")) == "u y|v x"


def test_a_must_link_overrides_a_score():
    assert format_clusters(solve_to_json(write_probabilities("a,b,0.01"), *write_links("must-link", "a,b"))) == "a b"


def test_contradicting_constraints_are_named():
    arguments = *write_links("must-link", "ann,bob;bob,cy"), *write_links("cannot-link", "ann,cy")
    message = run_cli("solve", write_weights("ann,bob,1; bob,cy,1"), *arguments, status=2).stderr
    assert all(node in message for node in ("ann", "bob", "cy"))


def test_no_default_gap_hides_a_better_answer():
    output = solve_to_json(write_weights("a,b,1000000; b,c,1000001; a,c,-3000000"))
    assert (format_clusters(output), output["cost"], output["status"]) == ("a|b c", 1000000, "optimal")


def test_tied_optima_give_the_same_labels_in_any_row_order():
    outputs = [solve_to_json(write_weights(";".join(rows))) for rows in permutations(["a,b,1", "c,b,1", "a,c,-1"])]
    for output in outputs:
        assert (output["cost"], output["status"], output["labels"]) == (1, "optimal", outputs[0]["labels"])


def test_a_long_chain_is_one_cluster():
    assert solve_to_json(write_weights(";".join(f"{i},{i + 1},1" for i in range(49_999))))["clusters"] == 1


@pytest.mark.parametrize(
    ("rows", "count", "cost"),
    [
        ("p cep 3 0", 3, 0),
        ("p cep 1 0", 1, 0),
        ("left,right,weight; a,a,1", 1, 0),
        ("left,right,weight; a,b,-1; b,c,-2", 3, 0),
        ("left,right,weight; a,b,3e-9; b,c,1e-9; a,c,-2e-9", 2, 1e-9),
        ("left,right,weight; a,b,3e9; b,c,1e9; a,c,-2e9", 2, 1e9),
    ],
)
def test_degenerate_inputs_solve(rows, count, cost):
    output = solve_to_json(write_rows("input.txt", rows))
    assert (output["status"], output["clusters"], output["cost"]) == ("optimal", count, cost)
    assert "optimal" in run_cli("solve", "input.txt", "--pairs", "out.csv").stdout


@pytest.mark.parametrize(
    ("rows", "location"),
    [
        ("p cep 3 3; 1 2; 2 3; 1", "input.txt"),
        ("p cep 3 3; 1 2", "input.txt"),
        ("4; 1 -2 3; 4", "input.txt"),
        ("left,right,weight; a,b,1; b,c,nan", "input.txt, line 3"),
        ("MULTICUT; 0 1 inf", "input.txt, line 2"),
        ("p cep 3 1; 1 4", "input.txt, line 2"),
        (",a,b; a,0,1; b,-1,0", "symmetric"),
        ("", "input.txt"),
    ],
)
def test_bad_input_gets_one_message_and_keeps_the_old_output(rows, location):
    result = run_cli("solve", write_rows("input.txt", rows), "-o", write_rows("out.csv", "kept"), status=2)
    assert location in result.stderr
    assert (len(result.stderr.splitlines()), result.stdout, Path("out.csv").read_text()) == (1, "", "kept\n")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("-o nowhere/out.csv", "does not exist"),
        ("--certificate .", "directory"),
        ("-o pairs.csv", "both the input and --output"),
        ("-o out.csv --pairs ./out.csv", "both --output (out.csv) and --pairs"),
        ("-o out.json", "--json"),
        ("-o - --json", "standard output"),
        ("--plot-matrix out.txt", ".png"),
        ("--time-limit nan", "finite"),
        ("--gap 5", "range"),
        ("--threads 0", "range"),
        ("--truth absent.csv", "absent.csv"),
        ("--resolution 2", "--modularity"),
        ("--keep-together", "--previous"),
    ],
)
def test_bad_usage_is_found_before_the_solve(arguments, expected, monkeypatch):
    monkeypatch.setattr("rbig_ilp.solver.api.solve", None)
    assert expected in run_cli("solve", write_weights("a,b,1"), *arguments.split(), status=2).stderr


def test_a_time_limit_gives_the_best_clustering_and_its_bound():
    output = solve_to_json(write_hard_instance(), "--time-limit", 0.5)
    assert output["status"] == "time_limit"
    assert 0 <= output["lower_bound"] < output["cost"] == recompute_cost(output["labels"])


def test_a_gap_limit_is_not_called_optimal():
    output = solve_to_json(write_hard_instance(), "--gap", 0.9)
    assert output["status"] == "gap_limit"
    assert 0 < output["gap"] <= 0.9


def test_the_summary_gives_the_fraction_of_nodes_proven():
    with Path(write_hard_instance()).open("a") as file:
        file.writelines(f"a{i},b{i},1\n" for i in range(300))
    text = run_cli("solve", "pairs.csv", "--time-limit", 0.3).stdout
    assert "not proven: the time limit" in text
    assert "600 of 800 nodes (75%)" in text


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_ctrl_c_writes_the_best_result():
    pexpect = pytest.importorskip("pexpect")
    arguments = [*COMMAND[1:], write_hard_instance(), "-o", "out.csv"]
    child = pexpect.spawn(COMMAND[0], arguments, env={**os.environ, "TERM": "xterm"}, timeout=180, encoding="utf-8")
    try:
        child.expect(r"cost [\d,]+  bound [\d,]+  gap [\d.]+%  tree nodes")
        child.kill(signal.SIGINT)
        remaining_output = child.read()
        assert child.wait() == 130
    finally:
        child.close(force=True)
    labels = dict(list(csv.reader(Path("out.csv").read_text().splitlines()))[1:])
    assert f"{recompute_cost(labels):,.0f}, the weight of the disagreements" in remaining_output
    assert "Ctrl-C ended the search" in remaining_output
    assert "Traceback" not in remaining_output


def test_help_loads_no_heavy_library():
    code = (
        "import sys; from rbig_ilp.cli import COMMANDS, main; [main.get_command(None, name) for name in COMMANDS];"
        "print({'numpy', 'polars', 'numba', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_overruled_pairs_are_marked():
    run_cli("solve", write_weights("a,b,3; b,c,1; a,c,-2"), "--pairs", "all.csv", "--overruled", "overruled.csv")
    expected = [("a", "b", 3, "0", "0", ""), ("a", "c", -2, "0", "1", ""), ("b", "c", 1, "0", "1", "cut")]
    assert read_pair_table("all.csv") == expected
    assert read_pair_table("overruled.csv") == expected[2:]


def test_ids_in_the_pair_table_are_not_formulas():
    run_cli("solve", write_weights("=1+1,@b,3"), "--pairs", "all.csv")
    cells = list(csv.reader(Path("all.csv").read_text(encoding="utf-8-sig").splitlines()))[1]
    assert "1+1" in cells[0]
    assert not any(cell.startswith(("=1", "@")) for cell in cells)


@pytest.mark.parametrize("options", [[], ["--one-per-source"], ["--modularity", "--resolution", 1.5]])
def test_verify_accepts_the_certificate_under_the_same_options_only(options):
    file = write_weights("x,u,9; x,v,8; y,u,7; z,v,2; z,w,4")
    run_cli("solve", file, "--certificate", "proof", *options)
    run_cli("verify", file, "proof", *options)
    run_cli("verify", file, "proof", *([] if options else ["--one-per-source"]), status=1)


def test_earlier_clusters_keep_their_ids_when_only_new_pairs_are_given():
    previous = write_rows("out.csv", "node,cluster; m,7; n,7; p,3")
    assert (
        "--keep-together" in run_cli("solve", write_weights("a,n,2; b,p,-1"), "--previous", previous, status=2).stderr
    )
    text = run_cli("solve", "pairs.csv", "--previous", previous, "--keep-together", "-o", previous).stdout
    assert sorted(Path(previous).read_text().splitlines()) == ["a,7", "b,8", "m,7", "n,7", "node,cluster", "p,3"]
    assert "1 unchanged, 1 grown, 0 regrouped, 1 new" in text


def test_explain_gives_the_reason_and_the_cost_of_the_opposite():
    file = write_weights("a,b,3; b,c,1; a,c,-2")
    text = run_cli("explain", file, "a", "b").stdout
    assert all(phrase in text for phrase in ("are together", "a -[3]- b", "raises the cost by 2 (proven)"))
    assert "positive weight 1, negative weight 2" in run_cli("explain", file, "b", "c").stdout
    assert json.loads(run_cli("explain", file, "b", "c", "--json").stdout)["extra_cost"] == 1
    assert "would violate" in run_cli("explain", file, "a", "b", *write_links("must-link", "a,b")).stdout
    assert "no node 'z'" in run_cli("explain", file, "a", "z", status=2).stderr


def test_logged_answers_bind_solve_and_explain():
    file = write_probabilities("a,b,0.95; b,c,0.7; a,c,0.02")
    run_cli("ask", file, "--log", "log.db", "--answers", write_rows("answers.csv", "left,right,answer; a,b,no"))
    assert format_clusters(solve_to_json(file, "--log", "log.db")) == "a|b c"
    labels = solve_to_json(file, "--log", "log.db", "--refit")["labels"]
    assert labels["a"] != labels["b"]
    assert "would violate" in run_cli("explain", file, "a", "b", "--log", "log.db").stdout
    assert "both --log and --output" in run_cli("solve", file, "--log", "log.db", "-o", "log.db", status=2).stderr
    assert "--log" in run_cli("solve", file, "--refit", status=2).stderr


def test_start_may_be_an_edit_list():
    file = write_rows("input.txt", "p cep 4 3; 1 2; 2 3; 3 4")
    assert solve_to_json(file, "--start", write_rows("edits.txt", "2 3"), "--time-limit", 0)["cost"] == 1


@pytest.mark.parametrize("column", ["value", "similarity", "probability"])
def test_modularity_takes_any_values_as_edge_weights(column):
    file = write_rows("edges.csv", f"source,target,{column}; a,b,0.4; c,d,0.4; b,c,0.2")
    assert solve_to_json(file, "--modularity")["modularity"] == pytest.approx(0.3)


def test_ids_that_the_terminal_cannot_encode_are_escaped():
    result = CliRunner(charset="cp1252").invoke(main, ["solve", write_weights("李,b,1; b,c,-1")])
    assert (result.exit_code, "\\u674e" in result.stdout) == (0, True)


def test_explain_json_keeps_its_keys():
    output = json.loads(run_cli("explain", write_weights("a,b,3; b,c,1; a,c,-2"), "b", "c", "--json").stdout)
    assert (output["pull"], output["push"], output["chain"], output["tied"]) == (1, 2, [], False)


def test_refit_reports_cost_and_disagreements_for_the_input_weights():
    file = write_weights("a,b,3; b,c,2; a,c,1; d,e,-4")
    answers = write_rows("answers.csv", "left,right,answer; a,b,yes; b,c,no; d,e,yes")
    run_cli("ask", file, "--log", "log.db", "--answers", answers)
    arguments = [file, "--log", "log.db", "--refit"]
    output = solve_to_json(*arguments, "--overruled", "overruled.csv", "--pairs", "all.csv", "--certificate", "proof")
    assert format_clusters(output) == "a b|c|d e"
    assert (output["cost"], output["cut_pairs"], output["joined_pairs"]) == (7, 2, 1)
    assert (output["status"], output["lower_bound"], output["proven_share"]) == ("feasible", 0, 0)
    assert output["refitted"]["status"] == "optimal"
    assert [
        (left, right, weight, change) for left, right, weight, _, _, change in read_pair_table("overruled.csv")
    ] == [
        ("d", "e", -4, "joined"),
        ("b", "c", 2, "cut"),
        ("a", "c", 1, "cut"),
    ]
    assert [row[2] for row in read_pair_table("all.csv")] == [3, 1, 2, -4]
    text = run_cli("solve", *arguments).stdout
    assert "7, the weight of the disagreements" in text
    assert "not proven for the input's weights" in text
    assert "refitted" in run_cli("verify", file, "proof", *arguments[1:]).stderr


def test_summary_and_json_name_the_columns_of_every_table():
    file = write_rows("pairs.csv", "id_l,id_r,weight; a,b,3; b,c,1; a,c,-2")
    truth = write_rows("truth.csv", "id,community; a,x; b,x; c,y")
    start = write_rows("start.csv", "node,cluster; a,0; b,1; c,1")
    arguments = [file, "--truth", truth, "--start", start]
    output = solve_to_json(*arguments)
    assert output["columns"] == {"left": "id_l", "right": "id_r", "value": "weight"}
    assert output["truth"]["columns"] == {"node": "id", "cluster": "community"}
    assert output["start"]["columns"] == {"node": "node", "cluster": "cluster"}
    text = run_cli("solve", *arguments).stdout
    assert all(phrase in text for phrase in ("left = 'id_l'", "cluster = 'community'", "cluster = 'cluster'"))


@pytest.mark.parametrize("flag", ["--truth", "--start", "--previous"])
def test_cluster_column_resolves_an_ambiguous_table(flag):
    table = write_rows("clusters.csv", "node,first,second; a,1,1; b,1,2; c,2,2")
    arguments = [write_weights("a,b,1; b,c,1; a,c,-1"), flag, table]
    assert "--cluster-column" in run_cli("solve", *arguments, status=2).stderr
    for column, expected in (("first", "a b|c"), ("second", "a|b c")):
        output = solve_to_json(*arguments, "--cluster-column", column)
        if flag == "--previous":  # both columns hold an optimum, so the previous clustering is kept
            assert format_clusters(output) == expected
        else:
            assert output[flag.removeprefix("--")]["columns"]["cluster"] == column


def test_notes_on_the_truth_are_shown():
    truth = write_rows("truth.csv", "node,cluster; a,Smith; b,smith; c,Jones")
    assert "'smith'" in run_cli("solve", write_weights("a,b,1; b,c,-1"), "--truth", truth).stderr


@pytest.mark.parametrize(("reading_seconds", "expected_limit"), [(3, 7), (9, 5)])
def test_reading_is_deducted_from_the_time_limit_by_work_time(reading_seconds, expected_limit, monkeypatch):
    time_limits = []

    def record_time_limit(problem, *, solve_options, **keywords):
        time_limits.append(solve_options.time_limit)
        return solve(problem)

    monkeypatch.setattr("rbig_ilp.cli.commands.solve.get_work_time", iter([0, reading_seconds]).__next__)
    monkeypatch.setattr("rbig_ilp.solver.api.solve", record_time_limit)
    run_cli("solve", write_weights("a,b,1"), "--time-limit", 10)
    assert time_limits == [expected_limit]
