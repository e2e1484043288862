"""A table, and the one place where its cells become columns of numbers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from symgrad.errors import DataError, Option, Remedy
from symgrad.tables.cells import decimal_mark, is_blank, is_number, number
from symgrad.tables.totals import summary_rows

_DROP = Remedy("Mend it, or leave such rows out with {}.", Option("drop_bad_rows", True))


@dataclass(frozen=True)
class Columns:
    arrays: list[np.ndarray]
    dropped: tuple[int, ...] = ()  # the indices, in the table, of the rows left out

    def index_in_table(self, index: int) -> int:
        for gap in self.dropped:
            index += gap <= index
        return index


class DataTable(ABC):
    """Named columns, whose cells are read only when a model asks for them."""

    name: str
    headers: list[str]
    decimal: str | None = None

    @abstractmethod
    def cells(self, position: int) -> Sequence[Any] | np.ndarray:
        """One column, as it was written."""

    @abstractmethod
    def labels(self) -> Iterable[Sequence[Any]]:
        """The columns that may hold text."""

    @abstractmethod
    def place(self, index: int) -> str:
        """Where the user finds a row: "row 7"."""

    def columns(self, positions: Sequence[int], drop_bad_rows: bool = False) -> Columns:
        """The numbers in these columns. Arrays that already hold floats are not copied."""
        arrays, faults = self._read(positions, limit=None if drop_bad_rows else 1)
        faults |= summary_rows(arrays, self.labels())
        if not faults:
            return Columns(arrays)
        bad = sorted(faults)
        if not drop_bad_rows:
            raise DataError(
                f"In {self.name}, {self.place(bad[0])} {faults[bad[0]]}.", _DROP, code="bad-row"
            )
        if len(bad) == len(arrays[0]):
            raise DataError(f"No row of {self.name} is usable: the first {faults[0]}.")
        return Columns([np.delete(a, bad) for a in arrays], tuple(bad))

    def numbers(self, positions: Sequence[int]) -> list[np.ndarray]:
        """The same for rows that are not observations, so that none is a total or can be spared."""
        arrays, faults = self._read(positions, limit=1)
        if faults:
            raise DataError(f"In {self.name}, {self.place(min(faults))} {faults[min(faults)]}.")
        return arrays

    def holds_numbers(self, position: int) -> bool:
        return any(map(is_number, self.cells(position)[:100]))

    def _read(
        self, positions: Sequence[int], limit: int | None
    ) -> tuple[list[np.ndarray], dict[int, str]]:
        """The columns, and what is wrong with each row, for up to `limit` rows of a column."""
        written = [self.cells(position) for position in positions]
        self._check_lengths(positions, written)
        arrays = self._convert(written)
        faults: dict[int, str] = {}
        if _all_finite(arrays):
            return arrays, faults
        for position, cells, array in zip(positions, written, arrays, strict=True):
            for index in np.flatnonzero(~np.isfinite(array))[:limit].tolist():
                found = "nothing" if is_blank(cells[index]) else f"“{str(cells[index])[:40]}”"
                header = self.headers[position]
                faults.setdefault(index, f"has {found} under “{header}”, where a number is needed")
        return arrays, faults

    def _check_lengths(self, positions: Sequence[int], written: list[Any]) -> None:
        for position, cells in zip(positions, written, strict=True):
            if len(cells) != len(written[0]):
                raise DataError(
                    f"In {self.name}, “{self.headers[positions[0]]}” has {len(written[0])} values "
                    f"and “{self.headers[position]}” has {len(cells)}. They must be equally long."
                )
        if not len(written[0]):
            raise DataError(f"There are no rows of data in {self.name}.")

    def _convert(self, written: list[Any]) -> list[np.ndarray]:
        ready = [isinstance(c, np.ndarray) and c.dtype.kind in "biuf" for c in written]
        texts = chain.from_iterable(c for c, done in zip(written, ready, strict=True) if not done)
        mark = self.decimal or decimal_mark(texts)
        if mark is None:
            index, cell = next(
                (index, cell)
                for cells in written
                for index, cell in enumerate(cells)
                if isinstance(cell, str) and "," in cell and is_number(cell)
            )
            raise DataError(
                f"In {self.name}, {self.place(index)} has “{cell.strip()}”, whose comma may mark "
                "decimals or thousands.",
                Remedy(
                    "Say which is the decimal mark: {} or {}.",
                    Option("decimal", ","),
                    Option("decimal", "."),
                ),
                code="decimal-mark",
            )
        return [
            np.asarray(cells if done else [number(cell, mark) for cell in cells], dtype=float)
            for cells, done in zip(written, ready, strict=True)
        ]


def _all_finite(arrays: list[np.ndarray]) -> bool:
    """False may be too hasty. Columns of one matrix are read together, as memory holds them."""
    numbers = sum(array.size for array in arrays)
    wholes = {}
    for array in arrays:
        base = array.base
        shared = isinstance(base, np.ndarray) and base.dtype == float and base.size <= 2 * numbers
        whole = np.asarray(base) if shared else array
        wholes[id(whole)] = whole
    with np.errstate(all="ignore"):
        return all(np.isfinite(whole.sum()) for whole in wholes.values())
