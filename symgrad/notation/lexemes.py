"""The one lexer of written maths, in plain text, Unicode or LaTeX.

It loses nothing and never fails: the lexemes of any text, put together, are that text. A lexeme is
a match, so it has its place, and its kind is its `lastgroup`. What it means is left to the caller.
"""

import re

from symgrad.notation.symbol_table import SIGN_SPELT, SUBSCRIPTS, SUPERSCRIPTS

Lexeme = re.Match[str]

_BEGIN, _END = (rf"\\{side}\s*\{{[^{{}}]*\}}" for side in ("begin", "end"))
_COMMAND = r"\\[A-Za-z]+"
_ESCAPE = r"\\."


def _signs() -> str:
    """The longest spelling wins. Words and commands are lexemes of their own kinds."""
    marks = [text for text in SIGN_SPELT if not any(map(str.isalnum, text))]
    long = sorted((text for text in marks if text[1:]), key=len, reverse=True)
    single = "".join(text for text in marks if not text[1:])
    return "|".join([*map(re.escape, long), f"[{re.escape(single)}]"])


KINDS = {
    "space": r"[ \t\r\u00a0\u2000-\u200b\u202f\u2061\u2062\ufeff]+",
    "newline": r"\n",
    "number": r"[0-9]+(?:\.[0-9]+)?|\.[0-9]+",
    "word": "[A-Za-z]+",
    "begin": _BEGIN,
    "end": _END,
    "command": _COMMAND,
    "raised": f"⁽[{SUPERSCRIPTS}]*?⁾|[{SUPERSCRIPTS}]+",
    "lowered": f"[{SUBSCRIPTS}]+(?:,[{SUBSCRIPTS}]+)*",
    "sign": _signs(),
    "escape": _ESCAPE,
    "other": r".[\u0300-\u036f]?",  # with its accent
}
_ATOM = re.compile(f"{_BEGIN}|{_END}|{_COMMAND}|{_ESCAPE}|.", re.DOTALL)
_BRACE = re.compile(f"{_ESCAPE}|[{{}}]")


def lexer(**phrases: str) -> re.Pattern[str]:
    """The lexer: `finditer` cuts a text, and `match` gives the lexeme at one place.

    `phrases` are stretches that one caller takes as a whole, such as "subject to". Each is a
    further kind, and is tried first wherever a lexeme starts. None may match the empty text.
    """
    kinds = [*phrases.items(), *KINDS.items()]
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds), re.DOTALL)


def atoms(text: str) -> list[str]:
    """The text as TeX sets it: commands are whole, and all else comes by the character."""
    return _ATOM.findall(text)


def closing_brace(text: str, opening: int) -> int | None:
    """Where the brace at `opening` is closed, if it is."""
    depth = 0
    for brace in _BRACE.finditer(text, opening):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth == 0:
            return brace.start()
    return None
