"""Every way in which symgrad says no. Each message names the cause, the place and the remedy."""

from typing import Any


class SymgradError(Exception):
    """Input that symgrad refuses."""

    exit_status = 2


class NotationError(SymgradError):
    """Text that cannot be read. With a position, the message points a caret at it."""

    def __init__(self, cause: str, text: str = "", position: int | None = None) -> None:
        self.cause, self.text, self.position = cause, text, position
        super().__init__(cause if position is None else f"{cause}\n{_caret(text, position)}")


class ShapeError(SymgradError):
    """Operands whose shapes do not fit."""


class LimitError(SymgradError):
    """Input past a stated limit of length, nesting or size."""


class DataError(SymgradError):
    """A table or an array that cannot be used."""


class Unsupported(SymgradError):
    """A well-formed request that is out of symgrad's reach."""


class VerificationError(SymgradError):
    """A line of symgrad's own failed the numeric check, so it is withheld."""

    exit_status = 1


class NoSolution(SymgradError):
    """A solver did not reach a minimum. `last` holds its last iterate, by name."""

    exit_status = 1

    def __init__(self, message: str, last: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.last = last


def inert(text: str) -> str:
    """Quoted input without its control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def _caret(text: str, position: int, reach: int = 36) -> str:
    start = max(text.rfind("\n", 0, position) + 1, position - reach)
    excerpt = text[start : position + reach].partition("\n")[0].replace("\t", " ")
    return f"  {excerpt}\n  {' ' * (position - start)}^"
