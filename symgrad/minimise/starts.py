"""Where `solve` starts: at 0 or the plainest point of the domain, and at random ones if need be."""

import math
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from symgrad.expr import Name, Trait
from symgrad.minimise.curvature import Array
from symgrad.minimise.formula_cost import FormulaCost
from symgrad.minimise.options import Options
from symgrad.minimise.run import Run, Task

_SEARCHED_UNKNOWNS, _SEARCHED_NUMBERS = 30, 50_000  # past these, one start is all
_SIZES = (1, 1, 1, 3, 3, 10, 0.3)  # of the random starts
_DISTANCES = (1e2, 1e4, 1e7)
_TELLING_ROWS = 10


def has_one_valley(task: Task, cost: FormulaCost) -> bool:
    """A quadratic cost without bounds is convex, or else it is refused."""
    return (cost.quadratic and not task.limits.any) or cost.convex


def starting_points(
    task: Task, cost: FormulaCost, given: Array, inside: Callable[[Array], Array], options: Options
) -> list[Array]:
    """`given` is NaN where the user gave no start. `inside` makes a point meet the constraints."""
    layout, unset = cost.layout, np.isnan(given)
    plain = layout.join(map(_plain_value, layout.names, layout.shapes))
    first = inside(np.where(unset, plain, given))
    if not unset.any() or (has_one_valley(task, cost) and _is_in_domain(task, first)):
        return [first]
    random = np.random.default_rng(options.seed)
    moves = [size * random.normal(size=len(plain)) for size in _SIZES]
    moves.insert(1, np.full(len(plain), 0.5))
    trials = [inside(np.where(unset, plain + move, given)) for move in moves]
    if not _leaves_an_array_idle(cost, np.where(unset, plain, given)):
        trials.insert(0, first)
    small = len(plain) <= _SEARCHED_UNKNOWNS and cost.numbers <= _SEARCHED_NUMBERS
    several = small and not (options.descends or options.steps is not None or cost.convex)
    usable = (point for point in trials if _is_finite(task.cost.slope(point)))
    return list(islice(usable, None if several else 1)) or [first]


def lower_far_away(task: Task, run: Run) -> Array | None:
    """A distant point well below a minimum, such as x² − x³/1000 has."""
    size = len(run.point)
    rays = np.vstack([np.eye(size), np.random.default_rng(0).normal(size=(4, size))])
    for distance in _DISTANCES:
        for move in np.vstack([rays, -rays]) * distance * (1 + np.abs(run.point)):
            point = task.limits.clip(run.point + move)
            if -math.inf < task.value(point) < run.value - abs(run.value) - 1:
                return point
    return None


def _plain_value(name: Name, shape: tuple[int, ...]) -> Any:
    square = name.assumed(Trait.POSITIVE_SEMIDEFINITE) or name.assumed(Trait.INVERTIBLE)
    if name.is_matrix and square:
        return np.eye(shape[0])
    return 0.5 if name.assumed(Trait.PROBABILITY) else float(name.assumed(Trait.POSITIVE))


def _is_in_domain(task: Task, point: Array) -> bool:
    cost = task.cost
    if cost.quadratic:
        return True
    few = cost.sample(np.arange(_TELLING_ROWS)) if cost.rows > 1000 else cost
    return _is_finite(few.slope(point))


def _leaves_an_array_idle(cost: FormulaCost, point: Array) -> bool:
    """Where all of a network's weights are 0, its units are alike, and they would stay so."""
    gradients = cost.layout.split(cost.slope(point)[1])
    pairs = zip(cost.layout.split(point), gradients, strict=True)
    return any(np.ndim(value) and not (value.any() or slope.any()) for value, slope in pairs)


def _is_finite(slope: tuple[float, Array]) -> bool:
    return math.isfinite(slope[0] + slope[1].sum())
