"""The public solver: the one entry point of every solve, and the changes between solves."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rbig_ilp.arrays import Int32Array
from rbig_ilp.errors import InputError
from rbig_ilp.formats.problem_loader import load_problem
from rbig_ilp.model.constraints import check_constraints
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.model.options import ProblemOptions, SolveOptions
from rbig_ilp.model.partition import canonicalize_labels
from rbig_ilp.model.problem import Problem
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.model.result import Progress, Result
from rbig_ilp.model.sources import format_source_name
from rbig_ilp.runtime.paths import StrPath
from rbig_ilp.solver.parameters import DEFAULT_PARAMETERS, SolverParameters
from rbig_ilp.solver.plugins import DEFAULT_PLUGINS, PluginRegistry
from rbig_ilp.solver.reoptimization.change_tracker import ChangeTracker
from rbig_ilp.solver.reoptimization.mutable_instance import MutableInstance, validate_pairs, validate_weights
from rbig_ilp.solver.solve_run import SolveRun


class Solver:
    """Solves a problem, and solves it again after changes, reusing what they leave valid.

    One solver serves one thread at a time. Under `modularity`, weights are those of the network's edges, and every
    change leads to a full solve.
    """

    @expand_option_keywords
    def __init__(
        self,
        data: Any,
        solve_options: SolveOptions = SolveOptions(),
        *,
        parameters: SolverParameters | None = None,
        plugins: PluginRegistry | None = None,
        problem_options: ProblemOptions = ProblemOptions(),
        read_options: ReadOptions = ReadOptions(),
    ) -> None:
        """Read the problem.

        Parameters
        ----------
        data
            As in `rbig_ilp.solve`. It is never modified.
        parameters, plugins
            The tuning parameters and the plugins of the search; None means the built-in ones.
        """
        self.options = solve_options
        self.parameters = parameters or DEFAULT_PARAMETERS
        self.plugins = plugins or DEFAULT_PLUGINS
        self.plugins.find_engine(solve_options.engine)  # an unknown name fails before the input is read
        self._problem = load_problem(data, read_options, problem_options)
        instance = self._problem.original_instance
        check_constraints(instance.nodes, instance.must_link, instance.cannot_link)
        self._model = MutableInstance(instance)
        self._changes = ChangeTracker(instance.n)
        self._has_solved = False

    @property
    def instance(self) -> Instance:
        """The instance with all changes so far."""
        return self._model.create_snapshot()

    def solve(
        self,
        *,
        time_limit: float | None = None,
        gap: float | None = None,
        start: Any = None,
        certificate: StrPath | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> Result:
        """Find the clustering of least disagreement, and prove it optimal.

        Parameters
        ----------
        time_limit, gap
            Override the constructor's values for this solve.
        start, certificate, progress
            As in `rbig_ilp.solve`. By default a solve starts from the result of the last one.

        Returns
        -------
        Result
            The best clustering and a valid lower bound, also after a limit or Ctrl-C.
        """
        options = self.options
        if time_limit is not None:
            options = replace(options, time_limit=time_limit)
        if gap is not None:
            options = replace(options, gap=gap)
        start_labels = self._choose_start(start)
        problem = self._update_problem()
        run = SolveRun(problem, options, self.parameters, self.plugins, self._changes)
        result = run.execute(start_labels, certificate, progress)
        self._has_solved = True
        return result

    def copy(self) -> "Solver":
        """Return an independent solver in the same state."""
        clone = copy.copy(self)
        clone._model = MutableInstance(self.instance)
        clone._changes = self._changes.copy()
        return clone

    def weight(self, a: Any, b: Any) -> float:
        """Return the weight of one pair.

        Parameters
        ----------
        a, b
            Node ids.

        Returns
        -------
        float
            The weight, which is 0 for a non-edge.
        """
        return self._model.get_weight(*self._model.find_pair(a, b))

    def set_weight(self, a: Any, b: Any, weight: float) -> None:
        """Set the weight of one pair, which need not be an edge yet.

        Parameters
        ----------
        a, b
            Node ids.
        weight
            A finite number.
        """
        i, j = self._model.find_pair(a, b)
        old_weight, new_weight = self._model.get_weight(i, j), float(validate_weights(weight))
        if new_weight > 0:
            self._require_sources([i, j])
        self._model.set_weight(i, j, new_weight)
        self._changes.record_weight_change(i, j, old_weight, new_weight)

    def set_weights(self, u: ArrayLike, v: ArrayLike, w: ArrayLike) -> None:
        """Set many weights at once.

        Parameters
        ----------
        u, v
            Indices into `instance.nodes`.
        w
            One weight per pair, or one for all.
        """
        pairs = validate_pairs(u, v, self._model.get_view().n).astype(np.int64)
        weights = validate_weights(w, len(pairs))
        self._require_sources(pairs[weights > 0])
        changes = self._model.set_weights(pairs[:, 0], pairs[:, 1], weights)
        if len(changes[0]) > self.parameters.sensitivity.max_changed_pairs:
            self._changes.record_bulk_change(*changes)
            return
        for change in zip(*(values.tolist() for values in changes), strict=True):
            self._changes.record_weight_change(*change)

    def must_link(self, a: Any, b: Any) -> None:
        """Keep two nodes together. A contradiction raises `InputError` and changes nothing.

        Parameters
        ----------
        a, b
            Node ids.
        """
        self._add_constraints(np.array([self._model.find_pair(a, b)], np.int32), together=True)

    def cannot_link(self, a: Any, b: Any) -> None:
        """Keep two nodes apart. A contradiction raises `InputError` and changes nothing.

        Parameters
        ----------
        a, b
            Node ids.
        """
        self._add_constraints(np.array([self._model.find_pair(a, b)], np.int32), together=False)

    def cannot_links(self, u: ArrayLike, v: ArrayLike) -> None:
        """Keep many pairs apart, like `cannot_link`.

        Parameters
        ----------
        u, v
            Indices into `instance.nodes`.
        """
        self._add_constraints(validate_pairs(u, v, self._model.get_view().n), together=False)

    def unlink(self, a: Any, b: Any) -> None:
        """Remove the must-link or cannot-link of one pair, if it has one.

        Parameters
        ----------
        a, b
            Node ids.
        """
        pair = self._model.find_pair(a, b)
        instance = self._model.get_view()
        must_link, cannot_link = (
            links[(np.sort(links) != pair).any(axis=1)] for links in (instance.must_link, instance.cannot_link)
        )
        if len(must_link) + len(cannot_link) < len(instance.must_link) + len(instance.cannot_link):
            self._model.set_constraints(must_link, cannot_link)
            self._changes.cache.invalidate_components(np.array(pair))

    def add_node(self, node: Any, weights: Mapping[Any, float] | None = None, source: Any = None) -> None:
        """Add a node. Invalid arguments raise `InputError` and change nothing.

        Parameters
        ----------
        node
            Its id.
        weights
            Its weights to existing nodes, by their ids.
        source
            The data set of the record, which `one_per_source` requires.
        """
        weights = weights or {}
        neighbors = [self._model.find_node(neighbor) for neighbor in weights]
        values = validate_weights(list(weights.values()), len(neighbors))
        source_name = format_source_name(source)
        self._require_sources(np.array(neighbors, np.int32)[values > 0])
        if self._problem.source_ids is not None and not source_name:
            raise InputError(f"the node {str(node)!r} has no source", "With `one_per_source`, give `source`.")
        self._model.add_node(node, source_name)
        self._problem = self._problem.append_node_attributes(source_name)
        self._changes.cache.add_node()
        if neighbors:
            self.set_weights(neighbors, [self._model.find_node(node)] * len(neighbors), values)

    def _require_sources(self, joinable_nodes: ArrayLike) -> None:
        """A record may lack its source only as long as nothing can put it into a cluster."""
        if self._problem.source_ids is None or not self._problem.restricted_sources.includes_all:
            return
        nodes = np.ravel(joinable_nodes)
        if len(sourceless_nodes := nodes[self._problem.source_ids[nodes] < 0]):
            node_id = self._model.get_view().nodes[sourceless_nodes[0]]
            raise InputError(f"the node {node_id!r} has no source", "Give its source when the solver is created.")

    def _add_constraints(self, pairs: Int32Array, together: bool) -> None:
        if together:
            self._require_sources(pairs)
        instance = self._model.get_view()
        must_link = np.vstack([instance.must_link, pairs]) if together else instance.must_link
        cannot_link = instance.cannot_link if together else np.vstack([instance.cannot_link, pairs])
        check_constraints(instance.nodes, must_link, cannot_link, self._problem.source_ids)
        self._model.set_constraints(must_link, cannot_link)
        self._changes.record_constraints(pairs, together)

    def _update_problem(self) -> Problem:
        instance = self.instance
        if instance is not self._problem.original_instance:
            self._problem = self._problem.replace_instance(instance)
            if (
                self._problem.modularity is not None
            ):  # the cache has followed the network's weights, not the derived ones
                self._changes = ChangeTracker(instance.n)
        return self._problem

    def _choose_start(self, start: Any) -> Int32Array | None:
        if start is not None:
            from rbig_ilp.formats.labels import read_clustering  # imports polars

            return canonicalize_labels(read_clustering(start, self._model.get_view()).labels).astype(np.int32)
        if self._has_solved:
            return self._changes.cache.labels.copy()
        previous = self._problem.previous
        if previous is not None and not self._update_problem().find_violating_nodes(previous.labels).any():
            return canonicalize_labels(previous.labels).astype(np.int32)
        return None
