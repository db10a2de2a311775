"""The registry of the solver's plugins."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from rbig_ilp.errors import InputError
from rbig_ilp.solver.constraints.base import ConstraintHandler
from rbig_ilp.solver.constraints.one_per_source import OnePerSourceHandler
from rbig_ilp.solver.engines import BUILT_IN_ENGINES, Engine
from rbig_ilp.solver.heuristics.base import PrimalHeuristic
from rbig_ilp.solver.heuristics.plugins import (
    AnnealingHeuristic,
    ConstructionHeuristic,
    EliminationHeuristic,
    KernighanLinHeuristic,
    RoundingHeuristic,
)
from rbig_ilp.solver.presolve.base import Presolver
from rbig_ilp.solver.presolve.plugins import BlockPresolver, EliminationPresolver, EnumerationPresolver, MergePresolver
from rbig_ilp.solver.separators.base import Separator
from rbig_ilp.solver.separators.plugins import CycleSeparator, OddWheelSeparator, TwoPartitionSeparator
from rbig_ilp.solver.tree.branching import BranchingRule, WeightedFractionalityRule

_PLUGIN_TYPES = {
    "separators": Separator,
    "heuristics": PrimalHeuristic,
    "presolvers": Presolver,
    "branching_rules": BranchingRule,
    "engines": Engine,
}


@dataclass(frozen=True)
class PluginRegistry:
    """The plugins of each kind, in the order in which they are called. The defaults are the built-in ones.

    Constraint handlers are registered as classes, since each solve creates them from its problem.
    """

    separators: tuple[Separator, ...] = (CycleSeparator(), TwoPartitionSeparator(), OddWheelSeparator())
    heuristics: tuple[PrimalHeuristic, ...] = (
        ConstructionHeuristic(),
        RoundingHeuristic(),
        EliminationHeuristic(),
        KernighanLinHeuristic(),
        AnnealingHeuristic(),
    )
    presolvers: tuple[Presolver, ...] = (
        MergePresolver(),
        EnumerationPresolver(),
        EliminationPresolver(),
        BlockPresolver(),
    )
    branching_rules: tuple[BranchingRule, ...] = (WeightedFractionalityRule(),)
    engines: tuple[Engine, ...] = BUILT_IN_ENGINES
    constraint_handlers: tuple[type[ConstraintHandler], ...] = (OnePerSourceHandler,)

    def with_plugins(self, *plugins: Any) -> Self:
        """Return a registry in which `plugins` precede the others of their kinds.

        Parameters
        ----------
        *plugins
            Instances of `Separator`, `PrimalHeuristic`, `Presolver`, `BranchingRule` or `Engine`, or subclasses of
            `ConstraintHandler`.

        Returns
        -------
        PluginRegistry
        """
        entries = {field.name: getattr(self, field.name) for field in fields(self)}
        for plugin in reversed(plugins):
            kind = _find_plugin_kind(plugin)
            entries[kind] = (plugin, *entries[kind])
        return replace(self, **entries)

    def find_engine(self, name: str) -> Engine:
        """Return the first engine called `name`, or raise `InputError`."""
        for engine in self.engines:
            if engine.name == name:
                return engine
        raise InputError(f"`engine` is {name!r}", f"Choose one of {', '.join(engine.name for engine in self.engines)}.")


def _find_plugin_kind(plugin: Any) -> str:
    if isinstance(plugin, type) and issubclass(plugin, ConstraintHandler):
        return "constraint_handlers"
    for kind, plugin_type in _PLUGIN_TYPES.items():
        if isinstance(plugin, plugin_type):
            return kind
    raise TypeError(f"{plugin!r} implements none of the plugin interfaces")


DEFAULT_PLUGINS = PluginRegistry()
