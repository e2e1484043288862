"""What every result can do: print itself in each format, and show itself in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from symgrad.errors import SymgradError, Unsupported
from symgrad.headroom import with_headroom
from symgrad.notation import Style
from symgrad.output.formats.markdown import markdown
from symgrad.output.formats.notebook import notebook
from symgrad.output.formats.pictures import Album
from symgrad.output.formats.terminal import COLUMNS, terminal
from symgrad.output.formats.tex import tex
from symgrad.output.page import Page
from symgrad.output.saving import write_files


@with_headroom
class Printable(ABC):
    """The typeset formats take `bold` (vectors and matrices), `transpose` ("top", "T", "sans" or
    "intercal") and `shapes` (under the factors of a result)."""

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
    ) -> str:
        """A fragment that needs only amsmath and amssymb, or a whole document. No pictures."""
        page = self.titled_page() if document else self.page()
        return tex(page, Style(bold, transpose, shapes), document)

    def markdown(self, *, bold: bool = False, transpose: str = "top", shapes: bool = False) -> str:
        return markdown(self.page(), Style(bold, transpose, shapes))

    def html(
        self,
        *,
        document: bool = True,
        bold: bool = False,
        transpose: str = "top",
        shapes: bool = False,
    ) -> str:
        """A file that needs no network, or only the element that holds the page."""
        return _html(
            self.titled_page() if document else self.page(),
            Style(bold, transpose, shapes),
            document,
        )

    def save(
        self,
        path: str | PathLike[str],
        *,
        document: bool = False,
        bold: bool = False,
        transpose: str = "top",
        shapes: bool = False,
    ) -> Path:
        """Write the format that the suffix names. `document` makes a .tex file a whole one."""
        path = Path(path)
        suffix = path.suffix.lower()
        if suffix not in FORMATS:
            raise SymgradError(
                f"Cannot tell which format {path.name!r} should have. "
                f"End its name in one of {', '.join(FORMATS)}."
            )
        album = Album(path.stem, "pdf" if suffix == ".tex" else "png")
        write = _tex_document if document and suffix == ".tex" else FORMATS[suffix]
        content = write(self, Style(bold, transpose, shapes), album)
        data = content.encode(errors="replace") if isinstance(content, str) else content
        write_files(path.parent, {**album.files, path.name: data})
        return path

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()


def _html(page: Page, style: Style, document: bool = True) -> str:
    from symgrad.output.formats.html import html  # loads the MathML converter

    return html(page, style, document)


def _tex_document(result: Printable, style: Style, album: Album) -> str:
    return tex(result.titled_page(), style, True, album)


def _pdf(result: Printable, style: Style, _: Album) -> bytes:
    from symgrad.output.formats.pdf import pdf  # loads subprocess

    inside = Album("figure", "pdf")
    return pdf(_tex_document(result, style, inside), inside.files)


FORMATS: dict[str, Callable[[Printable, Style, Album], str | bytes]] = {
    ".tex": lambda result, style, album: tex(result.page(), style, False, album),
    ".pdf": _pdf,
    ".md": lambda result, style, album: markdown(result.titled_page(), style, album),
    ".html": lambda result, style, _: _html(result.titled_page(), style),
    ".ipynb": lambda result, style, _: notebook(result.titled_page(), style, result.code_cells()),
    ".py": lambda result, *_: result.python(),
    ".txt": lambda result, *_: result.text() + "\n",
}
