"""Rows that look like something other than observations: summaries, and codes for no value."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

_TOTAL = r"(grand |sub-?)?totals?|sum|summe|gesamt|insgesamt|totale|totaal|合計|総計|小計"
_SUMMARY = re.compile(
    rf"{_TOTAL}|mean|median|average|avg|mittelwert|durchschnitt|moyenne|promedio|平均"
    r"|(st(an)?d(ard)?|st)[ ._]*(dev(iation)?|err(or)?)|variance|standardabweichung",
    re.I,
)
# These may also be a state or a person, so the numbers or a neighbour must bear them out.
_STATISTIC = re.compile(
    r"s\.?d|s\.?e(\.?m)?|std|var|cv|rsd|min(imum)?|max(imum)?|range|n|count|mode|all|overall"
    r"|q[123]|iqr|\d\d%|σ|μ|Σ|ø",
    re.I,
)
_MENTIONS_A_TOTAL = re.compile(rf"\b({_TOTAL})\b", re.I)
_STEMS = ("tota", "sum", "gesamt", "計")  # of _TOTAL, for a quick look at a long column
_MEASURES: list[Callable[[np.ndarray], Any]] = [
    np.sum,
    np.mean,
    np.std,
    lambda values: values.std(ddof=1),
    lambda values: values.std(ddof=1) / len(values) ** 0.5,
]
_EXTREMES: dict[str, Callable[[np.ndarray], Any]] = {"min": np.min, "max": np.max}
_LAST_ROWS = 3  # in which, as in the first, a label alone is enough
_FOOTER_ROWS = 12
_ROWS_IN_A_TOTAL = 4  # with fewer, 1, 2, 3 would pass for a sum
_UNLIKELY = 1e-3
_HIGH_CODES = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999, 9999999)
_CODES = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, -999999)


def summary_rows(
    count: int, arrays: list[np.ndarray], labels: Iterable[Sequence[Any]], last_block: int | None
) -> dict[int, str]:
    """What is wrong with each such row. `labels` are the columns that may hold text."""
    with np.errstate(all="ignore"):
        faults = {
            index: f"is a summary (“{column[index].strip():.40}”), by the look of it"
            for column in labels
            if len(column) == count
            for index in (*_labelled(column, arrays), *_footer(column, arrays))
        }
        if count > _ROWS_IN_A_TOTAL and len(arrays) > 1:
            for index, side in ((count - 1, "above"), (0, "below")):
                if all(_is_sum_of_the_rest(array, index) for array in arrays):
                    faults.setdefault(index, f"is the sum of the rows {side} it, as totals are")
        if last_block and count - last_block <= _FOOTER_ROWS and len(arrays) > 1:
            block = range(last_block, count)
            if _summarises(arrays, last_block, _MEASURES[:2], tolerance=1e-3):
                return dict.fromkeys(block, "stands apart, and sums up the rows above it") | faults
        return _unlabelled_footer(count, arrays) | faults


def _unlabelled_footer(count: int, arrays: list[np.ndarray]) -> dict[int, str]:
    """The last rows, if the first is the mean or the sum of those above, and hardly by chance."""
    first = max(count - _LAST_ROWS - 1, _ROWS_IN_A_TOTAL)
    if first >= count or not arrays:
        return {}
    # Each column leaves fewer candidates, so ordinary data costs one pass over one column.
    chances = {(row, word): 1.0 for row in range(first, count) for word in ("mean", "sum")}
    for array in arrays:
        head, tail = array[:first], array[first:].tolist()
        if not math.isfinite(total := head.sum()):
            head = head[np.isfinite(head)]
            total = head.sum()
        units = list(map(_last_digit, tail))
        for row, word in list(chances):
            value, above = tail[row - first], total + sum(tail[: row - first])
            mean, unit = above / (len(head) + row - first), units[row - first]
            if abs((mean if word == "mean" else above) - value) <= 0.51 * unit:
                chances[row, word] *= min(1, unit / max(head.std(), abs(value - mean)))
            else:
                del chances[row, word]
        if not chances:
            return {}
    row, word = min(chances, key=chances.__getitem__)
    below = dict.fromkeys(range(row, count), f"stands under a row that is the {word} of the rest")
    is_unlikely = chances[row, word] < _UNLIKELY
    return below | {row: f"is the {word} of the rows above it"} if is_unlikely else {}


def _last_digit(value: float) -> float:
    """What its last digit but for zeros is worth, as 0.01 is for 2.350."""
    digits, _, exponent = f"{value:.11e}".lstrip("-").partition("e")
    return 10.0 ** (int(exponent or 0) + 2 - max(len(digits.rstrip("0")), 2))


def _label(cell: Any) -> str:
    return re.sub(r"\(.*\)$", "", cell.strip()[:60]).strip(" :.=") if isinstance(cell, str) else ""


def _labelled(column: Sequence[Any], arrays: list[np.ndarray]) -> list[int]:
    """A film may be called Total Recall, and a rating Average, so a word is not always enough."""
    ends = {cell for cell in [column[0], *column[-_LAST_ROWS:]] if _SUMMARY.fullmatch(_label(cell))}
    texts = {cell for cell in column if isinstance(cell, str)}
    everything = "\n".join(texts).lower()
    mentioned = any(stem in everything for stem in _STEMS)
    totals = set(filter(_MENTIONS_A_TOTAL.search, texts if mentioned else ()))
    counts = Counter(column[index] for index in _rows_with(ends, column))
    plain = {cell for cell in ends if cell in totals or counts[cell] == 1}
    return _rows_with(plain, column) + _sums_of_a_group(_rows_with(totals, column), arrays)


def _footer(column: Sequence[Any], arrays: list[np.ndarray]) -> range:
    """The last rows, if each has the name of another statistic: Mean, SD, Min, Max."""
    count = start = len(column)
    while start > max(count - _FOOTER_ROWS, 1):
        cell = column[start - 1]
        is_named = _SUMMARY.fullmatch(_label(cell)) or _STATISTIC.fullmatch(_label(cell))
        if not is_named or len(_rows_with({cell}, column)) > 1:
            break
        start -= 1
    for first in range(start, count):
        label = _label(column[first]).lower()
        measures = [_EXTREMES[label[:3]]] if label[:3] in _EXTREMES else [*_MEASURES, len]
        if _SUMMARY.fullmatch(label) or _summarises(arrays, first, measures, 0.02):
            return range(first, count)
    return range(0)


def _summarises(
    arrays: list[np.ndarray], row: int, measures: Sequence[Callable[..., Any]], tolerance: float
) -> bool:
    """Whether a row is one and the same measure, in every column, of the rows above it."""
    above = [array[:row][np.isfinite(array[:row])] for array in arrays]
    return min(map(len, above), default=0) > 2 and any(
        all(
            abs(measure(values) - array[row]) <= tolerance * abs(array[row])
            for values, array in zip(above, arrays, strict=True)
        )
        for measure in measures
    )


def _rows_with(texts: set[str], column: Sequence[Any]) -> list[int]:
    cells = enumerate(column if texts else ())
    return [index for index, cell in cells if isinstance(cell, str) and cell in texts]


def _sums_of_a_group(rows: list[int], arrays: list[np.ndarray]) -> list[int]:
    """Those that add up, in some column, the rows as far as the next such row, or all the rest."""
    found = set()
    for array in map(np.nan_to_num, arrays if rows else ()):
        edges = [-1, *rows, len(array)]
        rest = np.delete(array, rows).sum()
        for before, row, after in zip(edges, rows, edges[2:], strict=False):
            groups = (array[before + 1 : row], array[row + 1 : after])
            sums = [rest, *(group.sum() for group in groups if len(group) > 1)]
            # Published totals are often rounded apart from their parts.
            if any(abs(total - array[row]) < 5e-3 * abs(total) for total in sums):
                found.add(row)
    return sorted(found)


def _is_sum_of_the_rest(array: np.ndarray, index: int) -> bool:
    adds_up = abs(array.sum() - 2 * array[index]) <= 1e-9 * abs(array[index])
    return bool(adds_up and np.count_nonzero(array) > 2)


def coded_rows(values: np.ndarray, header: str) -> dict[int, str]:
    """Rows with a number such as -999 or 9999, far from all the others in its column."""
    return {
        row: f"has {code:.10g} under “{header}”, which looks like a code for a missing value"
        for code in (_low_code(values), _high_code(values))
        if code
        for row in np.flatnonzero(values == code).tolist()
    }


def _low_code(values: np.ndarray) -> float | None:
    least = np.fmin.reduce(values)
    rest = values[values > least] if least in _CODES else values[:0]
    if len(rest) < 3 or (rest.min() < 0 and rest.min() - least < np.ptp(rest)):
        return None
    is_a_step = rest.min() - least < 10 * np.diff(np.unique(rest)[:2]).sum()  # of a coarse scale
    return None if is_a_step else least


def _high_code(values: np.ndarray) -> float | None:
    """999 may be a price, so it takes more to doubt it."""
    most = np.fmax.reduce(values)
    rest = values[values < most] if most in _HIGH_CODES else values[:0]
    return most if len(rest) >= 3 and most > 8 * np.abs(rest).max() else None
