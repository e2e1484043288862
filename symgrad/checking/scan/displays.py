"""Displayed maths, cut into rows and rid of numbering."""

import re
from collections.abc import Iterator
from dataclasses import replace

from symgrad.checking.scan.passages import Passage, blanked, group_end
from symgrad.notation import lexer

MAX_DISPLAY = 50_000  # characters

_GROUP = r"\{(?:[^{}]|" * 8 + r"\{[^{}]*\}" + r")*+\}" * 8  # braces, up to nine deep
_NUMBERING = re.compile(
    rf"(?<!\\)%[^\n]*|\\(?:label|tag\*?|vspace\*?|numberthis)\s*{_GROUP}|\\eqno\b[^\n]*"
    r"|\\(?:nonumber|notag|qedhere|displaybreak|allowbreak|ensuremath|xspace|numberthis)(?![A-Za-z])"
)
_ALIGNED = r"aligned|split|gathered|multlined|(?:align|gather|eqnarray|equation)\*?"
_LEXER = lexer(
    aligned=rf"\\(?:begin|end)\{{(?:{_ALIGNED})\}}(?:\[[tbc]\])?"
    r"|\\begin\{alignedat\}\{\d+\}|\\end\{alignedat\}",
    opens=r"\{|\\left\s*\\\{(?=\s*\\begin)",
    closes=r"\}",
    brace_ends=r"(?<=\})\s*\\right\s*\.",
    breaks=r"\\\\\*?(?:\[\s*-?[\d.]+\s*[a-z]{2}\s*\])?|\\(?:newline|cr)\b",
    prose=r"\\(?:short)?intertext\s*(?=\{)",
    between=r"[^\\{}]+",
)
# What can stand round a whole system of equations without being part of any.
_WRAPPERS = [
    re.compile(pattern + r"[\s.,]*+", re.DOTALL)
    for pattern in (
        r"(\\(?:boxed|displaylines)\s*\{)(\s*\\begin\{(?:aligned|split|gathered)\}.*)(\})",
        r"(\\left\s*(?:\\\{|\.))(\s*\\begin\{.*)(\\right\s*(?:\.|\\\}))",
        rf"(\\begin\{{array\}}\s*{_GROUP})(.*)(\\end\{{array\}})",
        r"(\\begin\{d?cases\})(.*)(\\end\{d?cases\})",
    )
]


def without_numbering(formula: Passage) -> Passage:
    return replace(formula, text=_NUMBERING.sub(blanked, formula.text)).part(formula.kind)


def rows(display: Passage) -> Iterator[Passage]:
    """Each row, and as prose what stands between rows. Matrices and cases stay whole."""
    if len(display.text) > MAX_DISPLAY:
        yield replace(display, text="…", problem=f"it has more than {MAX_DISPLAY:,} characters")
        return
    rest = _unwrapped(without_numbering(display))
    text, start, depth, braces = rest.text, 0, 0, 0
    for match in _LEXER.finditer(text):
        kind = match.lastgroup
        if match.start() < start:
            continue
        if kind in ("opens", "begin"):
            depth, braces = depth + 1, braces + match[0].startswith(r"\left")
        elif kind in ("closes", "end"):
            depth = max(depth - 1, 0)
        elif kind == "brace_ends" and braces:
            depth, braces = max(depth - 1, 0), braces - 1
        elif kind == "aligned" and not depth:
            text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
        elif kind in ("breaks", "prose") and not depth:
            yield replace(rest, text=text).part("display", start, match.start())
            start = match.end()
            if kind == "prose":
                start = group_end(text, start)
                yield rest.part("prose", match.end() + 1, start - 1)
    yield replace(rest, text=text).part("display", start)


def _unwrapped(display: Passage) -> Passage:
    for wrapper in _WRAPPERS:
        match = wrapper.fullmatch(display.text)
        if match:
            display = display.part("display", *match.span(2))
    return display
