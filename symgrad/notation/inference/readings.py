"""The sensible readings of a sketch, most usual first."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from symgrad.errors import ShapeError
from symgrad.notation.inference import arithmetic, calculus, functions, indices, matrices, parts  # noqa: F401
from symgrad.notation.inference.kinds import COLUMN, MATRIX, SCALAR, Rank, Solver, Wish
from symgrad.notation.inference.sketch import Sketch

MAX_READINGS = 40

Read = TypeVar("Read")


def readings(sketch: Sketch, build: Callable[[], Read]) -> Iterator[Read | ShapeError]:
    """The conventional reading, then each sensible one in which some name has another kind."""
    best = sketch.solve()
    seen = set()
    for solver in _solutions(sketch, best):
        kinds = tuple(solver.possible)
        if kinds not in seen and _strain(solver) <= _strain(best):
            seen.add(kinds)
            sketch.measure(solver.possible)
            try:
                yield build()
            except ShapeError as error:
                yield error


def first_reading(sketch: Sketch, build: Callable[[], Read]) -> Read:
    errors = []
    for reading in readings(sketch, build):
        if not isinstance(reading, ShapeError):
            return reading
        errors.append(reading)
    raise errors[0]


def _solutions(sketch: Sketch, best: Solver) -> Iterator[Solver]:
    yield best
    changes = [
        Wish(Rank.STATED, (name.slot,), kind)
        for name in sketch.open
        for kind in (SCALAR, COLUMN, MATRIX)
        if kind != best.possible[name.slot] and kind & sketch.possible[name.slot]
    ]
    for change in changes[: MAX_READINGS * 500 // max(500, len(sketch.drafts))]:
        solver = sketch.solve(change)
        if change not in solver.refused:
            yield solver


def _strain(solver: Solver) -> int:
    """How many of the reasons that are stronger than mere convention a reading goes against."""
    return sum(wish.rank <= Rank.CAPITAL and wish.rank != Rank.POWERED for wish in solver.refused)
