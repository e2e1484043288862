"""Tables that are already in memory: DataFrames and mappings of arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from symgrad.errors import DataError
from symgrad.tables.table import Table


class MappingTable(Table):
    name = "the data"

    def __init__(self, columns: Mapping[Any, Any], decimal: str | None) -> None:
        self.headers, self.decimal = [str(key) for key in columns], decimal
        self._columns = list(columns.values())

    def cells(self, position: int) -> np.ndarray:
        column = self._columns[position]
        if isinstance(column, np.ma.MaskedArray):
            column = np.ma.filled(column.astype(float), np.nan)
        array = np.asarray(column, dtype=None if hasattr(column, "dtype") else object)
        if array.ndim == 2 and array.shape[1] == 1:
            array = array[:, 0]
        if array.ndim > 1 or array.dtype.kind in "cmM":
            found = f"the shape {array.shape}" if array.ndim > 1 else f"the type {array.dtype}"
            raise DataError(
                f"The column “{self.headers[position]}” has {found}. "
                "Give it as one real number for each row."
            )
        return np.atleast_1d(array)

    def row(self, index: int) -> Sequence[Any]:
        columns = (c for c in self._columns if isinstance(c, list | tuple) or np.ndim(c) == 1)
        return [np.asarray(c[index : index + 1], object)[0] for c in columns if index < len(c)]

    def place(self, index: int) -> str:
        return f"the row at index {index}"


class FrameTable(MappingTable):
    def __init__(self, frame: Any, decimal: str | None) -> None:
        self.headers, self.decimal = [str(key) for key in frame.columns], decimal
        self._columns = [column.array for _, column in frame.items()]
        self._labels = frame.index

    def row(self, index: int) -> Sequence[Any]:
        return [self._labels[index], *(column[index] for column in self._columns)]

    def place(self, index: int) -> str:
        return f"the row at index {self._labels[index]}"
