"""True and false identities from textbooks, which the oracle must tell apart."""

import pytest

from symgrad.expr import Relation
from symgrad.notation import read_formula, read_problem
from symgrad.oracle import compare, holds

SCALARS = "x in R; y in R"
VECTORS = "x in R^n; y in R^n"
SYSTEM = "A in R^(m x n); x in R^n; b in R^m"
SQUARES = "A in R^(n x n); B in R^(n x n); x in R^n"
LAYER = "W in R^(m x n); x in R^n; v in R^m; z = W x; L(W) = v^T tanh(z)"
SOFTMAX = "z in R^K; y in R^K; p = softmax(z)"

# declarations, a formula, one that equals it, and one that does not
CASES = [
    (SYSTEM, "grad_x ||A x - b||^2", "2 A^T (A x - b)", "A^T (A x - b)"),
    (SQUARES, "grad_x (x^T A x)", "(A + A^T) x", "2 A x"),
    (SQUARES + "; A = A^T", "grad_x (x^T A x)", "2 A x", "A x"),
    (SQUARES, "(A B)^T", "B^T A^T", "A^T B^T"),
    (SQUARES, "det(-A)", "(-1)^n det(A)", "det(A)"),
    (SQUARES, "(A B)^-1", "B^-1 A^-1", "A^-1 B^-1"),
    (SQUARES, "grad_A log(det(A))", "(A^-1)^T", "A^-1"),
    (SQUARES + "; A = A^T", "grad_A tr(A B)", "(B + B^T)/2", "B^T"),
    (SQUARES + r"; A \succ 0", "A^(1/2) A^(1/2)", "A", "A^2"),
    (SQUARES + "; A B = B A", "(A + B)^2", "A^2 + 2 A B + B^2", "A^2 + B^2"),
    (SQUARES + "; A^T A = I", "||A x||", "||x||", "||x||_1"),
    (SYSTEM, "tr(A (A^T A)^-1 A^T)", "n", "m"),
    (SYSTEM, "grad_x grad_x ||A x - b||^2", "2 A^T A", "A^T A"),
    (SCALARS, "sqrt(x^2)", "abs(x)", "x"),
    (SCALARS, "log(x) + sqrt(y^2)", "log(x) + abs(y)", "log(x) + y"),
    (SCALARS, "sqrt((x - y)^2)", "abs(y - x)", "x - y"),
    (SCALARS, "max(x, 20)", "20 + relu(x - 20)", "20"),
    (SCALARS, "arcsin(sin(x))", "-arcsin(sin(-x))", "x"),
    (SCALARS, "d/dx log(x - y - 50)", "1/(x - y - 50)", "1/(x - y)"),
    (SCALARS, "d/dx arccos(x)", "-1/sqrt(1 - x^2)", "1/sqrt(1 - x^2)"),
    (SCALARS, "d/dx d/dx d/dx sin(x y)", "-y^3 cos(x y)", "-y^2 cos(x y)"),
    (SCALARS, "exp(-300) x", "x exp(-150)^2", "2 x exp(-300)"),
    (SCALARS, "x + 1/10^20", "1/10^20 + x", "x"),
    (SCALARS, "lim_{h -> 0} (sin(x + h) - sin(x))/h", "cos(x)", "sin(x)"),
    (SCALARS, "int_0^1 exp(x y) dx", "(exp(y) - 1)/y", "exp(y)/y"),
    (SCALARS, r"\int_{-\infty}^{\infty} e^{-x^2} dx", "sqrt(pi)", "sqrt(2 pi)"),
    ("x > 0", "sqrt(x^2)", "x", "-x"),
    ("y in {0, 1}", "y^2", "y", "1"),
    ("y in {-1, 1}^n", "||y||^2", "n", "sum(y)"),
    (VECTORS + "; a in R", "||a x||", "abs(a) ||x||", "a ||x||"),
    (VECTORS, "grad_x ||x||_1", "sign(x)", "x ./ x"),
    (VECTORS, "grad_x (-sum(x .* log(x)))", "-log(x) - 1", "-log(x)"),
    (VECTORS + "; x_1 = 1", "x_1 y", "y", "x_2 y"),
    (VECTORS + "; ||x|| = 1", "x^T x y", "y", "x"),
    (LAYER, "grad_z L", "v .* (1 - tanh(z) .* tanh(z))", "v"),
    (LAYER, "grad_W L", "(grad_z L) x^T", "v x^T"),
    (SOFTMAX + "; sum(y) = 1", "grad_z (-y^T log(p))", "p - y", "y - p"),
    (SOFTMAX, "grad_z (-y^T log(p))", "sum(y) p - y", "p - y"),
]


