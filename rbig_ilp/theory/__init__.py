"""The distribution of the stochastic partitioner, and the error bounds of Kanani, McCallum and Sitaraman (2009).

Equation numbers are the paper's. Results are exact unless `as_printed=True` selects the paper's own form.
"""

from rbig_ilp.model.estimate import Estimate
from rbig_ilp.theory.approximations import approximate_by_exchange, approximate_by_high_powers, compare_approximations
from rbig_ilp.theory.bell import compute_bell_number, compute_bell_ratio
from rbig_ilp.theory.beta import compute_asymptotic_moment, compute_beta_moment
from rbig_ilp.theory.bounds import (
    Bound,
    compute_error_bound,
    compute_fraction_bound,
    compute_gain_bound,
    compute_margin_after_random,
    compute_margin_after_uncertainty,
    partition_bound,
)
from rbig_ilp.theory.distribution import PartitionLaw
from rbig_ilp.theory.expectations import (
    after_query,
    condition_on_answer,
    expected_error,
    planted_means,
    query_gain,
    recovery,
)
from rbig_ilp.theory.marginals import n_step, two_step, two_step_after_query
from rbig_ilp.theory.partitioner import sample_errors, sample_partitions, sample_relations
from rbig_ilp.theory.patterns import approximate_by_patterns, compute_two_step_error, count_patterns
from rbig_ilp.theory.printed_formula import evaluate_printed_formula, rank_by_printed_formula
from rbig_ilp.theory.symbolic import derive_error_formula, derive_recovery_formula

__all__ = [
    "Bound",
    "Estimate",
    "PartitionLaw",
    "after_query",
    "approximate_by_exchange",
    "approximate_by_high_powers",
    "approximate_by_patterns",
    "compare_approximations",
    "compute_asymptotic_moment",
    "compute_bell_number",
    "compute_bell_ratio",
    "compute_beta_moment",
    "compute_error_bound",
    "compute_fraction_bound",
    "compute_gain_bound",
    "compute_margin_after_random",
    "compute_margin_after_uncertainty",
    "compute_two_step_error",
    "condition_on_answer",
    "count_patterns",
    "derive_error_formula",
    "derive_recovery_formula",
    "evaluate_printed_formula",
    "expected_error",
    "n_step",
    "partition_bound",
    "planted_means",
    "query_gain",
    "rank_by_printed_formula",
    "recovery",
    "sample_errors",
    "sample_partitions",
    "sample_relations",
    "two_step",
    "two_step_after_query",
]
