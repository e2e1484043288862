"""Linear programmes, by HiGHS through SciPy."""

from collections.abc import Iterator

import numpy as np

from symgrad.errors import Unsupported
from symgrad.minimise.backends.backend import Backend
from symgrad.minimise.constrained.form import Form
from symgrad.minimise.constrained.kkt import Candidate
from symgrad.minimise.constrained.matrices import inverse_sizes, row_sums, scaled
from symgrad.minimise.constrained.searching import searched
from symgrad.minimise.curvature import Array
from symgrad.minimise.options import Options
from symgrad.minimise.program import Program
from symgrad.minimise.run import Run

_TOLERANCES = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


def proposals(form: Form, start: Array) -> Iterator[Candidate]:
    from scipy.optimize import linprog

    origin, equal = np.zeros(form.size), form.equal
    matrix, rows, units = form.jacobian(origin), np.ones(len(equal)), np.ones(form.size)
    # HiGHS drops tiny entries, and its tolerances are absolute.
    for _ in range(4):
        rows *= inverse_sizes(row_sums(scaled(rows, matrix, units)))
        units *= inverse_sizes(np.sqrt(row_sums(scaled(rows, matrix, units).T)))
    right = -rows * form.gaps(origin)
    size = np.median(np.abs(right[right != 0])) if right.any() else 1.0
    rows, units, right = rows / size, units * size, right / size
    matrix, cost = scaled(rows, matrix, units), form.gradient(origin) * units
    worth = np.abs(cost).max() or 1.0
    sides = [(matrix[np.flatnonzero(kind)], right[kind]) for kind in (~equal, equal)]
    bounds = np.column_stack([form.limits.lower, form.limits.upper]) / units[:, None]
    found = linprog(cost / worth, *sides[0], *sides[1], bounds=bounds, options=_TOLERANCES)
    if found.success:
        multipliers = np.zeros(len(equal))
        multipliers[~equal], multipliers[equal] = found.ineqlin.marginals, found.eqlin.marginals
        yield Candidate(form, found.x * units, -worth * rows * multipliers)


def _highs(program: Program, start: Array, options: Options) -> Run:
    return searched(program, program.form, proposals, start, convex=True)


def _reason(program: Program) -> str | None:
    if program.needs_a_form and program.form.is_linear and not program.form.meanings:
        return "the cost and the constraints are linear"
    return None


def _require(program: Program) -> None:
    if not program.form.is_linear:
        raise Unsupported("HiGHS needs a linear cost and linear constraints. Use the method auto.")


HIGHS = Backend("highs", "HiGHS", _highs, _reason, _require, takes_constraints=True)
