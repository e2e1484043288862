"""The pieces that a document is cut into."""

import re
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from symgrad.notation import closing_brace

Kind = Literal["heading", "prose", "inline", "display"]
FAILURE = "\ue000"  # encloses, in rewritten text, the reason why something is missing there


@dataclass(frozen=True)
class Passage:
    """A heading, some prose, a formula in a sentence, or one row of displayed maths."""

    kind: Kind
    text: str  # keeps its line breaks
    line: int  # of its first character, from 1; in a notebook, within its cell
    file: str = ""
    block: int = 0  # the rows of one display share this number, and nothing else does
    cell: int | None = None  # in a notebook, from 1
    problem: str = ""  # why the text is incomplete and must not be judged
    level: int = 0  # of a heading, from 1; 0 if its markup does not say

    def line_at(self, offset: int) -> int:
        return self.line + self.text.count("\n", 0, offset)

    def part(self, kind: Kind, start: int = 0, end: int | None = None) -> "Passage":
        """A slice of the text, without the space round it."""
        text = self.text[start:end]
        indent = len(text) - len(text.lstrip())
        return replace(self, kind=kind, text=text.strip(), line=self.line_at(start + indent))


class Original(NamedTuple):
    """The text whose lines the passages of one file, or of one cell, count."""

    file: str
    cell: int | None
    text: str


class Span(NamedTuple):
    """Where a passage lies in a text: from `start` to `stop`, with its content in `inner`."""

    kind: Kind
    start: int
    stop: int
    inner: slice
    block: int = 0
    problem: str = ""


def failure(reason: str) -> str:
    """What stands in the text for something that could not be read."""
    return FAILURE + re.sub(r"[\\$%{}\n]", "", reason) + FAILURE


def blanked(match: re.Match[str]) -> str:
    """A replacement that removes text but moves no line."""
    return " " + "\n" * match[0].count("\n")


def group_end(text: str, start: int) -> int:
    """The position after the brace that closes the one at `start`, or else the end of the text."""
    closing = closing_brace(text, start)
    return len(text) if closing is None else closing + 1
