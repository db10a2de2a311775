import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance, read

MATRIX = np.array([[5, 2, 0, -1], [2, 0, 3, 0], [0, 3, 0, 0], [-1, 0, 0, 0]])
NUMBERED, NAMED = {"0 1": 2, "0 3": -1, "1 2": 3}, {"a b": 2, "a d": -1, "b c": 3}
KINDS = [np.array, np.float32, np.ndarray.tolist, pd.DataFrame, sparse.csr_array, sparse.coo_matrix, sparse.dok_array]


@pytest.mark.parametrize("kind", KINDS)
def test_dense_and_sparse_matrices_give_the_same_instance(get_weights, kind):
    instance = as_instance(kind(MATRIX))
    assert (get_weights(instance), list(instance.node_objects), instance.self_loop_weights.tolist()) == (
        NUMBERED,
        [0, 1, 2, 3],
        [5, 0, 0, 0],
    )
    assert as_instance(instance) is instance


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
def test_asymmetry_is_refused_unless_it_is_rounding_or_a_rule_is_given(get_weights, kind):
    with pytest.raises(InputError, match=r"not symmetric: row '0', column '1' is 2e-09 and .* is 1e-09"):
        as_instance(kind([[0, 2e-9], [1e-9, 0]]))
    assert get_weights(as_instance(kind([[0, 0.3], [0.1 + 0.2, 0]]))) == {"0 1": 0.3}
    assert get_weights(as_instance(kind([[0, 1], [-4, 0]]), repeats="sum")) == {"0 1": -3}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (np.ones((2, 3)), "shape"),
        (np.ones(3), "shape"),
        (np.zeros((0, 0)), "no nodes"),
        ([[0, 1], [1]], "not a matrix"),
        (np.array([["a"]]), "contains <U1"),
        ([[0, 1], [np.nan, 0]], "value nan"),
        (sparse.csr_array([[0, np.inf], [np.inf, 0]]), "value inf"),
        ({"a": 1}, "a dict is not an instance"),
    ],
)
def test_other_objects_are_refused(data, expected):
    with pytest.raises(InputError, match=expected):
        as_instance(data)


def test_a_zero_is_a_value_among_probabilities(get_weights):
    assert get_weights(as_instance(np.eye(2), values="probability"))["0 1"] < -30


def test_a_labelled_frame_is_matched_by_name(get_weights):
    frame = pd.DataFrame(MATRIX, index=list("abcd"), columns=list("abcd"))
    assert get_weights(as_instance(frame[list("dbca")])) == NAMED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b,c,d|0,2,0,-1|2,0,3,0|0,3,0,0|-1,0,0,0", NAMED),
        (",a,b,c,d|a,0,2,0,-1|b,2,0,3,0|c,0,3,0,0|d,-1,0,0,0", NAMED),
        ("Votes|name;D;C;B;A|a;-1;0;2,0;-|b;0;3;NA;2|c;0;;3;0|d;inf;0;0;-1", NAMED),
        (",a,b,c,d,remarks|a,0,2,0,-1,new|b,2,0,3,0|c,0,3,0,0|d,-1,0,0,0", NAMED),
        (",a,b,c,d|a,,2,0,-1|b,,,3,0|c,,,,0|d,,,,", NAMED),
        (",a,b,c,d|a,0|b,2,0|c,0,3,0|d,-1,0,0,0", NAMED),
        ('"a" "b" "c" "d"|"a" 0 2 0 -1|"b" 2 0 3 0|"c" 0 3 0 0|"d" -1 0 0 0', NAMED),
        (",0,1,2,3|0,0,2,0,-1|1,2,0,3,0|2,0,3,0,0|3,-1,0,0,0", NUMBERED),
        ("0 2 0 -1|2 0 3 0|0 3 0 0|-1 0 0 0", NUMBERED),
        ("0 2 -1|2 0 3|-1 3 0", {"0 1": 2, "0 2": -1, "1 2": 3}),
        ("0 1 2|1 2 4|2 3 1", {"0 1": 2, "1 2": 4, "2 3": 1}),  # three pairs
    ],
)
def test_matrix_files_are_read_with_or_without_names(write_input, get_weights, content, expected):
    assert get_weights(read(write_input(content.replace("|", "\n")))) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",a,b|a,0,1|b,-1,0", "line 2: the matrix is not symmetric"),
        (",a,b|a,0,1|b,x,0", "line 3: column 'a' holds 'x'"),
        (",a,b,c,d|a,0,2,0,-1|b,2,0,3,0|c,0,3,0,0", "column 'd' has no row"),
        ("a,b,c,d|0,2,0,-1|2,0,3,0|0,3,0,0", "4 columns and 3 rows"),
        ("a,b,c,a|0,2,0,-1|2,0,3,0|0,3,0,0|-1,0,0,0", "two nodes have the id 'a'"),
        (",a,b|a,1,0.3|b,0.3,1", '`values="probability"`'),
    ],
)
def test_invalid_or_ambiguous_matrix_files_get_a_message(get_error_message, content, expected):
    assert expected in get_error_message(content.replace("|", "\n"))


NUMBERED_ROWS = "1,0,1,-1,2\n2,1,0,3,-1\n3,-1,3,0,1\n4,2,-1,1,0\n"


@pytest.mark.parametrize("header", ["node,1.0,2.0,3.0,4.0", ",1.0,2.0,3.0,4.0", "node,1E+00,2,3,4.00"])
def test_a_numbered_column_finds_its_row_however_the_number_is_written(write_input, get_weights, header):
    expected = {"1 2": 1, "1 3": -1, "1 4": 2, "2 3": 3, "2 4": -1, "3 4": 1}
    assert get_weights(read(write_input(f"{header}\n{NUMBERED_ROWS}"))) == expected


@pytest.mark.parametrize("options", [{}, {"repeats": "sum"}])
def test_a_header_of_other_numbers_is_not_taken_for_a_row_of_weights(get_error_message, options):
    assert "5 columns and 4 rows" in get_error_message(f"node,10,20,30,40\n{NUMBERED_ROWS}", **options)


def test_names_that_are_equal_as_numbers_stay_apart(write_input, get_weights):
    assert get_weights(read(write_input("node,1.1,1.10,2\n1.1,0,1,2\n1.10,1,0,3\n2,2,3,0\n"))) == {
        "1.1 1.10": 1,
        "1.1 2": 2,
        "1.10 2": 3,
    }
