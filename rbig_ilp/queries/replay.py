"""Applying the answers of a log to an instance, outside a query loop."""

from dataclasses import replace

from rbig_ilp.model.instance import Instance
from rbig_ilp.queries.answer_log import AnswerLog
from rbig_ilp.queries.session import Session
from rbig_ilp.runtime.paths import StrPath


def with_answers(instance: Instance, log: StrPath, *, refit: bool = False) -> Instance:
    """Apply the answers of a log to an instance.

    Parameters
    ----------
    instance
        The instance that the log belongs to, as it was read.
    log
        The path of the log.
    refit
        Replace all weights by those of the strategy "auto", so that the optimum is the clustering of `gather`.

    Returns
    -------
    Instance
        The instance with hard answers as constraints, and noisy answers as evidence on their pairs.
    """
    with AnswerLog(log, instance, create=False) as answer_log:
        session = Session(instance, answers=answer_log.read_answers())
    answered_instance = session.knowledge.build_instance()
    if not refit:
        return answered_instance
    return replace(
        answered_instance,
        w=session.strategy.weights(session).copy(),
        value_kind="weight",
        reading="weights are 2P - 1, with P refitted to the answers",
    )
