"""Reading and writing clusterings: tables, line-based solution files, NumPy arrays and Python objects."""

from rbig_ilp.formats.labels.clustering import ParsedClustering
from rbig_ilp.formats.labels.reader import read_clustering, read_truth
from rbig_ilp.formats.labels.table import describe_truth_columns, read_clusters, read_partial_truth, write_labels

__all__ = [
    "ParsedClustering",
    "describe_truth_columns",
    "read_clustering",
    "read_clusters",
    "read_partial_truth",
    "read_truth",
    "write_labels",
]
