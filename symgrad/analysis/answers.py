"""An answer with its reason."""

from dataclasses import dataclass

from symgrad.expr import Node, Prose

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Answer:
    """What is shown, and why. It is false if nothing is shown, and the reason then says why not."""

    value: str
    reason: Prose

    def __bool__(self) -> bool:
        return self.value != UNKNOWN


def unknown(template: str, *fillers: str | Node) -> Answer:
    return Answer(UNKNOWN, Prose(template, *fillers))
