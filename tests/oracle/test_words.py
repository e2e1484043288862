"""Claims in words about textbook problems, true and false."""

import pytest

from symgrad import expr as ex
from symgrad.notation import read_formula, read_problem
from symgrad.oracle import try_convexity, try_extremum, try_solution

YES, NO, UNSURE = "not refuted", "refuted", "undecided"
REAL = "x in R; y in R"
SQUARES = "A in R^(m x n); x in R^n; b in R^m; m > n"
RISK = r"S in R^(n x n); S \succ 0; w in R^n; u in R^n"


def posed(declarations, cost, solution, constraints=""):
    given = read_problem(declarations)
    solved, limits = (
        [read_formula(text, given) for text in texts.split(";") if text]
        for texts in (solution, constraints)
    )
    return read_formula(cost, given), {r.left: r.right for r in solved}, given.facts, limits


@pytest.mark.parametrize(
    ("problem", "outcome"),
    [
        (("x in R; a > 0", "a log(x) + x", "x = -a"), NO),
        (("x in R; a > 0", "a log(x) - x", "x = a"), YES),
        (("x in R; a in R", "log(a) + x^2", "x = 0"), YES),
        (("x > 0", "x^2", "x = 0"), NO),
        (("x in R; x > 3", "x^2", "x = 2"), NO),
        ((REAL, "1/x", "x = 0"), NO),
        ((REAL, "x", "x = sqrt(-1)"), UNSURE),
        ((REAL, "x y", "x = 1; y = 2", "x + y = 3; x <= y"), YES),
        ((REAL, "x y", "x = 2; y = 1", "x + y = 3; x <= y"), NO),
        ((RISK, "w^T S w", "w = 0", "sum(w) = 1"), NO),
        ((RISK + "; B in R^(n x n)", "tr(S)", "S = B B^T"), YES),
        ((RISK + "; B in R^(n x n)", "tr(S)", "S = B + B^T"), NO),
    ],
)
def test_a_solution(problem, outcome):
    assert try_solution(*posed(*problem)).outcome == outcome


@pytest.mark.parametrize(
    ("problem", "local", "everywhere"),
    [
        ((REAL, "x^4", "x = 0"), YES, YES),
        ((REAL, "x^3", "x = 0"), NO, NO),
        ((REAL, "1 - x^4", "x = 0"), NO, NO),
        ((REAL, "x^3 - 3 x", "x = 1"), YES, NO),
        ((REAL, "x^2 - 10^9 x^4", "x = 0"), YES, NO),
        ((REAL, "min(x^2, (x - 5000)^2 - 1)", "x = 0"), YES, NO),
        ((REAL, "x^2 + 4 x y + y^2", "x = 0; y = 0"), NO, NO),
        ((REAL, "(x - y)^2", "x = 1; y = 1"), YES, YES),
        ((REAL, "(x - 2 y)^2 + (y - 1)^2", "x = 2 y; y = 1"), YES, YES),
        ((REAL, "abs(x - 2)", "x = 2"), YES, YES),
        ((REAL, "x", "x = 1", "x >= 1"), YES, YES),
        ((REAL, "x", "x = 1", "x = 1"), YES, YES),
        ((REAL, "x + 2 y", "x = 1; y = 0", "x + y >= 1; x >= 0; y >= 0"), YES, YES),
        ((REAL, "x + 1.01 y", "x = 0; y = 1", "x + y >= 1; x >= 0; y >= 0"), NO, NO),
        ((REAL, "x", "x = -1; y = 0", "x^2 + y^2 = 1"), YES, YES),
        ((REAL, "x", "x = 1; y = 0", "x^2 + y^2 = 1"), NO, NO),
        (("x > 0", "x + 1/x", "x = 1"), YES, YES),
        ((REAL, "x + 1/x", "x = 1"), YES, NO),
        ((SQUARES, "||A x - b||^2", "x = (A^T A)^-1 A^T b"), YES, YES),
        ((SQUARES, "||A x - b||^2", "x = A^T b"), NO, NO),
        ((RISK, "w^T S w", "w = S^-1 u / (u^T S^-1 u)", "u^T w = 1"), YES, YES),
        ((RISK, "w^T S w", "w = u / (u^T u)", "u^T w = 1"), NO, NO),
        ((RISK + r"; C in R^(n x n); C \succ 0", "log(det(S)) + tr(S^-1 C)", "S = C"), YES, YES),
    ],
)
def test_a_minimum_and_the_maximum_of_its_negative(problem, local, everywhere):
    cost, *rest = posed(*problem)
    assert try_extremum(cost, *rest, local=True).outcome == local
    assert try_extremum(ex.negative(cost), *rest, maximum=True).outcome == everywhere


def test_the_rival_can_be_checked_by_hand():
    point = try_extremum(*posed(REAL, "x^3", "x = 0"), local=True).point
    ((_, x),) = point.values
    assert x.value**3 == point.left.value < point.right.value == 0


@pytest.mark.parametrize(
    ("declarations", "cost", "convex", "concave"),
    [
        (REAL, "exp(x) + y x^0", YES, NO),
        (REAL, "log(x)", NO, YES),
        (REAL, "3 x + y", YES, YES),
        (REAL, "x^3", NO, NO),
        ("x in R; x > 1", "x^3", YES, NO),
        (REAL, "1/x^2", NO, NO),
        (REAL, "min(abs(x), 5000)", NO, NO),
        (REAL, "log(-1 - x^2)", UNSURE, UNSURE),
        (SQUARES, "||A x - b||_1", YES, NO),
        (r"x in R^(n x n); x \succ 0", "log(det(x))", NO, YES),
    ],
)
def test_convexity(declarations, cost, convex, concave):
    given = read_problem(declarations)
    cost, x = read_formula(cost, given), read_formula("x", given)
    assert try_convexity(cost, [x], given.facts).outcome == convex
    assert try_convexity(cost, [x], given.facts, concave=True).outcome == concave
