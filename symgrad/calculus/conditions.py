"""Where a derivative holds: away from kinks, and where its inverses exist."""

from collections.abc import Iterator

from symgrad.algebra import is_invertible, is_positive, tidy
from symgrad.calculus.motion import Motion
from symgrad.calculus.preparation import logs_a_product
from symgrad.expr import (
    FUNCTIONS,
    INFINITY,
    ONE,
    ZERO,
    Apply,
    Cases,
    Index,
    Indicator,
    MatrixPower,
    Node,
    Norm,
    Number,
    Power,
    Prose,
    Relation,
    Use,
    WeightedNorm,
    minus,
    unfold,
    walk,
)


def conditions(cost: Node, motion: Motion) -> Iterator[Prose]:
    """What the differentiation of the cost relies on."""
    seen: set[Node] = set()
    stack = [cost]
    while stack:
        node = stack.pop()
        if node in seen or not motion.moves(node):
            continue
        seen.add(node)
        yield from _own(node)
        if isinstance(node, Use):
            stack.append(unfold(node))
        else:
            stack += reversed(_smoothed(node) or node.args)
        if isinstance(node, Cases):  # |r| inside the case |r| > δ never meets its kink
            seen.update(test.left for _, tests in node.branches for test in tests.args)


def _smoothed(node: Node) -> tuple[Node, ...]:
    """The operands inside a kink that a power above 1 irons out, as in ‖v‖² or max(0, z)²."""
    match node:
        case Power(base, Number(exponent)) if exponent > 1:
            round_norm = isinstance(base, Norm) and base.order not in (ONE, INFINITY)
            ramp = isinstance(base, Apply) and (
                base.function in ("abs", "relu") or ZERO in base.args
            )
            if round_norm or ramp or isinstance(base, WeightedNorm):
                return base.args
    return ()


def _own(node: Node) -> Iterator[Prose]:
    match node:
        case Apply(function, arguments) if kink := FUNCTIONS[function].kink:
            place = kink(*arguments)
            if not is_positive(tidy(minus(place.left, place.right))):
                yield _kink(place, node)
        case Norm(body, order) if order is ONE:
            yield _kink(Relation(body, "=", ZERO), node)
        case Norm(body, order) if order is INFINITY:
            yield Prose(
                "one entry of {} is the largest in size; at a tie, {} is not differentiable",
                body,
                node,
            )
        case Norm(body) | WeightedNorm(body):
            yield Prose("{}; at 0 the norm is not differentiable", Relation(body, "!=", ZERO))
        case Indicator():
            for test in node.args:
                apart = Relation(test.left, "!=", test.right)
                yield Prose("{}; where the cases meet, the cost may not be differentiable", apart)
        case Apply() if logs_a_product(node):
            yield Prose("each factor of the product is positive")


def _kink(place: Relation, node: Node) -> Prose:
    apart = Relation(place.left, "!=", place.right)
    everywhere = not place.is_scalar or any(isinstance(name, Index) for name in place.free)
    where = " in every entry" if everywhere else ""
    name = node.function if isinstance(node, Apply) else "the 1-norm"
    return Prose("{}{}; at equality, {} is not differentiable", apart, where, name)


def invertibility(*formulas: Node) -> Iterator[Prose]:
    """That each inverted matrix is invertible, unless the assumptions already say so."""
    for node in walk(*formulas):
        match node:
            case MatrixPower(base, Number(exponent)) if exponent < 0 and not is_invertible(
                tidy(base)
            ):
                yield Prose("{} is invertible", base)
