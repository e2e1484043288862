"""What is said of a limit, an integral or a claim is true."""

import math

import pytest

from symgrad import Problem, SymgradError
from symgrad.requests import derivation


def worked(formula, let=(), **at):
    return Problem("g(z) = z", let=let).work_out(formula, at=at)


@pytest.mark.parametrize(
    ("formula", "let", "value"),
    [
        ("lim_{x -> 0^+} exp(-1/x)", (), 0),
        (r"\lim_{x \to 0^{-}} abs(x)/x", (), -1),
        ("lim_{x -> 1+} (x^2 - 1)/abs(x - 1)", (), 2),
        ("lim_{n -> oo} r^n", "0 < r < 1", 0),
        ("lim_{x -> oo} x^2/exp(x)", (), 0),
        ("int_0^1 1/sqrt(x) dx", (), 2),
        ("int_{-2}^{-1} 1/x dx", (), -math.log(2)),
    ],
)
def test_values(formula, let, value):
    assert float(worked(formula, let).result) == pytest.approx(value)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("lim_{x -> 0} abs(x)/x", "1 from above, but to −1 from below"),
        ("lim_{x -> 0^-} exp(-1/x)", "tends to ∞"),
        ("lim_{x -> pi/2} tan(x)", "does not exist"),
        ("lim_{x -> oo} exp(-a x)", "nor tell whether it exists. It may depend on a"),
        ("lim_{x -> 0^-} log(x)", "has no real value on the way"),
        ("int_{-1}^1 1/x^2 dx", "does not converge"),
        ("int_1^oo 1/x dx", "does not converge"),
    ],
)
def test_refusals(formula, words):
    with pytest.raises(SymgradError, match=words):
        worked(formula)


def test_an_integral_carries_its_conditions():
    across = worked("int_0^1 1/(x - a)^2 dx")
    assert across.conditions[0].startswith("a(a − 1) > 0")
    assert across.lambdify()(a=2) == pytest.approx(0.5)
    assert worked("int_0^oo exp(-a x) dx").conditions == ["a > 0"]
    assert worked("int_0^1 x^n dx", n=2).lambdify()() == pytest.approx(1 / 3)
    with pytest.raises(SymgradError, match="does not converge"):
        worked("int_0^1 1/(x - a)^2 dx", a=0.5)


@pytest.mark.parametrize("claim", ["sqrt(x^2) = x", "(a + b)^2 = a^2 + b^2", "x^2 >= x", "1 = 2"])
def test_a_false_claim_gets_no_tick(claim):
    found = worked(claim)
    assert found.refuted and not found.verified
    assert "✗" in str(found) and "✓" not in str(found)


def test_agreement_is_not_called_a_proof():
    assert "no steps that prove it" in str(worked("exp(x) >= 1 + x"))
    assert "So (a + b)² = a² + 2ab + b² holds." in str(worked("(a + b)^2 = a^2 + 2 a b + b^2"))


def test_a_claim_holds_away_from_its_poles():
    assert worked("x/x = 1").conditions == ["x ≠ 0"]


def test_implicit_differentiation():
    folium = Problem("x^3 + y^3 = 6 x y")
    assert folium.work_out("dy/dx").lambdify()(x=4 / 3, y=8 / 3) == pytest.approx(0.8)
    assert folium.work_out("dy/dx", at={"x": 3, "y": 3}).result == -1
    for problem, formula in ((folium, "d/dx (x y)"), (Problem("f(x, y) = x y"), "dy/dx")):
        with pytest.raises(SymgradError, match="cannot find|how y depends on x"):
            problem.work_out(formula)


@pytest.mark.parametrize("word", ["banana", "minimum", "complete-cube", "hesian"])
def test_an_unknown_word_is_refused(word):
    with pytest.raises(SymgradError, match="Choose from gradient"):
        derivation(Problem("f(x) = ||x||^2"), word)


def test_numbers_outside_the_domain_are_refused():
    with pytest.raises(SymgradError, match="log x has no real value"):
        Problem("f(x) = log(x)").gradient(at={"x": -1})
