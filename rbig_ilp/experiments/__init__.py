"""A reproduction of the figures and goals of Kanani, McCallum and Sitaraman (2009)."""

from rbig_ilp.experiments.reproduction import STUDY_NAMES, reproduce
from rbig_ilp.experiments.study import Claim, Settings, Study

__all__ = ["STUDY_NAMES", "Claim", "Settings", "Study", "reproduce"]
