"""The coreference pipeline: learn the weights, solve, search for pairs of titles, and add documents as nodes.

It follows the author coreference application of Kanani, McCallum and Sitaraman (2009).
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rbig_ilp.arrays import Int64Array
from rbig_ilp.coreference.citations import Citations
from rbig_ilp.coreference.documents import DocumentCorpus, TitleIndex
from rbig_ilp.coreference.features import compute_pair_features
from rbig_ilp.coreference.models import fit_citation_model, fit_document_model
from rbig_ilp.coreference.searching import BlockBatch, DocumentSearcher
from rbig_ilp.errors import InputError
from rbig_ilp.formats.labels import ParsedClustering, describe_truth_columns, read_partial_truth
from rbig_ilp.formats.messages import format_count
from rbig_ilp.learning import WeightModel
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.options import SolveOptions
from rbig_ilp.model.partition import PairConfusion, canonicalize_labels, compare_partitions, find_connected_components
from rbig_ilp.queries import Session
from rbig_ilp.queries.expansion import Tariff
from rbig_ilp.queries.strategies import StrategyLike
from rbig_ilp.queries.validation import check_non_negative
from rbig_ilp.solver.api import solve


class Stage(NamedTuple):
    """The clustering after one stage of the pipeline.

    Attributes
    ----------
    name
        The stage.
    labels
        The person of each citation.
    spent
        The cost of all searches up to the end of the stage.
    status
        The status of its solves; None for a baseline.
    score
        The comparison with the truth, if one was given.
    """

    name: str
    labels: Int64Array
    spent: float = 0.0
    status: str | None = None
    score: PairConfusion | None = None

    @property
    def people(self) -> int:
        """The number of clusters."""
        return int(self.labels.max()) + 1


@dataclass(frozen=True, eq=False)
class Resolution:
    """The result of `resolve`.

    Attributes
    ----------
    citations
        The parsed citations. `labels[i]` is the person of `citations.ids[i]`.
    instance
        The learned weights, before any search.
    model, document_model
        The models for two citations, and for a document and a citation. The latter is None without documents.
    stages
        The two baselines, the solve, and the two search stages if there are documents.
    counts
        The number of actions of each kind.
    notes
        Remarks on how the tables were read and used.
    """

    citations: Citations = field(repr=False)
    instance: Instance
    model: WeightModel = field(repr=False)
    document_model: WeightModel | None = field(repr=False)
    stages: Sequence[Stage] = field(repr=False)
    counts: dict[str, int]
    notes: tuple[str, ...] = field(default=(), repr=False)

    @property
    def labels(self) -> Int64Array:
        """The person of each citation after the last stage."""
        return self.stages[-1].labels


def resolve(
    citations: Any,
    *,
    train: Any = None,
    documents: Any = None,
    train_documents: Any = None,
    truth: Any = None,
    cluster_column: str | int | None = None,
    budget: float | None = None,
    question_share: float = 0.5,
    strategy: StrategyLike = "auto",
    tariff: Tariff | None = None,
    encoding: str | None = None,
    progress: Callable[[str], None] = lambda description: None,
    time_limit: float | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Resolution:
    """Cluster citations with similar author names into people. Each table is a path or a data frame.

    Parameters
    ----------
    citations
        A table with the columns id, name and title, and optionally coauthors, venue, year and person. Rows with a
        person are training data, and keep their person in the result.
    train
        A further table of citations with the column person, used only for training.
    documents
        A table with the columns id and text to search.
    train_documents
        The documents about `train`, if they differ from `documents`.
    truth
        A table of nodes and clusters for some or all citations. It only scores the stages.
    cluster_column
        The column of cluster labels in `truth`, if several could hold them.
    budget
        The maximum cost of all searches. By default, 1 per citation.
    question_share
        The fraction of `budget` for title searches. The remainder adds documents as nodes.
    strategy
        The query strategy that selects the pairs of titles.
    tariff
        The costs of a search, a node and a weight.
    encoding
        The text encoding of the tables; UTF-8 by default.
    progress
        Called with a description of the current step.
    time_limit, threads, seed
        As for `rbig_ilp.solve`. The time limit applies to each solve.

    Returns
    -------
    Resolution
        After Ctrl-C, its last stage has the best clustering so far and the status "interrupted".
    """
    if not (isinstance(question_share, Real) and 0 <= question_share <= 1):
        raise InputError(f"`question_share` is {question_share!r}", "Choose a number from 0 to 1.")
    check_non_negative(budget or 0, "budget")
    if documents is None and (budget is not None or train_documents is not None):
        raise InputError("there are no documents to search", "Give them as `documents`.")
    if train is None and train_documents is not None:
        raise InputError("there are documents for training, but no citations", "Give them as `train`.")
    if truth is None and cluster_column is not None:
        raise InputError("`cluster_column` names a column of `truth`, which is not given", "Give both, or neither.")

    progress("learning")
    target = Citations.read(citations, encoding=encoding)
    tables = [target]
    if train is not None:
        # A model that relied on a column that `target` lacks would read its absence as evidence for "apart".
        tables.append(Citations.read(train, encoding=encoding).clear_columns(target.missing_columns))
    indexes = [] if documents is None else _build_indexes(tables, documents, train_documents, encoding)
    model = fit_citation_model(tables, indexes)
    document_model = fit_document_model(indexes) if indexes else None
    u, v = target.enumerate_pairs()
    features = compute_pair_features(target, u, v)
    must_link, cannot_link = target.build_constraints()
    instance = Instance(target.ids, u, v, model.log_odds(features), must_link, cannot_link, value_kind="probability")
    parsed_truth = None if truth is None else _read_citation_truth(truth, instance, cluster_column, encoding)

    progress("solving")
    solve_options = SolveOptions(time_limit=time_limit, threads=threads, seed=seed)
    result = solve(instance, solve_options=solve_options)
    stages = [
        Stage("same name", target.blocks),
        Stage("likely pairs joined", find_connected_components(instance.n, u[instance.w > 0], v[instance.w > 0])),
        Stage("solved", result.labels, status=result.status),
    ]
    counts: dict[str, int] = {}
    if document_model is not None and result.status != "interrupted":
        searcher = DocumentSearcher(
            instance, features, indexes[0], model, document_model, strategy, tariff or Tariff(), solve_options
        )
        total_budget = instance.n if budget is None else budget
        search_stages, counts = _run_searches(searcher, result.labels, total_budget, question_share, progress)
        stages += search_stages
    if parsed_truth is not None:
        true_labels = parsed_truth.labels
        is_known = true_labels >= 0
        stages = [
            stage._replace(score=compare_partitions(stage.labels[is_known], true_labels[is_known])) for stage in stages
        ]
    notes = _collect_notes(tables, indexes, parsed_truth)
    return Resolution(target, instance, model, document_model, stages, counts, notes)


@dataclass(eq=False)
class _StageBuilder:
    """Collects the results of one search stage, batch by batch. Unsearched batches keep their initial labels."""

    name: str
    labels: Int64Array
    spent: float = 0.0
    status: str = "optimal"

    def add_batch(self, batch: BlockBatch, session: Session) -> None:
        result = session.solve()
        first_unused_label = len(self.labels) + batch.citations.start
        self.labels[batch.citations] = first_unused_label + canonicalize_labels(result.labels[: batch.instance.n])
        self.spent += session.budget.spent
        if result.status != "optimal":
            self.status = result.status

    def build(self) -> Stage:
        return Stage(self.name, canonicalize_labels(self.labels), self.spent, self.status)


def _run_searches(
    searcher: DocumentSearcher,
    initial_labels: Int64Array,
    budget: float,
    title_fraction: float,
    progress: Callable[[str], None],
) -> tuple[list[Stage], dict[str, int]]:
    """Return the two search stages, and the number of actions of each kind."""
    citation_count = len(initial_labels)
    title_stage = _StageBuilder("titles searched", initial_labels.copy())
    document_stage = _StageBuilder("documents added", initial_labels.copy())
    counts: Counter[str] = Counter()
    try:
        for batch in searcher.iterate_batches():
            progress(f"searching: {batch.citations.start:,} of {citation_count:,} citations done")
            # A batch's budget is proportional to its citations, plus whatever the earlier batches did not spend.
            batch_budget = max(budget * batch.citations.stop / citation_count - document_stage.spent, 0)
            session = searcher.create_session(batch)
            # An infinite budget times 0 would be NaN.
            searcher.search_titles(batch, session, batch_budget * title_fraction if title_fraction else 0.0)
            title_stage.add_batch(batch, session)
            searcher.add_documents(session, batch_budget)
            document_stage.add_batch(batch, session)
            counts += session.budget.counts
    except KeyboardInterrupt:
        title_stage.status = document_stage.status = "interrupted"
    return [title_stage.build(), document_stage.build()], dict(counts)


def _build_indexes(
    tables: list[Citations], documents: Any, train_documents: Any, encoding: str | None
) -> list[TitleIndex]:
    corpus = DocumentCorpus.read(documents, encoding=encoding)
    training_corpus = corpus if train_documents is None else DocumentCorpus.read(train_documents, encoding=encoding)
    target, *training_tables = tables
    return [TitleIndex(target, corpus), *(TitleIndex(table, training_corpus) for table in training_tables)]


def _read_citation_truth(
    truth: Any, instance: Instance, cluster_column: str | int | None, encoding: str | None
) -> ParsedClustering:
    """Read the true person of each citation; the label is -1 if `truth` lacks it."""
    parsed = read_partial_truth(truth, instance, cluster_column=cluster_column, encoding=encoding)
    if np.count_nonzero(parsed.labels >= 0) < 2:
        raise InputError("the truth names fewer than two of the citations", "Use the ids of the citations' table.")
    return parsed


def _collect_notes(
    tables: list[Citations], indexes: list[TitleIndex], truth: ParsedClustering | None
) -> tuple[str, ...]:
    notes = [note for table in tables for note in table.notes]
    notes += [note for index in indexes for note in index.corpus.notes]
    target = tables[0]
    if target.missing_columns:
        notes.append(f"These columns are missing or empty, and were not used: {', '.join(target.missing_columns)}.")
    if known_count := int((target.known_people >= 0).sum()):
        caveat = "" if truth is None else ", so their scores do not test the model"
        notes.append(f"Kept the given person of {format_count(known_count, 'citation')}{caveat}.")
    if truth is not None:
        notes += [*truth.notes, describe_truth_columns(truth)]
        if unscored_count := int((truth.labels < 0).sum()):
            notes.append(f"The scores exclude {format_count(unscored_count, 'citation')} that the truth lacks.")
    return tuple(dict.fromkeys(notes))
