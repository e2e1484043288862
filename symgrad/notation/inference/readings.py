"""The sensible readings of a sketch, most usual first."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

from symgrad.errors import ShapeError
from symgrad.notation.conventions import meanings
from symgrad.notation.inference import rules  # noqa: F401
from symgrad.notation.inference.kinds import COLUMN, MATRIX, SCALAR, Rank, Solver, Wish, solve
from symgrad.notation.inference.sketch import Sketch

MAX_CHANGES = 40  # how many other kinds are tried; fewer for a very long formula

Read = TypeVar("Read")


class KindChoices:
    """The kinds that the names of a sketch can sensibly have, as the sketch stands now."""

    def __init__(self, sketch: Sketch) -> None:
        self.possible, self.wishes = list(sketch.possible), list(sketch.wishes)
        self.reasons = set(self.wishes)
        self.slots = list(dict.fromkeys(name.slot for name in sketch.open))
        self.usual = solve(self.possible, self.wishes)

    def sensible(self) -> Iterator[list[Wish]]:
        """The usual kinds, then those in which a scalar is a vector or the other way round."""
        seen = set()
        for solver in self._solutions():
            kinds = tuple(solver.possible[slot] for slot in self.slots)
            if kinds not in seen and self._is_sensible(solver):
                seen.add(kinds)
                pairs = zip(self.slots, kinds, strict=True)
                yield [Wish(Rank.STATED, (slot,), kind) for slot, kind in pairs]

    def _solutions(self) -> Iterator[Solver]:
        yield self.usual
        swapped = {SCALAR: COLUMN, COLUMN: SCALAR}
        changes = [
            Wish(Rank.STATED, (slot,), swapped[kind])
            for slot in self.slots
            if (kind := self.usual.possible[slot]) in swapped
        ]
        kept = [Wish(Rank.STATED, (slot,), self.usual.possible[slot]) for slot in self.slots]
        for change in changes[: MAX_CHANGES * 200 // max(200, len(self.wishes))]:
            yield solve(self.possible, self.wishes, [change, *kept])  # it alone changes
            yield solve(self.possible, self.wishes, [change])

    def _is_sensible(self, solver: Solver) -> bool:
        """It keeps the matrices, and goes against no firm reason but that terms are alike."""
        matrices = (slot for slot in self.slots if self.usual.possible[slot] == MATRIX)
        if any(solver.possible[slot] != MATRIX for slot in matrices):
            return False
        strain = Counter(wish.rank for wish in solver.refused if wish in self.reasons)
        strain.subtract(wish.rank for wish in self.usual.refused)
        allowed = {Rank.MATCHED: 1, Rank.POWERED: len(self.wishes), Rank.NAMESAKE: len(self.wishes)}
        return all(n <= allowed.get(rank, 0) for rank, n in strain.items() if rank <= Rank.COST)


def first_reading(sketch: Sketch, build: Callable[[], Read]) -> tuple[Read, frozenset[str]]:
    """The most usual reading whose sizes fit, and the conventions that it rests on.

    If none fits, the error is that of the usual one.
    """
    choices = KindChoices(sketch)
    errors: list[ShapeError] = []
    for chosen in choices.sensible():
        is_unusual = sketch.guesses.follows(meanings.less_usual_shapes, errors)
        sketch.measure((sketch.solve(chosen) if is_unusual else choices.usual).possible)
        try:
            return build(), sketch.rests_on(choices.usual)
        except ShapeError as error:
            errors.append(error)
    raise errors[0]
