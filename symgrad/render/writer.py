"""What every format does with a page: print its blocks one by one."""

from abc import ABC, abstractmethod
from dataclasses import replace

from symgrad.notation.printing import Style, letters_used
from symgrad.render.page import (
    Block,
    Display,
    Grid,
    Heading,
    Lines,
    Page,
    Paragraph,
    Picture,
    Stated,
    Verbatim,
    formulas_on,
)
from symgrad.render.rows import sections


def style_for(page: Page, style: Style) -> Style:
    return replace(style, letters=letters_used(*formulas_on(page)))


def blocks_of(page: Page) -> list[Block]:
    """The page with its steps cut into sentences and chains."""
    return [
        part
        for block in page
        for part in (sections(block.steps) if isinstance(block, Lines) else [block])
    ]


class Writer(ABC):
    """A format. It has one method for each kind of block, named after it."""

    def write(self, page: Page) -> str:
        return "\n\n".join(filter(None, map(self.block, blocks_of(page))))

    def block(self, block: Block) -> str:
        return getattr(self, type(block).__name__.lower())(block)

    @abstractmethod
    def heading(self, block: Heading) -> str: ...

    @abstractmethod
    def paragraph(self, block: Paragraph) -> str: ...

    @abstractmethod
    def lines(self, block: Lines) -> str: ...

    @abstractmethod
    def display(self, block: Display) -> str: ...

    @abstractmethod
    def stated(self, block: Stated) -> str: ...

    @abstractmethod
    def grid(self, block: Grid) -> str: ...

    @abstractmethod
    def verbatim(self, block: Verbatim) -> str: ...

    @abstractmethod
    def picture(self, block: Picture) -> str: ...
