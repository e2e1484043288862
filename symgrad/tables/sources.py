"""From what the user passed to a table or an array."""

import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from symgrad.errors import DataError
from symgrad.tables.cells import is_number
from symgrad.tables.grid import RawRows
from symgrad.tables.memory import FrameTable, MappingTable
from symgrad.tables.table import DataTable
from symgrad.tables.text import Text, TextTable, rows_of_numbers
from symgrad.tables.workbook import SUFFIXES, read_workbook


def open_table(
    source: Any, wanted: Sequence[str] = (), sheet: str | None = None, decimal: str | None = None
) -> DataTable:
    """A table from a path, an open binary file, a DataFrame or a mapping of arrays.

    The `wanted` names, not all of which need be columns, tell the header from a title above it.
    """
    if decimal not in (None, ".", ","):
        raise DataError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    if isinstance(source, Mapping):
        return MappingTable(source, decimal)
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return FrameTable(source, decimal)
    if isinstance(source, np.ndarray) and source.dtype.names:
        return MappingTable({name: source[name] for name in source.dtype.names}, decimal)
    name, content = _read_bytes(source)
    if name.lower().endswith(SUFFIXES):
        return read_workbook(name, content, wanted, sheet, decimal)
    return TextTable(Text(name, content), wanted, decimal)


def read_array(path: str | os.PathLike[str]) -> np.ndarray:
    """The numbers in a .npy or text file, under a header or not. One row or column is a vector."""
    name, content = _read_bytes(path)
    if name.lower().endswith(".npy"):
        try:
            return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        except (ValueError, MemoryError) as error:
            raise DataError(f"{name} is not a .npy file of numbers ({error}).") from None
    lines = rows_of_numbers(Text(name, content))
    while lines and not any(map(is_number, lines[0].cells)):
        del lines[0]
    width = max((len(line.cells) for line in lines), default=1)
    grid = RawRows(name, [f"column {i + 1}" for i in range(width)], lines, None)
    return np.column_stack(grid.numbers(range(width))).squeeze()


def _read_bytes(source: Any) -> tuple[str, bytes]:
    if isinstance(source, io.BufferedIOBase):
        name, content = Path(str(getattr(source, "name", "the file"))).name, source.read()
    elif isinstance(source, str | os.PathLike):
        try:
            name, content = Path(source).name, Path(source).read_bytes()
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise DataError(f"Cannot open {str(source)[:200]}: {cause}. Check the path.") from None
    else:
        raise DataError(
            f"The data is a {type(source).__name__}. Give the path of a file, a DataFrame, or a "
            "mapping from column names to arrays."
        )
    if not content or content.isspace():
        raise DataError(f"{name} is empty. Export the data again.")
    return name, content
