"""Special conditions that a writer may have relied on without saying so."""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise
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
    walk,
)

MAX_NAMES = 6
_DIFFERENTIAL = re.compile("d(?!elta)[A-Za-z]")


class Assumption(NamedTuple):
    text: Prose
    facts: tuple[Relation, ...]
    is_common: bool = True  # a rare one may hold by chance, so a lost term is the likelier story


def on_order(*formulas: Node) -> Iterator[Assumption]:
    """Those under which a transpose or the order of factors does not matter."""
    squares = _squares(formulas)
    plain = [matrix for matrix in squares if not matrix.assumed(Trait.SYMMETRIC)]
    symmetries = tuple(equation(matrix, Transpose(matrix)) for matrix in plain)
    for matrix, symmetry in zip(plain, symmetries, strict=True):
        yield Assumption(Prose("{} is symmetric", matrix), (symmetry,))
    products = [node.args for node in walk(*formulas) if isinstance(node, Times)]
    neighbours = {frozenset(pair) for factors in products for pair in pairwise(factors)}
    for a, b in sorted(
        combinations(squares, 2), key=lambda pair: frozenset(pair) not in neighbours
    ):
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
    yield Assumption(Prose("{} has orthonormal columns", matrix), (gram,), is_common=False)
    if rows is columns:
        diagonal = equation(matrix, Diagonal(Diagonal(matrix)))
        yield Assumption(Prose("{} is diagonal", matrix), (diagonal,), is_common=False)


def _of_entries(name: Name) -> Iterator[Assumption]:
    yield Assumption(Prose("{} is positive", name), (Relation(name, ">", ZERO),))
    if not name.is_scalar:
        yield Assumption(Prose("{} sums to one", name), (equation(Total(name), ONE),))
        yield Assumption(
            Prose("{} has length one", name), (equation(Inner(name, name), ONE),), is_common=False
        )


def _names(formulas: tuple[Node, ...]) -> list[Name]:
    names = names_in(*formulas)
    counters = [name for name in names if isinstance(name, Index) or name.assumed(Trait.SIZE)]
    # Nobody assumes anything of a differential such as dX.
    return [n for n in names if n not in counters and not _DIFFERENTIAL.match(n.text)][:MAX_NAMES]


def _squares(formulas: tuple[Node, ...]) -> list[Name]:
    return [name for name in _names(formulas) if name.is_matrix and name.shape[0] is name.shape[1]]
