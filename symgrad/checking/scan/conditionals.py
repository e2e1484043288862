r"""TeX's \if…\else…\fi. Where a test cannot be decided, both branches are read."""

import operator
import re
from collections.abc import Callable

from symgrad.checking.scan.tokens import Stream

_TEST = re.compile(r"\\if(?!f$)[A-Za-z@]*")
_SETTING = re.compile(r"\\([A-Za-z@]+)(true|false)")
_NUMBER = r"-?\d{1,9}"
_COMPARISON = re.compile(rf"\s*({_NUMBER}|\\\w+)\s*([<=>])\s*({_NUMBER}|\\\w+)")
_SIGNS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}


class Conditionals:
    """`meaning` gives the body of a macro, if it is defined."""

    def __init__(self, meaning: Callable[[str], str | None]) -> None:
        self.meaning = meaning
        self.switches = {r"\iftrue": True, r"\iffalse": False, r"\ifmmode": True}
        self.decided: list[bool] = []  # for each conditional that is open

    def obeys(self, command: str, stream: Stream) -> bool:
        """Carry the command out, if it belongs to a conditional."""
        setting = _SETTING.fullmatch(command)
        if command == r"\fi":
            del self.decided[-1:]
        elif command == r"\else":
            if self.decided[-1:] == [True]:
                self._skip(stream, (r"\fi",))
        elif self._opens(command, stream):
            outcome = self._outcome(command, stream)
            self.decided.append(outcome is not None)
            if outcome is False:
                self._skip(stream, (r"\else", r"\fi"))
        elif setting and rf"\if{setting[1]}" in self.switches:
            self.switches[rf"\if{setting[1]}"] = setting[2] == "true"
        else:
            return False
        return True

    def _opens(self, command: str, stream: Stream) -> bool:
        r"""A command such as \ifthenelse takes its branches in braces, and has no \fi."""
        takes_braces = bool(stream.stack) and stream.stack[-1].text == "{"
        return command in self.switches or bool(_TEST.fullmatch(command)) and not takes_braces

    def _outcome(self, command: str, stream: Stream) -> bool | None:
        if command == r"\ifdefined":
            return True if self.meaning(stream.word()) is not None else None
        if command == r"\if":
            return stream.word() == stream.word()
        if command == r"\ifx":
            stream.word(), stream.word()
        return self._compared(stream) if command == r"\ifnum" else self.switches.get(command)

    def _compared(self, stream: Stream) -> bool | None:
        ahead = stream.stack[:-5:-1]
        found = _COMPARISON.match("".join(token.text for token in ahead))
        if found is None:
            return None
        stream.drop(found.end())
        left, right = ((self.meaning(side) or side).strip() for side in (found[1], found[3]))
        is_known = all(re.fullmatch(_NUMBER, side) for side in (left, right))
        return _SIGNS[found[2]](int(left), int(right)) if is_known else None

    def _skip(self, stream: Stream, ends: tuple[str, ...]) -> None:
        depth = 0
        while stream.stack:
            text = stream.stack.pop().text
            if not depth and text in ends:
                if text == r"\fi":
                    self.decided.pop()
                return
            depth += self._opens(text, stream) - (text == r"\fi")
