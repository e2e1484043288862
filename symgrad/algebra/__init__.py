"""Algebra on formulas: tidy, collect, factor, and move between index and matrix form."""

from symgrad.algebra.expansion import expand
from symgrad.algebra.factoring import common_factor
from symgrad.algebra.identities import exponent_of
from symgrad.algebra.keys import ratio, same
from symgrad.algebra.measure import ink, is_negative, shortest
from symgrad.algebra.parts import (
    apart_from,
    at_least_zero,
    column,
    counts_with,
    entry,
    is_unit,
    origin_of,
    row,
    take,
    unit,
)
from symgrad.algebra.properties import (
    has_full_column_rank,
    is_invertible,
    is_nonnegative,
    is_positive,
    is_positive_definite,
    is_positive_semidefinite,
    is_symmetric,
)
from symgrad.algebra.rules import ALWAYS, rewrites, rewritten, rule
from symgrad.algebra.series import pick_term
from symgrad.algebra.simplification import RECOGNITION, simplifications, simplify
from symgrad.algebra.stacking import effort, stack, vectorise
from symgrad.algebra.terms import Factor, Term, factorise, is_ones, product, terms_of
from symgrad.algebra.tidying import inner, negated, operands, tidy, total, transposed, with_operands
