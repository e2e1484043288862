"""Claims that would pass, lose a condition or crash, if the oracle did not stop at them."""

import pytest

from symgrad import expr as ex
from symgrad.errors import VerificationError
from symgrad.notation import read_formula, read_problem
from symgrad.oracle import compare, holds, verify, verify_function

n = ex.size("n")
s, t = ex.Name("s"), ex.Name("t")
x, y = (ex.Name(text, (n, ex.ONE)) for text in "xy")
A = ex.Name("A", (n, n))
square = ex.Inner(x, x)


def answer(declarations, claim):
    given = read_problem(declarations)
    return holds(read_formula(claim, given), given.facts)


def step(left, sign, right, link=ex.Link.STARTS, **more):
    return ex.Step(ex.Relation(left, sign, right), ex.Prose(), link, **more)


def working(*steps, results=(), values=()):
    return ex.Working("", ex.Given((s, t), variables=(t,)), steps, tuple(results), values=values)


@pytest.mark.parametrize(
    "claim",
    [
        ex.Relation(x, "in", A),
        ex.equation(ex.Directional(square, ex.Plus(x, y), y), ex.ZERO),
        ex.equation(ex.Entry(x, ex.Plus(ex.ONE, ex.HALF)), ex.Entry(x, ex.ONE)),
        ex.equation(ex.Total(ex.Ones(ex.ZERO, ex.TWO)), ex.ZERO),
        ex.equation(ex.Indicator(ex.Relation(A, "succ", ex.ZERO)), ex.ONE),
        ex.Relation(ex.Apply("log", ex.ZERO), "<=", ex.ONE),
        ex.equation(ex.At(square, x, A), ex.Inner(A, A)),
    ],
    ids=range(7),
)
def test_what_has_no_value_is_undecided(claim):
    assert holds(claim).outcome == "undecided"


@pytest.mark.parametrize(
    "declarations, claim, conditions",
    [
        ("t in R", "d/dt abs(t)^3 = 3 t abs(t)", ["away from the kink at t = 0"]),
        ("t in R", "d/dt abs(t - 1) = sign(t - 1)", ["away from the kink at t − 1 = 0"]),
        ("t in R", "d/dt (abs(-2) t) = 2", []),
        ("t > 0", "d/dt abs(t) = 1", []),
        ("A in R^(n x n); k in N", "A^k A = A A^k", []),
    ],
)
def test_conditions_are_neither_lost_nor_made_up(declarations, claim, conditions):
    found = answer(declarations, claim)
    assert found.equal and list(found.conditions) == conditions


def test_a_gradient_of_the_wrong_shape_is_different():
    assert compare(ex.Derivative(square, x), ex.Transpose(ex.Times(ex.TWO, x))).different
    assert compare(ex.Derivative(square, x), ex.ONE).different


def test_a_derivative_by_a_row_is_compared_entry_by_entry():
    row = ex.Row(A, ex.ONE)
    derivative = ex.Derivative(ex.Inner(A, A), row)
    assert compare(derivative, ex.Times(ex.TWO, row)).equal
    assert compare(derivative, row).different


def bar(body, value=ex.ZERO):
    return ex.At(body, t, value)


def test_equal_bodies_do_not_make_bars_at_different_places_equal():
    verify(working(step(bar(t), "=", ex.ZERO), step(ex.ZERO, "=", bar(t))))
    with pytest.raises(VerificationError):
        verify(working(step(bar(t), "=", bar(t, ex.ONE))))


def test_a_value_that_was_put_in_does_not_reach_under_a_bar():
    line = step(bar(t, ex.TWO), "=", bar(ex.Times(t, t), ex.TWO))
    with pytest.raises(VerificationError):
        verify(working(line, values=((t, ex.ONE),)))


def test_a_definition_is_checked_at_other_arguments():
    f = ex.Definition(ex.Name("f"), ex.Times(t, t), t)
    verify(working(step(ex.Use(f, t), "=", f.body, ex.Link.DEFINES)))
    with pytest.raises(VerificationError):
        verify(working(step(ex.Use(f, s), "=", f.body, ex.Link.DEFINES)))


def test_an_inequality_does_not_prove_an_equation():
    above = ex.Plus(t, ex.ONE)
    with pytest.raises(VerificationError):
        verify(working(step(t, "<=", above), results=[ex.equation(t, above)]))


def test_a_step_follows_from_the_premises_that_it_names():
    first, last = step(t, "=", s, ex.Link.POSES), step(t, "=", ex.ONE, ex.Link.POSES)

    def implied(value):
        return step(ex.Times(ex.TWO, t), "=", value, ex.Link.IMPLIES, premises=(first.formula,))

    verify(working(first, last, implied(ex.Times(ex.TWO, s))))
    with pytest.raises(VerificationError):
        verify(working(first, last, implied(ex.TWO)))


def test_one_solution_does_not_complete_another():
    equation = ex.equation(ex.Plus(s, t), ex.TWO)
    first, second = (step(v, "=", ex.ONE, ex.Link.SOLVES, premises=(equation,)) for v in (s, t))
    verify(working(first, second))
    with pytest.raises(VerificationError):
        verify(working(first, step(x, "=", x), second))


def test_a_function_is_not_passed_for_overflowing_like_its_formula():
    huge = ex.Apply("exp", ex.Plus(ex.Number(10_000), ex.Times(t, t)))
    with pytest.raises(VerificationError, match="could not be checked"):
        verify_function(huge, lambda values: 0.0)


def test_more_orthonormal_columns_than_rows_are_not_made_up():
    Q = ex.Name("Q", (ex.TWO, ex.Number(3)), [ex.Trait.ORTHONORMAL])
    assert compare(ex.Inner(Q, Q), ex.TWO).outcome == "undecided"


def test_a_case_that_is_chosen_must_have_a_value():
    always = ex.Indicator(ex.Relation(ex.Power(x, ex.TWO), ">=", ex.ZERO))
    cases = ex.Cases(ex.Apply("log", ex.negative(ex.Power(x, ex.TWO))), always, x)
    assert holds(ex.Relation(cases, "<=", cases)).outcome == "undecided"


def test_a_zero_that_carries_its_neighbours_rounding_is_no_difference():
    assert answer("A in R^(n x n)", "A A^-1 = I").equal


def test_a_derivative_is_allowed_the_error_of_its_step_on_either_side():
    assert answer("t in R", "exp(t) = d/dt exp(t)").equal
    assert answer("t in R", "exp(t) + 1/10^20 = d/dt exp(t)").different
