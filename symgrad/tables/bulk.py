"""Reading the rows of a large text at the speed of C, where that is sure to change nothing.

The guards here leave only texts in which each line is one row of data, split as `splitting` does.
A column is taken as numbers only if its decimal mark is the one that all its cells would show.
Every other column comes back as text, and so meets the same rules as in a small file.
"""

import io
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from symgrad.tables.cells import is_bare_number
from symgrad.tables.conversion import Evidence, mark_shown
from symgrad.tables.formats import TableFormat
from symgrad.tables.grid import Body
from symgrad.tables.splitting import SPACES, WIDE_SPACES

LARGE = 400_000  # characters. Past this, pandas repays the time that it takes to import.


def read_in_bulk(
    text: str, start: int, separator: str, sample: Sequence[Any], told: TableFormat
) -> Body | None:
    """`text` starts at line `start`, and `sample` has the first cells of each column."""
    if len(text) < LARGE or not _is_plain(text, separator):
        return None
    shown = [mark_shown(cells) for cells in sample]
    mark = told.decimal or next((choice for choice, _ in shown if choice), ".")
    bare = [p for p, cells in enumerate(sample) if all(map(is_bare_number, filter(None, cells)))]
    settled = {p for p in bare if told.decimal or shown[p].choice == mark}
    whole = {p for p in bare if shown[p] == Evidence()} - settled
    doubtful = {p for p in bare if shown[p].doubtful} - settled
    if doubtful and (told.follows_a_fit or not _favours_points(text, separator)):
        doubtful = set()

    content = (text.replace("\t", " ") if separator == SPACES else text).encode()
    read = partial(_columns, content, separator, mark, len(sample), whole)
    columns = read(settled | whole | doubtful)
    if doubtful and separator != "," and _keep_a_doubt(columns, doubtful):
        columns = read(settled | whole)
    arrays = {p: cells for p, cells in enumerate(columns) if isinstance(cells, np.ndarray)}
    # A number in every row shows that none is empty or a footnote.
    if all(np.isnan(array).any() for array in arrays.values()):
        return None
    if (numbers := _line_numbers(content, start, len(columns[0]))) is None:
        return None
    return Body(columns, numbers, marks={p: Evidence(None if p in whole else mark) for p in arrays})


def _is_plain(text: str, separator: str) -> bool:
    """Whether the text is free of comments, and of what pandas would split in another way."""
    if separator == WIDE_SPACES or text.startswith("\ufeff"):
        return False
    if separator == SPACES and ("#" in text or ("\\" in text and '\\"' in text)):
        return False
    has_sign = any(sign in text for sign in "#%/`")
    return not (has_sign and re.search(r"\n[ \t]*(?:[#%`]|//)", f"\n{text}"))


def _favours_points(text: str, separator: str) -> bool:
    """Whether no cell has a comma that could make a thousand of 1.020."""
    if separator == ",":
        return '"' not in text or not re.search(r',\d[^,\n"]*"', text)
    return separator != ";" and "," not in text


def _keep_a_doubt(columns: list[Any], doubtful: set[int]) -> bool:
    """Whether some column may have 850 beside 1.020, so that the cells must be seen as written."""
    return any(
        position in doubtful and np.isin(np.abs(cells[cells % 1 == 0]), range(100, 1000)).any()
        if isinstance(cells, np.ndarray)
        else mark_shown(cells).doubtful
        for position, cells in enumerate(columns)
    )


def _columns(
    content: bytes, separator: str, mark: str, width: int, whole: set[int], numeric: set[int]
) -> list[Any]:
    """Arrays for those of the `numeric` columns that turn out so, and else lists of text."""
    frame = _frame(content, separator, mark, width, numeric)
    if frame is None or (separator == SPACES and frame.iloc[:, -1].hasnans):
        return []
    columns = []
    for position, column in frame.items():
        if position not in numeric or column.dtype == "string":
            columns.append(column.to_numpy(object, na_value="").tolist())
            continue
        is_sound = column.dtype.kind in ("i" if position in whole else "if")
        if not is_sound or np.isinf(array := column.to_numpy(float, na_value=np.nan)).any():
            return _columns(content, separator, mark, width, whole, numeric - {position})
        columns.append(array)
    return columns


def _frame(content: bytes, separator: str, mark: str, width: int, numeric: set[int]) -> Any:
    import pandas

    if separator == mark:
        return None
    # From 3.1 on, pandas rounds each number as Python does unasked, and warns if it is asked.
    version = tuple(map(int, pandas.__version__.split(".")[:2]))
    try:
        frame = pandas.read_csv(
            io.BytesIO(content),
            sep=r"\s+" if separator == SPACES else separator,
            decimal=mark,
            header=None,
            skipinitialspace=True,
            dtype={position: object for position in range(width) if position not in numeric},
            dtype_backend="numpy_nullable",
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            float_precision="round_trip" if version < (3, 1) else None,
        )
    except (ValueError, OverflowError):
        return None
    is_as_wide = frame.shape[1] >= width and frame.iloc[:, width:].isna().all(axis=None)
    return frame.iloc[:, :width] if is_as_wide else None


def _line_numbers(content: bytes, start: int, rows: int) -> Any:
    """None unless each line that is not empty became one row."""
    if np.count_nonzero(np.frombuffer(content, np.uint8)[:-1] == ord("\n")) + 1 == rows:
        return np.arange(start, start + rows)
    numbers = [number for number, line in enumerate(content.split(b"\n"), start) if line.strip()]
    return np.array(numbers) if len(numbers) == rows else None
