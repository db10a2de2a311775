"""The registry of question strategies, and the conversion of a name, a function or an object to a strategy."""

import copy
from importlib import import_module

from rbig_ilp.errors import InputError
from rbig_ilp.queries.strategies import auto, pairwise, transitive
from rbig_ilp.queries.strategies.base import FunctionStrategy, PairSelector, Strategy

StrategyLike = str | Strategy | type[Strategy] | PairSelector

STRATEGIES: dict[str, type[Strategy]] = {
    strategy_class.name: strategy_class
    for strategy_class in (
        auto.Auto,
        pairwise.Random,
        pairwise.Uncertainty,
        pairwise.ExpectedEntropy,
        pairwise.Force,
        pairwise.Derivative,
        transitive.LikeliestFirst,
        transitive.ExpectedGain,
        pairwise.PrintedUncertainty,
        pairwise.PrintedEntropy,
    )
}


def _import_strategy(name: str) -> StrategyLike:
    module, _, attribute = name.partition(":")
    try:
        strategy: StrategyLike = getattr(import_module(module), attribute)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        hint = "Write MODULE:NAME, with the module's directory on PYTHONPATH."
        raise InputError(f"the strategy {name} cannot be loaded: {error}", hint) from error
    return strategy


def make_strategy(strategy: StrategyLike) -> Strategy:
    """Return a new strategy object for a name, "module:name", a `Strategy` or its class, or a `PairSelector`."""
    if isinstance(strategy, str) and (strategy in STRATEGIES or ":" in strategy):
        strategy = STRATEGIES.get(strategy) or _import_strategy(strategy)
    if isinstance(strategy, Strategy):
        return copy.deepcopy(strategy)
    if isinstance(strategy, type) and issubclass(strategy, Strategy):
        return strategy()
    if callable(strategy) and not isinstance(strategy, type):
        return FunctionStrategy(strategy)
    raise InputError(f"there is no strategy {strategy!r}", f"Choose one of {', '.join(STRATEGIES)}, or MODULE:NAME.")


def get_strategy_name(strategy: StrategyLike) -> str:
    """Validate `strategy` and return the name under which results list it."""
    strategy_object = make_strategy(strategy)
    if isinstance(strategy, str):
        return strategy
    if strategy_object.name == Strategy.name:
        return type(strategy_object).__name__
    return strategy_object.name
