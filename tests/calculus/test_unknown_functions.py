import numpy as np
import pytest
import sympy

import symgrad as sg
from symgrad import oracle
from symgrad.notation import read_formula

rng = np.random.default_rng(0)
A, x, y = rng.normal(size=(4, 3)), rng.normal(size=3), rng.normal(size=4)
VALUES = {
    "A": A,
    "y": y,
    "g": np.sin,
    "g'": np.cos,
    "g''": lambda z: -np.sin(z),
    "f": np.prod,
    "grad f": lambda v: np.prod(v) / v,
    "hessian f": lambda v: np.prod(v) / np.outer(v, v) * (1 - np.eye(len(v))),
    "s": lambda v: np.exp(A @ v),
    "s'": lambda v: np.exp(A @ v)[:, None] * A,
}
STEP = 1e-6 * rng.normal(size=3)
COSTS = [
    ("g: R -> R; L(x) = ||g(A x) - y||^2", lambda x: np.sum((np.sin(A @ x) - y) ** 2)),
    ("f: ℝᵐ → ℝ; L(x) = f(Ax + y)²", lambda x: np.prod(A @ x + y) ** 2),
    (
        r"f: \mathbb{R}^n \to \mathbb{R}; L(x) = \sum_i f(x + a_i)",
        lambda x: np.prod(x + A, axis=1).sum(),
    ),
    ("s: R^n -> R^m; L(x) = y^T s(x)", lambda x: y @ np.exp(A @ x)),
]


@pytest.mark.parametrize("cost, in_numpy", COSTS)
def test_the_gradient_agrees_with_differences_of_numpy_and_reads_back(cost, in_numpy):
    problem = sg.Problem(cost)
    derivation = problem.gradient()
    change = (in_numpy(x + STEP) - in_numpy(x - STEP)) / 2
    assert derivation.lambdify()(VALUES, x=x) @ STEP == pytest.approx(change, 1e-6)
    for text in (str(derivation.result), sympy.latex(derivation.result)):
        assert problem.check(text).verdict == "correct"


@pytest.mark.parametrize("cost", [cost for cost, _ in COSTS[:2]])
def test_the_hessian_agrees_with_differences_of_the_gradient(cost):
    gradient, hessian = sg.Problem(cost).gradient().lambdify(), sg.Problem(cost).hessian()
    change = (gradient(VALUES, x=x + STEP) - gradient(VALUES, x=x - STEP)) / 2
    np.testing.assert_allclose(hessian.lambdify()(VALUES, x=x) @ STEP, change, 1e-5)


def test_the_saved_module_takes_the_functions():
    module = {}
    exec(sg.Problem("g: R -> R; f(x) = g(a^T x)").gradient().python(), module)
    found = module["gradient"](x=x, a=A[0], g=np.sin, g_prime=np.cos)
    np.testing.assert_allclose(found, np.cos(A[0] @ x) * A[0])


@pytest.mark.parametrize(
    "claim, outcome",
    [
        ("d/dt (g(t^2)) = 2 t g'(t^2)", "equal"),
        ("d/dt (g(t^2)) = g'(t^2)", "different"),
        ("d/dt (g(t) h(t)) = 2 g(t) g'(t)", "different"),
        ("d/dt (g'(t)) = -g(t)", "different"),  # true of a single wave
    ],
)
def test_a_claim_must_hold_of_every_function(claim, outcome):
    relation = read_formula(claim, sg.Problem("g, h: R -> R; t in R; f(t) = g(t) + h(t)").given)
    assert oracle.compare(*relation.args).outcome == outcome


def test_a_function_that_is_then_defined_is_known():
    assert str(sg.Problem("f: R^n -> R; f(x) = x^T x").gradient().result) == "2x"


@pytest.mark.parametrize(
    "cost, cause",
    [
        ("g: R -> R; f(x) = g x", "Give it an argument"),
        ("f: R^n -> R; h(x) = x^T f'(x)", "grad f"),
        ("f: R^3 -> R; x in R^2; h(x) = f(x)", "takes"),
        ("U: R^(n x n) -> R^(n x n); h(X) = tr(U(X))", "more than two axes"),
    ],
)
def test_what_is_unclear_is_refused(cost, cause):
    with pytest.raises(sg.SymgradError, match=cause):
        sg.Problem(cost).gradient()


def test_solving_needs_the_function_itself():
    with pytest.raises(sg.SymgradError, match="Define it"):
        sg.Problem("g: R -> R; f(x) = g(x) + x^2").solve({"g": np.cosh})
