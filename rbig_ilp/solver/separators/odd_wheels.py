"""Odd-wheel inequalities (Chopra and Rao 1993), separated as short odd cycles (Deza, Grötschel and Laurent 1992).

For a hub h, give the pair (i, j) the length 1/2 + x_ij - (x_hi + x_hj) / 2. The violation of a wheel is 1/2 minus the
length of its odd rim. Dijkstra's algorithm on the bipartite double cover finds a shortest odd rim through one spoke,
in O(n + max_spokes^2) per hub. Only simple rims are returned.
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import Float32Matrix, Float64Array, Int32Array
from rbig_ilp.runtime.jit import compile_fastmath_kernel
from rbig_ilp.solver.separators.cuts import HEADER_SIZE, ODD_WHEEL

SOURCE_STATE, TARGET_STATE = range(2)  # state 2 * spoke + parity: the first spoke, by an even and by an odd path


@dataclass(frozen=True)
class OddWheelParameters:
    """Parameters of odd-wheel separation.

    Attributes
    ----------
    max_rim_size
        Maximum number of nodes on a rim.
    max_spokes
        Maximum number of candidate spokes per hub.
    integrality_tolerance
        A pair is a candidate spoke if its value is farther than this from 0 and 1.
    edge_penalty
        Added to the length of each rim edge, to prefer rims with few nodes.
    """

    max_rim_size: int = 11
    max_spokes: int = 64
    integrality_tolerance: float = 0.25
    edge_penalty: float = 0.005


DEFAULT_PARAMETERS = OddWheelParameters()


def separate_odd_wheels(
    spoke_values: Float32Matrix,
    rim_values: Float32Matrix,
    min_violation: float,
    min_spokes: int,
    draws: Float64Array,
    parameters: OddWheelParameters = DEFAULT_PARAMETERS,
) -> Int32Array:
    """Return at most one packed cut per hub with `min_spokes` candidates; `draws[hub]` in [0, 1) selects a spoke."""
    return _find_violated_wheels(
        spoke_values,
        rim_values,
        min_violation,
        min_spokes,
        draws,
        parameters.max_rim_size,
        parameters.max_spokes,
        parameters.integrality_tolerance,
        parameters.edge_penalty,
    )


@compile_fastmath_kernel
def _find_violated_wheels(
    spoke_values: Float32Matrix,
    rim_values: Float32Matrix,
    min_violation: float,
    min_spokes: int,
    draws: Float64Array,
    max_rim_size: int,
    max_spokes: int,
    integrality_tolerance: float,
    edge_penalty: float,
) -> Int32Array:
    n = len(spoke_values)
    max_length = 0.5 - min_violation
    cuts = np.empty(n * (HEADER_SIZE + 1 + max_rim_size), np.int32)
    spokes = np.empty(n, np.int32)
    distances = np.empty(2 * max_spokes, np.float64)
    predecessors = np.empty(2 * max_spokes, np.int32)
    is_settled = np.empty(2 * max_spokes, np.int32)
    end = 0
    for hub in range(n):
        spoke_count = 0
        rotation = int(draws[hub] * n)
        for k in range(rotation, rotation + n):  # branch-free filter
            node = k if k < n else k - n
            value = spoke_values[hub, node]
            is_fractional = (value > integrality_tolerance) & (value < 1 - integrality_tolerance)
            spokes[spoke_count] = node
            spoke_count += is_fractional & (spoke_count < max_spokes)
        if spoke_count < min_spokes:
            continue

        for state in range(2 * spoke_count):
            distances[state] = max_length
            is_settled[state] = False
        state = SOURCE_STATE
        distances[state] = 0.0
        while state >= 0 and state != TARGET_STATE:
            is_settled[state] = True
            current = spokes[state >> 1]
            for spoke in range(spoke_count):
                neighbor = spokes[spoke]
                next_state = 2 * spoke + 1 - (state & 1)
                spoke_sum = spoke_values[hub, current] + spoke_values[hub, neighbor]
                length = max(0.5 + rim_values[current, neighbor] - 0.5 * spoke_sum, 0.0) + edge_penalty
                if neighbor != current and distances[state] + length < distances[next_state]:
                    distances[next_state] = distances[state] + length
                    predecessors[next_state] = state
            state = -1
            min_distance = max_length
            for next_state in range(2 * spoke_count):
                if not is_settled[next_state] and distances[next_state] < min_distance:
                    state = next_state
                    min_distance = distances[next_state]

        rim_begin = end + HEADER_SIZE + 1
        rim_size = 0
        is_valid = state == TARGET_STATE
        while is_valid and state != SOURCE_STATE:
            rim_node = spokes[state >> 1]
            is_valid = rim_size < max_rim_size
            for k in range(rim_size):
                is_valid &= cuts[rim_begin + k] != rim_node
            if is_valid:
                cuts[rim_begin + rim_size] = rim_node
                rim_size += 1
                state = predecessors[state]
        if is_valid:
            cuts[end], cuts[end + 1], cuts[end + 2] = ODD_WHEEL, rim_size + 1, 0
            cuts[end + HEADER_SIZE] = hub
            end = rim_begin + rim_size
    return cuts[:end]
