"""Stock SymPy in and out, and Python's numbers in. No text is ever handed to SymPy to parse."""

from symgrad.expr.stock.incoming import from_sympy, given_from_sympy
from symgrad.expr.stock.literals import literal
from symgrad.expr.stock.outgoing import to_sympy
from symgrad.expr.stock.scalars import Scalars
