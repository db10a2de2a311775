"""Active clustering: spend a budget on the oracle queries that reduce the clustering error most."""

from rbig_ilp.queries.actions import Question
from rbig_ilp.queries.answer_log import AnswerLog
from rbig_ilp.queries.answers import UNSURE, Answer, Evidence, Oracle
from rbig_ilp.queries.loop import OracleError, Run, gather
from rbig_ilp.queries.options import SessionOptions
from rbig_ilp.queries.oracles import Adversarial, Friendly, MeanShift, Noisy, OracleModel
from rbig_ilp.queries.replay import with_answers
from rbig_ilp.queries.session import Session
from rbig_ilp.queries.simulation import simulate
from rbig_ilp.queries.simulation_results import Curve, Simulation, Step
from rbig_ilp.queries.strategies import STRATEGIES
from rbig_ilp.queries.strategies.base import Strategy
from rbig_ilp.queries.subprocess_oracle import SubprocessOracle

__all__ = [
    "STRATEGIES",
    "UNSURE",
    "Adversarial",
    "Answer",
    "AnswerLog",
    "Curve",
    "Evidence",
    "Friendly",
    "MeanShift",
    "Noisy",
    "Oracle",
    "OracleError",
    "OracleModel",
    "Question",
    "Run",
    "Session",
    "SessionOptions",
    "Simulation",
    "Step",
    "Strategy",
    "SubprocessOracle",
    "gather",
    "simulate",
    "with_answers",
]
