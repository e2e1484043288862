"""Reading one cell as a number, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from collections.abc import Iterable
from numbers import Real
from typing import Any

_OTHER_MARK = {".": ",", ",": "."}


def _pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER_MARK[mark]} '’]\d{{3}})+"
    return re.compile(
        rf"[+-]?(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.ASCII
    )


_NUMBER = {mark: _pattern(mark) for mark in _OTHER_MARK}
_TO_PYTHON = {mark: str.maketrans(mark, ".", f"{other} '’") for mark, other in _OTHER_MARK.items()}


def number(cell: Any, mark: str = ".") -> float:
    """The value of a cell, or NaN if it is not a number written with this decimal mark."""
    if not isinstance(cell, str):
        try:
            return float(cell) if isinstance(cell, Real) or hasattr(cell, "__float__") else math.nan
        except (TypeError, ValueError, OverflowError):
            return math.nan
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    return float(text.translate(_TO_PYTHON[mark])) if _NUMBER[mark].fullmatch(text) else math.nan


def is_number(cell: Any) -> bool:
    return any(not math.isnan(number(cell, mark)) for mark in _OTHER_MARK)


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """The mark of the first cell that can be read only one way. None if 1,234 is left in doubt."""
    doubtful = False
    for cell in cells:
        if isinstance(cell, str) and ("," in cell or "." in cell):
            readable = [mark for mark in _OTHER_MARK if not math.isnan(number(cell, mark))]
            if len(readable) == 1:
                return readable[0]
            doubtful = doubtful or (bool(readable) and "," in cell)
    return None if doubtful else "."
