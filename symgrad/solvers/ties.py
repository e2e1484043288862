"""Choosing among parameters that fit equally well: mirror images, whole turns and aliases."""

import math

import numpy as np

from symgrad.solvers.curvature import Array
from symgrad.solvers.projection import Projection

_TURN = 2 * math.pi


def plainest(surface: Projection, point: Array, ceiling: float) -> Array:
    """A point whose cost is also within `ceiling`, with the slowest curve and fewest minus signs.

    This prefers a positive width, a phase within one turn, and the lowest of aliased frequencies.
    """
    while True:
        choices, costs, *_ = surface.completed(_images(surface, point))
        if surface.curve.is_periodic:
            aliases, alias_costs = surface.refined(_aliases(surface, point), 60, 1e-11)
            choices, costs = np.vstack([choices, aliases]), np.append(costs, alias_costs)
        choices = np.vstack([point, choices[costs <= ceiling]])
        awkwardness = np.nan_to_num(_awkwardness(surface, choices), nan=np.inf)
        if not awkwardness.min() < awkwardness[0] - 0.5:
            return point
        point = choices[awkwardness.argmin()]


def _awkwardness(surface: Projection, points: Array) -> Array:
    nonlinear = ~surface.linear
    sizes = np.log1p(np.abs(points[:, nonlinear])).sum(axis=1)
    signs = (points < 0) @ np.where(nonlinear, 2, 20)
    if not surface.curve.is_periodic:
        return sizes + signs
    # Aliases agree at the data, and differ in how fast they move between its rows.
    nudged = [column + 1e-3 * _gap(column) for column in surface.columns]
    here, there = (
        surface.curve.value(*points.T[:, :, None], *columns)[0]
        for columns in (surface.columns, nudged)
    )
    return sizes + signs + 1000 * np.log(np.sum((there - here) ** 2, axis=-1) + 1e-300)


def _images(surface: Projection, point: Array) -> Array:
    """The point, or one of its terms mirrored, with one value negated or turned as an angle."""
    bases = np.vstack([point, np.where(surface.curve.terms, -point, point)])
    angles = [_wrapped(bases, _TURN), bases % _TURN, (bases + math.pi) % _TURN]
    return np.vstack([bases, _one_at_a_time(surface, bases, [-bases, *angles])])


def _aliases(surface: Projection, point: Array) -> Array:
    """Each value folded below the sampling rate, as if it were a frequency or a period."""
    curve = surface.curve
    pairs = zip(curve.columns, surface.columns, strict=True)
    gaps = [_gap(column) for name, column in pairs if name in curve.formula.free]
    rates = [turn / gap for gap in gaps if gap for turn in (1, _TURN)]
    folded = [np.abs(_wrapped(point, rate)) for rate in rates]
    folded += [1 / np.abs(_wrapped(1 / point, rate)) for rate in rates]
    return _one_at_a_time(surface, point[None], [point, *folded])


def _one_at_a_time(surface: Projection, bases: Array, changes: list[Array]) -> Array:
    each = np.diag(~surface.linear)[~surface.linear]
    return np.vstack([np.where(one, changed, bases) for changed in changes for one in each])


def _wrapped(values: Array, period: float) -> Array:
    return values - period * np.round(values / period)


def _gap(column: Array) -> float:
    """The usual distance between neighbouring values: the step, if they are evenly spaced."""
    gaps = np.diff(np.unique(column))
    return float(np.median(gaps[gaps < 1.5 * gaps.min()])) if len(gaps) else 0.0
