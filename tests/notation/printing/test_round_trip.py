"""The oracle never sees print, so whatever is printed must read back with the same value."""

import random
from fractions import Fraction

import pytest

from symgrad import expr as x
from symgrad import oracle
from symgrad.errors import SymgradError
from symgrad.notation import read_formula, read_problem
from symgrad.notation.printing import Style, latex, unicode

PLAIN = (
    "A in R^(m x n); B in R^(n x n); S in R^(n x n); u in R^n; v in R^n; y in R^m; "
    "s in R; t in R; lambda in R; theta_0 in R; W_1 in R^(m x n)"
)
# Letters that usually mean something else, and words.
AWKWARD = (
    "X in R^(m x n); I in R^(n x n); Sigma in R^(n x n); x in R^n; delta in R^n; y_hat in R^m; "
    "e in R; d in R; T in R; sigma in R; weeks in R; i in R; p in R"
)
PRINTERS = {
    "unicode": unicode,
    "latex": latex,
    "styled": lambda node, style: latex(node, Style(True, "T", True, style.letters)),
}


class Formulas:
    """Random formulas of a given shape, untidied, so that every nesting of brackets occurs."""

    def __init__(self, given, seed):
        self.names, self.random = given.names, random.Random(seed)
        self.m, self.n = given.names[0].shape
        self.indices = []

    def any_shape(self):
        m, n = self.m, self.n
        return self.random.choice([x.SCALAR, x.SCALAR, (n, x.ONE), (m, x.ONE), (n, n), (m, n)])

    def number(self):
        return self.random.choice(
            [x.TWO, x.MINUS_ONE, x.HALF, x.Number(Fraction(-2, 3)), x.Number(Fraction(5, 4), True)]
        )

    def leaf(self, shape):
        options = [name for name in self.names if name.shape == shape]
        options += [x.Transpose(a) for a in self.names if a.shape[::-1] == shape != x.SCALAR]
        if shape == x.SCALAR:
            options += [self.number(), self.number(), x.E]
        for index in self.indices:
            for name in self.names:
                if name.shape[0] is index.last:
                    options += [x.Row(name, index) if name.is_matrix else x.Entry(name, index)] * 2
                if name.is_matrix and name.shape[1] is index.last:
                    options.append(x.Column(name, index))
        fitting = [option for option in options if option.shape == shape]
        if fitting:
            return self.random.choice(fitting)
        return x.Times(self.leaf((shape[0], self.n)), self.leaf((self.n, shape[1])))

    def of(self, shape, depth):
        if depth == 0:
            return self.leaf(shape)

        def sub(wanted=shape):
            return self.of(wanted, self.random.randrange(depth))

        n, vector = self.n, (self.n, x.ONE)
        makers = [
            lambda: x.Plus(sub(), sub()),
            lambda: x.Plus(sub(), x.Times(self.number(), sub()), sub()),
            lambda: x.Times(sub(x.SCALAR), sub()),
            lambda: x.Times(sub(x.SCALAR), sub(), sub(x.SCALAR)),
            lambda: x.Times(sub((shape[0], n)), sub((n, shape[1]))),
            lambda: x.Quotient(sub(), sub(x.SCALAR)),
            lambda: x.Quotient(sub(self.random.choice([shape, x.SCALAR])), sub()),
            lambda: x.Power(sub(), self.random.choice([x.TWO, x.MINUS_ONE, x.Number(3)])),
            lambda: x.Power(x.E, sub()),
            lambda: x.Apply(self.random.choice(["sin", "tanh", "sigmoid", "abs", "cos"]), sub()),
            lambda: x.Apply(self.random.choice(["log", "sqrt"]), x.Apply("softplus", sub())),
            lambda: self.bound(x.Sum, n, shape, depth),
        ]
        if shape == x.SCALAR:
            makers += [
                lambda: x.Norm(sub(vector), self.random.choice([x.ONE, x.TWO])),
                lambda: x.Norm(sub((self.m, n)), x.TWO),
                lambda: self.random.choice([x.Trace, x.Determinant, x.Total])(sub((n, n))),
                lambda: x.Inner(sub(vector), sub(vector)),
                lambda: x.Power(x.Apply("softplus", sub()), sub()),
                lambda: x.Cases(sub(), x.Indicator(x.Relation(sub(), ">", x.ZERO)), sub()),
                lambda: x.Indicator(x.Relation(sub(), "<", x.HALF)),
                lambda: self.bound(x.Product, n, shape, depth),
                lambda: x.Entry(sub(vector), self.indices[-1]) if self.indices else sub(),
            ]
        else:
            makers += [lambda: x.Hadamard(sub(), sub()), lambda: x.Transpose(sub(shape[::-1]))] * 2
        if shape == vector:
            makers += [lambda: self.bound(x.Table, n, x.SCALAR, depth), lambda: x.Softmax(sub())]
        if shape == (n, n):
            makers += [
                lambda: x.MatrixPower(sub(), self.random.choice([x.TWO, x.MINUS_ONE])),
                lambda: x.Plus(sub(), x.Times(sub(x.SCALAR), x.Identity(n))),
                lambda: x.Diagonal(sub(vector)),
                lambda: self.bound(x.Table, n, vector, depth),
            ]
        return self.random.choice(makers)()

    def bound(self, binder, count, shape, depth):
        self.indices.append(x.index_over(self.random.choice("iij"), count))
        body = self.of(shape, depth - 1)
        return binder(body, self.indices.pop())


