"""The values that `solve` is given: bare arrays, in memory or in files."""

import io
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from symgrad.errors import DataError
from symgrad.tables.cells import as_text
from symgrad.tables.formats import TableFormat
from symgrad.tables.grid import FileTable
from symgrad.tables.memory import common_index
from symgrad.tables.sources import file_table, read_bytes
from symgrad.tables.table import DataTable
from symgrad.tables.text import TextTable

_INDEX = re.compile(r"|Unnamed: 0|rownames|__index_level_0__")


def read_arrays(values: Mapping[str, Any]) -> dict[str, Any]:
    """With each path read. A mask or an index is refused where it would matter."""
    for name, value in values.items():
        if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
            raise DataError(
                f"{name} has masked entries. Leave their rows out of every array, or fill them in.",
                code="masked",
            )
    indexed = [(name, value) for name, value in values.items() if hasattr(value, "iloc")]
    for name, value in indexed:
        # Other labels than these belong to another axis, and need not agree.
        common_index(
            {
                other: alike
                for other, alike in indexed
                if other == name
                or (len(alike) == len(value) and alike.index.isin(value.index).all())
            }
        )
    return {
        name: read_array(value) if isinstance(value, str | os.PathLike) else value
        for name, value in values.items()
    }


def read_array(path: str | os.PathLike[str]) -> np.ndarray:
    """The numbers in a .npy file or in a table. One row or column is a vector."""
    name, content = read_bytes(path)
    if name.lower().endswith(".npy"):
        try:
            return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        except (ValueError, MemoryError) as error:
            raise DataError(f"{name} is not a .npy file of numbers ({error}).") from None
    table = file_table(name, content, None, None, TableFormat())
    if isinstance(table, TextTable) and table.layout.header is None:
        _refuse_numbered_columns(table)
    try:
        return np.column_stack(table.numbers(_without_index(table))).squeeze()
    except DataError as error:
        if error.code != "decimal-mark":
            raise
        raise DataError(f"{error.cause} Write the numbers so that it is plain which.") from None


def _without_index(table: DataTable) -> list[int]:
    """pandas and R write the rows' labels first, under an empty header or under none."""
    positions = list(range(len(table.headers)))
    if not isinstance(table, FileTable):
        return [p for p in positions if not _INDEX.fullmatch(table.headers[p])]
    header = table.layout.header
    names = [as_text(cell) for cell in header.cells] if header else []
    is_r = header and header.is_quoted and len(names) == len(positions) - 1
    if is_r or (len(names) == len(positions) > 1 and _INDEX.fullmatch(names[0])):
        return positions[1:]
    return positions


def _refuse_numbered_columns(table: FileTable) -> None:
    """pandas calls unnamed columns 0, 1, 2, which nothing tells for sure from a row of data."""
    first, *rows = table.first_rows or [[]]
    if not rows or first[: len(table.headers)] != [str(n) for n in range(len(table.headers))]:
        return
    columns = zip(*rows, strict=False)
    has_floats = any(all(re.search("[.e]", cell) for cell in column) for column in columns)
    if has_floats or len(rows) >= len(first) > 1:
        raise DataError(
            f"The first row of {table.name} is {', '.join(first[:4])}{', …' * (len(first) > 4)}, "
            "which may be data or the header that pandas writes. If it is a header, delete it, "
            "or save with header=False. If it is data, write its 0 as 0.0.",
            code="numbered-columns",
        )
