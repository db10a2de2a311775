"""The plugins, parameters and services that a search uses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rbig_ilp.certificate.sink import CertificateSink
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.thread_pool import WorkStealingPool
from rbig_ilp.solver.heuristics.base import PrimalHeuristic
from rbig_ilp.solver.parameters import SolverParameters
from rbig_ilp.solver.presolve.base import Presolver
from rbig_ilp.solver.separators.base import Separator
from rbig_ilp.solver.statistics import SearchStatistics
from rbig_ilp.solver.tree.branching import BranchingRule


@dataclass(frozen=True)
class SolveContext:
    """Shared by a whole solve, except that each component and each speculative subtree has its own `token`.

    `on_progress` receives the best cost and the lower bound of the component being searched, as scaled integers.
    """

    parameters: SolverParameters
    token: CancellationToken
    separators: Sequence[Separator] = ()
    heuristics: Sequence[PrimalHeuristic] = ()
    presolvers: Sequence[Presolver] = ()
    branching_rules: Sequence[BranchingRule] = ()
    pool: WorkStealingPool = field(default_factory=lambda: WorkStealingPool(1))
    certificate: CertificateSink = field(default_factory=CertificateSink)
    statistics: SearchStatistics = field(default_factory=SearchStatistics)
    on_progress: Callable[[int, int], None] | None = None

    @property
    def is_parallel(self) -> bool:
        """Whether subtrees and components may run on other threads. A certificate needs a single order of steps."""
        return not self.certificate.is_recording and self.pool.thread_count > 1
