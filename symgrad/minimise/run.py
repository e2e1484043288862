"""The record of one minimisation: what was asked, the path taken, and how it ended."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from symgrad.errors import NoSolution, Remedy
from symgrad.expr import Given
from symgrad.minimise.bounds import Limits
from symgrad.minimise.cost import Cost, Local
from symgrad.minimise.curvature import Array
from symgrad.minimise.exact_fractions import MAX_NUMBERS, MAX_UNKNOWNS, ExactQuadratic, Irrational
from symgrad.minimise.iterate import Iterate
from symgrad.minimise.unknowns import Unknowns

MAX_HESSIAN = 2000
_QUIET_SECONDS = 2.0
_KEPT_NUMBERS = 4_000_000  # past this many, the path keeps only the end of each stretch


class NoMinimum(NoSolution):
    """`point` is the last iterate as the method saw it."""

    point: Array


@dataclass(frozen=True)
class Task:
    """Minimise cost + limits.cost within the bounds."""

    cost: Cost
    limits: Limits
    named: Callable[[Array], dict[str, Any]]  # a point as the user's names and shapes
    max_hessian: int = MAX_HESSIAN  # the most unknowns for which a Hessian is worth forming
    convex: bool = False  # if that is known, and nobody needs the exact Hessian at the minimum

    def value(self, point: Array) -> float:
        return self.cost.slope(point)[0] + self.limits.cost(point)

    def slope(self, point: Array) -> Array:
        """The derived gradient, less what bounds and an L1 term take up."""
        return self.limits.slope(point, self.cost.slope(point)[1])

    def position(self, point: Array, exact: bool = True) -> Iterate:
        return Iterate.at(point, self.cost, self.limits, exact)

    def failure(self, cause: str, point: Array, remedy: Remedy | None = None) -> NoMinimum:
        stopped = NoMinimum(cause, self.named(point), remedy)
        stopped.point = point
        return stopped

    def confirmed(self, here: Iterate) -> Iterate:
        """A closed form, once the derived gradient shows that nothing is left to gain."""
        if not (here.finite and here.gain <= 1e3 * here.noise):
            raise self.failure(
                "The closed form fails the check against the derived gradient, as the problem is "
                "too ill-conditioned. Centre and scale the data, or add a regulariser.",
                here.point,
            )
        return here

    def drift(self, point: Array) -> NoSolution:
        return self.failure(
            "The cost has no minimum: it keeps falling as the parameters grow without limit. "
            "It is unbounded, or only approaches its lowest value, as with separable classes. "
            "Check its signs, or add a regulariser or bounds.",
            point,
        )


class Solvable(Protocol):
    """A task, with the formulas and names that it came from."""

    @property
    def task(self) -> Task: ...

    @property
    def layout(self) -> Unknowns: ...

    @property
    def given(self) -> Given: ...

    @property
    def values(self) -> dict[str, Any]:
        """The data, under the names that `given` has for it."""

    @property
    def maximised(self) -> bool:
        """Whether the task's cost is the negative of the user's function."""

    def whole(self, points: Array) -> Array:
        """From the task's coordinates to all the entries of the unknowns."""


class Path:
    """The iterates so far. On a terminal or in a notebook, a long run shows where it is."""

    def __init__(self, point: Array, value: float) -> None:
        self._stretches = [(np.zeros(1, int), point[None], np.array([value]))]
        self._numbers = 0
        self._speak_at = time.monotonic() + _QUIET_SECONDS
        self.steps = 0

    def add(self, point: Array, value: float) -> None:
        self.extend(point[None], np.array([value]))

    def extend(self, points: Array, values: Array) -> None:
        steps = np.arange(self.steps + 1, self.steps + 1 + len(points))
        self.steps += len(points)
        self._numbers += points.size
        if self._numbers > _KEPT_NUMBERS:
            steps, points, values = steps[-1:], points[-1:].copy(), values[-1:]
        self._stretches.append((steps, points, values))
        if time.monotonic() > self._speak_at:
            self._speak_at = time.monotonic() + _QUIET_SECONDS
            if sys.stderr.isatty() or "ipykernel" in sys.modules:
                print(f"step {self.steps:,}: cost {values[-1]:.10g}", file=sys.stderr)

    def arrays(self) -> tuple[Array, Array, Array]:
        """The step numbers, the points as rows, and their costs."""
        steps, points, values = map(np.concatenate, zip(*self._stretches, strict=True))
        return steps, points, values


@dataclass
class Run:
    point: Array
    value: float
    path: Path
    converged: bool  # false only if the user capped the steps
    position: Iterate | None = None  # unless the run was capped, or the Hessian is too large
    method: str = ""
    why: str = ""
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # notes that the user must not overlook
    exact: ExactQuadratic | None = None  # if it was found in fractions

    @property
    def is_singular(self) -> bool:
        """Whether the Hessian was examined, and may have a zero eigenvalue."""
        if self.position is None:
            return False
        bowl, curvature = self.position.bowl, self.position.curvature
        # Away from a closed form, the point's own error disturbs the Hessian.
        blurred = self.method != "closed-form" and curvature.root is None
        return bool(bowl.flat.any() or (blurred and (bowl.sizes < 1e-9).any()))

    def redo_in_fractions(self, task: Task, numbers: int) -> None:
        """Replace a closed form by the exact one, if the data has few enough `numbers`."""
        small = len(self.point) <= MAX_UNKNOWNS and numbers <= MAX_NUMBERS
        if self.method != "closed-form" or self.position is None or not small:
            return
        try:
            exact = task.cost.in_fractions().minimum()
        except Irrational:
            return
        self.exact, self.point, self.value = exact, exact.point.astype(float), float(exact.value)
        local = Local(*task.cost.slope(self.point), self.position.curvature)
        task.confirmed(Iterate(self.point, local, task.limits))
        self.path = Path(np.zeros(len(self.point)), float(exact.cost.value))
        self.path.add(self.point, self.value)

    @classmethod
    def ending_at(cls, position: Iterate, path: Path, converged: bool = True) -> Run:
        known = position if converged else None
        return cls(position.point, position.value, path, converged, known)


def not_finite(task: Task, point: Array) -> NoSolution:
    return task.failure(
        "The cost or its derivatives are not finite at the starting point. Give a start inside "
        "the domain. Look for a logarithm or root of a negative number, a division by zero, or "
        "numbers so large that they overflow.",
        point,
    )
