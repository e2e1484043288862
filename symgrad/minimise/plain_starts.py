"""Where `solve` starts: at 0 or the plainest point of the domain, and at random ones if need be."""

import math
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from symgrad.expr import Name, Trait
from symgrad.minimise.costs.formula import FormulaCost
from symgrad.minimise.curvature import Array
from symgrad.minimise.guide import Starts
from symgrad.minimise.options import Options
from symgrad.minimise.program import Program

_SEARCHED_UNKNOWNS, _SEARCHED_NUMBERS = 30, 50_000  # past these, one start is all
_SIZES = (1, 1, 1, 3, 3, 10, 0.3)  # of the random starts
_TELLING_ROWS = 10


def plain_starts(
    program: Program,
    cost: FormulaCost,
    inside: Callable[[Array], Array],
    options: Options,
    convex: bool,
) -> Starts:
    """`cost` takes all the entries, and `inside` puts those within the bounds, or on the plane."""
    layout, given, unset = cost.layout, program.start, np.isnan(program.start)
    # A quadratic cost without limits is convex, or else it is refused.
    one_valley = convex or (cost.quadratic and not (program.limits.any or program.constraints))
    single = Starts.Kind.ANY if one_valley else Starts.Kind.SINGLE
    plain = layout.join(map(_plain_value, layout.names, layout.shapes))
    first = inside(np.where(unset, plain, given))
    if not unset.any() or (one_valley and _is_in_domain(program, first)):
        return Starts([first], single)
    trials = [inside(np.where(unset, each, given)) for each in _scattered(program, plain, options)]
    if not _leaves_an_array_idle(cost, np.where(unset, plain, given)):
        trials.insert(0, first)
    small = len(plain) <= _SEARCHED_UNKNOWNS and cost.numbers <= _SEARCHED_NUMBERS
    several = small and not (options.descends or options.steps is not None or convex)
    usable = (point for point in trials if _is_finite(program.cost.slope(point)))
    points = list(islice(usable, None if several else 1)) or [first]
    return Starts(points, Starts.Kind.RANDOM if len(points) > 1 else single)


def _scattered(program: Program, plain: Array, options: Options) -> list[Array]:
    """Around the plain point. What would fall outside a pair of bounds falls anywhere between."""
    random = np.random.default_rng(options.seed)
    points = [plain + size * random.normal(size=len(plain)) for size in _SIZES]
    points.insert(1, plain + 0.5)
    if program.plane:
        return points
    lower, upper = program.limits.lower, program.limits.upper
    boxed = np.isfinite(upper - lower)
    for point in points:
        outside = boxed & program.limits.at_bound(point)
        point[outside] = random.uniform(lower[outside], upper[outside])
    return points


def _plain_value(name: Name, shape: tuple[int, ...]) -> Any:
    square = name.assumed(Trait.POSITIVE_SEMIDEFINITE) or name.assumed(Trait.INVERTIBLE)
    if name.is_matrix and square:
        return np.eye(shape[0])
    return 0.5 if name.assumed(Trait.PROBABILITY) else float(name.assumed(Trait.POSITIVE))


def _is_in_domain(program: Program, point: Array) -> bool:
    cost = program.cost
    if cost.quadratic or cost.has_corners:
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
