"""Reading one cell as a date, with or without a time of day."""

import re
from datetime import UTC, date, datetime
from typing import Any

ORDERS = ("dmy", "mdy")
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)
}
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[AP]M)?"
    r" ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
)
_YEAR, _NAME = r"(?P<year>\d{4}|\d\d)", r"(?P<month>[a-z]{3,9})\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_COMPACT = re.compile(r"(?:1[89]|2[01])\d{6}(?:T\d{4}(?:\d\d)?Z?)?")  # ISO 8601 with no dashes
_FORMS = [
    re.compile(form + _TIME, re.I | re.ASCII)
    for form in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        r"(?P<year>[12]\d{3})[-/](?P<month>\d\d)",
        rf"(?P<first>\d\d?)(?P<gap>[-/])(?P<second>\d\d?)(?P=gap){_YEAR}",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"{_WEEKDAY}(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?{_NAME}[- /]?{_YEAR}",
        rf"{_WEEKDAY}{_NAME}[- ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[- ](?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[- ]{_NAME}[- ](?P<day>\d\d?)",
        rf"{_NAME}[- ](?P<year>\d{{4}})",
    )
]


def moment(cell: Any, order: str = "dmy") -> datetime | None:
    """`order` says how to take 01/02/2024. A time with a zone is turned into UTC."""
    try:
        if isinstance(cell, str) and _COMPACT.fullmatch(cell.strip()):
            cell = datetime.fromisoformat(cell.strip())
        elif isinstance(cell, str):
            found = next(filter(None, (form.fullmatch(cell.strip()) for form in _FORMS)), None)
            cell = found and _from_parts(found.groupdict(), order)
        if isinstance(cell, datetime):
            return cell.astimezone(UTC).replace(tzinfo=None) if cell.tzinfo else cell
    except (ValueError, KeyError, OverflowError):
        return None
    return datetime(cell.year, cell.month, cell.day) if isinstance(cell, date) else None


def _from_parts(parts: dict[str, Any], order: str) -> datetime:
    day, month = parts.get("day", "1"), parts.get("month", "")
    if "first" in parts:
        day, month = (parts["first"], parts["second"])[:: 1 if order == "dmy" else -1]
    month = int(month) if month.isdigit() else _MONTH_NUMBERS[month.lower()]
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # as POSIX has it
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].upper() == "PM")
    zone = "Z" if (parts["zone"] or "").isalpha() else parts["zone"] or ""
    time = f"{hour:02}{parts['rest'] or ':00'}{zone}"
    return datetime.fromisoformat(f"{year:04}-{month:02}-{int(day):02}T{time}")


def is_date(cell: Any) -> bool:
    return any(moment(cell, order) for order in ORDERS)
