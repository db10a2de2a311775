"""`rbig_ilp.solve`: one solve of a new `Solver`."""

from collections.abc import Callable
from typing import Any

from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.model.options import ProblemOptions, SolveOptions
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.model.result import Progress, Result
from rbig_ilp.runtime.paths import StrPath
from rbig_ilp.solver.parameters import SolverParameters
from rbig_ilp.solver.plugins import PluginRegistry
from rbig_ilp.solver.solver import Solver


@expand_option_keywords
def solve(
    data: Any,
    *,
    start: Any = None,
    certificate: StrPath | None = None,
    progress: Callable[[Progress], None] | None = None,
    parameters: SolverParameters | None = None,
    plugins: PluginRegistry | None = None,
    solve_options: SolveOptions = SolveOptions(),
    problem_options: ProblemOptions = ProblemOptions(),
    read_options: ReadOptions = ReadOptions(),
) -> Result:
    """Find the clustering of least disagreement, and prove it optimal.

    Parameters
    ----------
    data
        An `Instance`, a path, or anything else that `rbig_ilp.formats.as_instance` takes: a dense or sparse matrix,
        `(edges, weights)` arrays, a networkx or igraph graph, or a pandas or polars frame of pairs.
    start
        A clustering to start from: labels, a mapping from nodes to clusters, node sets, a `Result`, a frame or a path.
    certificate
        The path at which to write a certificate for `verify`.
    progress
        Called with a `Progress` about ten times a second.
    parameters, plugins
        The tuning parameters and the plugins of the search; None means the built-in ones.

    Returns
    -------
    Result
        The best clustering and a valid lower bound, also after a limit or Ctrl-C.
    """
    solver = Solver(
        data,
        solve_options,
        parameters=parameters,
        plugins=plugins,
        problem_options=problem_options,
        read_options=read_options,
    )
    return solver.solve(start=start, certificate=certificate, progress=progress)
