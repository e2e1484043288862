"""Minimising over many rows: most of the way on a sample, and only the last steps on them all."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from symgrad.errors import SymgradError
from symgrad.solvers.cost import Frozen
from symgrad.solvers.curvature import Array
from symgrad.solvers.position import Position
from symgrad.solvers.run import Path, Run, Task
from symgrad.solvers.trust import TrustRegion

_ROWS_EACH = 200  # in a sample, for each unknown
_LEAST_ROWS = 1000
_SMALLEST_SHARE = 8  # a sample is at most this part of the rows
_SLACK = 1e-17  # of the cost: a step that gains less is far below the parameters' own uncertainty
_COSTLY_HESSIAN = 8  # unknowns, from which a Hessian costs several gradients


def by_sample(task: Task, start: Array, exact: bool, tolerance: float, seed: int) -> Run | None:
    """None if the rows are few, or if a sample does not stand for them."""
    count = max(_ROWS_EACH * len(start), _LEAST_ROWS, task.cost.rows // 100)
    if _SMALLEST_SHARE * count > task.cost.rows:
        return None
    random = np.random.default_rng(seed)

    def sample(count: int) -> Task:
        rows = np.sort(random.integers(task.cost.rows, size=count))
        return replace(task, cost=task.cost.sample(rows))

    with suppress(SymgradError):
        small = sample(count)
        first = small.position(start, exact)
        if not _alike(first, sample(count).position(start, exact)):
            return None
        rough = TrustRegion(small, first, 1e-4, slack=1e-4).run(100)
        if rough.position is None or rough.position.bowl.flat.any():
            return None
        if task.convex and len(start) >= _COSTLY_HESSIAN:
            # Any stationary point is then the minimum, and a sample's Hessian is enough to steer.
            curvature = sample(4 * count).position(rough.point).curvature
            steered = replace(task, cost=Frozen(task.cost, curvature))
            rough = _polished(steered, rough.point, tolerance, None, cap=12)
            if rough.position and not rough.position.bowl.flat.any():
                return rough
            return _polished(task, rough.point, tolerance, rough.path)
        return _polished(task, rough.point, tolerance, None)
    return None


def _alike(one: Position, other: Position) -> bool:
    """Two samples differ widely if a parameter rests on a few rows, as a narrow peak does."""
    ratios = one.scale / other.scale
    return bool(((ratios > 0.75) & (ratios < 1 / 0.75)).all())


def _polished(
    task: Task, point: Array, tolerance: float, path: Path | None, cap: int | None = None
) -> Run:
    return TrustRegion(task, task.position(point), tolerance, path, _SLACK).run(cap)
