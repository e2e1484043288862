"""A user's numbers and arrays as exact formulas."""

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import Any

import sympy

from symgrad.errors import USE_FLOATS, DataError, LimitError
from symgrad.expr import MAX_NUMBER_BITS, Blocks, Node, Number
from symgrad.expr.sympy_bridge.incoming import from_sympy

MAX_ENTRIES = 10_000


def literal(value: Any) -> Node:
    """A number, or a list or array of them. A flat list is a column, and 0.1 is exactly 1/10."""
    if isinstance(value, sympy.MatrixBase):
        value = value.tolist()
    if not _is_sequence(value):
        return _cell(value)
    rows = [list(row) if _is_sequence(row) else [row] for row in _items(value)]
    if len({len(row) for row in rows}) != 1 or not rows[0]:
        raise DataError("An array needs at least one entry, and the same number in every row.")
    if len(rows) * len(rows[0]) > MAX_ENTRIES:
        raise _too_many()
    cells = [[_cell(entry) for entry in row] for row in rows]
    return cells[0][0] if len(cells) == len(cells[0]) == 1 else Blocks(cells)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _items(value: Any) -> Iterable[Any]:
    if len(value) > MAX_ENTRIES:
        raise _too_many()
    # Going through a DataFrame gives its headers, and going through a np.matrix never ends.
    return value.__array__() if hasattr(value, "__array__") else value


def _too_many() -> LimitError:
    return LimitError(
        f"An array of more than {MAX_ENTRIES:,} entries is too large to work out exactly.",
        USE_FLOATS,
    )


def _cell(value: Any) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, sympy.Expr):
        return from_sympy(value)
    if getattr(value, "ndim", None) == 0:
        value = bool(value) if value.dtype.kind == "b" else value[()]
    if isinstance(value, Rational):
        return Number(Fraction(int(value.numerator), int(value.denominator)))
    if isinstance(value, Real | Decimal) and (written := Decimal(str(value))).is_finite():
        if abs(written.adjusted()) > MAX_NUMBER_BITS:
            raise LimitError(f"The number {written} has too many digits to work with exactly.")
        return Number(Fraction(written), decimal=True)
    raise DataError(
        f"{repr(value)[:40]} is not a finite real number. "
        "Give a number, a list of numbers, or a list of rows."
    )
