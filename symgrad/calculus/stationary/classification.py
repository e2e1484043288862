"""Whether a stationary point is a minimum, a maximum or a saddle."""

from contextlib import suppress

from symgrad.algebra import factorise, is_nonnegative, is_positive, simplify
from symgrad.calculus.script import Script
from symgrad.calculus.stationary.curvature import (
    definiteness,
    second_derivative,
    write_second_derivative,
    write_sign,
)
from symgrad.calculus.stationary.elimination import Point
from symgrad.calculus.working_out.arithmetic import worked
from symgrad.calculus.working_out.explicit import Exact, column_of, numbers_in
from symgrad.errors import DataError
from symgrad.expr import Given, Node, Prose, equation, substitute


def write_global_verdict(script: Script, given: Given, where: str = "") -> bool:
    """If the cost is plainly convex or concave, show that, and say what follows."""
    aside = Script(given)
    _, bend, _ = write_sign(aside, given, write_second_derivative(aside, given))
    if bend is not None:
        script.steps += aside.steps
        kind = "minimum" if bend == "convex" else "maximum"
        label = given.cost.definition.label
        script.remarks.append(
            Prose("{} is {}, so this is a global {}{}.", label, bend, kind, where)
        )
    return bend is not None


def write_local_verdict(script: Script, given: Given, point: Point) -> str:
    """The second-derivative test at one point. Gives what the point is, or "" if it is open."""
    hessian = second_derivative(given)
    there = substitute(hessian.right, point)
    kind = ""
    with suppress(DataError):
        there = simplify(there) if there.free else worked(there)
        kind, why = _kind(there)
        if why:
            script.start(substitute(hessian.left, point), there, why)
    place = equation(column_of(point), column_of(point.values()))
    if kind:
        script.remarks.append(Prose("{} is a {}.", place, kind))
    else:
        script.remarks.append(
            Prose("The second derivative does not show what kind of point {} is.", place)
        )
    return kind


def _kind(hessian: Node) -> tuple[str, str]:
    if found := definiteness(hessian):
        claim, _ = found
        if claim.sign in (">", "succ") or _is_above_zero(claim.left):
            upward = claim.left is hessian
            sign = ("positive" if upward else "negative") + " definite" * (not hessian.is_scalar)
            return "local minimum" if upward else "local maximum", sign
    grid = numbers_in(hessian)
    if grid is None:
        return "", ""
    stock = Exact().out(grid)
    if stock.is_positive_semidefinite is False and stock.is_negative_semidefinite is False:
        return "saddle point", "eigenvalues of both signs"
    return "", "the test is silent where an eigenvalue is 0"


def _is_above_zero(node: Node) -> bool:
    """A divisor that is not negative is positive."""
    term = factorise(node)
    signs = (is_positive(b) or (e < 0 and is_nonnegative(b)) for b, e in term.factors)
    return node.is_scalar and term.number > 0 and all(signs)
