"""A page is a list of blocks. Results write pages, and each format only prints them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from symgrad.expr import Node, Prose, Relation, Step


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: Prose
    tone: Literal["plain", "good", "bad", "doubtful"] = "plain"


@dataclass(frozen=True)
class Lines:
    """Steps aligned at their signs, with their reasons."""

    steps: Sequence[Step]


@dataclass(frozen=True)
class Display:
    """A formula on a line of its own."""

    formula: Node | Relation
    boxed: bool = False


@dataclass(frozen=True)
class Grid:
    """A table. A cell that is a plain string is only ever text."""

    header: Sequence[Prose | str]
    rows: Sequence[Sequence[Prose | str]]


@dataclass(frozen=True)
class Verbatim:
    """Code, or the user's source, exactly as it is."""

    text: str
    language: str = ""


@dataclass(frozen=True)
class Picture:
    name: str  # the stem of its file, where a format needs one
    draw: Callable[[], Any]  # gives a matplotlib Figure
    caption: Prose


Block = Heading | Paragraph | Lines | Display | Grid | Verbatim | Picture
Page = list[Block]
