"""The strategies of Kanani, McCallum and Sitaraman (2009), in which an answer changes only its own pair."""

import numpy as np

from rbig_ilp.arrays import Float64Array, Int32Array
from rbig_ilp.queries import criteria
from rbig_ilp.queries.state import QueryState
from rbig_ilp.queries.strategies.base import Strategy

_BOUND_QUANTILE = 0.998  # the exact gains of the edges whose bound is above this quantile set the pruning threshold
_PRUNING_TOLERANCE = 1e-9  # relative


def _build_probability_graph(state: QueryState) -> tuple[int, Int32Array, Int32Array, Float64Array]:
    instance = state.knowledge.given
    return instance.n, instance.u, instance.v, state.knowledge.compute_probabilities()


class Random(Strategy):
    """Selects an edge uniformly at random."""

    name = "random"
    ranks_per_cost = False

    def gains(self, session: QueryState) -> Float64Array:
        return session.rng.random(len(session.knowledge.weights))


class Uncertainty(Strategy):
    """Selects the edge whose probability is nearest to 1/2."""

    name = "uncertainty"

    def gains(self, session: QueryState) -> Float64Array:
        return criteria.compute_uncertainty(session.knowledge.compute_probabilities())


class ExpectedEntropy(Strategy):
    """Selects the edge that minimises the expected entropy of the 2-step marginals."""

    name = "entropy"

    def compute_batch_gains(self, state: QueryState) -> Float64Array:
        return criteria.compute_entropy_gain(*_build_probability_graph(state), state.compute_askable_mask())

    def gains(self, session: QueryState) -> Float64Array:
        """Return the exact gain of each edge whose upper bound allows it to be the best, and 0 for the others."""
        graph = _build_probability_graph(session)
        askable_mask = session.compute_askable_mask()
        costs = session.cost_model.get_question_costs()
        upper_bounds = criteria.compute_entropy_gain_bound(*graph, askable_mask) / costs
        top_mask = askable_mask & (upper_bounds >= np.quantile(upper_bounds, _BOUND_QUANTILE))
        threshold = (criteria.compute_entropy_gain(*graph, top_mask) / costs).max()
        return criteria.compute_entropy_gain(
            *graph, askable_mask & (upper_bounds >= threshold * (1 - _PRUNING_TOLERANCE))
        )


class Force(Strategy):
    """Selects the edge on which its own sign and the triangles through it agree least."""

    name = "force"

    def gains(self, session: QueryState) -> Float64Array:
        instance = session.knowledge.given
        implied_signs = session.knowledge.get_implied_signs()
        weights = np.where(implied_signs == 0, session.knowledge.weights, implied_signs)
        return criteria.compute_weak_force(instance.n, instance.u, instance.v, weights)


class Derivative(Strategy):
    """Selects the edge whose answer changes the 2-step marginals most."""

    name = "derivative"

    def gains(self, session: QueryState) -> Float64Array:
        return criteria.compute_derivative(*_build_probability_graph(session), session.compute_askable_mask())


class PrintedUncertainty(Strategy):
    """Equation (25) as printed."""

    name = "uncertainty-as-printed"

    def gains(self, session: QueryState) -> Float64Array:
        return criteria.compute_printed_uncertainty(session.knowledge.compute_probabilities())


class PrintedEntropy(Strategy):
    """Equation (30) as printed: samples an edge in proportion to its expected entropy."""

    name = "entropy-as-printed"
    ranks_per_cost = False

    def gains(self, session: QueryState) -> Float64Array:
        rates = np.abs(criteria.compute_printed_expected_entropy(*_build_probability_graph(session)))
        # Of independent exponential variables, each is the minimum with a probability proportional to its rate.
        return rates / session.rng.exponential(size=len(rates))
