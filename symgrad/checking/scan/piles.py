"""Which files of a folder, or of an archive, are somebody's submission."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

from symgrad.checking.scan.archives import Unpacker
from symgrad.checking.scan.files import SUFFIXES, file_text
from symgrad.errors import LimitError, SymgradError

MAX_SUBMISSIONS = 10_000
MAX_NESTING = 2  # an export may hold each student's own archive

# What TeX, editors and course sites leave beside a source.
_CLUTTER = {
    *".aux .bbl .bib .blg .bst .cls .fdb_latexmk .fls .gz .log .out .sty .toc".split(),
    *".csv .rproj .yml".split(),
}
_FIGURE = re.compile(
    r"\\includegraphics\*?(?:\[[^\]]{0,200}\])?\{([^{}\0]{1,200})\}|!\[.{0,200}?\]\(([^()\s\0]{1,200})"
)
_UNREAD = "It is not a .tex, .md, .qmd, .Rmd, .ipynb, .docx, .typ or .txt file."


class Submission(NamedTuple):
    name: str
    path: Path
    obstacle: str = ""  # what keeps it from being read


def is_pile(path: Path) -> bool:
    return path.suffix.lower() == ".zip" or os.path.isdir(path)


@contextmanager
def submissions(
    places: Sequence[Path],
    is_skipped: Callable[[Path], bool],
    inputs_of: Callable[[Path], Collection[Path]],
) -> Iterator[list[Submission]]:
    """A file that another one inputs is part of that. Archives stay unpacked within the block."""
    with TemporaryDirectory(prefix="symgrad-") as scratch:
        search = _Search(Path(scratch), is_skipped, inputs_of)
        found: dict[str, Submission] = {}
        for place in places:
            if not os.path.exists(place):
                raise SymgradError(f"{place} does not exist. Check the name and the folder.")
            name = "" if len(places) == 1 and is_pile(place) else place.as_posix()
            found |= {each.name: each for each in search.within(place, name)}
            _limit(len(found))
        parts = search.parts(each.path for each in found.values() if not each.obstacle)
        kept = [
            each for each in found.values() if each.obstacle or each.path.resolve() not in parts
        ]
        if not kept:
            raise SymgradError(f"No submissions were found in {', '.join(map(str, places))}.")
        yield kept


class _Search:
    def __init__(
        self,
        scratch: Path,
        is_skipped: Callable[[Path], bool],
        inputs_of: Callable[[Path], Collection[Path]],
    ) -> None:
        self.scratch, self.is_skipped, self.inputs_of = scratch, is_skipped, cache(inputs_of)
        self.unpacker = Unpacker()

    def parts(self, sources: Iterable[Path]) -> set[Path]:
        """The files that they input."""
        return {part for path in sources for part in self.inputs_of(path)}

    def within(self, place: Path, name: str, depth: int = 0) -> Iterator[Submission]:
        if place.is_dir():
            yield from self._folder(place, name, depth)
        elif place.suffix.lower() == ".zip" and depth < MAX_NESTING:
            yield from self._archive(place, name, depth)
        elif not self.is_skipped(place):
            is_read = place.suffix.lower() in SUFFIXES
            yield Submission(name, place, "" if is_read else _UNREAD)

    def _archive(self, archive: Path, name: str, depth: int) -> Iterator[Submission]:
        """An archive that has a name in the pile is one student's, and cannot stop the rest."""
        folder = Path(mkdtemp(dir=self.scratch))
        try:
            refused = self.unpacker.unpack(archive, folder)
        except SymgradError as error:
            if not name:
                raise
            yield Submission(name, archive, str(error))
            return
        while len(inside := [p for p in folder.iterdir() if not _is_hidden(p.name)]) == 1:
            if not inside[0].is_dir():
                break
            folder = inside[0]
        found = list(self._folder(folder, name, depth + 1, is_own=bool(name)))
        yield from found
        for entry, cause in refused.items():
            yield Submission(f"{_joined(name, entry)} (not unpacked)", archive, cause)
        if name and not (found or refused):
            yield Submission(name, archive, "It holds no document.")

    def _folder(
        self, top: Path, name: str, depth: int, is_own: bool = False
    ) -> Iterator[Submission]:
        """What lies beside a student's own source, such as a figure or code, belongs to it."""
        paths = sorted(
            path
            for path in top.rglob("*")
            if not path.is_dir() and not any(map(_is_hidden, path.relative_to(top).parts))
        )
        sources = {p for p in paths if p.suffix.lower() in SUFFIXES}
        _limit(len(sources))
        readable = [path for path in sources if not _obstacle(path, top)]
        parts = self.parts(readable)
        mains = [path for path in sources if Path(os.path.realpath(path)) not in parts]
        stems = {path.with_suffix("") for path in sources}
        stems.update(stem for path in readable for stem in _figures(path))
        counts = Counter(path.parent for path in mains if is_own or path.parent != top)
        for path in paths:
            beside = [counts[folder] for folder in path.parents if folder in counts]
            # Among several documents, a PDF or an archive may be one more student's.
            is_handed_in = path.suffix.lower() in (".pdf", ".zip") and 1 not in beside
            is_clutter = path.with_suffix("") in stems or path.suffix.lower() in _CLUTTER
            if path in sources or not (is_clutter or beside and not is_handed_in):
                entry = _joined(name, path.relative_to(top).as_posix())
                if obstacle := _obstacle(path, top):
                    yield Submission(entry, path, obstacle)
                else:
                    yield from self.within(path, entry, depth)


def _figures(source: Path) -> list[Path]:
    """The pictures that a document shows, without their suffixes."""
    with suppress(SymgradError, ValueError):  # grading it will say why it cannot be read
        if source.suffix.lower() in (".tex", ".md"):
            names = ("".join(found) for found in _FIGURE.findall(file_text(source)))
            return [(source.parent / name).with_suffix("") for name in names]
    return []


def _obstacle(path: Path, top: Path) -> str:
    is_inside = Path(os.path.realpath(path)).is_relative_to(top.resolve())
    return "" if is_inside and path.exists() else "It is a link to no file inside the folder."


def _limit(count: int) -> None:
    if count > MAX_SUBMISSIONS:
        raise LimitError(f"There are more than {MAX_SUBMISSIONS:,} files. Grade them in parts.")


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX", "~$"))


def _joined(name: str, inner: str) -> str:
    return f"{name}/{inner}" if name else inner
