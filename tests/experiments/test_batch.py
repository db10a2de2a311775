import numpy as np
import pytest

from rbig_ilp.experiments.batch import CRITERIA, SampleBatch
from rbig_ilp.generators import BetaModel
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.partition import compare_partitions
from rbig_ilp.queries import Session
from tests.brute_force import enumerate_costs, enumerate_partitions

TRUTH = np.array([0, 0, 1, 0, 1, 2])


@pytest.fixture
def batch():
    return SampleBatch(TRUTH, BetaModel(0.6, 0.3), 12, np.random.default_rng(0))


def build_sample_instances(batch):
    return [Instance.from_pairs(list("012345"), batch.pair_u, batch.pair_v, 2 * p - 1) for p in batch.p]


@pytest.mark.parametrize("criterion", sorted(CRITERIA.keys() - {"random"}))
def test_a_batch_queries_the_same_pairs_as_one_session_per_sample(batch, criterion):
    queried_pairs = (batch.apply_one_query(criterion) != batch.p).argmax(axis=1)
    for instance, pair in zip(build_sample_instances(batch), queried_pairs, strict=True):
        question = Session(instance, strategy=criterion).questions()[0]
        assert (int(question.left), int(question.right)) == (batch.pair_u[pair], batch.pair_v[pair])


def test_a_batch_finds_the_optimum_of_each_sample(batch):
    optima = [enumerate_partitions(6)[enumerate_costs(instance).argmin()] for instance in build_sample_instances(batch)]
    assert batch.compute_solver_errors(batch.p).tolist() == [
        compare_partitions(labels, TRUTH).frobenius for labels in optima
    ]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_querying_all_pairs_leaves_no_error(batch, criterion):
    assert not batch.compute_partitioner_errors([*batch.iterate_queries(criterion)][-1]).any()
