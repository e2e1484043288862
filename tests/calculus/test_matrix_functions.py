import numpy as np
import pytest
import scipy.linalg as la
import sympy

import symgrad as sg
from symgrad import oracle
from symgrad.notation import read_formula

rng = np.random.default_rng(0)
SHAPES = {"A": (4, 3), "B": (3, 4), "C": (3, 3), "Q": (3, 3), "S": (3, 3), "a": (3,), "c": (12,)}
VALUES = {name: rng.normal(size=shape) for name, shape in SHAPES.items()}
VALUES["S"] += VALUES["S"].T
A, B, C, Q, S, a, c = VALUES.values()

COSTS = [
    ("f(A) = (c^T vec(A))^2", lambda A: (c @ A.ravel("F")) ** 2),
    ("f(c) = tr(B unvec(c, 4, 3))^2", lambda c: np.trace(B @ c.reshape((4, 3), order="F")) ** 2),
    ("f(A) = ||A^+ - B||_F^2", lambda A: np.sum((la.pinv(A) - B) ** 2)),
    (r"f(B) = \|B^{+} a\|^2", lambda B: np.sum((la.pinv(B) @ a) ** 2)),
    ("f(Q) = tr(C adj(Q))", lambda Q: np.trace(C @ la.inv(Q)) * la.det(Q)),
    ("f(Q) = rank(A) tr(expm(Q))", lambda Q: 3 * np.trace(la.expm(Q))),
    ("f(Q) = a^T expm(Q) a", lambda Q: a @ la.expm(Q) @ a),
    ("f(Q) = tr(sinm(Q)) + tr(C cosm(Q))", lambda Q: np.trace(la.sinm(Q) + C @ la.cosm(Q))),
    ("S symmetric; f(S) = λ_max(S) - lambda_min(S)", lambda S: np.ptp(la.eigvalsh(S))),
    ("S symmetric; f(S) = eig_2(S)", lambda S: la.eigvalsh(S)[-2]),
    ("S symmetric; f(S) = (a^T eigvec_max(S))^2", lambda S: (a @ la.eigh(S)[1][:, -1]) ** 2),
    ("f(B) = ‖B‖₂", lambda B: la.norm(B, 2)),
    ("f(B) = ||B||_*", lambda B: la.norm(B, "nuc")),
    ("f(a) = max(A a) - min(a)", lambda a: max(A @ a) - min(a)),
]


@pytest.mark.parametrize("cost, in_scipy", COSTS, ids=[cost for cost, _ in COSTS])
def test_the_gradient_agrees_with_differences_of_scipy_and_reads_back(cost, in_scipy):
    problem = sg.Problem(cost)
    derivation, name = problem.gradient(), problem.given.variables[0].text
    step = 1e-6 * rng.normal(size=SHAPES[name])
    step = step + step.T if name == "S" else step
    above, below = (in_scipy(VALUES[name] + side * step) for side in (1, -1))
    assert np.sum(derivation.lambdify()(VALUES) * step) == pytest.approx((above - below) / 2, 1e-6)
    for text in (str(derivation.result), sympy.latex(derivation.result)):
        assert problem.check(text).verdict == "correct"


@pytest.mark.parametrize(
    "cost", ["||A Q - A||_F^2", "log(det(Q)^2)", "sum(sin(A Q))", "(a^T Q a)^2 + ||diag(Q)||^2"]
)
def test_the_hessian_by_a_matrix_goes_through_vec(cost):
    problem, step = sg.Problem(cost, wrt="Q"), 1e-6 * C
    gradient = problem.gradient().lambdify()
    change = (gradient(VALUES | {"Q": Q + step}) - gradient(VALUES | {"Q": Q - step})) / 2
    hessian = problem.hessian().lambdify()(VALUES)
    np.testing.assert_allclose(hessian @ step.ravel("F"), change.ravel("F"), 1e-5)


@pytest.mark.parametrize(
    "formula, wanted",
    [
        ("pinv(M)", la.pinv),
        ("rank(M)", np.linalg.matrix_rank),
        ("adj(M)", lambda M: [[4, -2], [-2, 1]]),
        ("expm(M)", la.expm),
        ("sinm(M)", la.sinm),
        ("lambda_max(M)", lambda M: 5),
        ("eigvec_max(M)", lambda M: M[0] / 5**0.5),
        ("||M||_2", lambda M: 5),
    ],
)
def test_a_singular_matrix_has_its_value_exactly_and_in_numpy(formula, wanted):
    M = np.array([[1, 2], [2, 4]])
    problem = sg.Problem("M in R^(2 x 2); M symmetric; f(M) = tr(M)")
    exact = np.array(problem.work_out(formula, at={"M": M}).to_sympy(), float)
    np.testing.assert_allclose(exact.squeeze(), wanted(M))
    np.testing.assert_allclose(problem.work_out(formula).lambdify()(M=M), wanted(M))


@pytest.mark.parametrize(
    "claim, outcome",
    [
        ("A pinv(A) A = A", "equal"),
        ("pinv(A B) = pinv(B) pinv(A)", "different"),  # true of almost every pair
        ("rank(A pinv(A) A - A) = 0", "equal"),
        ("d/dvec(X) (vec(A X B)) = B^T ⊗ A", "equal"),
        (
            r"\frac{\partial \mathrm{vec}(AXB)}{\partial \mathrm{vec}(X)} = A \otimes B^T",
            "different",
        ),
        ("lambda_max(A) = lambda_max(A^T)", "undecided"),
    ],
)
def test_claims(claim, outcome):
    relation = read_formula(claim, sg.Problem("A, B, X in R^(n x n)").given)
    assert oracle.compare(*relation.args).outcome == outcome


@pytest.mark.parametrize(
    "cost, cause",
    [
        ("f(X) = lambda_max(X)", "symmetric"),
        ("f(W) = ||X W - Y||_2^2", "two things"),
        ("f(W) = sum((W x)^+)", "several meanings"),
        ("f(x) = max(x_i)", "one vector"),
        ("f(X) = eig(X)", "which one"),
        ("f(X) = tr(A X^k)", "k in N"),
    ],
)
def test_what_is_unclear_is_refused(cost, cause):
    with pytest.raises(sg.SymgradError, match=cause):
        sg.Problem(cost).gradient()


def test_a_number_called_lambda_max_still_multiplies():
    problem = sg.Problem("f(t) = lambda_max(1 - t/T)")
    assert problem.gradient().lambdify()(lambda_max=2, T=4) == -0.5


def test_the_largest_entry_is_minimised_at_a_tie():
    solution = sg.Problem("f(x) = max(A x - b)").solve(
        {"A": [[1, 0], [0, 1], [-1, -1]], "b": [1, 2, 3]}
    )
    np.testing.assert_allclose(solution.params["x"], [-1, 0], atol=1e-9)


def test_the_reading_of_a_spectral_norm_is_said():
    given = str(sg.Problem("f(X) = ||X||_2").gradient()).partition("\n\n")[0]
    assert "‖X‖₂ is the largest singular value" in " ".join(given.split())
