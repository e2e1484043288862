"""Reading one cell as a number, as people and spreadsheets write them."""

import math
import re
from numbers import Real
from typing import Any, NamedTuple

from symgrad.tables.units import is_unit, plain

MARKS = (".", ",")
_OTHER_MARK = {".": ",", ",": "."}
_NO_VALUE = frozenset(
    "NA N/A n/a N.A. n.a. NaN nan NAN NaT <NA> null NULL ? "
    "#N/A #NV #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL!".split()
)
_NO_NUMBER = frozenset("- -- --- – — . .. ... * na None none missing".split())
_BARE = re.compile(r"\s*[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d{1,9})?\s*", re.ASCII)
_RAISED = re.compile("(?<=10)[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+$")
_CURRENCY = r"(?:US|R|A|C)?\$|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF"
_UNSURE = re.compile(
    r"[<>≤≥~≈(] ?[-+]?[\d.,]+\)?$|[-+]?[\d.,]+ ?(?:[±*²³¹⁰-⁹½¼¾]|\+/?-|\(\d)|\d+:\d\d|[-+]?inf$",
    re.I,
)


class Quantity(NamedTuple):
    value: float
    unit: str = ""  # what stood beside the digits: %, $ or kg


def _pattern(mark: str) -> re.Pattern[str]:
    other = _OTHER_MARK[mark]
    grouped = rf"[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+"
    if mark == ".":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # as in India
    return re.compile(
        rf"(?P<sign>[+-]?)(?:(?P<currency>{_CURRENCY}) ?(?P<late_sign>[+-]?))?"
        rf"(?P<digits>(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:(?:[eE]|[dD](?=[+-])| ?[x×*·] ?10\^)(?P<exponent>[+-]?\d{1,9}))?"
        r"(?P<unit> ?[^\d\s.,+-].{0,15})?",
        re.ASCII,
    )


_NUMBER = {mark: _pattern(mark) for mark in MARKS}
_TO_PYTHON = {mark: str.maketrans(mark, ".", f"{_OTHER_MARK[mark]} '’") for mark in MARKS}
_NOTHING = Quantity(math.nan)


def quantity(cell: Any, mark: str = ".") -> Quantity:
    """The value is NaN if the cell is not a number written with this decimal mark."""
    if not isinstance(cell, str):
        try:
            is_real = isinstance(cell, Real) or hasattr(cell, "__float__")
            return Quantity(float(cell)) if is_real and not isinstance(cell, complex) else _NOTHING
        except (TypeError, ValueError, OverflowError):
            return _NOTHING
    found = _NUMBER[mark].fullmatch(_in_plain_signs(cell))
    if not found or (found["sign"] and found["late_sign"]):
        return _NOTHING
    after = found["unit"] or ""
    if after and (found["currency"] or not _may_follow_a_number(after)):
        return _NOTHING
    unit = found["currency"] or after.strip()
    exponent = found["exponent"] or 0
    sign = found["sign"] or found["late_sign"] or ""
    return Quantity(float(f"{sign}{found['digits'].translate(_TO_PYTHON[mark])}e{exponent}"), unit)


def _in_plain_signs(cell: str) -> str:
    text = (cell.partition(" #")[0] if "#" in cell else cell).strip()  # a comment may follow
    if not text.isascii():
        text = _RAISED.sub(r"^\g<0>", text)
        if re.search(r"[\d.,][⁰¹²³⁴-⁹₀-₉]|^[⁰¹²³⁴-⁹₀-₉]", text):
            return ""  # a footnote's mark, which would pass for a digit
        text = plain(text).replace("−", "-").replace("–", "-")
    if text[:1] == "(" and text[-1] == ")" and re.search(_CURRENCY, text):
        return f"-{text[1:-1].strip()}"  # as accountants write a loss
    return re.sub(r"^([+-]?)10\^", r"\g<1>1e", text) if "^" in text else text


def _may_follow_a_number(text: str) -> bool:
    """1A may be a seat and 5M five million, so a lone letter is a unit only after a space."""
    if re.fullmatch(_CURRENCY, text.strip()):
        return True
    return is_unit(text) and text.strip()[0] not in "([" and not (len(text) == 1 and text.isalpha())


def marks_that_fit(cell: Any) -> list[str]:
    return [mark for mark in MARKS if not math.isnan(quantity(cell, mark).value)]


def is_bare_number(cell: Any) -> bool:
    """A quick test, which most numbers pass."""
    return isinstance(cell, str) and bool(_BARE.fullmatch(cell))


def is_number(cell: Any) -> bool:
    if isinstance(cell, str) and (len(cell) > 1000 or not re.search(r"\d", cell)):
        return False
    return any(not math.isnan(quantity(cell, mark).value) for mark in MARKS)


def is_meant_as_number(cell: Any) -> bool:
    """Also <5, 2.1 ± 0.3 and 12:30, which cannot be used but are no names of categories."""
    return is_number(cell) or (isinstance(cell, str) and bool(_UNSURE.match(cell.strip())))


def is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def is_missing(cell: Any) -> bool:
    return is_blank(cell) or (isinstance(cell, str) and cell.strip() in _NO_VALUE)


def lacks_a_number(cell: Any) -> bool:
    """Also a dash or "None", which among words may be a level like any other."""
    return is_missing(cell) or (isinstance(cell, str) and cell.strip() in _NO_NUMBER)


def as_text(cell: Any) -> str:
    """A cell as a header or a level. Workbooks hold 2024 as 2024.0."""
    if is_blank(cell):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()
