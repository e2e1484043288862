"""Choosing a method from the structure of the cost, and running it."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from symgrad.errors import Unsupported
from symgrad.minimise.cost import Expansion, Frozen
from symgrad.minimise.curvature import Array
from symgrad.minimise.descent import Descent
from symgrad.minimise.iterate import Iterate, length
from symgrad.minimise.options import Options
from symgrad.minimise.run import NoMinimum, Path, Run, Task, not_finite
from symgrad.minimise.sampling import by_sample
from symgrad.minimise.trust_region import TrustRegion

METHOD_NAMES = {
    "closed-form": "the closed form",
    "gd": "gradient descent",
    "newton": "Newton's method",
    "gauss-newton": "Gauss–Newton with Levenberg–Marquardt damping",
    "lbfgs": "L-BFGS",
}
_TOLERANCE = 1e-11
_MANY_ROWS = 100_000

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


def minimise(task: Task, start: Array, options: Options) -> Run:
    """A minimum, or the place where a capped run stopped. Anything else is an error."""
    method, why = choose(task, len(start), options)
    with np.errstate(all="ignore"):
        run = _METHODS[method](task, task.limits.clip(start), options)
    run.method, run.why = method, f"{why}{run.why}"
    return run


def best_of(task: Task, starts: Iterable[Array], options: Options) -> tuple[Run, list[Run]]:
    """The lowest minimum from any of the starts, and every run that reached one.

    A run that failed further down shows that none of them is the lowest, so its error stands.
    """
    runs, failures = [], []
    for start in starts:
        try:
            runs.append(minimise(task, start, options))
        except NoMinimum as stopped:
            failures.append(stopped)
    if not runs:
        raise failures[0]
    lowest = min(run.value for run in runs)
    best = next(run for run in runs if not is_lower(lowest, run))
    for failure in failures:
        with np.errstate(all="ignore"):
            if is_lower(task.value(failure.point), best):
                raise failure
    return best, runs


def is_lower(value: float, run: Run) -> bool:
    """Whether a cost is below the run's by more than rounding and tolerances explain."""
    noise = 100 * run.position.noise if run.position else 0
    return value < run.value - 1e-8 * abs(run.value) - noise - 1e-20


def choose(task: Task, size: int, options: Options) -> tuple[str, str]:
    """The method, and the reason for it."""
    cost, limits = task.cost, task.limits
    if options.descends:
        return "gd", "as asked"
    if options.method != "auto":
        _check_suits(task, size, options.method)
        return options.method, "as asked"
    if cost.quadratic and not limits.any and size <= task.max_hessian:
        return "closed-form", "the cost is quadratic in the parameters"
    if 5 * size > task.max_hessian:
        return "lbfgs", f"a Hessian of {size:,} unknowns at every step would be too slow"
    if limits.weights.any():
        return "newton", "the L1 term is smooth between its kinks, where parameters rest at 0"
    if cost.quadratic:
        return "newton", "the cost is quadratic, but bounds rule out the closed form"
    if cost.has_gauss_newton:
        return "gauss-newton", "the model is not linear in its parameters, and JᵀJ is at hand"
    return "newton", "the cost is not quadratic, and its Hessian is small"


def _check_suits(task: Task, size: int, method: str) -> None:
    if method == "closed-form" and not (task.cost.quadratic and not task.limits.any):
        cause = (
            "has bounds or an L1 term" if task.limits.any else "is not quadratic in its unknowns"
        )
        raise Unsupported(f"There is no closed form, as the cost {cause}. Use the method auto.")
    if method == "gauss-newton" and not (task.cost.has_gauss_newton or task.cost.quadratic):
        raise Unsupported("Gauss–Newton needs a sum of squares. Use the method newton or auto.")
    if method != "lbfgs" and size > task.max_hessian:
        raise Unsupported(
            f"The method {method} needs a Hessian, which for {size:,} unknowns is out of reach "
            "here. Use lbfgs."
        )


