import csv
import json
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from rbig_ilp import InputError, read, solve
from rbig_ilp.queries import Answer, AnswerLog, Session, with_answers
from tests.command_line import format_clusters, run_cli, solve_to_json, write_probabilities, write_rows

SAMPLES = Path(__file__).parent / "samples"
ASK = ("ask", "pairs.csv", "--log", "log.db")
DISJOINT_PAIRS = "a,b,0.45; c,d,0.4; e,f,0.3"


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_logged_answers():
    with AnswerLog("log.db", read("pairs.csv"), create=False) as log:
        return [(answer.left, answer.right, answer.text) for answer in log.read_answers()]


def get_clustering(*options):
    return format_clusters(json.loads(run_cli(*ASK, "--budget", 0, "--json", *options).stdout))


def write_oracle_program(body):
    Path("judge.py").write_text(f"import sys\nleft, right = sys.argv[1:]\n{body}")
    return shlex.join([sys.executable, "judge.py"])


def test_an_undone_answer_is_removed_from_the_file_and_the_clustering():
    write_probabilities(DISJOINT_PAIRS)
    messages = run_cli(*ASK, stdin="yes\nundo\nquit\n").stderr
    assert "1 pair joined" in messages and "Undid 'yes' about a and b" in messages
    assert (read_logged_answers(), get_clustering()) == ([], "a|b|c|d|e|f")


def test_answers_of_an_earlier_run_can_be_undone():
    write_probabilities(DISJOINT_PAIRS)
    run_cli(*ASK, stdin="y\nn\n?\n")
    run_cli(*ASK, "--undo", 1)
    run_cli(*ASK, stdin="z\ny\nq\n")
    assert read_logged_answers() == [("a", "b", "yes"), ("c", "d", "yes")]


def test_an_exhausted_loop_is_reported_and_exits_normally():
    write_probabilities("a,b,0.6")
    assert "Nothing is left to ask" in run_cli(*ASK, "-o", "out.csv", stdin="what\nNo\n").stderr
    assert Path("out.csv").read_text().split() == ["node,cluster", "a,0", "b,1"]
    assert "Question" not in run_cli(*ASK, stdin="").stderr


def test_a_logs_answers_apply_to_a_plain_solve():
    write_probabilities(DISJOINT_PAIRS)
    run_cli(*ASK, stdin="y\nn\nn\n")
    constrained, refitted = (solve(with_answers(read("pairs.csv"), "log.db", refit=refit)) for refit in (False, True))
    assert (constrained.labels.tolist(), constrained.cost) == ([0, 0, 1, 2, 3, 4], pytest.approx(0.2007, abs=1e-4))
    assert format_clusters({"labels": dict(zip(refitted.nodes, refitted.labels, strict=True))}) == get_clustering()
    assert format_clusters(solve_to_json("pairs.csv", "--log", "log.db")) == "a b|c|d|e|f"
    assert format_clusters(solve_to_json("pairs.csv", "--log", "log.db", "--refit")) == get_clustering()


def test_records_are_shown_side_by_side_as_plain_text():
    write_probabilities("007,NA,0.5")
    write_rows("records.csv", "name,id; [/bold]Ann,007; An\x1b[2Jn,NA; Other,8")
    prompt_text = run_cli(*ASK, "--records", "records.csv", stdin="").stderr
    assert ["name", "[/bold]Ann", "An\\x1b[2Jn"] in [line.split() for line in prompt_text.splitlines()]


@pytest.mark.parametrize("other", ["a,b,0.45; c,d,0.4; e,g,0.3", "a,b,0.45; c,d,0.4; e,f,0.9"])
def test_the_log_of_another_instance_is_refused_but_row_order_does_not_matter(other):
    write_probabilities(DISJOINT_PAIRS)
    run_cli(*ASK, stdin="y\n")
    write_probabilities(other)
    assert "another instance" in run_cli(*ASK, stdin="y\n", status=2).stderr
    write_probabilities("f,e,0.3; c,d,0.4; a,b,0.45")
    assert read_logged_answers() == [("a", "b", "yes")]


def test_a_file_that_is_no_log_is_refused_and_left_unchanged():
    write_probabilities(DISJOINT_PAIRS)
    with closing(sqlite3.connect("log.db")) as database:
        database.execute("CREATE TABLE mine (x)")
    for content in (Path("log.db").read_bytes(), b"x", b"left,right,answer\n" * 50):
        Path("log.db").write_bytes(content)
        assert "no answer log" in run_cli(*ASK, stdin="y\n", status=2).stderr
        assert Path("log.db").read_bytes() == content


