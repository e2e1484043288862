"""Limits, above all of difference quotients: expand, cancel, and let h go."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import sympy

from symgrad import expr as ex
from symgrad.algebra import expand, factorise, simplify, terms_of, tidy
from symgrad.calculus import Motion, change, conditions
from symgrad.errors import SymgradError, Unsupported
from symgrad.expr import Node
from symgrad.expr.sympy_bridge import Scalars

_MOST_ROUNDS = 4


def limit_forms(limit: ex.Limit) -> Iterator[tuple[Node, str]]:
    """Each new form of a limit, ending in its value."""
    h, target = limit.variable, limit.target
    body = ex.expand_definitions(limit.body, keep=lambda definition: h not in definition.free)
    finite = ex.INFINITY not in ex.walk(target)
    for _ in range(_MOST_ROUNDS if finite and not _jumps(body, h) else 0):
        if not _is_singular(body, h, target):
            value = simplify(ex.substitute(body, {h: target}))
            yield value, ex.Prose("continuous, so set {}", ex.equation(h, target))
            return
        top, bottom = _fraction(body, h)
        forms = next(filter(None, (list(rule(top, bottom, limit)) for rule in _RULES)), [])
        if not forms:
            break
        for body, reason in forms:  # noqa: B020
            yield ex.Limit(body, h, target), reason
    yield _by_sympy(ex.Limit(body, h, target)), "a standard limit"


def _jumps(body: Node, h: ex.Name) -> bool:
    return any(
        h in node.free
        and (isinstance(node, ex.Cases | ex.Indicator) or getattr(node, "function", "") == "sign")
        for node in ex.walk(body)
    )


def _vanishes(node: Node, h: ex.Name, target: Node) -> bool:
    there = simplify(expand(ex.substitute(node, {h: target})))
    with suppress(Unsupported):
        return Scalars().out(there).expand() == 0
    return ex.is_zero(there)


def _is_singular(body: Node, h: ex.Name, target: Node) -> bool:
    """Whether putting the target in would divide by 0, or need log 0 or 0 to some power."""

    def dangers(node: Node) -> Iterator[Node]:
        match node:
            case ex.Quotient(_, bottom):
                yield bottom
            case ex.Power(base, exponent) if not (
                isinstance(exponent, ex.Number) and exponent.value > 0
            ):
                yield base
            case ex.Apply(function, (argument,)) if function.startswith(("log", "cot", "csc")):
                yield argument

    return any(
        _vanishes(d, h, target) for node in ex.walk(body) for d in dangers(node) if h in d.free
    )


def _fraction(body: Node, h: ex.Name) -> tuple[Node, Node]:
    if isinstance(body, ex.Quotient):
        return body.top, body.bottom
    term = factorise(body)
    below = [(base, e) for base, e in term.factors if e < 0 and h in base.free]
    bottom = factorise(ex.ONE).having((base, -e) for base, e in below)
    return term.without(*(base for base, _ in below)).node, bottom.node


Forms = Iterator[tuple[Node, str]]


def _cancelled(top: Node, bottom: Node, limit: ex.Limit) -> Forms:
    """For a polynomial over h, in scalars or in matrices."""
    h = limit.variable
    opened = expand(top)
    parts = [tidy(ex.Quotient(part, bottom)) for part in terms_of(opened)]
    if limit.target is ex.ZERO and not any(_is_singular(part, h, ex.ZERO) for part in parts):
        if opened is not top:
            yield ex.Quotient(opened, bottom), "multiply out and collect"
        yield ex.plus(*parts), ex.Prose("cancel {}", bottom if isinstance(bottom, ex.Name) else h)


def _rational(top: Node, bottom: Node, limit: ex.Limit) -> Forms:
    scalars = Scalars([limit.variable])
    with suppress(Unsupported):
        above, below = scalars.out(top), scalars.out(bottom)
        if (above / below).is_rational_function(scalars.out(limit.variable)):
            factored, short = sympy.factor(above), scalars.back(sympy.factor(above / below))
            if not _is_singular(short, limit.variable, limit.target):
                reason = "factor" if sympy.denom(factored).is_number else "common denominator"
                yield ex.Quotient(scalars.back(factored), bottom), reason
                yield short, "cancel"


def _conjugate(top: Node, bottom: Node, limit: ex.Limit) -> Forms:
    parts = terms_of(tidy(top))
    roots = [n for n in parts if getattr(n, "function", "") == "sqrt" and limit.variable in n.free]
    if len(parts) == 2 and roots:
        partner = tidy(ex.minus(*parts))
        squares = expand(ex.minus(*(ex.Times(part, part) for part in parts)))
        yield ex.Quotient(squares, ex.Times(bottom, partner)), "multiply by the conjugate"


def _hospital(top: Node, bottom: Node, limit: ex.Limit) -> Forms:
    h, motion = limit.variable, Motion({limit.variable: ex.ONE})
    smooth = not any(conditions(top, motion)) and not any(conditions(bottom, motion))
    if smooth and all(
        not _is_singular(side, h, limit.target) and _vanishes(side, h, limit.target)
        for side in (top, bottom)
    ):
        above, below = (simplify(change(tidy(side), motion)) for side in (top, bottom))
        yield above if below is ex.ONE else ex.Quotient(above, below), "l'Hôpital's rule, for 0/0"


_RULES: tuple[Callable[[Node, Node, ex.Limit], Forms], ...] = (
    _cancelled,
    _rational,
    _conjugate,
    _hospital,
)


def _by_sympy(limit: ex.Limit) -> Node:
    scalars = Scalars([limit.variable])
    body, h, target = map(scalars.out, limit.args)
    with suppress(NotImplementedError, sympy.PoleError):
        sides = "+-" if target.is_finite else "-" if target == sympy.oo else "+"
        values = {sympy.limit(body, h, target, side) for side in sides}
        value = values.pop()
        if values or value.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.AccumBounds):
            raise SymgradError(f"{limit} does not exist as a real number.")
        if not value.has(sympy.Limit):
            return scalars.back(value)
    raise Unsupported(f"symgrad cannot find {limit}.")
