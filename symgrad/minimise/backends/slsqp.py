"""Smooth constraints, by SciPy's SLSQP, or by its trust-constr if that fails or is too slow."""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from symgrad.minimise.backends.backend import Backend
from symgrad.minimise.constrained.form import Form
from symgrad.minimise.constrained.kkt import Candidate
from symgrad.minimise.constrained.matrices import dense, inverse_sizes, row_sums, scaled
from symgrad.minimise.constrained.searching import inner_start, searched
from symgrad.minimise.curvature import Array
from symgrad.minimise.options import Options
from symgrad.minimise.program import Program
from symgrad.minimise.run import Path, Run

MAX_DENSE = 700  # unknowns, as each step of SLSQP takes their cube
_MAX_STEPS = 500
_BINDING = 1e-5  # a scaled gap this small counts as closed
_PRECISIONS = (1e-6, 1e-10, 1e-12, 1e-12)  # of each round, which is scaled where the last one ended

Watcher = Callable[[Array], None]


class _Scaled:
    """The form in units in which the unknowns and the gradients are about 1 at a point."""

    def __init__(self, form: Form, point: Array) -> None:
        limits, self.form = form.limits, form
        span = limits.upper - limits.lower
        self.units = np.minimum(np.maximum(np.abs(point), 1.0), np.where(span > 0, span, 1.0))
        jacobian = scaled(np.ones(len(form.equal)), form.jacobian(point), self.units)
        # A gradient that happens to vanish here says nothing of the row's size.
        self.rows = inverse_sizes(np.maximum(row_sums(jacobian), 1e-2 * np.abs(form.gaps(point))))
        self.worth = float(np.abs(form.gradient(point) * self.units).max()) or 1.0
        self.start, self.base = point / self.units, form.value(point)
        self.lower, self.upper = limits.lower / self.units, limits.upper / self.units
        for wall, inwards in ((self.lower, 1e-10), (self.upper, -1e-10)):
            finite = np.isfinite(wall)
            if finite.any() and not form.is_defined(self.point(np.where(finite, wall, self.start))):
                wall += inwards * (span > 0)  # as for p log p, which has no slope at 0

    def point(self, scaled_point: Array) -> Array:
        return self.form.limits.clip(scaled_point * self.units)

    def value(self, at: Array) -> float:
        value = (self.form.value(self.point(at)) - self.base) / self.worth
        return value if math.isfinite(value) else 1e30  # a line search backs away from this

    def gradient(self, at: Array) -> Array:
        return np.nan_to_num(self.form.gradient(self.point(at))) * self.units / self.worth

    def gaps(self, at: Array) -> Array:
        return np.nan_to_num(self.rows * self.form.gaps(self.point(at)), nan=1e30)

    def jacobian(self, at: Array) -> Any:
        return scaled(self.rows, self.form.jacobian(self.point(at)), self.units)

    def hessian(self, at: Array, weights: Array) -> Any:
        whole = self.form.hessian(self.point(at), self.worth * self.rows * weights)
        return scaled(self.units / self.worth, whole, self.units)

    def balancing(self, at: Array) -> Array:
        """The multipliers with which the binding rows and bounds best cancel the gradient."""
        from scipy.optimize import lsq_linear

        equal, multipliers = self.form.equal, np.zeros(len(self.form.equal))
        binding, walls = equal | (self.gaps(at) > -_BINDING), np.eye(len(at))
        pulls = np.vstack(
            [
                np.nan_to_num(dense(self.jacobian(at))[binding]),
                -walls[at < self.lower + _BINDING],
                walls[at > self.upper - _BINDING],
            ]
        )
        least = np.zeros(len(pulls))
        least[np.flatnonzero(equal[binding])] = -np.inf
        if binding.any():
            found = lsq_linear(pulls.T, -self.gradient(at), (least, np.inf), "bvls")
            multipliers[binding] = found.x[: binding.sum()]
        return multipliers

    def candidate(self, at: Array, multipliers: Array) -> Candidate:
        return Candidate(self.form, self.point(at), self.worth * self.rows * multipliers)


