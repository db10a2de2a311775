"""Each plugin here is added from outside the package, with no change to the tree."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

import rbig_ilp
from rbig_ilp.solver.constraints.base import ConstraintHandler, Propagation
from rbig_ilp.solver.engines import Engine
from rbig_ilp.solver.heuristics.base import HeuristicTiming, PrimalHeuristic
from rbig_ilp.solver.plugins import DEFAULT_PLUGINS
from rbig_ilp.solver.presolve.base import Presolver
from rbig_ilp.solver.relaxations.base import NodeResult, Relaxation
from rbig_ilp.solver.separators.base import Separator, encode_cut
from rbig_ilp.solver.separators.cuts import CYCLE, NO_CUTS, ODD_WHEEL, TWO_PARTITION
from rbig_ilp.solver.tree.branching import BranchingRule
from tests.brute_force import compute_optimum, generate_instance
from tests.solver.graphs import generate_frustrated_instance
from tests.solver.test_solve import assert_optimal


class AllTrianglesSeparator(Separator):
    def separate(self, separation_round):
        x = separation_round.x_matrix
        triples = [] if x is None else permutations(range(len(x)), 3)
        cuts = [encode_cut(CYCLE, [i, j, k]) for i, j, k in triples if i < k and x[i, j] + x[j, k] - x[i, k] > 1.001]
        return np.concatenate([NO_CUTS, *cuts])


class OneClusterHeuristic(PrimalHeuristic):
    timings = frozenset({HeuristicTiming.INITIAL})

    def run(self, call):
        yield ["all"] * call.graph.n


class FirstEdgeRule(BranchingRule):
    def __init__(self):
        self.call_count = 0

    def select(self, graph, x):
        self.call_count += 1
        return int(np.flatnonzero(~graph.forbidden)[0])


class TrivialRelaxation(Relaxation):
    """Its bound is the cost that branching has made unavoidable."""

    is_certifiable = True

    def solve(self, node, context):
        return NodeResult(node, context)

    def strengthen(self, result, context):
        return False


class CountingPresolver(Presolver):
    name = "counting"

    def __init__(self):
        self.call_count = 0

    def apply(self, graph, parameters, token):
        self.call_count += 1


class ParityHandler(ConstraintHandler):
    """No cluster holds both an even and an odd node."""

    disabled_presolvers = frozenset({"counting"})

    def __init__(self, parities):
        self.parities = parities

    @classmethod
    def from_problem(cls, problem, parameters):
        return cls(np.arange(problem.instance.n) % 2)

    def restrict(self, nodes):
        return ParityHandler(self.parities[nodes])

    def check(self, labels):
        return np.isin(np.arange(len(labels)), self.separate(labels))

    def propagate(self, instance):
        return Propagation(np.empty((0, 2), np.int32), np.ones(instance.n, np.bool_))

    def separate(self, labels):
        return np.argwhere((labels[:, None] == labels) & (self.parities[:, None] < self.parities)).astype(np.int32)

    def repair(self, instance, labels):
        return 2 * labels + self.parities, np.empty((0, 2), np.int32)


def test_an_external_separator_prunes_the_tree_and_is_certified(tmp_path):
    instance = generate_frustrated_instance(0, 9)
    without_cuts = replace(DEFAULT_PLUGINS, separators=())
    path = tmp_path / "proof"
    baseline = rbig_ilp.solve(instance, engine="ascent", threads=1, plugins=without_cuts)
    result = rbig_ilp.solve(instance, certificate=path, plugins=without_cuts.with_plugins(AllTrianglesSeparator()))
    assert rbig_ilp.verify(instance, path).lower_bound == result.cost == baseline.cost == compute_optimum(instance)
    assert result.tree_nodes < baseline.tree_nodes


def test_an_external_heuristic_supplies_the_incumbent():
    instance = generate_frustrated_instance(0, 40)
    instance = replace(instance, w=instance.w + 2)
    plugins = replace(DEFAULT_PLUGINS, heuristics=())
    assert rbig_ilp.solve(instance, time_limit=0, plugins=plugins).cluster_count == 40
    assert (
        rbig_ilp.solve(instance, time_limit=0, plugins=plugins.with_plugins(OneClusterHeuristic())).cluster_count == 1
    )


def test_an_external_engine_and_branching_rule_find_the_optimum():
    rule = FirstEdgeRule()
    engine = Engine("trivial", (TrivialRelaxation(),), frozenset({"enumeration", "elimination"}))
    for seed in range(20):
        instance = generate_instance(seed, n=7, constraints=seed % 3)
        result = rbig_ilp.solve(instance, engine="trivial", plugins=DEFAULT_PLUGINS.with_plugins(rule, engine))
        assert_optimal(result, instance, compute_optimum(instance))
    assert rule.call_count


@pytest.mark.parametrize("engine", ["auto", "ascent", "reference"])
def test_an_external_constraint_handler_is_enforced_and_disables_its_presolvers(engine):
    presolver = CountingPresolver()
    plugins = DEFAULT_PLUGINS.with_plugins(presolver)
    links = ParityHandler(np.arange(7) % 2).separate(np.zeros(7))
    for seed in range(15):
        instance = generate_instance(seed, n=7)
        expected = replace(instance, cannot_link=links)
        result = rbig_ilp.solve(instance, engine=engine, plugins=plugins.with_plugins(ParityHandler))
        assert_optimal(result, expected, compute_optimum(expected))
    assert presolver.call_count == 0
    rbig_ilp.solve(generate_frustrated_instance(0, 9), engine="ascent", plugins=plugins)
    assert presolver.call_count > 0


@pytest.mark.parametrize(
    "arguments",
    [(CYCLE, [0, 1]), (CYCLE, [0, 1, 0]), (TWO_PARTITION, [0, 1, 2], 3), (ODD_WHEEL, [0, 1, 2, 3, 4]), (7, [0, 1, 2])],
)
def test_a_malformed_cut_is_rejected(arguments):
    with pytest.raises(ValueError, match="define no cut"):
        encode_cut(*arguments)


def test_an_object_that_is_no_plugin_is_rejected():
    with pytest.raises(TypeError, match="none of the plugin interfaces"):
        DEFAULT_PLUGINS.with_plugins(print)
