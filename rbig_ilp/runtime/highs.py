"""Running HiGHS without interfering with the calling program's own use of it.

HiGHS keeps one task scheduler per calling thread. The first run fixes its thread count, and a later run that requests
another count fails until the scheduler is reset.
"""

import math

import highspy

from rbig_ilp.runtime.cancellation import CancellationToken

SECONDS_BEFORE_INTERRUPT_CALLBACK = 0.3
DUAL_FEASIBILITY_TOLERANCE = 1e-9


def run_highs(model: highspy.Highs) -> None:
    """Solve on one thread and release the scheduler. If the caller has started a larger one, use it and leave it."""
    model.setOptionValue("threads", 1)
    if model.run() != highspy.HighsStatus.kError:
        highspy.Highs.resetGlobalScheduler(True)
        return
    model.setOptionValue("threads", 0)  # accepts the existing thread count
    model.run()


class LinearProgram:
    """A minimization problem in HiGHS whose solves stop when the token expires."""

    def __init__(self, token: CancellationToken) -> None:
        self.token = token
        self.model = highspy.Highs()
        self.model.setOptionValue("output_flag", False)
        self.model.setOptionValue("presolve", "off")
        self.model.setOptionValue("dual_feasibility_tolerance", DUAL_FEASIBILITY_TOLERANCE)

    def run(self) -> highspy.HighsSolution | None:
        """Solve the model; return None if HiGHS failed or the token expired."""
        if self.token.poll_should_stop():
            return None
        self._run_with_time_limit(SECONDS_BEFORE_INTERRUPT_CALLBACK)
        if self.model.getModelStatus() == highspy.HighsModelStatus.kTimeLimit and not self.token.poll_should_stop():
            # Python handles Ctrl-C only when HiGHS calls back, and callbacks would slow down short solves.
            self.model.cbSimplexInterrupt.subscribe(lambda event: event.interrupt(self.token.is_expired))
            self._run_with_time_limit(math.inf)
            self.model.cbSimplexInterrupt.clear()
        solution = self.model.getSolution()
        return solution if solution.value_valid and solution.dual_valid and not self.token.is_expired else None

    def _run_with_time_limit(self, seconds: float) -> None:
        self.model.setOptionValue("time_limit", self.model.getRunTime() + seconds)  # the limit is cumulative
        run_highs(self.model)
