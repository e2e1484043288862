"""Trying points around a stationary one, where the Hessian does not settle the matter."""

import math

import numpy as np

from symgrad.minimise.curvature import Array
from symgrad.minimise.iterate import Iterate, length
from symgrad.minimise.program import Program
from symgrad.minimise.run import Run

_NEAR_STRIDES = (1e-6, 1e-4, 1e-2, 1.0)
_FAR_STRIDES = (0.5, 1.0, 2.0, 10.0, 100.0)
_DISTANCES = (1e2, 1e4, 1e7)


def lower_ground(program: Program, here: Iterate, faded: Array | None = None) -> Array | None:
    """A nearby point at which the cost is lower, if the curvature allows one.

    `faded` marks the variables whose curvature has been vanishing, as at the inflection of x³.
    """
    bowl = here.bowl
    doubtful = bowl.directions(bowl.negative | bowl.flat)
    if len(doubtful) > 1:
        mixtures = np.random.default_rng(0).normal(size=(4, len(doubtful))) @ doubtful
        doubtful = np.vstack([doubtful[:4], mixtures])
    if faded is not None and faded.any():
        doubtful = np.vstack([doubtful, np.eye(len(bowl.scale))[faded[here.free]][:8]])
    for part in doubtful:
        move = _long_move(here, part)
        strides = [sign * stride for stride in _NEAR_STRIDES for sign in (1, -1)]
        trials = [program.limits.clip(here.point + stride * move) for stride in strides]
        values = np.nan_to_num([program.value(trial) for trial in trials], nan=np.inf)
        if values.min() < here.value - _rounding(here, move):
            return trials[int(values.argmin())]
    return None


def is_plateau(program: Program, here: Iterate) -> bool:
    """Whether the cost is level on just one side of the point, or all round it.

    A formula without kinks that is constant on a ray is constant on the whole line. So this is
    the tail of a curve, flattened by rounding, and not a minimum.
    """
    bowl = here.bowl
    for part in bowl.directions(bowl.flat)[:8]:
        move = _long_move(here, part)
        rises = [
            any(
                program.value(here.point + side * stride * move)
                > here.value + _rounding(here, stride * move)
                for stride in _FAR_STRIDES
            )
            for side in (1, -1)
        ]
        if rises[0] != rises[1] or not (rises[0] or here.scale.any()):
            return True
    return False


def lower_far_away(program: Program, run: Run) -> Array | None:
    """A distant point well below a minimum, such as x² − x³/1000 has."""
    size = len(run.point)
    rays = np.vstack([np.eye(size), np.random.default_rng(0).normal(size=(4, size))])
    for distance in _DISTANCES:
        for move in np.vstack([rays, -rays]) * distance * (1 + np.abs(run.point)):
            point = program.limits.clip(run.point + move)
            if -math.inf < program.value(point) < run.value - abs(run.value) - 1:
                return point
    return None


def _long_move(here: Iterate, part: Array) -> Array:
    """Along a direction in the free variables, as far as the point is from 0, or by 1."""
    direction = np.zeros(len(here.point))
    direction[here.free] = part / np.abs(part).max()
    return direction * max(np.abs(direction * here.point).max(), 1.0)


def _rounding(here: Iterate, move: Array) -> float:
    """Far along flat ground, large terms cancel and leave their rounding errors."""
    reach = length(here.scale * move)
    return 1e3 * here.noise + 1e-13 * reach * reach
