import numpy as np
import pytest

import rbig_ilp
from rbig_ilp import plots

pytest.importorskip("matplotlib")


@pytest.fixture(scope="module")
def result():
    return rbig_ilp.solve(rbig_ilp.Instance.from_pairs(["$a^$", "b", "c"], [0, 0, 1], [1, 2, 2], [1, -2, 3]))


def test_the_matrix_is_ordered_by_cluster(result):
    axes = plots.plot_matrix(result).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["b", "c", "$a^$"]
    assert axes.images[0].get_array().tolist() == [[0, 3, 1], [3, 0, -2], [1, -2, 0]]


def test_a_large_matrix_is_downsampled_to_the_image_size():
    n = 20_000
    chain = rbig_ilp.Instance.from_pairs([str(i) for i in range(n)], range(n - 1), range(1, n), np.ones(n - 1))
    assert plots.plot_matrix(rbig_ilp.solve(chain)).axes[0].images[0].get_array().shape == (600, 600)


def test_cost_and_bound_meet_at_the_optimum(result):
    assert [line.get_ydata()[-1] for line in plots.plot_progress(result).axes[0].lines] == [1, 1]


def test_equal_figures_give_equal_files(result, tmp_path):
    for name in ("a.svg", "b.svg"):
        plots.save_figure(plots.plot_matrix(result), tmp_path / name)
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()
