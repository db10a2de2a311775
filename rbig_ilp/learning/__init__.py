"""Learning edge weights from labelled pair features, by logistic regression."""

from rbig_ilp.learning.fitting import fit
from rbig_ilp.learning.model import WeightModel
from rbig_ilp.learning.prediction import apply, weigh
from rbig_ilp.learning.training import learn

__all__ = ["WeightModel", "apply", "fit", "learn", "weigh"]
