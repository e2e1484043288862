"""Many corners around a nonlinear model, by a linear programme for each step of a trust region."""

from collections.abc import Iterator

import numpy as np

from symgrad.errors import Unsupported
from symgrad.minimise.backends.backend import Backend
from symgrad.minimise.backends.highs import linearised_minimum
from symgrad.minimise.constrained.form import Form
from symgrad.minimise.constrained.kkt import Candidate
from symgrad.minimise.constrained.matrices import inverse_sizes, row_sums
from symgrad.minimise.constrained.searching import searched
from symgrad.minimise.curvature import Array
from symgrad.minimise.options import Options
from symgrad.minimise.program import Program
from symgrad.minimise.run import Run

_MANY = 100  # corners
_MAX_STEPS = 200
_NEAR = 1e-7  # the share of the cost left to gain, below which Newton's method may finish


def _proposals(form: Form, start: Array) -> Iterator[Candidate]:
    """With no constraints of the user's, any completed point is feasible: its cost judges it."""
    point, own = start, np.arange(form.size) < form.own
    radius = float(np.abs(form.gaps(start)).sum()) or 1.0
    for _ in range(_MAX_STEPS):
        here = Candidate(form, point)
        reach = np.where(own, radius * inverse_sizes(row_sums(here.jacobian.T)), np.inf)
        if (aim := linearised_minimum(form, point, reach)) is None:
            return
        gain = float(form.gradient(point) @ (point - aim.point))
        if gain <= _NEAR * abs(here.value):
            yield aim
        if gain <= 1e-14 * abs(here.value):
            return
        there = form.completed(aim.point[: form.own])
        share = (here.value - form.value(there)) / gain if form.is_defined(there) else -1
        used = radius * float((np.abs(aim.point - point) / reach).max())
        radius = max(radius, 2 * used) if share > 0.75 else used if share > 0.25 else used / 4
        point = there if share > 1e-4 else point


def _successive(program: Program, start: Array, options: Options) -> Run:
    return searched(program, program.form, _proposals, start, program.form.is_convex)


def _reason(program: Program) -> str | None:
    if program.constraints or not program.needs_a_form:
        return None
    form = program.form
    if form.size - form.own > _MANY and form.cost.degree <= 1:
        return "there are many kinks, and the problem is not known to be convex"
    return None


def _require(program: Program) -> None:
    if program.constraints or not program.form.meanings:
        raise Unsupported("The method slp needs kinks, and takes only bounds. Use the method auto.")


SUCCESSIVE = Backend("slp", "successive linear programmes", _successive, _reason, _require)
