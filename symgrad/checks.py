"""`check` and `grade`: one hand derivation as it was written, or every one in a folder."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path

from symgrad import checking
from symgrad.checking import SUFFIXES, Passage, read_file, read_text
from symgrad.errors import LimitError, SymgradError
from symgrad.headroom import headroom
from symgrad.isolation import Worker
from symgrad.oracle import compare
from symgrad.output import MARKS, Gradebook, Mark, Report, pages_folder

Place = str | PathLike[str]
Progress = Callable[[int, int, Mark], None]

SECONDS_PER_FILE = 60
MAX_FILES = 10_000
# What TeX and editors leave beside a source. Any other file is somebody's submission.
_CLUTTER = set(".aux .bbl .bib .blg .cls .csv .fdb_latexmk .fls .gz .log .out .sty .toc".split())

Source = str | PathLike[str]


@headroom
def check(source: Source, let: str | Iterable[str] = (), problem: Source | None = None) -> Report:
    """Check every relation in a derivation. A Path is a file, and a str is the text itself.

    `let` adds declarations such as "A = A^T". `problem` is the statement that the derivation
    answers: what it declares and defines is taken as read.
    """
    statement = None if problem is None else passages_of(problem)
    return Report(checking.check_document(passages_of(source), declarations(let), statement))


def declarations(let: str | Iterable[str]) -> tuple[str, ...]:
    return (let,) if isinstance(let, str) else tuple(let)


def passages_of(source: Source) -> list[Passage]:
    if isinstance(source, PathLike):
        return read_file(Path(source))
    if not isinstance(source, str):
        raise SymgradError(f"Give a Path or the text itself, not a {type(source).__name__}.")
    if source.lower().endswith(tuple(SUFFIXES)) and not set(source) & set("=\n"):
        raise SymgradError(f"A str is the text to check. For the file, pass Path({source!r}).")
    return read_text(source)


@headroom
def grade(
    folder: Place | Iterable[Place],
    problem: Source | None = None,
    output: Place | None = None,
    *,
    let: str | Iterable[str] = (),
    progress: Progress | None = None,
    seconds: float = SECONDS_PER_FILE,
) -> Gradebook:
    """Check each file in a folder, or in a list of files and folders.

    `problem` is the statement, as a Path or as text. With `output`, the CSV and the feedback pages
    are written there. `progress(done, total, mark)` is called after each file. A file that takes
    longer than `seconds` is left for a person.
    """
    places = [Path(p) for p in ([folder] if isinstance(folder, str | PathLike) else folder)]
    statement, let = None if problem is None else passages_of(problem), declarations(let)
    checking.check_document([], let, statement)  # a bad statement is no student's fault
    skipped = [Path(problem).resolve()] if isinstance(problem, PathLike) else []
    files = _submissions(places, skipped + ([pages_folder(output).resolve()] if output else []))
    marks, worker = [], Worker(seconds)
    try:
        for name, (path, obstacle) in files.items():
            try:
                found = None if obstacle else worker.call(_mark, path, name, let, statement)
            except SymgradError as error:
                found, obstacle = None, str(error)
            marks.append(found or Mark(name, None, obstacle))
            if progress:
                progress(len(marks), len(files), marks[-1])
    finally:
        worker.stop()
    gradebook = Gradebook(marks)
    if output:
        gradebook.write(output)
    return gradebook


def _mark(path: Path, name: str, let: tuple[str, ...], problem: list[Passage] | None) -> Mark:
    found = checking.check_document(read_file(path), let, problem)
    same = None
    if found.cost is not None and found.stated_cost is not None:
        outcome = compare(found.cost, found.stated_cost).outcome
        same = {"equal": True, "different": False}.get(outcome)
    jumped = found.answer is not None and len(found.findings) == 1
    mark = Mark(name, Report(found), same_function=same, jumped=jumped)
    mark.html()  # a page that cannot be printed must fail here, where it costs only this file
    return mark


def _submissions(places: list[Path], skipped: list[Path]) -> dict[str, tuple[Path, str]]:
    """Each submission by name, with its path and whatever keeps it from being read."""
    found = {}
    for place in places:
        if not place.exists():
            raise SymgradError(f"{place} does not exist. Check the name and the folder.")
        for path in _files(place) if place.is_dir() else [place]:
            if path.resolve() in skipped or path.parent.resolve() in skipped and _is_page(path):
                continue
            name = path.relative_to(place) if len(places) == 1 and place.is_dir() else path
            found[name.as_posix()] = path, _obstacle(path, place)
            if len(found) > MAX_FILES:
                raise LimitError(f"{place} holds more than {MAX_FILES:,} files. Grade it in parts.")
    if not found:
        raise SymgradError(f"No submissions were found in {', '.join(map(str, places))}.")
    return found


def _is_page(path: Path) -> bool:
    return path.suffix == ".html" or path.name == MARKS


def _files(folder: Path) -> Iterator[Path]:
    """Beside a source, a PDF or a picture is taken to belong to it."""
    paths = sorted(p for p in folder.rglob("*") if not p.is_dir())
    sources = [path for path in paths if path.suffix.lower() in SUFFIXES]
    stems = {path.with_suffix("") for path in sources}
    own_folders = {path.parent for path in sources} - {folder}
    for path in paths:
        hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        belongs = path.with_suffix("") in stems or not own_folders.isdisjoint(path.parents)
        is_source = path.suffix.lower() in SUFFIXES
        if not hidden and (is_source or not (belongs or path.suffix.lower() in _CLUTTER)):
            yield path


def _obstacle(path: Path, place: Path) -> str:
    if path is not place and not path.resolve().is_relative_to(place.resolve()):
        return "It is a link to a file outside the folder."
    if path.suffix.lower() not in SUFFIXES:
        return "It is not a .tex, .md, .ipynb or .txt file."
    return ""
