"""SciPy's L-BFGS-B on the derived gradient, for more unknowns than a Hessian allows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from symgrad.minimise.backends.backend import Backend
from symgrad.minimise.backends.quadratic import prepared
from symgrad.minimise.backends.trust_region import TOLERANCE, TrustRegion
from symgrad.minimise.curvature import Array
from symgrad.minimise.iterate import length
from symgrad.minimise.options import Options
from symgrad.minimise.program import Program
from symgrad.minimise.run import Path, Run

MAX_STEPS = 20_000
_CLOSE_ENOUGH = 1e-6  # of an early gradient, where no Hessian can judge
_SCALE_STEPS = 10


def _lbfgs(program: Program, start: Array, options: Options) -> Run:
    dense = len(start) <= program.max_hessian
    if dense and program.cost.quadratic:
        program, _ = prepared(program, start)
    run = _by_scipy(program, start, options.tolerance or (1e-7 if dense else 1e-10), options.steps)
    if run.path.steps == options.steps:
        return replace(run, converged=False)
    if dense:
        here = program.position(run.point)
        run = TrustRegion(program, here, options.tolerance or TOLERANCE, path=run.path).run()
        run.why = ", and Newton's method finishes and confirms the result"
        return run
    if not program.limits.bounded and program.value(2 * run.point) < run.value:
        raise program.drift(run.point)
    if not run.converged:
        raise program.failure(
            f"L-BFGS stopped after {run.path.steps:,} steps with a gradient of length "
            f"{length(program.slope(run.point)):.3g}, short of a minimum. Rescale the data, or "
            "add a regulariser.",
            run.point,
        )
    return run


def _by_scipy(program: Program, start: Array, tolerance: float, cap: int | None) -> Run:
    """Run until the gradient has shrunk by `tolerance`, or the cost stops falling."""
    from scipy.optimize import Bounds, minimize

    limits = program.limits
    first_value, first_slope = program.value(start), program.slope(start)
    if not math.isfinite(first_value + first_slope.sum()):
        raise program.not_finite(start)
    path = Path(start, first_value)
    if cap == 0:
        return Run(start, first_value, path, converged=False)
    # A variable under |·| is split into a positive and a negative part, which is smooth.
    split, size = limits.weights > 0, len(start)
    weights = np.concatenate([limits.weights, limits.weights[split]])

    def parts(point: Array, opposite: Array) -> Array:
        return np.concatenate(
            [np.where(split, np.maximum(point, 0), point), np.maximum(-opposite[split], 0)]
        )

    def joined(halves: Array) -> Array:
        point = halves[:size].copy()
        point[split] -= halves[size:]
        return point

    def objective(halves: Array) -> tuple[float, Array]:
        value, gradient = program.cost.slope(joined(halves))
        if not math.isfinite(value + gradient.sum()):
            # SciPy's line search backs away from a high value, but gives up at an infinite one.
            return first_value + abs(first_value) + 1, np.zeros(len(halves))
        return value + weights @ halves, np.concatenate([gradient, -gradient[split]]) + weights

    def record(intermediate_result: Any) -> None:  # SciPy looks for this name
        path.add(joined(intermediate_result.x), intermediate_result.fun)
        if np.abs(intermediate_result.x).max() > far:
            raise StopIteration

    far = 1e12 * (1 + np.abs(start).max())  # SciPy would walk down an endless slope for long
    most, small = cap or MAX_STEPS, tolerance * np.abs(first_slope).max()
    found = minimize(
        objective,
        parts(start, start),
        method="L-BFGS-B",
        jac=True,
        bounds=Bounds(parts(limits.lower, limits.upper), parts(limits.upper, limits.lower)),
        callback=record,
        options={"maxiter": most, "maxfun": 20 * most, "ftol": 0, "gtol": small, "maxls": 50},
    )
    point = joined(found.x)
    left = length(program.slope(point))
    # From beside a saddle, the first gradient is itself tiny, and a later one sets the scale.
    earlier = path.arrays()[1][:_SCALE_STEPS]
    arrived = any(left <= _CLOSE_ENOUGH * length(program.slope(there)) for there in earlier)
    return Run(point, program.value(point), path, arrived)


def _reason(program: Program) -> str:
    return f"a Hessian of {program.size:,} unknowns at every step would be too slow"


LBFGS = Backend("lbfgs", "L-BFGS", _lbfgs, _reason)
