"""Letters in place of large fixed sizes, so that a 60000 × 784 problem is tried at small ones.

The original is an instance of the general claim, so it holds if that does. If the general claim
fails, nothing is learnt.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from symgrad.errors import SymgradError
from symgrad.expr import (
    Name,
    Node,
    Number,
    Quotient,
    Relation,
    Times,
    offset,
    size,
    transform,
)

MAX_KEPT = 12
MAX_SMALL = 4  # 783, 2/784 and 1/1568 are all read as formulas in 784


def generalised(formulas: Sequence[Node]) -> tuple[list[Node], list[Relation]] | None:
    """The formulas with letters for large sizes, and facts that keep those sizes in order."""
    names = frozenset().union(*(formula.free for formula in formulas))
    counts = {n.value for name in names for n in name.shape if isinstance(n, Number)}
    if max(counts, default=1) <= MAX_KEPT:
        return None
    letters: dict[Fraction, Name] = {}
    for count in sorted(counts):
        if count > MAX_KEPT and _in_letters(count, letters) is None:
            letters[count] = size(f"size {count}")

    def change(node: Node) -> Node:
        if isinstance(node, Number):
            return _in_letters(node.value, letters) or _scaled(node.value, letters) or node
        if type(node) is Name and not node.is_scalar:
            rows, columns = (offset(change(count)) for count in node.shape)
            return Name(node.text, (rows, columns), node.traits, node.look)
        return node

    kept = Number(max((count for count in counts if count <= MAX_KEPT), default=1))
    order = [Relation(b, ">", a) for a, b in pairwise([kept, *letters.values()])]
    try:
        return list(transform(_Together(*formulas), change).args), order
    except SymgradError:  # an explicit matrix keeps its size, and so no longer fits
        return None


class _Together(Node):
    """Several formulas as one, so that they are rewritten in one pass."""


def _in_letters(value: Fraction, letters: dict[Fraction, Name]) -> Node | None:
    for count, letter in letters.items():
        if value > MAX_KEPT and value.denominator == 1 and abs(value - count) <= 1:
            return offset(letter, Number(value - count))
    return None


def _scaled(value: Fraction, letters: dict[Fraction, Name]) -> Node | None:
    for count, letter in letters.items() if value and not _is_small(Fraction(value)) else ():
        if _is_small(ratio := Fraction(value) / count):
            return Times(Number(ratio), letter)
        if _is_small(ratio := Fraction(value) * count):
            return Quotient(Number(ratio), letter)
    return None


def _is_small(ratio: Fraction) -> bool:
    return max(abs(ratio.numerator), ratio.denominator) <= MAX_SMALL
