"""From a file, or from its text, to passages."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from symgrad.checking.scan import markup
from symgrad.checking.scan.files import SUFFIXES, originals
from symgrad.checking.scan.macros import PHYSICS, Expander, Macros
from symgrad.checking.scan.markdown import has_marked_maths, without_markdown
from symgrad.checking.scan.passages import FAILURE, Original, Passage
from symgrad.errors import LimitError, SymgradError

MAX_CHARACTERS = 2_000_000  # some 600 pages

_LOOKS_LIKE_TEX = re.compile(
    r"\\(?:documentclass|usepackage|(?:sub)*section|input|item|iffalse|verb)\b|(?:^|[^\d\s] +)%"
    r"|\\begin\{(?:document|verbatim|comment|lstlisting)",
    re.MULTILINE,
)
_LOOKS_LIKE_MARKDOWN = re.compile(r"^ *(?:```|[-*] .*=)|(?<!\S)\*\*\S.*\*\*", re.MULTILINE)
_DELIMITER = re.compile(r"\$|\\\[|\\\(|\\begin\{(?!.?matrix|cases)")
_MAY_INPUT = (".tex", ".latex", ".md", ".qmd", ".rmd")
_OWN_MARKS = re.compile("[\ue000-\ue003]")  # which the scanner puts into a text


class Document(list[Passage]):
    """Passages in reading order, and what they were read from."""

    originals: tuple[Original, ...] = ()
    paths: tuple[Path, ...] = ()  # every file that was opened
    macros: Macros = {}  # as they stand at its end


def read_file(path: Path, macros: Macros | None = None, encoding: str | None = None) -> Document:
    """The suffix tells the format. \\input is followed only inside the file's own folder."""
    return _Reader(macros, encoding).read(path, SUFFIXES.get(path.suffix.lower()))


def read_text(text: str, kind: str | None = None, macros: Macros | None = None) -> Document:
    """`kind` is "tex", "md" or "plain". No file is opened, whatever the text says."""
    return _Reader(macros, None).read(text, kind)


def read_preamble(source: Path | str, encoding: str | None = None) -> Document:
    """A file, or a text, whose macros are wanted. It is TeX unless its suffix says otherwise."""
    kind = SUFFIXES.get(source.suffix.lower()) if isinstance(source, Path) else None
    return _Reader(None, encoding).read(source, kind or "tex")


def inputs_of(path: Path, encoding: str | None = None) -> list[Path]:
    """The files that reading a document opens after itself, as far as it can be read."""
    reader = _Reader(None, encoding)
    if path.suffix.lower() in _MAY_INPUT:
        with suppress(SymgradError):
            reader.expanded(path, SUFFIXES[path.suffix.lower()])
    # Files that input each other in a circle are nobody's parts.
    return [] if path.resolve() in reader.paths[1:] else reader.paths[1:]


class _Reader:
    def __init__(self, macros: Macros | None, encoding: str | None) -> None:
        self.encoding, self.expander = encoding, Expander(self._load, macros or {})
        self.folder: Path | None = None
        self.paths: list[Path] = []
        self.originals: list[Original] = []

    def expanded(self, source: Path | str, kind: str | None) -> tuple[list[Passage], bool]:
        """The text that is typeset, and whether it is TeX."""
        if isinstance(source, Path):
            self.folder, pieces = source.parent, self._opened(source, source.name)
        else:
            pieces = self._kept([Original("", None, source)])
        kind = kind or _guess(pieces[0].text)
        is_tex = kind == "tex"
        if kind != "plain":
            texts = pieces if is_tex else _from_markdown(pieces)
            pieces = [piece for text in texts for piece in self.expander.expand(text, is_tex)]
        return pieces, is_tex

    def read(self, source: Path | str, kind: str | None) -> Document:
        pieces, is_tex = self.expanded(source, kind)
        is_marked = is_tex or any(FAILURE in p.text or _DELIMITER.search(p.text) for p in pieces)
        document = Document(_numbered(markup.passages(p, is_marked, is_tex) for p in pieces))
        document.originals, document.paths = tuple(dict.fromkeys(self.originals)), tuple(self.paths)
        document.macros = dict(self.expander.macros)
        return document

    def _opened(self, path: Path, name: str) -> list[Passage]:
        self.paths.append(path.resolve())
        return self._kept(originals(path, name, self.encoding))

    def _kept(self, texts: list[Original]) -> list[Passage]:
        texts = [text._replace(text=re.sub(r"\r\n?", "\n", text.text)) for text in texts]
        if sum(len(text.text) for text in self.originals + texts) > MAX_CHARACTERS:
            raise LimitError(f"The document has more than {MAX_CHARACTERS:,} characters. Split it.")
        self.originals += texts
        return [
            Passage("prose", _OWN_MARKS.sub("", text), 1, file, cell=cell)
            for file, cell, text in texts
        ]

    def _load(self, name: str, suffix: str) -> Passage:
        if (name, suffix) == ("physics", ".sty"):
            return Passage("prose", PHYSICS, 1)
        if self.folder is None or "\0" in name or len(name) > 200:
            raise SymgradError(f"the input {name[:60]} was not read")
        is_markdown = name.lower().endswith((".md", ".qmd", ".rmd"))
        name = name if is_markdown or name.endswith((".tex", ".sty")) else name + suffix
        folder = self.folder.resolve()
        path = Path(os.path.realpath(folder / name))
        if not path.is_relative_to(folder):
            raise SymgradError(f"the input {name} is outside the document's folder")
        if not path.is_file():
            raise SymgradError(f"the input {name} is missing")
        texts = self._opened(path, path.relative_to(folder).as_posix())
        return (_from_markdown(texts) if is_markdown else texts)[0]


def _guess(text: str) -> str:
    if _LOOKS_LIKE_TEX.search(text) and re.search(r"\$|\\[\[(a-z]", text) and "```" not in text:
        return "tex"
    return "md" if _DELIMITER.search(text) or _LOOKS_LIKE_MARKDOWN.search(text) else "plain"


def _from_markdown(texts: list[Passage]) -> list[Passage]:
    is_marked = any(has_marked_maths(source.text) for source in texts)
    return [replace(source, text=without_markdown(source.text, is_marked)) for source in texts]


def _numbered(groups: Iterable[Iterable[Passage]]) -> list[Passage]:
    """Drop what is empty, count blocks through the whole document, and note what is missing."""
    found: list[Passage] = []
    blocks: dict[tuple[int, int], int] = {}
    for number, group in enumerate(groups):
        for passage in group:
            block = passage.block and blocks.setdefault((number, passage.block), len(blocks) + 1)
            parts = passage.text.split(FAILURE)
            if len(parts) > 1:
                passage = replace(passage, text="".join(parts[::2]) or "…", problem=parts[1])
            if passage.text.strip("& \n"):
                found.append(replace(passage, block=block))
    return found
