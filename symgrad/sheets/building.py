"""From a sheet's file to its page."""

from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from string import ascii_lowercase

from symgrad.errors import SymgradError
from symgrad.expr import Given, Prose
from symgrad.render.page import Block, Heading, Page, Paragraph
from symgrad.results.printable import Printable
from symgrad.sheets.entries import TABLES, TEXT, Entry, read_entry
from symgrad.sheets.prose import paragraphs
from symgrad.sheets.tasks import Posed, task_of

MAX_EXERCISES = 500
_PROSE_KEYS = ("text", "solution", "task")


class Sheet(Printable):
    """`sources` are the files that it was built from."""

    def __init__(self, blocks: Page, sources: list[Path]) -> None:
        self._blocks, self.sources = blocks, sources

    def page(self) -> Page:
        return list(self._blocks)


def sheet(
    path: str | PathLike[str],
    solutions: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> Sheet:
    """Build the sheet in a TOML file. `progress(done, total)` is called after each exercise."""
    if not isinstance(path, str | PathLike):
        raise SymgradError(f"Give the path of a .toml file, not a {type(path).__name__}.")
    root = read_entry(Path(path))
    root.allow(["title", "text", "exercise"])
    tables = root.need("exercise", TABLES)
    if len(tables) > MAX_EXERCISES:
        raise root.error("exercise", f"A sheet has at most {MAX_EXERCISES} exercises.")
    title = root.own("title", TEXT)
    page: Page = [Heading(title)] if title else []
    page += _prose(root, "text", Given(()))
    checked = False
    for number, table in enumerate(tables, 1):
        exercise = _Exercise(root, table, number)
        page += exercise.blocks(solutions)
        checked |= any(posed.checked for _, posed in exercise.parts)
        if progress:
            progress(number, len(tables))
    if solutions and checked:
        page.append(
            Paragraph(Prose("✓ every line of these derivations checked numerically"), "good")
        )
    return Sheet(page, root.files)


def _prose(entry: Entry, key: str, given: Given) -> Page:
    with entry.blaming(key):
        return paragraphs(entry.own(key, TEXT, ""), given)


class _Exercise:
    """One task, or several parts that share the exercise's keys."""

    def __init__(self, root: Entry, table: dict[str, object], number: int) -> None:
        entry = self.entry = root.child(table, f"exercise {number}")
        label, title = entry.own("label", TEXT, f"Exercise {number}"), entry.own("title", TEXT)
        self.heading = Heading(f"{label}. {title}" if title else label, 2)
        if names := [entry.own(key, TEXT)[:40] for key in ("label", "title") if key in table]:
            entry.place += f" ({', '.join(names)})"
        tables = entry.own("part", TABLES, [])
        if len(tables) > len(ascii_lowercase):
            raise entry.error("part", f"An exercise has at most {len(ascii_lowercase)} parts.")
        parts = [
            entry.child(part, f"part {letter}", inherits=True)
            for letter, part in zip(ascii_lowercase, tables, strict=False)
        ]
        keys = [key for part in parts or [entry] for key in task_of(part).keys]
        entry.allow(["label", "title", "part", *_PROSE_KEYS, *keys])
        for part in parts:
            part.allow([*_PROSE_KEYS, *task_of(part).keys])
        self.parts = [(part, task_of(part).pose(part)) for part in parts or [entry]]

    def blocks(self, solutions: bool) -> Iterator[Block]:
        yield self.heading
        first, posed = self.parts[0]
        if first is self.entry:
            yield from _question(first, posed, "")
            yield from posed.statement
            yield from _solution(first, posed) if solutions else ()
            return
        yield from _prose(self.entry, "text", posed.given)
        stated = _shared([each.statement for _, each in self.parts if each.statement])
        yield from stated
        for letter, (part, each) in zip(ascii_lowercase, self.parts, strict=False):
            yield from _question(part, each, f"({letter}) ")
            yield from (block for block in each.statement if block not in stated)
            yield from _solution(part, each) if solutions else ()
        yield from _prose(self.entry, "solution", posed.given) if solutions else ()


def _shared(statements: list[Page]) -> Page:
    """What every part would state."""
    if len(statements) < 2:
        return []
    return [block for block in statements[0] if all(block in other for other in statements)]


def _question(entry: Entry, posed: Posed, mark: str) -> Page:
    return _opened(mark, _prose(entry, "text", posed.given) or [Paragraph(posed.question)])


def _solution(entry: Entry, posed: Posed) -> Page:
    page = posed.solution + _prose(entry, "solution", posed.given)
    return [Heading("Solution", 3), *page] if page else []


def _opened(mark: str, page: Page) -> Page:
    """The mark joins the first paragraph."""
    first, *rest = page
    if isinstance(first, Paragraph):
        return [Paragraph(Prose("{}{}", mark, first.text)), *rest]
    return [Paragraph(Prose("{}", mark)), *page]
