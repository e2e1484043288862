"""Algebra on formulas: tidy, collect, factor, and move between index and matrix form."""

from symgrad.algebra.expansion import expand
from symgrad.algebra.keys import ratio, same
from symgrad.algebra.measure import ink, is_negative, shortest
from symgrad.algebra.parts import apart_from, column, entry, row, take, unit
from symgrad.algebra.properties import (
    has_full_column_rank,
    is_invertible,
    is_nonnegative,
    is_positive,
    is_positive_definite,
    is_positive_semidefinite,
    is_symmetric,
)
from symgrad.algebra.simplification import simplifications, simplify
from symgrad.algebra.stacking import effort, stack, vectorise
from symgrad.algebra.terms import Term, factorise, terms_of
from symgrad.algebra.tidying import inner, negated, tidy, total, transposed
