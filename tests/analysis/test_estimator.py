import numpy as np
import pytest
from scipy import sparse

import rbig_ilp

checks = pytest.importorskip("sklearn.utils.estimator_checks")

AFFINITY = np.array([[1, 0.9, 0.1, 0], [0.9, 1, 0.6, 0], [0.1, 0.6, 1, 0.8], [0, 0, 0.8, 1]])


def test_estimator_passes_the_scikit_learn_checks():
    expected_failures = {"check_clustering": "It passes features where affinities are expected."}
    checks.check_estimator(rbig_ilp.CorrelationClustering(), expected_failed_checks=expected_failures, on_skip=None)


def test_the_threshold_separates_attraction_from_repulsion():
    model = rbig_ilp.CorrelationClustering(threshold=0.5)
    assert list(model.fit_predict(AFFINITY)) == [0, 0, 1, 1]
    assert (model.n_clusters_, model.cost_, model.status_) == (2, pytest.approx(0.1), "optimal")


def test_entries_absent_from_a_sparse_matrix_have_weight_zero():
    chain = sparse.csr_matrix(np.where(AFFINITY > 0.5, AFFINITY, 0))
    assert rbig_ilp.CorrelationClustering(threshold=0.5).fit(chain).n_clusters_ == 1


def test_asymmetric_affinities_are_refused():
    with pytest.raises(ValueError, match="not symmetric"):
        rbig_ilp.CorrelationClustering().fit(np.triu(AFFINITY))
