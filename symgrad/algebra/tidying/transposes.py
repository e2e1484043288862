"""Transposes, and the inner products that are written with them."""

from symgrad.algebra.keys import same
from symgrad.algebra.measure import ink, memoised
from symgrad.algebra.parts import ENTRYWISE
from symgrad.algebra.terms import factorise
from symgrad.algebra.tidying.engine import tidies
from symgrad.expr import (
    Hadamard,
    Inner,
    MatrixPower,
    Node,
    Plus,
    Quotient,
    Sum,
    Table,
    Times,
    Total,
    Transpose,
    ones,
    times,
    transpose,
)


@memoised
def transposed(node: Node) -> Node:
    """The transpose of a tidy formula, moved inside wherever that is no longer."""
    if node.is_scalar:
        return node
    match node:
        case Times() | Quotient() if (term := factorise(node)).chain != (node,):
            flipped = [transposed(link) for link in reversed(term.chain)]
            return (term.scalar * factorise(times(*flipped))).node
        case MatrixPower(base, exponent) if ink(transposed(base)) <= ink(base):
            return MatrixPower(base if same(transposed(base), base) else transposed(base), exponent)
        case Sum(body, index):
            return Sum(transposed(body), index)
        case Table() if len(node.bound) == 2:
            return Transpose(node)
    if isinstance(node, ENTRYWISE) and not node.is_column:
        if node.is_matrix and same(Transpose(node), node):
            return node
        inside = node.with_args(map(transposed, node.args))
        brackets = 2 * isinstance(node, Plus | Hadamard)
        return inside if ink(inside) + brackets < ink(Transpose(node)) else Transpose(node)
    return transpose(node)


def inner(left: Node, right: Node) -> Node:
    """⟨left, right⟩, as a product where both are vectors."""
    if left.is_matrix:
        return Inner(left, right)
    return times(left, transpose(right)) if left.is_row else times(transpose(left), right)


def total(node: Node) -> Node:
    """The sum of all entries, as 1ᵀv for a vector."""
    if node.is_matrix:
        return Total(node)
    return inner(ones(node.shape), node)


tidies(Transpose)(lambda node: transposed(node.body))
