"""What symgrad prints, it reads back as correct."""

import pytest

import symgrad as sg

HUBER = r"f(w) = sum_{i=1}^n {1/2 (x_i^T w)^2 if |x_i^T w| <= 1; |x_i^T w| - 1/2 otherwise}"


@pytest.mark.parametrize("form", [str, sg.Derivation.latex, sg.Derivation.markdown])
@pytest.mark.parametrize(
    ("cost", "let"),
    [
        ("f(x) = ||A x - b||^2 + gamma x^T R x", ["R = R^T"]),
        ("f(U) = ||M .* (A - U V^T)||_F^2", ["M in {0, 1}^(m x n)"]),
        ("f(W_1) = 1/2 ||W_2 tanh(W_1 x + b) - y||^2", []),
        (HUBER, []),
    ],
)
def test_a_gradient_reads_back(cost, let, form):
    assert sg.check(form(sg.Problem(cost, let=let).gradient())).verdict == "correct"


@pytest.mark.parametrize("form", [sg.Derivation.latex, sg.Derivation.markdown])
def test_a_matrix_of_partials_reads_back(form):
    assert sg.check(form(sg.Problem("f(x, y) = x^2 y + sin(x y)").hessian())).verdict == "correct"
