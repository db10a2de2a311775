"""Exact correlation clustering, and query loops that spend a budget on the most useful questions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rbig_ilp.analysis.alternative_optima import optima as optima
    from rbig_ilp.analysis.estimator import CorrelationClustering as CorrelationClustering
    from rbig_ilp.analysis.explanation import explain as explain
    from rbig_ilp.certificate.format import Rejected as Rejected
    from rbig_ilp.certificate.verification import verify as verify
    from rbig_ilp.errors import InputError as InputError
    from rbig_ilp.formats import read as read
    from rbig_ilp.grading.batch import bench as bench
    from rbig_ilp.grading.programs import Program as Program
    from rbig_ilp.grading.report import grade as grade
    from rbig_ilp.learning import learn as learn
    from rbig_ilp.model.instance import Instance as Instance
    from rbig_ilp.model.result import Result as Result
    from rbig_ilp.queries import gather as gather
    from rbig_ilp.queries import simulate as simulate
    from rbig_ilp.solver.api import solve as solve
    from rbig_ilp.solver.solver import Solver as Solver

# Names load on first use, so that `rbig-ilp --help` and `verify` never import the solver.
_EXPORT_MODULES = {
    "CorrelationClustering": "analysis.estimator",
    "InputError": "errors",
    "Instance": "model.instance",
    "Program": "grading.programs",
    "Rejected": "certificate.format",
    "Result": "model.result",
    "Solver": "solver.solver",
    "bench": "grading.batch",
    "explain": "analysis.explanation",
    "gather": "queries",
    "grade": "grading.report",
    "learn": "learning",
    "optima": "analysis.alternative_optima",
    "read": "formats",
    "simulate": "queries",
    "solve": "solver.api",
    "verify": "certificate.verification",
}
__all__ = [name for name in _EXPORT_MODULES if name != "CorrelationClustering"]  # `import *` must work without extras


def __getattr__(name: str) -> Any:
    if name not in _EXPORT_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORT_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(_EXPORT_MODULES)
