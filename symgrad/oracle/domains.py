"""Points at which one side of a claim has a value and the other has none."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from symgrad import expr as ex
from symgrad.expr import Node
from symgrad.oracle.claims import Claim, index_scopes
from symgrad.oracle.evaluation import OutsideDomain, TooMuchWork, Undefined
from symgrad.oracle.landmarks import domain_of
from symgrad.oracle.samples import Recipe, Sampler


class Restriction(NamedTuple):
    side: Node  # the one without a value
    cause: Node  # the part of it that has none
    condition: ex.Prose  # under which it has one


def restrictions(sampler: Sampler, claim: Claim, points: list[Recipe]) -> tuple[Restriction, ...]:
    """What one side needs at these points and the other does not.

    A derivative is asked for only where its function has a value, so that needs no saying.
    """
    found: dict[Restriction, None] = {}
    sampler.budget.refill()
    with suppress(TooMuchWork):
        for recipe in points:
            found.update(dict.fromkeys(_at_point(sampler, claim, recipe)))
    return tuple(found)


def _at_point(sampler: Sampler, claim: Claim, recipe: Recipe) -> Iterator[Restriction]:
    precision = sampler.precisions[0]
    failures: list[tuple[Node, Undefined]] = []
    with precision.context():
        for side in (claim.left, claim.right):
            try:
                for scope in index_scopes(sampler.sample(recipe, precision), side.free):
                    scope[side]
            except Undefined as failure:
                failures.append((side, failure))
    match failures:
        case [(side, OutsideDomain(node=Node() as node))]:
            if node not in ex.walk(*differentiated(side)):
                bounds = [ex.Prose("{}", bound) for bound in domain_of(node)]
                for condition in bounds or [ex.Prose("{} is defined", node)]:
                    yield Restriction(side, node, condition)


def differentiated(*formulas: Node) -> list[Node]:
    """The bodies of the pending derivatives."""
    return [n.body for n in ex.walk(*formulas) if isinstance(n, ex.Derivative | ex.Directional)]
