import pytest

from symgrad import SymgradError
from symgrad.notation import read_formula, read_problem
from symgrad.oracle import compare

VECTORS = "x in R^n; y in R^n; t in R"
MATRIX = "X in R^(n x d); w in R^d"


@pytest.mark.parametrize(
    ("declarations", "pattern", "meaning"),
    [
        (VECTORS, r"x_1 y_1 + \dots + x_n y_n", "x^T y"),
        (VECTORS, r"t + x_1^2 + x_2^2 + \cdots + x_{n-1}^2 + x_n^2 + 1", "t + x^T x + 1"),
        (VECTORS, "t - x_1 - ... - x_n", "t - sum(x)"),
        (VECTORS, "x_1/n + ... + x_n/n", "sum(x)/n"),
        (VECTORS, "x_1 + 2 x_2 + ... + n x_n", "sum_{i=1}^n i x_i"),
        (VECTORS, "1 + 2 + ... + n", "n (n + 1)/2"),
        (VECTORS, "1 + t + ... + t^n", "(t^(n+1) - 1)/(t - 1)"),
        (VECTORS, r"e^{x_1} \cdot \ldots \cdot e^{x_n}", "exp(sum(x))"),
        (VECTORS, r"(x_1 y_1, \dots, x_n y_n)^T", "x .* y"),
        (VECTORS, r"\begin{pmatrix} 2 x_1 & \cdots & 2 x_n \end{pmatrix}", "2 x^T"),
        (VECTORS, r"diag(x_1, \dots, x_n) y", "x .* y"),
        (MATRIX, r"\begin{bmatrix} (x^{(1)})^T w \\ \vdots \\ (x^{(n)})^T w \end{bmatrix}", "X w"),
        (MATRIX, r"\begin{bmatrix} x_1^T \\ \vdots \\ x_n^T \end{bmatrix}", "X"),
        (
            "A in R^(n x n)",
            r"\begin{pmatrix} A_{11} & \cdots & A_{n1} \\ \vdots & \ddots & \vdots \\"
            r" A_{1n} & \cdots & A_{nn} \end{pmatrix}",
            "A^T",
        ),
    ],
)
def test_a_pattern_means_what_it_shows(declarations, pattern, meaning):
    given = read_problem(declarations)
    assert compare(read_formula(pattern, given), read_formula(meaning, given)).equal


@pytest.mark.parametrize(
    "pattern", ["x_1 + x_3 + ... + x_n", "x_1 - x_2 + ... + x_n", "x_1 + ...", "x_1 + ... + y_n"]
)
def test_a_doubtful_pattern_is_refused(pattern):
    with pytest.raises(SymgradError, match="pattern"):
        read_formula(pattern, read_problem(VECTORS))


def test_listed_names_are_one_vector_or_matrix():
    given = read_problem(r"x_1, \dots, x_n \in R^d; f(w_1, \dots, w_d) = w^T x_1 + \dots + w^T x_n")
    assert {name.text: str(name.shape) for name in given.names} == {"X": "(n, d)", "w": "(d, 1)"}
    assert [variable.text for variable in given.variables] == ["w"]
