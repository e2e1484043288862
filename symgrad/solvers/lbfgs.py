"""SciPy's L-BFGS-B on the derived gradient."""

import math
from typing import Any

import numpy as np

from symgrad.solvers.curvature import Array
from symgrad.solvers.position import length
from symgrad.solvers.run import Path, Run, Task, not_finite

MAX_STEPS = 20_000
_CLOSE_ENOUGH = 1e-6  # of the first gradient, where no Hessian can judge


def lbfgs(task: Task, start: Array, tolerance: float, cap: int | None) -> Run:
    """Run until the gradient has shrunk by `tolerance`, or the cost stops falling."""
    from scipy.optimize import Bounds, minimize

    limits = task.limits
    first_value, first_slope = task.value(start), task.slope(start)
    if not math.isfinite(first_value + first_slope.sum()):
        raise not_finite(task, start)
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
        value, gradient = task.cost.slope(joined(halves))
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
    arrived = length(task.slope(point)) <= _CLOSE_ENOUGH * length(first_slope)
    return Run(point, task.value(point), path, arrived)
