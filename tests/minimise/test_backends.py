"""A back end that is added to the table serves `solve` and `fit` with no other change."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize

from symgrad import Problem, fit
from symgrad.errors import Unsupported
from symgrad.minimise.backends import choice
from symgrad.minimise.backends.backend import Backend
from symgrad.minimise.run import Path, Run

FLOORS = {"=": (0, 0), ">=": (0, np.inf), "<=": (-np.inf, 0)}
HALF_PLANE = "f(x, y) = x^2 + y^2 subject to x + 2 y >= 5"


def by_slsqp(program, start, options):
    constraints = [
        LinearConstraint(matrix, *(side - constant for side in FLOORS[relation.sign]))
        for relation, (matrix, constant) in program.constraints
    ]
    found = minimize(
        program.cost.slope, start, jac=True, method="SLSQP", constraints=constraints, tol=1e-14
    )
    return Run(found.x, found.fun, Path(found.x, found.fun), found.success)


@pytest.fixture
def slsqp(monkeypatch):
    added = Backend("slsqp", "SLSQP", by_slsqp, lambda _: "a test", takes_constraints=True)
    monkeypatch.setattr(choice, "BACKENDS", [*choice.BACKENDS, added])


def test_it_is_chosen_for_constraints_that_no_other_takes(slsqp):
    solution = Problem(HALF_PLANE).solve()
    assert solution.params == pytest.approx({"x": 1, "y": 2}, abs=1e-6)
    assert "Method: SLSQP" in str(solution)
    with pytest.raises(Unsupported, match="subject to"):
        Problem(HALF_PLANE).solve(method="newton")


def test_fit_can_ask_for_it(slsqp):
    found = fit("y = a + b*x", {"x": [1, 2, 3], "y": [3, 0, 0]}, method="slsqp")
    assert found.method == "slsqp"
    assert found.params == pytest.approx({"a": 4, "b": -1.5}, abs=1e-6)
