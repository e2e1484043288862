"""Rows of cells as a file holds them, and finding the header among them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from symgrad.errors import DataError
from symgrad.tables.cells import is_blank, is_number
from symgrad.tables.headers import spellings
from symgrad.tables.table import DataTable

HEAD_ROWS = 200  # the header is looked for in this many


class Line(NamedTuple):
    number: int
    cells: Sequence[Any]


class Header(NamedTuple):
    """A row that may be the header. The greater of two is the likelier."""

    matches: int  # how many of the wanted names it holds
    fitting_rows: int  # how many rows under it have numbers and are as wide
    line_number: int
    names: list[str]


def filled(lines: Iterable[Line]) -> list[Line]:
    """Without empty rows, comments and the fences of a Markdown block."""
    return [line for line in lines if not all(map(is_blank, line.cells)) and not _is_remark(line)]


def _is_remark(line: Line) -> bool:
    first = line.cells[0]
    return isinstance(first, str) and first.lstrip().startswith(("# ", "```"))


def find_header(lines: Sequence[Line], wanted: Iterable[str]) -> Header | None:
    """The row with most of the wanted names, or failing that the words just above the numbers."""
    keys = set().union(*map(spellings, wanted))
    numeric = [line for line in filled(lines) if any(map(is_number, line.cells))]
    candidates = []
    for line in lines:
        names = ["" if cell is None else str(cell).strip() for cell in line.cells]
        if names:
            names[0] = names[0].lstrip("# ")
        words = [name for name in names if name and not is_number(name)]
        if words:
            matches = len(keys & set().union(*map(spellings, words)))
            below = [row for row in numeric if row.number > line.number]
            fitting = sum(len(row.cells) == len(names) for row in below)
            candidates.append(Header(matches, fitting, line.number, names))
    return max(candidates, default=None)


class RawRows(DataTable):
    """The rows under a header."""

    def __init__(self, name: str, headers: list[str], lines: list[Line], decimal: str | None):
        self.name, self.headers, self.decimal = name, headers, decimal
        self.lines = lines

    def cells(self, position: int) -> list[Any]:
        return [cells[position] if position < len(cells) else None for _, cells in self.lines]

    def labels(self) -> Iterable[Sequence[Any]]:
        return map(self.cells, range(len(self.headers)))

    def place(self, index: int) -> str:
        return f"row {self.lines[index].number}"


def no_header(name: str) -> DataError:
    return DataError(
        f"There is no header in the first {HEAD_ROWS} rows of {name}. "
        "Put the names of the columns in a row above the numbers."
    )
