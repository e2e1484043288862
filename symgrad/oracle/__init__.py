"""The independent judge of "are these two equal?".

It knows no rule of calculus or algebra. It draws seeded points, evaluates both sides there in high
precision, and takes derivatives by differences.
"""

from symgrad.oracle.compiled import Point, float_points, floats_agree, verify_function
from symgrad.oracle.counterexample import Counterexample, exact_value
from symgrad.oracle.implication import follows
from symgrad.oracle.judge import Comparison, Doubt, compare, holds
from symgrad.oracle.quick_filter import QuickFilter
from symgrad.oracle.sizes import generalised
from symgrad.oracle.verification import verify
