import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from rbig_ilp import InputError
from rbig_ilp.coreference import Citations, compute_pair_features, resolve
from rbig_ilp.coreference.documents import DocumentCorpus, TitleIndex
from rbig_ilp.formats import read_clusters
from tests.command_line import run_cli, solve_to_json

ROOT = Path(__file__).parents[2]
CITATIONS, TRAIN, DOCUMENTS, TRUTH = (
    ROOT / "instances" / f"citations{suffix}.csv" for suffix in ("", "-labelled", "-documents", "-truth")
)
TINY = pl.DataFrame(
    {
        "ID": ["1", "2", "3", "4", "5"],
        "Name": ["Ann Ode", "Ode, A.", "Al Ode", "Bo Pine", "B. Pine"],
        "Authors": ["Ann Ode; Bo Pine", "Ode, A. and Pine, B.", "Al Ode", "Ann Ode; Bo Pine", None],
        "Title": [
            "Knots in long ropes",
            "Ropes of étude, again",
            "Editorial",
            "Knots in long ropes",
            "Sailing the seas",
        ],
        "Journal": ["Rigging", "RIGGING", None, "Rigging", "NA"],
        "Year": ["2001", "2011-05", "n.d.", "2001", None],
    }
)


def test_features_compare_citations_within_a_name_only():
    citations = Citations.read(TINY)
    u, v = citations.enumerate_pairs()
    features = {name: values.tolist() for name, values in compute_pair_features(citations, u, v).items()}
    assert list(zip(u, v, strict=True)) == [(0, 1), (0, 2), (1, 2), (3, 4)]
    assert features["shared_coauthors"] == [math.log(2), 0, 0, 0]
    assert features["same_venue"] == [1, 0, 0, 0]
    assert features["other_given_name"] == [0, 1, 0, 0]
    assert features["year_gap"] == [0.5, 0, 0, 0]
    once, twice, thrice = np.log(6 / np.array([1, 2, 3])) ** 2  # "ropes" is the one shared word, in three titles
    assert features["title_cosine"] == pytest.approx(
        [thrice / math.sqrt((3 * twice + thrice) * (3 * once + thrice)), 0, 0, 0]
    )


def test_a_document_matches_each_block_of_which_it_contains_two_complete_titles():
    texts = [
        "KNOTS in long\nropes. Ropes of etude again; Editorial. Sailing the seas",
        "Knots in long ropes; Sailing the seaside",
    ]
    index = TitleIndex(Citations.read(TINY), DocumentCorpus.read(pl.DataFrame({"id": ["x", "y"], "text": texts})))
    assert [(match.document, match.citations.tolist()) for match in index.matches] == [(0, [0, 1]), (0, [3, 4])]
    assert index.search_pairs(*index.citations.enumerate_pairs()).tolist() == [True, False, False, True]


def test_each_stage_lowers_the_error_and_the_truth_changes_nothing():
    resolution = resolve(CITATIONS, train=TRAIN, documents=DOCUMENTS, truth=TRUTH)
    errors = [stage.score.wrong_pairs for stage in resolution.stages]
    assert len(errors) == 5 and errors == sorted(errors, reverse=True) and errors[-1] < 0.75 * errors[2]
    assert resolution.stages[3].spent <= len(resolution.labels) / 2 and resolution.stages[4].spent <= len(
        resolution.labels
    )
    assert resolution.model.answers["search"]["hit"] < 0 < resolution.model.answers["search"]["miss"]
    assert len(set(zip(resolution.labels, resolution.citations.blocks, strict=True))) == resolution.stages[-1].people
    without_truth = resolve(pl.read_csv(CITATIONS).reverse(), train=TRAIN, documents=DOCUMENTS)
    assert (without_truth.labels == resolution.labels).all()


def test_many_names_are_searched_in_batches_within_the_budget(monkeypatch):
    monkeypatch.setattr("rbig_ilp.coreference.searching.MIN_PAIRS_PER_BATCH", 1)
    people = pl.read_csv(TRUTH).select(id="node", person="cluster").head(20)
    table = pl.read_csv(CITATIONS).join(people, on="id", how="left")
    resolution = resolve(table, train=TRAIN, documents=DOCUMENTS, truth=TRUTH, budget=80)
    assert 60 < resolution.stages[-1].spent <= 80
    assert resolution.stages[-1].score.wrong_pairs < resolution.stages[2].score.wrong_pairs
    assert len(set(zip(resolution.labels, resolution.citations.blocks, strict=True))) == resolution.stages[-1].people
    for links, together in ((resolution.instance.must_link, True), (resolution.instance.cannot_link, False)):
        assert set(resolution.labels[links[:, 0]] == resolution.labels[links[:, 1]]) == {together}


