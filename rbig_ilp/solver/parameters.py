"""All parameters that tune the search, grouped by component."""

from dataclasses import dataclass

from rbig_ilp.solver.heuristics.annealing import AnnealingParameters
from rbig_ilp.solver.heuristics.initial_solution import InitialSolutionParameters
from rbig_ilp.solver.heuristics.kernighan_lin import KernighanLinParameters
from rbig_ilp.solver.heuristics.local_search import LocalSearchParameters
from rbig_ilp.solver.presolve.enumeration import EnumerationParameters
from rbig_ilp.solver.presolve.merges import MergeParameters
from rbig_ilp.solver.relaxations.column_generation.pricing import PricingParameters
from rbig_ilp.solver.relaxations.column_generation.tabu import TabuParameters
from rbig_ilp.solver.relaxations.dual_ascent import DualAscentParameters
from rbig_ilp.solver.relaxations.simplex import SimplexParameters
from rbig_ilp.solver.search_parameters import (
    ColumnGenerationParameters,
    ComponentParameters,
    CutLoopParameters,
    OnePerSourceParameters,
    SchedulerParameters,
    SensitivityParameters,
    SeparationParameters,
    StrengtheningParameters,
    TreeParameters,
)
from rbig_ilp.solver.separators.cycles import CycleParameters
from rbig_ilp.solver.separators.odd_wheels import OddWheelParameters
from rbig_ilp.solver.separators.shrunk_wheels import ShrunkWheelParameters
from rbig_ilp.solver.separators.triangles import TriangleParameters
from rbig_ilp.solver.separators.two_partitions import TwoPartitionParameters


@dataclass(frozen=True)
class SolverParameters:
    """One immutable group of parameters per component; the class of each group documents its fields.

    Parameters affect speed and the choice among tied optima, never the validity of a bound.
    """

    scheduler: SchedulerParameters = SchedulerParameters()
    component: ComponentParameters = ComponentParameters()
    tree: TreeParameters = TreeParameters()
    one_per_source: OnePerSourceParameters = OnePerSourceParameters()
    sensitivity: SensitivityParameters = SensitivityParameters()

    merges: MergeParameters = MergeParameters()
    enumeration: EnumerationParameters = EnumerationParameters()

    cut_loop: CutLoopParameters = CutLoopParameters()
    strengthening: StrengtheningParameters = StrengtheningParameters()
    dual_ascent: DualAscentParameters = DualAscentParameters()
    simplex: SimplexParameters = SimplexParameters()
    column_generation: ColumnGenerationParameters = ColumnGenerationParameters()
    pricing: PricingParameters = PricingParameters()
    tabu: TabuParameters = TabuParameters()

    separation: SeparationParameters = SeparationParameters()
    cycles: CycleParameters = CycleParameters()
    triangles: TriangleParameters = TriangleParameters()
    two_partitions: TwoPartitionParameters = TwoPartitionParameters()
    odd_wheels: OddWheelParameters = OddWheelParameters()
    shrunk_wheels: ShrunkWheelParameters = ShrunkWheelParameters()

    initial_solution: InitialSolutionParameters = InitialSolutionParameters()
    local_search: LocalSearchParameters = LocalSearchParameters()
    kernighan_lin: KernighanLinParameters = KernighanLinParameters()
    annealing: AnnealingParameters = AnnealingParameters()


DEFAULT_PARAMETERS = SolverParameters()
