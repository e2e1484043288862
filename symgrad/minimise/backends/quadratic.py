"""What every method does first with a quadratic cost."""

from dataclasses import replace

import numpy as np

from symgrad.minimise.costs.cost import Frozen
from symgrad.minimise.curvature import Array
from symgrad.minimise.iterate import Iterate, length
from symgrad.minimise.program import Program


def prepared(program: Program, start: Array) -> tuple[Program, Iterate]:
    """A quadratic program whose Hessian is formed once and for all, and its start."""
    here = program.position(start)
    if not here.finite:
        raise program.not_finite(start)
    require_a_floor(program, here)
    return replace(program, cost=Frozen(program.cost, here.curvature)), here


def require_a_floor(program: Program, here: Iterate) -> None:
    """Refuse a quadratic cost that is unbounded below."""
    if program.limits.any:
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
        raise program.failure(
            f"The cost is unbounded below: it is quadratic, and in some direction it {shape}, so "
            "a stationary point could only be a saddle or a maximum. Check its signs, or add a "
            "regulariser or bounds.",
            here.point,
        )
