import random
import re

import numpy as np
import pytest

from symgrad.codegen import lambdify
from symgrad.errors import NotationError, SymgradError
from symgrad.expr import At, Derivative, Directional, Entry, Number, Plus, Times
from symgrad.notation import read_formula, read_model, read_problem
from symgrad.oracle import compare

GIVEN = read_problem("f(x) = x^T A x", ["A, B in R^(n x n)", "x, y in R^n", "a, b > 0"])
A, B = np.array([[2.0, 1.0], [0.5, 3.0]]), np.array([[1.0, -1.0], [4.0, 2.0]])
x, y, a, b = np.array([0.3, 0.8]), np.array([1.5, 0.2]), 0.7, 1.9

VALUES = {
    r"AB - BA": A @ B - B @ A,
    r"A^{-\top} x": np.linalg.inv(A).T @ x,
    "A⁻¹x": np.linalg.solve(A, x),
    "A.T @ x": A.T @ x,
    "x'Ay": x @ A @ y,
    "A x^T y": A * (x @ y),
    "x^T y A x": (x @ y) * (A @ x),
    "x^TAx / x^Tx": x @ A @ x / (x @ x),
    "a/b x": a / b * x,
    "a^2/2b^2": a**2 / (2 * b**2),
    "-a^2": -(a**2),
    "2^a^2": 2 ** (a**2),
    "e^-a": np.exp(-a),
    r"\frac12 a": a / 2,
    "½√a b": np.sqrt(a) * b / 2,
    "A x .* y": (A @ x) * y,
    "x ./ y": x / y,
    "x · y": x @ y,
    "2<x, y>": 2 * x @ y,
    "||x|| a ||y||": np.linalg.norm(x) * a * np.linalg.norm(y),
    "|a||b - 3|": a * abs(b - 3),
    "|A|": np.linalg.det(A),
    "||x||_A^2": x @ A @ x,
    "A^2": A @ A,
    r"A^{\odot 2}": A * A,
    "log(x)^T y": np.log(x) @ y,
    r"\log a \, b": np.log(a) * b,
    r"\ln 2\pi a": np.log(2 * np.pi * a),
    r"\sin^2 a": np.sin(a) ** 2,
    r"\sigma'(a)": np.exp(-a) / (1 + np.exp(-a)) ** 2,
    "clip(x, 0.5, 0.6)": np.clip(x, 0.5, 0.6),
    "mean(x)": x.mean(),
    "A 1": A.sum(axis=1),
    r"\mathbb{1}[x > 0.5]": x > 0.5,
    r"\begin{cases} a & a < b \\ b & \text{otherwise} \end{cases}": a,
    "Σᵢ xᵢyᵢ + yᵢ": x @ y + y.sum(),
    "sum_i x_i + a": x.sum() + a,
    "sum_{i<j} A_ij": A[0, 1],
    r"\prod_{i=1}^n x_i": x.prod(),
    "sum_i x_i a_i": A.T @ x,
    "[A; I] x": np.concatenate([A @ x, x]),
    "f(y)": y @ A @ y,
}


@pytest.mark.parametrize("text", VALUES)
def test_formulas_have_the_value_that_a_reader_expects(text):
    value = lambdify(read_formula(text, GIVEN))(A=A, B=B, x=x, y=y, a=a, b=b)
    np.testing.assert_allclose(value, VALUES[text])


def test_nothing_is_reordered():
    first, second = (read_formula(name, GIVEN) for name in "ba")
    assert read_formula("b - 2a", GIVEN) is Plus(first, Times(Number(-2), second))


@pytest.mark.parametrize(
    ("text", "equal"),
    [
        ("grad f", "(A + A^T) x"),
        (r"\nabla^2 f(x)", "A + A^T"),
        ("∇f(y)", "(A + A^T) y"),
        ("∇_x f(2x)", "4 (A + A^T) x"),
        ("D[y]f(x)", "y^T (A + A^T) x"),
        (r"\left. \frac{d}{dt} f(x + t y) \right|_{t=0}", "y^T (A + A^T) x"),
        ("lim_{h -> 0} (f(x + h y) - f(x))/h", "y^T (A + A^T) x"),
        ("d/da [a^2] b", "2 a b"),
        ("int_0^1 a t^2 dt", "a/3"),
    ],
)
def test_calculus_means_what_it_says(text, equal):
    assert compare(read_formula(text, GIVEN), read_formula(equal, GIVEN)).equal


def test_a_derivative_at_a_point_is_taken_first():
    node = read_formula("∇f(x0)", GIVEN)
    assert isinstance(node, At) and isinstance(node.body, Derivative)


def test_a_free_index_runs_over_what_it_picks_from():
    entry = read_formula("∂f/∂x_k", GIVEN).variable
    assert isinstance(entry, Entry) and entry.indices[0].last is entry.base.shape[0]


def test_a_differential_moves_the_variable():
    node = read_formula("df", GIVEN)
    assert isinstance(node, Directional)
    assert list(node.moves.values()) == [read_formula("dx", GIVEN)]


def test_a_new_name_takes_the_wanted_shape():
    vector, scalar = (read_formula(name, GIVEN) for name in "xa")
    assert [read_formula("2u", GIVEN, like).shape for like in (vector, scalar)] == [
        vector.shape,
        scalar.shape,
    ]


@pytest.mark.parametrize(
    ("text", "columns", "names"),
    [
        ("eaten = a + b*weeks", (), "a b eaten weeks"),
        ("y = b1*(1 - exp(-k_on*x))", (), "b1 k_on x y"),
        ("y = a tanh x + e^x", (), "a x y"),
        ("y = e + max*pi", ("e", "max", "pi"), "e max pi y"),
        ("mass(g) = a*größe", ("mass(g)",), "a größe mass(g)"),
    ],
)
def test_every_word_of_a_model_is_one_scalar(text, columns, names):
    model = read_model(text, columns)
    assert sorted(name.text for name in model.free) == names.split()
    assert all(name.is_scalar for name in model.free)


def test_a_model_is_quoted_as_it_was_typed():
    with pytest.raises(NotationError) as refusal:
        read_model("y = b1*t + )", ("y", "t"))
    assert str(refusal.value).endswith("\n  y = b1*t + )\n             ^")


def test_damaged_formulas_are_read_or_refused():
    draw = random.Random(0)
    pieces = [re.findall(r"\\[A-Za-z]+|.", text) for text in VALUES]
    outcomes = set()
    for _ in range(600):
        first, second = draw.sample(pieces, 2)
        text = "".join(first[: draw.randrange(len(first) + 1)] + second[draw.randrange(3) :])
        try:
            outcomes.add(bool(str(read_formula(text, GIVEN))))
        except SymgradError:
            outcomes.add(False)
    assert outcomes == {True, False}
