import inspect

import pytest

import rbig_ilp
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.model.options import SolveOptions


@expand_option_keywords
def get_options(data, options=SolveOptions(), *, seed=7):
    """Return the options.

    Parameters
    ----------
    data
        Ignored.

    Returns
    -------
    tuple
    """
    return options, seed


def test_keywords_override_the_object_and_explicit_parameters_override_fields():
    assert get_options(None, SolveOptions(threads=3), gap=0.5, seed=1) == (SolveOptions(gap=0.5, threads=3), 1)


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="time_limits"):
        get_options(None, gap=0.5, time_limits=1)


@pytest.mark.parametrize(
    "name", ["solve", "read", "explain", "verify", "grade", "optima", "bench", "gather", "simulate"]
)
def test_every_public_keyword_is_explicit_and_documented(name):
    function = getattr(rbig_ilp, name)
    docstring = inspect.getdoc(function)
    documented = {word.strip("* ") for line in docstring.splitlines() if line[:1] != " " for word in line.split(",")}
    parameters = inspect.signature(function).parameters
    assert inspect.Parameter.VAR_KEYWORD not in [parameter.kind for parameter in parameters.values()]
    assert {*parameters, "Returns"} - documented == set()
