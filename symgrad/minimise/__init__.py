"""Numeric minimisation, fed only by derived formulas.

`program` turns a problem and its arrays into a `Task`. `methods` chooses how to minimise a task,
and knows nothing of formulas.
"""

from symgrad.minimise.bounds import Limits
from symgrad.minimise.checked_derivatives import checked_derivative
from symgrad.minimise.cost import Blend, Cost, Expansion, Local
from symgrad.minimise.curvature import Array, Curvature, triangular
from symgrad.minimise.descent import first_steps
from symgrad.minimise.exact_fractions import (
    Irrational,
    Quadratic,
    as_fraction,
    evaluate,
    fractions,
    weighted_products,
)
from symgrad.minimise.formula_cost import FormulaCost, derived_formulas
from symgrad.minimise.iterate import Iterate, length
from symgrad.minimise.methods import METHOD_NAMES, best_of, is_lower, minimise
from symgrad.minimise.options import Options
from symgrad.minimise.program import Program, objective
from symgrad.minimise.run import NoMinimum, Run, Solvable, Task
from symgrad.minimise.structure import degree, linear_part
from symgrad.minimise.unknowns import Unknowns, by_name
