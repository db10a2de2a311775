"""The options of a planted partition model, shared by `generate` and `simulate`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from rbig_ilp.cli.options.groups import add_option_group, format_flag

if TYPE_CHECKING:
    from rbig_ilp.arrays import Int64Array
    from rbig_ilp.generators import PlantedPartitionGenerator, WeightDistribution

DEFAULT_NODE_COUNT = 30
# These limits stop `parse_sizes` from building a huge list before the generator can validate it.
MAX_CLUSTER_COUNT = 10**7
MAX_DIGITS = 8

_EXCLUDED_OPTIONS = {"sizes": ("n", "clusters", "max_n"), "max_n": ("n", "clusters")}
_MODEL_BY_OPTION = {"law": "generalized", "low": "generalized", "high": "generalized", "log_odds": "beta"}


def parse_sizes(text: str) -> list[int]:
    """Parse cluster sizes such as `3,2`. The item `20x5` stands for twenty clusters of five nodes."""
    sizes: list[int] = []
    for item in text.lower().replace(",", " ").split():
        count_text, _, size_text = item.rpartition("x")
        count = _parse_positive_integer(count_text or "1")
        size = _parse_positive_integer(size_text)
        if count is None or size is None or len(sizes) + count > MAX_CLUSTER_COUNT:
            raise ValueError(f"{item!r} is not a valid size. Write sizes as 3,2, or 20x5 for twenty clusters of five.")
        sizes += [size] * count
    return sizes


def _parse_positive_integer(text: str) -> int | None:
    is_valid = text.isdecimal() and len(text) <= MAX_DIGITS and int(text) > 0
    return int(text) if is_valid else None


_OPTIONS: dict[str, dict[str, Any]] = {
    "model": {"type": click.Choice(["beta", "generalized"]), "help": "The planted model.  [default: beta]"},
    "n": {"type": int, "metavar": "N", "help": f"The number of nodes.  [default: {DEFAULT_NODE_COUNT}]"},
    "clusters": {"type": int, "metavar": "K", "help": "The number of equal true clusters.  [default: √N, rounded]"},
    "sizes": {"type": parse_sizes, "metavar": "A,B,...", "help": "Each true cluster's size; 20x5 is twenty of five."},
    "max_n": {"type": int, "metavar": "N", "help": "Draw a random structure of 2 to N nodes."},
    "inside": {"type": float, "help": "The mean within true clusters.  [default: beta 0.75, generalized 0.5]"},
    "between": {"type": float, "help": "The mean between true clusters.  [default: beta 0.25, generalized -0.5]"},
    "log_odds": {"is_flag": True, "default": None, "help": "beta: use the weight ln(p / (1 - p)) instead of 2p - 1."},
    "law": {
        "type": click.Choice(["two-point", "uniform"]),
        "help": "generalized: the distribution of the weights.  [default: two-point]",
    },
    "low": {"type": float, "help": "generalized: the minimum weight.  [default: -1]"},
    "high": {"type": float, "help": "generalized: the maximum weight.  [default: 1]"},
    "degree": {"type": float, "metavar": "D", "help": "Draw a sparse graph of mean degree D instead of all pairs."},
}


def add_generator_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags. The command receives those given as `generator_options`, for `create_generator`."""
    return add_option_group(command, "generator_options", _OPTIONS)


def create_generator(options: dict[str, Any]) -> "PlantedPartitionGenerator":
    """Validate the options that were given, and return the generator that they describe."""
    from rbig_ilp.generators import PlantedPartitionGenerator

    for name, excluded_names in _EXCLUDED_OPTIONS.items():
        for excluded_name in excluded_names:
            if name in options and excluded_name in options:
                flags = f"{format_flag(name)} and {format_flag(excluded_name)}"
                raise click.UsageError(f"{flags} both set the clusters. Give one of them.")
    model = _create_model(options)
    return PlantedPartitionGenerator(_create_truth(options), model, options.get("degree"))


def _create_model(options: dict[str, Any]) -> "WeightDistribution":
    from rbig_ilp.generators import BetaModel, GeneralizedModel

    model_name = options.get("model", "beta")
    for name, required_model in _MODEL_BY_OPTION.items():
        if name in options and model_name != required_model:
            raise click.UsageError(f"{format_flag(name)} needs --model {required_model}.")
    parameters = {name: options[name] for name in ("inside", "between", "law", "low", "high") if name in options}
    if model_name == "generalized":
        return GeneralizedModel(**parameters)
    return BetaModel(**parameters, signing="log-odds" if "log_odds" in options else "linear")


def _create_truth(options: dict[str, Any]) -> "Int64Array | int":
    from rbig_ilp.generators import MAX_PLANTED_NODES, equal_clusters, make_sized_clusters

    if "max_n" in options:
        return options["max_n"]
    if "sizes" in options:
        return make_sized_clusters(options["sizes"])
    node_count = options.get("n", DEFAULT_NODE_COUNT)
    # Clamped so that an invalid count reaches the validation in `equal_clusters`.
    default_cluster_count = round(min(max(node_count, 1), MAX_PLANTED_NODES) ** 0.5)
    return equal_clusters(node_count, options.get("clusters", default_cluster_count))
