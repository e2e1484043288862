"""Undoing a one-to-one function on the left side of an equation."""

from collections.abc import Callable

from symgrad import expr as ex
from symgrad.algebra import (
    exponent_of,
    factorise,
    is_nonnegative,
    is_positive,
    simplify,
    terms_of,
    tidy,
)
from symgrad.expr import Node
from symgrad.optimality.equation_moves import Goal, Move, if_invertible


def _log(node: Node) -> Node:
    return ex.Apply("log", node)


_INVERSES: dict[str, tuple[Callable[[Node], Node], str]] = {
    "log": (lambda y: ex.Apply("exp", y), "take exp of both sides"),
    "sqrt": (lambda y: ex.hadamard(y, y), "square both sides"),
    "sigmoid": (lambda y: _log(ex.Quotient(y, ex.minus(ex.ONE, y))), "the logit undoes σ"),
    "tanh": (lambda y: ex.Apply("artanh", y), "artanh undoes tanh"),
    "sinh": (lambda y: ex.Apply("arsinh", y), "arsinh undoes sinh"),
}


def _inverse_function(
    kernel: Node, goal: Goal
) -> tuple[Node, Callable[[Node], Node], ex.Prose] | None:
    """What is inside a one-to-one function, and the function that undoes it."""
    match kernel:
        case _ if (exponent := exponent_of(kernel)) is not None:
            return exponent, _log, ex.Prose("take logs")
        case ex.Apply(function, (argument,)) if function in _INVERSES:
            return argument, _INVERSES[function][0], ex.Prose(_INVERSES[function][1])
        case ex.Transpose(body):
            return body, ex.Transpose, ex.Prose("transpose both sides")
        case ex.MatrixPower(base, ex.Number(-1)):
            return base, ex.inverse, ex.Prose("invert both sides")
        case ex.Quotient(top, bottom) if top is ex.ONE:
            return bottom, lambda y: ex.Quotient(ex.ONE, y), ex.Prose("take reciprocals")
        case ex.Power(base, ex.Number(2)) if is_nonnegative(base):
            return base, lambda y: ex.Apply("sqrt", y), ex.Prose("{} is not negative", base)
        case ex.Power(base, exponent) if is_positive(base) and not goal.holds(exponent):
            root = tidy(ex.over(ex.ONE, exponent))
            return base, lambda y: ex.Power(y, root), ex.Prose("{} is positive", base)
    return None


def undo_function(now: ex.Relation, goal: Goal) -> Move | None:
    found = None if goal.holds(now.right) else _inverse_function(now.left, goal)
    if found is None or (ex.is_zero(now.right) and _cannot_vanish(now.left)):
        return None
    inside, undo, reason = found
    value = ex.spread(now.right, now.shape)
    needs = if_invertible(value) if isinstance(now.left, ex.MatrixPower) else ()
    if getattr(now.left, "function", "") == "sqrt" and not is_nonnegative(value):
        needs = (ex.Prose("{}", ex.Relation(value, ">=", ex.ZERO)),)
    return Move(
        ex.equation(inside, _entry_by_entry(undo, value)),
        reason,
        lambda residual: ex.minus(undo(ex.Plus(value, residual)), undo(value)),
        needs,
    )


def _entry_by_entry(undo: Callable[[Node], Node], value: Node) -> Node:
    """exp(c𝟏) is exp(c)𝟏."""
    terms = [factorise(part) for part in terms_of(value)]
    if value.is_column and all(term.chain == (ex.ones(value.shape),) for term in terms):
        return ex.times(
            simplify(undo(ex.plus(*(term.scalar.node for term in terms)))), ex.ones(value.shape)
        )
    return simplify(undo(value))


def _cannot_vanish(node: Node) -> bool:
    return isinstance(node, ex.MatrixPower | ex.Quotient) or is_positive(node)