def _by_slsqp(form: Form, start: Array, precision: float, steps: int, watch: Watcher) -> Candidate:
    from scipy.optimize import Bounds, minimize

    view, equal = _Scaled(form, start), form.equal
    constraints = [
        {
            "type": kind,
            "fun": lambda at, rows=rows: -view.gaps(at)[rows],
            "jac": lambda at, rows=rows: -np.nan_to_num(dense(view.jacobian(at))[rows]),
        }
        for kind, rows in (("eq", equal), ("ineq", ~equal))
        if rows.any()
    ]
    found = minimize(
        view.value,
        view.start,
        jac=view.gradient,
        method="SLSQP",
        bounds=Bounds(view.lower, view.upper),
        constraints=constraints,
        callback=lambda at: watch(view.point(at)),
        options={"maxiter": steps, "ftol": precision},
    )
    if "multipliers" not in found:  # before SciPy 1.16, or if the bounds fix every unknown
        return view.candidate(found.x, view.balancing(found.x))
    multipliers = np.zeros(len(equal))
    multipliers[np.argsort(~equal, kind="stable")] = found.multipliers
    return view.candidate(found.x, multipliers)


def _by_trust_region(form: Form, start: Array, steps: int, watch: Watcher) -> Candidate:
    from scipy.optimize import Bounds, NonlinearConstraint, minimize

    view, nothing = _Scaled(form, start), np.zeros(len(form.equal))
    rows = NonlinearConstraint(
        view.gaps,
        np.where(form.equal, 0, -np.inf),
        0,
        view.jacobian,
        lambda at, weights: view.hessian(at, weights) - view.hessian(at, nothing),
    )
    room = np.minimum(1e-3, (view.upper - view.lower) / 2)
    try:
        found = minimize(
            view.value,
            np.clip(view.start, view.lower + room, view.upper - room),
            jac=view.gradient,
            hess=lambda at: view.hessian(at, nothing),
            method="trust-constr",
            bounds=Bounds(view.lower, view.upper, keep_feasible=room > 0),
            constraints=[rows] if len(nothing) else [],
            callback=lambda at, state: watch(view.point(at)),
            options={"maxiter": steps, "gtol": 1e-11, "barrier_tol": 1e-11, "xtol": 1e-12},
        )
    except (ValueError, np.linalg.LinAlgError):  # a derivative was not finite
        return Candidate(form, start)
    return view.candidate(found.x, found.v[0] if len(nothing) else nothing)


def proposals(form: Form, start: Array, watch: Watcher = lambda point: None) -> Iterator[Candidate]:
    point, feasible = start, False
    for precision in _PRECISIONS if form.size <= MAX_DENSE else ():
        with warnings.catch_warnings(action="ignore"):
            found = _by_slsqp(form, point, precision, _MAX_STEPS, watch)
        yield found
        if not form.is_defined(found.point) or found.extent > 1e20:
            break
        point, feasible = found.point, found.is_feasible
    # It is slow to give up, so it is kept from what looks infeasible or unbounded.
    if form.size > MAX_DENSE or (
        feasible and np.abs(point).max() < 1e9 * (1 + np.abs(start).max())
    ):
        with warnings.catch_warnings(action="ignore"):
            found = _by_trust_region(form, start, _MAX_STEPS, watch)
        yield found


def _slsqp(program: Program, start: Array, options: Options) -> Run:
    form, path = program.form, Path(start, program.value(start))

    def watch(point: Array) -> None:
        path.add(point[: form.own], program.value(point[: form.own]))

    if options.steps is not None:
        first = inner_start(program, form, start)
        with warnings.catch_warnings(action="ignore"):
            point = _by_slsqp(form, first, _PRECISIONS[1], options.steps, watch).point[: form.own]
        if path.steps >= options.steps:
            return Run(point, program.value(point), path, converged=False)
        start = point

    def search(searched_form: Form, first: Array) -> Iterator[Candidate]:
        own = partial(proposals, watch=watch) if searched_form is form else proposals
        return own(searched_form, first)

    return searched(program, form, search, start, form.is_convex, path)


def _reason(program: Program) -> str | None:
    if program.constraints:
        return "there are constraints, and their Jacobians are derived"
    if program.needs_a_form and program.form.meanings:
        return "each corner of the cost becomes an unknown with smooth constraints"
    return None


SLSQP = Backend("slsqp", "SciPy's SLSQP", _slsqp, _reason, takes_constraints=True)
