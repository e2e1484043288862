"""The kinks that a solver can rest on: those of abs, max, min, relu and norms."""

from collections.abc import Collection

from symgrad import expr as ex
from symgrad.analysis import exposed, kinks_of
from symgrad.expr import Node


def corners_in(root: Node, variables: Collection[ex.Name]) -> list[Node]:
    """But for those that the formula around them irons out."""
    parts = exposed(root, lambda node: not node.free.isdisjoint(variables))
    return [node for node in parts if _is_corner(node)]


def _is_corner(node: Node) -> bool:
    if isinstance(node, ex.Apply):
        return ex.FUNCTIONS[node.function].ramp and any(kinks_of(node))
    return isinstance(node, ex.Norm) or nuclear_body(node) is not None


def nuclear_body(node: Node) -> Node | None:
    """X, if the node is the sum of its singular values, tr((XᵀX)^½)."""
    match node:
        case ex.Trace(ex.MatrixPower(ex.Times(args=(left, right)), exponent)):
            is_root = isinstance(exponent, ex.Number) and exponent.value == ex.HALF.value
            return right if is_root and left is ex.transpose(right) else None
    return None
