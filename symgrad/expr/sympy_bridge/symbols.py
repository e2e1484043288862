"""What the symbols of a stock SymPy expression are as names: spelling, shape and origin."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import sympy
from sympy.concrete.expr_with_intlimits import ExprWithIntLimits
from sympy.matrices.expressions.matexpr import MatrixElement

from symgrad.errors import ShapeError, Unsupported

Stock = Any
Span = tuple[Stock, Stock]  # the lowest and the highest index on one axis


def spelling(symbol: Stock) -> str:
    """The plain text of a symbol's name: "\\theta_{0}" and "θ_0" are both "theta_0"."""
    text = "".join(map(_letter, re.sub(r"[\\{}]", "", symbol.name))).lstrip("_")
    if not re.fullmatch(r"[^\W\d]\w*", text):
        raise Unsupported(
            f"The SymPy symbol {symbol.name[:40]!r} cannot be a name. "
            "Use letters, digits and underscores."
        )
    return re.sub(r"^([Ll])amda", r"\1ambda", text)


def _letter(character: str) -> str:
    match unicodedata.name(character, "").lower().split():
        case ["greek", case, "letter", name]:
            return name.title() if case == "capital" else name
    return character


class SymbolShapes:
    """Which symbols are sizes, and how far the indices of each array run."""

    def __init__(self, expression: Stock) -> None:
        self.spans: dict[Stock, list[Span]] = {}
        for base, spans in _picks(expression, {}):
            before = self.spans.get(base, spans)
            if len(before) != len(spans) or len(spans) > 2:
                raise ShapeError(f"{base} needs the same number of indices throughout: one or two.")
            self.spans[base] = [_hull(*pair) for pair in zip(before, spans, strict=True)]
        bounds = [span[1:] for s in expression.atoms(ExprWithIntLimits) for span in s.limits]
        shapes = [m.shape for m in expression.atoms(sympy.MatrixExpr)]
        shapes += [base.shape for base in self.spans if base.shape]
        self.sizes = sympy.Tuple(*bounds, *shapes).free_symbols

    def origins(self, base: Stock) -> list[int]:
        """SymPy counts from 0, but people also write sums from 1 to n over n entries."""
        if base.shape:
            reaches = zip(self.spans[base], base.shape, strict=True)
            return [int(high == count) for (_, high), count in reaches]
        return [int(not (low.is_number and low <= 0)) for low, _ in self.spans[base]]

    def shape(self, base: sympy.IndexedBase) -> list[Stock]:
        if base not in self.spans:
            raise ShapeError(f"The indexed base {base} is used without an index.")
        reaches = zip(self.spans[base], self.origins(base), strict=True)
        counts = list(base.shape or [high + 1 - origin for (_, high), origin in reaches])
        return [*counts, sympy.S.One][:2]


def _picks(expression: Stock, ranges: dict[Stock, Span]) -> Iterator[tuple[Stock, list[Span]]]:
    if isinstance(expression, ExprWithIntLimits):
        ranges = dict(ranges)
        for index, first, last in reversed(expression.limits):
            ranges[index] = _span(first, ranges)[0], _span(last, ranges)[1]
    if isinstance(expression, sympy.Indexed | MatrixElement):
        yield expression.args[0], [_span(index, ranges) for index in expression.args[1:]]
    for arg in expression.args:
        yield from _picks(arg, ranges)


def _span(index: Stock, ranges: dict[Stock, Span]) -> Span:
    falls = {i: bool(index.coeff(i).is_negative) for i in ranges}
    low, high = (
        index.xreplace({i: span[upper != falls[i]] for i, span in ranges.items()})
        for upper in (False, True)
    )
    return low, high


def _hull(one: Span, other: Span) -> Span:
    return min(one[0], other[0], key=_reach), max(one[1], other[1], key=_reach)


def _reach(bound: Stock) -> Stock:
    """A bound's value when every size is large."""
    return bound.xreplace(dict.fromkeys(bound.free_symbols, sympy.Integer(10**6)))
