"""Costs as different people type them, against the values that they mean."""

import numpy as np
import pytest

from symgrad.codegen import lambdify
from symgrad.errors import NotationError
from symgrad.notation import read_problem

rng = np.random.default_rng(0)
A, X, W, Y = (rng.normal(size=shape) for shape in [(3, 3), (5, 3), (3, 2), (5, 2)])
w, x, y, t, c = (rng.uniform(0.1, 1, size) for size in (3, 3, 5, 5, 2))
a, b = 0.7, 1.9
VALUES = {"A": A, "X": X, "W": W, "Y": Y, "w": w, "x": x, "y": y, "t": t, "c": c, "a": a, "b": b}

MEANT = {
    "f(W) = ||X W + 1 c^T - Y||_F^2": np.sum((X @ W + c - Y) ** 2),
    "f(W) = np.sum((np.dot(X, W) + c - Y)**2)": np.sum((X @ W + c - Y) ** 2),
    "f(w, b) = ||y - X w - b 1||^2": np.sum((y - X @ w - b) ** 2),
    "f(w) = np.linalg.norm(X.dot(w) - y)**2": np.sum((X @ w - y) ** 2),
    "f(w) = ((X @ w - y)**2).mean()": np.mean((X @ w - y) ** 2),
    "f(w) = np.sum(np.maximum(0, 1 - y * (X @ w)))": np.maximum(0, 1 - y * (X @ w)).sum(),
    "f(W) = np.sum(W * W)": np.sum(W * W),
    "f(y) = sum(t * log(y)); t in R^n": t @ np.log(y),
    "f(x) = 0.5 * x @ A @ w": 0.5 * x @ A @ w,
    "f(w) = sum_i (y[i] - w @ x[i])^2": np.sum((y - X @ w) ** 2),
    "f(c) = c[0]**2 + 3*c[1]": c[0] ** 2 + 3 * c[1],
    "f(a, b) = sum((y - a*exp(-b*t))^2)": np.sum((y - a * np.exp(-b * t)) ** 2),
    "f(a) = sum (y_i - a)^2": np.sum((y - a) ** 2),
    "f(a) = Σ(yᵢ − a)²": np.sum((y - a) ** 2),
    "f(y) = sum(y)^2": y.sum() ** 2,
    "f(x) = x'Ax/x'x": x @ A @ x / (x @ x),
    "f(x) = x^t A x": x @ A @ x,
    "f(x) = xTAx": x @ A @ x,
    "f(w) = w.x + b": w @ x + b,
    "f(a) = |a|^3 + exp -a^2": a**3 + np.exp(-(a**2)),
}


@pytest.mark.parametrize("text", MEANT)
def test_a_cost_has_the_shapes_and_value_that_were_meant(text):
    given = read_problem(text)
    values = {name.text: VALUES[name.text] for name in given.names}
    assert all(name.is_scalar == np.isscalar(values[name.text]) for name in given.names)
    assert lambdify(given.cost)(values) == pytest.approx(MEANT[text])


def test_the_true_class_picks_an_entry():
    given = read_problem("f(z) = -z_y + log sum_j exp(z_j)")
    assert "z_y" not in [name.text for name in given.names]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("f(x) = 0,5 ||x||^2", "with a point"),
        ("f(x) = ||A x - b||2", "for a square"),
        ("f(x) = ||x||^2 + x[0]", "counted from 1"),
        ("f(x) = sum(i=1..n) x_i", "range of a sum"),
    ],
)
def test_what_could_be_misread_is_refused(text, words):
    with pytest.raises(NotationError, match=words):
        read_problem(text)
