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


def _has_one_valley(program: Program, cost: FormulaCost) -> bool:
    """A quadratic cost without bounds is convex, or else it is refused."""
    return (cost.quadratic and not program.limits.any) or cost.convex


def plain_starts(
    program: Program, cost: FormulaCost, inside: Callable[[Array], Array], options: Options
) -> Starts:
    """`cost` takes all the entries, and `inside` makes those a point that meets the constraints."""
    points = _points(program, cost, inside, options)
    if len(points) > 1:
        return Starts(points, Starts.Kind.RANDOM)
    return Starts(points, Starts.Kind.ANY if _has_one_valley(program, cost) else Starts.Kind.SINGLE)


def _points(
    program: Program, cost: FormulaCost, inside: Callable[[Array], Array], options: Options
) -> list[Array]:
    layout, given, unset = cost.layout, program.start, np.isnan(program.start)
    plain = layout.join(map(_plain_value, layout.names, layout.shapes))
    first = inside(np.where(unset, plain, given))
    if not unset.any() or (_has_one_valley(program, cost) and _is_in_domain(program, first)):
        return [first]
    random = np.random.default_rng(options.seed)
    moves = [size * random.normal(size=len(plain)) for size in _SIZES]
    moves.insert(1, np.full(len(plain), 0.5))
    trials = [inside(np.where(unset, plain + move, given)) for move in moves]
    if not _leaves_an_array_idle(cost, np.where(unset, plain, given)):
        trials.insert(0, first)
    small = len(plain) <= _SEARCHED_UNKNOWNS and cost.numbers <= _SEARCHED_NUMBERS
    several = small and not (options.descends or options.steps is not None or cost.convex)
    usable = (point for point in trials if _is_finite(program.cost.slope(point)))
    return list(islice(usable, None if several else 1)) or [first]


def _plain_value(name: Name, shape: tuple[int, ...]) -> Any:
    square = name.assumed(Trait.POSITIVE_SEMIDEFINITE) or name.assumed(Trait.INVERTIBLE)
    if name.is_matrix and square:
        return np.eye(shape[0])
    return 0.5 if name.assumed(Trait.PROBABILITY) else float(name.assumed(Trait.POSITIVE))


def _is_in_domain(program: Program, point: Array) -> bool:
    cost = program.cost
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
