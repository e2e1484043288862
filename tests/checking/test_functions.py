import numpy as np
import pytest

from symgrad import SymgradError
from symgrad.checking import check_function
from symgrad.notation import read_problem

RIDGE = "f(x) = ||A x - b||^2 + lambda ||x||^2"


def right(A, x, b, lambda_):
    return 2 * A.T @ (A @ x - b) + 2 * lambda_ * x


def check(function, problem=RIDGE, values=None):
    return check_function(read_problem(problem), function, values)


@pytest.mark.parametrize(
    "function",
    [
        right,
        lambda x, lam, b, A, verbose=False: right(A, x, b, lam),
        lambda v: right(v["A"], v["x"], v["b"], v["lambda"]),
        lambda A, x, b, lam: (0.0, right(A, x, b, lam)),
    ],
)
def test_accepts_the_usual_signatures(function):
    assert check(function).verdict == "correct"


@pytest.mark.parametrize(
    ("function", "kind"),
    [
        (lambda A, x, b, lam: right(A, x, b, lam / 2), "factor"),
        (lambda A, x, b, lam: right(A, x, -b, lam), "sign"),
        (lambda A, x, b, lam: right(A, x, b, 0), "dropped"),
        (lambda A, x, b, lam: 2 * A @ (A @ x - b) + 2 * lam * x, "transpose"),
        (lambda A, x, b, lam: right(A, x, b, lam).sum(), "shape"),
        (lambda A, x, b, lam: np.cos(x), "other"),
    ],
)
def test_names_the_slip(function, kind):
    assert check(function).first_error.kind == kind


def test_a_missing_inner_derivative():
    report = check(lambda x, v: v, "f(x) = v^T tanh(x)")
    assert report.first_error.kind == "chain"


def test_several_variables():
    cost = "f(x, y) = x^2 y"
    assert check(lambda x, y: np.array([2 * x * y, x**2]), cost).verdict == "correct"
    report = check(lambda x, y: {"x": 2 * x * y, "y": -(x**2)}, cost)
    assert [finding.status for finding in report.findings] == ["holds", "wrong"]


def test_data_that_the_function_closes_over():
    data = {"A": np.array([[1.0, 2], [3, 4], [5, 7]]), "b": np.array([1.0, 0, 2]), "lambda": 0.1}

    def closure(x):
        return right(data["A"], x, data["b"], data["lambda"])

    assert check(closure, values=data).verdict == "correct"
    with pytest.raises(SymgradError, match="does not take"):
        check(closure)


def test_a_function_that_fails_is_not_judged():
    report = check(lambda A, x, b, lam: 1 / 0)
    assert report.verdict == "incomplete"
    assert "ZeroDivisionError" in str(report)
