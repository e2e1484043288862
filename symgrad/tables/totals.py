"""Rows that summarise other rows, and so are not observations."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

_TOTAL = r"(grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|合計|総計|小計"
_SUMMARY = re.compile(rf"{_TOTAL}|mean|median|average|平均", re.I)
_MENTIONS_A_TOTAL = re.compile(rf"\b({_TOTAL})\b", re.I)
_LAST_ROWS = 3  # in which, as in the first, a label alone is enough
_ROWS_IN_A_TOTAL = 4  # with fewer, 1, 2, 3 would pass for a sum


def summary_rows(arrays: list[np.ndarray], labels: Iterable[Sequence[Any]]) -> dict[int, str]:
    """What is wrong with each such row. `labels` are the columns that may hold text."""
    count = len(arrays[0])
    faults = {
        index: f"is a summary (“{column[index].strip():.40}”), not an observation"
        for column in labels
        if len(column) == count
        for index in _labelled(column, arrays)
    }
    if count > _ROWS_IN_A_TOTAL and len(arrays) > 1:
        for index, side in ((count - 1, "above"), (0, "below")):
            if all(_is_sum_of_the_rest(array, index) for array in arrays):
                faults.setdefault(
                    index, f"is the sum of the rows {side} it, so it looks like totals"
                )
    return faults


def _labelled(column: Sequence[Any], arrays: list[np.ndarray]) -> list[int]:
    """A film may be called Total Recall, and a rating Average, so a word is not always enough."""
    counts = Counter(cell for cell in column if isinstance(cell, str))
    totals = set(filter(_MENTIONS_A_TOTAL.search, counts))
    plain = {
        cell
        for cell in [column[0], *column[-_LAST_ROWS:]]
        if isinstance(cell, str) and _SUMMARY.fullmatch(cell.strip(" :"))
        if cell in totals or counts[cell] == 1
    }
    return _rows_with(plain, column) + _sums_of_a_group(_rows_with(totals, column), arrays)


def _rows_with(texts: set[str], column: Sequence[Any]) -> list[int]:
    cells = enumerate(column if texts else ())
    return [index for index, cell in cells if isinstance(cell, str) and cell in texts]


def _sums_of_a_group(rows: list[int], arrays: list[np.ndarray]) -> list[int]:
    """Those that add up, in some column, the rows as far as the next such row, or all the rest."""
    edges = [-1, *rows, len(arrays[0])]
    found = set()
    for array in map(np.nan_to_num, arrays if rows else ()):
        rest = np.delete(array, rows).sum()
        for before, row, after in zip(edges, rows, edges[2:], strict=False):
            groups = (array[before + 1 : row], array[row + 1 : after])
            sums = [rest, *(group.sum() for group in groups if len(group) > 1)]
            # Published totals are often rounded apart from their parts.
            if any(abs(total - array[row]) < 5e-3 * abs(total) for total in sums):
                found.add(row)
    return sorted(found)


def _is_sum_of_the_rest(array: np.ndarray, index: int) -> bool:
    with np.errstate(all="ignore"):
        adds_up = abs(array.sum() - 2 * array[index]) <= 1e-9 * abs(array[index])
    return bool(adds_up and np.count_nonzero(array) > 2)
