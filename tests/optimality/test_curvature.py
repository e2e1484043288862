import numpy as np
import pytest
import sympy as sp

from symgrad import Problem


def verdict(cost, **at):
    return Problem(cost).convexity(at=at or None).working.remarks[-1]


@pytest.mark.parametrize(
    ("cost", "shape"),
    [
        ("f(x) = ||A x - b||^2", "convex"),
        ("f(x) = ||A x - b||^2 + c ||x||^2; c > 0", "strictly convex"),
        ("f(w) = sum(log(1 + exp(X w)))", "convex"),
        ("f(x) = log(sum(exp(A x + b)))", "convex"),
        ("f(w, b) = sum_{i=1}^n log(1 + exp(-y_i (w^T x_i + b)))", "convex"),
        ("f(c) = sum_{i=1}^n w_i ||x_i - c||^2; w in R^n; w > 0", "strictly convex"),
        ("f(X) = log(det(X)); X succ 0", "strictly concave"),
        ("f(x, y) = -x^2 + x y - y^2", "strictly concave"),
        ("f(W) = ||X W - Y||_F^2", "convex"),
        ("f(x, y) = x^2 + x y + y^2", "strictly convex"),
        ("f(x) = x_1^2 + exp(x_2) + x_3^2", "strictly convex"),
        ("f(x, y) = x^2/y; y > 0", "convex"),
        ("f(x, y) = x^2 - y^2", "neither convex nor concave"),
    ],
)
def test_what_the_hessian_shows(cost, shape):
    assert verdict(cost).endswith(f"f is {shape}.")


@pytest.mark.parametrize(
    "cost",
    [
        "f(x) = x^T A x",
        "f(x, y) = x^2 y^2",
        "f(x) = x^3; x in R",
        "f(x) = -abs(x^2 - 1); x in R",  # the second derivative is 0 wherever it exists
        "f(x) = 1/x^2; x in R",  # it is positive, but on either side of a pole
        "f(x) = -log(x^2); x in R",
    ],
)
def test_nothing_is_claimed_that_is_not_shown(cost):
    assert not verdict(cost).startswith("So")


def test_numbers_can_decide():
    assert "strictly convex" in verdict("f(x) = x^T A x", A=[[1, 3], [-2, 1]])


def test_taylor_at_a_point():
    h, k = sp.symbols("h k")
    expansion = Problem("f(x, y) = exp(x) cos(y)").taylor(at={"x": 0, "y": 0})
    assert expansion.to_sympy() == 1 + h + (h**2 - k**2) / 2


def test_taylor_has_an_error_of_third_order():
    expansion = Problem("f(x) = log(sum(exp(x)))").taylor().lambdify()
    x, u = np.array([0.3, -1.0, 0.8]), np.array([1.0, 2.0, -1.0])
    large, small = (expansion(x=x, u=s * u) - np.logaddexp.reduce(x + s * u) for s in (0.02, 0.01))
    assert large / small == pytest.approx(8, rel=0.05)
