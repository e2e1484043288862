"""Units of measurement, as they stand in a header, in a row of their own or after a number."""

import re
import unicodedata

_PREFIXED = "[pnuμmckMG]?(?:m|s|g|l|L|A|V|W|J|N|K|T|F|H|C|S|M|Hz|Pa|Ω|[oO]hms?|mol|eV|bar|Wh|rad|B)"
_PLAIN = (
    "°|° ?[CFK]|deg ?[CFK]?|degrees?|[gG]rad|%|‰|ppm|ppb|secs?|seconds?|mins?|minutes?|h|hrs?"
    "|hours?|d|days?|weeks?|months?|yrs?|years?|hPa|atm|psi|[tT]orr|mmHg|dBm?|Å|in|ft|mi|mph|mpg"
    "|lbs?|oz|ha|d[lLm]|k?cal|rpm|cps|counts?|a\\.u\\.|AU|Bq|Gy|lx|lux|[vV]olts?|[aA]mps?"
    "|met(?:er|re)s?|grams?|USD|EUR|GBP|[$€£¥]"
)
_FACTOR = rf"(?:{_PREFIXED}|{_PLAIN})(?:\^?[-−]?\d)?"
_UNIT = re.compile(rf"(?:1/)?{_FACTOR}(?:(?: ?[/*·] ?| ){_FACTOR}){{0,4}}")
_BRACKETS = r"\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]"
_AFTER_NAME = re.compile(rf"(?:(?:{_BRACKETS})\s*){{1,3}}$|\s/.*$")


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip()


def is_unit(text: str) -> bool:
    """A known unit, or anything in brackets."""
    return bool(_UNIT.fullmatch(plain(text)) or re.fullmatch(_BRACKETS, text.strip()))


def bare_unit(text: str) -> str:
    return plain(text).strip("()[]/ ")


def split_unit(header: str) -> tuple[str, str]:
    """The name and the unit in "T (C)", "T [C]", "T / C" or "T/C", but not in "price/earnings"."""
    header = plain(header)
    if after := _AFTER_NAME.search(header):
        return header[: after.start()].strip(), bare_unit(after[0])
    name, _, unit = header.partition("/")
    return (name, unit.strip()) if is_unit(unit) else (header, "")
