"""The default strategy: it fits a posterior, queries where most wrong pairs are expected, and minimises these."""

from dataclasses import dataclass, field

from rbig_ilp.arrays import Float64Array
from rbig_ilp.model.instance import Instance
from rbig_ilp.queries.answers import Answer
from rbig_ilp.queries.posterior.agglomerative import AgglomerativePosterior
from rbig_ilp.queries.posterior.gibbs import GibbsPosterior
from rbig_ilp.queries.posterior.parameters import AgglomerativeParameters, GibbsParameters
from rbig_ilp.queries.state import QueryState
from rbig_ilp.queries.strategies.base import Strategy
from rbig_ilp.runtime.compilation import ensure_compiled
from rbig_ilp.runtime.thread_pool import resolve_thread_count
from rbig_ilp.solver.api import solve
from rbig_ilp.solver.heuristics import improve_by_kernighan_lin, run_greedy_contraction

Posterior = AgglomerativePosterior | GibbsPosterior


@dataclass(frozen=True)
class AutoParameters:
    """The choice between the two posteriors, and their parameters.

    Attributes
    ----------
    max_gibbs_nodes
        The Gibbs posterior needs at most this many nodes, because it holds n by n matrices.
    min_gibbs_density
        It needs more than this fraction of all pairs to be edges.
    max_gibbs_dependence
        It needs `GibbsPosterior.measure_dependence` to be at most this; independent noise gives about 1.
    initial_solve_seconds
        The time limit for the optimum of the input weights, which is only a feature and need not be proven.
    agglomerative, gibbs
        The parameters of each posterior.
    """

    max_gibbs_nodes: int = 1500
    min_gibbs_density: float = 0.5
    max_gibbs_dependence: float = 1.2
    initial_solve_seconds: float = 10.0
    agglomerative: AgglomerativeParameters = field(default_factory=AgglomerativeParameters)
    gibbs: GibbsParameters = field(default_factory=GibbsParameters)


class Auto(Strategy):
    """Selects the question that is expected to correct most wrong pairs, which is the unit of its gains."""

    name = "auto"

    def __init__(self, parameters: AutoParameters | None = None) -> None:
        self.parameters = parameters or AutoParameters()
        self._posterior: Posterior | None = None
        self._instance: Instance | None = None  # the instance of `_posterior`; adding a node or an edge replaces it

    def update_posterior(self, state: QueryState) -> Posterior:
        """Return the posterior given all answers so far."""
        if self._posterior is None or self._instance is not state.knowledge.given:
            self._posterior = self.create_posterior(state)
            self._instance = state.knowledge.given
        self._posterior.update()
        return self._posterior

    def create_posterior(self, state: QueryState) -> Posterior:
        """Use Gibbs sampling on a dense instance whose errors appear independent, and agglomeration otherwise."""
        ensure_compiled("rbig_ilp.queries.posterior", "the strategy auto")
        parameters = self.parameters
        options = state.options
        instance = state.knowledge.given
        pair_count = instance.n * (instance.n - 1) / 2
        if instance.n <= parameters.max_gibbs_nodes and len(instance.w) > parameters.min_gibbs_density * pair_count:
            heuristic_labels = improve_by_kernighan_lin(instance, run_greedy_contraction(instance))
            posterior = GibbsPosterior(state.knowledge, heuristic_labels, options.seed, parameters.gibbs)
            if posterior.measure_dependence() <= parameters.max_gibbs_dependence:
                return posterior
        time_limit = parameters.initial_solve_seconds
        if options.time_limit is not None:
            time_limit = min(time_limit, options.time_limit)
        initial_result = solve(instance, time_limit=time_limit, threads=options.threads, seed=options.seed)
        if initial_result.status == "interrupted":
            raise KeyboardInterrupt
        return AgglomerativePosterior(
            state.knowledge,
            initial_result.labels,
            state.cost_model.get_question_costs(),
            parameters.agglomerative,
            resolve_thread_count(options.threads),
        )

    def gains(self, session: QueryState) -> Float64Array:
        return self.update_posterior(session).gains

    def compute_batch_gains(self, state: QueryState) -> Float64Array:
        return self.update_posterior(state).compute_batch_gains(state.cost_model.get_question_costs())

    def weights(self, session: QueryState) -> Float64Array:
        """Return 2P - 1, for which minimum disagreement is the minimum expected number of wrong pairs."""
        if all(answer.same is None for answer in session.knowledge.answers):
            return session.knowledge.weights
        return 2 * self.update_posterior(session).probabilities - 1

    def compute_context(self, state: QueryState, answer: Answer) -> tuple[float, ...]:
        edge = state.knowledge.find_edge(answer.left, answer.right)
        return () if edge is None else self.update_posterior(state).get_context(edge)
