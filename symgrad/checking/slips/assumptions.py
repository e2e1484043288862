"""Special conditions that a writer may have relied on without saying so."""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

from symgrad import expr as ex
from symgrad.expr import Node

MAX_NAMES = 6
_DIFFERENTIAL = re.compile("d(?!elta)[A-Za-z]")


class TacitCondition(NamedTuple):
    text: ex.Prose
    facts: tuple[ex.Relation, ...]
    is_common: bool = True  # a rare one may hold by chance, so a lost term is the likelier story


def on_order(*formulas: Node) -> Iterator[TacitCondition]:
    """Those under which a transpose or the order of factors does not matter."""
    squares = _squares(formulas)
    plain = [matrix for matrix in squares if not matrix.assumed(ex.Trait.SYMMETRIC)]
    symmetries = tuple(ex.equation(matrix, ex.Transpose(matrix)) for matrix in plain)
    for matrix, symmetry in zip(plain, symmetries, strict=True):
        yield TacitCondition(ex.Prose("{} is symmetric", matrix), (symmetry,))
    products = [node.args for node in ex.walk(*formulas) if isinstance(node, ex.Times)]
    neighbours = {frozenset(pair) for factors in products for pair in pairwise(factors)}
    for a, b in sorted(
        combinations(squares, 2), key=lambda pair: frozenset(pair) not in neighbours
    ):
        if a.shape == b.shape:
            yield TacitCondition(
                ex.Prose("{} and {} commute", a, b), (ex.equation(ex.Times(a, b), ex.Times(b, a)),)
            )
    if len(plain) > 1:
        yield TacitCondition(
            ex.Prose("{} are symmetric", ex.Prose.listing(plain, " and ")), symmetries
        )


def all_assumptions(*formulas: Node) -> Iterator[TacitCondition]:
    yield from on_order(*formulas)
    names = _names(formulas)
    for name in names:
        yield from _of_matrix(name) if name.is_matrix else _of_entries(name)
    if len(names) > 1:
        positive = tuple(ex.Relation(name, ">", ex.ZERO) for name in names)
        yield TacitCondition(
            ex.Prose("{} are positive", ex.Prose.listing(names, " and ")), positive
        )


def _of_matrix(matrix: ex.Name) -> Iterator[TacitCondition]:
    rows, columns = matrix.shape
    if rows is not columns and (rows.free or columns.free):
        yield TacitCondition(ex.Prose("{} is square", matrix), (ex.equation(rows, columns),))
    gram = ex.equation(ex.Times(ex.Transpose(matrix), matrix), ex.Identity(columns))
    yield TacitCondition(ex.Prose("{} has orthonormal columns", matrix), (gram,), is_common=False)
    if rows is columns:
        diagonal = ex.equation(matrix, ex.Diagonal(ex.Diagonal(matrix)))
        yield TacitCondition(ex.Prose("{} is diagonal", matrix), (diagonal,), is_common=False)


def _of_entries(name: ex.Name) -> Iterator[TacitCondition]:
    yield TacitCondition(ex.Prose("{} is positive", name), (ex.Relation(name, ">", ex.ZERO),))
    if not name.is_scalar:
        yield TacitCondition(
            ex.Prose("{} sums to one", name), (ex.equation(ex.Total(name), ex.ONE),)
        )
        yield TacitCondition(
            ex.Prose("{} has length one", name),
            (ex.equation(ex.Inner(name, name), ex.ONE),),
            is_common=False,
        )


def _names(formulas: tuple[Node, ...]) -> list[ex.Name]:
    names = ex.names_in(*formulas)
    counters = [name for name in names if isinstance(name, ex.Index) or name.assumed(ex.Trait.SIZE)]
    # Nobody assumes anything of a differential such as dX.
    return [n for n in names if n not in counters and not _DIFFERENTIAL.match(n.text)][:MAX_NAMES]


def _squares(formulas: tuple[Node, ...]) -> list[ex.Name]:
    return [name for name in _names(formulas) if name.is_matrix and name.shape[0] is name.shape[1]]
