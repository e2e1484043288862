"""What only the maker of a program knows: where to start, and what an ending means for the user."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from symgrad.minimise.curvature import Array
from symgrad.minimise.options import Options
from symgrad.minimise.run import Run


@dataclass(frozen=True)
class Starts:
    class Kind(Enum):
        """Where the points came from, which decides what can be said of the minimum."""

        ANY = auto()  # one is as good as another
        SINGLE = auto()  # one, though the cost may have other valleys
        GIVEN = auto()  # the user's, in place of a search
        RANDOM = auto()
        SEARCHED = auto()  # the bottoms of the best valleys that a search found

    points: Sequence[Array]
    kind: Kind
    found_once: bool = False  # the search came upon its best valley only once
    fallback: Callable[[], Starts] | None = None  # if these reach no isolated minimum


class Guide(Protocol):
    judges_uniqueness: bool  # whether `examine` does, so that the solver need not probe

    def starts(self, options: Options) -> Starts: ...

    def explain(self, last: Array) -> None:
        """After a run has failed at `last`, raise a more telling error, if there is one."""

    def examine(self, run: Run) -> None:
        """Raise if the minimum is no answer to what the user asked, or add to its doubts."""
