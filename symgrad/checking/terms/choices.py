"""The points at which a reading could have gone another way."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")
Key = tuple[str, str]  # the kind of choice, and where or about which name it is made


class Choices:
    """Option 0, the usual one, is taken wherever `taken` says nothing."""

    def __init__(self, taken: Mapping[Key, int] | None = None) -> None:
        self.taken = taken or {}
        self.met: dict[Key, int] = {}  # how many options each had

    def pick(self, kind: str, where: str = "", options: int = 2) -> int:
        self.met[kind, where] = max(options, self.met.get((kind, where), 0))
        return min(self.taken.get((kind, where), self.taken.get((kind, "all"), 0)), options - 1)

    def one_of(self, kind: str, where: str, *options: T) -> T:
        return options[self.pick(kind, where, len(options))] if options[1:] else options[0]

    def others(self) -> list[tuple[Key, int]]:
        """Each single change."""
        return [(k, n) for k, count in self.met.items() for n in range(1, count)]
