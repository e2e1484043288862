"""SymPy's scalar algebra on formulas. Whatever is not scalar arithmetic is held as a symbol."""

from collections.abc import Iterable

import sympy

from symgrad.errors import Unsupported
from symgrad.expr import Index, Name, Node, Norm, Number, Part, Times, Use, unfold
from symgrad.expr.sympy_bridge.incoming import from_sympy
from symgrad.expr.sympy_bridge.outgoing import ASSUMPTIONS, SCALAR_FORMS, Stock


class Scalars:
    """A two-way dictionary between scalar formulas and SymPy, in real symbols of its own.

    SymPy would take a held part for a constant, so none may depend on the names in `varying`.
    """

    def __init__(self, varying: Iterable[Name] = ()) -> None:
        self._varying = frozenset(varying)
        self._stock: dict[Node, Stock] = {}
        self._held: dict[Stock, Node] = {}

    def out(self, node: Node) -> Stock:
        if node not in self._stock:
            self._stock[node] = self._converted(node)
        return self._stock[node]

    def back(self, expression: Stock) -> Node:
        return from_sympy(expression, self._held)

    def _converted(self, node: Node) -> Stock:
        varies = not node.free.isdisjoint(self._varying)
        if all(arg.is_scalar for arg in node.args):
            if isinstance(node, Times):
                return sympy.Mul(*map(self.out, node.args))
            if type(node) in SCALAR_FORMS:
                return SCALAR_FORMS[type(node)](node, *map(self.out, node.args))
        if isinstance(node, Use) and varies:
            return self.out(unfold(node))
        if not node.is_scalar or (varies and not isinstance(node, Name)):
            raise Unsupported(f"{node} is beyond scalar algebra.")
        # Numbering the symbols as they come keeps SymPy's order close to the user's.
        symbol = sympy.Symbol(f"s{len(self._held):05}", real=True, **_assumptions(node))
        self._held[symbol] = node
        return symbol


def _assumptions(node: Node) -> dict[str, bool]:
    if isinstance(node, Index) and isinstance(node.first, Number) and node.first.value >= 0:
        return {"integer": True, "positive" if node.first.value else "nonnegative": True}
    if isinstance(node, Norm):
        return {"nonnegative": True}
    name = node.base if isinstance(node, Part) else node
    if not isinstance(name, Name):
        return {}
    return {word: True for trait, word in ASSUMPTIONS.items() if name.assumed(trait)}
