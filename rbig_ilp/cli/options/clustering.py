"""The options that resolve an ambiguous clustering or ground truth file."""

from collections.abc import Callable
from typing import Any

import click

from rbig_ilp.model.read_options import LAYOUTS


def add_clustering_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the parameters `clusters_format` and `cluster_column`, which the errors of `read_clustering` name."""
    click.option(
        "--cluster-column",
        metavar="NAME",
        help="The column of cluster labels in a clustering table, by name or position from 1, if it is ambiguous.",
    )(command)
    click.option(
        "--clusters-format", type=click.Choice(list(LAYOUTS)), help="The layout of a clustering, if it is ambiguous."
    )(command)
    return command
