"""Building a `Problem` from a user's data and options."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rbig_ilp.errors import InputError
from rbig_ilp.formats.reader import as_instance
from rbig_ilp.model.constraints import check_constraints
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.model.modularity import Modularity
from rbig_ilp.model.options import ProblemOptions
from rbig_ilp.model.previous import PreviousClustering
from rbig_ilp.model.problem import Problem
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.model.result import Result
from rbig_ilp.model.sources import RestrictedSources, build_source_ids


@expand_option_keywords
def load_problem(
    data: Any, read_options: ReadOptions = ReadOptions(), problem_options: ProblemOptions = ProblemOptions()
) -> Problem:
    """Read `data` and apply the objective and constraints of `problem_options`. A `Problem` is returned as it is."""
    if isinstance(data, Problem):
        return data
    if problem_options.modularity:
        read_options = _adapt_to_network(read_options, data)
    instance = as_instance(data, read_options=read_options)
    input_node_count = instance.n
    previous = None
    if problem_options.previous is not None:
        clusters = _read_previous_clusters(problem_options.previous, read_options.encoding)
        instance, previous = PreviousClustering.apply(
            instance, clusters, problem_options.keep_together, problem_options.drop_missing
        )
    source_ids = None
    restricted_sources = RestrictedSources()
    if problem_options.one_per_source:
        source_ids, restricted_sources = build_source_ids(
            instance, problem_options.one_per_source, problem_options.sources, instance.n - input_node_count
        )
        check_constraints(instance.nodes, instance.must_link, instance.cannot_link, source_ids)
    modularity = None
    if problem_options.modularity:
        resolution = 1.0 if problem_options.resolution is None else problem_options.resolution
        modularity = Modularity.from_network(instance, resolution)
    return Problem(instance, source_ids, modularity, previous, restricted_sources)


def _adapt_to_network(read_options: ReadOptions, data: Any) -> ReadOptions:
    if read_options.absent:
        raise InputError("modularity sets the weight of non-edges itself", "Omit `absent`.")
    if isinstance(data, Instance):
        return read_options
    read_options = replace(read_options, absent=0.0, network=True)  # the default of a PACE file is -1
    if read_options.values is None and read_options.threshold is None:
        return replace(read_options, values="weight")  # regardless of the column's name
    return read_options


def _read_previous_clusters(previous: Any, encoding: str | None) -> dict[str, str]:
    if isinstance(previous, Result):
        return dict(zip(previous.nodes, map(str, previous.cluster_ids.tolist()), strict=True))
    if isinstance(previous, Mapping):
        return {str(node): str(cluster) for node, cluster in previous.items()}
    from rbig_ilp.formats.labels import read_clusters  # imports polars

    return read_clusters(previous, encoding=encoding)