def read(declarations, *formulas):
    given = read_problem(declarations)
    return [*(read_formula(formula, given) for formula in formulas), given.facts]


@pytest.mark.parametrize(("declarations", "formula", "right", "wrong"), CASES)
def test_tells_right_from_wrong(declarations, formula, right, wrong):
    formula, right, wrong, facts = read(declarations, formula, right, wrong)
    assert compare(formula, right, facts).outcome == "equal"
    assert compare(formula, wrong, facts).outcome == "different"


@pytest.mark.parametrize(
    ("declarations", "true", "false"),
    [
        (VECTORS, "x^T y <= ||x|| ||y||", "x^T y >= 0"),
        (SCALARS, "exp(x) > x", "x^2 > x"),
        (SYSTEM, r"A^T A \succeq 0", r"A^T A \succ 0"),
        (SYSTEM, "A x in im(A)", "b in im(A)"),
        (SYSTEM, "ker(A^T A) = ker(A)", "ker(A) = im(A^T)"),
        (SYSTEM, r"ker(A^T) \perp im(A)", r"b \perp im(A)"),
        (SYSTEM + "; m > n", r"A^T A \succ 0", r"A A^T \succ 0"),
    ],
)
def test_other_relations(declarations, true, false):
    true, false, facts = read(declarations, true, false)
    assert holds(true, facts).outcome == "equal"
    assert holds(false, facts).outcome == "different"


@pytest.mark.parametrize(
    ("declarations", "formula", "reason"),
    [
        (SCALARS, "log(-1 - x^2)", "undefined"),
        (SCALARS, "x / (y - y)", "undefined"),
        (SCALARS, "lim_{h -> 0} abs(h)/h", "two sides"),
        (VECTORS, "(x x^T)^-1", "singular"),
        (SCALARS, "sum_{i=1}^1000000 sum_{j=1}^1000 i j x", "too large"),
        (SCALARS, "tr(I_10000) x", "too large"),
    ],
)
def test_comparing_nothing_is_undecided(declarations, formula, reason):
    formula, facts = read(declarations, formula)
    comparison = compare(formula, formula, facts)
    assert comparison.outcome == "undecided"
    assert reason in comparison.reason


def test_only_zero_fits_any_shape():
    nothing, zero, column, row, facts = read(VECTORS, "x - x", "0", "x", "x^T")
    assert compare(nothing, zero, facts).equal
    assert compare(column, row).different
    assert "shapes" in compare(column, row).reason


def test_conditions_name_inverses_and_kinks():
    solved, kinked, facts = read(SYSTEM, "(A^T A)^-1 A^T A x = x", "grad_x ||x||_1 = sign(x)")
    assert holds(solved, facts).conditions == ("AᵀA is invertible",)
    assert holds(kinked, facts).conditions == ("away from the kink at x = 0",)


def test_a_counterexample_is_in_small_integers_and_can_be_redone():
    left, right, _ = read(SCALARS, "(x + y)^2", "x^2 + y^2")
    example = compare(left, right).counterexample
    x, y = (value.value for _, value in example.values)
    assert {x, y} <= {-1, 1, 2}
    assert (example.left.value, example.right.value) == ((x + y) ** 2, x**2 + y**2)


def test_the_same_claim_gets_the_same_counterexample():
    left, right, _ = read(SQUARES, "A B", "B A")
    assert len({str(holds(Relation(left, "=", right)).counterexample) for _ in range(3)}) == 1


@pytest.mark.parametrize(
    ("formula", "equal"),
    [
        ("d/dx (1 + erf(50 x + abs(y)))", "100 exp(-(50 x + abs(y))^2) / sqrt(pi)"),
        ("cosh(200 abs(x))^2 - sinh(200 x)^2", "1"),
        ("d/dx (x + exp(500 abs(y)))", "1"),
    ],
)
def test_terms_lost_in_rounding_raise_no_alarm(formula, equal):
    assert compare(*read(SCALARS, formula, equal)).equal


def test_large_fixed_sizes_are_tried_as_small_ones():
    declared = "X in R^(60000 x 784); w in R^784"
    formulas = "grad_w (||X w||^2 / 60000)", "1/30000 X^T X w", "1/60000 X^T X w"
    gradient, right, wrong, _ = read(declared, *formulas)
    assert compare(gradient, right).equal
    assert not compare(gradient, wrong).equal
