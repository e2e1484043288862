"""Each test plants a fault in a hand-built derivation that passes without it."""

from dataclasses import replace

import numpy as np
import pytest

from symgrad.errors import VerificationError
from symgrad.expr import (
    HALF,
    ONE,
    TWO,
    ZERO,
    At,
    Blocks,
    Definition,
    Derivative,
    Given,
    Link,
    Name,
    Norm,
    Number,
    Power,
    Prose,
    Step,
    Use,
    Working,
    equation,
    inverse,
    minus,
    negative,
    plus,
    residual_name,
    size,
    times,
    transpose,
)
from symgrad.oracle import verify, verify_function

m, n = size("m"), size("n")
A, x, b, t = Name("A", (m, n)), Name("x", (n, ONE)), Name("b", (m, ONE)), Name("t")
residual, gram = minus(times(A, x), b), times(transpose(A), A)
gradient = Derivative(Power(Norm(residual, TWO), TWO), x)
right = times(TWO, transpose(A), residual)
expanded = minus(times(TWO, gram, x), times(TWO, transpose(A), b))
normal = equation(times(gram, x), times(transpose(A), b))
solution = times(inverse(gram), transpose(A), b)


def step(left, value, link=Link.STARTS, **more):
    return Step(equation(left, value), Prose(), link, **more)


def working(*steps, results=(), values=()):
    return Working("", Given((A, x, b), variables=(x,)), steps, tuple(results), values=values)


def assert_only_first_passes(good, *bad):
    verify(good)
    for each in bad:
        with pytest.raises(VerificationError):
            verify(each)


def test_a_chain():
    first, second = step(gradient, right), step(right, expanded, Link.CONTINUES)
    assert_only_first_passes(
        working(first, second, results=[equation(gradient, expanded)]),
        working(step(gradient, negative(right))),
        working(first, step(right, times(TWO, gram, x), Link.CONTINUES)),
        working(first, step(x, x, Link.CONTINUES)),
        working(second),
        working(first, second, results=[equation(gradient, x)]),
    )


def test_a_definition():
    r = Use(Definition(Name("r", residual.shape), residual))
    assert_only_first_passes(
        working(step(r, residual, Link.DEFINES)), working(step(r, b, Link.DEFINES))
    )


def test_a_bar_hides_no_error_in_its_body():
    slope = At(Derivative(Power(plus(t, ONE), TWO), t), t, ZERO)
    assert_only_first_passes(
        working(step(slope, At(times(TWO, plus(t, ONE)), t, ZERO))),
        working(step(slope, At(times(TWO, minus(ONE, t)), t, ZERO))),
    )


def test_a_witness():
    posed, stand_in = step(*normal.args, Link.POSES), residual_name(normal)
    witness = times(inverse(gram), stand_in)
    assert_only_first_passes(
        working(posed, step(x, solution, Link.IMPLIES, witness=witness)),
        working(posed, step(x, times(HALF, solution), Link.IMPLIES, witness=witness)),
        working(posed, step(x, ZERO, Link.IMPLIES, witness=x)),  # equal, but it does not vanish
    )


def test_an_implication_without_a_witness():
    posed = step(*normal.args, Link.POSES)
    assert_only_first_passes(
        working(posed, step(x, solution, Link.IMPLIES)),
        working(posed, step(times(A, x), b, Link.IMPLIES)),
    )


def test_solutions():
    premises = (equation(Power(t, TWO), Number(4)),)
    roots = [step(t, Number(value), Link.SOLVES, premises=premises) for value in (2, -2, 3)]
    assert_only_first_passes(
        working(*roots[:2]), working(*roots), working(replace(roots[0], premises=()))
    )


def test_values_that_are_put_in():
    def column(*numbers):
        return Blocks([[Number(number)] for number in numbers])

    v = Name("v", (TWO, ONE))
    slope, values = Derivative(Power(Norm(v, TWO), TWO), v), ((v, column(1, 3)),)
    assert_only_first_passes(
        working(step(slope, column(2, 6)), values=values),
        working(step(slope, column(2, 5)), values=values),
        working(step(slope, column(2, 6))),
    )


def test_a_kink_has_no_derivative():
    with pytest.raises(VerificationError, match="not differentiable"):
        verify(working(step(Derivative(Norm(t, ONE), t), ONE), values=((t, ZERO),)))


def test_a_compiled_function():
    verify_function(right, lambda v: 2 * v["A"].T @ (v["A"] @ v["x"] - v["b"]))
    for wrong in (lambda v: 2 * v["A"].T @ v["A"] @ v["x"], lambda v: v["x"] * np.nan):
        with pytest.raises(VerificationError):
            verify_function(right, wrong)
