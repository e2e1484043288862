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
