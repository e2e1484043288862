"""What every result can do: print itself in each format, and show itself in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from symgrad.errors import SymgradError, Unsupported
from symgrad.headroom import with_headroom
from symgrad.notation import Style
from symgrad.output.formats.markdown import markdown
from symgrad.output.formats.notebook import notebook
from symgrad.output.formats.pictures import Album
from symgrad.output.formats.terminal import COLUMNS, terminal
from symgrad.output.formats.tex import tex
from symgrad.output.formats.typeset import room_for
from symgrad.output.page import Page, Picture
from symgrad.output.saving import spare_inputs, write_files

Width = str | float | None

_WORD_ROOM = 36.0  # em, between the margins of Pandoc's document


@with_headroom
class Printable(ABC):
    """The typeset formats take `bold` (vectors and matrices), `transpose` ("top", "T", "sans" or
    "intercal"), `shapes` (under the factors of a result) and `width` ("column", "slide", or the
    length of a line in em)."""

    inputs: tuple[Path, ...] = ()  # the files that it was made from, which `save` never replaces

    def __init_subclass__(cls) -> None:
        with_headroom(cls)

    @abstractmethod
    def page(self) -> Page: ...

    def titled_page(self) -> Page:
        """The page as a document of its own."""
        return self.page()

    def python(self) -> str:
        """A NumPy module that runs without symgrad."""
        raise Unsupported(f"A {type(self).__name__} has no code. Save it as .md, .html or .pdf.")

    def code_cells(self) -> list[str]:
        """What a notebook runs after the page."""
        return []

    def text(self, columns: int = COLUMNS) -> str:
        return terminal(self.page(), columns)

    def latex(
        self,
        *,
        document: bool = False,
        bold: bool = False,
        transpose: str = "top",
        shapes: bool = False,
        width: Width = None,
    ) -> str:
        """A fragment that needs only amsmath and amssymb, or a whole document. No pictures."""
        page = self.titled_page() if document else self.page()
        page = [block for block in page if not isinstance(block, Picture)]
        return tex(page, Style(bold, transpose, shapes), document, room=room_for(width))

    def markdown(
        self,
        *,
        bold: bool = False,
        transpose: str = "top",
        shapes: bool = False,
        width: Width = None,
    ) -> str:
        return markdown(self.page(), Style(bold, transpose, shapes), room=room_for(width))

    def html(
        self,
        *,
        document: bool = True,
        bold: bool = False,
        transpose: str = "top",
        shapes: bool = False,
        width: Width = None,
    ) -> str:
        """A file that needs no network, or only the element that holds the page."""
        page = self.titled_page() if document else self.page()
        return _html(page, Style(bold, transpose, shapes), document, room_for(width))

    def save(
        self,
        path: str | PathLike[str],
        *,
        document: bool = False,
        bold: bool = False,
        transpose: str = "top",
        shapes: bool = False,
        width: Width = None,
    ) -> Path:
        """Write the format that the suffix names. `document` makes a .tex file a whole one."""
        path, style = Path(path), Style(bold, transpose, shapes)
        spare_inputs(path, self.inputs)
        write_files(path.parent, files_of(self, path.name, style, room_for(width), document))
        return path

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()


def files_of(
    result: Printable, name: str, style: Style, room: float | None, document: bool
) -> dict[str, bytes]:
    """The file of this name, after any pictures that go beside it."""
    suffix = Path(name).suffix.lower()
    if suffix not in FORMATS:
        raise SymgradError(
            f"Cannot tell which format {name!r} should have. "
            f"End its name in one of {', '.join(FORMATS)}."
        )
    album = Album(Path(name).stem, "pdf" if suffix == ".tex" else "png")
    content = FORMATS[suffix].write(_Order(result, style, room, document, album))
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return {**album.files, name: data}


class _Order(NamedTuple):
    result: Printable
    style: Style
    room: float | None
    document: bool
    album: Album

    @property
    def page(self) -> Page:
        return self.result.titled_page()


class Format(NamedTuple):
    title: str
    write: Callable[[_Order], str | bytes]


def _html(page: Page, style: Style, document: bool, room: float | None) -> str:
    from symgrad.output.formats.html import html  # loads the MathML converter

    return html(page, style, document, room)


def _tex(order: _Order) -> str:
    page = order.page if order.document else order.result.page()
    return tex(page, order.style, order.document, order.album, order.room)


def _pdf(order: _Order) -> bytes:
    from symgrad.output.formats.programs import pdf  # loads subprocess

    inside = Album("figure", "pdf")
    return pdf(_tex(order._replace(document=True, album=inside)), inside.files)


def _docx(order: _Order) -> bytes:
    from symgrad.output.formats.programs import docx

    return docx(markdown(order.page, order.style, room=order.room or _WORD_ROOM))


FORMATS = {
    ".tex": Format("LaTeX", _tex),
    ".pdf": Format("PDF", _pdf),
    ".docx": Format("Word", _docx),
    ".md": Format("Markdown", lambda o: markdown(o.page, o.style, o.album, o.room)),
    ".html": Format("HTML", lambda o: _html(o.page, o.style, True, o.room)),
    ".ipynb": Format(
        "Notebook", lambda o: notebook(o.page, o.style, o.result.code_cells(), o.room)
    ),
    ".py": Format("NumPy", lambda o: o.result.python()),
    ".txt": Format("Text", lambda o: o.result.text() + "\n"),
}
