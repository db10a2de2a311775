"""`rbig-ilp coreference`: cluster citations with similar author names into people."""

from typing import TYPE_CHECKING, Any

import click

from rbig_ilp.cli.options.solver import (
    FiniteFloatRange,
    add_json_option,
    add_seed_option,
    add_threads_option,
    add_time_limit_option,
)
from rbig_ilp.cli.output.display import echo_json, echo_stderr, echo_table, show_notes, show_progress_bar
from rbig_ilp.cli.output.guard import check_outputs
from rbig_ilp.formats.messages import format_count

if TYPE_CHECKING:
    from rbig_ilp.coreference import Resolution, Stage

EXAMPLES = """\b
Examples:
  rbig-ilp coreference partly-labelled.csv -o people.csv
  rbig-ilp coreference citations.csv --train labelled.csv \\
      --documents documents.csv --truth truth.csv
"""
_METRIC_NAMES = ("wrong_pairs", "frobenius", "precision", "recall", "f1")


@click.command(epilog=EXAMPLES)
@click.argument("citations")
@click.option("-o", "--output", metavar="FILE", help="Write node,cluster,name: the person of each citation.")
@click.option("--train", metavar="FILE", help="Other citations to learn from, with the column person.")
@click.option("--documents", metavar="FILE", help="A table id,text of CVs and publication lists to search.")
@click.option("--train-documents", metavar="FILE", help="The documents about --train.  [default: --documents]")
@click.option("--truth", metavar="FILE", help="Score each stage against these true people (node,cluster).")
@click.option("--cluster-column", metavar="COLUMN", help="The column of people in --truth, if that is ambiguous.")
@click.option(
    "--budget", type=FiniteFloatRange(min=0), help="A search costs 1, a weight 0.01.  [default: 1 per citation]"
)
@click.option(
    "--question-share",
    type=FiniteFloatRange(min=0, max=1),
    default=0.5,
    metavar="FRACTION",
    help="The fraction of the budget for title searches; the rest adds documents.  [default: 0.5]",
)
@click.option("--pairs", metavar="FILE", help="Write the learned weights, as an instance for solve or ask.")
@click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1252.  [default: utf-8]")
@add_time_limit_option
@add_threads_option
@add_seed_option
@add_json_option
def command(
    citations: str,
    output: str | None,
    train: str | None,
    documents: str | None,
    train_documents: str | None,
    truth: str | None,
    cluster_column: str | None,
    budget: float | None,
    question_share: float,
    pairs: str | None,
    encoding: str | None,
    time_limit: float | None,
    threads: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Cluster citations with similar author names into people.

    CITATIONS is a table with the columns id, name (the author to identify) and title, and optionally coauthors, venue,
    year and person. Weights are learned from the rows whose person is given, here or in --train.
    """
    from rbig_ilp import formats
    from rbig_ilp.coreference import resolve
    from rbig_ilp.formats.writer import choose_output_format

    check_outputs(
        {"output": output, "pairs": pairs},
        {"file": citations, "train": train, "documents": documents, "train_documents": train_documents, "truth": truth},
        as_json,
    )
    if pairs is not None:
        choose_output_format(pairs, None)  # reject an unknown suffix before any work
    with show_progress_bar("reading") as advance:
        resolution = resolve(
            citations,
            train=train,
            documents=documents,
            train_documents=train_documents,
            truth=truth,
            cluster_column=cluster_column,
            budget=budget,
            question_share=question_share,
            encoding=encoding,
            progress=lambda description: advance(0, description),
            time_limit=time_limit,
            threads=threads,
            seed=seed,
        )
    if output is not None:
        _write_people(output, resolution)
    if pairs is not None:
        show_notes(formats.write_instance(resolution.instance, pairs))
    if as_json:
        stages = list(map(_build_stage_metrics, resolution.stages))
        labels = dict(zip(resolution.citations.ids, resolution.labels.tolist(), strict=True))
        echo_json({"stages": stages, "counts": resolution.counts, "labels": labels})
    elif "-" not in (output, pairs):
        _echo_summary(resolution)
    show_notes(resolution.notes)
    status = resolution.stages[-1].status
    if status != "optimal":
        echo_stderr("A solve stopped early: the clustering is the best found, and is not proven optimal.")
    if status == "interrupted":
        raise KeyboardInterrupt


def _write_people(path: str, resolution: "Resolution") -> None:
    """Write the labels in the row order of the input."""
    from rbig_ilp import formats

    citations = resolution.citations
    order = citations.row_indices.argsort().tolist()
    columns = {
        "node": [citations.ids[index] for index in order],
        "cluster": resolution.labels[order],
        "name": [citations.raw_names[index] for index in order],
    }
    formats.write_spreadsheet(path, columns)


def _build_stage_metrics(stage: "Stage") -> dict[str, Any]:
    metrics = {"stage": stage.name, "people": stage.people, "spent": stage.spent, "status": stage.status}
    if stage.score:
        metrics |= {name: getattr(stage.score, name) for name in _METRIC_NAMES}
    return metrics


def _echo_summary(resolution: "Resolution") -> None:
    citations = resolution.citations
    click.echo(
        f"{format_count(len(citations.ids), 'citation')} under {format_count(len(citations.block_members), 'name')}; "
        f"weights learned from {format_count(int(resolution.model.training['pairs']), 'labelled pair')}.\n"
    )
    header = ["stage", "people", "spent"]
    if resolution.stages[0].score:
        header += ["wrong pairs", "precision", "recall", "F1"]
    rows = []
    for stage in resolution.stages:
        row = [stage.name, stage.people, round(stage.spent, 2)]
        if score := stage.score:
            row += [score.wrong_pairs, f"{score.precision:.3f}", f"{score.recall:.3f}", f"{score.f1:.3f}"]
        rows.append(row)
    echo_table(header, rows, "<" + ">" * (len(header) - 1))
    if resolution.document_model:
        counts = resolution.counts
        searches = f"{counts.get('questions', 0):,} for titles and {counts.get('searches', 0):,} for documents"
        click.echo(f"\nSearches: {searches}; {format_count(counts.get('nodes', 0), 'document')} added.")
