"""Whether a cost is convex or concave: by its Hessian, or by how it is composed."""

from collections.abc import Collection

from symgrad import expr as ex
from symgrad.analysis.answers import Answer, unknown
from symgrad.analysis.degrees import degree
from symgrad.analysis.hessians import Simplify, definiteness
from symgrad.analysis.places import domain, kinks
from symgrad.analysis.signs import is_nonnegative
from symgrad.expr import Node
from symgrad.tidying import negated, tidy

_BY_HESSIAN = {
    "positive definite": "strictly convex",
    "positive semidefinite": "convex",
    "negative definite": "strictly concave",
    "negative semidefinite": "concave",
}


def obstacle(cost: Node, variables: Collection[ex.Name]) -> Node | None:
    """A part that may put a kink, a pole or a hole in the cost, which no Hessian shows."""
    if (gap := _gap(cost, variables)) is not None:
        return gap
    whole = ex.expand_definitions(cost)
    edges = {place.node for place in domain(whole, variables)}  # that of √x is its only kink
    return whole if any(kink.node not in edges for kink in kinks(whole, variables)) else None


def _gap(cost: Node, variables: Collection[ex.Name]) -> Node | None:
    """A part that may keep the domain from being convex. A straight edge does not."""
    for place in domain(cost, variables):
        if place.is_odd_root:
            return place.node
        if place.kind != "edge" or place.zero is None or degree(place.zero, variables) > 1:
            return place.node
    return None


def curvature(
    cost: Node, variables: Collection[ex.Name], hessian: Node, simplify: Simplify = tidy
) -> Answer:
    """One of "convex", "concave", "strictly convex" and "strictly concave", by the Hessian.

    For several variables, `hessian` is the `Blocks` of all their second derivatives.
    """
    if obstacle(cost, variables) is not None:
        return unknown("it may have kinks or gaps, which no Hessian shows")
    found = definiteness(hessian, simplify)
    return Answer(_BY_HESSIAN[found.value], found.reason) if found else found


_SHAPES = {"convex": 1, "concave": -1}
_TRENDS = {"rising": 1, "falling": -1}


def composed_curvature(cost: Node, variables: Collection[ex.Name]) -> Answer:
    """Either "convex" or "concave", by the rules of composition, which allow kinks."""

    def is_bent(way: int, node: Node) -> bool:
        return way in bends(node)

    @ex.fold
    def bends(node: Node) -> set[int]:
        """1 if each entry is convex, and −1 if it is concave."""
        if degree(node, variables) <= 1:
            return {1, -1}
        moving = [arg for arg in node.args if not arg.free.isdisjoint(variables)]
        if node.additive or isinstance(node, ex.Total | ex.Sum | ex.Part | ex.Transpose):
            return {1, -1}.intersection(*map(bends, moving))
        match node:
            case ex.Times() | ex.Hadamard() | ex.Inner() | ex.Quotient() if len(moving) == 1:
                found = bends(moving[0]) if node.args.index(moving[0]) in node.linear_places else ()
                ways = set(found)
                for other in (arg for arg in node.args if arg is not moving[0]):
                    flips = is_nonnegative(tidy(negated(other)))
                    ways = ways if is_nonnegative(other) else {-way for way in ways if flips}
                return ways
            case ex.Apply(name) if (function := ex.FUNCTIONS[name]).curvature:
                way = _SHAPES[function.curvature]
                inner = way * _TRENDS.get(function.trend or "", 0)
                fits = all(len(bends(arg)) == 2 or is_bent(inner, arg) for arg in moving)
                return {way} if fits else set()
            case ex.LogSumExp(body) if is_bent(1, body):
                return {1}
            case ex.Power(base, exponent) if base is ex.E and is_bent(1, exponent):
                return {1}
            case ex.Norm(body, ex.Number(order)) if order >= 1 and len(bends(body)) == 2:
                return {1}
            case ex.Power(base, ex.Number(count)) if count >= 1 and is_bent(1, base):
                if is_nonnegative(base) or (count % 2 == 0 and is_bent(-1, base)):
                    return {1}
        return set()

    if _gap(cost, variables) is not None:
        return unknown("its domain may have gaps")
    for shape, way in _SHAPES.items():
        if is_bent(way, ex.expand_definitions(cost)):
            return Answer(shape, ex.Prose("each operation keeps it {}", shape))
    return unknown("the way that it is composed does not show it")
