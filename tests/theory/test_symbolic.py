import pytest
import sympy

from rbig_ilp import theory

m, b = sympy.symbols("m b")
TRIANGLE = [0, 0, 0]
EQUATION_16 = (
    m**3 * (1 + 21 * m + 123 * m**2 + 239 * m**3 + 12 * m**4 - 156 * m**5 - 24 * m**6) / ((1 + m) * (1 + 2 * m)) ** 3
)


@pytest.mark.parametrize(
    ("formula", "options", "expected"),
    [
        (theory.derive_recovery_formula, {"as_printed": True}, EQUATION_16),
        (
            theory.derive_recovery_formula,
            {"as_printed": True, "queried_pair": (0, 1)},
            (6 * m**2 - 2 * m**4) / (1 + m) ** 2,
        ),
        (theory.derive_recovery_formula, {}, 3 * m**2 - 2 * m**3),
        (theory.derive_recovery_formula, {"queried_pair": (0, 1)}, 2 * m - m**2),
        (theory.derive_error_formula, {}, 6 * (1 - m) ** 2 * (1 + m)),
        (theory.derive_error_formula, {"queried_pair": (0, 1)}, 4 * (1 - m) ** 2),
    ],
)
def test_three_nodes_give_the_polynomials_16_and_18_and_their_exact_forms(formula, options, expected):
    assert sympy.cancel(formula(TRIANGLE, **options) - expected) == 0


@pytest.mark.parametrize(("truth", "as_printed"), [([0, 0, 1], True), ([0, 1, 0, 1], True), ([0, 0, 1, 1, 0], False)])
def test_formulas_evaluate_to_the_numeric_values(truth, as_printed):
    means = theory.condition_on_answer(theory.planted_means(truth, 0.75, 0.25), truth, (1, 2))
    for formula, numeric in (
        (theory.derive_recovery_formula, theory.recovery),
        (theory.derive_error_formula, theory.expected_error),
    ):
        value = formula(truth, queried_pair=(1, 2), as_printed=as_printed).subs({m: sympy.S(3) / 4, b: sympy.S(1) / 4})
        assert float(value) == pytest.approx(numeric(means, truth, as_printed=as_printed))
