import json
import time
from functools import partial

import numpy as np
import pytest

from rbig_ilp import InputError, simulate
from rbig_ilp.generators import BetaModel, GeneralizedModel, equal_clusters, planted
from rbig_ilp.queries import Adversarial, Curve, Friendly, MeanShift, Noisy, Session, Step, Strategy
from rbig_ilp.runtime import clock
from tests.command_line import run_cli, write_rows, write_weights

GENERATOR = partial(planted, equal_clusters(12, 3), BetaModel(0.65, 0.35))


def collect_replies(model, instance, truth):
    oracle = model.bind(truth, Session(instance), 0)
    return [oracle(str(u), str(v)) for u, v in zip(instance.u, instance.v, strict=True)]


def test_oracles_answer_by_their_distributions():
    instance, truth = planted(equal_clusters(90, 2), GeneralizedModel(0.2, -0.2))
    together = truth[instance.u] == truth[instance.v]
    assert collect_replies(Friendly(), instance, truth) == together.tolist()
    assert [reply.weight for reply in collect_replies(Friendly(hard=False), instance, truth)] == (
        2.0 * together - 1
    ).tolist()
    assert np.mean(collect_replies(Noisy(0.2), instance, truth) != together) == pytest.approx(0.2, abs=0.02)
    redrawn = np.array([reply.weight for reply in collect_replies(MeanShift(0.5, 0), instance, truth)])
    assert set(redrawn) == {-1, 1}
    assert [redrawn[together].mean(), redrawn[~together].mean()] == pytest.approx([0.7, -0.2], abs=0.07)


def test_the_adversary_increases_the_error_within_its_limit_of_lies():
    options = {"budget": 10, "strategies": ["gain"], "repeats": 6}
    truthful, adversarial = (simulate(GENERATOR, oracle=Adversarial(lies), **options) for lies in (0, 2))
    lie_counts = []
    for curve in adversarial.curves:
        truth = GENERATOR(seed=curve.repeat).truth
        lie_counts.append(
            sum((s.answer == "yes") != (truth[int(s.left)] == truth[int(s.right)]) for s in curve.steps[1:])
        )
        assert curve.steps[-1].spent == curve.steps[-1].questions == 10
    assert max(lie_counts) == 2
    assert adversarial.summary("gain").area.mean < truthful.summary("gain").area.mean


def test_strategies_share_their_instances_and_workers_change_nothing():
    options = {"budget": 4, "strategies": ["auto", "random"], "repeats": 3, "oracle": Noisy()}
    in_process = simulate(GENERATOR, **options)
    in_workers = simulate(GENERATOR, workers=2, **options)
    starts = [in_process.get_values(name, [0]).ravel().tolist() for name in options["strategies"]]
    assert starts[0] == starts[1] and len(set(starts[0])) > 1
    assert [row | {"seconds": 0} for row in in_process.to_rows()] == [
        row | {"seconds": 0} for row in in_workers.to_rows()
    ]


def test_a_dask_cluster_gives_the_same_errors():
    distributed = pytest.importorskip("distributed")

    def collect_errors(*options):
        report = json.loads(run_cli("simulate", "-n", 12, "--budget", 3, "--runs", 2, "--json", *options).stdout)
        return [[step["frobenius"] for step in curve["steps"]] for curve in report["curves"]]

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **local) as cluster:
        assert collect_errors("--scheduler", cluster.scheduler_address) == collect_errors("--workers", 1)


def test_after_ctrl_c_strategies_are_compared_on_the_same_repeats():
    seeds = []

    def generate(seed):
        seeds.append(seed)
        if len(seeds) == 4:
            raise KeyboardInterrupt
        return GENERATOR(seed=seed)

    simulation = simulate(generate, budget=1, strategies=["gain", "random"], repeats=3)
    assert simulation.interrupted and [curve.repeat for curve in simulation.curves] == [0, 0]


def test_a_run_stops_at_the_target():
    simulation = simulate(GENERATOR, budget=66, strategies=["likeliest"], target=4, repeats=3)
    for curve in simulation.curves:
        assert curve.stop == "target"
        assert [step.frobenius <= 4 for step in curve.steps].index(True) == len(curve.steps) - 1
    assert simulation.summary("likeliest").reached == 3


