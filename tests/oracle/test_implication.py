import pytest

from symgrad.notation import read_formula, read_problem
from symgrad.oracle import follows

SYSTEM = "A in R^(m x n); x in R^n; b in R^m; lambda > 0"
GAUSS = "x in R^n; mu in R; s > 0; L(s) = -n log(s) - sum_{i=1}^n (x_i - mu)^2 / (2 s^2)"
LOGISTIC = "X in R^(m x n); w in R^n; y in {0, 1}^m"
EIGEN = "S in R^(n x n); S = S^T; u in R^n; lambda in R"


@pytest.mark.parametrize(
    ("declarations", "unknown", "premise", "conclusion", "outcome"),
    [
        (SYSTEM, "x", "grad_x ||A x - b||^2 = 0", "A^T A x = A^T b", "equal"),
        (SYSTEM, "x", "A^T A x = A^T b", "x = (A^T A)^-1 A^T b", "equal"),
        (SYSTEM, "x", "A^T A x = A^T b", "x = -(A^T A)^-1 A^T b", "different"),
        (SYSTEM, "x", "A^T A x = A^T b", "A x = b", "different"),
        (SYSTEM, "x", "A x = b", "A^T A x = A^T b", "equal"),
        (SYSTEM, "x", "A x = b", "x = A^T (A A^T)^-1 b", "different"),
        (SYSTEM, "x", "grad_x ||A x - b||^2 = 0", "x = A^T (A A^T)^-1 b", "different"),
        (SYSTEM, "x", "b - A x in ker(A^T)", "A^T A x = A^T b", "equal"),
        (SYSTEM, "x", "A^T (A x - b)/m + lambda x = 0", "A^T A x + lambda x = A^T b", "different"),
        (GAUSS, "s", "d/ds L(s) = 0", "s^2 = sum_{i=1}^n (x_i - mu)^2 / n", "equal"),
        (GAUSS, "s", "d/ds L(s) = 0", "s^2 = sum_{i=1}^n (x_i - mu)^2 / (n - 1)", "different"),
        (LOGISTIC, "w", "X^T (sigmoid(X w) - y) = 0", "X^T sigmoid(X w) = X^T y", "equal"),
        (EIGEN, "u", "2 S u - 2 lambda u = 0", "u^T S u = lambda u^T u", "equal"),
        (EIGEN, "u", "2 S u - 2 lambda u = 0", "S u = -lambda u", "different"),
        ("A in R^(n x n); x in R^n", "x", "(A + A^T) x = 0", "x = 0", "equal"),
        (SYSTEM, "x", "2 x - 4 = 0", "x = 2", "equal"),
        (SYSTEM, "x", "2 x - 4 = 0", "x = 3", "different"),
        (SYSTEM, "x", "A x = 0", "x = 0", "different"),
        (
            r"V in R^(n x n); S in R^(n x n); V \succ 0; S \succ 0",
            "V",
            "V^-1 = V^-1 S V^-1",
            "V = S",
            "equal",
        ),
        ("x in R", "x", "x^2 = 4", "x = 2", "undecided"),
        ("x in R", "x", "x^2 = -4", "x = 2", "undecided"),
    ],
)
def test_follows(declarations, unknown, premise, conclusion, outcome):
    given = read_problem(declarations)
    unknown, premise, conclusion = (read_formula(t, given) for t in (unknown, premise, conclusion))
    assert follows(premise, conclusion, given.facts, [unknown]).outcome == outcome