def misreadings(declarations, printer, seeds):
    given = read_problem(declarations)
    style = Style(letters=frozenset(name.text for name in given.names))
    for seed in seeds:
        formulas = Formulas(given, seed)
        node = formulas.of(formulas.any_shape(), 3)
        text = PRINTERS[printer](node, style)
        try:
            back = read_formula(text, given, like=node)
        except SymgradError as error:
            yield text, str(error)
        else:
            if oracle.compare(node, back).different:
                yield text, f"was read as {back}"


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize("declarations", [PLAIN, AWKWARD], ids=["plain", "awkward"])
def test_random_formulas_read_back(declarations, printer):
    assert list(misreadings(declarations, printer, range(80))) == []


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize(
    ("problem", "typed"),
    [
        ("f(x) = ||A x - b||^4", "grad f(x)^T x"),
        ("f(x) = ||A x - b||^4", "grad f(2 x)"),
        ("f(x) = ||A x - b||^4", "grad_x (f(2 x))"),
        ("f(x) = ||A x - b||^4", "grad^2 f(x) x"),
        ("f(x) = ||A x - b||^4", "D[2 x] f(x) x"),
        ("f(x) = ||A x - b||^4", "sum_{k=1}^n (d/dx_k f(x))^2 x_k"),
        ("f(x) = ||A x - b||^4", "(d/dalpha [f(alpha x)] at alpha=1) + 1"),
        ("f(W, b) = ||W x - b||^4", "(grad_W f(W, b)) x + grad_b f(W, b)"),
        ("s, t in R; g(s, t) = s^3 sin(t)", "(d/ds (d/dt g(s, t))) (d/dt (s t))"),
        ("s, t in R; g(s, t) = s^3 sin(t)", "(int_0^1 (s^2 + t) ds) t"),
        ("s, t in R; g(s, t) = s^3 sin(t)", "(lim_{h -> 0} (g(s + h, t) - g(s, t))/h) t"),
        ("s, t in R; g(s, t) = s^3 sin(t)", "[1, s; -t, 2/3] [s; t]"),
    ],
)
def test_pending_calculus_reads_back(problem, typed, printer):
    given = read_problem(problem)
    node = read_formula(typed, given)
    assert oracle.compare(node, read_formula(PRINTERS[printer](node, Style()), given)).equal
