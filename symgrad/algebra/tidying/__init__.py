"""Housekeeping that needs no assumption: merge equal factors and like terms, keeping order."""

from symgrad.algebra.tidying import linear
from symgrad.algebra.tidying.engine import operands, tidy, with_operands
from symgrad.algebra.tidying.products import merged
from symgrad.algebra.tidying.sums import negated
from symgrad.algebra.tidying.transposes import inner, total, transposed
