"""What a convention is, who follows it, and the record of those that a reading rests on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from symgrad.notation.inference.kinds import Rank, Table
from symgrad.notation.syntax import Syntax

if TYPE_CHECKING:
    from symgrad.notation.inference.letter_usage import LetterUsage
    from symgrad.notation.inference.sketch import Sketch
    from symgrad.notation.scope import Scope

Trigger = Callable[..., Any]  # gives something true where the row applies


class Genre(Flag):
    """What is being read."""

    PROBLEM = auto()
    ANSWER = auto()  # a formula in the names of a problem
    QUESTION = auto()  # the same, to be worked out
    MODEL = auto()
    DOCUMENT = auto()
    ALL = PROBLEM | ANSWER | QUESTION | MODEL | DOCUMENT


@dataclass(frozen=True, eq=False)
class Convention:
    """One row. A row about shapes also says where it is tried, and what it wishes for there."""

    name: str
    trigger: Trigger
    infers: str  # in words
    fires: str  # a text whose reading rests on it
    spares: str  # a similar text whose reading must not
    genres: Genre
    site: str = ""
    rank: Rank = Rank.LAST
    allowed: Table | int = 0
    tells: str = ""  # what the reader is told, where the printed formula would not show the guess
    refuses: bool = False

    @property
    def code(self) -> str:
        return self.name.replace("_", "-")


CONVENTIONS: dict[str, Convention] = {}
AT_SITE: dict[str, list[Convention]] = {}


def convention(
    fires: str, spares: str, genres: Genre = Genre.ALL, **wish: Any
) -> Callable[[Trigger], Convention]:
    """Make a row of a trigger. Its name names the row, and its docstring says what is inferred."""

    def register(trigger: Trigger) -> Convention:
        name, infers = trigger.__name__, trigger.__doc__ or ""
        row = CONVENTIONS[name] = Convention(name, trigger, infers, fires, spares, genres, **wish)
        for site in row.site.split("|"):
            AT_SITE.setdefault(site, []).append(row)
        return row

    return register


@cache
def conventions_of(genre: Genre) -> frozenset[Convention]:
    return frozenset(row for row in CONVENTIONS.values() if genre in row.genres)


class Place(NamedTuple):
    """What the trigger of a row about shapes can see."""

    sketch: Sketch
    written: Syntax
    parts: tuple[Any, ...]  # the drafts whose kinds are wished for

    @property
    def text(self) -> str:
        return self.written.spelling

    @property
    def scope(self) -> Scope:
        return self.sketch.scope

    @property
    def survey(self) -> LetterUsage:
        return self.sketch.survey


class Guesses:
    """The rows that one reading may follow, and the names of those that it has followed."""

    def __init__(self, chosen: frozenset[Convention]) -> None:
        self.chosen = chosen
        self.fired: set[str] = set()
        self.told: dict[tuple[str, str], None] = {}  # what is told, and of which name

    def applies(self, row: Convention, *evidence: Any) -> bool:
        return row in self.chosen and bool(row.trigger(*evidence))

    def note(self, row: Convention, subject: str = "") -> None:
        self.fired.add(row.name)
        if subject:
            self.told[row.tells, subject] = None

    def follows(self, row: Convention, *evidence: Any, of: str = "") -> bool:
        """Whether the row applies. If so, the reading now rests on it."""
        if applies := self.applies(row, *evidence):
            self.note(row, of)
        return applies
