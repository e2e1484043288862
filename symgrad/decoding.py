"""From the bytes of a file to its text, for tables, documents and sheets alike."""

import math
from typing import NamedTuple

from symgrad.errors import Option, Remedy, SymgradError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_NAME_IT = Remedy("If it is text, name its encoding, as with {}.", Option("encoding", "cp1251"))


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(content: bytes, name: str, encoding: str | None = None) -> Decoded:
    """Unless `encoding` is given: what a byte-order mark says, else UTF-8, else Windows-1252."""
    found = _as_usual(content) if encoding is None else _as_told(content, name, encoding)
    if found is None or "\0" in found.text:
        raise SymgradError(
            f"{name} is not text in {encoding or 'UTF-8'}.", _NAME_IT, code="not-text"
        )
    return found


def _as_usual(content: bytes) -> Decoded | None:
    from charset_normalizer import from_bytes

    # A sample of one byte turns off the statistics of language, which take maths for Japanese.
    match = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    return None if match is None else Decoded(str(match), match.encoding)


def _as_told(content: bytes, name: str, encoding: str) -> Decoded | None:
    try:
        return Decoded(content.decode(encoding).removeprefix("\ufeff"), encoding)
    except UnicodeError:
        return None
    except (LookupError, TypeError, ValueError):
        raise SymgradError(
            f"{name} cannot be read as {encoding!r:.40}, which is not an encoding.", _NAME_IT
        ) from None
