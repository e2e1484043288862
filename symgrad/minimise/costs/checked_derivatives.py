"""Derivatives for the solvers, which the oracle has checked before any data meets them."""

from functools import lru_cache

from symgrad import oracle
from symgrad.algebra import terms_of
from symgrad.calculus import derivative
from symgrad.errors import VerificationError
from symgrad.expr import Derivative, Name, Node, Relation, plus, zeros


@lru_cache(maxsize=4096)
def checked_derivative(node: Node, variable: Name, facts: tuple[Relation, ...] = ()) -> Node:
    pending = Derivative(node, variable)
    if variable not in node.free:
        return zeros(pending.shape)
    if node.is_scalar:  # so that a sum of many terms is not read once for each of its parameters
        pending = Derivative(plus(*(t for t in terms_of(node) if variable in t.free)), variable)
    found = derivative(pending.body, variable)
    comparison = oracle.compare(pending, found, facts)
    if comparison.different:
        raise VerificationError(
            f"symgrad's own derivative by {variable} failed the numeric check, so it solves "
            "nothing with it. This is a fault in symgrad: please report the formula."
        )
    if not comparison.equal:
        raise VerificationError(
            f"symgrad could not check its derivative by {variable}, so it solves nothing with it: "
            f"{comparison.reason}.",
            code="unchecked",
        )
    return found
