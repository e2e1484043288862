import numpy as np
import pytest
import scipy.linalg

from symgrad import Problem
from symgrad.expr.sympy_bridge import to_sympy

scope = Problem("f(x) = ||A x - b||^2")
A = np.array([[1, 2, 3, 0], [2, 4, 6, 0], [1, 0, 1, 2]])


def projector(columns):
    return columns @ np.linalg.pinv(columns)


@pytest.mark.parametrize(
    ("space", "basis"),
    [
        ("im(A)", scipy.linalg.orth(A)),
        ("ker(A)", scipy.linalg.null_space(A)),
        ("im(A)^perp", scipy.linalg.null_space(A.T)),
        ("ker(A)^perp", scipy.linalg.orth(A.T)),
    ],
)
def test_a_basis_spans_the_space_and_has_no_vector_to_spare(space, basis):
    span = scope.work_out(space, at={"A": A}).working.results[0].right
    found = np.hstack([np.array(to_sympy(vector), float) for vector in span.args])
    assert found.shape == basis.shape
    assert np.allclose(projector(found), projector(basis))


def test_a_trivial_kernel():
    worked = scope.work_out("ker(A)", at={"A": [[1, 1], [1, 2]]})
    assert str(worked.working.results[0].right) == "{0}"


@pytest.mark.parametrize(("b", "verdict"), [([1, 2, 5], "holds"), ([1, 0, 5], "does not hold")])
def test_membership(b, verdict):
    worked = scope.work_out("b in im(A)", at={"A": A, "b": b})
    assert f"b ∈ im(A) {verdict}." in str(worked)
    assert worked.refuted == (verdict != "holds")


def test_a_system_with_many_solutions():
    solutions = scope.work_out("A x = b", at={"A": A, "b": [1, 2, 5]}).lambdify()
    assert np.allclose(A @ solutions(t=0.3, s=-2), [1, 2, 5])
