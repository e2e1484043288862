"""Each test plants a fault in a hand-built derivation that passes without it."""

from dataclasses import replace

import numpy as np
import pytest

from symgrad import expr as ex
from symgrad.errors import VerificationError
from symgrad.oracle import verify, verify_function

m, n = ex.size("m"), ex.size("n")
A, x, b, t = (
    ex.Name("A", (m, n)),
    ex.Name("x", (n, ex.ONE)),
    ex.Name("b", (m, ex.ONE)),
    ex.Name("t"),
)
residual, gram = ex.minus(ex.times(A, x), b), ex.times(ex.transpose(A), A)
gradient = ex.Derivative(ex.Power(ex.Norm(residual, ex.TWO), ex.TWO), x)
right = ex.times(ex.TWO, ex.transpose(A), residual)
expanded = ex.minus(ex.times(ex.TWO, gram, x), ex.times(ex.TWO, ex.transpose(A), b))
normal = ex.equation(ex.times(gram, x), ex.times(ex.transpose(A), b))
solution = ex.times(ex.inverse(gram), ex.transpose(A), b)


def step(left, value, link=ex.Link.STARTS, **more):
    return ex.Step(ex.equation(left, value), ex.Prose(), link, **more)


def working(*steps, results=(), values=()):
    return ex.Working("", ex.Given((A, x, b), variables=(x,)), steps, tuple(results), values=values)


def assert_only_first_passes(good, *bad):
    verify(good)
    for each in bad:
        with pytest.raises(VerificationError):
            verify(each)


def test_a_chain():
    first, second = step(gradient, right), step(right, expanded, ex.Link.CONTINUES)
    assert_only_first_passes(
        working(first, second, results=[ex.equation(gradient, expanded)]),
        working(step(gradient, ex.negative(right))),
        working(first, step(right, ex.times(ex.TWO, gram, x), ex.Link.CONTINUES)),
        working(first, step(x, x, ex.Link.CONTINUES)),
        working(second),
        working(first, second, results=[ex.equation(gradient, x)]),
    )


def test_a_definition():
    r = ex.Use(ex.Definition(ex.Name("r", residual.shape), residual))
    assert_only_first_passes(
        working(step(r, residual, ex.Link.DEFINES)), working(step(r, b, ex.Link.DEFINES))
    )


def test_a_bar_hides_no_error_in_its_body():
    slope = ex.At(ex.Derivative(ex.Power(ex.plus(t, ex.ONE), ex.TWO), t), t, ex.ZERO)
    assert_only_first_passes(
        working(step(slope, ex.At(ex.times(ex.TWO, ex.plus(t, ex.ONE)), t, ex.ZERO))),
        working(step(slope, ex.At(ex.times(ex.TWO, ex.minus(ex.ONE, t)), t, ex.ZERO))),
    )


def test_a_witness():
    posed, stand_in = step(*normal.args, ex.Link.POSES), ex.residual_name(normal)
    witness = ex.times(ex.inverse(gram), stand_in)
    assert_only_first_passes(
        working(posed, step(x, solution, ex.Link.IMPLIES, witness=witness)),
        working(posed, step(x, ex.times(ex.HALF, solution), ex.Link.IMPLIES, witness=witness)),
        working(
            posed, step(x, ex.ZERO, ex.Link.IMPLIES, witness=x)
        ),  # equal, but it does not vanish
    )


def test_an_implication_without_a_witness():
    posed = step(*normal.args, ex.Link.POSES)
    assert_only_first_passes(
        working(posed, step(x, solution, ex.Link.IMPLIES)),
        working(posed, step(ex.times(A, x), b, ex.Link.IMPLIES)),
    )


def test_solutions():
    premises = (ex.equation(ex.Power(t, ex.TWO), ex.Number(4)),)
    roots = [step(t, ex.Number(value), ex.Link.SOLVES, premises=premises) for value in (2, -2, 3)]
    assert_only_first_passes(
        working(*roots[:2]), working(*roots), working(replace(roots[0], premises=()))
    )


def test_values_that_are_put_in():
    def column(*numbers):
        return ex.Blocks([[ex.Number(number)] for number in numbers])

    v = ex.Name("v", (ex.TWO, ex.ONE))
    slope, values = ex.Derivative(ex.Power(ex.Norm(v, ex.TWO), ex.TWO), v), ((v, column(1, 3)),)
    assert_only_first_passes(
        working(step(slope, column(2, 6)), values=values),
        working(step(slope, column(2, 5)), values=values),
        working(step(slope, column(2, 6))),
    )


def test_a_kink_has_no_derivative():
    with pytest.raises(VerificationError, match="not differentiable"):
        verify(working(step(ex.Derivative(ex.Norm(t, ex.ONE), t), ex.ONE), values=((t, ex.ZERO),)))


