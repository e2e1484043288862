"""Solving an equation for one unknown, by doing the same thing to both sides."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import gcd, lcm

from symgrad.algebra import (
    factorise,
    is_invertible,
    is_negative,
    is_nonnegative,
    is_positive,
    is_positive_definite,
    negated,
    same,
    shortest,
    simplify,
    terms_of,
    tidy,
    transposed,
)
from symgrad.algebra.factoring import common_factor
from symgrad.algebra.identities import exponent_of
from symgrad.algebra.terms import Factor, Term, product
from symgrad.calculus.script import Script
from symgrad.calculus.stationary.affine import apart, coefficients
from symgrad.expr import (
    MINUS_ONE,
    ONE,
    ZERO,
    Apply,
    Link,
    MatrixPower,
    Name,
    Node,
    Number,
    Plus,
    Power,
    Prose,
    Quotient,
    Relation,
    Space,
    Step,
    Times,
    Trait,
    Transpose,
    equation,
    hadamard,
    inverse,
    is_zero,
    minus,
    over,
    plus,
    replace,
    residual_name,
    spread,
    times,
    zeros,
)

_MOST_MOVES = 12


@dataclass(frozen=True)
class Move:
    """The next equation. `through` takes the last one's left − right to this one's."""

    equation: Relation
    reason: Prose
    through: Callable[[Node], Node] = lambda residual: residual
    conditions: tuple[Prose, ...] = ()


@dataclass(frozen=True)
class Goal:
    """Solve for `unknown`. Dividing by one of the `others` could lose solutions."""

    unknown: Name
    others: Collection[Name] = ()

    def holds(self, node: Node) -> bool:
        return self.unknown in node.free

    def may_divide_by(self, node: Node) -> bool:
        return _is_nonzero(node) or node.free.isdisjoint([self.unknown, *self.others])


def moves_towards(start: Relation, goal: Goal) -> list[Move]:
    """As many moves as bring the unknown nearer to standing alone."""
    moves: list[Move] = []
    seen, now = {start}, start
    while not is_solved(now, goal.unknown) and len(moves) < _MOST_MOVES:
        offers = (move for rule in _RULES if (move := rule(now, goal)))
        move = next((offer for offer in offers if offer.equation not in seen), None)
        if move is None:
            break
        moves.append(move)
        seen.add(now := move.equation)
    return moves


def is_solved(relation: Relation, unknown: Name) -> bool:
    return relation.left is unknown and unknown not in relation.right.free


def write_moves(script: Script, start: Relation, moves: list[Move]) -> Relation:
    """The moves as lines after `start`, which is written already. Gives the last equation."""
    for move in moves:
        witness = move.through(residual_name(start))
        script.add(Step(move.equation, move.reason, Link.IMPLIES, witness))
        script.require(move.conditions)
        start = move.equation
    return start


def _is_nonzero(node: Node) -> bool:
    term = factorise(node)
    return bool(term.number) and all(
        exponent < 0
        or is_positive(base)
        or (isinstance(base, Name) and base.is_scalar and base.assumed(Trait.NONZERO))
        for base, exponent in term.factors
    )


def _nonzero(node: Node) -> tuple[Prose, ...]:
    doubtful = [base for base, e in factorise(node).factors if e > 0 and not _is_nonzero(base)]
    return tuple(Prose("{}", Relation(base, "!=", ZERO)) for base in doubtful)


def _invertible(matrix: Node) -> tuple[Prose, ...]:
    """When a matrix has an inverse: for BᵀDB with D ≻ 0, when B has independent columns."""
    if is_invertible(matrix):
        return ()
    match factorise(matrix).chain:
        case (first, *middle, last) if same(transposed(first), last) and (
            not middle or is_positive_definite(times(*middle))
        ):
            if isinstance(last, Transpose):
                return (Prose("{} has full row rank", last.body),)
            trivial = equation(Space("ker", last), Space("span", zeros((last.shape[1], ONE))))
            return (Prose("{} has full column rank, that is, {}", last, trivial),)
    return (Prose("{} is invertible", matrix),)


def _scale(now: Relation, goal: Goal) -> Move | None:
    """Clear the fractions of an equation with 0 on the right, and drop what all terms share."""
    if not is_zero(now.right) or is_zero(now.left):
        return None
    terms = [factorise(part) for part in terms_of(now.left)]
    shared = [(b, e) for b, e in common_factor(terms).factors if e > 0 and goal.may_divide_by(b)]
    # A matrix factor can only be cancelled entry by entry if no entry of it is 0.
    shared = [(b, e) for b, e in shared if b.is_scalar or is_positive(b)]
    numbers = [Fraction(term.number) for term in terms]
    number = Fraction(lcm(*(n.denominator for n in numbers)), gcd(*(n.numerator for n in numbers)))
    number = Fraction(1) if any(term.decimal for term in terms) and len(terms) > 1 else number
    sign = -1 if all(n < 0 for n in numbers) else 1
    divisor = product(shared)
    multiplier = (product(_denominators(terms)) * divisor**-1).scaled(sign * number)
    if not multiplier.factors and multiplier.number == 1:
        return None
    left = tidy(spread(plus(*((term * multiplier).node for term in terms)), now.shape))
    by, back = multiplier.node, (multiplier**-1).node
    reason = (
        Prose("multiply by {}", by) if shortest(by, back) is by else Prose("divide by {}", back)
    )
    return Move(
        equation(left, now.right), reason, lambda r: hadamard(by, r), _nonzero(divisor.node)
    )


def _denominators(terms: list[Term]) -> Iterator[Factor]:
    highest: dict[Node, Fraction | int] = {}
    for base, exponent in (factor for term in terms for factor in term.factors):
        base = next((known for known in highest if same(known, base)), base)
        highest[base] = max(highest.get(base, 0), -exponent)
    return ((base, exponent) for base, exponent in highest.items() if exponent)


def _cancel_matrix(now: Relation, goal: Goal) -> Move | None:
    """Σ⁻¹v = 0 gives v = 0. Where the unknown itself is inverted, multiply that away."""
    chains = [factorise(part).chain for part in terms_of(now.left)]
    if not is_zero(now.right) or not all(chains):
        return None
    left, right = (_end_to_remove(chains, end, goal) for end in (0, -1))
    if left is ONE and right is ONE:
        return None
    parts = [simplify(times(left, part, right)) for part in terms_of(now.left)]
    sides = [
        Prose("{} on the {}", m, s) for m, s in ((left, "left"), (right, "right")) if m is not ONE
    ]
    reason = Prose("multiply by {}", Prose.listing(sides, " and "))
    result = tidy(plus(*parts))
    return Move(equation(result, now.right), reason, lambda r: times(left, r, right))


def _end_to_remove(chains: list[tuple[Node, ...]], end: int, goal: Goal) -> Node:
    ends = [chain[end] for chain in chains if len(chain) > 1]
    for link in ends:
        inverted = isinstance(link, MatrixPower) and link.exponent is MINUS_ONE
        square = link.shape[0] is link.shape[1]
        shared = len(ends) == len(chains) and all(same(link, other) for other in ends)
        if inverted and goal.holds(link) and (shared or _occurs_twice(chains, goal)):
            return link.base
        if shared and square and not goal.holds(link) and (inverted or is_invertible(link)):
            return inverse(link)
    return ONE


def _occurs_twice(chains: list[tuple[Node, ...]], goal: Goal) -> bool:
    return any(sum(map(goal.holds, chain)) > 1 for chain in chains)


def _separate(now: Relation, goal: Goal) -> Move | None:
    left, right = apart(minus(now.left, now.right), [goal.unknown])
    if is_zero(left):
        return None
    flip = is_negative(terms_of(left)[0])
    if flip:
        left, right = negated(left), tidy(negated(right))
    if same(left, now.left) and (not flip or len(terms_of(left)) == 1):
        return None
    if len(terms_of(now.left)) == 1 and _kernel(now.left, goal) is _kernel(left, goal) is not None:
        return None if not flip else Move(equation(left, right), Prose("negate"), _negate)
    opened = not any(
        same(terms_of(left)[0], p) or same(negated(terms_of(left)[0]), p)
        for p in terms_of(now.left)
    )
    reason = "multiply out, and rearrange" if opened else "rearrange"
    right = shortest(right, simplify(right))
    return Move(equation(left, right), Prose(reason), _negate if flip else lambda r: r)


def _negate(residual: Node) -> Node:
    return times(MINUS_ONE, residual)


def _kernel(left: Node, goal: Goal) -> Node | None:
    """The one formula in the unknown, such as x, σ² or Θ⁻¹, that every term is a multiple of."""
    found = set()
    for term in map(factorise, terms_of(left)):
        for base, exponent in term.factors:
            links = base.args if isinstance(base, Times) and exponent == 1 else [base]
            found |= {product([(link, exponent)]).node for link in links if goal.holds(link)}
    return found.pop() if len(found) == 1 else None


def _linear_in_kernel(now: Relation, goal: Goal) -> tuple[Node, Node, Node] | None:
    """L, K and R, where the left side is L · K · R and only K holds the unknown."""
    if goal.holds(now.right) or not all(map(goal.holds, terms_of(now.left))):
        return None
    kernel = _kernel(now.left, goal)
    if kernel is not None and kernel is not goal.unknown:
        stand_in = Name("kernel of the equation", kernel.shape)
        left = replace(now.left, {kernel: stand_in})
        if not goal.holds(left) and (sides := coefficients(left, stand_in)):
            if not isinstance(kernel, Plus) and (sides != (ONE, ONE) or _undo(now, goal)):
                return sides[0], kernel, sides[1]
    sides = coefficients(now.left, goal.unknown)
    return (sides[0], goal.unknown, sides[1]) if sides else None


def _gather(now: Relation, goal: Goal) -> Move | None:
    parts = _linear_in_kernel(now, goal)
    if parts is None or same(left := times(*parts), now.left) and not isinstance(now.left, Plus):
        return None
    return Move(equation(left, now.right), Prose("factor out {}", parts[1]))


def _divide(now: Relation, goal: Goal) -> Move | None:
    if (parts := _linear_in_kernel(now, goal)) is None:
        return None
    before, kernel, after = parts
    sides = [side for side in (before, after) if side is not ONE]
    if not sides or any(side.shape[0] is not side.shape[1] for side in sides):
        return None
    # What multiplies to a constant other than 0 is not 0 itself.
    forced = not is_zero(now.right) and now.right.free.isdisjoint(goal.others)
    if not all(
        goal.may_divide_by(s) or is_invertible(s) or (forced and s.is_scalar) for s in sides
    ):
        return None
    left, right = (_inverse(side) for side in (before, after))
    value = tidy(times(left, now.right, right))
    value = shortest(value, simplify(value))
    conditions = [c for s in sides for c in (_nonzero(s) if s.is_scalar else _invertible(s))]
    return Move(
        equation(kernel, value),
        _division_reason(sides),
        lambda residual: times(left, residual, right),
        tuple(conditions),
    )


def _inverse(side: Node) -> Node:
    term = factorise(side)
    return times((term.scalar**-1).node, *([inverse(times(*term.chain))] if term.chain else []))


def _division_reason(sides: list[Node]) -> Prose:
    if all(side.is_scalar for side in sides):
        return Prose("divide by {}", times(*sides))
    if len(sides) == 1 and is_positive_definite(sides[0]):
        return Prose("{} is positive definite, so it is invertible", sides[0])
    return Prose("multiply by the inverse" + "s" * (sum(side.is_matrix for side in sides) > 1))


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


def _undo(now: Relation, goal: Goal) -> Move | None:
    found = None if goal.holds(now.right) else _inverse_function(now.left, goal)
    if found is None or (is_zero(now.right) and _cannot_vanish(now.left)):
        return None
    inside, undo, reason = found
    value = spread(now.right, now.shape)
    needs = _invertible(value) if isinstance(now.left, MatrixPower) else ()
    return Move(
        equation(inside, simplify(undo(value))),
        reason,
        lambda residual: minus(undo(Plus(value, residual)), undo(value)),
        needs,
    )


def _cannot_vanish(node: Node) -> bool:
    return isinstance(node, MatrixPower | Quotient) or is_positive(node)


_RULES = (_scale, _cancel_matrix, _undo, _separate, _gather, _divide)
