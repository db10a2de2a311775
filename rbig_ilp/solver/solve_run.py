"""One solve from its set-up to its result. Every caller, objective and constraint takes this path."""

import logging
import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import numpy as np

from rbig_ilp.arrays import Int32Array
from rbig_ilp.certificate.sink import CertificateSink
from rbig_ilp.model.options import SolveOptions
from rbig_ilp.model.pairs import split_disconnected_clusters
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.model.problem import Problem
from rbig_ilp.model.result import Progress, Result, Status
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.compilation import ensure_compiled
from rbig_ilp.runtime.paths import StrPath
from rbig_ilp.runtime.thread_pool import WorkStealingPool
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.decomposition.configuration import SearchConfiguration
from rbig_ilp.solver.decomposition.scheduler import ComponentScheduler
from rbig_ilp.solver.parameters import SolverParameters
from rbig_ilp.solver.plugins import PluginRegistry
from rbig_ilp.solver.progress import ProgressTracker
from rbig_ilp.solver.reoptimization.change_tracker import ChangeTracker
from rbig_ilp.solver.scaling import MAX_EXACT_SUM, is_integral, is_proven

logger = logging.getLogger("rbig_ilp")


class SolveRun:
    """Brings the cache of `changes` up to date for `problem`."""

    def __init__(
        self,
        problem: Problem,
        options: SolveOptions,
        parameters: SolverParameters,
        plugins: PluginRegistry,
        changes: ChangeTracker,
    ) -> None:
        self._problem = problem
        self._options = options
        self._parameters = parameters
        self._plugins = plugins
        self._changes = changes
        self._engine = plugins.find_engine(options.engine)
        handlers = (handler_class.from_problem(problem, parameters) for handler_class in plugins.constraint_handlers)
        self._handlers = [handler for handler in handlers if handler is not None]

    def execute(
        self, start: Int32Array | None, certificate_path: StrPath | None, progress: Callable[[Progress], None] | None
    ) -> Result:
        configuration = SearchConfiguration(
            self._engine.select_relaxation(needs_certificate=certificate_path is not None),
            self._engine.direct_solver,
            self._engine.disabled_presolvers.union(*(handler.disabled_presolvers for handler in self._handlers)),
            float(self._options.gap),
            int(self._options.seed),
        )
        ensure_compiled()
        token = CancellationToken(math.inf if self._options.time_limit is None else float(self._options.time_limit))
        with token.cancel_on_interrupt(), self._open_certificate(certificate_path) as certificate:
            context = self._create_context(configuration, token, certificate)
            tracker = ProgressTracker(token, context.statistics, progress)
            try:
                self._invalidate_components(context)
                if (cache := self._changes.cache).dirty.any():
                    scheduler = ComponentScheduler(cache, self._handlers, configuration, context, tracker, start)
                    scheduler.run(self._problem.instance)
            except BaseException:
                token.cancelled = True
                raise
            finally:
                context.pool.close()
            result = self._apply_problem_options(self._collect_result(context, tracker))
            certificate.record_claim(result.labels, result.cost, result.lower_bound, result.status)
        logger.debug("%s after %.3f s: %s", result.status, result.seconds, context.statistics)
        return result

    def _open_certificate(self, path: StrPath | None) -> AbstractContextManager[CertificateSink]:
        if path is None:
            return nullcontext(CertificateSink())
        from rbig_ilp.certificate.writer import write_certificate  # imports the compressor

        return write_certificate(path, self._problem.instance, has_lazy_links=bool(self._handlers))

    def _create_context(
        self, configuration: SearchConfiguration, token: CancellationToken, certificate: CertificateSink
    ) -> SolveContext:
        presolvers = [
            presolver
            for presolver in self._plugins.presolvers
            if presolver.name not in configuration.disabled_presolvers
            and (presolver.is_certifiable or not certificate.is_recording)
        ]
        return SolveContext(
            self._parameters,
            token,
            self._plugins.separators,
            self._plugins.heuristics,
            presolvers,
            self._plugins.branching_rules,
            WorkStealingPool(self._options.threads),
            certificate,
        )

    def _invalidate_components(self, context: SolveContext) -> None:
        instance, cache = self._problem.instance, self._changes.cache
        if context.certificate.is_recording:  # the certificate must hold every proof
            cache.invalidate_components(cache.components)
        self._changes.resolve_pending_changes(instance, context, self._engine.uses_sensitivity_analysis)
        if (cache.lower_bounds < cache.costs).any() and is_integral(instance.w):
            cache.round_to_integers()

    def _collect_result(self, context: SolveContext, tracker: ProgressTracker) -> Result:
        instance, cache, token = self._problem.instance, self._changes.cache, context.token
        cost = float(cache.costs.sum())
        lower_bound = min(float(cache.lower_bounds.sum()), cost)
        proven = is_proven(cost, lower_bound, lower_bound < cost < MAX_EXACT_SUM and is_integral(instance.w))
        unproven_mask = cache.dirty_node_mask & (not proven)
        tracker.finish(cost, lower_bound)
        status: Status = "gap_limit"
        if token.cancelled:  # even if the proof was finished: a caller's loop must learn of the Ctrl-C
            status = "interrupted"
        elif proven:
            status = "optimal"
        elif token.remaining <= 0 or context.statistics.stopped_component_count:
            status = "time_limit"
        return Result(
            instance.nodes,
            canonicalize_labels(cache.labels),
            cost,
            lower_bound,
            status,
            token.elapsed,
            context.statistics.node_count,
            int(np.count_nonzero(unproven_mask)),
            tracker.history,
            self._problem.original_instance,
            unproven_mask,
        )

    def _apply_problem_options(self, result: Result) -> Result:
        """Prefer the previous clustering among ties and carry its ids over; convert costs to modularity."""
        problem = self._problem
        previous, modularity = problem.previous, problem.modularity
        if previous is None and modularity is None:
            return result
        labels = result.labels if previous is None else problem.crossover_partitions(result.labels, previous.labels)
        if modularity is not None:
            labels = split_disconnected_clusters(problem.instance, labels)
        cost = problem.instance.cost(labels)
        lower_bound = cost if result.lower_bound == result.cost else min(result.lower_bound, cost)
        return replace(
            result,
            labels=labels,
            cost=cost,
            lower_bound=lower_bound,
            modularity=None if modularity is None else modularity.convert_cost(cost),
            modularity_bound=None if modularity is None else modularity.convert_cost(lower_bound),
            stable_cluster_ids=None if previous is None else previous.assign_cluster_ids(labels),
        )