def test_the_area_is_that_of_a_step_curve_over_the_budget():
    steps = [Step(k, spent, d, 0.0, "optimal", 0.0) for k, (spent, d) in enumerate([(0, 10), (1, 4), (3, 0)])]
    curve = Curve("any", 0, 5, steps, "exhausted")
    assert curve.compute_area(4) == pytest.approx((0.5 * 1 + 0.8 * 2 + 1 * 1) / 4)
    assert (curve.count_queries_to_target(4), curve.get_values([0, 2.9, 9]).tolist()) == (1, [10, 4, 0])


def test_a_solve_that_the_time_limit_stops_is_marked():
    generate_hard_instance = partial(planted, equal_clusters(80, 8), GeneralizedModel(0.1, -0.1))
    simulation = simulate(generate_hard_instance, budget=1, strategies=["random"], time_limit=0.01)
    assert [step.status for step in simulation.curves[0].steps] == ["time_limit"] * 2


def test_a_mapping_with_missing_ids_names_them():
    with pytest.raises(InputError, match="missing 1 node: '11'"):
        simulate(GENERATOR(seed=0).instance, dict.fromkeys(range(11), "one"), budget=1)


def test_the_command_reports_as_table_csv_json_and_plot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs = write_weights("a,b,2; b,c,-3; a,c,-2; c,=d,3")
    truth = write_rows("truth.csv", "node,cluster; a,1; b,1; c,1; =d,2")
    common = ("simulate", pairs, "--truth", truth, "--budget", 4, "--strategy", "auto,random")
    assert "before any query: 6" in run_cli(*common, "-o", "steps.csv").stdout
    assert "'=d" in (tmp_path / "steps.csv").read_text()
    report = json.loads(run_cli(*common, "--json", "--repeats", 2, "--workers", 1).stdout)
    assert [row["frobenius"] for row in report["strategies"]] == [{"mean": 0, "standard_error": 0}] * 2
    assert [step["spent"] for step in report["curves"][0]["steps"]] == [0, 1, 2, 3]

    write_rows(truth, "node,cluster; a,1; b,1; c,1; zed,2")
    assert "missing 1 node: '=d'; the instance does not have 'zed'" in run_cli(*common, status=2).stderr
    write_rows(truth, "node,cluster; a,1; b,1; c,1; =d,2; zed,2")
    unpaired = run_cli(*common)
    assert "without pairs: zed" in unpaired.stderr and "before any query: 8" in unpaired.stdout
    assert "needs --oracle" in run_cli("simulate", "--budget", 1, "--oracle", "soft", "--lies", 2, status=2).stderr

    pytest.importorskip("matplotlib")
    run_cli("simulate", "-n", 8, "--budget", 2, "--runs", 2, "--workers", 1, "--shift", 0.5, "--plot", "curves.svg")
    assert "<svg" in (tmp_path / "curves.svg").read_text()


def test_the_time_per_query_excludes_kernel_compilation(monkeypatch):
    offsets = []
    monkeypatch.setattr(time, "perf_counter", lambda: sum(offsets))
    monkeypatch.setattr(clock, "perf_counter", time.perf_counter)
    monkeypatch.setattr(clock, "WORK_CLOCK", type(clock.WORK_CLOCK)())

    class Compiling(Strategy):
        def gains(self, session):
            offsets.append(2.0)
            clock.WORK_CLOCK.start_pause()
            offsets.append(100.0)
            clock.WORK_CLOCK.finish_pause()
            return np.ones(len(session.knowledge.weights))

    simulation = simulate(partial(planted, equal_clusters(6, 2), BetaModel()), budget=3, strategies=[Compiling])
    assert simulation.summary("Compiling").seconds_per_query == 2


def test_the_output_names_the_columns_of_the_truth(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = write_rows("truth.csv", "id,person,team; a,1,1; b,1,2; c,2,2")
    arguments = ("simulate", write_weights("a,b,2; b,c,-3"), "--truth", truth, "--budget", 0, "--strategy", "random")
    text = run_cli(*arguments, "--cluster-column", "team").stdout
    assert "cluster = 'team'" in text and "before any query: 4" in text
    report = json.loads(run_cli(*arguments, "--cluster-column", "person", "--json").stdout)
    assert report["truth"]["columns"] == {"node": "id", "cluster": "person"}


@pytest.mark.parametrize("input_flag", ["--truth", "--costs", "--documents", "--nodes"])
def test_the_output_does_not_replace_an_input(input_flag, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write_rows("input.csv", "node,cluster; a,1; b,1")
    arguments = ("simulate", write_weights("a,b,2"), "--truth", "truth.csv", "--budget", 1)
    assert "is both" in run_cli(*arguments, input_flag, path, "-o", path, status=2).stderr
