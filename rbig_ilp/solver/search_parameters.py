"""The parameters of the components that steer the search. Those of an algorithm stand in its own module."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SchedulerParameters:
    """How components share time and threads.

    Attributes
    ----------
    min_time_slice
        Seconds that a component gets at least, since a search that is stopped starts again from its root.
    min_time_slice_fraction
        Limits `min_time_slice` to this fraction of the remaining time.
    max_batched_edges
        Components with fewer edges are searched in batches, and their cuts are not cached.
    edges_per_batch
        The size of such a batch, whose components share the calls of presolve.
    min_parallel_edges
        Smaller components stay on the calling thread, since they spend most of their time holding the GIL.
    """

    min_time_slice: float = 0.1
    min_time_slice_fraction: float = 0.25
    max_batched_edges: int = 400
    edges_per_batch: int = 4000
    min_parallel_edges: int = 5000


@dataclass(frozen=True)
class ComponentParameters:
    """The solve of one component.

    Attributes
    ----------
    min_weight_bits
        If scaling leaves fewer bits for a small weight, the large weights are capped before the search.
    weight_cap_factor
        The cap, as a multiple of the best cost. No better clustering violates a capped edge.
    max_warm_dual_factor
        Cached duals are discarded if they sum to more than this multiple of the positive weight.
    constraint_round_fraction
        The fraction of the remaining time for a search whose result may violate a lazy constraint.
    min_constraint_round_seconds
        With less time left, such a search gets all of it.
    """

    min_weight_bits: int = 20
    weight_cap_factor: float = 2.0
    max_warm_dual_factor: float = 2.0
    constraint_round_fraction: float = 0.5
    min_constraint_round_seconds: float = 1.0


@dataclass(frozen=True)
class TreeParameters:
    """Presolve and representation of the nodes of the tree.

    Attributes
    ----------
    min_merge_fraction
        A presolver is repeated while it merges at least this fraction of the nodes.
    history_reset_fraction
        A part with at most this fraction of its parent's edges retries what was already tried on the parent.
    max_presolve_splits
        After this many splits without such a reset, parts skip presolve. Otherwise a graph that loses a few nodes
        per pass would take quadratic time.
    min_dense_density
        A graph whose density exceeds this is treated as complete.
    """

    min_merge_fraction: float = 0.02
    history_reset_fraction: float = 0.5
    max_presolve_splits: int = 24
    min_dense_density: float = 0.25


@dataclass(frozen=True)
class SeparationParameters:
    """When each separator runs, and with what effort.

    Attributes
    ----------
    few_cuts_fraction, violation_divisor, violation_floor
        When a round adds at most `few_cuts_fraction` times the cuts that it kept, the least violation of a cycle cut
        is divided by `violation_divisor`, down to `violation_floor`.
    triangle_only_rounds
        The number of rounds before longer cuts are sought.
    min_long_cut_violation
        The least violation of a two-partition or odd-wheel cut.
    root_searches_per_node, tree_searches_per_node, exact_searches_per_node
        Two-partition searches per graph node: before branching, after branching, and with an exact LP solver.
    odd_wheel_interval
        The number of rounds between separations of odd wheels; with an exact LP solver, every round.
    min_wheel_spokes
        A hub with fewer fractional spokes is skipped.
    min_parallel_nodes
        On smaller graphs, handing a separator to another thread costs more than it saves.
    """

    few_cuts_fraction: float = 0.05
    violation_divisor: float = 3.0
    violation_floor: float = 1e-5
    triangle_only_rounds: int = 3
    min_long_cut_violation: float = 0.01
    root_searches_per_node: int = 8
    tree_searches_per_node: int = 18
    exact_searches_per_node: int = 1
    odd_wheel_interval: int = 25
    min_wheel_spokes: int = 5
    min_parallel_nodes: int = 200


@dataclass(frozen=True)
class CutLoopParameters:
    """The termination criteria of the cutting-plane loop.

    Attributes
    ----------
    tailing_off_threshold
        Stop when the last rounds closed less than this fraction of the gap.
    root_tailing_off_rounds, tailing_off_rounds
        The number of rounds over which progress is measured. The root gets more, since all nodes inherit its cuts.
    gap_margin
        Added to the gap, in units of the granularity, so that a bound just below an integer still tails off.
    dense_root_gap_cap, sparse_root_gap_cap
        At the root the gap counts up to this fraction of the bound, lest a poor incumbent make progress look small.
    rounding_interval
        The number of rounds between calls of the rounding heuristics at the root.
    fixing_interval, restart_fixed_fraction
        Every `fixing_interval` rounds, restart with presolve if this fraction of the free edges can be fixed.
    improvement_work_fraction
        The most work for improvement heuristics when the root tails off, as a fraction of the work so far.
    """

    tailing_off_threshold: float = 0.1
    root_tailing_off_rounds: int = 6
    tailing_off_rounds: int = 3
    gap_margin: float = 0.05
    dense_root_gap_cap: float = 0.02
    sparse_root_gap_cap: float = 0.005
    rounding_interval: int = 4
    fixing_interval: int = 2
    restart_fixed_fraction: float = 0.4
    improvement_work_fraction: float = 0.25


@dataclass(frozen=True)
class StrengtheningParameters:
    """What is tried between the end of the cut loop and the first branching.

    The normalised gap is the gap divided by the within-cluster weight of an average graph node.

    Attributes
    ----------
    wheel_retry_gap_fraction
        Shrunk wheels are separated again once the gap has fallen to this fraction.
    min_normalized_gap
        Below this the tree is expected to be small, and only shrunk wheels are tried.
    min_densify_normalized_gap, max_densify_nodes
        A sparse graph with such a gap and size is made complete, which admits stronger cuts.
    tree_growth_rate, max_tree_growth_exponent
        The work of the tree is estimated as the work so far times this rate to the power of the normalised gap.
    heuristic_tree_work_fraction, max_heuristic_work_factor
        Heuristics get this fraction of the estimate, but at most this multiple of the work so far.
    """

    wheel_retry_gap_fraction: float = 0.9
    min_normalized_gap: float = 1.0
    min_densify_normalized_gap: float = 3.0
    max_densify_nodes: int = 600
    tree_growth_rate: float = 2.4
    max_tree_growth_exponent: float = 30.0
    heuristic_tree_work_fraction: float = 1 / 30
    max_heuristic_work_factor: float = 20.0


@dataclass(frozen=True)
class ColumnGenerationParameters:
    """Branch-and-price. Work is counted in steps of exact pricing.

    Attributes
    ----------
    max_nodes
        Larger graphs are left to cutting planes.
    tree_work_factor, work_per_step, max_steps
        After cutting planes, pricing may take `tree_work_factor` times the estimated work of the tree, at
        `work_per_step` units per step, and at most `max_steps`.
    tabu_steps_per_pair, tabu_steps_per_node
        What one round of tabu search is charged.
    smoothing
        The weight of the stability centre in the duals that are priced (Wentges 1997).
    convergence_gap_fraction
        Heuristic pricing ends when the smoothed duals are within this fraction of the gap from the master's value.
    surplus_fraction
        When the duals already prune the node, this fraction of the surplus is added to them to shorten exact pricing.
    enumeration_gap_fraction
        The pool is enumerated once the correction for improving columns is at most this fraction of the gap.
    max_pool_size
        Enumeration fails beyond this number of columns.
    enumeration_step_factor, enumeration_base_steps
        It also fails beyond this multiple of the steps of exact pricing, plus the base.
    pool_retry_gap_fraction
        After a failure, exact pricing waits until the gap has fallen to this fraction.
    pool_columns_per_node, inherited_columns_per_node
        Per graph node: the columns that enter the master from the pool at once, and that a child starts with.
    min_weight_scale_fraction
        The unit of the master's costs is at least this fraction of the positive weight.
    """

    max_nodes: int = 600
    tree_work_factor: float = 1.5
    work_per_step: float = 4.0
    max_steps: float = 4e9
    tabu_steps_per_pair: int = 4
    tabu_steps_per_node: int = 300
    smoothing: float = 0.7
    convergence_gap_fraction: float = 0.03
    surplus_fraction: float = 0.9
    enumeration_gap_fraction: float = 0.2
    max_pool_size: int = 1_000_000
    enumeration_step_factor: int = 8
    enumeration_base_steps: float = 2e7
    pool_retry_gap_fraction: float = 0.7
    pool_columns_per_node: int = 2
    inherited_columns_per_node: int = 3
    min_weight_scale_fraction: float = 1e-6


@dataclass(frozen=True)
class SensitivityParameters:
    """Confirming an optimum after a few weights have changed.

    Attributes
    ----------
    max_nodes, max_changed_pairs
        Beyond these, the affected components are searched again.
    weight_headroom
        The largest weight may change by this factor before the duals are computed anew.
    capacity_factor
        Support nodes are selected for this multiple of the required amount, since packing also uses longer cycles.
    min_capacity_fraction
        An edge with less than this fraction of the required amount would cost more cuts than it is worth.
    amount_margin_fraction
        Added to the required amount, to cover the rounding of the duals.
    max_cut_pools
        After this many packings, dual ascent consolidates the cuts.
    max_rounds, min_gap, tailing_off_rounds, tailing_off_threshold
        Dual ascent stops after `max_rounds`, at a gap of `min_gap` typical weights, or when `tailing_off_rounds`
        rounds closed less than `tailing_off_threshold` of the gap.
    """

    max_nodes: int = 600
    max_changed_pairs: int = 8
    weight_headroom: int = 16
    capacity_factor: int = 3
    min_capacity_fraction: float = 2.0**-8
    amount_margin_fraction: float = 2.0**-20
    max_cut_pools: int = 1000
    max_rounds: int = 40
    min_gap: float = 0.5
    tailing_off_rounds: int = 3
    tailing_off_threshold: float = 0.2


@dataclass(frozen=True)
class OnePerSourceParameters:
    """The handler of the one-per-source constraint.

    Attributes
    ----------
    links_per_node, links_per_edge
        A component gets all its cannot-links before the search if they number at most this.
    max_clique_size
        Conflicting nodes get all pairwise cannot-links up to this number, and a path of them beyond.
    matching_time_fraction
        The fraction of the time limit for the components that are bipartite matching problems.
    max_certified_links
        The most cannot-links that the certificate of those components may list.
    """

    links_per_node: int = 16
    links_per_edge: int = 2
    max_clique_size: int = 32
    matching_time_fraction: float = 0.8
    max_certified_links: int = 20_000_000
