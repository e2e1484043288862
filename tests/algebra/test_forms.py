import pytest

from symgrad import oracle
from symgrad.algebra import expand, same, tidy, vectorise
from symgrad.analysis import is_positive_semidefinite, is_symmetric
from symgrad.notation import read_formula, read_problem

GIVEN = read_problem(
    "A, B in R^(n x n); X in R^(m x n); a, b in R^n; y, w in R^m; w > 0; c in R; S in R^(n x n); "
    "S = S^T"
)


def read(text):
    return read_formula(text, GIVEN)


@pytest.mark.parametrize(
    ("one", "other", "equal"),
    [
        ("a^T A b", "b^T A^T a", True),
        ("tr(A B A^T)", "tr(A^T A B^T)", True),
        ("-(a - b)", "b - a", True),
        ("a^T a", "||a||^2", True),
        ("sum_{i=1}^n a_i", "sum_{j=1}^n a_j", True),
        ("A B", "B A", False),
        ("a^T A b", "b^T A a", False),
        ("a^T S b", "b^T S a", False),  # keys use no assumptions
        ("sqrt(c^2)", "c", False),
    ],
)
def test_the_hidden_key(one, other, equal):
    assert same(read(one), read(other)) is equal


@pytest.mark.parametrize(
    ("typed", "tidied"),
    [
        ("b^T a + c + a^T b", "2bᵀa + c"),
        ("A^-1 A b - a + 0 a", "b − a"),
        ("diag(a) b", "a ⊙ b"),
        ("c^3/(2 c)", "c²/2"),
    ],
)
def test_tidying_keeps_the_first_spelling_and_the_order(typed, tidied):
    assert str(tidy(read(typed))) == tidied


@pytest.mark.parametrize(
    ("indexed", "matrix_form"),
    [
        ("sum_{i=1}^m y_i x_i", "X^T y"),
        ("sum_{i=1}^m w_i x_i x_i^T", "X^T diag(w) X"),
        ("sum_{i=1}^m (x_i^T a - y_i)^2", "||X a - y||^2"),
        ("sum_{i=1}^n sum_{j=1}^n A_{ij} a_i b_j", "a^T A b"),
    ],
)
def test_sums_become_matrix_products(indexed, matrix_form):
    assert same(vectorise(read(indexed)), read(matrix_form))


def test_a_shifted_sum_keeps_its_value():
    shifted = read("sum_{i=1}^{n-1} a_{i+1} b_i")
    assert oracle.compare(vectorise(shifted), shifted).equal


def test_a_squared_norm_is_multiplied_out():
    assert same(expand(read("||X a - y||^2")), read("a^T X^T X a - 2 y^T X a + y^T y"))


@pytest.mark.parametrize(
    ("matrix", "symmetric", "semidefinite"),
    [
        ("X^T diag(w) X", True, True),
        ("X^T diag(y) X", True, False),
        ("A^T S A", True, False),
        ("A^T B A", False, False),
    ],
)
def test_what_a_form_shows(matrix, symmetric, semidefinite):
    assert is_symmetric(read(matrix)) is symmetric
    assert is_positive_semidefinite(read(matrix)) is semidefinite
