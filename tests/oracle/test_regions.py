"""Claims that fail only beyond a kink, in a narrow window, or at a scale of their own."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest

import symgrad as sg
from symgrad import expr as ex
from symgrad.errors import VerificationError
from symgrad.notation import read_formula, read_problem
from symgrad.oracle import Doubt, compare, holds, verify, verify_function

SCALARS = "x in R; y in R; z in R"
VECTORS = "x in R^n; y in R^n; A in R^(m x n); c in R"


def answer(declarations, claim):
    given = read_problem(declarations)
    return holds(read_formula(claim, given), given.facts)


@pytest.mark.parametrize(
    ("declarations", "claim"),
    [
        (SCALARS, "d/dx ((x + 50)^2)^0.5 = 1"),
        (SCALARS, "sqrt(x^2 + 10000 x + 25000000) = x + 5000"),
        (SCALARS, "d/dx min(x, 30) = 1"),
        (SCALARS, "max(abs(x), 1/1000) = abs(x)"),
        (SCALARS, "min(x, exp(20)) = x"),
        (SCALARS, "min(x, 10^30) = x"),
        (SCALARS, "min(x y z, 10^6) = x y z"),
        (SCALARS, "x + 1[2 < x < 2.01] = x"),
        (SCALARS, "x + 1[1 < x < 1.001] = x"),
        (SCALARS, "x + 1[abs(x - 700) < 0.001] = x"),
        (SCALARS, "x + 1[(x - 2)^2 < 1/10^8] = x"),
        (SCALARS, "x + 1[(x - 50)^2 + (y + 70)^2 < 1] = x"),
        (SCALARS, "1 + relu(x - 5000) relu(-y - 7000) relu(z - 9000) = 1"),
        (SCALARS, "d/dx (exp(x) + min(x, 90)) = exp(x) + 1"),
        (SCALARS, "arcsin(sin(x/10^5)) = x/10^5"),
        (SCALARS, "arctan(tan(x/10^5)) = x/10^5"),
        (SCALARS, "arctan(x - 5000) + arctan(1/(x - 5000)) = -pi/2"),
        (SCALARS, "log(x - 10^6) = log(x)"),
        (SCALARS, "1/(x - 5000) < 0"),
        (SCALARS, "x^2 <= 10^9"),
        (SCALARS, "(x - 77)^2 >= 1/1000"),
        (SCALARS + "; x > 5000", "min(x, 6000) = x"),
        (SCALARS + "; x > 0", "max(x, 1/10^6) = x"),
        (SCALARS + "; g(t) = min(t, 3)", "g(x/10^5) = x/10^5"),
        (VECTORS, "min(x, 2) = x"),
        (VECTORS, "log(x - 10^6) = log(x)"),
        (VECTORS, "log(-x - 10^6) = log(-x)"),
        (VECTORS, "grad_x sum(min(A x, 10^6)) = grad_x sum(A x)"),
        (VECTORS, "sum_{i=1}^n max(abs(x_i), 0.001) = ||x||_1"),
        (VECTORS, "c + sum_{i=1}^n 1[2 < x_i < 2.01] = c"),
        (VECTORS, "max(||x||, 0.001) = ||x||"),
        (VECTORS, "c + 1[||x - 50|| < 1] = c"),
        (VECTORS, "||x + 5000||_1 = sum(x + 5000)"),
        (VECTORS, "||(c + 5000) x|| = (c + 5000) ||x||"),
        ("x in R^3", "min(x, [10^6; 10^6; -10^6]) = [x_1; x_2; -10^6]"),
        # saturation, and terms too small to see
        (SCALARS, "tanh(x + 500) = 1"),
        (SCALARS, "x + exp(-(x - 1000)^2) = x"),
        (SCALARS, "d/dx softplus(x + 300) = 1"),
        (SCALARS, "d/dx (x + x^2/10^20) = 1"),
        (SCALARS, "d/dx (x + x/10^20) = 1"),
        (SCALARS, "x + exp(-300) x = x"),
        (SCALARS, "d/dx (x + (x/9)^29) = 1"),
        (SCALARS, "exp(-10^10 x^2) = 0"),
    ],
)
def test_a_claim_that_fails_somewhere_is_refuted(declarations, claim):
    assert answer(declarations, claim).different


@pytest.mark.parametrize(
    ("declarations", "claim"),
    [
        (SCALARS, "d/dx min(x, 10^6) = 1[x < 10^6]"),
        (SCALARS, "exp(log(x - 10^6)) = x - 10^6"),
        (SCALARS, "x - x = 0"),
        (SCALARS, "d/dx arctan(x + 5000 - x) = 0"),
        (SCALARS, "y (x + exp(-9000)) = (x + exp(-9000)) y"),
        (SCALARS, "d/dx abs(x - (x + 7)) = 0"),
        (SCALARS, "d/dy relu(sin(x) - 2) = 0"),
        (SCALARS, "exp(x^2 + 5) - exp(5 + x^2) = 0"),
        (SCALARS + "; x = 9000", "sigmoid(x) = 1/(1 + exp(-9000))"),
        (SCALARS, "relu(x - 5000) relu(4000 - x) = 0"),
        (SCALARS, "d/dx log(x + 1/10^12) = 1/(x + 1/10^12)"),
        (SCALARS, "10^9 x + sin(pi) = 10^9 x"),
        (SCALARS + "; x > 0", "relu(-x) = 0"),
        (SCALARS + "; x > 5000", "relu(5000 - x) = 0"),
        (SCALARS + "; x > 10^6", "min(x, 10^6) = 10^6"),
        # far away, rounding must not pass for a difference
        (SCALARS, "(1 - tanh(x)^2)/sech(x)^2 + abs(x - 5000) = 1 + abs(5000 - x)"),
        (
            SCALARS,
            "log(1 - tanh(x) + exp(-2 x)) + 0 abs(x - 900) = log(2/(exp(2 x) + 1) + exp(-2 x))",
        ),
        (SCALARS, "sign(1 - sigmoid(x)) abs(x - 5000) = abs(x - 5000)"),
        (SCALARS, "sign(1 - sigmoid(x)) + 10^6 = 1 + 10^6"),
        (SCALARS, "tanh(x) < 1"),
        (SCALARS, "cosh(x) > sinh(x)"),
        (SCALARS, r"\int_{-\infty}^{\infty} e^{-(y - x)^2} dy + 10^6 = sqrt(pi) + 10^6"),
    ],
)
def test_a_true_claim_is_not_harmed(declarations, claim):
    assert answer(declarations, claim).equal


@pytest.mark.parametrize(
    "claim", ["x + exp(-9000) = x", "exp(-10^10 (1 + x^2)) = 0", "1[log(1 + x^2) > 5000] = 0"]
)
def test_a_pass_without_a_control_is_undecided(claim):
    assert answer(SCALARS, claim).doubt is Doubt.NO_CONTROL


@pytest.mark.parametrize(
    ("declarations", "claim", "conditions"),
    [
        (SCALARS, "log(x^2) = 2 log(x)", {"x > 0"}),
        (SCALARS, "2 log(x + 5000) = log((x + 5000)^2)", {"x + 5000 > 0"}),
        (SCALARS, "log(x y) = log(x) + log(y)", {"x > 0"}),
        (SCALARS, "log((x + 1)^2) = 2 log(x + 1)", {"x + 1 > 0"}),
        (SCALARS, "sqrt(x)^2 = x", {"x ≥ 0"}),
        (SCALARS + "; x > 0", "log(x^2) = 2 log(x)", set()),
        (SCALARS, "log(2 x) = log(2) + log(x)", set()),
        (SCALARS, "d/dx log(x) = 1/x", set()),
    ],
)
def test_where_one_side_alone_is_defined_there_is_a_condition(declarations, claim, conditions):
    found = answer(declarations, claim)
    assert found.equal and set(found.conditions) == conditions


def derivation(claim):
    line = read_formula(claim, read_problem(SCALARS))
    return ex.Working("", ex.Given(()), (ex.Step(line, ex.Prose()),), (line,))


def test_a_derivation_reports_its_conditions_and_loses_no_part_of_the_domain():
    assert verify(derivation("log(x^2) = 2 log(x)")) == ("x > 0",)
    with pytest.raises(VerificationError, match="only if x > 0"):
        verify(derivation("d/dx (x^2)^(3/4) = 3 x^(1/2)/2"))
    with pytest.raises(VerificationError, match="could not be checked"):
        verify(derivation("x + exp(-9000) = x"))


@pytest.mark.parametrize("limit", ["2", "0.001", "1000000"])
def test_a_function_is_tried_beyond_its_kinks(limit):
    formula = read_formula(f"min(abs(x), {limit})", read_problem(VECTORS))
    verify_function(formula, lambda v: np.minimum(abs(v["x"]), float(limit)))
    for wrong in (lambda v: abs(v["x"]), lambda v: 0 * v["x"] + float(limit)):
        with pytest.raises(VerificationError):
            verify_function(formula, wrong)


def test_a_function_is_not_blamed_for_what_floats_cannot_hold():
    formula = read_formula("exp(1000 x)", read_problem(SCALARS))
    verify_function(formula, lambda v: np.exp(1000 * v["x"]))


@pytest.mark.parametrize("cost", ["sqrt(x - 10^6)", "exp(x + 10^6)", "sqrt(sqrt(relu(x)))"])
def test_a_derivation_is_checked_wherever_its_domain_lies(cost):
    assert sg.Problem(f"f(x) = {cost}").gradient().verified


def test_a_naive_function_is_not_sent_where_floats_fail():
    problem = sg.Problem("f(x) = softplus(x) + abs(x - 5000)")
    report = problem.check(lambda x: np.exp(x) / (1 + np.exp(x)) + np.sign(x - 5000))
    assert report.verdict == "correct"


# A formula in u = x − place, its derivative, and what that is where u < 0 and where u > 0.
PLANTED = [
    ("abs({u})", "sign({u})", "-1", "1"),
    ("(({u})^2)^(1/2)", "sign({u})", "-1", "1"),
    ("max({u}, 0)^2", "2 relu({u})", "0", "2 ({u})"),
    ("abs(1/({u}))", "-sign({u})/({u})^2", "1/({u})^2", "-1/({u})^2"),
    ("sqrt(1/({u})^2)", "-sign({u})/({u})^2", "1/({u})^2", "-1/({u})^2"),
    ("({u}) 1[0 < {u} < {w}]", "1[0 < {u} < {w}]", "0", "1"),
]


@pytest.mark.parametrize("seed", range(60))
def test_planted_kinks_and_poles_are_found(seed):
    random = Random(seed)
    scale = Fraction(10) ** random.randint(-6, 6)
    place = random.choice([-1, 1]) * random.randint(1, 99) * scale
    entry = random.choice(["x", "x_k"])
    words = {"u": f"{entry} - ({place})", "w": scale / random.choice([1, 100])}
    cost, slope, *one_sided = (text.format(**words) for text in PLANTED[seed % len(PLANTED)])
    smooth, its_slope = random.choice([("{0}^2", "2 {0}"), ("sin({0})", "cos({0})"), ("0", "0")])
    cost = f"{cost} + {smooth.format(entry)}"
    if entry == "x":
        declared, left = "x in R", f"d/dx ({cost})"
    else:
        declared, left = "x in R^n", f"d/dx_k sum_{{i=1}}^n ({cost.replace('x_k', 'x_i')})"
    given = read_problem(declared)
    truth, *wrong = (
        read_formula(f"{left} = {text} + {its_slope.format(entry)}", given)
        for text in (slope, *one_sided)
    )
    assert compare(*truth.args).equal
    assert all(compare(*claim.args).different for claim in wrong)
