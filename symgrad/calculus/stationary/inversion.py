"""Undoing a one-to-one function on the left side of an equation."""

from collections.abc import Callable

from symgrad.algebra import (
    factorise,
    is_nonnegative,
    is_positive,
    simplify,
    terms_of,
    tidy,
)
from symgrad.algebra.identities import exponent_of
from symgrad.calculus.stationary.moves import Goal, Move, if_invertible
from symgrad.expr import (
    ONE,
    ZERO,
    Apply,
    MatrixPower,
    Node,
    Number,
    Plus,
    Power,
    Prose,
    Quotient,
    Relation,
    Transpose,
    equation,
    hadamard,
    inverse,
    is_zero,
    minus,
    ones,
    over,
    plus,
    spread,
    times,
)


def _log(node: Node) -> Node:
    return Apply("log", node)


_INVERSES: dict[str, tuple[Callable[[Node], Node], str]] = {
    "log": (lambda y: Apply("exp", y), "take exp of both sides"),
    "sqrt": (lambda y: hadamard(y, y), "square both sides"),
    "sigmoid": (lambda y: _log(Quotient(y, minus(ONE, y))), "the logit undoes σ"),
    "tanh": (lambda y: Apply("artanh", y), "artanh undoes tanh"),
    "sinh": (lambda y: Apply("arsinh", y), "arsinh undoes sinh"),
}


def _inverse_function(
    kernel: Node, goal: Goal
) -> tuple[Node, Callable[[Node], Node], Prose] | None:
    """What is inside a one-to-one function, and the function that undoes it."""
    match kernel:
        case _ if (exponent := exponent_of(kernel)) is not None:
            return exponent, _log, Prose("take logs")
        case Apply(function, (argument,)) if function in _INVERSES:
            return argument, _INVERSES[function][0], Prose(_INVERSES[function][1])
        case Transpose(body):
            return body, Transpose, Prose("transpose both sides")
        case MatrixPower(base, Number(-1)):
            return base, inverse, Prose("invert both sides")
        case Quotient(top, bottom) if top is ONE:
            return bottom, lambda y: Quotient(ONE, y), Prose("take reciprocals")
        case Power(base, Number(2)) if is_nonnegative(base):
            return base, lambda y: Apply("sqrt", y), Prose("{} is not negative", base)
        case Power(base, exponent) if is_positive(base) and not goal.holds(exponent):
            root = tidy(over(ONE, exponent))
            return base, lambda y: Power(y, root), Prose("{} is positive", base)
    return None


def undo_function(now: Relation, goal: Goal) -> Move | None:
    found = None if goal.holds(now.right) else _inverse_function(now.left, goal)
    if found is None or (is_zero(now.right) and _cannot_vanish(now.left)):
        return None
    inside, undo, reason = found
    value = spread(now.right, now.shape)
    needs = if_invertible(value) if isinstance(now.left, MatrixPower) else ()
    if getattr(now.left, "function", "") == "sqrt" and not is_nonnegative(value):
        needs = (Prose("{}", Relation(value, ">=", ZERO)),)
    return Move(
        equation(inside, _entry_by_entry(undo, value)),
        reason,
        lambda residual: minus(undo(Plus(value, residual)), undo(value)),
        needs,
    )


def _entry_by_entry(undo: Callable[[Node], Node], value: Node) -> Node:
    """exp(c𝟏) is exp(c)𝟏."""
    terms = [factorise(part) for part in terms_of(value)]
    if value.is_column and all(term.chain == (ones(value.shape),) for term in terms):
        return times(simplify(undo(plus(*(term.scalar.node for term in terms)))), ones(value.shape))
    return simplify(undo(value))


def _cannot_vanish(node: Node) -> bool:
    return isinstance(node, MatrixPower | Quotient) or is_positive(node)
