"""Title searches and document expansion, in batches of blocks.

Blocks share no edges, so batches are independent, and the time per search depends on the size of its batch only.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from rbig_ilp.arrays import BoolArray, Float64Array, Int32Array
from rbig_ilp.coreference.documents import DocumentMatch, TitleIndex
from rbig_ilp.coreference.models import SEARCH_FEATURE
from rbig_ilp.learning import WeightModel
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.options import SolveOptions
from rbig_ilp.queries import Evidence, Session
from rbig_ilp.queries.expansion import PLANS, Documents, NewNode, Tariff
from rbig_ilp.queries.expansion.api import PlanRunner
from rbig_ilp.queries.loop import QuestionExecutor, run_query_loop
from rbig_ilp.queries.strategies import StrategyLike

MIN_PAIRS_PER_BATCH = 5_000  # amortises the setup of a query session over many small blocks
TITLE_SEARCH_ROUNDS = 20  # the strategy selects the pairs of a batch in about this many rounds
EXPANSION_STRATEGY = "hybrid-linked"


@dataclass(frozen=True, eq=False)
class BlockBatch:
    """Consecutive blocks: their ranges of citations and of pairs in the full instance, and the induced instance."""

    citations: slice
    pairs: slice
    instance: Instance


@dataclass(frozen=True, eq=False)
class DocumentSearcher:
    """Runs the searches on `instance`, whose edges have the given `features`."""

    instance: Instance
    features: dict[str, Float64Array]
    index: TitleIndex
    model: WeightModel
    document_model: WeightModel
    strategy: StrategyLike
    tariff: Tariff
    solve_options: SolveOptions

    def iterate_batches(self) -> Iterator[BlockBatch]:
        """Yield batches of at least `MIN_PAIRS_PER_BATCH` pairs, except for the last."""
        citation_start = 0
        pair_start = 0
        citation_stops = np.bincount(self.index.citations.blocks).cumsum()
        pair_stops = self.instance.u.searchsorted(citation_stops)
        for citation_stop, pair_stop in zip(citation_stops.tolist(), pair_stops.tolist(), strict=True):
            if pair_stop - pair_start >= MIN_PAIRS_PER_BATCH or citation_stop == self.instance.n:
                yield self._slice_batch(slice(citation_start, citation_stop), slice(pair_start, pair_stop))
                citation_start = citation_stop
                pair_start = pair_stop

    def create_session(self, batch: BlockBatch) -> Session:
        """Start the query session of a batch."""
        options = self.solve_options
        return Session(
            batch.instance,
            strategy=self.strategy,
            costs=self.tariff.search,
            tariff=self.tariff,
            time_limit=options.time_limit,
            threads=options.threads,
            seed=options.seed,
        )

    def search_titles(self, batch: BlockBatch, session: Session, budget: float) -> None:
        """Run pairwise queries: whether a document contains both titles is a feature, which changes the weight."""
        session.budget.set_limit(budget)
        answer_state = session.knowledge

        def search_pair(left: str, right: str) -> Evidence:
            pair = batch.pairs.start + answer_state.find_edge(left, right)
            features = {name: values[pair] for name, values in self.features.items()}
            outcome = "hit" if self._search_hits[pair] else "miss"
            return Evidence(float(self.model.log_odds({**features, SEARCH_FEATURE: outcome})))

        max_queries = min(max(session.budget.remaining, 0) / self.tariff.search, len(answer_state.weights))
        queries_per_round = 1 + int(max_queries / TITLE_SEARCH_ROUNDS)
        run_query_loop(session, session.strategy, QuestionExecutor(session, search_pair), batch_size=queries_per_round)

    def add_documents(self, session: Session, budget: float) -> None:
        """Run node expansion: a document that contains both titles becomes a node, with learned weights."""
        session.budget.set_limit(budget)
        PlanRunner(session, PLANS[EXPANSION_STRATEGY], self._documents).run()

    @cached_property
    def _search_hits(self) -> BoolArray:
        return self.index.search_pairs(self.instance.u, self.instance.v)

    @cached_property
    def _documents(self) -> Documents:
        nodes = self.instance.nodes
        return Documents(
            NewNode(f"page {index}", [nodes[node] for node in match.citations], partial(self._predict_weights, match))
            for index, match in enumerate(self.index.matches)
        )

    def _predict_weights(self, match: DocumentMatch, citation_ids: Sequence[str]) -> Float64Array:
        candidates = np.array([self.instance.index[citation_id] for citation_id in citation_ids])
        weights = self.document_model.log_odds(self.index.compute_features(match, candidates))
        # Two clusters have an edge for every two members, which would outweigh a single edge to the document. So a
        # positive weight counts once per title in the document. A negative one counts once, as lists are often partial.
        return np.where(weights > 0, len(match.citations) * weights, weights)

    def _slice_batch(self, citations: slice, pairs: slice) -> BlockBatch:
        """`Instance.extract_subgraph` would scan all edges for every batch; here they are contiguous."""
        instance = self.instance
        offset = np.int32(citations.start)

        def select_links(links: Int32Array) -> Int32Array:
            return links[(citations.start <= links[:, 0]) & (links[:, 0] < citations.stop)] - offset

        subinstance = Instance(
            instance.nodes[citations],
            instance.u[pairs] - offset,
            instance.v[pairs] - offset,
            instance.w[pairs],
            select_links(instance.must_link),
            select_links(instance.cannot_link),
            value_kind=instance.value_kind,
        )
        return BlockBatch(citations, pairs, subinstance)
