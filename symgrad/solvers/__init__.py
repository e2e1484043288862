"""Numeric minimisation, fed only by derived formulas.

`stated` turns a problem and its arrays into a `Task`, and `regression` does so for a model and its
columns. `methods` chooses how to minimise a task, and knows nothing of formulas.
"""

from symgrad.solvers.objective import objective
