import pytest
import sympy as sp

from symgrad import Problem, SymgradError
from symgrad.errors import Unsupported

t = sp.Symbol("t")
COEFFICIENTS = [2, -1, 3, 5]
POLYNOMIAL = sum(c * t**k for k, c in enumerate(COEFFICIENTS))
calculus = Problem("f(x) = x", let="x in R")


@pytest.mark.parametrize(
    ("penalty", "integrand", "bounds"),
    [
        ("int_0^1 (d^2/dx^2 h(x))^2 dx", POLYNOMIAL.diff(t, 2) ** 2, (0, 1)),
        ("int_{-1}^2 h(x)^2 dx", POLYNOMIAL**2, (-1, 2)),
        ("int_0^1 (h(x) - x)^2 dx", (POLYNOMIAL - t) ** 2, (0, 1)),
    ],
)
def test_penalties_on_a_polynomial(penalty, integrand, bounds):
    problem = Problem(f"h(x) = sum_{{i=0}}^p a_i x^i; R(a) = {penalty}")
    found = problem.work_out("R(a)", at={"a": COEFFICIENTS}).to_sympy()
    assert found == sp.integrate(integrand, (t, *bounds))


def test_the_gradient_of_a_penalty_uses_its_matrix():
    gradient = Problem("R(a) = int_0^1 (d/dx sum_{i=0}^p a_i x^i)^2 dx").gradient()
    assert str(gradient.working.results[0].right) == "2Ma"


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("int_0^2 x^2 dx", sp.Rational(8, 3)),
        ("int_0^pi sin(x) dx", 2),
        ("int_1^2 1/x dx", sp.log(2)),
    ],
)
def test_plain_integrals(formula, value):
    assert calculus.work_out(formula).to_sympy() == value


def test_an_antiderivative_is_not_used_across_a_pole():
    with pytest.raises(SymgradError, match="does not converge"):
        calculus.work_out("int_{-1}^1 1/x^2 dx")


def test_an_integral_that_is_out_of_reach_is_refused():
    with pytest.raises(Unsupported, match="no closed form"):
        calculus.work_out("int_{-1}^2 abs(x) dx")


def test_a_smoothness_penalty_across_zero():
    penalty = Problem("R(c) = int_{-1}^1 (d^2/dt^2 sum_{k=0}^p c_k t^k)^2 dt")
    value = penalty.work_out("R(c)", at={"p": 3}).lambdify()(c=[5, 7, 1, 2])
    assert value == pytest.approx(8 + 96)  # the integral of (2 + 12t)²
