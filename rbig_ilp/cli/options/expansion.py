"""The options of `simulate` for strategies that add nodes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from rbig_ilp.cli.options.groups import Command, add_option_group, format_flag

if TYPE_CHECKING:
    from rbig_ilp.model.instance import Instance
    from rbig_ilp.queries.expansion import Documents, Plan, Simulated, Tariff


def _describe_option(value_type: Any, metavar: str, help_text: str) -> dict[str, Any]:
    return {"type": value_type, "metavar": metavar, "help": help_text}


_OPTIONS: dict[str, dict[str, Any]] = {
    "documents": _describe_option(str, "FILE", "Search this table (document,node[,weight]) for new nodes."),
    "documents_per_cluster": _describe_option(
        click.IntRange(min=1), "N", "Simulated documents per true cluster. Default: 10."
    ),
    "returned": _describe_option(int, "N", "Simulated documents that a search returns. Default: 5."),
    "coverage": _describe_option(float, "FRACTION", "Of its cluster that a simulated document mentions. Default: 0.5."),
    "source_noise": _describe_option(
        float, "FRACTION", "Of wrong mentions and searches. Default: 0; with --documents 0.05."
    ),
    "soft_relation": {"is_flag": True, "default": None, "help": "Only weights are evidence, not simulated mentions."},
    "search_cost": _describe_option(float, "COST", "The cost of a search for new nodes. Default: 1."),
    "node_cost": _describe_option(float, "COST", "The cost of adding a node. Default: 0."),
    "weight_cost": _describe_option(float, "COST", "The cost of each weight of an added node. Default: 0.01."),
    "members": _describe_option(int, "N", "Central members in an intra-cluster search."),
    "random_members": _describe_option(int, "N", "Random members in an intra-cluster search."),
    "share": _describe_option(float, "FRACTION", "Of each cluster's members in inter-cluster searches."),
    "rounds": _describe_option(int, "N", "How often to search, add nodes and re-solve."),
}
_SIMULATED_FIELDS = {"documents_per_cluster": "per_cluster", "returned": "returned", "coverage": "coverage"}
_TARIFF_FIELDS = {"search_cost": "search", "node_cost": "node", "weight_cost": "weight"}
# Per field of `Plan`, the search rules that use it.
_PLAN_FIELDS = {"members": ["intra"], "random_members": ["intra"], "share": ["inter"], "rounds": ["intra", "inter"]}


def add_expansion_options(command: Command) -> Command:
    """Add the flags; the command receives those that were set as the dictionary `expansion_options`."""
    return add_option_group(command, "expansion_options", _OPTIONS)


def create_tariff(options: dict[str, Any]) -> "Tariff":
    from rbig_ilp.queries.expansion import Tariff

    return Tariff(**{field: options[name] for name, field in _TARIFF_FIELDS.items() if name in options})


def create_source(
    options: dict[str, Any], instance: "Instance | None", encoding: str | None
) -> "Documents | Simulated":
    from rbig_ilp.queries.expansion import Documents, Simulated

    if "documents" not in options:
        fields = {field: options[name] for name, field in _SIMULATED_FIELDS.items() if name in options}
        return Simulated(**fields, noise=options.get("source_noise", 0.0), trusted="soft_relation" not in options)
    if instance is None:
        raise click.UsageError("--documents names the nodes of a file. Give that file and its --truth.")
    for name in (*_SIMULATED_FIELDS, "soft_relation"):
        if name in options:
            raise click.UsageError(f"{format_flag(name)} is for simulated documents. Omit it with --documents.")
    return Documents.read(options["documents"], instance, error_rate=options.get("source_noise"), encoding=encoding)


def configure_strategies(options: dict[str, Any], names: Sequence[str]) -> list["str | Plan"]:
    """Return `names`, with each name of a plan replaced by that plan with `options` applied."""
    from rbig_ilp.queries.expansion import PLANS

    plans = {name: PLANS[name] for name in names if name in PLANS}
    if options and not plans:
        flag = format_flag(next(iter(options)))
        raise click.UsageError(f"{flag} needs a strategy that adds nodes: {', '.join(PLANS)}.")
    for field, search_rules in _PLAN_FIELDS.items():
        if field not in options:
            continue
        applicable_names = [name for name, plan in PLANS.items() if plan.search in search_rules]
        if plans.keys().isdisjoint(applicable_names):
            raise click.UsageError(f"{format_flag(field)} needs one of the strategies {', '.join(applicable_names)}.")
        for name in plans.keys() & applicable_names:
            plans[name] = replace(plans[name], **{field: options[field]})
    return [plans.get(name, name) for name in names]
