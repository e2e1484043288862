"""Tables that are already in memory: DataFrames and mappings of arrays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from symgrad.errors import DataError
from symgrad.tables.table import DataTable


class MappingTable(DataTable):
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

    def labels(self) -> Iterable[Sequence[Any]]:
        return _as_labels(self._columns)

    def place(self, index: int) -> str:
        return f"the row at index {index}"


class FrameTable(MappingTable):
    def __init__(self, frame: Any, decimal: str | None) -> None:
        self.headers, self.decimal = [str(key) for key in frame.columns], decimal
        self._columns = [column.array for _, column in frame.items()]
        self._labels = frame.index

    def labels(self) -> Iterable[Sequence[Any]]:
        return _as_labels([self._labels, *self._columns])

    def place(self, index: int) -> str:
        return f"the row at index {self._labels[index]}"


def _as_labels(columns: Iterable[Any]) -> Iterable[Sequence[Any]]:
    for column in columns:
        if isinstance(column, list | tuple):
            yield column
        elif hasattr(column, "tolist") and column.dtype.kind in "OUT" and column.ndim == 1:
            yield column.tolist()
