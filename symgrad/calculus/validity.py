"""Where a derivative holds: away from kinks, and where its inverses exist."""

from collections.abc import Iterator

from symgrad import expr as ex
from symgrad.algebra import is_invertible, is_positive, tidy
from symgrad.calculus.moving_variables import Motion
from symgrad.calculus.preparation import logs_a_product
from symgrad.expr import Node


def conditions(cost: Node, motion: Motion) -> Iterator[ex.Prose]:
    """What the differentiation of the cost relies on."""
    seen: set[Node] = set()
    stack = [cost]
    while stack:
        node = stack.pop()
        if node in seen or not motion.moves(node):
            continue
        seen.add(node)
        yield from _own(node)
        if isinstance(node, ex.Use):
            stack.append(ex.unfold(node))
        else:
            stack += reversed(_smoothed(node) or node.args)
        if isinstance(node, ex.Cases):  # |r| inside the case |r| > δ never meets its kink
            seen.update(test.left for _, tests in node.branches for test in tests.args)


def _smoothed(node: Node) -> tuple[Node, ...]:
    """The operands inside a kink that a power above 1 irons out, as in ‖v‖² or max(0, z)²."""
    match node:
        case ex.Power(base, ex.Number(exponent)) if exponent > 1:
            round_norm = isinstance(base, ex.Norm) and base.order not in (ex.ONE, ex.INFINITY)
            ramp = isinstance(base, ex.Apply) and (
                base.function in ("abs", "relu") or ex.ZERO in base.args
            )
            if round_norm or ramp or isinstance(base, ex.WeightedNorm):
                return base.args
    return ()


def _own(node: Node) -> Iterator[ex.Prose]:
    match node:
        case ex.Apply(function, arguments) if kink := ex.FUNCTIONS[function].kink:
            place = kink(*arguments)
            if not is_positive(tidy(ex.minus(place.left, place.right))):
                yield _kink(place, node)
        case ex.Norm(body, order) if order is ex.ONE:
            yield _kink(ex.Relation(body, "=", ex.ZERO), node)
        case ex.Norm(body, order) if order is ex.INFINITY:
            yield ex.Prose(
                "one entry of {} is the largest in size; at a tie, {} is not differentiable",
                body,
                node,
            )
        case ex.Norm(body) | ex.WeightedNorm(body):
            yield ex.Prose(
                "{}; at 0 the norm is not differentiable", ex.Relation(body, "!=", ex.ZERO)
            )
        case ex.Indicator():
            for test in node.args:
                apart = ex.Relation(test.left, "!=", test.right)
                yield ex.Prose(
                    "{}; where the cases meet, the cost may not be differentiable", apart
                )
        case ex.Apply() if logs_a_product(node):
            yield ex.Prose("each factor of the product is positive")


def _kink(place: ex.Relation, node: Node) -> ex.Prose:
    apart = ex.Relation(place.left, "!=", place.right)
    everywhere = not place.is_scalar or any(isinstance(name, ex.Index) for name in place.free)
    where = " in every entry" if everywhere else ""
    name = node.function if isinstance(node, ex.Apply) else "the 1-norm"
    return ex.Prose("{}{}; at equality, {} is not differentiable", apart, where, name)


def invertibility(*formulas: Node) -> Iterator[ex.Prose]:
    """That each inverted matrix is invertible, unless the assumptions already say so."""
    for node in ex.walk(*formulas):
        match node:
            case ex.MatrixPower(base, ex.Number(exponent)) if exponent < 0 and not is_invertible(
                tidy(base)
            ):
                yield ex.Prose("{} is invertible", base)
