"""Every entry point honours all that a problem declares, or refuses."""

import numpy as np
import pytest
from scipy.optimize import minimize

from symgrad import Problem
from symgrad.errors import DataError, SymgradError, Unsupported

S = np.array([[2.0, 1.0], [1.0, 4.0]])
PORTFOLIO = Problem("f(w) = w^T S w; sum(w) = 1", let="S is positive definite")


@pytest.mark.parametrize(
    ("cost", "let", "good", "bad", "gradient"),
    [
        ("x^T A x", "A symmetric", {"A": S}, {"A": np.triu(S)}, [6, 10]),
        ("||Q x||^2", "Q orthogonal", {"Q": np.eye(2)}, {"Q": S}, [2, 2]),
        ("c x^T x", "c > 2", {"c": 3}, {"c": 1}, [6, 6]),
    ],
)
def test_lambdify_refuses_values_that_break_an_assumption(cost, let, good, bad, gradient):
    function = Problem(cost, "x", let).gradient().lambdify()
    np.testing.assert_allclose(function(good, x=[1, 1]), gradient)
    with pytest.raises(DataError, match="The problem says that"):
        function(bad, x=[1, 1])


def test_a_declared_equation_is_a_constraint():
    np.testing.assert_allclose(PORTFOLIO.stationary_points().lambdify()(S=S), [0.75, 0.25])
    line = Problem("f(x, y) = x^2 + y^2", let="x + 2 y = 5")
    assert line.stationary_points().result == (1, 2)
    with pytest.raises(Unsupported, match="leave the constraints"):
        PORTFOLIO.update()


def test_a_solution_and_its_derivation_agree():
    solution = PORTFOLIO.solve({"S": S})
    np.testing.assert_allclose(solution.params["w"], [0.75, 0.25])
    np.testing.assert_allclose(solution.derivation.lambdify()(S=S), [0.75, 0.25])


@pytest.mark.parametrize(
    ("cost", "let", "at", "words"),
    [
        ("f(x) = (x - 1)^2", "x > 2", None, "x = 1 is left out"),
        ("f(x) = (x - a)^2", "x > 2", {"a": 1}, "x = 1 is left out"),
        ("f(w) = ||w - y||^2", ["w in R^n", "w >= 0"], {"y": [1, -1]}, "w is not negative"),
        ("f(x, y) = x^2 + y^2", "x + y > 1", None, "x = 0, y = 0 is left out"),
        ("f(X) = ||X - A||_F^2", "X diagonal", None, "Drop that assumption"),
    ],
)
def test_a_stationary_point_outside_what_was_declared_is_refused(cost, let, at, words):
    with pytest.raises(SymgradError, match=words):
        Problem(cost, let=let).stationary_points(at=at)


def test_a_declared_inequality_is_tested_or_becomes_a_condition():
    problem = Problem("f(x) = (x - a)^2", let="x > 2")
    assert "the result meets x > 2" in problem.stationary_points().conditions
    assert problem.stationary_points(at={"a": 3}).result == 3


@pytest.mark.parametrize("constraint", [" subject to sum(w) = 1", "; sum(w) = 1"])
def test_an_objective_is_the_cost_alone_and_carries_the_constraints(constraint):
    objective = Problem("f(w) = w^T S w" + constraint).objective({"S": S})
    assert objective(np.ones(2))[0] == 8
    found = minimize(
        objective, np.ones(2), jac=True, bounds=objective.bounds, constraints=objective.constraints
    )
    np.testing.assert_allclose(found.x, [0.75, 0.25], rtol=1e-5)


def test_an_objective_carries_declared_bounds():
    objective = Problem("f(x) = (x + 1)^2", let="x > 2").objective()
    assert objective(1) == (4, 4)
    assert (objective.bounds, objective.constraints) == ([(2, np.inf)], [])
