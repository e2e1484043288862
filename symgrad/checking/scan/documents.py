"""From a file, or from its text, to passages."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from symgrad.checking.scan import markup, plain
from symgrad.checking.scan.macros import PHYSICS, Expander
from symgrad.checking.scan.passages import Passage
from symgrad.checking.scan.tokens import FAILURE
from symgrad.errors import LimitError, SymgradError

MAX_CHARACTERS = 2_000_000  # some 600 pages
MAX_BYTES = 50_000_000  # a notebook carries its pictures

SUFFIXES = {
    ".tex": "tex", ".latex": "tex", ".md": "md", ".markdown": "md", ".rmd": "md", ".qmd": "md",
    ".ipynb": "notebook", ".txt": None,
}  # fmt: skip

_MARKED_MATHS = re.compile(r"\$|\\\[|\\\(|\\begin\{(?!.?matrix|cases)|```math")
_LOOKS_LIKE_TEX = re.compile(r"\\(?:documentclass|(?:sub)*section|input|textbf)\b|^\s*%", re.M)


def read_file(path: Path) -> list[Passage]:
    """The suffix tells the format. \\input is followed only inside the file's own folder."""
    text, kind = file_text(path), SUFFIXES.get(path.suffix.lower())
    if kind == "notebook":
        return _read(_cells(text, path.name), "md", None)
    return _read([Passage("prose", text, 1, path.name)], kind or _guess(text), path.parent)


def read_text(text: str, kind: str | None = None) -> list[Passage]:
    """`kind` is "tex", "md" or "plain". No file is opened, whatever the text says."""
    return _read([Passage("prose", text, 1)], kind or _guess(text), None)


def file_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise SymgradError(f"{path} is not a file. Check the name and the folder.")
        if path.stat().st_size > MAX_BYTES:
            raise LimitError(f"{path} is larger than {MAX_BYTES // 10**6} MB. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise SymgradError(f"Cannot read {path}: {error.strerror}.") from None
    # UTF-8, or UTF-16 by its mark. Statistical detectors take Unicode maths for a legacy encoding.
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text or text.startswith("%PDF"):
        raise SymgradError(f"{path} is not text. Give the .tex, .md, .ipynb or .txt source.")
    return text


def _guess(text: str) -> str:
    if not _MARKED_MATHS.search(text):
        return "plain"
    return "tex" if _LOOKS_LIKE_TEX.search(text) or not re.search(r"(?m)^#|```|\d%", text) else "md"


def _cells(text: str, file: str) -> list[Passage]:
    try:
        return [
            Passage("prose", "".join(cell["source"]), 1, file, cell=number)
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "markdown"
        ]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise SymgradError(f"{file} is not a Jupyter notebook. Save it again as .ipynb.") from None


def _read(sources: list[Passage], kind: str, folder: Path | None) -> list[Passage]:
    if sum(len(source.text) for source in sources) > MAX_CHARACTERS:
        raise LimitError(f"The document has more than {MAX_CHARACTERS:,} characters. Split it.")
    sources = [replace(source, text=re.sub(r"\r\n?", "\n", source.text)) for source in sources]
    if kind == "plain" or not any(_MARKED_MATHS.search(s.text) or kind == "tex" for s in sources):
        unfenced = [replace(s, text=re.sub(r"(?m)^```.*|`", "", s.text)) for s in sources]
        return _numbered(plain.passages(source) for source in unfenced)
    if kind == "md":
        sources = [replace(s, text=markup.without_markdown(s.text)) for s in sources]
    expander = Expander(partial(_load, folder), is_tex=kind == "tex")
    pieces = [piece for source in sources for piece in expander.expand(source)]
    return _numbered(markup.passages(piece) for piece in _body(pieces))


def _load(folder: Path | None, name: str, suffix: str) -> Passage:
    if (name, suffix) == ("physics", ".sty"):
        return Passage("prose", PHYSICS, 1)
    if folder is None or "\0" in name or len(name) > 200:
        raise SymgradError(f"the input {name[:60]} was not read")
    name = name if name.endswith((".tex", ".sty")) else name + suffix
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise SymgradError(f"the input {name} is outside the document's folder")
    if not path.is_file():
        raise SymgradError(f"the input {name} is missing")
    text = file_text(path)
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"the input {name} is too long")
    return Passage("prose", re.sub(r"\r\n?", "\n", text), 1, name)


def _body(pieces: list[Passage]) -> Iterator[Passage]:
    """What lies between \\begin{document} and \\end{document}, if they are there."""
    opener, closer = "\\begin{document}", "\\end{document}"
    first = next((i for i, piece in enumerate(pieces) if opener in piece.text), 0)
    for number, piece in enumerate(pieces[first:]):
        start, end = piece.text.find(opener), piece.text.find(closer)
        yield piece.part("prose", max(start, 0), end if end >= 0 else None)
        if end >= 0 and (not number or piece.file == pieces[first].file):
            return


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
