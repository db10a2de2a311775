from concurrent.futures import ThreadPoolExecutor

import highspy
import pytest

import rbig_ilp
from tests.solver.graphs import generate_frustrated_instance


def run_caller_model(thread_count):
    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    model.setOptionValue("threads", thread_count)
    model.addVar(0, 1)
    return model.run()


@pytest.mark.parametrize("engine", ["highs", "columns", "reference"])
@pytest.mark.parametrize("caller_runs_first", [False, True])
def test_the_caller_can_run_highs_with_its_own_thread_count(engine, caller_runs_first):
    instance = generate_frustrated_instance(0, 10)

    def run_scenario():
        if caller_runs_first:
            assert run_caller_model(2) == highspy.HighsStatus.kOk
        result = rbig_ilp.solve(instance, engine=engine, threads=1)
        assert result.cost == rbig_ilp.solve(instance).cost
        assert run_caller_model(2) == highspy.HighsStatus.kOk

    with ThreadPoolExecutor(1) as executor:  # a new thread has no HiGHS scheduler yet
        executor.submit(run_scenario).result()
