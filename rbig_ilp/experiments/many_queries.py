"""Studies beyond the paper: all five criteria over many queries, and the strategy `auto` on large graphs.

Each array of errors has one row per number of queries and one column per instance.
"""

import math

import numpy as np

from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.experiments.batch import CLUSTERING_METHODS, CRITERIA, SampleBatch
from rbig_ilp.experiments.runs import run_simulation
from rbig_ilp.experiments.study import Claim, Panel, Series, Settings, Study
from rbig_ilp.experiments.verdicts import evaluate_positive, format_estimate
from rbig_ilp.generators import BetaModel, PlantedPartitionGenerator, equal_clusters
from rbig_ilp.model.estimate import Estimate
from rbig_ilp.queries import Friendly

SMALL_TRUTH = equal_clusters(10, 3)
SMALL_MODEL = BetaModel(0.6, 0.15)
LARGE_MODEL = BetaModel(0.65, 0.2)
QUERIES_PER_EVALUATION = 3  # the small graphs are clustered only at multiples of this number of queries
INFORMED_CRITERIA = [criterion for criterion in CRITERIA if criterion != "random"]


def run_five_criteria_study(settings: Settings) -> Study:
    """Compare the five criteria on small graphs, under the stochastic partitioner and under the exact solver."""
    batch = SampleBatch(SMALL_TRUTH, SMALL_MODEL, settings.samples, np.random.default_rng(settings.seed))
    query_counts = np.arange(0, len(batch.is_intra) + 1, QUERIES_PER_EVALUATION)
    errors: dict[str, dict[str, Float64Array]] = {method: {} for method in CLUSTERING_METHODS}
    for criterion in CRITERIA:
        probabilities = [batch.p, *batch.iterate_queries(criterion)]
        for method, compute_errors in CLUSTERING_METHODS.items():
            rows = [compute_errors(batch, probabilities[query_count]) for query_count in query_counts]
            errors[method][criterion] = np.array(rows, np.float64)
    return Study(
        "Beyond the paper: five criteria, many queries",
        f"{settings.samples} instances of {len(SMALL_TRUTH)} nodes in three clusters, m+ = {SMALL_MODEL.inside}, "
        f"m- = {SMALL_MODEL.between}. An answer sets a probability to 0 or 1, until all pairs are queried.",
        [
            _compare_strategies(errors[method], criterion, "random", f", with the {method}")
            for method in errors
            for criterion in INFORMED_CRITERIA
        ],
        [Panel(method, "queries", "E d", _build_series(query_counts, errors[method])) for method in errors],
    )


def run_large_graphs_study(settings: Settings) -> Study:
    """Compare the five criteria and `auto` on large graphs, with answers as hard constraints."""
    cluster_count = round(math.sqrt(settings.nodes))
    generator = PlantedPartitionGenerator(equal_clusters(settings.nodes, cluster_count), LARGE_MODEL)
    strategies = [*CRITERIA, "auto"]
    simulation = run_simulation(
        generator, strategies, Friendly(), query_count=settings.queries, run_count=settings.repeats, seed=settings.seed
    )
    query_counts = np.arange(settings.queries + 1)
    errors = {strategy: simulation.get_values(strategy, query_counts).T for strategy in strategies}
    reductions = {strategy: rows[0] - rows for strategy, rows in errors.items()}
    claims = [_compare_strategies(errors, criterion, "random") for criterion in INFORMED_CRITERIA]
    claims += [_compare_strategies(errors, "auto", criterion) for criterion in CRITERIA]
    mean_series = [Series(strategy, query_counts, rows.mean(axis=1)) for strategy, rows in errors.items()]
    return Study(
        f"Beyond the paper: {settings.nodes} nodes, and `auto` beside the five criteria",
        f"{settings.repeats} instances of {settings.nodes} nodes in {cluster_count} clusters, m+ = "
        f"{LARGE_MODEL.inside}, m- = {LARGE_MODEL.between}. An answer is a hard constraint, and is followed by an "
        "exact solve. `auto` also refits all weights, so its gain is not due to query selection alone.",
        claims,
        [
            Panel("mean error", "queries", "E d", mean_series),
            Panel("error removed", "queries", "fall in d", _build_series(query_counts, reductions)),
        ],
    )


def _compare_strategies(errors: dict[str, Float64Array], strategy: str, baseline: str, qualifier: str = "") -> Claim:
    """Evaluate the claim that `strategy` has a lower error than `baseline`, averaged along the curves."""
    strategy_errors = errors[strategy].mean(axis=0)
    baseline_errors = errors[baseline].mean(axis=0)
    reduction = Estimate.from_samples(baseline_errors - strategy_errors)
    return Claim(
        f"`{strategy}` has a lower error than `{baseline}`{qualifier}.",
        evaluate_positive(reduction),
        f"Averaged along the curve, d is {strategy_errors.mean():.3g} against {baseline_errors.mean():.3g}: "
        f"lower by {format_estimate(reduction)}.",
    )


def _build_series(query_counts: Int64Array, values: dict[str, Float64Array]) -> list[Series]:
    return [Series.from_samples(strategy, query_counts, rows) for strategy, rows in values.items()]
