import pytest
import sympy as sp

from symgrad import Problem, SymgradError

x = sp.Symbol("x")
QUOTIENT = "lim_{h -> 0} (f(x + h) - f(x))/h"


@pytest.mark.parametrize(
    ("text", "function", "reason"),
    [
        ("x^3 - 2x", x**3 - 2 * x, "cancel h"),
        ("1/x", 1 / x, "common denominator"),
        ("sqrt(x)", sp.sqrt(x), "multiply by the conjugate"),
        ("sin(2x)", sp.sin(2 * x), "l'Hôpital's rule, for 0/0"),
    ],
)
def test_a_difference_quotient(text, function, reason):
    limit = Problem(f"f(x) = {text}", let="x in R").work_out(QUOTIENT)
    assert sp.simplify(limit.to_sympy() - function.diff(x)) == 0
    assert reason in [step.reason for step in limit.steps]


def test_a_difference_quotient_in_vectors():
    limit = Problem("f(x) = x^T x").work_out("lim_{h -> 0} (f(x + h u) - f(x))/h")
    assert limit.lambdify()(x=[1, 2], u=[3, -1]) == pytest.approx(2)


@pytest.mark.parametrize(
    ("formula", "value"),
    [("lim_{x -> 1} (x^2 - 1)/(x - 1)", 2), ("lim_{x -> oo} (1 + 1/x)^x", sp.E)],
)
def test_other_limits(formula, value):
    assert Problem("f(x) = x", let="x in R").work_out(formula).to_sympy() == value


@pytest.mark.parametrize("body", ["1/x", "abs(x)/x", "sign(x)"])
def test_a_limit_that_does_not_exist(body):
    with pytest.raises(SymgradError, match="does not exist"):
        Problem("f(x) = x", let="x in R").work_out(f"lim_{{x -> 0}} {body}")
