import pytest

from symgrad.checking.readings import Reader, Reading
from symgrad.notation import (
    CONVENTIONS,
    Genre,
    LetterUsage,
    Scope,
    formula_with_guesses,
    parse,
    read_problem,
)


def guesses_in(text, genres):
    if Genre.PROBLEM in genres:
        return read_problem(text).guesses
    scope = Scope(Genre.DOCUMENT)
    *declarations, formula = parse(text, scope.vocabulary)
    for declaration in declarations:
        assert scope.declare(declaration, LetterUsage())
    readings = Reader(scope).readings([(formula, formula)])
    return next(each for each in readings if isinstance(each, Reading)).guesses


@pytest.mark.parametrize("row", CONVENTIONS.values(), ids=CONVENTIONS)
def test_a_convention_fires_on_its_example_and_spares_the_other(row):
    assert row.infers
    assert row.name in guesses_in(row.fires, row.genres)
    assert row.name not in guesses_in(row.spares, row.genres)


def test_a_problem_that_declares_everything_rests_on_no_guess():
    given = read_problem("f(x) = ||A x - b||^2", ["A in R^(m x n)", "x in R^n", "b in R^m"])
    assert given.guesses == set()
    assert formula_with_guesses("2 A^T (A x - b)", given)[1] == set()
    assert "i_is_identity" in formula_with_guesses("(A^T A + I) x", given)[1]


def test_a_problem_does_not_follow_the_conventions_of_documents():
    assert "ijk_are_indices" in guesses_in("a_i x^2", Genre.DOCUMENT)
    assert {name.text for name in read_problem("f(x) = a_i x^2").names} == {"a_i", "x"}
