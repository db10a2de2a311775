"""The engines that the option `engine` selects: each is a choice of relaxations and presolvers."""

from collections.abc import Callable
from dataclasses import dataclass, field

from rbig_ilp.arrays import Int64Array
from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.solver.constraints.base import COMPONENT_PRESOLVER
from rbig_ilp.solver.presolve.plugins import EliminationPresolver, EnumerationPresolver
from rbig_ilp.solver.relaxations.base import Relaxation
from rbig_ilp.solver.relaxations.column_generation.relaxation import ColumnGenerationRelaxation
from rbig_ilp.solver.relaxations.cutting_planes import DualAscentRelaxation, SimplexRelaxation

DirectSolver = Callable[[Instance, CancellationToken], tuple[Int64Array | None, bool, float]]


# An engine that is chosen by name is a cross-check, so its own relaxation must do the work.
_EXACT_PRESOLVERS = frozenset({EnumerationPresolver.name, EliminationPresolver.name, COMPONENT_PRESOLVER})


@dataclass(frozen=True)
class Engine:
    """A named configuration of the solver.

    Attributes
    ----------
    name
        The value of the option `engine`.
    relaxations
        In order of preference. While a certificate is written, the first certifiable one is used.
    disabled_presolvers
        The names of the presolvers that it skips.
    direct_solver
        Replaces the tree. It returns the labels (None if it found none), whether they are optimal, and a lower bound.
    uses_sensitivity_analysis
        Whether it may confirm the last optimum after a change by dual ascent, without a search.
    """

    name: str
    relaxations: tuple[Relaxation, ...] = field(repr=False)
    disabled_presolvers: frozenset[str] = frozenset()
    direct_solver: DirectSolver | None = None
    uses_sensitivity_analysis: bool = False

    def select_relaxation(self, needs_certificate: bool) -> Relaxation:
        """Return the first relaxation that is usable, or raise `InputError` if none can be certified."""
        for relaxation in self.relaxations:
            if not needs_certificate or (relaxation.is_certifiable and self.direct_solver is None):
                return relaxation
        raise InputError(f"the {self.name} engine writes no certificate", "Choose another `engine`.")


def _solve_compact_model(instance: Instance, token: CancellationToken) -> tuple[Int64Array | None, bool, float]:
    from rbig_ilp.solver.compact_model import solve_compact_model  # imports PuLP and HiGHS

    return solve_compact_model(instance, token)


_DUAL_ASCENT = DualAscentRelaxation()

BUILT_IN_ENGINES = (
    Engine(
        "auto",
        (ColumnGenerationRelaxation(_DUAL_ASCENT, prices_first=False), _DUAL_ASCENT),
        uses_sensitivity_analysis=True,
    ),
    Engine("ascent", (_DUAL_ASCENT,), _EXACT_PRESOLVERS),
    Engine("highs", (SimplexRelaxation(),), _EXACT_PRESOLVERS),
    Engine("columns", (ColumnGenerationRelaxation(_DUAL_ASCENT, prices_first=True), _DUAL_ASCENT), _EXACT_PRESOLVERS),
    Engine("reference", (_DUAL_ASCENT,), _EXACT_PRESOLVERS, _solve_compact_model),
)
