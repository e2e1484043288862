from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

from symgrad import expr as ex
from symgrad.errors import DataError, LimitError, Unsupported
from symgrad.expr.sympy_bridge import Scalars, from_sympy, given_from_sympy, literal, to_sympy

x, y = sp.symbols("x y")
s = sp.Symbol("s", positive=True)
i, j, n = sp.symbols("i j n", integer=True)
A, S = sp.MatrixSymbol("A", 3, 2), sp.MatrixSymbol("S", 2, 2)
v, b = sp.MatrixSymbol("v", 2, 1), sp.MatrixSymbol("b", 3, 1)
NUMBERS = {
    A: sp.ImmutableMatrix([[1, 2], [3, -1], [2, 5]]),
    S: sp.ImmutableMatrix([[3, 1], [2, 4]]),
    v: sp.ImmutableMatrix([2, -1]),
    b: sp.ImmutableMatrix([1, 4, 3]),
    x: sp.Rational(3, 7),
    y: sp.Integer(2),
    s: sp.Rational(5, 2),
}


def value(expression):
    if isinstance(expression, sp.MatrixExpr):
        return np.array([value(entry) for entry in expression.as_explicit()]).reshape(-1)
    return np.array(float(expression.doit().xreplace(NUMBERS).doit()))


@pytest.mark.parametrize(
    "expression",
    [
        x**2 * y + sp.sin(x * y) - 3 / (2 * sp.sqrt(s)) + sp.E + sp.pi / x,
        sp.Piecewise((x**2, x < 1), (x, (x < 2) & (y > 0)), (0, True)),
        sp.Max(x, y, 1) * sp.Abs(x - y) + 0.25 * sp.log(s),
        (A * v - b).T * (A * v - b),
        sp.Trace(S.inv() * A.T * A) + sp.log(sp.Determinant(S)),
        sp.HadamardProduct(A * v, b) + (A * v).applyfunc(lambda z: z * sp.exp(-z) / (1 + z**2)),
        v * v.T * v + (v.T * v)[0, 0] * S**2 * v,
        sp.Sum((b[i, 0] - sp.Sum(A[i, j] * v[j, 0], (j, 0, 1))) ** 2, (i, 0, 2)),
        sp.ImmutableMatrix([[x, 1], [y, x * y]]) * v,
        sp.Integral(x * y, (x, 0, 1)),
    ],
    ids=str,
)
def test_a_round_trip_keeps_the_value(expression):
    if expression.has(sp.Integral):
        assert to_sympy(from_sympy(expression)) == expression
    else:
        assert np.allclose(value(to_sympy(from_sympy(expression))), value(expression))


def formulas():
    a, w, c = (from_sympy(symbol) for symbol in (A, v, b))
    a_, w_, c_ = (np.array(NUMBERS[symbol], float) for symbol in (A, v, b))
    k = ex.index_over("k", ex.Number(3))
    return [
        (ex.Norm(a, ex.TWO), np.linalg.norm(a_)),
        (ex.Norm(ex.Times(a, w), ex.ONE), np.abs(a_ @ w_).sum()),
        (ex.Plus(c, ex.ONE), c_ + 1),
        (ex.Quotient(ex.Times(a, w), c), a_ @ w_ / c_),
        (ex.Hadamard(c, ex.Power(c, ex.TWO)), c_**3),
        (ex.Softmax(a), np.exp(a_) / np.exp(a_).sum(1, keepdims=True)),
        (ex.LogSumExp(c), np.log(np.exp(c_).sum())),
        (ex.Times(ex.Diagonal(c), a), c_ * a_),
        (ex.Total(a), a_.sum()),
        (ex.Inner(a, a), (a_**2).sum()),
        (ex.Apply("max", ex.Times(a, w), c), np.maximum(a_ @ w_, c_)),
        (ex.Indicator(ex.Relation(w, ">", ex.ZERO)), w_ > 0),
        (ex.Sum(ex.Times(ex.Entry(c, k), ex.Row(a, k)), k), a_.T @ c_),
        (ex.Table(ex.Times(k, ex.Entry(c, k)), k), c_.ravel() * [1, 2, 3]),
        (ex.Column(a, ex.TWO), a_[:, 1]),
        (ex.Blocks([[a], [ex.Transpose(w)]]), np.vstack([a_, w_.T])),
    ]


