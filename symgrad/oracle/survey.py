"""What some formulas ask of the samples that they are tried on."""

from collections.abc import Iterable
from fractions import Fraction

from symgrad.expr import (
    FUNCTIONS,
    ONE,
    TWO,
    Apply,
    Column,
    Derivative,
    Directional,
    Index,
    Indicator,
    Integral,
    Limit,
    MatrixPower,
    Name,
    Node,
    Norm,
    Number,
    Part,
    Plus,
    Power,
    Times,
    Trait,
    length,
    offset,
)
from symgrad.oracle.claims import Claim

# How many steps of precision each costs. A limit may divide by the square of its step.
_ORDERS = {Derivative: 1, Directional: 1, Limit: 2, Integral: 1}
MAX_REACH = 1000


class Survey:
    def __init__(self, roots: Iterable[Node]) -> None:
        self.orders: dict[Node, int] = {}  # how deeply differences nest in each node
        self.branching: set[Node] = set()  # those that can be right in one region only
        self.sizes: dict[Name, None] = {}  # in order of appearance
        self.needs: dict[Claim, None] = {}  # what the sizes must satisfy
        self.reach = 1.0  # the largest number that a branch or a domain may turn on
        self.longest = 1  # the largest dimension that is given as a number
        for root in roots:
            self.order(root)

    def order(self, node: Node) -> int:
        found = self.orders.get(node)
        if found is None:
            kind = type(node)
            found = max(map(self.order, node.args), default=0) + _ORDERS.get(kind, 0)
            self.orders[node] = found
            branches = _branches(node)
            if branches or (kind is Apply and FUNCTIONS[node.function].domain != "real"):
                self._note_thresholds(node)
            if branches or not self.branching.isdisjoint(node.args):
                self.branching.add(node)
            self._note_sizes(node)
        return found

    def _note_thresholds(self, node: Node, levels: int = 3) -> None:
        if isinstance(node, Number):
            self.reach = max(self.reach, float(min(abs(node.value), Fraction(MAX_REACH))))
        for arg in node.args if levels else ():
            self._note_thresholds(arg, levels - 1)

    def _note_sizes(self, node: Node) -> None:
        rows, columns = node.shape
        if isinstance(node, Index):
            self._note_dimension(length(node))
        elif isinstance(node, Name) and node.traits:
            if Trait.SIZE in node.traits:
                self.sizes[node] = None
            if node.assumed(Trait.FULL_COLUMN_RANK) and not node.is_row:
                self._need(rows, columns)
            if node.assumed(Trait.FULL_ROW_RANK):
                self._need(columns, rows)
        elif isinstance(node, Part):
            across = type(node) is Column or node.base.is_row and len(node.indices) == 1
            counts = node.base.shape[across:]
            for index, origin, count in zip(node.indices, node.origins, counts, strict=False):
                if isinstance(index, Number):
                    self._need(count, Number(index.value - origin + 1))
        for count in node.shape:
            if count is not ONE and count not in self.sizes:
                self._note_dimension(count)

    def _note_dimension(self, count: Node) -> None:
        if isinstance(count, Number):
            self.longest = max(self.longest, int(count.value))
        elif isinstance(count, Name) and not isinstance(count, Index):
            self.sizes[count] = None
        else:
            names = sorted(count.free, key=lambda name: name.text)
            self.sizes.update(dict.fromkeys(n for n in names if not isinstance(n, Index)))
            self._need(offset(count), TWO if isinstance(count, Plus) and len(names) == 1 else ONE)

    def _need(self, count: Node, least: Node) -> None:
        free = count.free | least.free
        if free and count is not least and not any(isinstance(name, Index) for name in free):
            self.needs[Claim(count, ">=", least)] = None


def _branches(node: Node) -> bool:
    """Whether a node has kinks, jumps or several branches, as |x|, √(x²) and arcsin(sin x) do."""
    if isinstance(node, Apply):
        return FUNCTIONS[node.function].kink is not None or node.function.startswith("arc")
    if isinstance(node, Power | MatrixPower):
        whole = isinstance(node.exponent, Number) and node.exponent.value.denominator == 1
        return not whole and bool(node.base.free) and not _on_indices(node.exponent)
    if isinstance(node, Norm):
        factors = node.body.args if isinstance(node.body, Times) else (node.body,)
        return node.order is not TWO or any(f.is_scalar and f.free for f in factors)
    if isinstance(node, Indicator):
        return not _on_indices(node)
    return isinstance(node, Name) and node.is_scalar and bool(node.traits & _TWO_VALUED)


def _on_indices(node: Node) -> bool:
    return bool(node.free) and all(name.assumed(Trait.WHOLE) for name in node.free)


_TWO_VALUED = {Trait.BINARY, Trait.SIGN}