def test_a_version_1_log_opens_and_a_later_one_is_refused():
    shutil.copy(SAMPLES / "pairs.csv", "pairs.csv")
    shutil.copy(SAMPLES / "answers-v1.db", "log.db")
    assert read_logged_answers() == [("a", "b", "yes"), ("c", "d", "no"), ("007", "NA", "unsure")]
    assert "a b" in get_clustering().split("|")
    with closing(sqlite3.connect("log.db")) as database:
        database.execute("PRAGMA user_version = 2")
    assert "later release" in run_cli(*ASK, status=2).stderr


def test_a_second_writer_is_stopped():
    instance = read(write_probabilities(DISJOINT_PAIRS))
    with AnswerLog("log.db", instance) as first, AnswerLog("log.db", instance) as second:
        first.append(Answer("a", "b", True))
        with pytest.raises(InputError, match="another run"):
            second.append(Answer("a", "b", False))
    assert read_logged_answers() == [("a", "b", "yes")]


def test_a_second_writer_is_stopped_after_the_first_has_replaced_an_answer():
    instance = read(write_probabilities(DISJOINT_PAIRS))
    with AnswerLog("log.db", instance) as first:
        first.append(Answer("a", "b", True))
        with AnswerLog("log.db", instance) as second:
            second.read_answers()
            first.remove_last()
            first.append(Answer("c", "d", True))
            with pytest.raises(InputError, match="another run"):
                second.append(Answer("c", "d", False))
    assert read_logged_answers() == [("c", "d", "yes")]


def test_a_batch_is_written_as_text_and_imported_once():
    write_probabilities("=1+1,007,0.45; c,d,0.4; e,f,0.3")
    write_rows("records.csv", "node,name; =1+1,@x; 007,y")
    run_cli(*ASK, "--batch", "batch.csv", "--records", "records.csv")
    rows = list(csv.reader(Path("batch.csv").read_text().splitlines()))
    assert rows[1] == ["'007", "'=1+1", "", "y", "'@x", "0"]
    assert "may hold answers" in run_cli(*ASK, "--batch", "batch.csv", status=2).stderr

    rows[1][2], rows[2][2] = " Yes", "n"
    Path("batch.csv").write_text("\r\n".join(map(";".join, rows)), encoding="utf-8-sig")
    assert "2 answers saved, 0 known already, 1 row left empty" in run_cli(*ASK, "--answers", "batch.csv").stderr
    assert "0 answers saved, 2 known" in run_cli(*ASK, "--answers", "batch.csv", "--batch", "batch.csv").stderr
    assert read_logged_answers() == [("007", "=1+1", "yes"), ("c", "d", "no")]
    assert [line[:3] for line in Path("batch.csv").read_text().split()[1:]] == ["e,f"]


@pytest.mark.parametrize(
    ("row", "message"),
    [("a,c,no", "(a, b), (b, c)"), ("a,c,perhaps", "perhaps"), ("a,zed,yes", "zed"), ("a,a,yes", "itself")],
)
def test_a_batch_with_a_bad_row_saves_nothing(row, message):
    write_probabilities(DISJOINT_PAIRS)
    write_rows("batch.csv", f"left,right,answer; a,b,yes; b,c,yes; {row}")
    error = run_cli(*ASK, "--answers", "batch.csv", status=2).stderr
    assert "line 4" in error and message in error
    assert read_logged_answers() == []


def test_exported_answers_transfer_to_new_scores():
    write_probabilities(DISJOINT_PAIRS)
    run_cli(*ASK, "--error-rate", 0.1, stdin="y\n")
    run_cli(*ASK, "--export", "answers.csv")
    Path("log.db").unlink()
    instance = read(write_probabilities("a,b,0.2; b,c,0.5"))
    run_cli(*ASK, "--answers", "answers.csv")
    with AnswerLog("log.db", instance) as log:
        assert log.read_answers() == [Answer("a", "b", True, 0.1)]


def test_costs_affect_the_questions_and_exhaust_the_budget():
    write_probabilities(DISJOINT_PAIRS)
    write_rows("costs.csv", "left,right,cost; b,a,5; c,d,2")
    assert "budget is spent" in run_cli(*ASK, "--costs", "costs.csv", "--budget", 3, stdin="n\n" * 3).stderr
    assert sorted(read_logged_answers()) == [("c", "d", "no"), ("e", "f", "no")]


