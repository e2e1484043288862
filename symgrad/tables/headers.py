"""Matching the names in a model with the headers of a table."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from symgrad.errors import DataError, Option, Remedy
from symgrad.tables.units import plain, split_unit


def _key(text: str) -> str:
    return re.sub(r"[\W_]+", "", plain(text)).casefold()


def _without_unit(header: str) -> str:
    return split_unit(header)[0]


def identifier(header: str) -> str:
    """A name for a column that can stand in a formula: "Body mass (kg)" gives Body_mass."""
    name = "_".join(re.findall(r"[^\W_]+", _without_unit(header) or plain(header)))
    return name if name[:1].isalpha() else f"x{name}"


def spellings(header: str) -> set[str]:
    """What is left of a header when case, spacing and perhaps its unit are ignored."""
    return {_key(header), _key(_without_unit(header))} - {""}


# From the strictest likeness to the loosest, so that T and t can be two things.
_LIKENESSES = (
    lambda name, header: name == header.strip(),
    lambda name, header: plain(name) == identifier(header),
    lambda name, header: _key(name) in spellings(header),
)


def match_headers(names: Iterable[str], headers: Sequence[str]) -> dict[str, int]:
    """The position of the column that each name means, for those that mean one."""
    names = list(dict.fromkeys(names))
    found: dict[str, int] = {}
    for alike in _LIKENESSES:
        untaken = [i for i, header in enumerate(headers) if header and i not in found.values()]
        for name in (name for name in names if name not in found):
            places = [i for i in untaken if alike(name, headers[i])]
            if len(places) > 1:
                listed = " and ".join(f"`{headers[i]}`" for i in places[:2])
                raise DataError(
                    f"{name} could mean {listed}. Write one of those, with its backticks, "
                    "or rename one of the columns."
                )
            if places and places[0] in found.values():
                raise DataError(
                    f"Two names in the model could mean the column “{headers[places[0]]}”. "
                    "Spell the column as its header does."
                )
            if places:
                found[name] = places[0]
    if any(header and i not in found.values() for i, header in enumerate(headers)):
        for name, position in found.items():
            _require_own_case(name, identifier(headers[position]))
    return found


def _require_own_case(name: str, column: str) -> None:
    """t is a time and T a temperature, and another column may be the one that is meant."""
    if len(name) == 1 and name not in "xyzXYZ" and name != column == name.swapcase():
        raise DataError(
            f"{name} could be the column “{column}”, another column, or a parameter.",
            Remedy(
                "Write {} for that column, or another by its header, or else say {}.",
                column,
                Option("parameters", [name]),
            ),
            code="column-or-parameter",
        )


def resembling(name: str, headers: Sequence[str], used: Iterable[int]) -> str | None:
    """The header that `name`, which matches none, may be a slip for."""
    typed, used = _key(name), set(used)
    for position, header in enumerate(headers):
        for key in spellings(header):
            # A name built on a column in use, such as time0 or b_time, is a parameter by intent.
            extends = typed.startswith(key) and typed != key + "s"
            built_on = position in used and (extends or _key(name.partition("_")[2]) == key)
            if not built_on and _is_slip(typed, key, spare=position not in used):
                return header
    return None


def _is_slip(typed: str, key: str, spare: bool) -> bool:
    likeness = SequenceMatcher(None, typed, key).ratio()
    if typed[:1] != key[:1]:
        return likeness >= 0.88  # so that rate is not taken for date, nor weight for height
    stems = [re.fullmatch(r"(\D+)\d+", text) for text in (typed, key)]
    if stems[0] and stems[1] and stems[0][1] == stems[1][1]:
        return spare
    if min(len(typed), len(key)) < 3:
        return False
    cut_short = spare and (key.startswith(typed) or typed.startswith(key))
    return cut_short or likeness >= 0.75
