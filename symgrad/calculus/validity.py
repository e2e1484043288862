"""Where a derivative holds: away from kinks, and where its inverses exist."""

from collections.abc import Iterator

from symgrad import expr as ex
from symgrad.algebra import tidy
from symgrad.analysis import exposed, is_invertible, kinks_of
from symgrad.calculus.moving_variables import Motion
from symgrad.calculus.preparation import logs_a_product
from symgrad.expr import Node


def conditions(cost: Node, motion: Motion) -> Iterator[ex.Prose]:
    """What the differentiation of the cost relies on."""
    for node in exposed(cost, motion.moves):
        yield from (kink.reason for kink in kinks_of(node))
        if logs_a_product(node):
            yield ex.Prose("each factor of the product is positive")


def invertibility(*formulas: Node) -> Iterator[ex.Prose]:
    """That each inverted matrix is invertible, unless the assumptions already say so."""
    for node in ex.walk(*formulas):
        match node:
            case ex.MatrixPower(base, ex.Number(exponent)) if exponent < 0 and not is_invertible(
                tidy(base)
            ):
                yield ex.Prose("{} is invertible", base)
