import pytest
from scipy import io, sparse

from rbig_ilp.formats import read, write_instance

MATRIX = sparse.coo_array([[2, 1.5, -1, 0], [1.5, 0, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 0]])


@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
def test_scipy_s_files_keep_their_isolated_nodes_and_loops(tmp_path, get_weights, symmetry):
    io.mmwrite(path := tmp_path / "a.mtx", MATRIX, symmetry=symmetry)
    instance = read(path)
    assert (instance.n, get_weights(instance), instance.self_loop_weights[0]) == (4, {"1 2": 1.5, "1 3": -1}, 2)
    write_instance(instance, path)
    assert (io.mmread(path, spmatrix=False).toarray() != MATRIX.toarray()).sum() == 1  # the loop


def test_a_pattern_weighs_one(write_input, get_weights):
    assert get_weights(read(write_input("%MatrixMarket matrix coordinate pattern symmetric\n% x\n3 3 1\n3 1\n"))) == {
        "1 3": 1
    }


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("array real general\n2 2\n0\n1\n1\n", "needs 4 values"),
        ("coordinate real skew-symmetric\n2 2 1\n2 1 1\n", "general or symmetric"),
        ("coordinate real general\n2 3 1\n2 1 1\n", "square"),
        ("coordinate real general\n2 2 2\n2 1 1\n", "truncated"),
        ("coordinate real general\n2 2 2\n2 1 1\n1 2 3\n", "`repeats"),
    ],
)
def test_other_matrices_are_refused(get_error_message, rest, expected):
    assert expected in get_error_message(f"%%MatrixMarket matrix {rest}")


@pytest.mark.parametrize(
    "content",
    [
        "coordinate real general|3 3 4|1 2 3|1 2 3|2 1 6|1 1 0",
        "coordinate real symmetric|3 3 3|2 1 1|1 2 4|3 1 -1",
        "coordinate pattern symmetric|3 3 3|2 1|2 1|3 2",
        "array real symmetric|3 3|0|1|2|0|-3|0",
        "array integer general|2 2|0|5|5|0",
    ],
)
def test_the_weights_equal_those_of_scipy(write_input, content):
    path = write_input("%%MatrixMarket matrix " + content.replace("|", "\n") + "\n", "matrix.mtx")
    instance = read(path)
    expected = sparse.triu(sparse.csr_array(io.mmread(path, spmatrix=False)), 1).toarray()
    assert (
        sparse.coo_array((instance.w, (instance.u, instance.v)), expected.shape).toarray().tolist() == expected.tolist()
    )
