"""A move from one equation to the next, and the conditions under which it can be made."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from symgrad import oracle
from symgrad.algebra import (
    factorise,
    is_invertible,
    is_positive,
    is_positive_definite,
    same,
    transposed,
)
from symgrad.calculus.script import Script
from symgrad.expr import (
    ONE,
    ZERO,
    Determinant,
    Link,
    Name,
    Node,
    Prose,
    Relation,
    Space,
    Step,
    Trait,
    Transpose,
    equation,
    inverse,
    residual_name,
    times,
    zeros,
)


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
        return is_nonzero(node) or node.free.isdisjoint([self.unknown, *self.others])


def write_moves(script: Script, start: Relation, moves: list[Move]) -> Relation:
    """The moves as lines after `start`, which is written already. Gives the last equation."""
    for move in moves:
        witness = move.through(residual_name(start))
        script.add(Step(move.equation, move.reason, Link.IMPLIES, witness))
        script.require(move.conditions)
        start = move.equation
    return start


def is_nonzero(node: Node) -> bool:
    term = factorise(node)
    return bool(term.number) and all(
        exponent < 0
        or is_positive(base)
        or (isinstance(base, Name) and base.is_scalar and base.assumed(Trait.NONZERO))
        for base, exponent in term.factors
    )


def if_nonzero(node: Node) -> tuple[Prose, ...]:
    doubtful = [base for base, e in factorise(node).factors if e > 0 and not is_nonzero(base)]
    return tuple(Prose("{}", Relation(base, "!=", ZERO)) for base in doubtful)


def is_always_singular(matrix: Node) -> bool:
    """Like aaᵀ or a graph's Laplacian, whatever the numbers are."""
    if matrix.is_scalar or is_invertible(matrix):
        return False
    return oracle.compare(Determinant(matrix), ZERO).equal


def inverted(side: Node) -> Node:
    """(2A)⁻¹ is ½A⁻¹."""
    term = factorise(side)
    return times((term.scalar**-1).node, *([inverse(times(*term.chain))] if term.chain else []))


def if_invertible(matrix: Node) -> tuple[Prose, ...]:
    """When a matrix has an inverse: for BᵀDB with D ≻ 0, when B has independent columns."""
    if is_invertible(matrix) or not matrix.free:
        return ()
    match factorise(matrix).chain:
        case (first, *middle, last) if same(transposed(first), last) and (
            not middle or is_positive_definite(times(*middle))
        ):
            if isinstance(last, Transpose):
                return (Prose("{} has full row rank", last.body),)
            trivial = equation(Space("ker", last), Space("span", zeros((last.shape[1], ONE))))
            return (Prose("{} has full column rank, that is, {}", last, trivial),)
    return (Prose("{} is invertible", times(*factorise(matrix).chain)),)
