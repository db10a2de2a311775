"""The options that resolve ambiguous clustering and ground truth files in `grade` and `bench`."""

from dataclasses import dataclass

from rbig_ilp.model.read_options import LAYOUTS, check_choice


@dataclass(frozen=True)
class ClusteringOptions:
    """How the graded clusterings and the ground truth are read. None means detection.

    Parameters
    ----------
    clusters_format
        The layout of clustering files and of programs' output: "table", "labels", "clusters", "edits" or "npy".
    cluster_column
        The column of cluster labels in their tables, by name or position from 1.
    truth_format
        Like `clusters_format`, for the ground truth.
    truth_column
        Like `cluster_column`, for the ground truth.
    """

    clusters_format: str | None = None
    cluster_column: str | int | None = None
    truth_format: str | None = None
    truth_column: str | int | None = None

    def __post_init__(self) -> None:
        check_choice("`clusters_format`", self.clusters_format, LAYOUTS)
        check_choice("`truth_format`", self.truth_format, LAYOUTS)


DEFAULT_CLUSTERING_OPTIONS = ClusteringOptions()
