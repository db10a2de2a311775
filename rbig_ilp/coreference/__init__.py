"""Author coreference: clustering the citations with similar author names into people."""

from rbig_ilp.coreference.citations import Citations
from rbig_ilp.coreference.features import compute_pair_features
from rbig_ilp.coreference.pipeline import Resolution, Stage, resolve

__all__ = ["Citations", "Resolution", "Stage", "compute_pair_features", "resolve"]
