"""Special conditions that a writer may have relied on without saying so."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from symgrad.expr import (
    ONE,
    ZERO,
    Diagonal,
    Identity,
    Index,
    Inner,
    Name,
    Node,
    Prose,
    Relation,
    Times,
    Total,
    Trait,
    Transpose,
    equation,
    names_in,
)

MAX_NAMES = 6


class Assumption(NamedTuple):
    text: Prose
    facts: tuple[Relation, ...]


def on_order(*formulas: Node) -> Iterator[Assumption]:
    """Those under which a transpose or the order of factors does not matter."""
    squares = _squares(formulas)
    plain = [matrix for matrix in squares if not matrix.assumed(Trait.SYMMETRIC)]
    symmetries = tuple(equation(matrix, Transpose(matrix)) for matrix in plain)
    for matrix, symmetry in zip(plain, symmetries, strict=True):
        yield Assumption(Prose("{} is symmetric", matrix), (symmetry,))
    for a, b in combinations(squares, 2):
        if a.shape == b.shape:
            yield Assumption(
                Prose("{} and {} commute", a, b), (equation(Times(a, b), Times(b, a)),)
            )
    if len(plain) > 1:
        yield Assumption(Prose("{} are symmetric", Prose.listing(plain, " and ")), symmetries)


def all_assumptions(*formulas: Node) -> Iterator[Assumption]:
    yield from on_order(*formulas)
    names = _names(formulas)
    for name in names:
        yield from _of_matrix(name) if name.is_matrix else _of_entries(name)
    if len(names) > 1:
        positive = tuple(Relation(name, ">", ZERO) for name in names)
        yield Assumption(Prose("{} are positive", Prose.listing(names, " and ")), positive)


def _of_matrix(matrix: Name) -> Iterator[Assumption]:
    rows, columns = matrix.shape
    if rows is not columns and (rows.free or columns.free):
        yield Assumption(Prose("{} is square", matrix), (equation(rows, columns),))
    gram = equation(Times(Transpose(matrix), matrix), Identity(columns))
    yield Assumption(Prose("{} has orthonormal columns", matrix), (gram,))
    if rows is columns:
        diagonal = equation(matrix, Diagonal(Diagonal(matrix)))
        yield Assumption(Prose("{} is diagonal", matrix), (diagonal,))


def _of_entries(name: Name) -> Iterator[Assumption]:
    yield Assumption(Prose("{} is positive", name), (Relation(name, ">", ZERO),))
    if not name.is_scalar:
        yield Assumption(Prose("{} sums to one", name), (equation(Total(name), ONE),))
        yield Assumption(Prose("{} has length one", name), (equation(Inner(name, name), ONE),))


def _names(formulas: tuple[Node, ...]) -> list[Name]:
    names = names_in(*formulas)
    return [n for n in names if not isinstance(n, Index) and not n.assumed(Trait.SIZE)][:MAX_NAMES]


def _squares(formulas: tuple[Node, ...]) -> list[Name]:
    return [name for name in _names(formulas) if name.is_matrix and name.shape[0] is name.shape[1]]
