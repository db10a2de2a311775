"""The cases of the workload `features`. Each `prepare_*` function writes its input into the working directory."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import rbig_ilp
from benchmarks import inputs
from rbig_ilp import formats, learning, plots, theory
from rbig_ilp.coreference import resolve
from rbig_ilp.experiments import reproduce
from rbig_ilp.generators import BetaModel, PlantedInstance, equal_clusters, planted
from rbig_ilp.queries.plotting import plot_curves
from rbig_ilp.solver.compact_model import write_model

QUESTION_BUDGET = 20
PAIRS_PER_RECORD = 5

InstanceGenerator = Callable[[int], PlantedInstance]


class Case(NamedTuple):
    """Python calls, which are timed separately, and the `rbig-ilp` arguments that do the same work on files."""

    calls: Sequence[Callable[[], object]]
    command: str = ""


def _write_problem(problem: PlantedInstance) -> PlantedInstance:
    formats.write_instance(problem.instance, "in.csv")
    formats.write_labels("truth.csv", problem.instance.nodes, problem.truth)
    return problem


def _write_records(record_count: int) -> rbig_ilp.Instance:
    return _write_problem(inputs.generate_records(record_count)).instance


def prepare_conversion(format_name: str, suffix: str, is_dense: bool, pair_count: int) -> Case:
    if is_dense:
        instance = inputs.generate_complete_graph(pair_count).instance
    else:
        instance = inputs.generate_records(pair_count // PAIRS_PER_RECORD).instance
    formats.write_instance(instance, f"in.{suffix}", format_name)
    read_input = partial(rbig_ilp.read, f"in.{suffix}")
    write_output = partial(formats.write_instance, instance, f"out.{suffix}", format_name)
    return Case([read_input, write_output], f"export in.{suffix} -o out.{suffix} --to {format_name}")


def prepare_model_export(suffix: str, node_count: int) -> Case:
    instance = _write_problem(inputs.generate_complete_graph(node_count * (node_count - 1) // 2)).instance
    return Case([partial(write_model, instance, f"out.{suffix}", suffix)], f"export in.csv -o out.{suffix}")


def prepare_solve(generate: InstanceGenerator, size: int) -> Case:
    return Case([partial(rbig_ilp.solve, _write_problem(generate(size)).instance)], "solve in.csv -o out.csv")


def prepare_one_per_source(record_count: int) -> Case:
    inputs.generate_bipartite_records(record_count).write_probabilities("in.csv")
    call = partial(rbig_ilp.solve, rbig_ilp.read("in.csv", two_tables=True, repeats="max"), one_per_source=True)
    return Case([call], "solve in.csv --two-tables --repeats max --one-per-source -o out.csv")


def prepare_modularity(node_count: int) -> Case:
    records = inputs.generate_records(node_count).instance
    edge_mask = records.w > 1.5
    network = rbig_ilp.Instance(records.nodes, records.u[edge_mask], records.v[edge_mask], np.ones(edge_mask.sum()))
    formats.write_instance(network, "in.net")
    return Case([partial(rbig_ilp.solve, network, modularity=True)], "solve in.net --modularity -o out.csv")


def prepare_explain(record_count: int) -> Case:
    instance = _write_records(record_count)
    left, right = instance.nodes[instance.u[0]], instance.nodes[instance.v[0]]
    return Case([partial(rbig_ilp.explain, instance, left, right)], f"explain in.csv {left} {right}")


def prepare_certificate(record_count: int) -> Case:
    call = partial(rbig_ilp.solve, _write_records(record_count), certificate="proof")
    return Case([call], "solve in.csv --certificate proof")


def prepare_verify(generate: InstanceGenerator, size: int) -> Case:
    _write_problem(generate(size))
    instance = rbig_ilp.read("in.csv")
    rbig_ilp.solve(instance, certificate="proof")
    return Case([partial(rbig_ilp.verify, instance, "proof")], "verify in.csv proof")


def prepare_grade_file(record_count: int) -> Case:
    call = partial(rbig_ilp.grade, _write_records(record_count), "truth.csv", ties=0)
    return Case([call], "grade in.csv truth.csv --ties 0")


def prepare_grade_heuristics(record_count: int) -> Case:
    call = partial(rbig_ilp.grade, _write_records(record_count), heuristics="all", ties=0)
    return Case([call], "grade in.csv --heuristic all --ties 0")


def prepare_optima(record_count: int) -> Case:
    return Case([partial(rbig_ilp.optima, _write_records(record_count), 10)], "grade in.csv --ties 10")


def prepare_bench(file_count: int) -> Case:
    Path("in").mkdir()
    for seed in range(file_count):
        formats.write_instance(inputs.generate_complete_graph(500, seed).instance, f"in/{seed}.gr")
    return Case([partial(rbig_ilp.bench, "in")], "bench in -o out.csv")


def prepare_simulate(strategies: Sequence[str], pair_count: int) -> Case:
    """A single strategy has no command, whose time would be almost all start-up."""
    problem = _write_problem(planted(equal_clusters(inputs.compute_node_count(pair_count), 5), BetaModel(0.8, 0.2)))
    call = partial(rbig_ilp.simulate, *problem, budget=QUESTION_BUDGET, strategies=strategies)
    command = f"simulate in.csv --truth truth.csv --budget {QUESTION_BUDGET} --strategy {','.join(strategies)}"
    return Case([call], command if len(strategies) > 1 else "")


def prepare_ask(record_count: int) -> Case:
    Path("oracle.sh").write_text("echo no\n")
    call = partial(rbig_ilp.gather, _write_records(record_count), lambda left, right: False, QUESTION_BUDGET)
    return Case([call], f"ask in.csv --log answers.db --budget {QUESTION_BUDGET} --command 'sh oracle.sh' -o out.csv")


def prepare_learn(pair_count: int) -> Case:
    inputs.generate_feature_table(pair_count).write_csv("in.csv")
    return Case([partial(rbig_ilp.learn, "in.csv")], "learn in.csv -o model.json")


def prepare_apply(pair_count: int) -> Case:
    inputs.generate_feature_table(pair_count).write_csv("in.csv")
    rbig_ilp.learn(inputs.generate_feature_table(1000)).save("model.json")
    return Case([partial(learning.apply, "model.json", "in.csv")], "learn in.csv --apply model.json -o out.csv")


def prepare_coreference(name_count: int) -> Case:
    citations, documents = inputs.generate_citations(name_count)
    citations.write_csv("in.csv")
    documents.write_csv("documents.csv")
    call = partial(resolve, "in.csv", documents="documents.csv")
    return Case([call], "coreference in.csv --documents documents.csv -o out.csv")


def prepare_generate(pair_count: int) -> Case:
    node_count = pair_count // PAIRS_PER_RECORD
    cluster_count = node_count // 10
    call = partial(planted, equal_clusters(node_count, cluster_count), BetaModel(), degree=10)
    return Case([call], f"generate --sizes {cluster_count}x10 --degree 10 -o out.csv")


def prepare_expected_error(steps: int | None, node_count: int) -> Case:
    truth = equal_clusters(node_count, 2)
    call = partial(theory.expected_error, theory.planted_means(truth, 0.75, 0.25), truth, steps=steps)
    return Case([call], f"theory error --sizes 2x{node_count // 2}" + (f" --steps {steps}" if steps else ""))


def prepare_sampled_error(sample_count: int) -> Case:
    truth = equal_clusters(40, 4)
    call = partial(theory.sample_errors, theory.planted_means(truth, 0.75, 0.25), truth, sample_count)
    return Case([call], f"theory error --sizes 4x10 --samples {sample_count}")


def prepare_result_plots(record_count: int) -> Case:
    result = rbig_ilp.solve(_write_records(record_count))
    calls = [
        lambda: plots.save_figure(plots.plot_matrix(result), "out.png"),
        lambda: plots.save_figure(plots.plot_progress(result), "out.png"),
    ]
    return Case(calls, "solve in.csv --plot-matrix matrix.png --plot-progress progress.png")


def prepare_curve_plot(run_count: int) -> Case:
    problem = _write_problem(inputs.generate_complete_graph(45))
    simulation = rbig_ilp.simulate(*problem, budget=5, strategies=["random"], repeats=run_count)
    options = f"--budget 5 --strategy random --runs {run_count} --workers 1 --plot out.png"
    return Case(
        [lambda: plots.save_figure(plot_curves(simulation), "out.png")], f"simulate in.csv --truth truth.csv {options}"
    )


def prepare_reproduce(sample_count: int) -> Case:
    call = partial(reproduce, "out", only=["figure6"], samples=sample_count)
    return Case([call], f"reproduce -o out --only figure6 --samples {sample_count}")
