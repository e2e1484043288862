"""Tables in text files, whatever separates their cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from symgrad.errors import DataError
from symgrad.tables.cells import decimal_mark, is_blank, is_number
from symgrad.tables.grid import HEAD_ROWS, Line, RawRows, filled, find_header, no_header
from symgrad.tables.memory import FrameTable
from symgrad.tables.table import Columns, DataTable

_SPACES, _WIDE_SPACES = r"\s+", r"\s{2,}"
_SEPARATORS = ("\t", ";", ",", "|", _SPACES, _WIDE_SPACES)  # the earlier wins a tie
_LARGE_BYTES = 400_000  # past this, pandas repays the time that it takes to import


class Text:
    """The bytes of a file, as lines of cells."""

    def __init__(self, name: str, content: bytes) -> None:
        from charset_normalizer import from_bytes

        matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252", "cp932"])
        # Text that is valid UTF-8 is that, though "âˆ’4" can look more like language than "−4".
        match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
        if match is None:
            raise DataError(f"{name} is not a text file. Save it as CSV or as an .xlsx workbook.")
        self.name, self.content, self.encoding = name, content, match.encoding

    def stream(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.content), self.encoding)

    def lines(self, separator: str) -> Iterator[Line]:
        texts = (text.lstrip("\ufeff") for text in self.stream())
        if separator in (_SPACES, _WIDE_SPACES):
            for count, text in enumerate(texts, 1):
                # The mark of a comment stays with the first word, which may be a header.
                mark, rest = ("# ", text.lstrip("# ")) if text.startswith("#") else ("", text)
                first, *others = re.split(separator, rest.strip())
                yield Line(count, [mark + first, *others])
            return
        reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=False)
        try:
            for cells in reader:
                yield Line(reader.line_num, cells)
        except csv.Error as error:
            raise DataError(
                f"In {self.name}, row {reader.line_num} cannot be read ({error}). "
                "Look for a quotation mark that is not closed."
            ) from None

    def head(self, separator: str) -> list[Line]:
        return list(islice(self.lines(separator), HEAD_ROWS))


class TextTable(DataTable):
    """The separator is the one under which the model's own names stand above rows of numbers."""

    def __init__(self, text: Text, wanted: Sequence[str], decimal: str | None) -> None:
        self.text, self.name, self.decimal = text, text.name, decimal
        found = {s: header for s in _SEPARATORS if (header := find_header(text.head(s), wanted))}
        if not found:
            raise no_header(text.name)
        self.separator = max(found, key=lambda s: (*found[s][:2], len(found[s].names) > 1))
        *_, self.header_line, self.headers = found[self.separator]

    @cached_property
    def _head(self) -> RawRows:
        return self._grid(self.text.head(self.separator))

    @cached_property
    def _whole(self) -> RawRows:
        return self._grid(self.text.lines(self.separator))

    def cells(self, position: int) -> list[Any]:
        return self._whole.cells(position)

    def labels(self) -> Iterable[Sequence[Any]]:
        return self._whole.labels()

    def place(self, index: int) -> str:
        return self._whole.place(index)

    def holds_numbers(self, position: int) -> bool:
        return self._head.holds_numbers(position)

    def columns(self, positions: Sequence[int], drop_bad_rows: bool = False) -> Columns:
        quick = len(self.text.content) > _LARGE_BYTES and self._clean_columns(positions)
        return quick or super().columns(positions, drop_bad_rows)

    def _grid(self, lines: Iterable[Line]) -> RawRows:
        rows = filled(line for line in lines if line.number > self.header_line)
        width = len(self.headers)
        for count, cells in rows:
            too_many = not all(map(is_blank, cells[width:]))
            # Between spaces, nothing tells which cell is the missing one.
            too_few = len(self.separator) > 1 and len(cells) < width and any(map(is_number, cells))
            if too_many or too_few:
                raise DataError(
                    f"In {self.name}, row {count} has {len(cells)} cells under a header of "
                    f"{width}. Give it one cell for each column, and quote any that holds the "
                    "separator."
                )
        return RawRows(self.name, self.headers, rows, self.decimal)

    def _clean_columns(self, positions: Sequence[int]) -> Columns | None:
        """Read a large file at the speed of C. None if any row needs a closer look."""
        import pandas

        mark = self.decimal or decimal_mark(chain(*map(self._head.cells, positions)))
        if mark is None or self.separator == _WIDE_SPACES:
            return None
        try:
            frame = pandas.read_csv(
                io.BytesIO(self.text.content),
                encoding=self.text.encoding,
                sep=self.separator,
                decimal=mark,
                header=None,
                skiprows=self.header_line,
                skipinitialspace=True,
                dtype=dict.fromkeys(positions, np.float64),
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
            )
            short_rows = self.separator == _SPACES and frame.iloc[:, -1].isna().any()
            if frame.shape[1] != len(self.headers) or short_rows:
                return None
            return FrameTable(frame, None).columns(positions)
        except (ValueError, DataError):
            return None


def rows_of_numbers(text: Text) -> list[Line]:
    """The rows of a file that holds a bare array, split so that most of them are all numbers."""

    def merit(separator: str) -> int:
        return sum(
            all(map(is_number, _trimmed(line).cells)) for line in filled(text.head(separator))
        )

    # 1,5 is two numbers unless another separator is in use.
    return [_trimmed(line) for line in filled(text.lines(max((",", *_SEPARATORS), key=merit)))]


def _trimmed(line: Line) -> Line:
    return Line(line.number, line.cells[:-1]) if is_blank(line.cells[-1]) else line