def test_given_people_are_learned_from_and_kept():
    table = pl.read_csv(TRAIN).with_columns(person=pl.when(pl.int_range(pl.len()) % 2 == 0).then("person"))
    resolution = resolve(table)
    cluster = dict(zip(resolution.citations.ids, resolution.labels, strict=True))
    known = {(person, cluster[id]) for id, person in table.drop_nulls("person").select("id", "person").rows()}
    assert len(known) == len({person for person, _ in known}) == len({label for _, label in known})


def test_a_column_that_the_citations_lack_is_not_learned_from():
    theta = resolve(pl.read_csv(CITATIONS).drop("coauthors"), train=TRAIN).model.theta
    assert theta["shared_coauthors"] == theta["coauthor_cosine"] == 0 > theta["title_cosine"]


def test_names_that_occur_once_need_no_solving():
    assert resolve(TINY[2:4], train=TRAIN, documents=DOCUMENTS).labels.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TINY.drop("Name"), {}, "no column name"),
        (TINY.with_columns(ID=pl.lit("1")), {}, "row 2, the id '1' is repeated"),
        (TINY.with_columns(Name=pl.lit("Ann Ode and Bo Pine")), {}, "is not one name"),
        (TINY.with_columns(booktitle=pl.lit("x")), {}, "'Journal' and 'booktitle' could each hold the venue"),
        (TINY.with_columns(author_id=1, cluster=2), {}, "'author_id' and 'cluster' could each hold the person"),
        (TINY.with_columns(title=pl.lit("x")), {}, "'Title' and 'title' could each hold the title"),
        (TINY, {"documents": pl.DataFrame({"id": ["x"], "content": ["a"], "body": ["b"]})}, "each hold the text"),
        (TINY, {}, "nothing to learn from"),
        (TINY, {"budget": 3}, "no documents"),
        (TINY, {"train": TRAIN, "documents": pl.DataFrame({"id": ["x"], "text": ["Hello"]})}, "`train_documents`"),
        (TINY, {"train": TRAIN, "truth": TRUTH}, "fewer than two"),
    ],
)
def test_invalid_input_is_rejected_with_its_cause(table, options, message):
    with pytest.raises(InputError, match=message):
        resolve(table, **options)


def test_the_command_writes_people_and_an_instance_with_the_same_optimum(tmp_path):
    people = tmp_path / "people.csv"
    pairs = tmp_path / "pairs.csv"
    arguments = "coreference", CITATIONS, "--train", TRAIN, "--truth", TRUTH
    output = json.loads(run_cli(*arguments, "-o", people, "--pairs", pairs, "--json").stdout)
    assert read_clusters(people) == {id: str(label) for id, label in output["labels"].items()}
    assert solve_to_json(pairs, "--truth", TRUTH)["wrong_pairs"] == output["stages"][-1]["wrong_pairs"]
    assert "documents added" in run_cli(*arguments, "--documents", DOCUMENTS, "--budget", 10).stdout
    assert "both the input and --output" in run_cli("coreference", people, "-o", people, status=2).stderr


@pytest.mark.parametrize("output_flag", ["--output", "--pairs"])
@pytest.mark.parametrize("input_flag", ["--train", "--documents", "--train-documents", "--truth"])
def test_no_output_replaces_an_input(tmp_path, input_flag, output_flag):
    path = tmp_path / "input.csv"
    path.write_text("mine")
    result = run_cli("coreference", CITATIONS, input_flag, path, output_flag, path, status=2)
    assert f"both {input_flag} and {output_flag}" in result.stderr
    assert path.read_text() == "mine"


def test_the_standard_column_name_takes_precedence_over_an_alias_with_a_note():
    citations = Citations.read(TINY.with_columns(key=pl.lit("x")))
    assert list(citations.ids) == ["1", "2", "3", "4", "5"]
    assert citations.notes == ("Read the id from column 'ID', not from column 'key'.",)


def test_the_column_author_is_the_name_only_if_no_other_column_is():
    expected = Citations.read(TINY)
    for names in ({"Name": "author"}, {"Authors": "author"}):
        citations = Citations.read(TINY.rename(names))
        assert (citations.names, citations.coauthors, citations.notes) == (expected.names, expected.coauthors, ())


def test_notes_report_skipped_lines_and_citations_missing_from_the_truth(tmp_path):
    path = tmp_path / "citations.csv"
    path.write_text("Exported citations\n" + TINY.write_csv(), encoding="utf-8")
    truth = pl.DataFrame({"node": ["1", "2", "3"], "cluster": ["x", "x", "y"]})
    notes = resolve(path, train=TRAIN, truth=truth).notes
    assert str(path) in notes[0] and "Exported citations" in notes[0]
    assert notes[1:] == (
        "Read the truth from the columns 'node', 'cluster'.",
        "The scores exclude 2 citations that the truth lacks.",
    )


def test_the_script_makes_the_shipped_data(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "make_citations.py", tmp_path], check=True)
    for path in (CITATIONS, TRAIN, DOCUMENTS, TRUTH, TRUTH.with_name("citations-mentions.csv")):
        assert (tmp_path / path.name).read_text() == path.read_text()
