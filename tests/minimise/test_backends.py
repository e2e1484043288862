"""A back end that is added to the table serves `solve` and `fit` with no other change."""

import pytest
from scipy.optimize import minimize

from symgrad import Problem, fit
from symgrad.minimise.backends import choice
from symgrad.minimise.backends.backend import Backend
from symgrad.minimise.run import Path, Run


def by_bfgs(program, start, options):
    found = minimize(program.cost.slope, start, jac=True, method="BFGS", tol=1e-9)
    return Run(found.x, found.fun, Path(found.x, found.fun), True)


@pytest.fixture(autouse=True)
def bfgs(monkeypatch):
    added = Backend("bfgs", "BFGS", by_bfgs, lambda _: "a test")
    monkeypatch.setattr(choice, "BACKENDS", [added, *choice.BACKENDS])


def test_it_is_chosen_if_it_gives_a_reason_and_can_hold_the_constraints():
    solution = Problem("f(x, y) = (x - 1)^2 + (y - 2)^2").solve()
    assert solution.params == pytest.approx({"x": 1, "y": 2}, abs=1e-6)
    assert "Method: BFGS" in str(solution)
    assert Problem("f(x, y) = x^2 + y^2 subject to x + 2 y >= 5").solve().method == "slsqp"


def test_fit_can_ask_for_it():
    found = fit("y = a + b*x", {"x": [1, 2, 3], "y": [3, 0, 0]}, method="bfgs")
    assert found.method == "bfgs"
    assert found.params == pytest.approx({"a": 4, "b": -1.5}, abs=1e-6)