def _closed_form(task: Task, start: Array, options: Options) -> Run:
    """One Newton step from 0, then more with the same factor until rounding is all that is left."""
    frozen, here = _prepared(task, np.zeros(len(start)))
    path = Path(here.point, here.value)
    if task.cost.rows >= _MANY_ROWS and _loses_nothing(here):
        frozen = replace(task, cost=Expansion(here.local, here.point))
    # Of many minimisers, take the shortest.
    level = np.linalg.qr(here.bowl.directions(here.bowl.flat).T).Q
    here = frozen.position(here.target - level @ (here.target @ level))
    while (np.abs(here.step) > 1e-13 * np.abs(here.point)).any():
        if length(here.scale * here.step) <= 1e-14 * here.extent:
            break
        there = frozen.position(here.target)
        if not there.gain < 0.5 * here.gain:
            break
        here = there
    path.add(here.point, here.value)
    return Run.ending_at(task.confirmed(here), path)


def _loses_nothing(origin: Iterate) -> bool:
    """Whether the normal equations alone give the minimiser and the cost to about 12 digits."""
    values = origin.bowl.values
    return values[0] > 1e-3 * values[-1] and origin.gain < 0.999 * abs(origin.value)


def _prepared(task: Task, start: Array) -> tuple[Task, Iterate]:
    """A quadratic task whose Hessian is formed once and for all, and its start."""
    here = task.position(start)
    if not here.finite:
        raise not_finite(task, start)
    _require_a_floor(task, here)
    return replace(task, cost=Frozen(task.cost, here.curvature)), here


def _require_a_floor(task: Task, here: Iterate) -> None:
    """Refuse a quadratic cost that is unbounded below."""
    if task.limits.any:
        return
    bowl = here.bowl
    level = bowl.directions(bowl.flat)
    rounding = 1e-9 * length(here.slope / bowl.scale) + np.abs(level) @ here.slope_noise
    if bowl.negative.any() or (np.abs(level @ here.slope) > rounding).any():
        shape = (
            "curves downwards"
            if bowl.negative.any()
            else "slopes, with no curvature beyond rounding"
        )
        raise task.failure(
            f"The cost is unbounded below: it is quadratic, and in some direction it {shape}, so "
            "a stationary point could only be a saddle or a maximum. Check its signs, or add a "
            "regulariser or bounds.",
            here.point,
        )


def _second_order(task: Task, start: Array, options: Options, exact: bool) -> Run:
    tolerance = options.tolerance or _TOLERANCE
    if task.cost.quadratic:
        task, here = _prepared(task, start)
    elif options.steps is None and (run := by_sample(task, start, exact, tolerance, options.seed)):
        run.why = ", starting on a sample of the rows"
        return run
    else:
        here = task.position(start, exact)
    return TrustRegion(task, here, tolerance).run(options.steps)


def _newton(task: Task, start: Array, options: Options) -> Run:
    return _second_order(task, start, options, exact=True)


def _gauss_newton(task: Task, start: Array, options: Options) -> Run:
    return _second_order(task, start, options, exact=False)


def _descent(task: Task, start: Array, options: Options) -> Run:
    descent = Descent(task, start, options)
    if descent.expansion:
        _require_a_floor(task, descent.task.position(start))
    run = descent.run()
    rate = "the rate found by line search" if descent.searches else f"the rate {descent.rate:.6g}"
    chosen = not (descent.searches or options.learning_rate)
    run.why = f", with {rate}" + (", chosen from the greatest curvature" if chosen else "")
    return run


def _lbfgs(task: Task, start: Array, options: Options) -> Run:
    dense = len(start) <= task.max_hessian
    if dense and task.cost.quadratic:
        task, _ = _prepared(task, start)
    run = lbfgs(task, start, options.tolerance or (1e-7 if dense else 1e-10), options.steps)
    if run.path.steps == options.steps:
        return replace(run, converged=False)
    if dense:
        here = task.position(run.point)
        run = TrustRegion(task, here, options.tolerance or _TOLERANCE, path=run.path).run()
        run.why = ", and Newton's method finishes and confirms the result"
        return run
    if not task.limits.bounded and task.value(2 * run.point) < run.value:
        raise task.drift(run.point)
    if not run.converged:
        raise task.failure(
            f"L-BFGS stopped after {run.path.steps:,} steps with a gradient of length "
            f"{length(task.slope(run.point)):.3g}, short of a minimum. Rescale the data, or add a "
            "regulariser.",
            run.point,
        )
    return run


_METHODS = {
    "closed-form": _closed_form,
    "gd": _descent,
    "newton": _newton,
    "gauss-newton": _gauss_newton,
    "lbfgs": _lbfgs,
}
