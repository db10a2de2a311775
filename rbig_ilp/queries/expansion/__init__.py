"""Node expansion: searches return new nodes, whose edges correct the clustering of the original nodes."""

from rbig_ilp.queries.cost_model import Tariff
from rbig_ilp.queries.expansion.api import ExpansionRun, expand
from rbig_ilp.queries.expansion.cost_benefit import CostBenefit, compute_cost_benefit
from rbig_ilp.queries.expansion.nodes import NewNode, NodeSource
from rbig_ilp.queries.expansion.plans import PLANS, Plan
from rbig_ilp.queries.expansion.sources import Documents, Simulated

__all__ = [
    "PLANS",
    "CostBenefit",
    "Documents",
    "ExpansionRun",
    "NewNode",
    "NodeSource",
    "Plan",
    "Simulated",
    "Tariff",
    "compute_cost_benefit",
    "expand",
]