@pytest.mark.parametrize(("node", "expected"), formulas(), ids=lambda item: type(item).__name__)
def test_sympy_gives_the_value_that_numpy_does(node, expected):
    assert np.allclose(value(to_sympy(node)), np.ravel(expected))


def test_the_users_own_symbols_come_back():
    real, fancy = sp.Symbol("x", real=True), sp.Symbol(r"\theta_{0}")
    node = from_sympy(real * fancy + s)
    assert {name.text for name in node.free} == {"x", "theta_0", "s"}
    assert to_sympy(node).free_symbols == {real, fancy, s}


def test_traits_become_assumptions():
    assert to_sympy(ex.Name("s", traits=[ex.Trait.POSITIVE])) == s
    assert to_sympy(ex.Name("x")) == x


@pytest.mark.parametrize(("first", "last", "origin"), [(0, n - 1, 0), (1, n, 1)])
def test_sums_count_from_zero_or_one(first, last, origin):
    w, column = sp.IndexedBase("w"), sp.MatrixSymbol("c", n, 1)
    node = from_sympy(sp.Sum(w[i] * column[i, 0], (i, first, last)))
    entries = [part for part in ex.walk(node) if isinstance(part, ex.Entry)]
    assert [entry.origins for entry in entries] == [(origin,), (origin,)]
    assert {entry.base.shape for entry in entries} == {(from_sympy(column).shape[0], ex.ONE)}


def test_a_shifted_index_reaches_the_last_entry():
    w = sp.IndexedBase("w")
    expression = sp.Sum((w[i + 1] - w[i]) ** 2, (i, 1, n - 1))
    (variable,) = given_from_sympy(expression, w).variables
    assert variable.shape[0].text == "n"


def test_the_variable_is_named_by_symbol_or_by_text():
    cost = (A * v - b).T * (A * v - b)
    assert given_from_sympy(cost, v) == given_from_sympy(cost, "v")
    assert given_from_sympy(cost, v).cost.is_scalar
    assert [name.text for name in given_from_sympy(x * y).variables] == ["x", "y"]
    for wrt in (None, "z"):
        with pytest.raises(Unsupported, match="wrt"):
            given_from_sympy(cost, wrt)


@pytest.mark.parametrize(
    "expression", [sp.Function("g")(x), sp.I * x, sp.Symbol("print(1)"), sp.zoo, "x + 1"], ids=str
)
def test_what_has_no_meaning_here_is_refused(expression):
    with pytest.raises(Unsupported):
        from_sympy(expression)


def test_a_subspace_has_no_sympy_form():
    with pytest.raises(Unsupported, match="no form"):
        to_sympy(ex.Space("ker", from_sympy(A)))


def test_scalar_algebra_holds_matrix_parts():
    t, length = ex.Name("t"), ex.Norm(ex.Name("w", (ex.size("n"), ex.ONE)), ex.TWO)
    formula = ex.Plus(ex.Times(t, length), ex.Times(ex.TWO, t, length))
    scalars = Scalars([t])
    assert scalars.back(scalars.out(formula).diff(scalars.out(t))) is ex.Times(ex.Number(3), length)
    with pytest.raises(Unsupported):
        scalars.out(ex.Norm(ex.Times(t, length.body), ex.TWO))


@pytest.mark.parametrize("number", [1.1, np.float64(1.1), np.float32(1.1), Decimal("1.1")])
def test_a_decimal_is_the_one_that_was_written(number):
    assert literal(number) is ex.Number(Fraction(11, 10), decimal=True)


def test_arrays_become_explicit_matrices():
    column = ex.Blocks([[ex.ONE], [ex.TWO]])
    assert literal([1, 2]) is literal(np.array([[1], [2]])) is literal(sp.Matrix([1, 2])) is column
    assert literal(np.array([True, False])) is ex.Blocks([[ex.ONE], [ex.ZERO]])
    assert literal([[Fraction(2)]]) is literal(np.array(2)) is ex.TWO


@pytest.mark.parametrize(
    "bad", [[], [[1, 2], [3]], "1", None, float("nan"), 1j, np.ones((2, 2, 2))]
)
def test_what_is_not_numbers_is_refused(bad):
    with pytest.raises(DataError):
        literal(bad)


def test_large_arrays_are_refused():
    with pytest.raises(LimitError):
        literal(np.zeros(10**6))