def test_a_program_gets_the_ids_as_they_are():
    write_probabilities("$(touch made),a b,0.45; c,d,0.4")
    run_cli(
        *ASK, "--command", write_oracle_program("print('thinking'); print((left, right) == ('$(touch made)', 'a b'))")
    )
    assert read_logged_answers() == [("$(touch made)", "a b", "yes"), ("c", "d", "no")]
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("failing_statement", "message"),
    [("print('eh')", "'eh'"), ("sys.exit(3)", "status 3"), ("__import__('time').sleep(60)", "more than")],
)
def test_a_program_that_fails_stops_the_run_with_earlier_answers_kept(failing_statement, message):
    write_probabilities(DISJOINT_PAIRS)
    program = write_oracle_program(f"print('yes') if left == 'a' else {failing_statement}")
    assert message in run_cli(*ASK, "--command", program, "--command-timeout", 2, status=2).stderr
    assert read_logged_answers() == [("a", "b", "yes")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_in_a_terminal_a_kill_or_ctrl_c_loses_no_answer_and_none_is_asked_again():
    pexpect = pytest.importorskip("pexpect")
    write_probabilities(f"{DISJOINT_PAIRS}; g,h,0.1")

    def answer_in_terminal(pairs):
        child = pexpect.spawn(sys.executable, ["-m", "rbig_ilp", *ASK, "-o", "out.csv"], timeout=300, encoding="utf-8")
        for pair in pairs:
            child.expect(rf"{pair[0]} +{pair[1]}\s+Same\?")
            child.sendline("n")
            child.expect("Saved")
        child.expect(r"uit: ")
        return child

    child = answer_in_terminal(["ab", "cd"])
    child.kill(signal.SIGKILL)
    child.close()
    child = answer_in_terminal(["ef"])
    child.sendintr()
    child.expect(pexpect.EOF)
    child.close()
    assert (child.exitstatus, len(read_logged_answers()), Path("out.csv").exists()) == (130, 3, True)


def test_kills_at_any_moment_lose_no_answer_that_was_reported_saved():
    write_probabilities(";".join(f"a{i},b{i},0.4" for i in range(1000)))
    command = [sys.executable, "-m", "rbig_ilp", *ASK, "--strategy", "uncertainty"]
    saved_answers = []
    for delay in (0, 0.011, 0.037):
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
            child.stdin.write("y\n" * 300)
            child.stdin.flush()
            next(line for line in child.stderr if line.startswith("Saved"))
            time.sleep(delay)
            child.kill()
            reported = 1 + child.stderr.read().count("Saved")
        before = saved_answers
        saved_answers = read_logged_answers()
        assert saved_answers[: len(before)] == before and len(set(saved_answers)) == len(saved_answers)
        assert len(saved_answers) - len(before) in (reported, reported + 1)


def test_the_output_has_every_record_and_the_log_opens_with_or_without_the_records():
    write_probabilities("a,b,0.45")
    write_rows("records.csv", "id,name; 007,Zoe; a,Ann; b,Anne; x,Max")
    messages = run_cli(*ASK, "--records", "records.csv", "-o", "out.csv", stdin="y\n").stderr
    assert "2 records without a pair" in messages
    assert Path("out.csv").read_text().split() == ["node,cluster", "a,0", "b,0", "007,1", "x,2"]
    assert get_clustering("--records", "records.csv") == "007|a b|x"
    assert get_clustering() == "a b"


def test_a_log_can_be_used_from_other_threads():
    instance = read(write_probabilities(DISJOINT_PAIRS))
    with AnswerLog("log.db", instance) as log, ThreadPoolExecutor(4) as pool:
        session = Session(instance, log=log)
        pool.submit(session.record, Answer("a", "b", True)).result()
        list(pool.map(log.append, [Answer("c", "d", None)] * 20))
        assert len(pool.submit(log.read_answers).result()) == 21
    assert read_logged_answers()[0] == ("a", "b", "yes")


@pytest.mark.parametrize("output_flag", ["-o", "--export", "--log"])
@pytest.mark.parametrize("input_flag", ["--records", "--costs", "--answers", "--nodes", "--must-link", "--cannot-link"])
def test_no_output_replaces_an_input(input_flag, output_flag):
    write_probabilities(DISJOINT_PAIRS)
    Path("input.csv").write_text("left,right\na,b\n")
    assert "is both" in run_cli(*ASK, input_flag, "input.csv", output_flag, "input.csv", status=2).stderr
    assert Path("input.csv").read_text() == "left,right\na,b\n"