def test_a_compiled_function():
    verify_function(right, lambda v: 2 * v["A"].T @ (v["A"] @ v["x"] - v["b"]))
    for wrong in (lambda v: 2 * v["A"].T @ v["A"] @ v["x"], lambda v: v["x"] * np.nan):
        with pytest.raises(VerificationError):
            verify_function(right, wrong)


@pytest.mark.parametrize(
    ("formula", "function"),
    [
        (x, lambda v: v["x"] * (1 + 1e-5)),
        (ex.minus(t, t), lambda v: 1e-9),
        (x, lambda v: np.append(v["x"][:-1], 0)),
        (ex.ones(x.shape), lambda v: 1.0),
        (ex.Apply("abs", t), lambda v: v["t"]),
        (ex.Apply("abs", t), lambda v: -v["t"]),
        (ex.Entry(x, ex.index_over("k", n)), lambda v: v["x"][0]),
        (ex.Entry(x, ex.index_over("k", n)), lambda v: v["x"][min(v["k"], 2) - 1]),
        (ex.Apply("log", ex.negative(ex.Power(t, ex.TWO))), lambda v: np.nan),
        (ex.Trace(ex.Identity(ex.Number(10_000))), lambda v: 10_000),
        ([t, x], lambda v: (v["t"], -v["x"])),
    ],
)
def test_a_function_that_is_wrong_or_cannot_be_checked_is_withheld(formula, function):
    with pytest.raises(VerificationError):
        verify_function(formula, function)


def test_a_function_may_round():
    verify_function(x, lambda v: v["x"] * (1 + 1e-8) + 1e-13)


def test_a_line_that_cannot_be_checked_is_withheld():
    nowhere = ex.Apply("log", ex.negative(ex.Power(t, ex.TWO)))
    with pytest.raises(VerificationError, match="could not be checked"):
        verify(working(step(nowhere, ex.plus(nowhere, ex.ONE))))


def test_an_entry_that_may_not_exist_is_withheld():
    k = ex.index_over("k", n)
    assert_only_first_passes(
        *(working(step(ex.Entry(x, i), ex.Entry(x, i))) for i in (k, ex.offset(k, ex.ONE)))
    )


def test_a_result_needs_a_chain_of_equalities_from_its_own_left_side():
    square, more = ex.Power(t, ex.TWO), ex.plus(ex.Power(t, ex.TWO), ex.ONE)
    first = step(ex.times(t, t), square)
    below = ex.Step(ex.Relation(square, "<=", more), ex.Prose(), ex.Link.CONTINUES)
    start = ex.Step(below.formula, ex.Prose())
    assert_only_first_passes(
        working(first, below, results=[ex.Relation(ex.times(t, t), "<=", more)]),
        working(first, below, results=[ex.equation(ex.times(t, t), more)]),
        working(start, results=[ex.equation(square, more)]),
        working(first, results=[ex.equation(t, square)]),
        working(results=[ex.equation(t, square)]),
    )


def test_a_witness_needs_an_equation_before_it():
    stand_in = ex.residual_name(ex.equation(t, ex.ONE))
    moved = step(t, ex.ONE, ex.Link.IMPLIES, witness=stand_in)
    below = ex.Step(ex.Relation(t, "<", ex.ONE), ex.Prose(), ex.Link.POSES)
    posed = step(t, ex.ONE, ex.Link.POSES)
    assert_only_first_passes(
        working(posed, step(x, x), moved),
        working(moved),
        working(below, moved),
        working(posed, replace(moved, formula=below.formula)),
        working(posed, step(t, ex.TWO, ex.Link.POSES), moved),
    )


def test_a_solution_meets_every_premise():
    s = ex.Name("s")
    premises = (ex.equation(ex.plus(s, t), ex.TWO), ex.equation(s, t))

    def solved(*values):
        pairs = zip((s, t), map(ex.Number, values), strict=True)
        return working(*(step(*pair, ex.Link.SOLVES, premises=premises) for pair in pairs))

    assert_only_first_passes(solved(1, 1), solved(2, 0), solved(2, 2))


def test_lines_with_large_sizes_are_checked_too():
    v = ex.Name("v", (ex.Number(50), ex.ONE))
    slope = ex.Derivative(ex.Inner(v, v), v)
    assert_only_first_passes(working(step(slope, ex.times(ex.TWO, v))), working(step(slope, v)))


def test_zero_can_be_put_in_for_a_vector_of_any_size():
    values = ((x, ex.ZERO),)
    assert_only_first_passes(
        working(step(ex.Total(x), ex.ZERO), values=values),
        working(step(ex.Total(ex.plus(x, ex.ONE)), ex.ONE), values=values),
    )


def test_an_implication_may_follow_an_identity():
    assert_only_first_passes(
        *(working(step(t, t), step(ex.plus(t, t), c, ex.Link.IMPLIES)) for c in (ex.plus(t, t), t))
    )


def test_a_failed_line_is_reported_with_its_counterexample():
    with pytest.raises(VerificationError, match="at t = .*, the left side is"):
        verify(working(step(t, ex.negative(t))))
