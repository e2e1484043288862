"""Conditions that random points meet by themselves, and that a reader should still be told."""

from symgrad.expr import (
    FUNCTIONS,
    ONE,
    TWO,
    ZERO,
    Apply,
    Derivative,
    Directional,
    MatrixPower,
    Name,
    Node,
    Norm,
    Number,
    Power,
    Prose,
    Relation,
    Trait,
    walk,
)


def provisos(*formulas: Node) -> tuple[Prose, ...]:
    """Which matrices must be invertible, and which kinks a derivative must keep away from."""
    nodes = list(walk(*formulas))
    found = [Prose("{} is invertible", node.base) for node in nodes if _inverts(node)]
    bodies = [node.body for node in nodes if isinstance(node, Derivative | Directional)]
    inside = list(walk(*bodies))
    squared = {node.base for node in inside if isinstance(node, Power) and node.exponent is TWO}
    kinks = [_kink(node) for node in inside if node not in squared and node.free]
    found += [Prose("away from the kink at {}", kink) for kink in kinks if kink is not None]
    return tuple(dict.fromkeys(found))


def _inverts(node: Node) -> bool:
    if not (isinstance(node, MatrixPower) and isinstance(node.exponent, Number) and node.base.free):
        return False
    declared = isinstance(node.base, Name) and node.base.assumed(Trait.INVERTIBLE)
    return node.exponent.value < 0 and not declared


def _kink(node: Node) -> Relation | None:
    if isinstance(node, Norm) and node.order in (ONE, TWO):
        return Relation(node.body, "=", ZERO)
    if isinstance(node, Apply) and (kink := FUNCTIONS[node.function].kink):
        positive = all(isinstance(a, Name) and a.assumed(Trait.POSITIVE) for a in node.args)
        return None if positive and len(node.args) == 1 else kink(*node.args)
    return None
