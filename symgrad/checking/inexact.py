"""The exact claims behind "+ const", "+ o(‖h‖)" and "±"."""

from symgrad.checking.document_context import DocumentContext
from symgrad.checking.judging import WrittenClaim
from symgrad.notation import Syntax


def made_exact(claim: WrittenClaim, knowledge: DocumentContext) -> WrittenClaim | None:
    sides = [claim.left[0], claim.right[0]]
    stripped = [knowledge.without_constant(side) for side in sides]
    if stripped != sides:
        return same_gradient(WrittenClaim(stripped[:1], "=", stripped[1:]), knowledge)
    found = _to_first_order(sides) or _up_to_sign(sides)
    return WrittenClaim(found[:1], "=", found[1:], found[0]) if found else None


def same_gradient(claim: WrittenClaim, knowledge: DocumentContext) -> WrittenClaim | None:
    """That the sides are equal up to a constant."""
    sides = claim.left[0], claim.right[0]
    variables = [sides[0].over("name", text=text) for text in knowledge.scope.variables]
    if not variables:
        return None
    by = sides[0].over("list", *variables) if variables[1:] else variables[0]
    left, right = (side.over("derivative", side, by, text="nabla") for side in sides)
    return WrittenClaim([left], "=", [right], left)


def _to_first_order(sides: list[Syntax]) -> list[Syntax] | None:
    """The sides have the same value and slope at h = 0."""
    steps = [_step_of_remainder(side) for side in sides]
    step = steps[0] or steps[1]
    if step is None:
        return None
    zero = step.over("number", text="0")
    direction = step.over("name", text="direction")
    found = []
    for side, has_remainder in zip(sides, steps, strict=True):
        side = side.with_args(*side.args[:-1]) if has_remainder else side
        tangent = side.over("plus", side, side.over("directional", side, direction, step))
        found.append(side.over("at", tangent, step, zero))
    return found


def _step_of_remainder(side: Syntax) -> Syntax | None:
    """The h of a last term o(‖h‖) or O(‖h‖²)."""
    last = side.args[-1] if side.op == "plus" else side
    if side.op != "plus" or last.op != "times" or len(last.args) != 2 or len(last.letters) != 2:
        return None
    size = last.args[1].bare
    is_square = size.op == "power" and size.args[1].is_number("2")
    if last.args[0].spelling != ("O" if is_square else "o") or (size.op == "power") != is_square:
        return None
    return next((part for part in size.walk() if part.spelling), None)


def _up_to_sign(sides: list[Syntax]) -> list[Syntax] | None:
    """x = ±a says that x² = a²."""
    left, right = sides
    two = left.over("number", text="2")
    return [s.over("power", s, two) for s in (left, *right.args)] if right.op == "±" else None
