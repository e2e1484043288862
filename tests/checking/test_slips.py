import pytest

from symgrad.checking.slips import diagnose, diagnose_step, plant_slip
from symgrad.notation import read_formula, read_problem
from symgrad.oracle import compare

SYSTEM = "A in R^(m x n); x in R^n; b in R^m; lambda > 0"
SQUARES = "A in R^(n x n); B in R^(n x n); x in R^n; y in R^n"
SCALARS = "x in R; y in R"
NEURON = "w in R^n; x in R^n"


def read(declarations, *formulas):
    given = read_problem(declarations)
    return [read_formula(formula, given) for formula in formulas]


@pytest.mark.parametrize(
    ("declarations", "truth", "wrong", "kind", "condition"),
    [
        (SYSTEM, "grad_x ||A x - b||^2", "A^T (A x - b)", "factor", None),
        (SYSTEM, "grad_x (||A x - b||^2 / m)", "2 A^T (A x - b)", "factor", None),
        (SYSTEM, "grad_x ||A x - b||^2", "2 A^T (A x + b)", "sign", None),
        (SYSTEM, "grad_x ||A x - b||^2", "2 (A x - b)", "chain", None),
        (SYSTEM, "grad_A ||A x - b||^2", "2 x (A x - b)^T", "shape", None),
        (SYSTEM, "grad_x (||A x||^2 + lambda ||x||^2)", "2 A^T A x", "dropped", None),
        (SQUARES, "grad_x (y^T A x)", "A y", "transpose", "A is symmetric"),
        (SQUARES, "(A B)^T x", "A^T B^T x", "order", "A and B commute"),
        (SQUARES, "grad_x (x^T A x)", "2 A x", "assumption", "A is symmetric"),
        (SQUARES, "(A + B)^2", "A^2 + 2 A B + B^2", "assumption", "A and B commute"),
        (SQUARES, "grad_x (x^T A x / (x^T x))", "(A + A^T) x / (x^T x)", "dropped", None),
        (SQUARES, "sum_{j=1}^n A_{kj} x_j", "sum_{j=1}^n A_{kj} x_k", "index", None),
        (SQUARES, "2 x_k", "2 sum_{j=1}^n x_j", "index", None),
        (SQUARES, "(A + 2 I) x + x", "(A + 3) x", "shape", None),
        (SQUARES, "A_{ij} x_i y_j", "A_{ji} x_j y_i", "index", None),
        (SQUARES, "grad_A (y^T B tanh(A x))", "B^T y x^T", "chain", None),
        (SCALARS, "d/dx d/dx (100 x^4 + x^2)", "700 x^2 + 2", "factor", None),
        (SQUARES, "tr(A) tr(A) B", "tr(A) B", "factor", None),
        (SCALARS, "(x, y - x)", "(x, x - y)", "sign", None),
        (SCALARS, "d/dy sin(x y^2)", "cos(x y^2)", "chain", None),
        (SCALARS, "d/dx (x sin(x))", "sin(x)", "dropped", None),
        (SCALARS, "sqrt(x^2) + y", "x + y", "assumption", "x is positive"),
        (SCALARS, "d/dx x^3", "3 x^3", "other", None),
        (NEURON, "grad_w tanh(w^T x)", "x", "chain", None),
        (NEURON, "grad_w exp(w^T x)", "exp(w^T x)", "chain", None),
    ],
)
def test_names_the_slip_and_corrects_it(declarations, truth, wrong, kind, condition):
    truth, wrong = read(declarations, truth, wrong)
    slip = diagnose(wrong, truth)
    assert (slip.kind, slip.condition) == (kind, condition)
    assert compare(slip.corrected, truth).equal


@pytest.mark.parametrize(
    ("premise", "conclusion", "kind"),
    [
        ("A^T (A x - b)/m + lambda x = 0", "A^T A x + lambda x = A^T b", "factor"),
        ("A^T (A x - b) = 0", "A^T A x = -A^T b", "sign"),
        ("A^T (A x - b) + lambda x = 0", "A^T A x = A^T b", "dropped"),
        ("A^T A x = A^T b", "A x = b", "assumption"),
    ],
)
def test_names_the_slip_in_an_implication(premise, conclusion, kind):
    premise, conclusion, x = read(SYSTEM, premise, conclusion, "x")
    assert diagnose_step(premise, conclusion, unknowns=[x]).kind == kind


def test_planted_slips_vary_and_are_undone():
    (line,) = read(SQUARES, "2 A^T B (A x - y) + x")
    planted = [plant_slip(line, seed) for seed in range(20)]
    assert {kind for _, kind in planted} == {"sign", "transpose", "order", "factor", "dropped"}
    assert plant_slip(line, 3) == planted[3]
    for slipped, kind in planted:
        assert diagnose(slipped, line).kind == kind


def test_nothing_can_be_planted_in_zero():
    assert plant_slip(*read(SCALARS, "0"), seed=0) is None
