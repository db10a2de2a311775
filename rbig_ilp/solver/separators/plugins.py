"""The built-in separators of the cut loop."""

from rbig_ilp.arrays import Int32Array
from rbig_ilp.solver.separators.base import SeparationRound, Separator
from rbig_ilp.solver.separators.cuts import NO_CUTS
from rbig_ilp.solver.separators.cycles import separate_cycles
from rbig_ilp.solver.separators.odd_wheels import separate_odd_wheels
from rbig_ilp.solver.separators.triangles import separate_triangles
from rbig_ilp.solver.separators.two_partitions import separate_two_partitions


class CycleSeparator(Separator):
    """Chordless cycles, which on a complete graph are the triangles."""

    runs_concurrently = True

    def separate(self, separation_round: SeparationRound) -> Int32Array:
        seed = separation_round.seed
        parameters = separation_round.parameters
        min_violation = separation_round.min_violation
        if separation_round.x_matrix is None:
            return separate_cycles(separation_round.graph, separation_round.x, min_violation, seed, parameters.cycles)
        return separate_triangles(separation_round.x_matrix, min_violation, seed, parameters.triangles)


class TwoPartitionSeparator(Separator):
    def separate(self, separation_round: SeparationRound) -> Int32Array:
        x = separation_round.x_matrix
        schedule = separation_round.parameters.separation
        if x is None or separation_round.round_index < schedule.triangle_only_rounds:
            return NO_CUTS
        searches_per_node = schedule.root_searches_per_node
        if separation_round.is_lp_exact:
            searches_per_node = schedule.exact_searches_per_node
        elif separation_round.is_below_branching:
            searches_per_node = schedule.tree_searches_per_node
        draws = separation_round.rng.random(searches_per_node * len(x))
        parameters = separation_round.parameters.two_partitions
        return separate_two_partitions(x, schedule.min_long_cut_violation, draws, parameters)


class OddWheelSeparator(Separator):
    def separate(self, separation_round: SeparationRound) -> Int32Array:
        x = separation_round.x_matrix
        schedule = separation_round.parameters.separation
        is_due = separation_round.is_lp_exact or (separation_round.round_index + 1) % schedule.odd_wheel_interval == 0
        if x is None or separation_round.round_index < schedule.triangle_only_rounds or not is_due:
            return NO_CUTS
        draws = separation_round.rng.random(len(x))
        parameters = separation_round.parameters.odd_wheels
        return separate_odd_wheels(x, x, schedule.min_long_cut_violation, schedule.min_wheel_spokes, draws, parameters)
