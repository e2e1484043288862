"""From a file, or from its text, to passages."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from symgrad.checking.scan import markup
from symgrad.checking.scan.files import SUFFIXES, originals
from symgrad.checking.scan.macros import PHYSICS, Expander
from symgrad.checking.scan.markdown import has_marked_maths, without_markdown
from symgrad.checking.scan.passages import FAILURE, Document, Original, Passage
from symgrad.errors import LimitError, SymgradError

MAX_CHARACTERS = 2_000_000  # some 600 pages

Source = Path | str  # a file, or the text itself

_LOOKS_LIKE_TEX = re.compile(
    r"\\(?:documentclass|usepackage|(?:sub)*section|input|item|iffalse|verb)\b|(?:^|[^\d\s] +)%"
    r"|\\begin\{(?:document|verbatim|comment|lstlisting)",
    re.MULTILINE,
)
_LOOKS_LIKE_MARKDOWN = re.compile(r"^ *(?:```|[-*] .*=)|(?<!\S)\*\*\S.*\*\*", re.MULTILINE)
_DELIMITER = re.compile(r"\$|\\\[|\\\(|\\begin\{(?!.?matrix|cases)")
_OWN_MARKS = re.compile("[\ue000-\ue003]")  # which the scanner puts into a text


def read_file(path: Path, preambles: Sequence[Source] = (), encoding: str | None = None) -> Document:
    """The suffix tells the format. \\input is followed only inside the file's own folder.

    Of `preambles`, only the macros are taken. The document may define them anew.
    """
    return _Reader(preambles, encoding).read(path)


def read_text(text: str, kind: str | None = None, preambles: Sequence[Source] = ()) -> Document:
    """`kind` is "tex", "md" or "plain". No file is opened, whatever the text says."""
    return _Reader(preambles, None).read(text, kind)


class _Reader:
    def __init__(self, preambles: Sequence[Source], encoding: str | None) -> None:
        self.encoding, self.expander = encoding, Expander(self._load)
        self.folder: Path | None = None
        self.paths: list[Path] = []
        self.originals: list[Original] = []
        for preamble in preambles:
            self._pieces(preamble, None if isinstance(preamble, Path) else "tex")
            self.expander.ended = False
        self.originals.clear()

    def read(self, source: Source, kind: str | None = None) -> Document:
        pieces, kind = self._pieces(source, kind)
        is_marked = kind == "tex" or any(
            FAILURE in piece.text or _DELIMITER.search(piece.text) for piece in pieces
        )
        groups = (markup.passages(piece, is_marked, kind == "tex") for piece in pieces)
        return Document(_numbered(groups), dict.fromkeys(self.originals), self.paths)

    def _pieces(self, source: Source, kind: str | None) -> tuple[list[Passage], str]:
        """The text that is typeset, with its macros expanded, and its format."""
        if isinstance(source, Path):
            self.folder, texts = source.parent, self._opened(source, source.name)
            is_package = source.suffix in (".sty", ".cls")
            kind = "tex" if is_package else SUFFIXES.get(source.suffix.lower())
        else:
            self.folder, texts = None, self._kept([Original("", None, source)])
        kind = kind or _guess(texts[0].text)
        if kind == "plain":
            return texts, kind
        texts = _from_markdown(texts) if kind == "md" else texts
        return [piece for text in texts for piece in self.expander.expand(text, kind == "tex")], kind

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
