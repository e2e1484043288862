import pytest

from symgrad.checking.judge.typed_readings import Reader, Reading
from symgrad.errors import NotationError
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
        if not scope.declare(declaration, LetterUsage()):
            scope.define(scope.definition_in(*declaration.args, LetterUsage()))
    readings = Reader(scope).readings([(formula, formula)])
    return next(each for each in readings if isinstance(each, Reading)).guesses


GUESSES = [row for row in CONVENTIONS.values() if not row.refuses]
REFUSALS = [row for row in CONVENTIONS.values() if row.refuses]


@pytest.mark.parametrize("row", REFUSALS, ids=lambda row: row.name)
def test_an_ambiguity_refuses_its_example_and_spares_the_other(row):
    with pytest.raises(NotationError) as refusal:
        read_problem(row.fires)
    assert refusal.value.code == row.code
    assert refusal.value.position is not None
    assert read_problem(row.spares).cost is not None


@pytest.mark.parametrize("row", GUESSES, ids=lambda row: row.name)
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
